"""What an examination finds."""

from typing import Literal

import msgspec


class Finding(msgspec.Struct, frozen=True):
    verdict: Literal["ok", "warn", "fail", "unknown"]
    """ "fail": alarms or their record are at risk now. "unknown": it could not be examined."""
    subject: str
    found: str
    remedy: str | None = None
