"""The agent's topics, as an AsyncAPI 3 document."""

import re
from importlib.metadata import version
from typing import Literal, NamedTuple

from pitwatch.delivery.orders import ORDER_TOPIC, PARTS_TOPIC
from pitwatch.mqtt.topics import Topics
from pitwatch.schemas.messages import PAYLOADS, Schema, payload_schema


class Channel(NamedTuple):
    topic: str
    action: Literal["send", "receive"]
    payload: str
    description: str
    qos: int = 1
    retain: bool = False


_TOPICS = Topics("{site}")
CHANNELS = {
    "sensors": Channel(_TOPICS.sensors + "{sensor}", "receive", "reading", "A sensor's readings."),
    "commands": Channel(
        _TOPICS.commands, "receive", "command", "Operators' commands. An event answers each."
    ),
    "modelOrders": Channel(
        _TOPICS.models + ORDER_TOPIC, "receive", "order", "A change of models. An event answers it."
    ),
    "modelParts": Channel(
        _TOPICS.models + PARTS_TOPIC + "{order}/{part}", "receive", "part", "A packed bundle."
    ),
    "events": Channel(_TOPICS.events, "send", "event", "Every event, in order."),
    "alarms": Channel(
        _TOPICS.alarms + "{alarm}", "send", "event", "An alarm's latest event.", retain=True
    ),
    "signals": Channel(
        _TOPICS.signals + "{signal}", "send", "signal", "Derived values and estimates.", qos=0
    ),
    "status": Channel(_TOPICS.status, "send", "status", "The heartbeat, or the will.", retain=True),
}
_PARAMETERS = {
    "site": "The id under [site].",
    "sensor": "A sensor's id or tag.",
    "alarm": "An alarm's id, such as T1.high.",
    "signal": "A signal's id.",
    "order": "The id of the order that came before it.",
    "part": "Its number, from 0.",
}


def asyncapi_document() -> Schema:
    messages: Schema = {"part": {"name": "part", "contentType": "application/octet-stream"}}
    schemas: Schema = {}
    for name in PAYLOADS:
        schema, definitions = payload_schema(name, "#/components/schemas")
        messages[name] = {"name": name, "payload": schema}
        schemas |= definitions
    return {
        "asyncapi": "3.0.0",
        "info": {
            "title": "pitwatch agent",
            "version": version("pitwatch"),
            "description": "An edge agent for underground coal mines. It is advisory.",
        },
        "defaultContentType": "application/json",
        "servers": {
            "broker": {
                "host": "{host}",
                "protocol": "mqtt",
                "description": "The site file's [broker]. An [uplink] carries all but sensors.",
                "variables": {"host": {"default": "127.0.0.1:1883"}},
            }
        },
        "channels": {name: _channel(channel) for name, channel in CHANNELS.items()},
        "operations": {name: _operation(name, channel) for name, channel in CHANNELS.items()},
        "components": {"messages": messages, "schemas": schemas},
    }


def _channel(channel: Channel) -> Schema:
    names = re.findall(r"\{(\w+)\}", channel.topic)
    return {
        "address": channel.topic,
        "description": channel.description,
        "parameters": {name: {"description": _PARAMETERS[name]} for name in names},
        "messages": {channel.payload: {"$ref": f"#/components/messages/{channel.payload}"}},
    }


def _operation(name: str, channel: Channel) -> Schema:
    return {
        "action": channel.action,
        "channel": {"$ref": f"#/channels/{name}"},
        "bindings": {"mqtt": {"qos": channel.qos, "retain": channel.retain}},
    }
