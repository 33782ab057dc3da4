"""A reading's quality, as bits, and the record that the journal keeps of it."""

import math
import struct
from functools import lru_cache

# Plain integers: these are tested for every reading, and an IntFlag is twenty times slower.
GOOD = 0
# What the sender said, or failed to say. These are part of a reading's content.
FAULT = 1 << 0
OVER_RANGE = 1 << 1
CALIBRATION = 1 << 2
HISTORY = 1 << 3
UNCERTAIN = 1 << 4
BAD_TIME = 1 << 5
SENDER_BITS = 0xFF
# How it came.
RETAINED = 1 << 8
QUEUED = 1 << 9
"""It waited at the broker, or was sent a second time."""
UNSTAMPED = 1 << 10
# What the agent found.
INVALID = 1 << 11
OUT_OF_RANGE = 1 << 12
LATE = 1 << 13
OFF_CLOCK = 1 << 14
EXTRAPOLATED = 1 << 15
UNAVAILABLE = 1 << 16
RESTORED = 1 << 17
"""Read before a restart, so it proves nothing about the present."""
UNSYNCED = 1 << 18
"""Its sender's earlier messages, which say how to read it, were missed."""
IMPORTED = 1 << 19
"""Loaded from a log. That casts no doubt on the value, so it has no word."""

NO_VALUE = FAULT | INVALID | OUT_OF_RANGE | UNAVAILABLE
"""With one of these there is no number to hold against a limit."""
FROM_A_LOG = HISTORY | IMPORTED
"""The agent never held such a reading against a limit."""

_WORDS = {
    FAULT: "fault",
    OVER_RANGE: "over_range",
    CALIBRATION: "calibration",
    HISTORY: "history",
    UNCERTAIN: "uncertain",
    BAD_TIME: "bad_time",
    RETAINED: "retained",
    INVALID: "invalid",
    OUT_OF_RANGE: "out_of_range",
    LATE: "late",
    OFF_CLOCK: "off_clock",
    EXTRAPOLATED: "extrapolated",
    UNAVAILABLE: "unavailable",
    RESTORED: "restored",
    UNSYNCED: "unsynced",
}
_STATUS_WORDS = {
    **dict.fromkeys(("", "good", "ok", "normal", "0", "正常"), GOOD),
    # The field equipment's own verdict on a sound value.
    **dict.fromkeys(("alarm", "报警", "断电"), GOOD),
    **dict.fromkeys(("fault", "bad", "error", "故障", "传感器故障", "分站故障", "断线"), FAULT),
    **dict.fromkeys(("over_range", "overrange", "超量程"), OVER_RANGE),
    **dict.fromkeys(("calibration", "calibrating", "调校", "标校"), CALIBRATION),
    # Words of an exported history. "invalid" and "out_of_range" are left to be uncertain.
    **{_WORDS[bit]: bit for bit in (HISTORY, UNCERTAIN, BAD_TIME, RETAINED)},
    **dict.fromkeys(("late", "off_clock", "restored", "unsynced"), RETAINED),
}

RECORD = struct.Struct("<IqdBI")
"""Signal number, epoch ms, value as received, the sender's bits, and the whole quality."""
EARLIEST_TS, LATEST_TS = 0, 253_370_764_800_000  # 1970 to 9999, which any time zone can print

Reading = tuple[int | None, float, int]
"""Epoch ms if the sender gave it, the value (NaN if there is none), and the sender's bits."""


@lru_cache(maxsize=1024)
def quality_words(quality: int) -> str:
    return "+".join(word for bit, word in _WORDS.items() if quality & bit) or "good"


@lru_cache(maxsize=1024)
def status_bits(status: str) -> int:
    """A word that we do not know may mean anything, so it can raise an alarm but not clear one."""
    bits = GOOD
    for word in status.casefold().split("+"):
        bits |= _STATUS_WORDS.get(word.strip().replace(" ", "_").replace("-", "_"), UNCERTAIN)
    return bits


def finite_or_none(value: float | None) -> float | None:
    """JSON has no NaN or infinity."""
    return value if value is not None and math.isfinite(value) else None
