"""Where derived values and estimates enter: journalled, published and judged like readings."""

import math
from typing import NamedTuple

from pitwatch.engine.point import Point
from pitwatch.inputs.readings import LATE, RECORD, UNAVAILABLE
from pitwatch.site.description import Signal
from pitwatch.timeline import Timeline
from pitwatch.words import Words


class Computed(NamedTuple):
    signal: Signal
    ts: int
    value: float
    quality: int
    low: float | None = None
    high: float | None = None


class Outputs:
    def __init__(self, timeline: Timeline, journal: bytearray) -> None:
        self.computed: list[Computed] = []
        self._timeline, self._journal = timeline, journal

    def report(
        self,
        point: Point,
        ts: int,
        value: float | None,
        quality: int,
        note: Words | None = None,
        low: float | None = None,
        high: float | None = None,
    ) -> None:
        """None, or a value that is not finite, means that it cannot be computed."""
        if value is None or not math.isfinite(value):
            if point.quality & UNAVAILABLE and point.ts >= 0:
                return
            value, quality = math.nan, UNAVAILABLE | quality & LATE
        if not quality & LATE:
            point.ts, point.value, point.quality = ts, value, quality
        self._journal += RECORD.pack(point.number, ts, value, 0, quality)
        self.computed.append(Computed(point.signal, ts, value, quality, low, high))
        timeline = self._timeline
        point.judge(ts, value, quality, min(ts - timeline.skew, timeline.now), note)
