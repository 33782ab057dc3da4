"""The control room, which also notes when it hears each event and anything out of order."""

import time
from typing import Any

from paho.mqtt.client import MQTTMessage

from helpers.live import ROOT, ControlRoom, strict_json


class Room(ControlRoom):
    def __init__(self, broker: object) -> None:
        self.by_seq: dict[int, dict[str, Any]] = {}
        self.wills = 0
        self.disorders: list[str] = []
        super().__init__(broker)
        self.client.reconnect_delay_set(1, 1)

    def has_heard(self, type_: str, alarm: str | None, since: float) -> bool:
        for event in reversed(self.events):
            if event["heard_at"] < since:
                break
            if event["type"] == type_ and event["alarm"] == alarm:
                return True
        return False

    def _take(self, client: object, userdata: object, message: MQTTMessage) -> None:
        kind, _, name = message.topic.removeprefix(f"{ROOT}/").partition("/")
        body = strict_json(message.payload)
        if kind == "events":
            self._take_event(body)
        elif kind == "status":
            self.wills += not body["online"]
            self.status = body
        elif kind == "alarms":
            was = self.alarms.get(name)
            if was and was["active"] and not body["active"] and body["seq"] < was["seq"]:
                self.disorders.append(f"{name} was shown as over, by an older state")
            self.alarms[name] = body

    def _take_event(self, event: dict[str, Any]) -> None:
        event.pop("replayed", None)
        if first := self.by_seq.get(event["seq"]):
            if event | {"heard_at": first["heard_at"]} != first:
                self.disorders.append(f"seq {event['seq']} was used for two events")
        else:
            event["heard_at"] = time.monotonic()
            self.by_seq[event["seq"]] = event
            self.events.append(event)
