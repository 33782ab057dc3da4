"""A site's measurements, from its history. What is unsound is NaN, and estimates are left out."""

import math
from collections.abc import Sequence

import numpy as np

from pitwatch.engine.gather import GATHER_MS
from pitwatch.forecast.features import Floats, Times
from pitwatch.forecast.windows import Series
from pitwatch.history.reader import History
from pitwatch.site.description import Formula, Input, Sensor, Site
from pitwatch.site.slots import UNSOUND_LABEL
from pitwatch.timeline import milliseconds

_MOST_COMPUTED = 50_000


class Past:
    """Values are in each signal's present unit.

    A formula's values are computed afresh, since imported logs hold only its inputs.
    """

    def __init__(self, site: Site, history: History) -> None:
        self.site, self._history = site, history
        self._formulas = {formula.output.id: formula for formula in site.formulas}

    def is_measured(self, signal_id: str) -> bool:
        if formula := self._formulas.get(signal_id):
            return all(map(self.is_measured, _signals(formula.inputs)))
        return self.site.signals[signal_id].basis in ("measured", "derived")

    def count(self, signal_id: str) -> int:
        if formula := self._formulas.get(signal_id):
            return min(max(map(self.count, _signals(formula.inputs))), _MOST_COMPUTED)
        return sum(count for _, _, count in self._history.stretches([signal_id]))

    def series(self, signal_id: str) -> Series:
        if formula := self._formulas.get(signal_id):
            times = self.series(max(_signals(formula.inputs), key=self.count)).times
            times = times[evenly(len(times), _MOST_COMPUTED)]
            return Series(times, self._computed(formula, times))
        ts, value, quality = self._history.readings(
            signal_id, unit=self.site.signals[signal_id].unit
        )
        return Series(ts, np.where(quality & UNSOUND_LABEL, np.nan, value))

    def standing(self, signal_id: str, at: Times, within_ms: int = GATHER_MS) -> Floats:
        """The value that the agent held at each time, with what came `within_ms` after it."""
        if signal_id in self.site.constants:
            return np.full(len(at), self.site.constants[signal_id])
        if formula := self._formulas.get(signal_id):
            return self._computed(formula, at)
        signal, (times, values) = self.site.signals[signal_id], self.series(signal_id)
        if not len(times):
            return np.full(len(at), np.nan)
        last = times.searchsorted(at + within_ms, "right") - 1
        # Where a sensor sends faster than that, the first at or after the time is the one meant.
        last = np.minimum(last, times.searchsorted(at))
        life_ms = milliseconds(signal.stale_after_s) if isinstance(signal, Sensor) else math.inf
        return np.where((last >= 0) & (at - times[last] <= life_ms), values[last], np.nan)

    def verdicts(self, signal_id: str, at: Times) -> Floats:
        """A flag's last value by each time, or 0. Its quality is that of the sample it doubts."""
        times, values, _ = self._history.readings(signal_id)
        is_known = np.isfinite(values)
        return np.append(0, values[is_known])[times[is_known].searchsorted(at, "right")]

    def _computed(self, formula: Formula, at: Times) -> Floats:
        columns = [
            self.standing(given.signal, at) * given.conversion.scale + given.conversion.offset
            if isinstance(given, Input)
            else np.full(len(at), given)
            for given in formula.inputs
        ]
        rows, values = np.column_stack(columns), np.full(len(at), np.nan)
        is_whole = np.isfinite(rows).all(axis=1)
        values[is_whole] = np.array(list(map(formula.compute, rows[is_whole].tolist())), float)
        return values


def nearest(series: Series, at: Times, within_ms: int) -> Floats:
    times, values = series
    if not len(times):
        return np.full(len(at), np.nan)
    after = np.minimum(times.searchsorted(at), len(times) - 1)
    before = np.maximum(after - 1, 0)
    chosen = np.where(np.abs(times[before] - at) <= np.abs(times[after] - at), before, after)
    return np.where(np.abs(times[chosen] - at) <= within_ms, values[chosen], np.nan)


def evenly(count: int, most: int) -> Times:
    """The positions of at most so many, from the first to the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int64)


def _signals(inputs: Sequence[Input | float]) -> list[str]:
    return [given.signal for given in inputs if isinstance(given, Input)]
