"""Learn how many unacknowledged messages a broker allows, so that none waits for a commit.

MQTT does not tell a client. A stock mosquitto allows a 3.1.1 client 20, and EMQX allows any client
32: at one commit for each 100 ms, that would be 320 messages a second.
"""

GATHER_MS = 100
_FIRST_GUESS = 10
_SHORTEST_TRIAL_MS = 3
_PROVEN_FOR_MS = 1_000
_AT_ONCE_MS, _BETWEEN_COMMITS_MS = 3, 50
_CHOKED_FOR_MS = 3_000


class Window:
    def __init__(self) -> None:
        self.size = _FIRST_GUESS
        """With this many unacknowledged, the broker may be holding back the rest."""
        self._proven_until = self._gathered_before = self._repeats = self._observed_at = 0
        self._choked_ms = self._asked_at = 0

    def patience_ms(self, now: int) -> int:
        """How long to wait once it is full. If more come meanwhile, it is larger than it seemed.

        That is long enough to notice any stream that would fill it within one gathering time.
        """
        return 0 if now < self._proven_until else max(_SHORTEST_TRIAL_MS, GATHER_MS // self.size)

    def observe(self, gathered: int, had_full_time: bool, now: int) -> None:
        """`gathered` messages go into a commit."""
        # A quiet site repeats small numbers too, but not ten times without a pause.
        is_small, is_prompt = gathered < _FIRST_GUESS, now - self._observed_at < 2 * GATHER_MS
        is_same = had_full_time and gathered == self._gathered_before
        self._repeats = self._repeats + 1 if is_same and (is_prompt or not is_small) else 0
        self._gathered_before, self._observed_at = gathered if had_full_time else 0, now
        if gathered == self.size:
            if now >= self._proven_until:
                self._proven_until = now + _PROVEN_FOR_MS
        elif gathered > self.size or self._repeats >= (10 if is_small else 1):
            self.size, self._proven_until = gathered, 0

    def is_choked(self, unacknowledged: int, filled_in_ms: int, now: int) -> bool:
        """Ask all through each slow commit. True once the broker has had a queue for seconds.

        It has one if it fills the window as soon as that opens, and then sends nothing more.
        """
        passed_ms, self._asked_at = now - self._asked_at, now
        if unacknowledged > self.size or passed_ms > _BETWEEN_COMMITS_MS:
            self._choked_ms = 0
        elif unacknowledged == self.size and filled_in_ms <= _AT_ONCE_MS:
            self._choked_ms += passed_ms
        else:
            self._choked_ms = max(0, self._choked_ms - passed_ms)
        return self._choked_ms >= _CHOKED_FOR_MS
