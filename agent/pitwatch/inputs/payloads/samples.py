"""What every decoder gives, and the limits that all of them keep."""

import json
import math
from collections.abc import Callable
from typing import Any

import msgspec

from pitwatch.inputs.native import Undecodable

MAX_NESTING = 32
MAX_NAME_LENGTH = 1_000
TOO_DEEP = "nested too deeply"

Sample = tuple[str, str, int | None, Any, int]
"""Device, name, epoch ms if the sender gave it, the value as it was written, the sender's bits."""
Decoder = Callable[[bytes], list[Sample]]

FLAW: Sample = ("", "\0", None, None, 0)
"""Stands for a part of a message that cannot be read, which must not hide the other parts."""

WHOLE_DEVICE = "\0status"
"""In place of a name: a device's own status says that it has failed, or is over its range."""

_decode_json = msgspec.json.Decoder().decode


def parse_json(payload: bytes) -> Any:
    try:
        try:
            return _decode_json(payload)
        except ValueError:
            return json.loads(payload)  # slower, but it takes the NaN that senders write
    except ValueError:
        raise Undecodable("not JSON") from None
    except RecursionError:
        raise Undecodable(TOO_DEEP) from None


def number(value: Any) -> float:
    """NaN for anything but a number or its digits: null and false must never read as zero."""
    kind = type(value)
    if (kind is str and value.isascii() and "_" not in value) or kind is int or kind is float:
        try:
            return float(value)
        except (ValueError, OverflowError):
            pass
    return math.nan


def label(value: Any) -> str | None:
    """A name or a code, which senders write as text or as a number."""
    kind = type(value)
    if kind is float and value.is_integer():
        return str(int(value))
    return str(value) if kind is str or kind is int or kind is float else None


def listed(body: Any) -> list[Any]:
    return body if type(body) is list else [body]
