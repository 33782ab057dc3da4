"""Tell systemd that the loop is turning, so that it restarts an agent that has hung.

Only the loop feeds the watchdog: a thread would go on feeding it for a dead loop. A lost broker or
a failing disk does not starve it, since a restart mends neither and would lose what is in memory.
"""

import logging
import os
import socket

from pitwatch.engine.core import Engine

log = logging.getLogger(__name__)
_FEEDS_A_TIMEOUT = 4


class Watchdog:
    name = "watchdog"

    def __init__(self) -> None:
        address = os.environ.get("NOTIFY_SOCKET", "")
        self._address = "\0" + address[1:] if address.startswith("@") else address
        self._socket: socket.socket | None = None
        self._timeout_ms = 0
        self._feed_at = 0
        self._is_ready = self._has_warned = False
        if address:
            self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
            self._socket.setblocking(False)
            if os.environ.get("WATCHDOG_PID", str(os.getpid())) == str(os.getpid()):
                self._timeout_ms = int(os.environ.get("WATCHDOG_USEC", 0)) // 1000

    def attend(self, engine: Engine, now: int) -> None:
        if not self._is_ready:
            self._is_ready = self._tell(f"READY=1\nSTATUS=Watching site {engine.site.id}")
        elif self._timeout_ms and now >= self._feed_at and self._tell("WATCHDOG=1"):
            self._feed_at = now + self._timeout_ms // _FEEDS_A_TIMEOUT

    def status(self) -> object:
        return {"timeout_s": self._timeout_ms / 1000 or None}

    def close(self) -> None:
        self._tell("STOPPING=1")
        if self._socket:
            self._socket.close()

    def _tell(self, news: str) -> bool:
        """False if it must be said again."""
        try:
            if self._socket:
                self._socket.sendto(news.encode(), self._address)
        except OSError as error:
            if not self._has_warned:
                log.warning("systemd cannot be told that the agent is alive: %s", error)
            self._has_warned = True
            return False
        return True
