"""A signal as the engine holds it: its latest reading, its limits and who listens to it."""

import math
from array import array
from collections.abc import Callable
from itertools import groupby
from typing import TYPE_CHECKING, Protocol

from pitwatch.alarms.board import Board
from pitwatch.alarms.limits import LimitWatch, tolerance
from pitwatch.inputs.readings import NO_VALUE, OVER_RANGE, RESTORED, UNAVAILABLE
from pitwatch.site.description import Sensor, Signal
from pitwatch.timeline import Timeline, milliseconds
from pitwatch.words import Words

if TYPE_CHECKING:
    from pitwatch.engine.freshness import Drift

Listener = Callable[[int, float, int], None]
"""Is given each reading's time, value and quality."""


class Window(Protocol):
    """Something that keeps a stretch of a signal's past, which must outlive a restart."""

    def remember(self, ts: int, value: float, quality: int) -> None:
        """Take back one valid reading; they come oldest first."""

    def recollect(self) -> list[tuple[int, float]]:
        """What `remember` would need to be given, to rebuild the window."""


class Point:
    __slots__ = ("listeners", "number", "quality", "signal", "ts", "value", "watches", "windows")

    def __init__(self, number: int, signal: Signal, board: Board, timeline: Timeline) -> None:
        self.number, self.signal = number, signal
        self.ts, self.value, self.quality = -1, math.nan, UNAVAILABLE
        self.listeners: tuple[Listener, ...] = ()
        self.watches = tuple(
            LimitWatch(signal, list(limits), board, timeline)
            for _, limits in groupby(signal.limits, key=lambda limit: limit.direction)
        )
        self.windows: dict[str, Window] = {
            watch.alarm.id: watch for watch in self.watches if watch.rise
        }

    def judge(
        self, ts: int, value: float, quality: int, measured_at: int, note: Words | None = None
    ) -> None:
        if quality & NO_VALUE and not quality & OVER_RANGE:
            for watch in self.watches:
                watch.interrupt()
        else:
            for watch in self.watches:
                watch.judge(ts, value, quality, measured_at, note)
        for listener in self.listeners:
            listener(ts, value, quality)


class SensorPoint(Point):
    """`ts` is the time of the last accepted reading; the other times are on the timeline."""

    __slots__ = (
        "calibrated",
        "calibrating_until",
        "calm_high",
        "calm_low",
        "drift",
        "heard",
        "highest",
        "lowest",
        "offset",
        "own_clock",
        "retained",
        "sensor",
        "silence_due",
        "silent",
        "stale_ms",
        "steady_until",
        "times",
        "troubled",
        "values",
    )

    def __init__(self, number: int, sensor: Sensor, board: Board, timeline: Timeline) -> None:
        super().__init__(number, sensor, board, timeline)
        self.sensor = sensor
        self.stale_ms = milliseconds(sensor.stale_after_s)
        self.lowest = sensor.lowest - tolerance(sensor.lowest)
        self.highest = sensor.highest + tolerance(sensor.highest)
        self.heard = self.silence_due = timeline.now
        self.silent = False
        self.steady_until = 0
        """Until then, its sender's silence means that the value has not changed."""
        self.troubled = False
        """A fault stands, or may: each reading must be looked at closely."""
        self.calibrating_until = 0
        self.calibrated = 0, 0
        """Its last calibration's start and end, for readings that arrive after it."""
        self.offset = 0
        """Where its clock stands against the timeline."""
        self.own_clock = False
        """Its clock disagrees with the gateway's, and `offset` was learnt from its readings."""
        self.drift: Drift | None = None
        self.times, self.values = array("q"), array("d")
        """Recent good readings, in time order, by which their copies are known."""
        self.retained: tuple[int, float] | None = None
        self.calm_low = self.calm_high = 0.0

    def narrow_calm_band(self) -> None:
        """Set the band in which a fresh reading needs nothing but recording."""
        awaits_first = self.quality & RESTORED and self.ts < 0 and self.calibrated == (0, 0)
        is_doubted = self.troubled or (self.quality and not awaits_first)
        if is_doubted or self.drift or self.calibrating_until:
            self.calm_low = self.calm_high = 0.0
            return
        low, high = self.lowest, self.highest
        for watch in self.watches:
            watch_low, watch_high = watch.calm_band()
            if watch_low > low:
                low = watch_low
            if watch_high < high:
                high = watch_high
        for sentinel in self.sensor.sentinels:
            if sentinel < self.value:
                low = max(low, sentinel + tolerance(sentinel))
            else:
                high = min(high, sentinel - tolerance(sentinel))
        self.calm_low, self.calm_high = low, high
