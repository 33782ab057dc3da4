"""Every alarm of a site: moves each through the life cycle, and numbers the events."""

from collections.abc import Iterable
from datetime import datetime
from functools import partial
from zoneinfo import ZoneInfo

from pitwatch.alarms.alarm import Alarm, Quiet
from pitwatch.alarms.events import Cause, Event, Kind, Order
from pitwatch.alarms.lifecycle import LATCHED_STATES, QUIET_STATES, TRANSITIONS, State, Trigger
from pitwatch.inputs.readings import finite_or_none, quality_words
from pitwatch.site.description import Level, Signal
from pitwatch.timeline import Timeline
from pitwatch.words import Words

_LEFT_THE_SITE = Words(
    "it has left the site file, and is no longer watched", "已从站点文件中移除，不再监测"
)


class Board:
    def __init__(
        self, timeline: Timeline, zone: ZoneInfo, next_seq: int, restored: Iterable[Alarm]
    ) -> None:
        self.alarms = {alarm.id: alarm for alarm in restored}
        self.claimed: set[str] = set()
        """The alarms that something in this run has asked for."""
        self.events: list[Event] = []
        self.changed: dict[str, Alarm] = {}
        """Alarms whose state has yet to be stored."""
        self.next_seq = next_seq
        self.clock_untrusted = False
        self._timeline, self._zone = timeline, zone
        self._second, self._second_text = -1, ("", "")

    def alarm(self, alarm_id: str, kind: Kind, signal: Signal | None = None) -> Alarm:
        """The alarm of that id, as it was before a restart if there was one."""
        self.claimed.add(alarm_id)
        alarm = self.alarms.get(alarm_id)
        if alarm is None:
            alarm = self.alarms[alarm_id] = Alarm(alarm_id, kind)
        if signal:
            alarm.signal, alarm.unit, alarm.basis = signal.id, signal.unit, signal.basis
            alarm.simulated = signal.simulated
            alarm.statutory = kind == "limit" and signal.is_statutory_gas
        return alarm

    def is_active(self, alarm_id: str) -> bool:
        return alarm_id in self.alarms and self.alarms[alarm_id].condition > Level.NONE

    def set_level(
        self, alarm: Alarm, condition: Level, cause: Cause, held: Level = Level.NONE
    ) -> None:
        """The condition is now at this level; `held` is its highest level that latches."""
        before, shown = alarm.condition, alarm.level
        if condition == before:
            return
        alarm.condition, alarm.cause = condition, cause
        if held > alarm.held:
            alarm.held = held
        if condition > before:
            beyond_shelving = alarm.quiet is not None and condition > alarm.quiet.level
            if (shown and condition > shown) or beyond_shelving:
                self.apply(alarm, Trigger.ESCALATE)
            else:
                self.apply(alarm, Trigger.RAISE)
        elif not alarm.held > condition:
            self.apply(alarm, Trigger.DEESCALATE if condition else Trigger.CLEAR, ended=before)
        self._latch_if_returned(alarm)

    def update(self, alarm: Alarm, cause: Cause) -> None:
        """The level stands, but there is more to say."""
        alarm.cause = cause
        self._tell(alarm, "updated")

    def worsen(self, alarm: Alarm, cause: Cause) -> None:
        """The level stands, but what the operator acknowledged is no longer the whole of it."""
        alarm.cause = cause
        self.apply(alarm, Trigger.ESCALATE)

    def notice(self, alarm_id: str, level: Level, message: Words) -> None:
        """Something that is over as soon as it has happened, yet awaits an acknowledgement."""
        alarm = self.alarm(alarm_id, "system")
        self.set_level(alarm, level, Cause(message))
        self.set_level(alarm, Level.NONE, Cause(message))

    def apply(
        self, alarm: Alarm, trigger: Trigger, order: Order | None = None, ended: Level = Level.NONE
    ) -> None:
        alarm.state, event_type = TRANSITIONS[alarm.state][trigger]
        if alarm.state not in QUIET_STATES:
            alarm.quiet = None
        if alarm.state is State.UNACKNOWLEDGED and trigger is not Trigger.DEESCALATE:
            alarm.announced = self.next_seq
        self._tell(alarm, event_type, order, ended)

    def reset(self, alarm: Alarm, order: Order) -> None:
        ended, alarm.held = alarm.held, Level.NONE
        trigger = Trigger.RESET_TO_LOWER_LEVEL if alarm.condition else Trigger.RESET
        self.apply(alarm, trigger, order, ended)

    def quieten(self, alarm: Alarm, trigger: Trigger, duration_ms: int, order: Order) -> None:
        wall = self._timeline.wall
        covered = alarm.level
        if not covered and alarm.last and alarm.last.level:
            covered = Level[alarm.last.level.upper()]
        alarm.quiet = Quiet(wall, wall + duration_ms, covered)
        self.apply(alarm, trigger, order)
        self.arm_expiry(alarm)

    def arm_expiry(self, alarm: Alarm) -> None:
        """If the clock has gone back since, or the alarm has become statutory, it ends now."""
        if quiet := alarm.quiet:
            wall = self._timeline.wall
            left = 0 if wall < quiet.since or alarm.statutory else quiet.until - wall
            self._timeline.at(self._timeline.now + left, partial(self._expire, alarm, quiet))

    def resume(self, alarm: Alarm, order: Order | None = None) -> None:
        self.apply(alarm, Trigger.RESUME_ACTIVE if alarm.level else Trigger.RESUME_NORMAL, order)
        self._latch_if_returned(alarm)

    def retire(self, alarm: Alarm, why: Words = _LEFT_THE_SITE) -> None:
        """An alarm that has left the site file is never dropped in silence, nor called cleared."""
        if alarm.pending:
            alarm.pending, self.changed[alarm.id] = (), alarm
        if alarm.state is State.NORMAL:
            return
        ended = alarm.level
        alarm.state, alarm.quiet, alarm.reached = State.NORMAL, None, ()
        alarm.condition = alarm.held = Level.NONE
        alarm.members = ()
        alarm.cause = Cause(why.about(alarm.id))
        self._tell(alarm, "retired", ended=ended)

    def announce(
        self, event_type: str, message: Words, order: Order | None = None, signal: str | None = None
    ) -> Event:
        """An event that belongs to no alarm."""
        event = Event(
            seq=self.next_seq,
            type=event_type,
            kind="system",
            alarm=None,
            signal=signal,
            level=None,
            value=None,
            unit=None,
            limit=None,
            basis=None,
            ts=None,
            time=self.local_time(self._timeline.wall),
            message=message.en,
            message_zh=message.zh,
        )
        self._publish(event, order)
        return event

    def local_time(self, wall: int) -> str:
        second, millisecond = divmod(wall, 1000)
        if second != self._second:  # formatting a time costs more than the rest of an event
            text = datetime.fromtimestamp(second, self._zone).isoformat()
            self._second, self._second_text = second, (text[:19], text[19:])
        return f"{self._second_text[0]}.{millisecond:03}{self._second_text[1]}"

    def _expire(self, alarm: Alarm, quiet: Quiet) -> None:
        if alarm.quiet is quiet:
            self.resume(alarm)

    def _latch_if_returned(self, alarm: Alarm) -> None:
        if alarm.held > alarm.condition and alarm.state not in LATCHED_STATES:
            if alarm.quiet:
                self._tell(alarm, "latched")
            else:
                self.apply(alarm, Trigger.LATCH)

    def _tell(
        self, alarm: Alarm, event_type: str, order: Order | None = None, ended: Level = Level.NONE
    ) -> None:
        cause = alarm.cause or Cause(Words("normal", "正常").about(alarm.id))
        level = alarm.level
        shown = level or ended
        alarm.last = event = Event(
            self.next_seq,
            event_type,
            alarm.kind,
            alarm.id,
            alarm.signal,
            shown.word if shown else alarm.last.level if alarm.last else None,
            finite_or_none(cause.value),
            alarm.unit,
            cause.limit,
            alarm.basis,
            None if order else cause.ts,
            self.local_time(self._timeline.wall),
            cause.message.en,
            cause.message.zh,
            alarm.state,
            level > 0,
            quality_words(cause.quality) if cause.quality else None,
            cause.clause,
            cause.action.en if cause.action else None,
            cause.action.zh if cause.action else None,
            alarm.simulated,
            self.local_time(alarm.quiet.until) if alarm.quiet else None,
        )
        self.changed[alarm.id] = alarm
        self._publish(event, order)

    def _publish(self, event: Event, order: Order | None) -> None:
        if order:
            event.command, event.by, event.why = order.id, order.by, order.why
        event.clock_untrusted = self.clock_untrusted
        self.next_seq += 1
        self.events.append(event)
