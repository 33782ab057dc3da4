"""Take one sensor reading: label it, journal it, and hold it against the limits."""

import math
from collections.abc import Iterable

from pitwatch.alarms.limits import tolerance
from pitwatch.engine.calibration import Calibrations
from pitwatch.engine.copies import Copies
from pitwatch.engine.freshness import judge_time
from pitwatch.engine.point import SensorPoint
from pitwatch.engine.sources import Source
from pitwatch.inputs.native import Plain
from pitwatch.inputs.readings import (
    BAD_TIME,
    CALIBRATION,
    EARLIEST_TS,
    FAULT,
    GOOD,
    HISTORY,
    INVALID,
    LATE,
    LATEST_TS,
    NO_VALUE,
    OFF_CLOCK,
    OUT_OF_RANGE,
    OVER_RANGE,
    QUEUED,
    RECORD,
    RETAINED,
    SENDER_BITS,
    UNCERTAIN,
    UNSTAMPED,
)
from pitwatch.timeline import Timeline

_pack = RECORD.pack
_BAD_READING = NO_VALUE | OVER_RANGE | UNCERTAIN
_LATE_RUN = 2


class Intake:
    def __init__(
        self,
        timeline: Timeline,
        journal: bytearray,
        sources: dict[SensorPoint, Source],
        calibrations: Calibrations,
    ) -> None:
        self.copies = Copies()
        self.copies_dropped = 0
        self._timeline, self._journal = timeline, journal
        self._sources, self._calibrations = sources, calibrations

    def take(self, point: SensorPoint, ts: int, value: float) -> None:
        """A live, stamped reading with no status. Nearly all are calm, and cost only this."""
        now = self._timeline.now
        if (
            point.calm_low < value < point.calm_high
            and ts > point.ts
            and abs(ts - now - point.offset) <= point.stale_ms
        ):
            point.ts, point.value, point.heard = ts, value, now
            point.quality = GOOD
            point.times.append(ts)
            point.values.append(value)
            self._journal += _pack(point.number, ts, value, GOOD, GOOD)
            if point.listeners:
                for listener in point.listeners:
                    listener(ts, value, GOOD)
        else:
            self.examine(point, ts, value, GOOD)

    def take_many(self, point: SensorPoint, readings: Iterable[Plain]) -> None:
        """`take` for a message's readings, with all that they share looked up once."""
        listeners = point.listeners
        journal, number, now = self._journal, point.number, self._timeline.now
        add_time, add_value = point.times.append, point.values.append
        low = high = 0.0
        earliest = latest = 0
        for reading in readings:
            ts, value = reading.ts, reading.value
            if low < value < high and earliest < ts <= latest:
                earliest = point.ts = ts
                point.value, point.heard = value, now
                add_time(ts)
                add_value(value)
                journal += _pack(number, ts, value, GOOD, GOOD)
                if listeners:
                    for listener in listeners:
                        listener(ts, value, GOOD)
            else:
                self.take(point, ts, value)
                low, high = point.calm_low, point.calm_high
                latest = now + point.offset + point.stale_ms
                earliest = max(point.ts, latest - 2 * point.stale_ms)

    def examine(self, point: SensorPoint, ts: int | None, value: float, status: int) -> None:
        """Any reading. `status` holds what its sender said of it, and how it came."""
        timeline = self._timeline
        if ts is not None and not EARLIEST_TS <= ts <= LATEST_TS:
            ts, status = None, status | BAD_TIME
        if ts is None:
            if status & RETAINED and self._repeats_unstamped(point, value, status):
                self.copies_dropped += 1
                return
            ts, status = timeline.wall, status | UNSTAMPED
        elif self.copies.is_copy(point, ts, value, status):
            self.copies_dropped += 1
            return
        quality = status & ~(QUEUED | UNSTAMPED) | judge_value(point, value, status)
        if quality & (INVALID | OUT_OF_RANGE):
            quality &= ~UNCERTAIN  # the value itself says what is wrong
        # Garbage says nothing of its sender's clock, and must not make the next reading late.
        has_time = not (status & UNSTAMPED and quality & NO_VALUE)
        if not status & HISTORY:
            if has_time or status & (RETAINED | QUEUED):
                quality |= self._judge_time(point, ts, status)
            since, until = point.calibrated
            if point.calibrating_until or since <= ts - point.offset < until:
                quality |= CALIBRATION
        sent = status & SENDER_BITS
        self._journal += _pack(point.number, ts, value, sent, quality)
        self.copies.remember(point, ts, value, sent, quality)
        if status & HISTORY:
            return
        if has_time and not quality & (LATE | OFF_CLOCK | BAD_TIME):
            point.ts = ts
            if point.times and ts < point.times[-1]:
                self.copies.start_over(point)
        if not quality & LATE:
            point.value, point.quality = value, quality
        source = self._sources[point]
        if not quality:
            source.heard(point)
        else:
            self._report_doubts(point, source, ts, value, quality, status)
        measured_at = min(ts - point.offset, timeline.now)
        if quality & OFF_CLOCK and not status & (RETAINED | QUEUED):
            measured_at = timeline.now
        point.judge(ts, value, quality, measured_at)
        if point.troubled and not quality:
            source.good_reading(point, ts, value)
        self._calibrations.note_status(point, status, source)
        point.narrow_calm_band()

    def source_of(self, point: SensorPoint) -> Source:
        return self._sources[point]

    def _judge_time(self, point: SensorPoint, ts: int, status: int) -> int:
        is_live = not status & (RETAINED | QUEUED)
        if not status & UNSTAMPED:
            return judge_time(point, ts, self._timeline, is_live)
        if not is_live:
            return OFF_CLOCK  # with no stamp of its own, it may be of any age
        if not status & BAD_TIME:
            point.offset, point.own_clock, point.drift = self._timeline.skew, False, None
        return GOOD

    @staticmethod
    def _repeats_unstamped(point: SensorPoint, value: float, status: int) -> bool:
        """Only the present value: once another has come between, the same number may be news."""
        return value == point.value and not (status ^ point.quality) & (FAULT | OVER_RANGE)

    @staticmethod
    def _report_doubts(
        point: SensorPoint, source: Source, ts: int, value: float, quality: int, status: int
    ) -> None:
        is_live = not status & (RETAINED | QUEUED)
        stepped_back = point.drift is not None and point.drift.arrivals >= _LATE_RUN
        off_clock = is_live and (quality & (OFF_CLOCK | BAD_TIME) or stepped_back)
        if off_clock:
            point.quality |= quality & LATE  # what it sent before is no longer its value
            source.bad_clock(point, ts, value, quality)
        if off_clock or not quality & (RETAINED | LATE | OFF_CLOCK):
            source.heard(point)
        if quality & _BAD_READING:
            source.bad_reading(point, ts, value, quality)


def judge_value(point: SensorPoint, value: float, status: int) -> int:
    if status & (OVER_RANGE | FAULT):
        return GOOD  # the sender has said it all
    if not math.isfinite(value):
        return INVALID
    for sentinel in point.sensor.sentinels:
        if abs(value - sentinel) <= tolerance(sentinel):
            return FAULT
    if value > point.highest:
        return OVER_RANGE if point.sensor.quantity.over_range_is_danger else OUT_OF_RANGE
    return OUT_OF_RANGE if value < point.lowest else GOOD
