"""The event: what the control room is told, and what the store keeps."""

from typing import Literal

import msgspec

from pitwatch.alarms.lifecycle import State
from pitwatch.words import Words

_SHORT_TEXT = 40
Kind = Literal["limit", "fault", "system"]


class Event(msgspec.Struct, omit_defaults=True, gc=False):
    seq: int
    type: str
    kind: Kind
    alarm: str | None
    signal: str | None
    level: str | None
    value: float | None
    unit: str | None
    limit: float | None
    basis: str | None
    ts: int | None
    time: str
    message: str
    message_zh: str
    # The rest are left out where they do not apply.
    state: State | None = None
    active: bool | None = None
    quality: str | None = None
    clause: str | None = None
    action: str | None = None
    action_zh: str | None = None
    simulated: bool = False
    until: str | None = None
    by: str | None = None
    why: str | None = None
    command: str | None = None
    clock_untrusted: bool = False
    replayed: bool = False


class Cause(msgspec.Struct, gc=False, array_like=True):
    """Why an alarm's condition is as it is."""

    message: Words
    ts: int | None = None
    value: float | None = None
    limit: float | None = None
    quality: int = 0
    clause: str | None = None
    action: Words | None = None


class Order(msgspec.Struct, frozen=True):
    """Who asked for a change, and why."""

    id: str
    by: str
    why: str


encode_event = msgspec.json.Encoder().encode
decode_event = msgspec.json.Decoder(Event).decode


def mark_replayed(body: bytes) -> bytes:
    """Label an encoded event as one that is sent late, after an outage or a restart."""
    return body[:-1] + b',"replayed":true}'


def shortened(body: bytes) -> bytes:
    """The same event with its texts cut, for a broker that takes only small packets."""
    event = decode_event(body)
    cut = {
        name: f"{text[:_SHORT_TEXT]}…"
        for name in ("message", "message_zh", "action", "action_zh", "by", "why")
        if len(text := getattr(event, name) or "") > _SHORT_TEXT
    }
    return encode_event(msgspec.structs.replace(event, **cut))
