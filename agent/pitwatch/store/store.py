"""A site's data folder: one agent at a time, and a working store whatever state it is found in."""

import fcntl
import logging
import os
import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from pitwatch.alarms.events import Event
from pitwatch.engine.memory import Memory
from pitwatch.errors import UserError
from pitwatch.store.database import (
    DATABASE_FILE,
    Batch,
    Database,
    Encoded,
    is_corruption,
    move_aside,
)
from pitwatch.store.numbering import Numbering
from pitwatch.store.soundness import check_contents

log = logging.getLogger(__name__)
PAGE = 1000
DISK_ERRORS = (sqlite3.Error, OSError)


@dataclass
class Backlog:
    """What one broker has yet to be sent."""

    delivered: int
    waiting: int = 0
    first_page: list[Encoded] = field(default_factory=list)


class Store:
    def __init__(self, folder: Path, links: Sequence[str], wall: int) -> None:
        self._folder = folder
        self._lock = _lock(folder)
        self._database: Database | None = None
        self.set_aside: Path | None = None
        """Where a corrupt database was moved to, until the operator has been told."""
        self.unreadable: str | None = None
        self.found: tuple[list[Event], int] | None = None
        """An unreadable store's alarm states and last seq, from its opening until their use."""
        self._has_been_read = False
        self.memory = Memory()
        self.backlogs: dict[str, Backlog] = {}
        next_stored = None
        try:
            next_stored = self._recall(links)
        except (*DISK_ERRORS, msgspec.DecodeError) as error:
            self._drop(error)
            if not self.set_aside:
                self.unreadable = str(error)
            self.memory, self.backlogs = Memory(), {}
        self.numbering = Numbering(folder, next_stored, wall)
        self.memory.next_seq = self.numbering.next_seq
        for link in links:
            self.backlogs.setdefault(link, Backlog(self.memory.next_seq - 1))

    @property
    def audit_head(self) -> tuple[int, bytes] | None:
        database = self._database
        return database.head if database else None

    def write(self, batch: Batch) -> None:
        try:
            database = self._opened()
            if self.unreadable and not self._has_been_read:
                states = [alarm.last for alarm in database.alarms() if alarm.last]
                self._has_been_read, self.found = True, (states, database.head[0])
            database.write(batch)
        except (sqlite3.Error, msgspec.DecodeError) as error:
            self._drop(error)
            raise

    def tidy(self) -> None:
        if self._database:
            with suppress(sqlite3.Error):  # the next commit will meet it, and report it
                self._database.tidy()

    def events_after(self, seq: int) -> list[Encoded]:
        try:
            return self._opened().events_after(seq, PAGE)
        except sqlite3.Error as error:
            self._drop(error)
            raise

    def close(self, next_seq: int) -> None:
        """Only once every event is stored."""
        self.numbering.close(next_seq)
        if self._database:
            self._database.close()
        os.close(self._lock)

    def _opened(self) -> Database:
        if self._database is None:
            self._database = Database(self._folder)
        return self._database

    def _recall(self, links: Sequence[str]) -> int | None:
        try:
            database = self._opened()
        except sqlite3.OperationalError:  # a full or read-only disk can still be read
            database = Database(self._folder, read_only=True)
        if database.is_new:
            return None
        self.memory = database.recall()
        for link in links:
            if isinstance(delivered := database.fact(f"delivered to {link}"), int):
                self.backlogs[link] = Backlog(
                    delivered,
                    database.count_events_after(delivered),
                    database.events_after(delivered, PAGE),
                )
        check_contents(self.memory, (e for each in self.backlogs.values() for e in each.first_page))
        return self.memory.next_seq

    def _drop(self, error: Exception) -> None:
        """Let go of the database, to open it afresh. A corrupt one is kept under another name."""
        if self._database:
            with suppress(sqlite3.Error):
                self._database.close()
            self._database = None
        if is_corruption(error) or isinstance(error, msgspec.DecodeError):
            with suppress(OSError):
                self.set_aside = move_aside(self._folder / DATABASE_FILE, "corrupt")
                log.error("The store is corrupt (%s), and is now %s", error, self.set_aside)


def _lock(folder: Path) -> int:
    """The folder itself is locked, which works on a full or read-only disk too."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    except OSError as error:
        raise UserError(
            f"{folder}: {error.strerror}; set data_dir to a folder that the agent may write to"
        ) from None
    try:
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(handle)
        raise UserError(
            f"{folder}: another pitwatch agent is using this folder; "
            "stop it, or give this site its own data_dir"
        ) from None
    return handle
