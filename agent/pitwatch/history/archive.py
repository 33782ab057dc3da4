"""The history file: its layout, and reading from it."""

import logging
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import msgspec

from pitwatch.errors import UserError
from pitwatch.history.codec import DamagedBlockError, unpack_readings, unpack_summaries
from pitwatch.history.columns import (
    DAY_MS,
    NO_READINGS,
    Columns,
    Reading,
    Readings,
    Series,
    Summaries,
    joined,
)
from pitwatch.store.database import DATABASE_FILE, connect, format_of, is_corruption

log = logging.getLogger(__name__)
FORMAT_VERSION = 1
HISTORY_FILE = "history.db"
WEEK_MS = 7 * DAY_MS
"""No block reaches across a multiple of this, which bounds the search for a period's blocks."""
_APPLICATION_ID = 0x50495448  # "PITH"

# `age` is the store's own clock (see writer.py) when the row was last added to.
# `minutes` precedes `readings`, so that an overview never reads the longer of the two.
LAYOUT = f"""
BEGIN;
CREATE TABLE state (id INTEGER PRIMARY KEY CHECK (id = 1), state BLOB NOT NULL);
CREATE TABLE series (
    id INTEGER PRIMARY KEY, signal TEXT NOT NULL, unit TEXT NOT NULL, is_current INTEGER NOT NULL,
    ts INTEGER NOT NULL, value REAL, quality INTEGER NOT NULL
);
CREATE TABLE blocks (
    id INTEGER PRIMARY KEY, series INTEGER NOT NULL, first_ts INTEGER NOT NULL,
    last_ts INTEGER NOT NULL, count INTEGER NOT NULL, age INTEGER NOT NULL,
    minutes BLOB, readings BLOB NOT NULL
);
CREATE INDEX blocks_in_time ON blocks (series, last_ts, first_ts, count, age);
CREATE TABLE summaries (
    id INTEGER PRIMARY KEY, series INTEGER NOT NULL, week INTEGER NOT NULL, age INTEGER NOT NULL,
    hours BLOB NOT NULL
);
CREATE INDEX summaries_in_time ON summaries (series, week, age);
CREATE TABLE event_spans (
    first_seq INTEGER PRIMARY KEY, last_seq INTEGER NOT NULL, count INTEGER NOT NULL,
    earliest INTEGER NOT NULL, latest INTEGER NOT NULL, age INTEGER NOT NULL
);
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


class Bookmark(msgspec.Struct, frozen=True):
    """The last journal row that has been compacted. Its checksum tells one journal from another."""

    row: int = 0
    checksum: int = 0


class State(msgspec.Struct):
    bookmark: Bookmark = Bookmark()
    doubted_until: int = 0
    """Journal rows up to this one came with a replaced journal, and may be here already."""
    revision: int = 0
    age: int = 0
    boot: str = ""
    steady: int = 0
    wall: int = 0
    has_warned: bool = False


class Block(NamedTuple):
    id: int
    first_ts: int
    last_ts: int
    minutes: bytes | None


class Archive:
    def __init__(self, folder: Path, mode: str = "ro") -> None:
        self.path = folder / HISTORY_FILE
        self.damaged_blocks = 0
        self.sql = connect(self.path, mode) if mode != "ro" or self.path.exists() else _blank()
        try:
            self.is_new = format_of(self.sql, self.path, FORMAT_VERSION) == 0
        except BaseException:
            self.sql.close()
            raise
        if self.is_new and mode == "ro":
            self.sql.close()
            self.sql = _blank()
            self.sql.executescript(LAYOUT)

    def close(self) -> None:
        self.sql.close()

    def state(self) -> State:
        row = self.sql.execute("SELECT state FROM state").fetchone()
        return msgspec.json.decode(row[0], type=State) if row else State()

    def series_ids(self) -> dict[Series, int]:
        rows = self.sql.execute("SELECT signal, unit, id FROM series ORDER BY id")
        return {Series(signal, unit): id_ for signal, unit, id_ in rows}

    def latest(self) -> dict[str, tuple[str, Reading]]:
        """Each signal's last reading, with its unit."""
        rows = self.sql.execute(
            "SELECT signal, unit, ts, ifnull(value, 'nan'), quality FROM series WHERE is_current"
        )
        return {row[0]: (row[1], Reading(row[2], float(row[3]), row[4])) for row in rows}

    def blocks(self, series: int, start_ms: int, end_ms: int) -> list[Block]:
        rows = self.sql.execute(
            "SELECT id, first_ts, last_ts, minutes FROM blocks "
            "WHERE series = ? AND last_ts >= ? AND last_ts < ? AND first_ts < ?",
            (series, start_ms, end_ms + WEEK_MS, end_ms),
        )
        return sorted(map(Block._make, rows))

    def block_readings(self, block: int) -> Readings:
        (data,) = self.sql.execute("SELECT readings FROM blocks WHERE id = ?", (block,)).fetchone()
        return self._sound(unpack_readings, data) or NO_READINGS

    def block_minutes(self, block: Block) -> Summaries | None:
        return self._sound(unpack_summaries, block.minutes) if block.minutes else None

    def readings(self, series: int, start_ms: int, end_ms: int) -> Readings:
        blocks = self.blocks(series, start_ms, end_ms)
        parts = [self.block_readings(block.id).between(start_ms, end_ms) for block in blocks]
        return joined(parts or [NO_READINGS])

    def hours(self, series: int, start_ms: int, end_ms: int) -> Iterator[Summaries]:
        """What is left of purged readings, in whole weeks."""
        for (data,) in self.sql.execute(
            "SELECT hours FROM summaries WHERE series = ? AND week BETWEEN ? AND ?",
            (series, start_ms // WEEK_MS, (end_ms - 1) // WEEK_MS),
        ).fetchall():
            if hours := self._sound(unpack_summaries, data):
                yield hours

    def _sound(self, unpack: Callable[[bytes], Columns], data: bytes) -> Columns | None:
        try:
            return unpack(data)
        except DamagedBlockError:
            self.damaged_blocks += 1
            log.warning("%s: a damaged block is left out; a backup may still hold it", self.path)
            return None


def require_store(folder: Path) -> list[Path]:
    """The folder's database files."""
    found = [folder / name for name in (DATABASE_FILE, HISTORY_FILE) if (folder / name).exists()]
    if not found:
        raise UserError(f"{folder}: there is no store yet; pitwatch run or import creates it")
    return found


def is_sound(path: Path) -> bool:
    try:
        with closing(connect(path, "rw")) as sql:
            return sql.execute("PRAGMA quick_check(1)").fetchall() == [("ok",)]
    except sqlite3.Error as error:
        return not is_corruption(error)


def _blank() -> sqlite3.Connection:
    return sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
