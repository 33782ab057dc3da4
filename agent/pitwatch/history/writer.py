"""Add to the history file. One process writes at a time, and a transaction lands whole or not."""

import fcntl
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from itertools import pairwise
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from pitwatch.errors import UserError
from pitwatch.history.archive import HISTORY_FILE, LAYOUT, WEEK_MS, Archive, State
from pitwatch.history.codec import pack_readings, pack_summaries
from pitwatch.history.columns import (
    HOUR_MS,
    MINUTE_MS,
    Integers,
    Readings,
    Series,
    Summaries,
    joined,
    per_period,
    pick,
    run_starts,
    singly,
)
from pitwatch.history.journal import newest
from pitwatch.history.reader import END_OF_TIME, History

LOCK_FILE = "history.lock"
FULL_BLOCK = 16_384
_SMALL_BLOCK = 512
_READINGS_WORTH_A_SUMMARY = 20
_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")

Bulk = Mapping[tuple[str, str], tuple[ArrayLike, ArrayLike, ArrayLike]]
"""For each (signal, unit): times, values and qualities. One quality may stand for all."""


def add_readings(data_dir: Path, lots: Iterable[Bulk]) -> int:
    """Store readings without raising alarms, whether or not the agent is running.

    Those whose time and value are stored already are left out. Returns how many were new.
    """
    try:
        with locked(data_dir), closing(Writer(data_dir)) as writer, History(data_dir) as history:
            added = sum(_add_lot(writer, history, lot) for lot in lots)
            writer.tidy()
    except sqlite3.Error as error:
        raise UserError(f"{data_dir / HISTORY_FILE}: it cannot be written: {error}") from None
    return added


def _add_lot(writer: "Writer", history: History, lot: Bulk) -> int:
    offered: dict[Series, Readings] = {}
    periods: dict[str, tuple[int, int]] = {}
    for (signal, unit), (ts, value, quality) in lot.items():
        if len(times := np.asarray(ts, np.int64)):
            qualities = np.full(times.shape, quality, np.int64)
            given = joined([Readings(times, np.asarray(value, np.float64), qualities)])
            offered[Series(signal, unit)] = given
            start, end = periods.get(signal, (END_OF_TIME, -END_OF_TIME))
            periods[signal] = min(start, given.ts.item(0)), max(end, given.ts.item(-1) + 1)
    for series, stored in history.one_by_one(periods):
        if series in offered:
            offered[series] = not_among(offered[series], stored)
    with writer.transaction():
        for series, new in offered.items():
            writer.add(series, new, are_live=False)
    return sum(len(new.ts) for new in offered.values())


def not_among(given: Readings, stored: Readings) -> Readings:
    if not len(stored.ts):
        return given

    def content(readings: Readings) -> np.ndarray:
        """Time and value as one complex number, which numpy can sort and search."""
        pairs = np.empty(len(readings.ts), np.complex128)
        pairs.real = readings.ts
        pairs.imag = np.where(np.isfinite(readings.value), readings.value, np.inf)
        return pairs

    known, offered = np.sort(content(stored), kind="stable"), content(given)
    return pick(given, known.take(known.searchsorted(offered), mode="clip") != offered)


@contextmanager
def locked(data_dir: Path) -> Iterator[None]:
    """Waits for any other compaction, import or backup."""
    data_dir.mkdir(parents=True, exist_ok=True)
    with (data_dir / LOCK_FILE).open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def clocks() -> tuple[str, int, int]:
    """Which boot this is, ms since it, and the wall clock."""
    boot = _BOOT_ID.read_text().strip() if _BOOT_ID.exists() else ""
    return boot, time.monotonic_ns() // 1_000_000, time.time_ns() // 1_000_000


class Writer:
    """Only under `locked`."""

    def __init__(self, data_dir: Path) -> None:
        self.archive = archive = Archive(data_dir, "rwc")
        self.sql = sql = archive.sql
        try:
            if archive.is_new:
                sql.execute("PRAGMA page_size = 2048")  # half a page a block is wasted
                sql.execute("PRAGMA auto_vacuum = INCREMENTAL")
            sql.execute("PRAGMA journal_mode = WAL")
            sql.execute("PRAGMA synchronous = FULL")  # the journal's copy is deleted next
            sql.execute("PRAGMA secure_delete = OFF")
            if archive.is_new:
                sql.executescript(LAYOUT)
            self.state = _aged(archive.state())
            self._ids, self._latest = archive.series_ids(), archive.latest()
        except BaseException:
            sql.close()
            raise

    def close(self) -> None:
        self.archive.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Stores `state` too. After a failure the writer must be opened afresh."""
        with self.sql:
            self.sql.execute("BEGIN IMMEDIATE")
            yield
            self.state.revision += 1
            self.sql.execute("REPLACE INTO state VALUES (1, ?)", (msgspec.json.encode(self.state),))

    def tidy(self) -> None:
        """Hand free space back to the file system."""
        self.sql.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE);")

    def add(self, series: Series, arrived: Readings, are_live: bool) -> None:
        if not len(arrived.ts):
            return
        series_id = self._note_latest(series, arrived, are_live)
        readings = joined([arrived])
        for week in _by_week(readings):
            if not are_live:
                self._supersede_hours(series_id, week)
            week = joined([*self._take_unfilled(series_id, week), week])
            for first in range(0, len(week.ts), FULL_BLOCK):
                self._insert(series_id, pick(week, slice(first, first + FULL_BLOCK)))

    def stored(self, series: Series, start_ms: int, end_ms: int) -> Readings:
        return self.archive.readings(self._ids.get(series, 0), start_ms, end_ms)

    def replace_hours(self, series: int, week: int, hours: Summaries, age: int) -> None:
        where = "FROM summaries WHERE series = ? AND week = ?"
        (was,) = self.sql.execute(f"SELECT ifnull(max(age), 0) {where}", (series, week)).fetchone()
        self.sql.execute(f"DELETE {where}", (series, week))
        if len(hours.n):
            self.sql.execute(
                "INSERT INTO summaries VALUES (NULL, ?, ?, ?, ?)",
                (series, week, max(age, was), pack_summaries(hours)),
            )

    def _supersede_hours(self, series: int, readings: Readings) -> None:
        """Purged readings that are imported again must not count twice in an overview."""
        start = int(readings.ts[0])
        for hours in self.archive.hours(series, start, start + 1):
            hour = hours.max_ts // HOUR_MS * HOUR_MS
            offered = readings.ts.searchsorted(hour + HOUR_MS) - readings.ts.searchsorted(hour)
            is_kept = (offered < hours.n) | ~np.isin(hours.max_ts, readings.ts)
            self.replace_hours(series, start // WEEK_MS, pick(hours, is_kept), 0)

    def _note_latest(self, series: Series, arrived: Readings, are_live: bool) -> int:
        if series not in self._ids:
            query = "INSERT INTO series VALUES (NULL, ?, ?, 0, 0, NULL, 0)"
            self._ids[series] = self.sql.execute(query, series).lastrowid or 0
        unit, known = self._latest.get(series.signal, (series.unit, None))
        if reading := newest(arrived, known, are_live):
            if unit != series.unit:
                old = self._ids[Series(series.signal, unit)]
                self.sql.execute("UPDATE series SET is_current = 0 WHERE id = ?", (old,))
            self._latest[series.signal] = series.unit, reading
            self.sql.execute(
                "UPDATE series SET is_current = 1, ts = ?, value = ?, quality = ? WHERE id = ?",
                (*reading, self._ids[series]),
            )
        return self._ids[series]

    def _take_unfilled(self, series: int, new: Readings) -> list[Readings]:
        """Remove and return the week's blocks that `new` is to be merged with.

        Small blocks pack badly, and rewriting large ones wears the flash. So a block is rewritten
        only when that makes it half as large again, or full.
        """
        week_start = int(new.ts[0]) // WEEK_MS * WEEK_MS
        unfilled = self.sql.execute(
            "SELECT id, count FROM blocks INDEXED BY blocks_in_time "
            "WHERE series = ? AND last_ts >= ? AND last_ts < ? AND count < ? ORDER BY id DESC",
            (series, week_start, week_start + WEEK_MS, FULL_BLOCK),
        ).fetchall()
        total, taken = len(new.ts), []
        will_fill = total + sum(count for _, count in unfilled) >= FULL_BLOCK
        for block, count in unfilled:
            if not will_fill and count > max(_SMALL_BLOCK, 2 * total):
                break
            total += count
            taken.append(self.archive.block_readings(block))
            self.sql.execute("DELETE FROM blocks WHERE id = ?", (block,))
        return taken[::-1]

    def _insert(self, series: int, readings: Readings) -> None:
        ts, minutes = readings.ts, None
        if len(ts) > _SMALL_BLOCK and _is_dense(ts):
            minutes = pack_summaries(per_period(singly(readings), MINUTE_MS))
        self.sql.execute(
            "INSERT INTO blocks VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
            (
                series,
                int(ts[0]),
                int(ts[-1]),
                len(ts),
                self.state.age,
                minutes,
                pack_readings(readings),
            ),
        )


def _by_week(readings: Readings) -> list[Readings]:
    ts = readings.ts
    if ts.item(0) // WEEK_MS == ts.item(-1) // WEEK_MS:
        return [readings]
    return [pick(readings, slice(*run)) for run in pairwise([*run_starts(ts // WEEK_MS), len(ts)])]


def _is_dense(ts: Integers) -> bool:
    return len(ts) >= _READINGS_WORTH_A_SUMMARY * len(run_starts(ts // MINUTE_MS))


def _aged(state: State) -> State:
    """The store's age grows only by time that the steady and the wall clock agree has passed."""
    boot, steady, wall = clocks()
    if boot == state.boot and state.wall:
        state.age += max(min(steady - state.steady, wall - state.wall), 0)
    state.boot, state.steady, state.wall = boot, steady, wall
    return state
