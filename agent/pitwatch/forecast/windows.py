"""A signal's past, to look back into: a whole log at once, or a live window reading by reading."""

from array import array
from bisect import bisect_left
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pitwatch.forecast.features import LAGS, Floats, Times, cell_ms, held, moments_before
from pitwatch.inputs.readings import CALIBRATION, LATE, NO_VALUE, OFF_CLOCK, OVER_RANGE

UNFIT = NO_VALUE | OVER_RANGE | CALIBRATION | OFF_CLOCK
"""Such a reading says nothing of the air, or nothing of when."""


class State(IntEnum):
    """Of several signals, the greatest is the state of all."""

    READY = 0
    WARMING_UP = 1
    """Less than a horizon has passed since the readings began, or since a gap."""
    NO_READING = 2


class Series(NamedTuple):
    """One signal's readings in time order, in epoch ms. NaN is a reading that failed."""

    times: Times
    values: Floats

    def good(self) -> "Series":
        is_good = np.isfinite(self.values)
        return self if is_good.all() else Series(self.times[is_good], self.values[is_good])


class View(NamedTuple):
    """Of rows × signals. A signal with no reading is NaN at present."""

    present: Floats
    past: Floats
    state: NDArray[np.int64]


class Record:
    """A whole series, prepared for looking back from many times."""

    def __init__(self, series: Series, gap_ms: int) -> None:
        self.series, self.good, self.gap_ms = series, series.good(), gap_ms
        self._failed = np.flatnonzero(~np.isfinite(series.values))
        self._starts = np.append(0, np.flatnonzero(np.diff(self.good.times) > gap_ms) + 1)

    def stretch(self, reading: Times) -> tuple[Times, Times]:
        """The first and last of the good readings that no gap parts from each of these."""
        number = self._starts.searchsorted(reading, "right")
        return self._starts[number - 1], np.append(self._starts, len(self.good.times))[number] - 1

    def look(self, at: Times, seen: Times, moments: Times, warm_up_ms: int) -> View:
        """`seen`: how many of the readings had come by each row."""
        times, values = self.good
        if not len(times):
            nothing = np.full(moments.shape, np.nan)
            return View(nothing[:, 0], nothing, np.full(len(at), State.NO_READING))
        latest = np.maximum(seen - self._failed.searchsorted(seen) - 1, 0)
        first, _ = self.stretch(latest)
        is_missing = (seen == 0) | (at - times[latest] > self.gap_ms)
        is_missing |= ~np.isfinite(self.series.values[seen - 1])
        return View(
            np.where(is_missing, np.nan, values[latest]),
            held(times, values, moments, first[:, None]),
            np.where(is_missing, State.NO_READING, at - times[first] < warm_up_ms),
        )


def look_back(
    records: Sequence[Record],
    at: Times,
    step_ms: int,
    warm_up_ms: int,
    seen: Sequence[Times] | None = None,
) -> View:
    """Without `seen`, a row sees every reading up to and including its time."""
    moments = moments_before(at[:, None], step_ms)
    seen = seen or [record.series.times.searchsorted(at, "right") for record in records]
    views = [
        record.look(at, count, moments, warm_up_ms)
        for record, count in zip(records, seen, strict=True)
    ]
    return View(*(np.stack(part, axis=1) for part in zip(*views, strict=True)))


class Window:
    """The readings since the last gap that can still be looked back to: about 120 at any rate."""

    __slots__ = ("_cell_ms", "_gap_ms", "_span_ms", "_times", "_values", "had_gap")

    def __init__(self, step_ms: int, gap_ms: int) -> None:
        self._cell_ms, self._gap_ms = cell_ms(step_ms), gap_ms
        self._span_ms = (int(LAGS[-1]) + 1) * step_ms + gap_ms
        self._times, self._values = array("q"), array("d")
        self.had_gap = False

    def remember(self, ts: int, value: float, quality: int) -> None:
        if quality & (UNFIT | LATE):
            return
        times, values = self._times, self._values
        if times and not 0 <= ts - times[-1] <= self._gap_ms:  # a clock set back is a gap too
            del times[:], values[:]
            self.had_gap = True
        if (
            len(times) > 1
            and ts // self._cell_ms == times[-1] // self._cell_ms
            and ts - times[-2] <= self._gap_ms  # or what is recollected would seem to have a gap
        ):
            times[-1], values[-1] = ts, value
            return
        times.append(ts)
        values.append(value)
        if (too_old := bisect_left(times, ts - self._span_ms) - 1) > 0:
            del times[:too_old], values[:too_old]

    def recollect(self) -> list[tuple[int, float]]:
        return list(zip(self._times, self._values, strict=True))

    def state(self, at: int, warm_up_ms: int) -> State:
        if not self._times or at - self._times[-1] > self._gap_ms:
            return State.NO_READING
        return State.WARMING_UP if at - self._times[0] < warm_up_ms else State.READY

    def past(self, moments: Times) -> Floats:
        return held(np.frombuffer(self._times, np.int64), np.frombuffer(self._values), moments, 0)
