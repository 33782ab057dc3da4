"""What a run of warnings was worth. The training report and replay count in this one way."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pitwatch.forecast.features import Floats, Times

SHIFT_MS = 8 * 3_600_000


class Outcome(NamedTuple):
    exceedances: int
    foreseen: int
    median_lead_s: float | None
    raised: int
    false_warnings: int
    false_per_shift: float


class Exceedances:
    """`watched`: when there were readings. `reached`: when they were on or over the limit."""

    def __init__(self, watched: Times, reached: Times, horizon_ms: int) -> None:
        self._watched, self._reached, self._horizon_ms = watched, reached, horizon_ms
        self.shifts = int(np.minimum(np.diff(watched), horizon_ms).sum()) / SHIFT_MS
        # A value that hovers at the limit is one exceedance, until it has kept away for a horizon.
        onsets = reached[np.diff(reached, prepend=reached[:1] - horizon_ms - 1) > horizon_ms]
        self.onsets = onsets[_any_between(watched, onsets - horizon_ms, onsets - 1)]

    def outcome(self, raised: Times, cleared: Times) -> Outcome:
        """A warning promises the limit within a horizon, and again each horizon that it stands.

        Otherwise one that never cleared would foresee everything, and never be false.
        """
        horizon = self._horizon_ms
        promises = np.maximum(-((raised - cleared) // horizon), 1)
        turn = np.arange(promises.sum()) - np.repeat(promises.cumsum() - promises, promises)
        made = np.repeat(raised, promises) + turn * horizon
        made = made[_any_between(self._watched, made + 1, made + horizon)]
        false = int(np.count_nonzero(~_any_between(self._reached, made, made + horizon)))

        earliest = cleared.searchsorted(self.onsets - horizon, "right")
        ahead = self.onsets - np.append(raised, np.iinfo(np.int64).max)[earliest]
        leads = np.minimum(ahead[ahead > 0], horizon)
        return Outcome(
            exceedances=len(self.onsets),
            foreseen=len(leads),
            median_lead_s=float(np.median(leads)) / 1000 if len(leads) else None,
            raised=len(raised),
            false_warnings=false,
            false_per_shift=false / self.shifts if self.shifts else 0.0,
        )

    def outcome_of_rule(self, score: Floats, raise_at: float, clear_below: float) -> Outcome:
        """`score` has an entry for each time watched."""
        stands = standing(score, raise_at, clear_below)
        turns = np.flatnonzero(np.diff(stands, prepend=False, append=False))
        times = self._watched[np.minimum(turns, len(score) - 1)]
        return self.outcome(times[::2], times[1::2])


def standing(score: Floats, raise_at: float, clear_below: float) -> NDArray[np.bool_]:
    """Whether a warning with this hysteresis stands after each row. NaN changes nothing."""
    raises = score >= raise_at
    last_word = np.where(raises | (score < clear_below), np.arange(len(score)), 0)
    return raises[np.maximum.accumulate(last_word)]


def _any_between(times: Times, first: Times, last: Times) -> NDArray[np.bool_]:
    return times.searchsorted(last, "right") > times.searchsorted(first)
