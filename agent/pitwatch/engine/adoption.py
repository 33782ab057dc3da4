"""Take up alarm states that the control room was told, and that the store has lost.

Such a state may raise an alarm here, and never lowers one: that is left to a fresh reading.
"""

from collections.abc import Iterable, Mapping

from pitwatch.alarms.alarm import Alarm
from pitwatch.alarms.board import Board
from pitwatch.alarms.events import Cause, Event
from pitwatch.alarms.lifecycle import AWAITING_STATES, State, Trigger
from pitwatch.alarms.vocabulary import action_of, message_of
from pitwatch.engine.point import Point
from pitwatch.site.description import Level, Site


def level_told(told: Event) -> Level:
    return next((level for level in Level if told.active and level.word == told.level), Level.NONE)


def is_news(told: Event, alarm: Alarm | None) -> bool:
    """Whether the alarm, or the control room's picture of it, has to be put right."""
    if alarm is None or alarm.last is None:
        return told.state is not State.NORMAL
    if level_told(told) > alarm.level:
        return True
    return told.seq > alarm.last.seq and not (told.state is alarm.state is State.NORMAL)


def merged(alarms: Iterable[Alarm], news: Iterable[Event], site: Site) -> list[Alarm]:
    """Before an engine is built on them, so that each of its parts takes up its own."""
    by_id = {alarm.id: alarm for alarm in alarms}
    for told in news:
        assert told.alarm
        unknown = Alarm(told.alarm, told.kind, told.signal, told.unit, told.basis, told.simulated)
        alarm = by_id.setdefault(told.alarm, unknown)
        level, awaits = level_told(told), told.state in AWAITING_STATES
        if level > alarm.level:
            _raise_to(level, alarm, told, site)
        elif alarm.level or alarm.quiet:
            continue
        else:
            alarm.state = State.RETURNED_UNACKNOWLEDGED if awaits else State.NORMAL
        alarm.cause = Cause(
            message_of(told), told.ts, told.value, told.limit, 0, told.clause, action_of(told)
        )
        alarm.last = told
    return list(by_id.values())


def announce(news: Iterable[Event], board: Board, points: Mapping[str, Point], wall: int) -> None:
    """Once the engine is built: give each a state that is newer than the control room's."""
    retired = {event.alarm for event in board.events if event.type == "retired"}
    for told in news:
        assert told.alarm
        alarm = board.alarms[told.alarm]
        if alarm.id in retired:
            continue
        point = points.get(told.signal or "")
        if point and told.kind == "limit" and told.ts and told.ts <= wall:
            point.ts = max(point.ts, told.ts)  # what was measured before it cannot clear it
        if alarm.level > level_told(told) and alarm.condition == alarm.level and not alarm.quiet:
            # The control room believes it lower than it is, so this calls for attention.
            alarm.state = State.ACKNOWLEDGED if told.active else State.NORMAL
            board.apply(alarm, Trigger.ESCALATE if told.active else Trigger.RAISE)
        else:
            alarm.announced = max(alarm.announced, min(told.seq, board.next_seq))
            board.update(alarm, alarm.cause or Cause(message_of(told)))


def _raise_to(level: Level, alarm: Alarm, told: Event, site: Site) -> None:
    is_seen = told.state in (State.ACKNOWLEDGED, State.LATCHED)
    alarm.state = State.ACKNOWLEDGED if is_seen else State.UNACKNOWLEDGED
    alarm.condition, alarm.quiet = level, None
    if told.kind == "fault" and told.signal is None:
        alarm.members = tuple(site.signals)  # each leaves its group with its next good reading
    elif told.kind == "limit" and (signal := site.signals.get(told.signal or "")):
        for limit in signal.limits:
            if f"{signal.id}.{limit.direction}" == alarm.id and limit.level <= level:
                alarm.reached = (*alarm.reached, limit.level)
                if limit.latch:
                    alarm.held = max(alarm.held, limit.level)
