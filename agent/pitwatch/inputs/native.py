"""pitwatch's own payload: {"ts": …, "value": …}, an array of those, or a bare number."""

import json
import math
from typing import Any

import msgspec

from pitwatch.inputs.readings import (
    BAD_TIME,
    EARLIEST_TS,
    GOOD,
    HISTORY,
    LATEST_TS,
    UNCERTAIN,
    Reading,
    status_bits,
)
from pitwatch.units import standard_spelling

MAX_READINGS = 50_000
OPC_GOOD = "192"
"""A status of 0 is normal, but a quality of 0 is OPC's Bad."""
_MAX_STATUS_LENGTH = 80


class Undecodable(ValueError):
    """The payload holds no reading at all."""


class Plain(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    ts: int
    value: float


decode_plain = msgspec.json.Decoder(Plain | list[Plain]).decode
"""Nearly every payload, at native speed. What this refuses goes to `decode_any`."""
NOT_PLAIN = (msgspec.DecodeError, UnicodeDecodeError)


def decode_any(payload: bytes, unit: str | None = None) -> list[Reading]:
    """One bad element must not hide the others, so each is judged alone, against `unit` too."""
    try:
        # Unlike msgspec, json takes the NaN that senders write, and integers of any size as floats.
        body = json.loads(payload, parse_int=float)
    except (ValueError, RecursionError):
        raise Undecodable("not JSON") from None
    return [_reading(item, unit) for item in (body if isinstance(body, list) else [body])]


def _reading(item: Any, unit: str | None) -> Reading:
    if not isinstance(item, dict):
        return None, *_value(item)
    value, bits = _value(item.get("value"))
    for key in ("status", "quality"):
        if (status := item.get(key)) is not None:
            word = f"{status:g}" if isinstance(status, float) else str(status)
            if key == "quality" and word.strip().isdecimal():
                bits |= GOOD if word == OPC_GOOD else UNCERTAIN
            else:
                bits |= status_bits(word[:_MAX_STATUS_LENGTH])
    if unit is not None and (sent := item.get("unit")) not in (None, "", unit):
        is_same = isinstance(sent, str) and standard_spelling(sent[:_MAX_STATUS_LENGTH]) == unit
        bits |= GOOD if is_same else UNCERTAIN
    if (history := item.get("history", False)) is not False:
        bits |= HISTORY if history is True else UNCERTAIN
    if "ts" not in item:
        # Its time may be under a key that we do not know, and then its age is anyone's guess.
        has_other_keys = not item.keys() <= {"value", "status", "quality", "history", "unit"}
        return None, value, bits | (BAD_TIME if has_other_keys else GOOD)
    ts = item["ts"]
    if isinstance(ts, float) and EARLIEST_TS <= ts <= LATEST_TS:
        return round(ts), value, bits
    return None, value, bits | BAD_TIME


def _value(value: Any) -> tuple[float, int]:
    if isinstance(value, float):
        return value, GOOD
    if isinstance(value, str):
        try:
            return float(value), UNCERTAIN
        except ValueError:
            pass
    return math.nan, GOOD
