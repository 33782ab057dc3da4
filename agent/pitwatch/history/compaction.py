"""Move the journal into the history file, then purge both.

The blocks and the bookmark that says how far they reach are stored in one transaction, and only
then is anything deleted from the journal. So a kill at any moment loses and doubles nothing.
"""

import shutil
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from pitwatch.errors import UserError
from pitwatch.history import live_purge, retention
from pitwatch.history.archive import HISTORY_FILE, Bookmark, is_sound
from pitwatch.history.journal import Journal, Records, open_live
from pitwatch.history.outcome import MB, Outcome
from pitwatch.history.writer import Writer, locked, not_among
from pitwatch.site.history import HistoryEntry
from pitwatch.store.database import is_corruption, move_aside

READINGS_A_TRANSACTION = 1_500_000


def compact(data_dir: Path, settings: HistoryEntry, brokers: Sequence[str]) -> Outcome:
    """`brokers` are the sections of those that may be owed events."""
    outcome, path = Outcome(), data_dir / HISTORY_FILE
    with locked(data_dir):
        try:
            try:
                _compact(data_dir, settings, brokers, outcome)
            except sqlite3.Error as error:
                if not is_corruption(error) or is_sound(path):
                    raise
                # Or the journal would grow until it filled the disk.
                outcome.set_aside = move_aside(path, "corrupt-history").name
                _compact(data_dir, settings, brokers, outcome)
        except sqlite3.Error as error:
            raise UserError(f"{data_dir}: the store cannot be compacted: {error}") from None
    outcome.free_bytes = shutil.disk_usage(data_dir).free
    outcome.is_disk_low = outcome.free_bytes < settings.low_disk_mb * MB
    return outcome


def shrink(data_dir: Path) -> None:
    """Hand back the space that a long journal took. A running agent's commits wait meanwhile."""
    try:
        with locked(data_dir):
            if live := open_live(data_dir, "rw"):
                with closing(live):
                    live.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE);")
    except sqlite3.Error as error:
        raise UserError(f"{data_dir}: the store cannot be shrunk: {error}") from None


def _compact(
    data_dir: Path, settings: HistoryEntry, brokers: Sequence[str], outcome: Outcome
) -> None:
    with closing(Writer(data_dir)) as writer:
        outcome.expired_readings += retention.expire_readings(writer, settings)
        live_bytes = 0
        if live := open_live(data_dir, "rw"):
            with closing(live):
                live_purge.prepare(live)
                _move_journal(writer, Journal(live), outcome)
                retention.index_events(writer, live)
                expired = retention.last_expired_event(writer, settings)
                outcome.expired_events += live_purge.purge_events(live, expired, brokers)
                live_bytes = retention.bytes_in_use(live)
        retention.keep_to_budget(writer, settings, live_bytes, outcome)
        writer.tidy()
        outcome.damaged_blocks += writer.archive.damaged_blocks
        outcome.readings, outcome.oldest_ts = writer.sql.execute(
            "SELECT ifnull(sum(count), 0), min(first_ts) FROM blocks INDEXED BY blocks_in_time"
        ).fetchone()


def _move_journal(writer: Writer, journal: Journal, outcome: Outcome) -> None:
    state, last_row = writer.state, journal.last_row()
    if not journal.holds(state.bookmark):  # it was lost and begun anew, or is an older copy
        with writer.transaction():
            state.bookmark, state.doubted_until = Bookmark(), last_row
    live_purge.trim_journal(journal.sql, state.bookmark.row)
    for row, lots in _batches(journal, state.bookmark.row, last_row):
        with writer.transaction():
            for series, arrived in journal.by_series(lots).items():
                if state.bookmark.row < state.doubted_until:
                    period = int(arrived.ts.min()), int(arrived.ts.max()) + 1
                    arrived = not_among(arrived, writer.stored(series, *period))
                writer.add(series, arrived, are_live=True)
                outcome.compacted += len(arrived.ts)
            bookmark = journal.bookmark(row)
            assert bookmark, "only compaction deletes from the journal"
            state.bookmark = bookmark
        live_purge.trim_journal(journal.sql, row)
    outcome.damaged_blocks += journal.damaged_blocks


def _batches(journal: Journal, after: int, until: int) -> Iterator[tuple[int, list[Records]]]:
    lots, count = [], 0
    for row, records in journal.read(after, until):
        lots.append(records)
        count += len(records)
        if count >= READINGS_A_TRANSACTION or row == until:
            yield row, lots
            lots, count = [], 0
