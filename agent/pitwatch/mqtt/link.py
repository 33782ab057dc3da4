"""Keep a connection to one broker, and know what is wrong with it when there is none."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Mapping

from pitwatch.mqtt.connection import Connection
from pitwatch.mqtt.inquiry import Inquiry
from pitwatch.mqtt.outbox import Outbox
from pitwatch.site.description import Broker

log = logging.getLogger(__name__)
_FIRST_RETRY_MS, _LONGEST_RETRY_MS = 200, 2_000
_FLAPS, _FLAP_WINDOW_MS = 4, 30_000
_INQUIRIES = 3  # some brokers hang up on a subscription that they do not allow


class Link:
    def __init__(
        self,
        broker: Broker,
        filters: Mapping[str, bool],
        will: tuple[str, bytes],
        outbox: Outbox,
        wake: Callable[[], None],
        inquire_under: str,
    ) -> None:
        """The first connection begins by asking what is retained under `inquire_under`."""
        self._inquire_under, self._inquiries_left = inquire_under, _INQUIRIES
        self.broker, self.outbox = broker, outbox
        self.connection: Connection | None = None
        self.is_up = False
        self.disconnects = 0
        self._filters, self._will, self._wake = filters, will, wake
        self._problem = "not connected yet"
        self._dialling = False
        self._dialled: Connection | Exception | None = None
        self._retry_at, self._retry_ms = 0, _FIRST_RETRY_MS
        self._lost_at: deque[int] = deque(maxlen=_FLAPS)

    @property
    def is_settled(self) -> bool:
        """Nothing that the broker sends can call for a prompt reply."""
        connection = self.connection
        if connection is None:
            return True
        return self.is_up and not self.outbox.has_unsent and not connection.is_congested

    @property
    def is_inquiring(self) -> bool:
        return bool(self.connection and self.connection.inquiry)

    def problem(self, now: int) -> str | None:
        if len(self._lost_at) == _FLAPS and now - self._lost_at[0] < _FLAP_WINDOW_MS:
            return (
                f"it keeps dropping the connection ({self._problem}); "
                f'is another gateway using the client id "{self.broker.client_id}"?'
            )
        if not self.connection or not self.is_up:
            return self._problem
        if self.connection.refused_filters:
            return f"it refuses a subscription to {', '.join(self.connection.refused_filters)}"
        if self.outbox.too_large:
            return f"{self.outbox.too_large} messages were left out; raise its max_packet_size"
        return self.outbox.refusal

    def subscribe_to(self, filters: Mapping[str, bool]) -> None:
        self._filters = filters
        if self.connection:
            self.connection.subscribe_to(filters)

    def has_just_connected(self) -> bool:
        connection = self.connection
        return bool(
            not self.is_up and connection and connection.is_accepted and not connection.inquiry
        )

    def come_up(self, last_seq: int) -> None:
        log.info("Connected to %s", self.broker.address)
        self.is_up, self._retry_ms, self._inquiries_left = True, _FIRST_RETRY_MS, 0
        self.outbox.connected(last_seq)

    def attend(self, now: int) -> None:
        """Do whatever the link is ready for, without blocking."""
        connection = self.connection
        if connection is None:
            self._connect(now)
            return
        if self.is_up:
            self.outbox.pump(connection, now)
            connection.flush()
        if problem := connection.problem:
            if not connection.is_accepted and self.broker.mqtt5 and "refused" not in problem:
                problem += '; if it does not speak MQTT 5, set protocol = "3.1.1"'
            self._lose(connection, problem, now)

    def _connect(self, now: int) -> None:
        if dialled := self._dialled:
            self._dialled, self._dialling = None, False
            if isinstance(dialled, Connection):
                self.connection = dialled
                if self._inquiries_left > 0:
                    dialled.inquiry = Inquiry(self._inquire_under)
                dialled.subscribe_to(self._filters)
            else:
                self._fail(str(dialled) or type(dialled).__name__, now)
        elif not self._dialling and now >= self._retry_at:
            self._dialling = True
            threading.Thread(target=self._dial, name="dial", daemon=True).start()

    def _dial(self) -> None:
        """Name look-up, TCP and TLS all block, so they have a thread of their own."""
        try:
            self._dialled = Connection(self.broker, self._filters, self._will)
        except Exception as error:  # shown to the operator, and then tried again
            self._dialled = error
        self._wake()

    def _lose(self, connection: Connection, problem: str, now: int) -> None:
        connection.close()
        self.outbox.disconnected()
        self._inquiries_left -= connection.is_accepted
        if self.is_up:
            self.disconnects += 1
            self._lost_at.append(now)
            self._problem = ""
        self.connection, self.is_up = None, False
        self._fail(problem, now)

    def _fail(self, problem: str, now: int) -> None:
        if problem != self._problem:
            log.warning("No link to %s: %s", self.broker.address, problem)
        self._problem = problem
        self._retry_at = now + self._retry_ms
        self._retry_ms = min(2 * self._retry_ms, _LONGEST_RETRY_MS)
