"""Readings as arrays, and the summaries that stand for many of them."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from pitwatch.inputs.readings import CALIBRATION, NO_VALUE, OVER_RANGE

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]

MINUTE_MS = 60_000
HOUR_MS = 60 * MINUTE_MS
DAY_MS = 24 * HOUR_MS
_DOUBTS = NO_VALUE | OVER_RANGE | CALIBRATION


class Series(NamedTuple):
    """A signal whose unit is changed begins a new series."""

    signal: str
    unit: str


class Reading(NamedTuple):
    ts: int
    value: float
    quality: int


class Readings(NamedTuple):
    ts: Integers
    value: Floats
    quality: Integers

    def between(self, start_ms: int, end_ms: int) -> "Readings":
        """They must be in time order."""
        return pick(self, slice(*self.ts.searchsorted((start_ms, end_ms))))


class Summaries(NamedTuple):
    """Each stands for the readings of one period. `n` counts those in the mean.

    The number beside "over range" may be a filler such as 9999, so it is in no mean. It does count
    as a highest value, since the gas must not seem to have stayed low.
    """

    max_ts: Integers
    n: Integers
    flags: Integers
    min: Floats
    max: Floats
    mean: Floats


Columns = TypeVar("Columns", Readings, Summaries)
NO_READINGS = Readings(np.empty(0, np.int64), np.empty(0), np.empty(0, np.int64))


def pick(columns: Columns, which: slice | NDArray[Any]) -> Columns:
    picked: list[Any] = [column[which] for column in columns]
    return type(columns)(*picked)


def joined(parts: Sequence[Columns]) -> Columns:
    """In time order; those of the same time stay in the order given."""
    whole = parts[0]
    if len(parts) > 1:
        whole = type(whole)(*map(np.concatenate, zip(*parts, strict=True)))
    ts = whole[0]
    return pick(whole, ts.argsort(kind="stable")) if np.count_nonzero(ts[1:] < ts[:-1]) else whole


def run_starts(keys: NDArray[Any]) -> Integers:
    """Where each run of equal keys begins."""
    return np.concatenate(([True], keys[1:] != keys[:-1]))[: len(keys)].nonzero()[0]


def has_number(value: Floats | float, quality: Integers | int) -> NDArray[np.bool_]:
    """A sender may put 0 or -9999 beside "over range", and that must not pass for clean air."""
    is_filler = (quality & OVER_RANGE != 0) & (value <= 0)
    return np.asarray(np.isfinite(value) & (quality & NO_VALUE == 0) & np.logical_not(is_filler))


def singly(readings: Readings) -> Summaries:
    """A summary for each reading. Faults and calibration gas say nothing about the mine."""
    ts, value, quality = readings
    if not np.count_nonzero(quality & _DOUBTS) and np.isfinite(value).all():
        return Summaries(ts, np.ones(len(ts), np.int64), quality, value, value, value)
    is_shown = has_number(value, quality) & (quality & CALIBRATION == 0)
    value = np.where(is_shown, value, np.nan)
    n = (is_shown & (quality & OVER_RANGE == 0)).astype(np.int64)
    return Summaries(ts, n, quality, value, value, value)


def combined(fine: Summaries, starts: Integers) -> Summaries:
    """One summary for each run, from one of `starts` to the next. No run may be empty."""
    n = np.add.reduceat(fine.n, starts)
    lowest, highest = np.fmin.reduceat(fine.min, starts), np.fmax.reduceat(fine.max, starts)
    with np.errstate(all="ignore"):
        totals = fine.mean * fine.n
        totals[fine.n == 0] = 0
        mean = np.minimum(np.maximum(np.add.reduceat(totals, starts) / n, lowest), highest)
    lengths = np.concatenate((starts[1:], [len(fine.n)])) - starts
    is_peak = fine.max == highest.repeat(lengths)
    is_peak[starts[np.isnan(highest)]] = True
    peaks = is_peak.nonzero()[0]
    max_ts = fine.max_ts[peaks[peaks.searchsorted(starts)]]
    return Summaries(max_ts, n, np.bitwise_or.reduceat(fine.flags, starts), lowest, highest, mean)


def per_period(fine: Summaries, period_ms: int) -> Summaries:
    return combined(fine, run_starts(fine.max_ts // period_ms))
