"""Learn how many unacknowledged messages a broker allows, so that none waits for a commit.

MQTT does not tell a client. A stock mosquitto allows a 3.1.1 client 20, and EMQX allows any client
32: at one commit for each 100 ms, that would be 320 messages a second.
"""

_SMALLEST = 10
_TRIAL_MS = 3
_PROVEN_FOR_MS = 1_000


class Window:
    def __init__(self) -> None:
        self.size = _SMALLEST
        """With this many unacknowledged, the broker may be holding back the rest."""
        self._proven_until = self._gathered_before = 0

    def patience_ms(self, now: int) -> int:
        """How long to wait once it is full. If more come meanwhile, it is larger than it seemed."""
        return 0 if now < self._proven_until else _TRIAL_MS

    def observe(self, gathered: int, had_full_time: bool, now: int) -> None:
        """`gathered` messages go into a commit."""
        has_shrunk = had_full_time and _SMALLEST <= gathered == self._gathered_before
        self._gathered_before = gathered if had_full_time else 0
        if gathered == self.size:
            if now >= self._proven_until:
                self._proven_until = now + _PROVEN_FOR_MS
        elif gathered > self.size or has_shrunk:
            self.size, self._proven_until = gathered, 0
