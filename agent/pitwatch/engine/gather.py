"""Collect the present values of a formula's or a model's inputs into rows."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from pitwatch.engine.point import Point, SensorPoint
from pitwatch.inputs.readings import GOOD, LATE, NO_VALUE, OVER_RANGE, RESTORED, UNAVAILABLE
from pitwatch.site.description import Input
from pitwatch.timeline import Timeline

GATHER_MS = 250
_NOT_YET_HEARD = 1 << 30
UNUSABLE = NO_VALUE | OVER_RANGE

OnRow = Callable[[int, list[float], int], None]
"""Is given the newest input's time, the values, and all their quality bits together."""


class Gatherer:
    """Inputs that were measured together arrive apart, and half a sample means nothing.

    So a row goes out when every input is new, when one of them would be overwritten, or after
    a short wait. With `every_ms`, rows go out on that grid instead, so that models run together.
    """

    def __init__(
        self,
        inputs: Sequence[Input | float],
        points: Mapping[str, Point],
        timeline: Timeline,
        on_row: OnRow,
        every_ms: int = 0,
    ) -> None:
        self._timeline, self._on_row, self._every_ms = timeline, on_row, every_ms
        self._inputs = {at: given for at, given in enumerate(inputs) if isinstance(given, Input)}
        self._values = [math.nan if isinstance(given, Input) else given for given in inputs]
        self._qualities = [_NOT_YET_HEARD if isinstance(given, Input) else GOOD for given in inputs]
        self._all = sum(1 << at for at in self._inputs)
        self._new = 0
        self._ts = 0
        self._due = 0
        self._timer_set = False
        for at, given in self._inputs.items():
            point = points[given.signal]
            point.listeners += (partial(self._take, at, 1 << at, *given.conversion),)
            if isinstance(point, SensorPoint):
                timeline.at(timeline.now, partial(self._resume, at, point))

    def missing(self) -> list[str]:
        return [
            given.signal for at, given in self._inputs.items() if self._qualities[at] & UNUSABLE
        ]

    def _take(
        self, at: int, bit: int, scale: float, offset: float, ts: int, value: float, quality: int
    ) -> None:
        value = value * scale + offset
        if quality & LATE and not self._qualities[at] & (UNUSABLE | _NOT_YET_HEARD):
            self._try_late(at, ts, value, quality)
            return
        if self._new & bit and not self._every_ms:
            self._flush()
        self._values[at], self._qualities[at] = value, quality
        if not self._new:
            now, every = self._timeline.now, self._every_ms
            self._ts, self._due = ts, (now // every + 1) * every if every else now + GATHER_MS
        elif ts > self._ts:
            self._ts = ts
        self._new |= bit
        if self._new == self._all and not self._every_ms:
            self._flush()
        elif not self._timer_set:
            self._timer_set = True
            self._timeline.at(self._due, self._on_timer)

    def _try_late(self, at: int, ts: int, value: float, quality: int) -> None:
        """A late reading may raise an alarm, but must not displace the present value."""
        if not quality & UNUSABLE and not self._every_ms:
            present = self._values[at], self._qualities[at]
            self._values[at], self._qualities[at] = value, quality
            self._emit(ts)
            self._values[at], self._qualities[at] = present

    def _on_timer(self) -> None:
        self._timer_set = bool(self._new) and self._due > self._timeline.now
        if self._timer_set:
            self._timeline.at(self._due, self._on_timer)
        elif self._new:
            self._flush()

    def _flush(self) -> None:
        self._new = 0
        self._emit(self._ts)

    def _emit(self, ts: int) -> None:
        quality = GOOD
        for bits in self._qualities:
            quality |= bits
        if quality & UNUSABLE:
            self._on_row(ts, [], UNAVAILABLE)
        elif not quality & _NOT_YET_HEARD:
            self._on_row(ts, self._values.copy(), quality)

    def _resume(self, at: int, point: SensorPoint) -> None:
        """After a restart a slow input, such as a daily distance, is good until it is stale."""
        ts = point.ts
        left = point.stale_ms - abs(self._timeline.now + point.offset - ts)
        if left <= 0 or point.quality & ~RESTORED or not self._qualities[at] & _NOT_YET_HEARD:
            return
        self._values[at], self._qualities[at] = self._inputs[at].conversion(point.value), GOOD

        def expire() -> None:
            if point.ts == ts and not self._qualities[at]:
                self._qualities[at] = _NOT_YET_HEARD

        self._timeline.at(self._timeline.now + left, expire)
