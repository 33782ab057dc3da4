"""A signal over a period, ready to draw: every peak kept, and a gap wherever nothing is known."""

from typing import NamedTuple

import numpy as np

from pitwatch.console.catalogue import FORECAST_COVERAGE, Catalogue
from pitwatch.history.columns import Floats, Integers, has_number
from pitwatch.history.overview import bucket_edges
from pitwatch.history.reader import History, Overview
from pitwatch.inputs.readings import (
    CALIBRATION,
    EXTRAPOLATED,
    FROM_A_LOG,
    NO_VALUE,
    OVER_RANGE,
    UNCERTAIN,
    quality_words,
)
from pitwatch.models.manifest import Interval
from pitwatch.site.description import Signal
from pitwatch.units import UnitError, conversion

BUCKETS, SPARKLINE_BUCKETS = 720, 50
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
    history: History, catalogue: Catalogue, signal: Signal, start: int, end: int
) -> dict[str, object]:
    own = trace = _read(history, signal, start, end)
    witnesses, renewed_s = catalogue.witnesses[signal.id], catalogue.renewed_within_s(signal.id)
    stale_after_s = max(witness.stale_after_s for witness in witnesses)
    if renewed_s < np.inf:
        trace = _with_gaps(own, renewed_s)
    elif signal.basis == "derived" or signal.id in catalogue.models:
        heard = _merged([_read(history, witness, start, end) for witness in witnesses])
        trace = _held(own, _value_before(history, signal, start), _with_gaps(heard, stale_after_s))
    else:
        trace = _with_gaps(own, stale_after_s)
    remarks = own.flags & _REMARKABLE
    marked = remarks.nonzero()[0]
    return {
        "id": signal.id,
        "ts": trace.ts.tolist(),
        "low": trace.low.tolist(),
        "high": trace.high.tolist(),
        "bucket_ms": own.bucket_ms,
        "interval": _interval(history, catalogue, signal, trace, start, end),
        "marks": [(int(own.ts[at]), quality_words(int(remarks[at]))) for at in marked],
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


def _longest_silences_ms(ts: Integers, flags: Integers, stale_after_s: float) -> Floats:
    """How long each reading stands. A log may be coarser than the live sensor without a gap."""
    allowed = np.full(len(ts), stale_after_s * 1000, np.float64)
    logged = flags & FROM_A_LOG > 0
    if logged.sum() > _MISSED_ROWS:
        allowed[logged] = max(allowed[0], _MISSED_ROWS * float(np.median(np.diff(ts[logged]))))
    return allowed


def sparklines(
    history: History, catalogue: Catalogue, ids: list[str], start: int, end: int
) -> dict[str, object]:
    found: dict[str, object] = {}
    known = [id_ for id_ in ids if id_ in catalogue.witnesses]
    for id_, view in history.overviews(known, start, end, SPARKLINE_BUCKETS).items():
        view = carried_on(view, catalogue.witnesses[id_][0].stale_after_s)
        found[id_] = {"low": view.min.tolist(), "high": view.max.tolist()}
    return found


def carried_on(view: Overview, stale_after_s: float) -> Overview:
    """A reading fills the empty buckets after it, for as long as it would have been fresh."""
    used = ((view.count > 0) | (view.flags > 0)).nonzero()[0]
    if not len(used):
        return view
    starts = view.edges[:-1]
    last = np.maximum(used.searchsorted(np.arange(len(starts)), "right") - 1, 0)
    stands_ms = _longest_silences_ms(starts[used], view.flags[used], stale_after_s)
    age = starts - starts[used][last]
    stands = (age >= 0) & (age <= stands_ms[last])
    low, high = (np.where(stands, each[used][last], np.nan) for each in (view.min, view.max))
    return view._replace(min=low, max=high)


def half_width(interval: Interval, values: Floats | float) -> Floats:
    return np.asarray(np.interp(values, interval.at, interval.half_width))


def _read(history: History, signal: Signal, start: int, end: int) -> Trace:
    """In the signal's present unit, in which its limits are."""
    view = history.overview(signal.id, start, end, BUCKETS)
    counted = view.count.sum()
    if counted <= _MOST_PLAIN_READINGS:
        ts, value, quality = history.readings(signal.id, start, end, signal.unit)
        if counted <= len(ts) <= _MOST_PLAIN_READINGS:  # else purged, or mostly faults
            value = np.where(has_number(value, quality), value, np.nan)
            return Trace(ts, value, value, quality)
    used = (view.count > 0) | (view.flags > 0)
    try:
        scale, offset = conversion(history.signals().get(signal.id, signal.unit), signal.unit)
    except UnitError:
        scale = offset = np.nan
    ts = np.where(view.count > 0, view.max_ts, view.edges[:-1])[used]
    low, high = (values[used] * scale + offset for values in (view.min, view.max))
    return Trace(ts, low, high, view.flags[used], (end - start) // BUCKETS)


def _with_gaps(trace: Trace, stale_after_s: float) -> Trace:
    ts, low, high, flags, bucket_ms = trace
    allowed = _longest_silences_ms(ts, flags, stale_after_s) + 2 * bucket_ms
    after = (np.diff(ts) > allowed[:-1]).nonzero()[0]
    return Trace(
        np.insert(ts, after + 1, ts[after] + 1),
        np.insert(low, after + 1, np.nan),
        np.insert(high, after + 1, np.nan),
        np.insert(flags, after + 1, 0),
        bucket_ms,
    )


def _merged(traces: list[Trace]) -> Trace:
    """When any of them had a value."""
    ts, low, high, flags = (np.concatenate([trace[at] for trace in traces]) for at in range(4))
    order = ts.argsort(kind="stable")
    order = order[~np.isnan(high[order])]
    bucket_ms = max(trace.bucket_ms for trace in traces)
    return Trace(ts[order], low[order], high[order], flags[order], bucket_ms)


def _held(own: Trace, first: float, heard: Trace) -> Trace:
    """A derived value is stored when it changes, and stands while its sensors go on reading."""
    is_new = ~np.isin(heard.ts, own.ts)
    moments = heard.ts[is_new]
    standing = np.append(first, own.high)[own.ts.searchsorted(moments, "right")]
    standing[np.isnan(heard.high[is_new])] = np.nan
    ts = np.append(own.ts, moments)
    order = ts.argsort(kind="stable")
    low, high = (np.append(values, standing)[order] for values in (own.low, own.high))
    return Trace(ts[order], low, high, np.zeros_like(ts))


def _beside(trace: Trace, ts: Integers, values: Floats, start: int, end: int) -> Floats:
    """The values of the same moments as the trace's, or of the same buckets."""
    wanted = trace.ts
    if trace.bucket_ms:
        edges = bucket_edges(start, end, BUCKETS)
        wanted, ts = edges.searchsorted(wanted, "right"), edges.searchsorted(ts, "right")
    at = ts.searchsorted(wanted)
    is_there = (np.append(ts, -1)[at] == wanted) & ~np.isnan(trace.high)
    return np.where(is_there, np.append(values, np.nan)[at], np.nan)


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


def _interval(
    history: History, catalogue: Catalogue, signal: Signal, trace: Trace, start: int, end: int
) -> dict[str, object] | None:
    if ends := catalogue.ends_of(signal.id):
        lower, upper = (_read(history, each, start, end) for each in ends)
        return {
            "coverage": FORECAST_COVERAGE,
            "low": _beside(trace, lower.ts, lower.low, start, end).tolist(),
            "high": _beside(trace, upper.ts, upper.high, start, end).tolist(),
        }
    if (interval := catalogue.interval_of(signal.id)) is None:
        return None
    below, above = half_width(interval, trace.low), half_width(interval, trace.high)
    return {
        "coverage": interval.coverage,
        "low": (trace.low - below).tolist(),
        "high": (trace.high + above).tolist(),
    }
