"""What the readings say: each point's figures for a period, and the peak of each exceedance."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

import numpy as np

from pitwatch.alarms.limits import tolerance
from pitwatch.history.columns import joined, run_starts, singly
from pitwatch.history.reader import History, Overview, Readings
from pitwatch.inputs.readings import CALIBRATION, NO_VALUE, OVER_RANGE, quality_words
from pitwatch.reports.document import Trend
from pitwatch.reports.periods import DAY_MS
from pitwatch.reports.record import Span
from pitwatch.site.description import Sensor, Signal, Site
from pitwatch.timeline import milliseconds
from pitwatch.units import UnitError, conversion

_BUCKETS = 48
_SIGNALS_AT_ONCE = 500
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
    is_over_range: bool = False
    """It was at some time, so that its true greatest value is not known."""
    highest: float | None = None
    highest_at: int | None = None
    mean: float | None = None
    lowest: float | None = None
    availability: float | None = None
    calibrations: list[tuple[int, int]] = field(default_factory=list)
    """The first and last time of each run of readings that are labelled as calibration."""

    @property
    def has_readings(self) -> bool:
        return bool(self.count) or self.is_over_range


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
        points = {}
        for id_ in lot:
            signal = site.signals.get(id_)
            unit = units.get(id_, signal.unit if signal else "")
            points[id_] = _summarised(id_, unit, signal, overviews[id_])
        _watch_sensors(history, points, start, end)
        yield from (point for point in points.values() if point.signal or point.has_readings)


def _watch_sensors(history: History, points: dict[str, Point], start: int, end: int) -> None:
    """Add what no summary tells: availability, calibrations, and when the range was passed."""
    stale_ms = {
        id_: milliseconds(point.signal.stale_after_s)
        for id_, point in points.items()
        if isinstance(point.signal, Sensor)
    }
    periods = {id_: (start - min(ms, 31 * DAY_MS), end) for id_, ms in stale_ms.items()}
    for id_ in stale_ms:
        points[id_].availability = None if points[id_].has_readings else 0.0
    for id_, found in groupby(history.one_by_one(periods), lambda each: each[0].signal):
        point, readings = points[id_], joined([part for _, part in found])
        within = readings.between(start, end)
        if point.count <= singly(within).n.sum():  # else only hourly summaries are left
            point.availability = availability(readings, stale_ms[id_], start, end)
            if point.is_over_range:
                times = within.ts[within.quality & (OVER_RANGE | CALIBRATION) == OVER_RANGE]
                if len(times):
                    point.highest_at = int(times[0])
                elif np.count_nonzero(within.quality & OVER_RANGE):  # with calibration gas
                    point.is_over_range = False
        if point.flags & CALIBRATION:
            point.calibrations = _calibrations(within)


def availability(readings: Readings, stale_ms: int, start: int, end: int) -> float:
    """The share of the time in which the latest reading was valid and had not gone stale."""
    ts, value, quality = readings
    is_valid = (np.isfinite(value) & (quality & NO_VALUE == 0)) | (quality & OVER_RANGE != 0)
    is_valid &= quality & CALIBRATION == 0
    holds_until = np.minimum(ts + stale_ms, np.concatenate((ts[1:], [end])))
    held = np.minimum(holds_until, end) - np.maximum(ts, start)
    return float(held[is_valid & (held > 0)].sum() / (end - start))


def reached_a_limit(point: Point) -> bool:
    """A present one. Gas or heat above the instrument's range is over any high limit."""
    signal = point.signal
    if signal is None:
        return False
    try:
        convert = conversion(point.unit, signal.unit)
    except UnitError:
        return False
    is_over_range = point.is_over_range and signal.quantity.over_range_is_danger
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
    trend = Trend(overview.max.tolist(), overview.min.tolist())
    point = Point(id_, unit, signal, count, flags, trend, bool(flags & OVER_RANGE))
    if math.isfinite(highest := float(np.fmax.reduce(overview.max))):
        point.highest, point.highest_at = highest, overview.max_ts.item(trend.highs.index(highest))
    if count:
        point.lowest, used = float(np.fmin.reduce(overview.min)), overview.count > 0
        mean = float(overview.mean[used] @ (overview.count[used] / count))
        point.mean = min(max(mean, point.lowest), highest)  # against rounding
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
