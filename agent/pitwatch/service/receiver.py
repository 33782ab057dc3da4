"""Hand each MQTT message to the engine, and count those that it cannot use."""

import logging
import math
from collections import Counter

from pitwatch.engine.core import Engine
from pitwatch.engine.point import SensorPoint
from pitwatch.inputs.native import NOT_PLAIN, Plain, Undecodable, decode_any, decode_plain
from pitwatch.inputs.readings import GOOD, QUEUED, RETAINED
from pitwatch.mqtt.connection import Connection
from pitwatch.mqtt.topics import Topics
from pitwatch.mqtt.wire import DUPLICATE, OVERSIZED, RETAIN, Message
from pitwatch.site.description import Level
from pitwatch.words import Words

log = logging.getLogger(__name__)
MAX_READINGS = 50_000
_LOG_EVERY_MS = 60_000


class Receiver:
    def __init__(self, engine: Engine, topics: Topics, before: "Receiver | None" = None) -> None:
        """A reload makes a new receiver, which takes over from the one `before`."""
        self.messages: int = before.messages if before else 0
        self.rejected: Counter[str] = before.rejected if before else Counter()
        self.examples: dict[str, str] = before.examples if before else {}
        self.filters = [f"{topics.sensors}+"]
        """What to subscribe to on the sensors' broker."""
        self._engine = engine
        self._commands_topic = topics.commands.encode()
        self._logged_at: dict[str, int] = {}
        self._points = {
            f"{topics.sensors}{name}".encode(): point
            for point in engine.sensors.values()
            for name in (point.sensor.id, point.sensor.tag)
            if name
        }

    def attend(self, connection: Connection | None) -> None:
        """Called several times a second, with the sensors' broker's connection while it is up."""

    def status(self) -> dict[str, object]:
        """Its part of the heartbeat."""
        return {
            "messages": self.messages,
            "rejected": self.rejected,
            "rejected_examples": self.examples,
        }

    def deliver(self, messages: list[Message], were_queued: bool) -> None:
        self.messages += len(messages)
        find, take = self._points.get, self._engine.intake.take
        for topic, payload, flags in messages:
            try:
                point = find(topic)
                if point is not None and not flags and not were_queued:
                    try:
                        body = decode_plain(payload)
                    except NOT_PLAIN:
                        body = None
                    if type(body) is Plain:
                        take(point, body.ts, body.value)
                        continue
                    if type(body) is list:
                        for reading in body:
                            take(point, reading.ts, reading.value)
                        continue
                self._deliver_unusual(point, topic, payload, flags, were_queued)
            except Exception:
                # Unacknowledged, it would come back after a restart and stop the agent for ever.
                if self._reject("internal error", topic, payload):
                    log.exception("The message could not be handled")
                    self._engine.board.notice(
                        "agent.error",
                        Level.ALARM,
                        Words(
                            "A message could not be handled; see the log",
                            "有消息无法处理，请查看日志",
                        ),
                    )

    def _deliver_unusual(
        self, point: SensorPoint | None, topic: bytes, payload: bytes, flags: int, was_queued: bool
    ) -> None:
        if not payload and not flags & OVERSIZED:
            self._reject("empty", topic, payload)  # as when someone clears a retained topic
        elif topic == self._commands_topic:
            if not self._engine.commands.take(payload, bool(flags & RETAIN)):
                self._reject("not a command", topic, payload)
        elif point is None:
            self._reject("unknown sensor", topic, payload)
        else:
            came = RETAINED if flags & RETAIN else GOOD
            if was_queued or flags & DUPLICATE:
                came |= QUEUED
            try:
                if flags & OVERSIZED or len(readings := decode_any(payload)) > MAX_READINGS:
                    raise Undecodable("too large")
            except Undecodable as reason:
                self._reject(str(reason), topic, payload)
                readings = [(None, math.nan, GOOD)]
            for ts, value, status in readings:
                self._engine.intake.examine(point, ts, value, status | came)

    def _reject(self, reason: str, topic: bytes, payload: bytes) -> bool:
        """True if this one was logged."""
        self.rejected[reason] += 1
        now = self._engine.timeline.now
        if now - self._logged_at.get(reason, -_LOG_EVERY_MS) < _LOG_EVERY_MS:
            return False
        self._logged_at[reason] = now
        self.examples[reason] = f"{topic[:200].decode(errors='replace')!r} {payload[:80]!r}"
        log.warning("Message rejected (%s): %s", reason, self.examples[reason])
        return True
