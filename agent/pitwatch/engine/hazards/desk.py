"""What every calculator works with: the engine's signals, its time, and its saved facts."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

import msgspec

from pitwatch.alarms.board import Board
from pitwatch.alarms.events import Cause
from pitwatch.alarms.wording import limit_message
from pitwatch.engine.outputs import Outputs
from pitwatch.engine.point import Point, SensorPoint
from pitwatch.inputs.readings import LATE, UNAVAILABLE
from pitwatch.timeline import Timeline
from pitwatch.words import Words

State = TypeVar("State")


@dataclass(frozen=True, slots=True)
class Desk:
    """Signals are named without `prefix`. One that the part does not have is passed over."""

    points: Mapping[str, Point]
    board: Board
    timeline: Timeline
    outputs: Outputs
    facts: Mapping[str, bytes]
    save_fact: Callable[[str, bytes], None]
    prefix: str = ""

    def of(self, part_id: str) -> "Desk":
        return replace(self, prefix=f"{part_id}.")

    def point(self, name: str) -> Point | None:
        return self.points.get(self.prefix + name)

    def sensor(self, sensor_id: str) -> SensorPoint:
        point = self.points[sensor_id]
        assert isinstance(point, SensorPoint)
        return point

    def report(
        self, name: str, ts: int, value: float | None, quality: int, note: Words | None = None
    ) -> None:
        if (point := self.point(name)) and not (value is None and quality & LATE):
            self.outputs.report(point, ts, value, quality, note)

    def report_change(
        self, name: str, ts: int, value: float | None, quality: int, note: Words | None = None
    ) -> None:
        """Journal it only if it is news. Its limits see it anyway, since delays run by readings."""
        point = self.point(name)
        if point is None or (value is None and point.quality & UNAVAILABLE):
            return
        if value is None or value != point.value or quality != point.quality:
            self.report(name, ts, value, quality, note)
            return
        measured_at = min(ts - self.timeline.skew, self.timeline.now)
        for watch in point.watches:
            watch.judge(ts, value, quality, measured_at, note)

    def is_alarming(self, name: str) -> bool:
        return self.board.is_active(f"{self.prefix}{name}.high")

    def amend(
        self, name: str, ts: int, value: float, quality: int, note: Words, is_worse: bool = False
    ) -> None:
        """Say more of a coded signal's standing alarm. `is_worse`: it needs acknowledging anew."""
        point = self.point(name)
        if point is None or not self.is_alarming(name):
            return
        alarm, signal = self.board.alarms[f"{point.signal.id}.high"], point.signal
        reached = [x for x in signal.limits if x.direction == "high" and x.value <= value]
        if not reached or reached[-1].level != alarm.condition:
            return
        limit = reached[-1]
        message = limit_message(signal, limit, True, value, 0, quality, note)
        if not alarm.cause or alarm.cause.message != message:
            cause = Cause(message, ts, value, limit.value, quality, limit.clause, limit.action)
            (self.board.worsen if is_worse else self.board.update)(alarm, cause)

    def recall(self, kind: str, state: type[State]) -> State | None:
        """None if nothing was saved, or in a form that this version does not know."""
        try:
            return msgspec.msgpack.decode(self.facts[f"{kind} {self.prefix}"], type=state)
        except (KeyError, msgspec.DecodeError):
            return None

    def save(self, kind: str, state: object) -> None:
        self.save_fact(f"{kind} {self.prefix}", msgspec.msgpack.encode(state))
