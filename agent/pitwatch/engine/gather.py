"""Collect the values of a formula's or a model's inputs into rows."""

import math
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from pitwatch.engine.point import Point, SensorPoint
from pitwatch.inputs.readings import (
    GOOD,
    LATE,
    NO_VALUE,
    OFF_CLOCK,
    OVER_RANGE,
    RESTORED,
    UNAVAILABLE,
)
from pitwatch.site.description import Input
from pitwatch.timeline import Timeline

GATHER_MS = 250
_NOT_YET_HEARD = 1 << 30
UNUSABLE = NO_VALUE | OVER_RANGE

OnRow = Callable[[int, list[float], int], None]
"""Is given the newest input's time, the values, and all their quality bits together."""
_Reading = tuple[int, float, int]


class _Column:
    __slots__ = ("at", "earlier", "given", "is_in_doubt", "present", "waiting")

    def __init__(self, at: int, given: Input) -> None:
        self.at, self.given = at, given
        self.present: _Reading = -1, math.nan, _NOT_YET_HEARD
        self.waiting: deque[_Reading] = deque()
        self.earlier: list[_Reading] = []
        """What was present before its latest burst of readings, and during it."""
        self.is_in_doubt = False
        """Its last reading came late, so the present one may no longer be true."""

    def take_up(self, reading: _Reading) -> bool:
        """False if the reading is late, and must not displace the present one."""
        ts, value, quality = reading
        if quality & LATE and not self.present[2] & (UNUSABLE | _NOT_YET_HEARD):
            was_in_doubt, self.is_in_doubt = self.is_in_doubt, True
            if not (was_in_doubt and quality & OFF_CLOCK):  # a run of them is a stepped clock
                return False
        self.is_in_doubt = bool(quality & LATE)
        self.present = (ts, value, quality & ~LATE) if quality & LATE else reading
        return True

    def as_of(self, ts: int) -> _Reading | None:
        if self.present[0] <= ts:
            return self.present
        return next((old for old in reversed(self.earlier) if old[0] <= ts), None)


class Gatherer:
    """Inputs that were measured together arrive apart, and half a sample means nothing.

    So readings wait until every input has one, or for a moment, and are then paired by their
    times. With `every_ms`, rows of the latest values go out on that grid instead, so that many
    models run together.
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
        self._constants = [math.nan if isinstance(given, Input) else given for given in inputs]
        self._columns = [
            _Column(at, given) for at, given in enumerate(inputs) if isinstance(given, Input)
        ]
        self._columns_waiting = 0
        self._due = 0
        self._timer_set = False
        take = self._take_latest if every_ms else self._take
        for column in self._columns:
            points[column.given.signal].listeners += (partial(take, column),)
        sources = [points[column.given.signal] for column in self._columns]
        timeline.at(timeline.now, partial(self._resume, sources))

    def missing(self) -> list[str]:
        return [column.given.signal for column in self._columns if column.present[2] & UNUSABLE]

    def _take_latest(self, column: _Column, ts: int, value: float, quality: int) -> None:
        if quality or column.is_in_doubt:
            column.take_up((ts, value, quality))
        else:
            column.present = ts, value, GOOD
        if not self._timer_set:
            self._timer_set = True
            due = (self._timeline.now // self._every_ms + 1) * self._every_ms
            self._timeline.at(due, self._on_grid)

    def _on_grid(self) -> None:
        self._timer_set = False
        self._emit_present(GOOD)

    def _take(self, column: _Column, ts: int, value: float, quality: int) -> None:
        if not column.waiting:
            if not self._columns_waiting:
                self._due = self._timeline.now + GATHER_MS
            self._columns_waiting += 1
            column.earlier.clear()
        column.waiting.append((ts, value, quality))
        while self._columns_waiting == len(self._columns):
            self._pair_oldest()
        if self._columns_waiting and not self._timer_set:
            self._timer_set = True
            self._timeline.at(self._due, self._on_timer)

    def _on_timer(self) -> None:
        self._timer_set = self._columns_waiting > 0 and self._due > self._timeline.now
        if self._timer_set:
            self._timeline.at(self._due, self._on_timer)
            return
        while self._columns_waiting:
            self._pair_oldest()

    def _pair_oldest(self) -> None:
        """Take up the oldest waiting reading, and those measured with it."""
        columns = self._columns
        latest = min([column.waiting[0][0] for column in columns if column.waiting]) + GATHER_MS
        taken: dict[_Column, _Reading] = {}
        is_news = is_backlog = has_late = False
        for column in columns:
            if column.waiting and column.waiting[0][0] <= latest:
                column.earlier.append(column.present)
                taken[column] = reading = column.waiting.popleft()
                if column.take_up(reading):
                    is_news = True
                else:
                    has_late = True
                if column.waiting:
                    is_backlog = True
                else:
                    self._columns_waiting -= 1
        if has_late or any(column.present[0] > latest for column in columns):
            # The others have moved on since. What was true then may raise an alarm, and no more.
            then = [
                taken.get(column) or column.as_of(latest) or (column.present if has_late else None)
                for column in columns
            ]
            readings = [each for each in then if each and not each[2] & UNUSABLE]
            if len(readings) == len(columns):
                self._emit(max(ts for ts, _, _ in taken.values()), readings, LATE)
                is_news = is_news and not is_backlog
        if is_news:
            self._emit_present(GOOD)

    def _emit_present(self, quality: int) -> None:
        readings, newest = [], 0
        for column in self._columns:
            readings.append(column.present)
            if column.present[0] > newest:
                newest = column.present[0]
            if column.is_in_doubt:
                quality |= OFF_CLOCK
        self._emit(newest, readings, quality)

    def _emit(self, ts: int, readings: list[_Reading], quality: int) -> None:
        values = self._constants.copy()
        for column, (_, value, bits) in zip(self._columns, readings, strict=True):
            scale, offset = column.given.conversion
            values[column.at] = value * scale + offset
            quality |= bits
        if quality & UNUSABLE:
            self._on_row(ts, [], UNAVAILABLE)
        elif not quality & _NOT_YET_HEARD:
            self._on_row(ts, values, quality)

    def _resume(self, points: list[Point]) -> None:
        """After a restart a slow input, such as a daily distance, is good until it is stale.

        After a reload it is good until its sensor says otherwise, however long it has been steady.
        """
        now, resumed = self._timeline.now, False
        for column, point in zip(self._columns, points, strict=True):
            is_unheard = column.present[2] & _NOT_YET_HEARD and not column.waiting
            if is_unheard and isinstance(point, SensorPoint) and not point.quality & ~RESTORED:
                left = point.stale_ms - abs(now + point.offset - point.ts)
                if left > 0 or not point.quality:
                    column.present, resumed = (point.ts, point.value, GOOD), True
                if left > 0 and point.quality:
                    self._timeline.at(now + left, partial(_expire, column, column.present))
        if resumed:
            self._emit_present(RESTORED)  # the last row may have been waiting when the run ended


def _expire(column: _Column, restored: _Reading) -> None:
    if column.present is restored:
        column.present = -1, math.nan, _NOT_YET_HEARD
