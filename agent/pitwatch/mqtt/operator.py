"""An operator's own connection: to see the agent's state and events, and to send it commands."""

import secrets
import time
from collections.abc import Callable
from queue import Empty, SimpleQueue
from types import TracebackType
from typing import Any, Self

import msgspec
from paho.mqtt.client import Client, MQTTMessage, MQTTv5, MQTTv311
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from pitwatch.alarms.events import Event, decode_event
from pitwatch.errors import UserError
from pitwatch.mqtt.credentials import CredentialError, apply_credentials
from pitwatch.mqtt.topics import Topics
from pitwatch.site.description import Broker, Site

PATIENCE_S = 6.0


class OperatorLink:
    def __init__(self, site: Site, broker: Broker, alarms: str = "#") -> None:
        """`alarms` is the one alarm whose state is wanted, or "#" for all."""
        self.alarms: dict[str, Event] = {}
        self.events: list[Event] = []
        self.status: dict[str, Any] = {}
        self.has_live_status = False
        self._topics = topics = Topics(site.id)
        self._place = f"{site.path}: [{broker.section}] at {broker.address}"
        # The status comes last, so once it is here the retained alarms are too.
        self._filters = [topics.events, topics.alarms + alarms, topics.status]
        self._inbox: SimpleQueue[MQTTMessage | str] = SimpleQueue()
        self._client = client = Client(
            CallbackAPIVersion.VERSION2,
            f"pitwatch-operator-{secrets.token_hex(6)}",
            protocol=MQTTv5 if broker.mqtt5 else MQTTv311,
        )
        client.on_connect, client.on_publish = self._on_connect, self._on_publish
        client.on_message = lambda _, __, message: self._inbox.put(message)
        try:
            apply_credentials(client, broker)
            client.connect(broker.host, broker.port)
        except (OSError, CredentialError) as error:
            raise UserError(f"{self._place}: cannot connect: {error}") from None

    def __enter__(self) -> Self:
        self._client.loop_start()
        return self

    def __exit__(self, *_: type[BaseException] | BaseException | TracebackType | None) -> None:
        self._client.disconnect()
        self._client.loop_stop()

    def await_agent(self) -> None:
        """A retained "online" may be left over from a crash, so an old one must be renewed."""
        if not self.listen_until(lambda: bool(self.status)):
            raise UserError(f"{self._place}: no agent has been heard; start it with pitwatch run")
        if not self.status.get("online"):
            raise UserError(f"{self._place}: the agent is offline: {self.status.get('reason')}")
        is_recent = abs(time.time() - self.status["ts"] / 1000) < PATIENCE_S
        if not is_recent and not self.listen_until(lambda: self.has_live_status):
            raise UserError(f"{self._place}: the agent has been silent since {self.status['time']}")

    def send(self, command: msgspec.Struct) -> None:
        self._client.publish(self._topics.commands, msgspec.json.encode(command), qos=1)

    def publish(self, topic: str, payload: bytes) -> None:
        self._client.publish(topic, payload)

    def listen_until(self, is_done: Callable[[], bool], wait_s: float = PATIENCE_S) -> bool:
        give_up_at = time.monotonic() + wait_s
        while not is_done():
            try:
                arrival = self._inbox.get(timeout=max(0, give_up_at - time.monotonic()))
            except Empty:
                return False
            if isinstance(arrival, str):
                raise UserError(f"{self._place}: {arrival}; check the username and its rights")
            self._take(arrival)
        return True

    def _take(self, message: MQTTMessage) -> None:
        try:
            if message.topic == self._topics.status:
                self.status = msgspec.json.decode(message.payload, type=dict[str, Any])
                self.has_live_status = not message.retain
            elif message.topic == self._topics.events:
                self.events.append(decode_event(message.payload))
            else:
                state = decode_event(message.payload)
                self.alarms[state.alarm or ""] = state
        except msgspec.DecodeError:
            pass  # not the agent's: someone has cleared a retained topic

    def _on_connect(self, client: Client, _: Any, __: Any, reason: ReasonCode, ___: Any) -> None:
        if reason.is_failure:
            self._inbox.put(f"it refused the connection ({reason})")
            return
        # QoS 0 for states: a broker drops QoS 1 messages beyond its queue of a thousand or so.
        for topic in self._filters:
            client.subscribe(topic, qos=1 if topic == self._topics.events else 0)

    def _on_publish(self, _: Client, __: Any, mid: int, reason: ReasonCode, ___: Any) -> None:
        if reason.is_failure:
            self._inbox.put(f"it refused the command ({reason})")
