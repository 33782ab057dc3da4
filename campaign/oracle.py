"""What the control room must have been told, worked out from the safety rules alone.

It imports nothing of pitwatch. Any valid reading raises; only a fresh, valid one clears, and only
below the level's own clearing value. Levels are 0 (none), 1 (alarm) and 2 (critical).
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

LIMITS = {"alarm": (1.0, 0.8), "critical": (1.5, 1.2)}
"""For each level: the value that reaches it, and the value below which it clears."""
_RANKS = {name: rank for rank, name in enumerate(LIMITS, 1)}
Event = Mapping[str, Any]


@dataclass(slots=True)
class Reading:
    sensor: str
    ts: int
    value: float | None
    may_raise: bool
    may_clear: bool
    sent_at: float = 0.0


@dataclass
class Verdict:
    alarms_due: int = 0
    missed: list[str] = field(default_factory=list)
    false_clears: list[str] = field(default_factory=list)
    invented: list[str] = field(default_factory=list)
    delays: list[tuple[float, float]] = field(default_factory=list)
    """When each raising reading was sent, and the seconds until its event was heard."""


def level_after(level: int, reading: Reading) -> int:
    reached = 0
    for rank, (limit, clear_below) in enumerate(LIMITS.values(), 1):
        if reading.value is None or not reading.may_raise:
            stands = level >= rank
        elif level >= rank:
            stands = not (reading.may_clear and reading.value < clear_below)
        else:
            stands = reading.value >= limit
        if stands:
            reached = rank
    return reached


def levels(readings: Iterable[Reading]) -> Iterator[int]:
    level = 0
    for reading in readings:
        level = level_after(level, reading)
        yield level


def level_shown(event: Event | None) -> int:
    return _RANKS[event["level"]] if event and event["active"] else 0


def judge(readings: Mapping[str, Sequence[Reading]], events: Iterable[Event]) -> Verdict:
    """`readings` are each sensor's, in the order sent. Each event also has `heard_at`."""
    by_alarm = defaultdict(list)
    for event in sorted(events, key=lambda event: event["seq"]):
        by_alarm[event["alarm"]].append(event)
    verdict = Verdict()
    for sensor, own in readings.items():
        _judge_sensor(own, by_alarm[f"{sensor}.high"], verdict)
    return verdict


def _judge_sensor(readings: Sequence[Reading], events: Sequence[Event], verdict: Verdict) -> None:
    due = list(levels(readings))
    place = {reading.ts: index for index, reading in enumerate(readings)}
    caused_by: dict[int, Event] = {}
    shown_after: dict[int, int] = {}
    shown = latest = 0
    for event in events:
        if "command" in event:
            continue
        index, level = place.get(event["ts"]), level_shown(event)
        is_lowering = event["type"] in ("cleared", "deescalated", "retired") or level < shown
        told = f"{event['alarm']} {event['type']} (seq {event['seq']}, value {event['value']})"
        if is_lowering and (index is None or level < due[index]):
            verdict.false_clears.append(told)
        elif not is_lowering and (
            index is None or level > level_after(due[index - 1] if index else 0, readings[index])
        ):
            verdict.invented.append(told)
        if index is not None:
            caused_by.setdefault(index, event)
            latest = max(latest, index)  # a state that is told again names its old reading
        shown = shown_after[latest] = level
    shown = before = 0
    for index, (reading, level) in enumerate(zip(readings, due, strict=True)):
        event, shown = caused_by.get(index), shown_after.get(index, shown)
        if level > before:
            verdict.alarms_due += 1
            if shown < level:
                verdict.missed.append(f"{reading.sensor} read {reading.value} at {reading.ts}")
            elif event:
                verdict.delays.append((reading.sent_at, event["heard_at"] - reading.sent_at))
        before = level
