"""Tell when the messages that waited at the broker have all come.

A broker sends only a window of them at a time, so they go on arriving after the subscription is
confirmed. While any wait it keeps that window full: the backlog is over once it answers a ping
with fewer messages in flight than it began with.
"""

import time

PING, PING_ANSWER = b"\xc0\x00", b"\xd0\x00"
_LONGEST_S = 30


class Backlog:
    def __init__(self, window: int) -> None:
        """`window` is how many were in flight when the subscription was confirmed."""
        self._window = window
        self._give_up_at = time.monotonic() + _LONGEST_S
        self._acknowledged_at_ping = 0
        self._awaits_answer = False

    @property
    def is_overdue(self) -> bool:
        """On a broker so busy that its window stays full, readings must still become live."""
        return time.monotonic() > self._give_up_at

    def wants_ping(self, acknowledged: int) -> bool:
        if self._awaits_answer or acknowledged == self._acknowledged_at_ping:
            return False
        self._awaits_answer, self._acknowledged_at_ping = True, acknowledged
        return True

    def is_over(self, received: int) -> bool:
        """Call it when a ping is answered."""
        was_asked, self._awaits_answer = self._awaits_answer, False
        return was_asked and received - self._acknowledged_at_ping < self._window
