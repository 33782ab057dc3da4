"""Time zones that are written as an offset."""

import re
from datetime import timedelta, timezone

_OFFSET = re.compile(r"(?:utc|gmt|(?=[-+]))\s*(?:([-+])(1[0-4]|0?\d)(?::?([0-5]\d))?)?", re.I)


def fixed_zone(name: str) -> timezone | None:
    """The zone called "UTC", "UTC+8" or "-03:30"; None for any other name."""
    offset = _OFFSET.fullmatch(name)
    if not offset:
        return None
    shift = timedelta(hours=int(offset[2] or 0), minutes=int(offset[3] or 0))
    return timezone(-shift if offset[1] == "-" else shift)
