"""Hold a signal's readings against its limits in one direction: levels, hysteresis and delays."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from pitwatch.alarms.board import Board
from pitwatch.alarms.events import Cause
from pitwatch.alarms.trend import Rise
from pitwatch.alarms.wording import limit_message
from pitwatch.inputs.readings import LATE, OVER_RANGE
from pitwatch.site.description import Level, Limit, Signal
from pitwatch.timeline import Timeline, milliseconds
from pitwatch.words import Words


def tolerance(limit: float) -> float:
    """A value this near is on the limit: four times float32's rounding, far below any sensor's."""
    return abs(limit) * 2.5e-7 + 1e-12


class _Step:
    """One level. Its thresholds are signed so that greater is always worse."""

    __slots__ = (
        "clear_at",
        "clear_since",
        "heard_due",
        "limit",
        "off_ms",
        "on_ms",
        "pending",
        "raise_at",
        "reached",
    )

    def __init__(self, limit: Limit) -> None:
        self.limit = limit
        slack = tolerance(limit.value)
        self.raise_at = limit.sign * limit.value + (-slack if limit.inclusive else slack)
        self.clear_at = self.raise_at
        if limit.clear is not None:
            self.clear_at = min(self.raise_at, limit.sign * limit.clear - tolerance(limit.clear))
        self.on_ms, self.off_ms = milliseconds(limit.on_delay_s), milliseconds(limit.off_delay_s)
        self.reached = False
        self.pending: _OnDelay | None = None
        self.clear_since: int | None = None
        self.heard_due: float


def _is_heard(step: _Step, measured_at: int, all_until: float, not_before: float) -> bool:
    if step.clear_since is None:
        step.heard_due = max(measured_at, not_before) + step.off_ms
    return all_until >= step.heard_due


class _OnDelay:
    __slots__ = ("cause", "measured_at", "since_wall")

    def __init__(self, since_wall: int, measured_at: int, cause: Cause) -> None:
        self.since_wall, self.measured_at, self.cause = since_wall, measured_at, cause


class LimitWatch:
    __slots__ = (
        "_board",
        "_late_rise",
        "_sign",
        "_signal",
        "_steps",
        "_timeline",
        "alarm",
        "heard",
        "rise",
    )

    def __init__(
        self, signal: Signal, limits: Sequence[Limit], board: Board, timeline: Timeline
    ) -> None:
        direction = limits[0].direction
        self.alarm = board.alarm(f"{signal.id}.{direction}", "limit", signal)
        self.rise = Rise(milliseconds(limits[0].within_s)) if limits[0].within_s else None
        self._late_rise: Rise | None = None
        self.heard: Callable[[], tuple[float, float]] | None = None
        """Of a computed signal: when the sensors behind it were read, as `lineage.heard` says."""
        self._signal, self._board, self._timeline = signal, board, timeline
        self._sign = -1 if direction in ("low", "fall") else 1
        self._steps = [_Step(limit) for limit in limits]
        if self.alarm.condition or self.alarm.pending:
            self._resume()

    def judge(
        self, ts: int, value: float, quality: int, measured_at: int, note: Words | None = None
    ) -> None:
        """Any reading may raise; only one of good quality may clear.

        `measured_at` is the reading's place on the timeline, by which delays and trends run.
        """
        worseness, may_clear = self._sign * value, not quality
        if quality & OVER_RANGE:
            if self._sign < 0:
                self.interrupt()
                return
            if not self.rise:
                worseness = math.inf
            elif not math.isfinite(value):
                self.interrupt()
                return
        if self.rise:
            worseness = self._risen(self.rise, measured_at, worseness, bool(quality & LATE))
            may_clear = may_clear and self.rise.is_whole
        changed = False
        for step in self._steps:
            if step.reached:
                if worseness >= step.clear_at:
                    step.clear_since = None
                elif may_clear:
                    is_heard = not self.heard or _is_heard(step, measured_at, *self.heard())
                    if step.clear_since is None:
                        step.clear_since = measured_at
                    due = step.clear_since + step.off_ms
                    if is_heard and (measured_at >= due or not step.off_ms):
                        step.reached, step.clear_since, changed = False, None, True
            elif worseness >= step.raise_at and step.raise_at != math.inf:
                # By the readings' own times too: a backlog arrives faster than it was measured.
                lasted = measured_at - step.pending.measured_at if step.pending else 0
                if step.on_ms and lasted < step.on_ms:
                    cause = self._cause(step, True, ts, value, worseness, quality, note)
                    self._delay(step, cause, measured_at)
                else:
                    step.reached, step.pending, changed = True, None, True
            elif step.pending and may_clear:
                step.pending, changed = None, True
        top = self._top()
        level = top.limit.level if top else Level.NONE
        if level > self.alarm.condition or (level < self.alarm.condition and may_clear):
            step = top or self._steps[0]
            self._report(level, self._cause(step, bool(top), ts, value, worseness, quality, note))
        elif changed:
            self._save()

    def interrupt(self) -> None:
        """The signal has gone blind, so the time that it has been low counts for nothing."""
        if self.rise:
            self.rise.interrupt()
        for step in self._steps:
            step.clear_since = None

    def retire(self, why: Words) -> None:
        """What raised the alarm is gone, so no reading could ever clear it."""
        for step in self._steps:
            step.reached, step.pending, step.clear_since = False, None, None
        self._board.retire(self.alarm, why)

    def remember(self, ts: int, value: float, quality: int) -> None:
        """Refill the trend from the journal, after a restart."""
        if self.rise:
            timeline = self._timeline
            self.rise.add(min(ts - timeline.skew, timeline.now), self._sign * value)
            self.rise.interrupt()  # what happened while the agent was away is not known

    def recollect(self) -> list[tuple[int, float]]:
        points = self.rise.points if self.rise else []
        return [(at + self._timeline.skew, self._sign * value) for at, value in points]

    def calm_band(self) -> tuple[float, float]:
        """Values strictly between these change nothing, and need not be judged."""
        lowest, highest, top = -math.inf, math.inf, Level.NONE
        for step in self._steps:
            if step.pending or step.clear_since is not None:
                return 0, 0
            if step.reached:
                lowest, top = max(lowest, step.clear_at), step.limit.level
            elif step.raise_at < highest:
                highest = step.raise_at
        if self.rise or top != self.alarm.condition:
            return 0, 0
        return (lowest, highest) if self._sign > 0 else (-highest, -lowest)

    def _risen(self, rise: Rise, measured_at: int, value: float, is_late: bool) -> float:
        """Late readings have their own window, since the clock that stamps them may be stuck."""
        if not is_late:
            self._late_rise = None
            return rise.add(measured_at, value)
        if self._late_rise is None:
            self._late_rise = Rise(rise.window_ms)
            if latest := rise.latest:
                self._late_rise.add(*latest)
        return self._late_rise.add(self._timeline.now, value)

    def _top(self) -> _Step | None:
        for step in reversed(self._steps):
            if step.reached:
                return step
        return None

    def _delay(self, step: _Step, cause: Cause, measured_at: int, already_ms: int = 0) -> None:
        if step.pending:
            step.pending.cause = cause
            return
        step.pending = _OnDelay(self._timeline.wall - already_ms, measured_at, cause)
        due = self._timeline.now + step.on_ms - already_ms
        self._timeline.at(due, partial(self._delay_over, step, step.pending))
        self._save()

    def _delay_over(self, step: _Step, delay: _OnDelay) -> None:
        if step.pending is delay:
            step.reached, step.pending = True, None
            self._report(max(step.limit.level, self.alarm.condition), delay.cause)

    def _report(self, level: Level, cause: Cause) -> None:
        self._board.set_level(self.alarm, level, cause, self._save())

    def _save(self) -> Level:
        """Copy the levels' state into the alarm, and return the highest that latches."""
        alarm, held = self.alarm, Level.NONE
        alarm.reached = alarm.pending = ()
        for step in self._steps:
            if step.reached:
                alarm.reached += (step.limit.level,)
                if step.limit.latch:
                    held = step.limit.level
            elif step.pending:
                alarm.pending += ((step.limit.level, step.pending.since_wall, step.pending.cause),)
        if held > alarm.held and alarm.condition >= held:
            alarm.held = held
        self._board.changed[alarm.id] = alarm
        return held

    def _resume(self) -> None:
        """Take up the stored state. The site file may have changed, yet nothing clears here."""
        alarm, pending = self.alarm, self.alarm.pending
        for step in self._steps:
            step.reached = step.limit.level in alarm.reached
        if alarm.condition and all(step.limit.level != alarm.condition for step in self._steps):
            # Its level has left the site file. It stands until the nearest one would clear.
            nearest = min(self._steps, key=lambda step: abs(step.limit.level - alarm.condition))
            orphan = _Step(replace(nearest.limit, level=alarm.condition, latch=False))
            orphan.reached, orphan.raise_at = True, math.inf
            self._steps = sorted([*self._steps, orphan], key=lambda step: step.limit.level)
        for level, since_wall, cause in pending:
            for step in self._steps:
                if step.limit.level == level and not step.reached:
                    already_ms = max(0, self._timeline.wall - since_wall)
                    self._delay(step, cause, self._timeline.now - already_ms, already_ms)

    def _cause(
        self,
        step: _Step,
        reached: bool,
        ts: int,
        value: float,
        worseness: float,
        quality: int,
        note: Words | None,
    ) -> Cause:
        limit = step.limit
        message = limit_message(self._signal, limit, reached, value, worseness, quality, note)
        action = limit.action if reached else None
        return Cause(message, ts, value, limit.value, quality, limit.clause, action)
