"""The stored events, joined into spans: an alarm from start to end, a shelving, a calibration.

It reads every stored event, since an alarm may have begun long before a period or be answered
long after it, but keeps only what bears on the period.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import msgspec

from pitwatch.alarms.events import Event, decode_event
from pitwatch.alarms.lifecycle import QUIET_STATES, State
from pitwatch.errors import UserError
from pitwatch.reports.audit import Head
from pitwatch.store.chain import FIRST_LINK
from pitwatch.store.database import DATABASE_FILE, Database

_PAGE = 5_000
_DOUBTFUL_TIMES = ("bad_time", "off_clock", "retained")
_BY_A_READING = ("raised", "recurred", "cleared")


class Timed(NamedTuple):
    at: int
    """Epoch ms by the gateway's clock."""
    event: Event

    @property
    def measured_at(self) -> int:
        """When the reading behind it was taken, which is earlier if the reading was held up."""
        event = self.event
        if event.kind != "limit" or event.ts is None or event.type not in _BY_A_READING:
            return self.at
        is_doubtful = event.quality and any(word in event.quality for word in _DOUBTFUL_TIMES)
        return self.at if is_doubtful else min(event.ts, self.at)


@dataclass(slots=True)
class Span:
    steps: list[Timed]
    """Its events. An acknowledgement may follow its end."""
    ended: Timed | None = None
    is_from_a_log: bool = False
    """No operator saw it: its events are those that the agent would have sent."""

    @property
    def first(self) -> Event:
        return self.steps[0].event

    @property
    def start(self) -> int:
        return self.steps[0].measured_at

    @property
    def end(self) -> int | None:
        return max(self.ended.measured_at, self.start) if self.ended else None

    def touches(self, start: int, end: int) -> bool:
        """By its readings' times or the gateway's, so that a late alarm is in some report."""
        if self.ended is None:
            return self.start < end
        return (
            min(self.start, self.ended.at) < end and max(self.steps[0].at, self.ended.at) >= start
        )


class _Spans:
    """Spans of one sort, by the alarm or sensor that they belong to."""

    def __init__(self, start: int, end: int) -> None:
        self.open: dict[str, Span] = {}
        self._closed: list[Span] = []
        self._period = start, end

    def follow(self, key: str, step: Timed, is_on: bool) -> Span | None:
        """Returns the span that this step has ended, if it is one to keep."""
        span = self.open.get(key)
        if span:
            span.steps.append(step)
        elif is_on:
            self.open[key] = Span([step])
        if span and not is_on:
            span.ended = step
            del self.open[key]
            if span.touches(*self._period):
                self._closed.append(span)
                return span
        return None

    def touching(self, start: int, end: int) -> list[Span]:
        spans = (span for span in (*self._closed, *self.open.values()) if span.touches(start, end))
        return sorted(spans, key=lambda span: (span.start, span.first.seq))


@dataclass
class Record:
    start: int
    end: int
    head: Head = field(default_factory=lambda: Head(0, FIRST_LINK.hex()))
    events: list[Timed] = field(default_factory=list)
    unreadable: int = 0
    purged_before: int | None = None
    """Events earlier than this time may have been purged."""
    settings_changed_at: int = 0
    """When limits or models were last changed."""

    def __post_init__(self) -> None:
        self.alarms, self.quiet, self.calibrations = (_Spans(self.start, self.end) for _ in "123")
        self._before: dict[str, Timed] = {}
        self._unanswered: dict[str, list[Span]] = {}

    def during(self, start: int, end: int) -> list[Timed]:
        return [step for step in self.events if start <= step.at < end]

    def states_at(self, moment: int) -> list[Event]:
        """The latest event of each alarm that was not normal just before then."""
        latest = {alarm: step.event for alarm, step in self._before.items()}
        latest |= {event.alarm: event for at, event in self.events if event.alarm and at < moment}
        return [event for event in latest.values() if event.state is not State.NORMAL]

    def take(self, step: Timed) -> None:
        at, event = step
        if self.start <= at < self.end:
            self.events.append(step)
        if alarm := event.alarm:
            if at < self.start:
                self._before[alarm] = step
            self._follow_alarm(alarm, step)
        elif event.type.startswith("calibration_") and event.signal:
            self.calibrations.follow(event.signal, step, event.type == "calibration_started")
        elif event.type == "settings_changed":
            self.settings_changed_at = max(self.settings_changed_at, at)

    def _follow_alarm(self, alarm: str, step: Timed) -> None:
        event = step.event
        # One acknowledgement answers every time that the alarm came and went unanswered.
        if event.by or event.state is State.NORMAL:
            for span in self._unanswered.pop(alarm, ()):
                span.steps.append(step)
        ended = self.alarms.follow(alarm, step, bool(event.active))
        if ended and event.state is State.RETURNED_UNACKNOWLEDGED:
            self._unanswered.setdefault(alarm, []).append(ended)
        if event.state in QUIET_STATES or alarm in self.quiet.open:
            self.quiet.follow(alarm, step, event.state in QUIET_STATES)


def read_record(folder: Path, start: int, end: int) -> Record:
    record, path = Record(start, end), folder / DATABASE_FILE
    if not path.exists():
        return record
    try:
        with closing(Database(folder, read_only=True)) as database:
            if not database.is_new:
                seq, link = max(database.head, database.audit_anchor())
                record.head = Head(seq, link.hex())
                for step in _stored(database, record):
                    record.take(step)
    except (sqlite3.Error, ValueError) as error:
        raise UserError(f"{path}: the events cannot be read ({error}); use a backup") from None
    return record


def _stored(database: Database, record: Record) -> Iterator[Timed]:
    last = purged = database.audit_anchor()[0]
    if purged:
        record.purged_before = record.end
        # An alarm that has stood since before the purge is known only by its stored state.
        states = (alarm.last for alarm in database.recall().alarms)
        yield from (timed(event) for event in states if event and event.seq <= purged)
    while page := database.events_after(last, _PAGE):
        for seq, body in page:
            if seq > record.head.seq:
                return
            try:
                step = timed(decode_event(body))
            except (msgspec.DecodeError, ValueError):
                record.unreadable += 1
                continue
            if purged:
                record.purged_before, purged = step.at, 0
            yield step
        last = page[-1][0]


def timed(event: Event) -> Timed:
    return Timed(round(datetime.fromisoformat(event.time).timestamp() * 1000), event)
