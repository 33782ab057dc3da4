"""Wait for messages and take them in, until the loop has something more to do.

The processor has gone cold before each message, so every step here costs tenfold.
"""

import select
import socket
import time
from collections.abc import Sequence
from contextlib import suppress

from pitwatch.mqtt.connection import Connection, Deliver
from pitwatch.mqtt.link import Link
from pitwatch.service.committer import Committer

# While messages come this close together, the read itself waits for the next: one call, not two.
_FLOWING_MS = 5
# From this many a millisecond, waking costs far more than a message, so they are left to gather.
_BUSY_RATE = 1.5
_GATHER_S = 0.001


class Listener:
    def __init__(self) -> None:
        self._steady_to_wall_ns = time.time_ns() - time.monotonic_ns()
        self._wake_up, self._bell = socket.socketpair()
        self._bell.setblocking(False)
        self._is_busy = self._may_gather = False

    def now(self) -> int:
        """In milliseconds. It starts at the wall clock's time, and then never steps."""
        return (time.monotonic_ns() + self._steady_to_wall_ns) // 1_000_000

    def wake(self) -> None:
        """Safe on any thread, and in a signal handler."""
        with suppress(BlockingIOError):
            self._bell.send(b"!")

    def expect(self, messages_a_ms: float) -> None:
        self._is_busy = messages_a_ms >= _BUSY_RATE

    def listen(
        self, links: Sequence[Link], committer: Committer, deliver: Deliver, until: int
    ) -> int:
        """Returns the time. The first link is the sensors'."""
        engine = committer.engine
        timeline, board, computed = engine.timeline, engine.board, engine.outputs.computed
        connections, writing = {}, []
        may_stay = not committer.is_writing
        for link in links:
            if connection := link.connection:
                connections[connection.socket] = connection
                if not link.is_settled:
                    may_stay = False
                    if connection.is_congested:
                        writing.append(connection.socket)
        sensors = links[0].connection
        may_flow = sensors and sensors.read_can_wait and not self._is_busy
        flowing = None
        due = min(until, committer.due_at or until)
        while True:
            if flowing:  # the other sockets are looked at again after the next commit
                data = flowing.read()
            else:
                before = timeline.now
                readable = self._select(connections, writing, min(due, timeline.next_due) - before)
            if (now := self.now()) < timeline.next_due:
                timeline.now = now
            else:
                engine.advance(now)
            if not flowing:
                self._may_gather = self._is_busy
                if may_flow and readable and now - before <= _FLOWING_MS:
                    flowing = sensors
                for ready in readable:
                    if ready is self._wake_up:
                        may_stay = not ready.recv(4096)
                    elif not connections[ready].take(connections[ready].read(), deliver):
                        may_stay = self._may_gather = False
            elif data:
                may_stay = flowing.take(data, deliver)
            else:
                flowing = None
            if not may_stay or now >= due or board.events or computed or engine.estimates.waiting:
                return now
            if committer.due_at is None:  # a calm reading asks only to join the next commit
                due = min(due, committer.plan_commit(now))

    def _select(
        self,
        connections: dict[socket.socket, Connection],
        writing: list[socket.socket],
        wait_ms: float,
    ) -> list[socket.socket]:
        if self._may_gather and wait_ms > 0 and not writing:
            select.select((), (), (), _GATHER_S)  # time.sleep fails under libfaketime
        readable, writable, _ = select.select(
            [self._wake_up, *connections], writing, (), wait_ms / 1000 if wait_ms > 0 else 0
        )
        for ready in writable:
            connections[ready].resume_writing()
        return readable
