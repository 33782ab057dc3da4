"""The load that alarms put on the operator, in the measures of ISA-18.2."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pitwatch.alarms.lifecycle import State
from pitwatch.reports.record import Timed

WINDOW_MS = 600_000
FLOOD_ABOVE, FLOOD_OVER_BELOW = 10, 5
CHATTER_TIMES, CHATTER_MS = 3, 60_000
_CALLS = ("raised", "escalated", "unshelved", "in_service")


class Flood(NamedTuple):
    start: int
    end: int
    alarms: int


@dataclass
class AlarmLoad:
    by_alarm: Counter[str]
    """The times that each alarm called for an acknowledgement."""
    by_level: Counter[str]
    rate: float
    """In ten minutes, on average."""
    busiest: int
    floods: list[Flood]
    chattering: list[str]


def calls_for_attention(step: Timed) -> bool:
    return step.event.type in _CALLS and step.event.state is State.UNACKNOWLEDGED


def alarm_load(events: Sequence[Timed], start: int, end: int) -> AlarmLoad:
    calls = [step for step in events if calls_for_attention(step)]
    windows = Counter((step.at - start) // WINDOW_MS for step in calls)
    return AlarmLoad(
        Counter(step.event.alarm or "" for step in calls),
        Counter(step.event.level or "" for step in calls),
        len(calls) * WINDOW_MS / (end - start),
        max(windows.values(), default=0),
        _floods(windows, start, end),
        _chattering(events),
    )


def _floods(windows: Counter[int], start: int, end: int) -> list[Flood]:
    floods: list[Flood] = []
    for index, opens in enumerate(range(start, end, WINDOW_MS)):
        count, closes = windows[index], min(opens + WINDOW_MS, end)
        if floods and floods[-1].end == opens and count >= FLOOD_OVER_BELOW:
            floods[-1] = Flood(floods[-1].start, closes, floods[-1].alarms + count)
        elif count > FLOOD_ABOVE:
            floods.append(Flood(opens, closes, count))
    return floods


def _chattering(events: Sequence[Timed]) -> list[str]:
    """A shelved alarm counts too: shelving hides chatter, and does not cure it."""
    onsets: dict[str, list[int]] = defaultdict(list)
    for step in events:
        if step.event.alarm and step.event.type in ("raised", "recurred"):
            onsets[step.event.alarm].append(step.measured_at)
    return [
        alarm
        for alarm, times in onsets.items()
        if any(
            abs(later - earlier) <= CHATTER_MS
            for earlier, later in zip(times, times[CHATTER_TIMES - 1 :], strict=False)
        )
    ]
