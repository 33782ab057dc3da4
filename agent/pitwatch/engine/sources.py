"""The health of the sensors of one source: silent, invalid, out of range, or off the clock."""

import math
from collections import deque
from functools import partial
from itertools import pairwise

from pitwatch.alarms.board import Board
from pitwatch.alarms.crowd import CROWD_SIZE, Crowd
from pitwatch.alarms.events import Cause
from pitwatch.engine.faults import Faults
from pitwatch.engine.point import SensorPoint
from pitwatch.inputs import readings
from pitwatch.site.description import Level
from pitwatch.timeline import Timeline
from pitwatch.words import Words, spoken

DEFAULT_SOURCE = "sensors"
_OVERDUE_SHARE = 0.75
_USUAL_JITTER = 1.05
_BAD_ALONE, _BAD_WINDOW_MS = 10, 60_000
_GRACE_MS = 60_000
_VOUCHED_MS = 2_000
_NOT_PRESENT = (
    readings.RETAINED
    | readings.LATE
    | readings.OFF_CLOCK
    | readings.UNAVAILABLE
    | readings.RESTORED
)


class Source:
    def __init__(
        self, name: str, points: list[SensorPoint], board: Board, timeline: Timeline, faults: Faults
    ) -> None:
        self._name, self._timeline, self._faults = name, timeline, faults
        self._points = {point.signal.id: point for point in points}
        self._clock_causes: dict[str, Cause] = {}
        crowd = partial(Crowd, board, timeline, kind="fault", population=self._points)
        en, zh = ("", "") if name == DEFAULT_SOURCE else (f" of {name}", f" {name} 的")
        self._quiet = crowd(
            f"{name}.silent",
            level=Level.ALARM,
            headline=Words(f"sensors{en} are silent", f"{zh}传感器无数据"),
            alone=self._report_silent,
        )
        self._off_clock = crowd(
            f"{name}.clocks",
            level=Level.WARNING,
            headline=Words(
                f"sensors{en} disagree with the gateway's clock", f"{zh}传感器的时钟与网关不一致"
            ),
            alone=self._report_clock,
        )
        self._bad_causes: dict[str, Cause] = {}
        self._bad_alone_at: deque[int] = deque(maxlen=_BAD_ALONE)
        self._bad = crowd(
            f"{name}.faults",
            level=Level.ALARM,
            headline=Words(f"sensors{en} send bad readings", f"{zh}传感器读数无效"),
            alone=self._report_bad,
        )
        for id_, point in self._points.items():
            point.troubled = (
                id_ in self._quiet.members
                or id_ in self._bad.members
                or id_ in self._off_clock.members
                or faults.is_active(point.signal, "fault")
                or faults.is_active(point.signal, "clock")
            )
            self._watch_silence(point)
        timeline.at(timeline.now, self._resume_silences)  # by then their last readings are recalled

    def blind(self) -> int:
        return sum(
            1
            for id_, point in self._points.items()
            if point.troubled
            and (
                id_ in self._quiet.members
                or id_ in self._bad.members
                or self._faults.is_active(point.signal, "fault")
            )
        )

    def heard(self, point: SensorPoint) -> None:
        point.heard = self._timeline.now
        if point.silent:
            point.silent = False
            self._watch_silence(point)

    def vouch_for(self, point: SensorPoint) -> None:
        """Its sender reports only changes, and lives. This is no reading, so it clears nothing."""
        if not point.silent and not point.quality & _NOT_PRESENT:
            point.heard = self._timeline.now
            point.steady_until = point.heard + _VOUCHED_MS

    def lose(self, points: list[SensorPoint], why: Words) -> None:
        """Their sender is gone, so there is no waiting for them to fall stale."""
        points = [point for point in points if not point.silent]
        for point in points:
            self._go_blind(point)
        ids = [point.signal.id for point in points if point.signal.id not in self._quiet.members]
        if len(ids) >= CROWD_SIZE:
            self._quiet.announce(ids)
        else:
            for id_ in ids:
                self._faults.report(self._points[id_].signal, "fault", Cause(why), is_news=True)
        for point in points:
            point.judge(self._timeline.wall, math.nan, readings.UNAVAILABLE, self._timeline.now)

    def inherit(self, point: SensorPoint, old: SensorPoint, is_void: bool) -> None:
        """A reload is no outage: silence goes on being timed, and a learnt clock stays learnt.

        `is_void`: its last value was read in a way that the site file has now put right.
        """
        point.quality, point.times, point.values = old.quality, old.times, old.values
        point.offset, point.own_clock, point.drift = old.offset, old.own_clock, old.drift
        point.heard, point.calibrated = old.heard, old.calibrated
        if is_void:
            point.value, point.quality = math.nan, readings.UNAVAILABLE
        elif point.signal.limits != old.signal.limits:
            self._meet_new_limits(point)
        self._watch_silence(point)

    def bad_reading(self, point: SensorPoint, ts: int, value: float, quality: int) -> None:
        """A fault of its own, at once; unless so many have failed that their source has."""
        id_, now, lately = point.signal.id, self._timeline.now, self._bad_alone_at
        point.troubled = True
        self._bad_causes[id_] = Cause(_describe(point, value, quality), ts, value, quality=quality)
        is_flood = len(lately) == _BAD_ALONE and now - lately[0] <= _BAD_WINDOW_MS
        if self._faults.is_active(point.signal, "fault"):
            self._report_bad(id_)
        elif is_flood or id_ in self._bad.members:
            self._bad.add(id_)
        else:
            lately.append(now)
            self._report_bad(id_)
        self._quiet.leave(id_)

    def report(self, point: SensorPoint, cause: Cause) -> None:
        point.troubled = True
        self._faults.report(point.signal, "fault", cause)

    def bad_clock(self, point: SensorPoint, ts: int, value: float, quality: int) -> None:
        point.troubled = True
        if quality & readings.BAD_TIME:
            message = Words("its timestamp is missing or cannot be read", "时间戳缺失或无法识别")
        elif quality & readings.OFF_CLOCK or point.own_clock:
            lead = ts - self._timeline.wall
            en, zh = ("ahead of", "快") if lead > 0 else ("behind", "慢")
            message = Words(
                f"its readings are stamped {spoken(lead).en} {en} the gateway's clock",
                f"读数时间比网关时钟{zh} {spoken(lead).zh}",
            )
        else:
            message = Words("its clock has stepped back", "时钟向后跳变")
        self._clock_causes[point.signal.id] = Cause(message, ts, value, quality=quality)
        if self._faults.is_active(point.signal, "clock"):
            self._report_clock(point.signal.id)
        else:
            self._off_clock.add(point.signal.id)

    def good_reading(self, point: SensorPoint, ts: int, value: float) -> None:
        signal = point.signal
        self._quiet.leave(signal.id)
        self._bad.leave(signal.id)
        is_sound = self._faults.recover(
            signal, "fault", ts, value, Words("its readings are good again", "读数恢复正常")
        )
        if point.own_clock:
            return
        self._off_clock.leave(signal.id)
        is_punctual = self._faults.recover(
            signal, "clock", ts, value, Words("its clock is right again", "时钟恢复正常")
        )
        point.troubled = not (is_sound and is_punctual)

    def _meet_new_limits(self, point: SensorPoint) -> None:
        """A steady or slow sensor may not send again for hours. Its last reading can only raise."""
        quality, now = point.quality, self._timeline.now
        has_value = not quality & readings.NO_VALUE or quality & readings.OVER_RANGE
        ts = self._timeline.wall if quality & (readings.OFF_CLOCK | readings.BAD_TIME) else point.ts
        if has_value and not quality & readings.LATE:
            for watch in point.watches:
                if not watch.rise:
                    watch.judge(ts, point.value, quality | readings.RESTORED, now)

    def _resume_silences(self) -> None:
        """A restart gives a slow sensor a moment's grace, and not its whole period again."""
        for point in self._points.values():
            if point.ts < 0:
                point.narrow_calm_band()
            elif point.quality & readings.RESTORED:
                heard = max(
                    point.ts - point.offset, self._timeline.now + _GRACE_MS - point.stale_ms
                )
                if heard < point.heard:
                    point.heard = heard
                    self._watch_silence(point)

    def _watch_silence(self, point: SensorPoint) -> None:
        """One timer a period, and none a reading: it looks at `heard` only when it falls due."""
        point.silence_due = point.heard + point.stale_ms + 1
        self._timeline.at(point.silence_due, partial(self._check_silence, point))

    def _check_silence(self, point: SensorPoint) -> None:
        if point.silent or self._timeline.now < point.silence_due:
            return
        if self._timeline.now - point.heard <= point.stale_ms:
            self._watch_silence(point)
            return
        self._go_blind(point)
        self._announce_silence(point)
        point.judge(self._timeline.wall, math.nan, readings.UNAVAILABLE, self._timeline.now)

    @staticmethod
    def _go_blind(point: SensorPoint) -> None:
        point.silent = point.troubled = True
        point.quality, point.steady_until = readings.UNAVAILABLE, 0
        point.narrow_calm_band()

    def _announce_silence(self, point: SensorPoint) -> None:
        id_, quiet = point.signal.id, self._quiet
        if id_ in quiet.members:
            return
        if self._faults.is_active(point.signal, "fault"):
            self._report_silent(id_)
        elif quiet.members and point.heard <= quiet.announced_at:
            quiet.join(id_)
        elif overdue := self._overdue_together():
            for other in overdue:
                other.troubled = True
                other.narrow_calm_band()
            quiet.announce(other.signal.id for other in overdue)
        else:
            self._report_silent(id_)

    def _overdue_together(self) -> list[SensorPoint]:
        """Sensors fall due one by one, so look ahead to those that are nearly due."""
        now = self._timeline.now
        quiet_ms = now - max(point.heard for point in self._points.values())
        overdue = [
            point
            for id_, point in self._points.items()
            if now - point.heard >= _OVERDUE_SHARE * point.stale_ms
            and (2 * quiet_ms >= point.stale_ms or now - point.heard > _usual_wait_ms(point))
            and id_ not in self._quiet.members
            and not self._faults.is_active(point.signal, "fault")
        ]
        is_whole_source = self._name != DEFAULT_SOURCE and 1 < len(overdue) == len(self._points)
        return overdue if is_whole_source or len(overdue) >= CROWD_SIZE else []

    def _report_silent(self, signal_id: str) -> None:
        point = self._points[signal_id]
        en, zh = spoken(point.stale_ms)
        cause = Cause(
            Words(f"silent: no fresh reading for over {en}", f"无数据：超过 {zh}没有新读数")
        )
        self._faults.report(point.signal, "fault", cause, is_news=True)

    def _report_bad(self, signal_id: str) -> None:
        cause = self._bad_causes.pop(signal_id, None)
        self.report(
            self._points[signal_id], cause or Cause(Words("its readings are bad", "读数无效"))
        )

    def _report_clock(self, signal_id: str) -> None:
        cause = self._clock_causes.pop(signal_id, None) or Cause(
            Words("its clock is wrong", "时钟错误")
        )
        self._faults.report(self._points[signal_id].signal, "clock", cause)


def _usual_wait_ms(point: SensorPoint) -> float:
    longest = max((later - ts for ts, later in pairwise(point.times[-4:])), default=point.stale_ms)
    return min(_USUAL_JITTER * longest, point.stale_ms)


def _describe(point: SensorPoint, value: float, quality: int) -> Words:
    sensor = point.sensor
    if quality & readings.OVER_RANGE:
        return Words("it reads above its range", "读数超量程")
    if quality & readings.FAULT:
        return Words("it reports a fault", "传感器报告故障")
    if quality & readings.INVALID:
        return Words("it sent something that is not a number", "发送的不是数值")
    if quality & readings.OUT_OF_RANGE:
        span = f"{sensor.lowest:g} … {sensor.highest:g} {sensor.unit}"
        return Words(
            f"it sent {value:g}, which is outside its range of {span}",
            f"读数 {value:g} 超出量程 {span}",
        )
    return Words(
        "its value came as text, in another unit or with a doubtful status, so it clears no alarm",
        "数值为文本、单位不符或状态不明，不能用于解除报警",
    )
