"""Count the messages and tags that could not be used, and keep a sample of each kind."""

import logging
from collections import Counter

log = logging.getLogger(__name__)
_LOG_EVERY_MS = 60_000


class Rejections:
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.examples: dict[str, str] = {}
        self._logged_at: dict[str, int] = {}

    def add(self, reason: str, topic: bytes, what: bytes | str, now: int, count: int = 1) -> bool:
        """True if this one was logged."""
        self.counts[reason] += count
        if now - self._logged_at.get(reason, -_LOG_EVERY_MS) < _LOG_EVERY_MS:
            return False
        self._logged_at[reason] = now
        self.examples[reason] = f"{topic[:200].decode(errors='replace')!r} {what[:80]!r}"
        log.warning("Rejected (%s): %s", reason, self.examples[reason])
        return True
