"""Run a forecast bundle: the highest value to expect, its interval, and the chance of a limit."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pitwatch.forecast.features import Floats, feature_names, features
from pitwatch.forecast.windows import Record, Series
from pitwatch.models.bundle import Bundle
from pitwatch.models.manifest import BundleError

SPREAD = "spread"
INTERVAL = (0.05, 0.95)
ROWS_AT_ONCE = 8192
RANGE_MARGIN = 0.1
"""Of a signal's trained span. Noise alone passes the extremes of any log, sooner or later."""


def clearing_chance(warn_at: float) -> float:
    """A warning clears well below the chance that raises it, and never while the odds are on."""
    return min(0.75 * warn_at, 0.5)


class Misses:
    """How far the held-out peaks lay from their forecasts, in units of the spread."""

    def __init__(self, misses: Sequence[float], shares: Sequence[float], resolution: float) -> None:
        self._misses, self._shares, self._resolution = (
            np.array(misses),
            np.array(shares),
            resolution,
        )
        self.low, self.high = np.interp(INTERVAL, shares, misses).tolist()

    def chance(self, peak: Floats, spread: Floats, limit: float | Floats) -> Floats:
        # An instrument that reads in tenths shows 1.0 from 0.95 on.
        short_by = (limit - self._resolution / 2 - peak) / spread
        chance: Floats = 1 - np.interp(short_by, self._misses, self._shares)
        return chance


class Outlook(NamedTuple):
    """One entry a row. A row that cannot be scored is NaN throughout, and not in range."""

    peak: Floats
    low: Floats
    high: Floats
    spread: Floats
    in_range: NDArray[np.bool_]


class Forecaster:
    def __init__(self, bundle: Bundle) -> None:
        manifest = bundle.manifest
        if (
            manifest.forecast is None
            or manifest.parts != (SPREAD,)
            or [each.name for each in manifest.inputs]
            != feature_names([signal.name for signal in manifest.forecast.signals])
        ):
            raise BundleError(
                "This version of pitwatch cannot run the bundle as a forecast. Train it again."
            )
        self.bundle, self.spec = bundle, manifest.forecast
        self.misses = Misses(self.spec.misses, self.spec.shares, self.spec.resolution)
        low, high = np.array([(each.low, each.high) for each in self.spec.signals]).T
        margin = RANGE_MARGIN * (high - low)
        margin[0] = max(margin[0], self.spec.resolution)
        self._lowest, self._highest = np.array([low - margin, high + margin], np.float32)

    def run(self, present: Floats, past: Floats) -> Outlook:
        with np.errstate(over="ignore", invalid="ignore"):  # the bundle refuses what overflows
            found = self.bundle.predict(features(present, past))
            single = present.astype(np.float32)
        peak, spread = found.value, found.parts[SPREAD]
        in_range = ((single >= self._lowest) & (single <= self._highest)).all(axis=1)
        low, high = peak + self.misses.low * spread, peak + self.misses.high * spread
        return Outlook(peak, low, high, spread, in_range & np.isfinite(peak))

    def records(self, log: Mapping[str, Series]) -> list[Record]:
        return [Record(log[signal.name], signal.gap_ms) for signal in self.spec.signals]
