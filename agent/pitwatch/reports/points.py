"""What the readings say: each point's figures for a period, and the peak of each exceedance."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from pitwatch.alarms.limits import tolerance
from pitwatch.history.columns import NO_READINGS, joined, run_starts, singly
from pitwatch.history.reader import History, Overview, Readings
from pitwatch.inputs.readings import CALIBRATION, NO_VALUE, OVER_RANGE, quality_words
from pitwatch.reports.document import Trend
from pitwatch.reports.periods import DAY_MS
from pitwatch.reports.record import Span
from pitwatch.site.description import Sensor, Signal, Site
from pitwatch.timeline import milliseconds
from pitwatch.units import UnitError, conversion

_BUCKETS = 48
_SIGNALS_AT_ONCE = 16
PEAK_MARGIN_MS = DAY_MS


@dataclass
class Point:
    id: str
    unit: str
    signal: Signal | None
    """None once it has left the site file."""
    count: int
    flags: int
    trend: Trend
    highest: float | None = None
    highest_at: int | None = None
    mean: float | None = None
    lowest: float | None = None
    availability: float | None = None
    calibrations: list[tuple[int, int]] = field(default_factory=list)
    """The first and last time of each run of readings that are labelled as calibration."""


class Peak(NamedTuple):
    value: float | None
    at: int
    quality: str


def read_points(site: Site, history: History, start: int, end: int) -> Iterator[Point]:
    units = history.signals()
    ids = list({**site.signals, **units})
    for first in range(0, len(ids), _SIGNALS_AT_ONCE):
        lot = ids[first : first + _SIGNALS_AT_ONCE]
        overviews = history.overviews(lot, start, end, min(_BUCKETS, end - start))
        stale_ms = {
            id_: milliseconds(sensor.stale_after_s)
            for id_ in lot
            if isinstance(sensor := site.signals.get(id_), Sensor)
        }
        parts: dict[str, list[Readings]] = defaultdict(list)
        lead = min(max(stale_ms.values(), default=0), 31 * DAY_MS)
        for series, found in history.as_received(stale_ms, start - lead, end).items():
            parts[series.signal].append(found)
        for id_ in lot:
            signal = site.signals.get(id_)
            unit = units.get(id_, signal.unit if signal else "")
            point = _summarised(id_, unit, signal, overviews[id_])
            if id_ in stale_ms:
                readings = joined(parts[id_] or [NO_READINGS])
                within = readings.between(start, end)
                if point.count <= singly(within).n.sum():  # else only hourly summaries are left
                    point.availability = availability(readings, stale_ms[id_], start, end)
                point.calibrations = _calibrations(within)
            if signal or point.count:
                yield point


def availability(readings: Readings, stale_ms: int, start: int, end: int) -> float:
    """The share of the time in which the latest reading was valid and had not gone stale."""
    ts, value, quality = readings
    is_valid = (np.isfinite(value) & (quality & NO_VALUE == 0)) | (quality & OVER_RANGE != 0)
    is_valid &= quality & CALIBRATION == 0
    holds_until = np.minimum(ts + stale_ms, np.append(ts[1:], end))
    held = holds_until.clip(start, end) - ts.clip(start, end)
    return float(held[is_valid].sum() / (end - start))


def reached_a_limit(point: Point) -> bool:
    """A present one. Gas or heat above the instrument's range is over any high limit."""
    signal = point.signal
    if signal is None:
        return False
    try:
        convert = conversion(point.unit, signal.unit)
    except UnitError:
        return False
    is_over_range = point.flags & OVER_RANGE and signal.quantity.over_range_is_danger
    for limit in signal.limits:
        if is_over_range and limit.direction == "high":
            return True
        worst = point.lowest if limit.direction == "low" else point.highest
        if worst is not None and not limit.within_s:
            beyond, slack = limit.sign * (convert(worst) - limit.value), tolerance(limit.value)
            if beyond >= -slack if limit.inclusive else beyond > slack:
                return True
    return False


def read_peaks(history: History, spans: Sequence[Span], start: int, end: int) -> dict[int, Peak]:
    """By the seq of each span's first event. A long alarm is searched only near the period."""
    earliest, latest = start - PEAK_MARGIN_MS, end + PEAK_MARGIN_MS
    by_series: dict[tuple[str, str | None], list[Span]] = defaultdict(list)
    for span in spans:
        by_series[span.first.signal or "", span.first.unit].append(span)
    peaks = {}
    for (signal, unit), own in by_series.items():
        times = [(max(span.start, earliest), min(span.end or latest, latest) + 1) for span in own]
        readings = history.readings(signal, min(times)[0], max(t for _, t in times), unit)
        for span, (first, last) in zip(own, times, strict=True):
            peaks[span.first.seq] = _peak(span, readings.between(first, last))
    return peaks


def _peak(span: Span, readings: Readings) -> Peak:
    """The events' own values count too, since their readings may be purged or misdated."""
    sign = -1 if (span.first.alarm or "").endswith((".low", ".fall")) else 1
    found = [
        Peak(step.event.value, step.event.ts or step.at, step.event.quality or "")
        for step in span.steps
        if step.event.active and step.event.ts and (not span.ended or step.at <= span.ended.at)
    ] or [Peak(span.first.value, span.start, span.first.quality or "")]
    ts, value, quality = readings
    worseness = np.where(np.isfinite(value) & (quality & NO_VALUE == 0), sign * value, -np.inf)
    worseness[quality & OVER_RANGE != 0] = sign * np.inf
    if len(ts) and worseness[index := int(worseness.argmax())] > -np.inf:
        found.insert(
            0, Peak(float(value[index]), int(ts[index]), quality_words(int(quality[index])))
        )

    def rank(peak: Peak) -> float:
        if "over_range" in peak.quality:
            return sign * np.inf
        return -np.inf if peak.value is None else sign * peak.value

    return max(found, key=rank)


def _summarised(id_: str, unit: str, signal: Signal | None, overview: Overview) -> Point:
    count, flags = int(overview.count.sum()), int(np.bitwise_or.reduce(overview.flags))
    point = Point(
        id_, unit, signal, count, flags, Trend(overview.max.tolist(), overview.min.tolist())
    )
    if count:
        top = int(np.nanargmax(overview.max))
        point.highest, point.highest_at = float(overview.max[top]), int(overview.max_ts[top])
        point.lowest = float(np.nanmin(overview.min))
        mean = float(np.nansum(overview.mean * (overview.count / count)))
        point.mean = min(max(mean, point.lowest), point.highest)  # against rounding
    return point


def _calibrations(readings: Readings) -> list[tuple[int, int]]:
    is_labelled = readings.quality & CALIBRATION != 0
    if not is_labelled.any():
        return []
    starts = run_starts(is_labelled)
    lasts = np.append(starts[1:], len(is_labelled)) - 1
    runs = is_labelled[starts]
    firsts, finals = readings.ts[starts[runs]].tolist(), readings.ts[lasts[runs]].tolist()
    return list(zip(firsts, finals, strict=True))
