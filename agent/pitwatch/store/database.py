"""The SQLite file: its layout, and one transaction for each batch of changes."""

import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from pitwatch.alarms.alarm import Alarm
from pitwatch.engine.memory import Catalogue, Memory
from pitwatch.errors import UserError
from pitwatch.store.chain import FIRST_LINK, next_link

FORMAT_VERSION = 1
DATABASE_FILE = "pitwatch.db"
AUDIT_ANCHOR = "audit anchor"
"""The last purged event, as "seq:link in hex". It is text because the engine recalls every fact
that is a blob and writes it back, which would undo a purge's."""
_APPLICATION_ID = 0x50495457  # "PITW"
_COMMITS_A_LOG = 50
_WAL_LIMIT_BYTES = 16 << 20
_BLOCKS_A_QUERY = 200

# The journal has no index, and takes one row a commit: an index by sensor wears flash out.
_LAYOUT = f"""
BEGIN;
CREATE TABLE catalogues (id INTEGER PRIMARY KEY, signals BLOB NOT NULL);
CREATE TABLE journal (
    id INTEGER PRIMARY KEY, received INTEGER NOT NULL, catalogue INTEGER NOT NULL,
    records BLOB NOT NULL
);
CREATE TABLE checkpoint (
    id INTEGER PRIMARY KEY CHECK (id = 1), block INTEGER NOT NULL, block_before INTEGER NOT NULL,
    signals BLOB NOT NULL
);
CREATE TABLE events (seq INTEGER PRIMARY KEY, body TEXT NOT NULL, link BLOB NOT NULL);
CREATE TABLE alarms (id TEXT PRIMARY KEY, state BLOB NOT NULL);
CREATE TABLE facts (name TEXT PRIMARY KEY, value NOT NULL);
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""

Encoded = tuple[int, bytes]
"""An event's seq, and its JSON."""


@dataclass(slots=True)
class Batch:
    blocks: list[tuple[int, Catalogue, bytes]] = field(default_factory=list)
    """Journal records, with the wall time of their receipt and their signals' numbering."""
    events: list[Encoded] = field(default_factory=list)
    alarms: dict[str, bytes] = field(default_factory=dict)
    facts: dict[str, int | bytes] = field(default_factory=dict)
    checkpoint: bytes | None = None

    def __bool__(self) -> bool:
        return bool(self.blocks or self.events or self.alarms or self.facts or self.checkpoint)

    def extend(self, later: "Batch") -> None:
        self.blocks += later.blocks
        self.events += later.events
        self.alarms |= later.alarms
        self.facts |= later.facts
        self.checkpoint = later.checkpoint or self.checkpoint


def connect(path: Path, mode: str) -> sqlite3.Connection:
    """It may be opened on one thread and used on another, though never on both at once."""
    uri = f"{path.absolute().as_uri()}?mode={mode}"
    return sqlite3.connect(uri, uri=True, isolation_level=None, check_same_thread=False)


def format_of(sql: sqlite3.Connection, path: Path, newest: int) -> int:
    """0 for a file that has not been laid out yet."""
    version: int = sql.execute("PRAGMA user_version").fetchone()[0]
    if version > newest:
        raise UserError(
            f"{path}: it has format {version}, from a newer pitwatch; this one reads "
            f"up to {newest}. Upgrade pitwatch, or choose another data_dir"
        )
    return version


def is_corruption(error: Exception) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def move_aside(path: Path, stem: str) -> Path:
    number = 1
    while (kept := path.with_name(f"{stem}-{number}.db")).exists():
        number += 1
    for suffix in ("-wal", "-shm"):
        with suppress(FileNotFoundError):
            Path(f"{path}{suffix}").rename(f"{kept}{suffix}")
    return path.rename(kept)


class Database:
    def __init__(self, folder: Path, read_only: bool = False) -> None:
        self.path = folder / DATABASE_FILE
        self._sql = connect(self.path, "ro" if read_only else "rwc")
        self.head = 0, FIRST_LINK
        """The last stored event's seq, and its link in the hash chain."""
        self._catalogue: Catalogue | None = None
        self._catalogue_id = self._commits = 0
        try:
            self.is_new = format_of(self._sql, self.path, FORMAT_VERSION) == 0
            if not read_only:
                self._sql.execute("PRAGMA journal_mode = WAL")
                self._sql.execute("PRAGMA synchronous = FULL")
                self._sql.execute("PRAGMA cache_size = -512")  # KiB; it writes, and seldom reads
                self._sql.execute(f"PRAGMA journal_size_limit = {_WAL_LIMIT_BYTES}")
                if self.is_new:
                    self._sql.executescript(_LAYOUT)
            if not (self.is_new and read_only):
                last = self._sql.execute("SELECT seq, link FROM events ORDER BY seq DESC LIMIT 1")
                self.head = last.fetchone() or self.head
        except BaseException:
            self._sql.close()
            raise

    def close(self) -> None:
        self._sql.close()

    def write(self, batch: Batch) -> None:
        """After a failure the database must be opened afresh."""
        sql, (last_seq, link), events = self._sql, self.head, []
        for seq, body in batch.events:
            if seq > last_seq:  # a commit that reported failure may have reached the disk
                last_seq, link = seq, next_link(link, body)
                events.append((seq, body, link))
        with sql:
            sql.execute("BEGIN IMMEDIATE")
            for received, catalogue, records in batch.blocks:
                if catalogue is not self._catalogue:
                    self._add_catalogue(catalogue)
                sql.execute(
                    "INSERT INTO journal VALUES (NULL, ?, ?, ?)",
                    (received, self._catalogue_id, records),
                )
            if events:
                sql.executemany("INSERT INTO events VALUES (?, CAST(? AS TEXT), ?)", events)
            if batch.alarms:
                sql.executemany(
                    "INSERT INTO alarms VALUES (?, ?) "
                    "ON CONFLICT (id) DO UPDATE SET state = excluded.state",
                    batch.alarms.items(),
                )
            if batch.facts:
                sql.executemany("REPLACE INTO facts VALUES (?, ?)", batch.facts.items())
            if batch.checkpoint:
                sql.execute(
                    "REPLACE INTO checkpoint VALUES (1, (SELECT ifnull(max(id), 0) FROM journal), "
                    "ifnull((SELECT block FROM checkpoint), 0), ?)",
                    (batch.checkpoint,),
                )
        self.head = last_seq, link
        self._commits += 1

    def tidy(self) -> None:
        """Call between commits. A short log is written over, which costs less than growing one."""
        if self._commits >= _COMMITS_A_LOG:
            self._commits = 0
            self._sql.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()

    def recall(self) -> Memory:
        """Its cost does not grow with the length of the journal."""
        memory = Memory(next_seq=self.head[0] + 1, alarms=self.alarms())
        memory.facts = dict(
            self._sql.execute("SELECT name, value FROM facts WHERE typeof(value) = 'blob'")
        )
        block, block_before, memory.checkpoint = self._sql.execute(
            "SELECT block, block_before, signals FROM checkpoint"
        ).fetchone() or (0, 0, None)
        for block_id, catalogue, records in self.blocks(after=block_before):
            blocks = memory.blocks_after if block_id > block else memory.blocks_before
            blocks.append((catalogue, records))
        return memory

    def alarms(self) -> list[Alarm]:
        decode_alarm = msgspec.json.Decoder(Alarm).decode
        return [decode_alarm(row[0]) for row in self._sql.execute("SELECT state FROM alarms")]

    def fact(self, name: str) -> int | str | bytes | None:
        row = self._sql.execute("SELECT value FROM facts WHERE name = ?", (name,)).fetchone()
        return row[0] if row else None

    def audit_anchor(self) -> tuple[int, bytes]:
        """The seq and link that the first stored event follows from."""
        if (anchor := self.fact(AUDIT_ANCHOR)) is None:
            return 0, FIRST_LINK
        seq, _, link = str(anchor).partition(":")
        return int(seq), bytes.fromhex(link)

    def events_after(self, seq: int, most: int) -> list[Encoded]:
        return self._sql.execute(
            "SELECT seq, CAST(body AS BLOB) FROM events WHERE seq > ? ORDER BY seq LIMIT ?",
            (seq, most),
        ).fetchall()

    def count_events_after(self, seq: int) -> int:
        return self._one("SELECT count(*) FROM events WHERE seq > ?", seq)

    def blocks(self, after: int = 0) -> Iterator[tuple[int, Catalogue, bytes]]:
        """In short queries, since a long one would keep the running agent's WAL growing."""
        last = self._one("SELECT ifnull(max(id), 0) FROM journal")
        catalogues = {
            id_: msgspec.json.decode(signals, type=list[tuple[str, str]])
            for id_, signals in self._sql.execute("SELECT id, signals FROM catalogues")
        }
        while rows := self._sql.execute(
            "SELECT id, catalogue, records FROM journal WHERE id > ? AND id <= ? "
            "ORDER BY id LIMIT ?",
            (after, last, _BLOCKS_A_QUERY),
        ).fetchall():
            for block_id, catalogue_id, records in rows:
                if catalogue_id not in catalogues:
                    raise msgspec.DecodeError("a journal row names no catalogue")
                yield block_id, catalogues[catalogue_id], records
            after = rows[-1][0]

    def _add_catalogue(self, catalogue: Catalogue) -> None:
        signals = msgspec.json.encode(catalogue)
        self._catalogue = catalogue
        self._catalogue_id = int.from_bytes(hashlib.sha256(signals).digest()[:6])
        self._sql.execute(
            "INSERT OR IGNORE INTO catalogues VALUES (?, ?)", (self._catalogue_id, signals)
        )

    def _one(self, query: str, *parameters: int) -> int:
        return int(self._sql.execute(query, parameters).fetchone()[0])
