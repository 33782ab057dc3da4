"""The live journal, as arrays. Every query is short, or the agent's WAL would keep growing."""

import logging
import sqlite3
import zlib
from collections.abc import Collection, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from pitwatch.history.archive import Bookmark
from pitwatch.history.columns import Reading, Readings, Series, run_starts
from pitwatch.inputs.readings import HISTORY, LATE
from pitwatch.store.database import DATABASE_FILE, FORMAT_VERSION, connect, format_of

log = logging.getLogger(__name__)
Records = NDArray[np.void]
RECORD = np.dtype(
    [("series", "<u4"), ("ts", "<i8"), ("value", "<f8"), ("sent", "u1"), ("quality", "<u4")]
)
_BYTES_A_QUERY = 4 << 20


def open_live(folder: Path, mode: str = "ro") -> sqlite3.Connection | None:
    """The agent's database, if it has made one."""
    path = folder / DATABASE_FILE
    if not path.exists():
        return None
    sql, version = connect(path, mode), 0
    try:
        version = format_of(sql, path, FORMAT_VERSION)
    finally:
        if not version:
            sql.close()
    return sql if version else None


class Journal:
    def __init__(self, sql: sqlite3.Connection) -> None:
        self.sql = sql
        self.damaged_blocks = 0
        self.series: list[Series] = []
        """What the `series` numbers of the records that `read` gives stand for."""
        self._numbers: dict[Series, int] = {}
        self._catalogues: dict[int, NDArray[np.uint32]] = {}

    def last_row(self) -> int:
        return int(self.sql.execute("SELECT ifnull(max(id), 0) FROM journal").fetchone()[0])

    def bookmark(self, row: int) -> Bookmark | None:
        found = self.sql.execute(
            "SELECT received, records FROM journal WHERE id = ?", (row,)
        ).fetchone()
        return Bookmark(row, zlib.crc32(found[1], found[0] & 0xFFFFFFFF)) if found else None

    def holds(self, bookmark: Bookmark) -> bool:
        """Rows are deleted oldest first, so then it holds every later row too."""
        return not bookmark.row or self.bookmark(bookmark.row) == bookmark

    def read(self, after: int, until: int) -> Iterator[tuple[int, Records]]:
        """Records in order of arrival, each lot with its last row."""
        while rows := self._rows(after, until):
            for catalogue, run in groupby(rows, lambda row: row[1]):
                ids, _, blobs = zip(*run, strict=True)
                whole = [blob for blob in blobs if len(blob) % RECORD.itemsize == 0]
                records = np.frombuffer(bytearray().join(whole), RECORD)
                numbers = self._catalogue(catalogue)
                is_named = records["series"] < len(numbers)
                if len(whole) < len(blobs) or not is_named.all():
                    log.warning("Damaged journal records are left out, up to row %d", ids[-1])
                    self.damaged_blocks += 1
                    records = records[is_named]
                records["series"] = numbers[records["series"]]
                after = ids[-1]
                yield after, records

    def by_series(
        self, lots: list[Records], wanted: Collection[Series] | None = None
    ) -> dict[Series, Readings]:
        """Each series' readings in order of arrival; the series heard last comes last."""
        if lots and wanted is not None:
            is_wanted = np.zeros(len(self.series), bool)
            is_wanted[[self._numbers[series] for series in wanted if series in self._numbers]] = (
                True
            )
            lots = [lot.compress(is_wanted.take(lot["series"])) for lot in lots]
        if not lots:
            return {}

        def column(name: str, kind: Any) -> Any:
            return np.concatenate([lot[name] for lot in lots], dtype=kind, casting="unsafe")

        numbers = column("series", np.min_scalar_type(len(self.series)))
        order = numbers.argsort(kind="stable")
        ts, quality = column("ts", np.int64)[order], column("quality", np.int64)[order]
        value, numbers = column("value", np.float64)[order], numbers[order]
        starts = run_starts(numbers).tolist()
        runs = zip(starts, [*starts[1:], len(order)], strict=False)
        return {
            self.series[numbers[a]]: Readings(ts[a:b], value[a:b], quality[a:b])
            for a, b in sorted(runs, key=lambda run: order[run[1] - 1])
        }

    def last_of_each(self, records: Records) -> Iterator[tuple[Series, Reading]]:
        """What `newest` would choose of each series, for all at once, in order of arrival."""
        numbers, is_live = records["series"], records["quality"] & (LATE | HISTORY) == 0
        live, past = is_live.nonzero()[0], (~is_live).nonzero()[0][::-1]
        by_merit = np.append(past[records["ts"][past].argsort(kind="stable")], live)
        best = np.full(len(self.series), -1)
        np.maximum.at(best, numbers[by_merit], np.arange(len(by_merit)))
        chosen = records[np.sort(by_merit[best[best >= 0]])]
        readings = map(Reading, *(chosen[name].tolist() for name in Reading._fields))
        return zip(map(self.series.__getitem__, chosen["series"].tolist()), readings, strict=True)

    def _rows(self, after: int, until: int) -> list[tuple[int, int, bytes]]:
        rows, size = [], 0
        cursor = self.sql.execute(
            "SELECT id, catalogue, records FROM journal WHERE id > ? AND id <= ? ORDER BY id",
            (after, until),
        )
        for row in cursor:
            rows.append(row)
            if (size := size + len(row[2]) + 200) >= _BYTES_A_QUERY:
                break
        cursor.close()
        return rows

    def _catalogue(self, id_: int) -> NDArray[np.uint32]:
        if id_ not in self._catalogues:
            query = "SELECT signals FROM catalogues WHERE id = ?"
            (listed,) = self.sql.execute(query, (id_,)).fetchone()
            numbers = [
                self._numbers.setdefault(series, len(self._numbers))
                for series in msgspec.json.decode(listed, type=list[Series])
            ]
            self.series = list(self._numbers)
            self._catalogues[id_] = np.array(numbers, np.uint32)
        return self._catalogues[id_]


def newest(arrived: Readings, known: Reading | None, are_live: bool = True) -> Reading | None:
    """The reading that takes the place of `known` as its signal's last, if any does.

    Among live readings that is the last to arrive, so a stamp far in the future does not stick.
    """
    index = len(arrived.ts) - 1
    if not are_live or arrived.quality[index] & (LATE | HISTORY):
        live = (arrived.quality & (LATE | HISTORY) == 0).nonzero()[0]
        if are_live and len(live):
            index = int(live[-1])
        else:
            index = int(arrived.ts.argmax())
            if known and known.ts >= arrived.ts[index]:
                return None
    return Reading(arrived.ts.item(index), arrived.value.item(index), arrived.quality.item(index))
