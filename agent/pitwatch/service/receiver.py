"""Hand each MQTT message to the engine, and count those that it cannot use."""

import logging
import math
from collections.abc import Callable
from typing import TYPE_CHECKING

from pitwatch.engine.core import Engine
from pitwatch.engine.point import SensorPoint
from pitwatch.inputs.native import (
    MAX_READINGS,
    NOT_PLAIN,
    Plain,
    Undecodable,
    decode_any,
    decode_plain,
)
from pitwatch.inputs.readings import GOOD, QUEUED, RETAINED
from pitwatch.mqtt.connection import Connection
from pitwatch.mqtt.topics import Topics
from pitwatch.mqtt.wire import DUPLICATE, OVERSIZED, RETAIN, Message
from pitwatch.service.rejections import Rejections
from pitwatch.site.description import Level
from pitwatch.words import Words

if TYPE_CHECKING:
    from pitwatch.service.router import Router

log = logging.getLogger(__name__)

Handler = Callable[[bytes, bytes, int], None]
"""Is given a message's topic, payload and flags, on the loop's thread."""


class Receiver:
    def __init__(self, engine: Engine, topics: Topics, before: "Receiver | None" = None) -> None:
        """A reload makes a new receiver, which takes over from the one `before`."""
        self.messages: int = before.messages if before else 0
        self.rejections: Rejections = before.rejections if before else Rejections()
        self.handlers: dict[bytes, Handler] = before.handlers if before else {}
        """By topic prefix, for messages that are not readings."""
        self.filters = [f"{topics.sensors}+"]
        """What to subscribe to on the sensors' broker."""
        self._engine = engine
        self._commands_topic = topics.commands.encode()
        self._router: Router | None = None
        # A sensor of one source, or one whose values need scaling, has no topic of its own.
        elsewhere = {
            binding.sensor
            for source in engine.site.sources
            for binding in source.bindings
            if binding.is_named or (binding.scale, binding.offset) != (1, 0)
        }
        self._points = {
            f"{topics.sensors}{name}".encode(): point
            for point in engine.sensors.values()
            for name in (point.sensor.id, point.sensor.tag)
            if name and point.sensor.id not in elsewhere
        }
        if engine.site.sources:
            from pitwatch.service import router

            old = before._router if before else None
            self._router = router.Router(
                engine, self.filters[0], self._points, self.rejections, old
            )
            self.filters = list(dict.fromkeys(self.filters + self._router.filters))

    def attend(self, connection: Connection | None) -> None:
        """Called several times a second, with the sensors' broker's connection while it is up."""
        if self._router:
            self._router.attend(connection)

    def status(self) -> dict[str, object]:
        """Its part of the heartbeat."""
        return {
            "messages": self.messages,
            "rejected": self.rejections.counts,
            "rejected_examples": self.rejections.examples,
            **(self._router.status() if self._router else {}),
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
                        self._engine.intake.take_many(point, body)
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
        if point is None:
            for prefix, handle in self.handlers.items():
                if topic.startswith(prefix):
                    handle(topic, payload, flags)
                    return
        came = RETAINED if flags & RETAIN else GOOD
        if was_queued or flags & DUPLICATE:
            came |= QUEUED
        if not payload and not flags & OVERSIZED:
            self._reject("empty", topic, payload)  # as when someone clears a retained topic
            return
        if point is None and self._router:
            if self._router.deliver(topic, payload or None, came):
                return
            point, doubt = self._router.native_point(topic)
            came |= doubt
        if topic == self._commands_topic:
            if not self._engine.commands.take(payload, bool(flags & RETAIN)):
                self._reject("not a command", topic, payload)
        elif point is None:
            self._reject("unknown sensor", topic, payload)
        else:
            try:
                if (
                    flags & OVERSIZED
                    or len(readings := decode_any(payload, point.sensor.unit)) > MAX_READINGS
                ):
                    raise Undecodable("too large")
            except Undecodable as reason:
                self._reject(str(reason), topic, payload)
                readings = [(None, math.nan, GOOD)]
            for ts, value, status in readings:
                self._engine.intake.examine(point, ts, value, status | came)

    def _reject(self, reason: str, topic: bytes, payload: bytes) -> bool:
        return self.rejections.add(reason, topic, payload, self._engine.timeline.now)
