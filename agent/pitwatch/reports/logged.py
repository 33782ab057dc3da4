"""Exceedances in imported logs. They raised no alarm, so the engine is asked what it would have."""

from collections.abc import Iterator, Sequence

import numpy as np

from pitwatch.alarms.events import Event
from pitwatch.engine.core import Engine
from pitwatch.history.columns import HOUR_MS, Readings, pick
from pitwatch.history.reader import History
from pitwatch.inputs.readings import FROM_A_LOG, HISTORY, SENDER_BITS
from pitwatch.reports.points import Point, reached_a_limit
from pitwatch.reports.record import Record, Span, timed
from pitwatch.site.description import Sensor, Site

_MARGIN_MS = HOUR_MS
_READINGS_AT_ONCE = 50_000


def logged_exceedances(
    site: Site, history: History, points: Sequence[Point], record: Record, start: int, end: int
) -> list[Span]:
    """By the present limits, and only those that no alarm on record covers."""
    readings = {
        point.id: history.readings(
            point.id, max(start - _MARGIN_MS, 0), end + _MARGIN_MS, point.signal.unit
        )
        for point in points
        if isinstance(point.signal, Sensor)
        and point.flags & FROM_A_LOG
        and (reached_a_limit(point) or any(limit.within_s for limit in point.signal.limits))
    }
    replayed = Record(start, end)
    # Numbered on from the stored events, since a seq tells one span from another.
    for seq, event in enumerate(_events(site, readings), record.head.seq + 1):
        if event.kind == "limit" and event.signal in readings:
            event.seq = seq
            replayed.take(timed(event))
    on_record: dict[str | None, list[Span]] = {}
    for span in record.alarms.touching(start, end):
        on_record.setdefault(span.first.alarm, []).append(span)

    def is_only_logged(span: Span) -> bool:
        period = span.start, (span.end or end) + 1
        qualities = readings[span.first.signal or ""].between(*period).quality
        return bool((qualities & FROM_A_LOG).any()) and not any(
            known.touches(*period) for known in on_record.get(span.first.alarm, ())
        )

    spans = filter(is_only_logged, replayed.alarms.touching(start, end))
    return [Span(span.steps, span.ended, is_from_a_log=True) for span in spans]


def _events(site: Site, readings: dict[str, Readings]) -> Iterator[Event]:
    counts = [len(own.ts) for own in readings.values()]
    if not any(counts):
        return
    whole = Readings(*map(np.concatenate, zip(*readings.values(), strict=True)))
    order = whole.ts.argsort(kind="stable")
    played = site.of_sensors(sensor for sensor in site.sensors if sensor.id in readings)
    engine = Engine(played, int(whole.ts[order[0]]))
    engine.is_stored = False
    sensors = np.array([engine.sensors[id_] for id_ in readings], object).repeat(counts)
    for first in range(0, len(order), _READINGS_AT_ONCE):
        lot = order[first : first + _READINGS_AT_ONCE]
        columns = (column.tolist() for column in pick(whole, lot))
        for sensor, ts, value, quality in zip(sensors[lot], *columns, strict=True):
            engine.advance(ts)
            if status := quality & SENDER_BITS & ~HISTORY:
                engine.intake.examine(sensor, ts, value, status)
            else:
                engine.intake.take(sensor, ts, value)
        engine.outputs.computed.clear()
        yield from engine.collect().events
