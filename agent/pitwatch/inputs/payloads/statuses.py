"""What a sender's status codes mean. One that nobody has explained can raise, but not clear."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from pitwatch.inputs.native import OPC_GOOD
from pitwatch.inputs.payloads.samples import WHOLE_DEVICE, Decoder, Sample, label
from pitwatch.inputs.readings import (
    CALIBRATION,
    FAULT,
    GOOD,
    HISTORY,
    OVER_RANGE,
    UNCERTAIN,
    status_bits,
)

MEANINGS = {
    "good": GOOD,
    "fault": FAULT,
    "over_range": OVER_RANGE,
    "calibrating": CALIBRATION,
    "uncertain": UNCERTAIN,
    "history": HISTORY,
}
FAILED = FAULT | OVER_RANGE
"""Such a status is news even without a value."""
_LONGEST_CODE = 80


class StatusMap:
    """`codes` explains whole codes, with "" for a missing one; `flags` explains single bits."""

    def __init__(self, codes: Mapping[str, str], flags: Mapping[str, str], field: str) -> None:
        if not flags and re.search(r"quality|(^|[^a-z])q$", field, re.IGNORECASE):
            codes = {OPC_GOOD: "good", **codes}
        self._codes = {_key(code): MEANINGS[meaning] for code, meaning in codes.items()}
        self._flags = {1 << int(bit): MEANINGS[meaning] for bit, meaning in flags.items()}
        # Where the site says that 1 or 192 is good, 0 is likelier to mean bad than normal.
        self._zero_is_good = not any(
            type(code) is int and bits == GOOD for code, bits in self._codes.items()
        )
        self._known = lru_cache(maxsize=1024)(self._look_up)

    def __call__(self, status: Any) -> int:
        if type(status) is not str:
            if status is None:
                status = ""
            elif (status := str(status) if type(status) is bool else label(status)) is None:
                return UNCERTAIN
        return self._known(status) if len(status) <= _LONGEST_CODE else UNCERTAIN

    def _look_up(self, status: str) -> int:
        code = _key(status)
        if code in self._codes:
            return self._codes[code]
        if isinstance(code, str):
            return status_bits(code) if code else UNCERTAIN
        if not self._flags:
            return GOOD if code == 0 and self._zero_is_good else UNCERTAIN
        bits = UNCERTAIN if code & ~sum(self._flags) else GOOD
        for flag, meaning in self._flags.items():
            if code > 0 and code & flag:
                bits |= meaning
        return bits


def with_status_field(decode: Decoder, field: str, meaning_of: StatusMap) -> Decoder:
    """For a status that travels as a value beside the others: "status", or "{tag}_status"."""
    before, is_per_tag, after = field.partition("{tag}")

    def decode_with_status(payload: bytes) -> list[Sample]:
        samples = decode(payload)
        values: dict[tuple[str, str, int | None], list[Any]] = {}
        for device, name, ts, value, _ in samples:
            values.setdefault((device, name, ts), []).append(value)
        # Records of one device and time cannot be told apart, so each takes all their statuses.
        verdicts: dict[tuple[str, str, int | None], int] = {}
        judged = []
        for device, name, ts, value, bits in samples:
            if name.startswith(before) and name.endswith(after) if is_per_tag else name == field:
                # Telegraf and its like leave out a field that has no number, and send its status.
                tag = name[len(before) : len(name) - len(after)] if is_per_tag else WHOLE_DEVICE
                if (device, tag, ts) not in values and (verdict := meaning_of(value)) & FAILED:
                    judged.append((device, tag, ts, None, bits | verdict))
                continue
            key = device, before + name + after if is_per_tag else field, ts
            if key not in verdicts:
                verdicts[key] = GOOD
                for status in values.get(key, (None,)):
                    verdicts[key] |= meaning_of(status)
            judged.append((device, name, ts, value, bits | verdicts[key]))
        return judged

    return decode_with_status


def _key(code: str) -> int | str:
    """So that "0x90", "144" and 144 are one code."""
    text = code.strip().casefold()
    try:
        return int(text, 16 if text.startswith("0x") else 10)
    except ValueError:
        return text
