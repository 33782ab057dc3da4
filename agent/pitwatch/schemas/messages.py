"""JSON Schemas of the MQTT payloads."""

from typing import Annotated, Any, get_args

import msgspec
from msgspec import UNSET, Meta, UnsetType

from pitwatch.alarms.events import Event
from pitwatch.delivery.orders import ModelOrder
from pitwatch.engine.commands import LONGEST_LIFE_MS, Command
from pitwatch.inputs.native import MAX_READINGS
from pitwatch.inputs.readings import EARLIEST_TS, LATEST_TS
from pitwatch.schemas.heartbeat import Heartbeat, Offline
from pitwatch.service.signals import SignalValue
from pitwatch.site.description import Basis, Level

Schema = dict[str, Any]
DIALECT = "https://json-schema.org/draft/2020-12/schema"


class Reading(msgspec.Struct):
    """What a sensor should send. The agent takes anything else as that sensor's fault."""

    value: Annotated[float | None, Meta(description="In the sensor's unit; null is a fault.")]
    ts: Annotated[int, Meta(ge=EARLIEST_TS, le=LATEST_TS)] | UnsetType = UNSET
    status: Annotated[str, Meta(examples=["good", "fault", "over_range", "calibrating"])] = "good"
    history: Annotated[bool, Meta(description="Store it, and change no alarm.")] = False


class SignedOrder(msgspec.Struct):
    """An order to change a site's models, with an Ed25519 signature of its bytes."""

    order: ModelOrder
    signature: bytes


PAYLOADS: dict[str, list[Any]] = {
    "reading": [Reading, Annotated[list[Reading], Meta(max_length=MAX_READINGS)], float],
    "command": [Command],
    "order": [SignedOrder],
    "event": [Event],
    "signal": [SignalValue],
    "status": [Heartbeat, Offline],
}
"""The forms that each payload may take."""
# What the types alone do not say.
_NOTES: dict[str, dict[str, Schema]] = {
    "Reading": {"ts": {"description": "Epoch milliseconds. Without it, the time of arrival."}},
    "Event": {
        "seq": {"description": "Rises by one. An event that is sent twice keeps its own."},
        "type": {"examples": ["raised", "escalated", "deescalated", "cleared", "acknowledged"]},
        "level": {"enum": [*(level.word for level in Level if level), None]},
        "basis": {"enum": [*get_args(Basis), None]},
        "ts": {"description": "Epoch milliseconds of the reading that caused it."},
        "time": {"format": "date-time", "description": "The gateway's time of the event."},
        "active": {"description": "Whether a level stands."},
        "command": {"description": "The id of the command that this answers."},
        "simulated": {"description": "It comes from a model trained on simulated data."},
        "replayed": {"description": "It is sent late, after an outage or a restart."},
    },
    "Command": {
        "id": {"description": "Unique. A command that arrives twice acts once."},
        "event": {"description": "The seq of the alarm's event that the operator saw."},
        "expires": {
            "description": "Epoch milliseconds by the gateway's clock, at most "
            f"{LONGEST_LIFE_MS // 60_000} minutes ahead."
        },
    },
    "ModelOrder": {"id": {"pattern": "^[0-9a-f]{16}$"}},  # JSON Schema has no \A or \Z
    "SignalValue": {
        "value": {"type": ["number", "null"], "description": "Null if it cannot be computed."}
    },
}


def payload_schema(name: str, folder: str) -> tuple[Schema, dict[str, Schema]]:
    """The schema, and the definitions that it expects to find under `folder`."""
    forms, definitions = msgspec.json.schema_components(
        PAYLOADS[name], ref_template=folder + "/{name}"
    )
    for title in definitions.keys() & _NOTES.keys():
        for key, note in _NOTES[title].items():
            definitions[title]["properties"][key] |= note
    return forms[0] if len(forms) == 1 else {"oneOf": list(forms)}, definitions


def message_schema(name: str) -> Schema:
    schema, definitions = payload_schema(name, "#/$defs")
    return {"$schema": DIALECT, "title": f"pitwatch {name}", **schema, "$defs": definitions}
