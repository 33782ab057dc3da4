"""Listen to one broker for a while, leaving no session behind."""

import secrets
import time
from collections.abc import Callable, Sequence
from typing import Any

from paho.mqtt.client import Client, MQTTMessage, MQTTv5, MQTTv311
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from pitwatch.errors import UserError
from pitwatch.mqtt.credentials import CredentialError, apply_credentials
from pitwatch.site.description import Broker

_PATIENCE_S = 6


class Listener:
    def __init__(
        self,
        broker: Broker,
        filters: Sequence[str],
        hear: Callable[[str, bytes, bool, float], None],
    ) -> None:
        self._broker, self._filters, self._hear = broker, filters, hear
        self._is_subscribed = False
        self._client = client = Client(
            CallbackAPIVersion.VERSION2,
            f"pitwatch-discover-{secrets.token_hex(6)}",
            protocol=MQTTv5 if broker.mqtt5 else MQTTv311,
            reconnect_on_failure=False,
        )
        client.on_connect, client.on_subscribe = self._on_connect, self._on_subscribe
        client.on_message = self._on_message
        try:
            apply_credentials(client, broker)
            client.connect(broker.host, broker.port)
        except (OSError, UnicodeError, CredentialError) as error:
            raise self._mistake(f"cannot connect: {error}; check the address") from None
        give_up_at = time.monotonic() + _PATIENCE_S
        while not self._is_subscribed:
            if not self.listen() or time.monotonic() > give_up_at:
                raise self._mistake(
                    "it does not answer as an MQTT broker; check the port, use mqtts:// for TLS, "
                    "or add --protocol 3.1.1"
                )

    def listen(self) -> bool:
        """For a moment. False once the connection is lost."""
        return not self._client.loop(0.1)

    def publish(self, topic: str, payload: bytes) -> None:
        self._client.publish(topic, payload)

    def close(self) -> None:
        self._client.disconnect()

    def _on_connect(self, client: Client, _: Any, __: Any, reason: ReasonCode, ___: Any) -> None:
        if reason.is_failure:
            remedy = (
                "add --protocol 3.1.1"
                if "protocol" in str(reason)
                else ("check --username and --password-env")
            )
            raise self._mistake(f"it refused the connection ({reason}); {remedy}")
        client.subscribe([(topic_filter, 0) for topic_filter in self._filters])

    def _on_subscribe(self, _: Client, __: Any, mid: int, reasons: Any, ___: Any) -> None:
        for topic_filter, reason in zip(self._filters, reasons, strict=False):
            if reason.is_failure:
                raise self._mistake(
                    f'it refuses a subscription to "{topic_filter}"; name another with --topic'
                )
        self._is_subscribed = True

    def _on_message(self, _: Client, __: Any, message: MQTTMessage) -> None:
        self._hear(message.topic, bytes(message.payload), message.retain, time.time())

    def _mistake(self, problem: str) -> UserError:
        return UserError(f"{self._broker.address}: {problem}")
