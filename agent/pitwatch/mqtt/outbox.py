"""What one broker is owed: present state first, then every event in order, until it accepts them.

Events are in the store before they come here, so this holds only the next few. It fetches the
rest a page at a time when the broker has been away.
"""

from collections import OrderedDict, deque
from collections.abc import Iterable, Sequence
from contextlib import suppress

from pitwatch.alarms.events import decode_event, mark_replayed, shortened
from pitwatch.mqtt.connection import Connection
from pitwatch.mqtt.topics import Topics
from pitwatch.store.database import Encoded
from pitwatch.store.store import PAGE, Backlog

_MAX_QUEUED = 5 * PAGE
_RETRY_MS = 5_000
_REFUSED = 0x80
_PACKET_OVERHEAD = 10

Retained = dict[bytes, bytes]
"""The present payload of each retained topic."""


class Outbox:
    def __init__(self, topics: Topics, backlog: Backlog, retained: Retained) -> None:
        self.refusal: str | None = None
        self.too_large = 0
        """Messages left out because the broker takes none so large."""
        self._events_topic = topics.events.encode()
        self._retained = retained
        self._changed: OrderedDict[bytes, None] = OrderedDict()
        self._states_owed = 0
        """How many go before the next event. They take turns, so that neither can starve."""
        self._queue: deque[Encoded] = deque(backlog.first_page)
        self._queued_to = self._queue[-1][0] if self._queue else backlog.delivered
        self._beyond_queue = backlog.waiting - len(self._queue)
        self._newest = self._replay_to = self._queued_to
        self._urgent: deque[bytes] = deque(maxlen=_MAX_QUEUED)
        self._in_flight: dict[int, Encoded | bytes | None] = {}
        """By packet id: an event, a retained topic, or something whose answer does not matter."""
        self._refused_event: Encoded | None = None
        self._sent_since_refusal = 0
        self._refused_topics: dict[bytes, None] = {}
        self._retry_at = 0

    @property
    def delivered(self) -> int:
        """The broker has accepted every event up to this seq."""
        oldest = self._oldest()
        return oldest[0] - 1 if oldest else self._queued_to

    @property
    def waiting(self) -> int:
        in_flight = sum(isinstance(sent, tuple) for sent in self._in_flight.values())
        unsettled = self._sent_since_refusal + 1 if self._refused_event else in_flight
        return len(self._queue) + self._beyond_queue + unsettled

    @property
    def oldest_time(self) -> str | None:
        with suppress(ValueError):  # a damaged row is for the audit to find
            if oldest := self._oldest():
                return decode_event(oldest[1]).time
        return None

    @property
    def has_unsent(self) -> bool:
        return bool(self._queue or self._changed or self._urgent or self._beyond_queue)

    @property
    def is_idle(self) -> bool:
        return not (self._queue or self._changed or self._in_flight)

    @property
    def wanted_after(self) -> int | None:
        """The seq after which it needs a page from the store, if it does."""
        return self._queued_to if self._beyond_queue and len(self._queue) < PAGE else None

    def add(self, events: Sequence[Encoded], are_stored: bool) -> None:
        self._newest = events[-1][0]
        if self._beyond_queue or (self._queue and len(self._queue) + len(events) > _MAX_QUEUED):
            self._beyond_queue += len(events)
            if not are_stored:  # the backlog may be stuck behind a dead disk; these must not be
                self._urgent.extend(body for _, body in events)
        else:
            self._enqueue(events)

    def refill(self, after: int, page: list[Encoded], unstored: Sequence[Encoded]) -> None:
        if after != self._queued_to:
            return
        self._enqueue(page)
        self._beyond_queue = max(1, self._beyond_queue - len(page))
        if len(page) < PAGE:
            self._enqueue([event for event in unstored if event[0] > self._queued_to])
            self._beyond_queue = 0

    def restate(self, topics: Iterable[bytes]) -> None:
        for topic in topics:
            self._changed[topic] = None

    def connected(self, last_seq: int) -> None:
        """The broker may have lost what it once accepted, so all present state goes again."""
        self._changed = OrderedDict.fromkeys(self._retained)
        self._states_owed = len(self._changed)
        self._replay_to = last_seq
        self._retry_at = self.too_large = 0

    def disconnected(self) -> None:
        unanswered = [
            sent
            for sent in self._in_flight.values()
            if isinstance(sent, tuple) and sent is not self._refused_event
        ]
        self._queue.extendleft(reversed(unanswered))
        self._in_flight.clear()

    def pump(self, connection: Connection, now: int) -> None:
        if connection.framer.pubacks:
            connection.has_answered = True
            self._take_answers(connection.framer.pubacks, now)
        if self.refusal and now >= self._retry_at:
            self._retry(connection, now)
        in_flight, queue, changed = self._in_flight, self._queue, self._changed
        while (queue or changed or self._urgent) and len(in_flight) < connection.most_in_flight:
            if self._urgent:
                self._send(connection, self._events_topic, self._urgent.popleft(), None)
            elif changed and (self._states_owed or not queue):
                topic, _ = changed.popitem(last=False)
                self._send(connection, topic, self._retained[topic], topic)
                self._states_owed = self._states_owed - 1 if self._states_owed and changed else 0
            else:
                event = queue.popleft()
                body = mark_replayed(event[1]) if event[0] <= self._replay_to else event[1]
                self._send(connection, self._events_topic, body, event)
                self._sent_since_refusal += 1
                self._states_owed = 1 if changed else 0

    def _send(
        self, connection: Connection, topic: bytes, body: bytes, what: Encoded | bytes | None
    ) -> None:
        """A broker hangs up on a packet that is too large, and would do so at every resend."""
        room = connection.largest_packet - len(topic) - _PACKET_OVERHEAD
        if len(body) > room:
            with suppress(ValueError):
                body = shortened(body)
            if len(body) > room:
                self.too_large += 1
                return
        self._in_flight[connection.publish(topic, body, retain=isinstance(what, bytes))] = what

    def _take_answers(self, answers: list[tuple[int, int]], now: int) -> None:
        for packet_id, reason in answers:
            sent = self._in_flight.pop(packet_id, None)
            if reason >= _REFUSED and sent is not None:
                self._note_refusal(sent, reason, now)
            elif self.refusal and sent is not None:
                self._note_acceptance(sent)
        answers.clear()

    def _note_refusal(self, sent: Encoded | bytes, reason: int, now: int) -> None:
        if isinstance(sent, bytes):
            self._refused_topics[sent] = None
        elif self._refused_event is None:
            self._refused_event = sent
            self._sent_since_refusal = sum(isinstance(s, tuple) for s in self._in_flight.values())
        if not self.refusal:
            self._retry_at = now + _RETRY_MS
        topic = (sent if isinstance(sent, bytes) else self._events_topic).decode()
        why = "not authorised" if reason == 0x87 else f"reason code {reason:#x}"
        self.refusal = self.refusal or f"it refuses messages to {topic} ({why})"

    def _note_acceptance(self, sent: Encoded | bytes) -> None:
        if isinstance(sent, bytes):
            self._refused_topics.pop(sent, None)
        elif sent is self._refused_event:
            self._rewind(sent[0])
        if not self._refused_topics and self._refused_event is None:
            self.refusal = None

    def _retry(self, connection: Connection, now: int) -> None:
        if len(self._in_flight) < connection.most_in_flight:
            self._retry_at = now + _RETRY_MS
            self.restate(self._refused_topics)
            if event := self._refused_event:
                self._send(connection, self._events_topic, mark_replayed(event[1]), event)

    def _rewind(self, seq: int) -> None:
        """The first refused event is through at last, so send everything after it again."""
        self._beyond_queue += self._sent_since_refusal + len(self._queue)
        self._refused_event, self._queued_to, self._replay_to = None, seq, self._newest
        self._queue.clear()
        for packet_id, sent in self._in_flight.items():
            if isinstance(sent, tuple):
                self._in_flight[packet_id] = None

    def _enqueue(self, events: Sequence[Encoded]) -> None:
        if events:
            self._queue.extend(events)
            self._queued_to = events[-1][0]

    def _oldest(self) -> Encoded | None:
        if self._refused_event:
            return self._refused_event
        for sent in self._in_flight.values():
            if isinstance(sent, tuple):
                return sent
        return self._queue[0] if self._queue else None
