"""Commit, publish, acknowledge, in that order. If the disk fails, alarms go on without it."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec

from pitwatch.alarms.events import encode_event
from pitwatch.engine.core import Engine
from pitwatch.inputs.readings import RECORD
from pitwatch.mqtt.connection import Connection
from pitwatch.mqtt.link import Link
from pitwatch.mqtt.outbox import Retained
from pitwatch.mqtt.topics import Topics
from pitwatch.mqtt.window import GATHER_MS
from pitwatch.service.store_notices import announce_corruption
from pitwatch.store.database import Batch, Encoded
from pitwatch.store.store import Store
from pitwatch.store.writer import Job, Writer

log = logging.getLogger(__name__)
DEADLINE_MS = 1_000
_WAIT_S = 0.01
_RETRY_MS = 1_000
_RELIEF_MS = 60_000
_DELIVERY_MS = 1_000
_UNSTORED_BYTES, _UNSTORED_EVENTS = 16 << 20, 50_000
_LARGEST_BLOCK_BYTES = 1 << 20


@dataclass(slots=True)
class _Held:
    """What waits for a commit."""

    since: int
    events: list[Encoded]
    states: Retained
    receipts: list[tuple[Connection, list[bytes]]]


class Committer:
    def __init__(
        self,
        engine: Engine,
        store: Store,
        links: Sequence[Link],
        topics: Topics,
        retained: Retained,
    ) -> None:
        self.trouble: str | None = None
        self.dropped_readings = self.dropped_events = 0
        self.last_seq = store.memory.next_seq - 1
        self.due_at: int | None = None
        """When `turn` must next be called, even if no message comes."""
        self.engine, self._store, self._links = engine, store, links
        self._alarms_topic, self._retained = topics.alarms, retained
        self._writer = Writer(store)
        self._job: Job | None = None
        self._job_started = self._retry_at = self._relief_until = self._delivery_due = 0
        self._held: _Held | None = None
        self._unstored = Batch()
        self._unstored_bytes = 0
        self._since: int | None = None
        """When the oldest thing that awaits the next commit came."""
        self._commit_at = 0
        self._delivered: dict[str, int] = {}
        self._save_everything = False
        self._report_corruption()

    @property
    def unstored_readings(self) -> int:
        return self._unstored_bytes // RECORD.size

    @property
    def audit_head(self) -> dict[str, int | str] | None:
        head = self._store.audit_head
        return {"seq": head[0], "hash": head[1].hex()} if head else None

    @property
    def is_writing(self) -> bool:
        return self._job is not None

    def save_everything(self) -> None:
        self._save_everything = True

    def plan_commit(self, now: int) -> int:
        self._since = now
        self.due_at = self._commit_at = now + GATHER_MS
        return self.due_at

    def turn(self, now: int) -> None:
        if self._job:
            self._await_job(now)
        is_due = self._is_due(now)
        if self.trouble:
            if is_due:
                self._release(self._collect(now), are_stored=False)
                self._shed()
            if not self._job and now >= self._retry_at:
                self._start_job(now)
        elif not self._job and (is_due or self._has_chores(now)):
            self._held = self._collect(now)
            self._start_job(now)
            self._await_job(now)
        if self._job and not self.trouble:
            self.due_at = now
        else:
            self.due_at = None if self._since is None else self._commit_at

    def flush(self, now: int) -> bool:
        """Commit everything at once. True when nothing is left to wait for."""
        self._is_due(now, within_ms=0)
        self.turn(now)
        return bool(self.trouble) or (self._job is None and self._since is None)

    def close(self, now: int) -> None:
        if self._job and not self._writer.has_finished(1.0):
            return
        if self._job and self._job.error:
            self._keep_unstored(self._job.batch)
        self._save_everything = True
        self._collect(now)
        self._note_delivery()
        self._writer.start(Job(self._unstored, {}, closing_seq=self.engine.board.next_seq))
        self._writer.has_finished(2.0)

    def _is_due(self, now: int, within_ms: int = GATHER_MS) -> bool:
        """It also plans the next commit, if anything waits for one."""
        engine = self.engine
        has_work, latest = engine.has_changes or self._save_everything, now + within_ms
        for link in self._links:
            if (connection := link.connection) and (waiting := len(connection.framer.packet_ids)):
                has_work = True
                if waiting >= connection.window.size:
                    latest = min(latest, now + connection.window.patience_ms(now))
        if not has_work:
            self._since = None
            return False
        if engine.board.events or len(engine.journal) >= _LARGEST_BLOCK_BYTES:
            latest = now
        if self._since is None:
            self._since, self._commit_at = now, latest
        elif latest < self._commit_at:
            self._commit_at = latest
        return now >= self._commit_at

    def _has_chores(self, now: int) -> bool:
        """Work for the writer that no reading has asked for."""
        for link in self._links:
            if link.is_up and link.outbox.wanted_after is not None:
                return True
        if self._since is None and now >= self._delivery_due:
            self._delivery_due = now + _DELIVERY_MS
            self._note_delivery()
            return bool(self._unstored)
        return False

    def _collect(self, now: int) -> _Held:
        engine, batch = self.engine, self._unstored
        changes = engine.collect(everything=self._save_everything)
        held = _Held(now if self._since is None else self._since, [], {}, [])
        self._since, self._save_everything = None, False
        for event in changes.events:
            body = encode_event(event)
            held.events.append((event.seq, body))
            if event.alarm:
                held.states[f"{self._alarms_topic}{event.alarm}".encode()] = body
        batch.events += held.events
        for alarm in changes.alarms:
            batch.alarms[alarm.id] = msgspec.json.encode(alarm)
        if changes.journal:
            batch.blocks.append((engine.timeline.wall, engine.catalogue, changes.journal))
            self._unstored_bytes += len(changes.journal)
        batch.facts |= changes.facts
        batch.checkpoint = changes.checkpoint or batch.checkpoint
        if now >= self._delivery_due:
            self._delivery_due = now + _DELIVERY_MS
            self._note_delivery()
        for link in self._links:
            if (connection := link.connection) and connection.framer.packet_ids:
                packet_ids = connection.take_packet_ids()
                connection.window.observe(len(packet_ids), now - held.since >= GATHER_MS, now)
                held.receipts.append((connection, packet_ids))
        return held

    def _note_delivery(self) -> None:
        if self._store.unreadable:
            return  # it may hold undelivered events, which the next start must still find
        for link in self._links:
            name, delivered = link.broker.section, link.outbox.delivered
            if self._delivered.get(name) != delivered:
                self._unstored.facts[f"delivered to {name}"] = self._delivered[name] = delivered

    def _start_job(self, now: int) -> None:
        wanted = {
            link.broker.section: after
            for link in self._links
            if link.is_up and (after := link.outbox.wanted_after) is not None
        }
        self._job, self._job_started = Job(self._unstored, wanted), now
        self._unstored, self._unstored_bytes = Batch(), 0
        self._writer.start(self._job)

    def _await_job(self, now: int) -> None:
        """A sound disk answers within the wait, and messages gather in the socket meanwhile."""
        job = self._job
        assert job is not None
        if not self._writer.has_finished(0 if self.trouble else _WAIT_S):
            if self._held:
                self._limit_wait(self._held, now)
            return
        self._job = None
        if job.error:
            self._keep_unstored(job.batch)
            self._retry_at = now + _RETRY_MS
            self._report_corruption()
            self._carry_on_without_disk(str(job.error))
        elif self._held:
            self._release(self._held, are_stored=True)
        elif now - self._job_started < DEADLINE_MS // 2 and now >= self._relief_until:
            log.info("The store is working again")
            self.trouble = None
        self._held = None
        for link in self._links:
            name = link.broker.section
            if name in job.pages:
                link.outbox.refill(job.wanted[name], job.pages[name], self._unstored.events)

    def _limit_wait(self, held: _Held, now: int) -> None:
        """At one small window for each slow commit, alarms would queue at the broker for ever."""
        if now - held.since >= DEADLINE_MS:
            self._carry_on_without_disk("the disk is not answering")
        filled_in_ms = self._job_started - held.since
        for connection, packet_ids in held.receipts:
            window, owed = connection.window, len(packet_ids) + len(connection.framer.packet_ids)
            if connection.is_live and window.is_choked(owed, filled_in_ms, now):
                self._relief_until = now + _RELIEF_MS
                self._carry_on_without_disk(
                    f"the disk is too slow for a broker that allows only {window.size} "
                    "unacknowledged readings; raise the broker's in-flight limit"
                )

    def _carry_on_without_disk(self, trouble: str) -> None:
        if not self.trouble:
            log.error("The store has failed (%s); alarms go on from memory", trouble)
        self.trouble = trouble
        if self._held:
            self._release(self._held, are_stored=False)
            self._held = None

    def _release(self, held: _Held, are_stored: bool) -> None:
        if held.events:
            if not are_stored:
                self._store.numbering.stop_vouching()
            self.last_seq = held.events[-1][0]
            self._retained.update(held.states)
            for link in self._links:
                link.outbox.restate(held.states)
                link.outbox.add(held.events, are_stored)
        for connection, packet_ids in held.receipts:
            connection.acknowledge(packet_ids)

    def _keep_unstored(self, failed: Batch) -> None:
        self._unstored_bytes += sum(len(block) for *_, block in failed.blocks)
        failed.extend(self._unstored)
        self._unstored = failed
        self._shed()

    def _shed(self) -> None:
        """Memory is bounded, so the oldest go; they are counted, and the operator is told."""
        batch = self._unstored
        while self._unstored_bytes > _UNSTORED_BYTES:
            size = len(batch.blocks.pop(0)[-1])
            self._unstored_bytes -= size
            self.dropped_readings += size // RECORD.size
        if (surplus := len(batch.events) - _UNSTORED_EVENTS) > 0:
            del batch.events[:surplus]
            self.dropped_events += surplus

    def _report_corruption(self) -> None:
        if kept := self._store.set_aside:
            self._store.set_aside, self._save_everything = None, True
            self._delivered.clear()
            announce_corruption(self.engine.board, kept)
