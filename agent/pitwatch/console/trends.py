"""A signal over a period, ready to draw: every peak kept, and a gap wherever nothing is known."""

from typing import NamedTuple

import numpy as np

from pitwatch.console.catalogue import Catalogue
from pitwatch.history.columns import Floats, Integers
from pitwatch.history.reader import History
from pitwatch.inputs.readings import (
    CALIBRATION,
    EXTRAPOLATED,
    HISTORY,
    NO_VALUE,
    OVER_RANGE,
    UNCERTAIN,
    quality_words,
)
from pitwatch.models.manifest import Interval
from pitwatch.site.description import Sensor, Signal
from pitwatch.units import UnitError, conversion

BUCKETS = 720
_MOST_PLAIN_READINGS = 3 * BUCKETS
_REMARKABLE = NO_VALUE | OVER_RANGE | CALIBRATION | UNCERTAIN | EXTRAPOLATED
_LOOK_BACK_MS = 30 * 86_400_000
_MISSED_ROWS = 3


class Trace(NamedTuple):
    """Readings, or the least and the greatest of each bucket's. NaN breaks the line."""

    ts: Integers
    low: Floats
    high: Floats
    flags: Integers
    bucket_ms: int = 0


def trend(
    history: History, catalogue: Catalogue, signal: Signal, start: int, end: int, now: int
) -> dict[str, object]:
    own = trace = _read(history, signal, start, end)
    witness, model = catalogue.witnesses.get(signal.id), catalogue.models.get(signal.id)
    if signal.basis == "derived":
        beat = _with_gaps(_read(history, witness, start, end), witness) if witness else None
        trace = _held(own, _value_before(history, signal, start), beat, start, min(end, now))
    elif witness:
        trace = _with_gaps(own, witness, model.every_s if model else 0)
    remarks = own.flags & _REMARKABLE
    marked = remarks.nonzero()[0]
    return {
        "id": signal.id,
        "ts": trace.ts.tolist(),
        "low": trace.low.tolist(),
        "high": trace.high.tolist(),
        "bucket_ms": own.bucket_ms,
        "interval": _interval(catalogue, signal, trace),
        "marks": [(int(own.ts[at]), quality_words(int(remarks[at]))) for at in marked],
        "codes": catalogue.codes(signal),
        "limits": [
            {
                "level": limit.level.word,
                "value": None if limit.within_s else limit.value,
                "clear": None if limit.within_s else limit.clear,
                "condition": limit.condition(signal.unit),
                "clause": limit.clause,
            }
            for limit in signal.limits
        ],
    }


def longest_silences_ms(ts: Integers, flags: Integers, stale_after_s: float) -> Floats:
    """How long each reading stands. A log may be coarser than the live sensor without a gap."""
    allowed = np.full(len(ts), stale_after_s * 1000, np.float64)
    logged = flags & HISTORY > 0
    if logged.sum() > _MISSED_ROWS:
        allowed[logged] = max(allowed[0], _MISSED_ROWS * float(np.median(np.diff(ts[logged]))))
    return allowed


def half_width(interval: Interval, values: Floats | float) -> Floats:
    return np.asarray(np.interp(values, interval.at, interval.half_width))


def _read(history: History, signal: Signal, start: int, end: int) -> Trace:
    """In the signal's present unit, in which its limits are."""
    view = history.overview(signal.id, start, end, BUCKETS)
    counted = view.count.sum()
    if counted <= _MOST_PLAIN_READINGS:
        ts, value, quality = history.readings(signal.id, start, end, signal.unit)
        if counted <= len(ts) <= _MOST_PLAIN_READINGS:  # else purged, or mostly faults
            value = np.where((quality & NO_VALUE == 0) & np.isfinite(value), value, np.nan)
            return Trace(ts, value, value, quality)
    used = (view.count > 0) | (view.flags > 0)
    try:
        scale, offset = conversion(history.signals().get(signal.id, signal.unit), signal.unit)
    except UnitError:
        scale = offset = np.nan
    ts = np.where(view.count > 0, view.max_ts, view.edges[:-1])[used]
    low, high = (values[used] * scale + offset for values in (view.min, view.max))
    return Trace(ts, low, high, view.flags[used], (end - start) // BUCKETS)


def _with_gaps(trace: Trace, sensor: Sensor, more_s: float = 0) -> Trace:
    ts, low, high, flags, bucket_ms = trace
    allowed = longest_silences_ms(ts, flags, sensor.stale_after_s + more_s) + 2 * bucket_ms
    after = (np.diff(ts) > allowed[:-1]).nonzero()[0]
    return Trace(
        np.insert(ts, after + 1, ts[after] + 1),
        np.insert(low, after + 1, np.nan),
        np.insert(high, after + 1, np.nan),
        np.insert(flags, after + 1, 0),
        bucket_ms,
    )


def _held(own: Trace, first: float, beat: Trace | None, start: int, end: int) -> Trace:
    """A derived value is stored when it changes, and stands while its sensor goes on reading."""
    moments = np.array([start, max(start, end)]) if beat is None else beat.ts
    last = own.ts.searchsorted(moments, "right")
    standing = np.append(first, own.high)[last]
    if beat is not None:
        standing[np.isnan(beat.high)] = np.nan
    is_new = ~np.isin(moments, own.ts)
    moments, standing = moments[is_new], standing[is_new]
    order = np.append(own.ts, moments).argsort(kind="stable")
    return Trace(
        np.append(own.ts, moments)[order],
        np.append(own.low, standing)[order],
        np.append(own.high, standing)[order],
        np.append(own.flags, np.zeros_like(moments))[order],
    )


def _value_before(history: History, signal: Signal, moment: int) -> float:
    if last := history.latest().get(signal.id):
        if last.ts < moment:
            return np.nan if last.quality & NO_VALUE else last.value
        span = 60_000
        while span <= 8 * _LOOK_BACK_MS:
            earlier = history.readings(signal.id, max(moment - span, 0), moment, signal.unit)
            if len(earlier.ts):
                return np.nan if earlier.quality[-1] & NO_VALUE else float(earlier.value[-1])
            span *= 8
    return np.nan


def _interval(catalogue: Catalogue, signal: Signal, trace: Trace) -> dict[str, object] | None:
    if (interval := catalogue.interval_of(signal.id)) is None:
        return None
    below, above = half_width(interval, trace.low), half_width(interval, trace.high)
    return {
        "coverage": interval.coverage,
        "low": (trace.low - below).tolist(),
        "high": (trace.high + above).tolist(),
    }
