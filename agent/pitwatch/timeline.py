"""Time as the engine knows it: handed in from outside, and never read from a clock."""

import heapq
import math
from collections.abc import Callable
from datetime import datetime
from itertools import count


class Timeline:
    """All in milliseconds. `now` starts at the wall clock's time, and then never steps."""

    __slots__ = ("_order", "_timers", "next_due", "now", "skew")

    def __init__(self, now: int, skew: int = 0) -> None:
        self.now = now
        self.skew = skew
        """How far the wall clock has been stepped since the start."""
        self.next_due: float = math.inf
        self._timers: list[tuple[int, int, Callable[[], None]]] = []
        self._order = count()

    @property
    def wall(self) -> int:
        return self.now + self.skew

    def at(self, due: int, action: Callable[[], None]) -> None:
        """Timers cannot be cancelled: an action checks that it is still wanted."""
        heapq.heappush(self._timers, (due, next(self._order), action))
        self.next_due = self._timers[0][0]

    def advance(self, now: int) -> None:
        """Each timer sees its own due time, so replay's long strides give the live results."""
        while self.next_due <= now:
            due, _, action = heapq.heappop(self._timers)
            self.next_due = self._timers[0][0] if self._timers else math.inf
            self.now = max(self.now, due)
            action()
        if now > self.now:
            self.now = now


def milliseconds(seconds: float) -> int:
    return round(seconds * 1000)


def epoch_ms(iso_time: str) -> int:
    return round(datetime.fromisoformat(iso_time).timestamp() * 1000)
