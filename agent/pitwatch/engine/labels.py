"""Set a model's estimates beside the measurements that prove or belie them."""

from bisect import bisect_left
from collections import deque
from collections.abc import Callable

import msgspec

from pitwatch.engine.point import Point
from pitwatch.inputs.readings import LATE
from pitwatch.site.slots import NEAREST_LABEL_MS, UNSOUND_LABEL, Label
from pitwatch.timeline import milliseconds
from pitwatch.units import Conversion

_KEPT = 200
_SPARE_MS = 60_000

OnMiss = Callable[[float], None]
"""Is given the estimate less the truth."""


class Promise(msgspec.Struct, array_like=True):
    """An estimate of a peak that is still to come."""

    ts: int
    estimate: float
    heard: int
    peak: float | None = None


class PresentLabel:
    """The truth is the nearest reading to the time when the sample was drawn."""

    def __init__(self, label: Label, point: Point, convert: Conversion, on_miss: OnMiss) -> None:
        self._convert, self._on_miss = convert, on_miss
        self._lag_ms = milliseconds(label.lag_s)
        self._step_ms = self._lag_ms // _KEPT
        self._past: list[tuple[int, float, int]] = []
        self._waiting: deque[tuple[int, float]] = deque(maxlen=_KEPT)
        point.listeners += (self._take_reading,)

    def take_estimate(self, ts: int, estimate: float) -> None:
        drawn = ts - self._lag_ms
        if self._past and self._past[-1][0] >= drawn:
            self._pair(drawn, estimate)
        else:
            self._waiting.append((drawn, estimate))

    def _take_reading(self, ts: int, value: float, quality: int) -> None:
        if quality & LATE:
            return
        past, waiting = self._past, self._waiting
        while past and past[-1][0] >= ts:  # a clock that went back
            past.pop()
        past.append((ts, value, quality))
        while waiting and waiting[0][0] <= ts:
            self._pair(*waiting.popleft())
        if len(past) > 2 and past[-2][0] - past[-3][0] < self._step_ms:
            del past[-2]
        while len(past) > 2 and past[1][0] < ts - self._lag_ms - _SPARE_MS:
            del past[0]

    def _pair(self, drawn: int, estimate: float) -> None:
        after = bisect_left(self._past, (drawn,))
        near = self._past[max(after - 1, 0) : after + 1]
        ts, value, quality = min(near, key=lambda reading: abs(reading[0] - drawn))
        is_forgotten = not after and ts > drawn  # as after a restart
        if abs(ts - drawn) <= NEAREST_LABEL_MS and not (quality & UNSOUND_LABEL or is_forgotten):
            self._on_miss(estimate - self._convert(value))


class FutureLabel:
    """The truth is the peak that follows. One estimate is followed at a time, so none overlap."""

    def __init__(self, label: Label, point: Point, convert: Conversion, on_miss: OnMiss) -> None:
        self.promise: Promise | None = None
        self._convert, self._on_miss = convert, on_miss
        self._ahead_ms = milliseconds(label.ahead_s)
        point.listeners += (self._take_reading,)

    def take_estimate(self, ts: int, estimate: float) -> None:
        if self.promise is None or ts < self.promise.ts:
            self.promise = Promise(ts, estimate, ts)

    def _take_reading(self, ts: int, value: float, quality: int) -> None:
        promise = self.promise
        if promise is None or quality & (UNSOUND_LABEL | LATE) or ts <= promise.ts:
            return
        if ts - promise.heard > self._ahead_ms:  # a gap may have hidden the peak
            self.promise = None
            return
        promise.heard, end = ts, promise.ts + self._ahead_ms
        if ts <= end and (promise.peak is None or value > promise.peak):
            promise.peak = value
        if ts >= end:
            self.promise = None
            if promise.peak is not None:
                self._on_miss(promise.estimate - self._convert(promise.peak))
