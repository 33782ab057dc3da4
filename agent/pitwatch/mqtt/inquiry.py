"""Ask a broker what it retains under one prefix, while all else that it sends waits its turn."""

import math
import time

from pitwatch.mqtt.wire import Message

_LONGEST_S = 3
_MOST_BYTES = 32 << 20
_BYTES_A_MESSAGE = 200


class Inquiry:
    def __init__(self, prefix: str) -> None:
        self.filter = f"{prefix}#"
        self.is_answered = False
        self.answers: list[tuple[bytes, bytes]] = []
        """Each topic without its prefix, and the payload."""
        self.waiting: list[tuple[list[Message], bool]] = []
        self.packet_ids: list[bytes] = []
        """Of the waiting messages, which must not be acknowledged yet."""
        self._prefix = prefix.encode()
        self._give_up_at = math.inf
        self._bytes = 0

    @property
    def is_over(self) -> bool:
        return self.is_answered or self._bytes > _MOST_BYTES or time.monotonic() > self._give_up_at

    def take(self, messages: list[Message], were_queued: bool) -> None:
        self._give_up_at = min(self._give_up_at, time.monotonic() + _LONGEST_S)
        others = []
        for message in messages:
            topic, payload, _ = message
            self._bytes += len(payload) + _BYTES_A_MESSAGE
            if topic.startswith(self._prefix):
                self.answers.append((topic.removeprefix(self._prefix), payload))
            else:
                others.append(message)
        self.waiting.append((others, were_queued))
