"""Gauges do not say whether they send bar or MPa, but their numbers do."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable

SLACK_MPA, IMPOSSIBLE_MPA = 7, 70
"""No leg that holds a roof is under the one, and no relief valve lets it reach the other."""
_BANDS_MPA = (0, SLACK_MPA, IMPOSSIBLE_MPA, 10 * IMPOSSIBLE_MPA)
MISREAD_SHARE = 0.75
"""Well beyond the faulty legs of a neglected face, and those that are being advanced."""


class PressureScale:
    """Zeros are dropouts, and far greater numbers are fault codes: neither tells the unit."""

    def __init__(self, pressures_mpa: Iterable[float] = ()) -> None:
        self._counts = Counter[int]()
        self.add(pressures_mpa)

    def add(self, pressures_mpa: Iterable[float]) -> None:
        self._counts.update(bisect_left(_BANDS_MPA, mpa) for mpa in pressures_mpa)

    def shares(self) -> tuple[float, float] | None:
        """Of the pressures that are too low, and too high. None if there are none to go by."""
        slack, loaded, impossible = (self._counts[band] for band in (1, 2, 3))
        total = slack + loaded + impossible
        return (slack / total, impossible / total) if total else None
