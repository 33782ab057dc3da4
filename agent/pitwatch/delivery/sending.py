"""The office's end of a delivery over MQTT."""

import hashlib
import time
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from pitwatch.alarms.events import Event
from pitwatch.delivery.orders import ORDER_TOPIC, PARTS_TOPIC, ModelOrder, read_key, sign
from pitwatch.delivery.parcel import Files, pack
from pitwatch.errors import UserError
from pitwatch.mqtt.operator import OperatorLink
from pitwatch.mqtt.topics import Topics
from pitwatch.site.description import Broker, Site

PART_BYTES = 60_000
_LIFE_MS = 600_000
_ANSWER_WITHIN_S = 150  # longer than the agent waits for a missing part
_PART_WITHIN_S = 60


class Route(NamedTuple):
    broker: Broker
    key_file: Path
    part_bytes: int = PART_BYTES


class _Courier(OperatorLink):
    def __init__(self, site: Site, broker: Broker) -> None:
        super().__init__(site, broker)
        del self._filters[f"{Topics(site.id).alarms}#"]  # a trainer's login may not read them

    def hand_over(self, topic: str, payload: bytes) -> None:
        """One message at a time, so that alarms on a slow link never queue behind a bundle."""
        sent = self._client.publish(topic, payload, qos=1)
        give_up_at = time.monotonic() + _PART_WITHIN_S
        while not self.broker_problem and time.monotonic() < give_up_at:
            if sent.rc:
                break
            sent.wait_for_publish(0.2)
            if sent.is_published():
                if (denial := self._denied.get(sent.mid)) is None:
                    return
                raise UserError(
                    f"{self._place}: the broker refused {topic} ({denial}); "
                    "check the username and its rights"
                )
        raise UserError(
            f"{self._place}: the broker did not take a message of {len(payload):,} bytes; "
            "check the link, or give a smaller --part-bytes"
        )

    def heartbeat_after(self, last: dict[str, Any]) -> dict[str, Any]:
        self.listen_until(lambda: self.site(self._site.id).heartbeat != last)
        return self.site(self._site.id).heartbeat

    def answer_to(self, order: ModelOrder) -> Event | None:
        return next((event for event in self.events if event.command == order.id), None)


def send(site: Site, route: Route, order: ModelOrder, files: Files | None = None) -> Event:
    """Returns the agent's word that the change is in force. A refusal is a UserError."""
    key, topic = read_key(route.key_file), Topics(site.id).models
    packed = pack(files) if files else b""
    with _Courier(site, route.broker) as courier:
        heartbeat = courier.await_agent().heartbeat
        if not heartbeat.get("delivery", {}).get("trusted_keys"):
            heartbeat = courier.heartbeat_after(heartbeat)  # a reload may only just have added one
        delivery = heartbeat.get("delivery", {})
        if not delivery.get("trusted_keys"):
            raise UserError(
                f"The agent of {site.id} takes no models over MQTT. Add your key to trusted_keys "
                "in the [delivery] section of the gateway's site file, and run pitwatch reload"
            )
        order = msgspec.structs.replace(
            order,
            serial=max(delivery["serial"] + 1, time.time_ns() // 1_000_000),
            expires=heartbeat["ts"] + _LIFE_MS,
            sha256=hashlib.sha256(packed).hexdigest(),
            size=len(packed),
            part_bytes=route.part_bytes,
        )
        courier.hand_over(topic + ORDER_TOPIC, sign(order, key))
        for number in range(order.parts):
            if courier.answer_to(order):
                break
            part = packed[number * order.part_bytes : (number + 1) * order.part_bytes]
            courier.hand_over(f"{topic}{PARTS_TOPIC}{order.id}/{number}", part)
        courier.listen_until(lambda: bool(courier.answer_to(order)), _ANSWER_WITHIN_S)
        answer = courier.answer_to(order)
    if answer is None:
        raise UserError(
            f"The agent has not answered in {_ANSWER_WITHIN_S} s. See whether pitwatch models list "
            f"shows the change on the gateway, and check its right to read {topic}#"
        )
    if answer.type == "refused":
        raise UserError(answer.message)
    return answer
