"""Read a site's history: compacted blocks and the live journal as one.

It writes nothing, and is safe beside the running agent and on a backup. A period runs from
`start_ms` up to, but not including, `end_ms`.
"""

import sqlite3
import threading
from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Self

import numpy as np

from pitwatch.alarms.events import Event
from pitwatch.errors import UserError
from pitwatch.history.archive import HISTORY_FILE, WEEK_MS, Archive, Bookmark, State
from pitwatch.history.columns import NO_READINGS, Reading, Readings, Series, Summaries, joined
from pitwatch.history.events import LAST_SEQ, Choice, EventSearch, seq_ranges
from pitwatch.history.journal import RECORD, Journal, Records, open_live
from pitwatch.history.overview import Buckets, Overview, bucket_edges
from pitwatch.inputs.readings import HISTORY, LATE, LATEST_TS
from pitwatch.store.database import DATABASE_FILE
from pitwatch.units import Conversion, UnitError, conversion

__all__ = ["END_OF_TIME", "History", "Overview", "Reading", "Readings", "Series"]

END_OF_TIME = LATEST_TS + 1
_SMALL_LOT = 50_000


class History:
    """Keep one open: each call then reads only what has been journalled since the last.

    Threads may share one, and take turns. A folder with no store yet is an empty history.
    Where a signal's unit has been changed, values are given in its last unit, and those that
    cannot be converted are left out; `as_received` alone converts nothing.
    """

    def __init__(self, data_dir: Path) -> None:
        self._folder = data_dir
        self._turn = threading.RLock()
        self._files: object = None
        self._archive: Archive | None = None
        self._journal: Journal | None = None
        self._revision: int | None = None
        self._read_until = 0
        self._backlog: dict[Series, Readings] = {}
        """What the journal held at first sight, which is sorted out only once."""
        self._tail: list[Records] = []
        self._series: dict[str, dict[str, int | None]] = {}
        """Each signal's units, with their series' ids where the archive has them."""
        self._units: dict[str, str] = {}
        self._latest: dict[str, Reading] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._turn:
            if self._archive:
                self._archive.close()
            if self._journal:
                self._journal.sql.close()
            self._archive = self._journal = self._revision = None

    def signals(self) -> dict[str, str]:
        """Every signal that has been stored, with its last unit."""
        with self._snapshot():
            return dict(self._units)

    def series(self) -> list[Series]:
        with self._snapshot():
            return [Series(id_, unit) for id_, units in self._series.items() for unit in units]

    def latest(self) -> dict[str, Reading]:
        with self._snapshot():
            return dict(self._latest)

    def readings(
        self, signal: str, start_ms: int = 0, end_ms: int = END_OF_TIME, unit: str | None = None
    ) -> Readings:
        """In time order, whatever their quality."""
        with self._turn:
            parts = [
                found._replace(value=found.value * change.scale + change.offset)
                if change != Conversion()
                else found
                for series, found in self.as_received([signal], start_ms, end_ms).items()
                if (change := self._conversion(series, unit))
            ]
        return joined(parts or [NO_READINGS])

    def as_received(
        self, signals: Iterable[str], start_ms: int, end_ms: int
    ) -> dict[Series, Readings]:
        """Readings in time order, under the unit that their signal had then."""
        return dict(self.one_by_one(dict.fromkeys(signals, (start_ms, end_ms))))

    def one_by_one(
        self, periods: Mapping[str, tuple[int, int]]
    ) -> Generator[tuple[Series, Readings], None, None]:
        """`as_received`, for more than memory holds. Other threads wait until it is used up."""
        with self._snapshot() as archive:
            for series, series_id, recent in self._sources(periods):
                period = periods[series.signal]
                parts = [archive.readings(series_id, *period)] if series_id else []
                if len(recent.ts):
                    parts.append(recent.between(*period))
                readings = joined(parts or [NO_READINGS])
                if len(readings.ts):
                    yield series, readings

    def stretches(self, signals: Iterable[str]) -> list[tuple[int, int, int]]:
        """Where their readings lie: (first time, last time, how many). Stretches may overlap."""
        found: list[tuple[int, int, int]] = []
        with self._snapshot() as archive:
            for _, series_id, (ts, _, _) in self._sources(signals):
                found += archive.sql.execute(
                    "SELECT first_ts, last_ts, count FROM blocks WHERE series = ?", (series_id,)
                )
                while len(ts):
                    count = int(ts.searchsorted(ts[0] + WEEK_MS))
                    found.append((int(ts[0]), int(ts[count - 1]), count))
                    ts = ts[count:]
        return sorted(found)

    def overview(self, signal: str, start_ms: int, end_ms: int, buckets: int) -> Overview:
        return self.overviews([signal], start_ms, end_ms, buckets)[signal]

    def overviews(
        self, signals: Iterable[str], start_ms: int, end_ms: int, buckets: int
    ) -> dict[str, Overview]:
        """Quickest with buckets of a minute or more, and a period of whole minutes.

        Where readings have been purged, each hour counts in the bucket that holds its peak.
        """
        grid = Buckets(bucket_edges(start_ms, end_ms, buckets))
        signals, found = list(signals), {}
        with self._snapshot() as archive:
            sources = defaultdict(list)
            for source in self._sources(signals):
                sources[source[0].signal].append(source)
            for signal in signals:
                parts: list[Summaries] = []
                for series, series_id, recent in sources[signal]:
                    if change := self._conversion(series, None):
                        own = list(grid.stored(archive, series_id)) if series_id else []
                        if len(recent.ts):
                            own.append(grid.of_readings(recent))
                        parts += (_converted(part, change) for part in own)
                found[signal] = grid.fill(parts)
        return found

    def events(
        self,
        start_ms: int | None = None,
        end_ms: int | None = None,
        *,
        after_seq: int = 0,
        before_seq: int = LAST_SEQ,
        alarm: Choice = None,
        signal: Choice = None,
        type: Choice = None,
        kind: Choice = None,
        level: Choice = None,
        text: str | None = None,
        limit: int | None = 100,
    ) -> list[Event]:
        """Newest first. The period is of the events' `time`; a field takes one word or several.

        `text` is looked for in the messages, the alarm, the signal, and who and why.
        """
        search = EventSearch(
            start_ms, end_ms, text, alarm=alarm, signal=signal, type=type, kind=kind, level=level
        )
        with self._opened() as archive:
            ranges = [
                (max(first, after_seq + 1), min(last, before_seq - 1))
                for first, last in seq_ranges(archive.sql, start_ms, end_ms)
            ]
            return search.run(self._journal.sql, ranges, limit) if self._journal else []

    def _sources(self, signals: Iterable[str]) -> Iterator[tuple[Series, int | None, Readings]]:
        """Each series, with its id in the archive and its readings that are not there yet."""
        ids = {
            Series(signal, unit): series_id
            for signal in signals
            for unit, series_id in self._series.get(signal, {}).items()
        }
        since = self._journal.by_series(self._tail, ids) if self._journal else {}
        for series, series_id in ids.items():
            parts = [found[series] for found in (self._backlog, since) if series in found]
            yield series, series_id, joined(parts) if parts else NO_READINGS

    def _conversion(self, series: Series, unit: str | None) -> Conversion | None:
        with suppress(UnitError):
            return conversion(series.unit, self._units[series.signal] if unit is None else unit)
        return None

    @contextmanager
    def _opened(self) -> Iterator[Archive]:
        with self._turn:
            try:
                files = [_identity(self._folder / name) for name in (HISTORY_FILE, DATABASE_FILE)]
                archive = self._archive
                is_unborn = (files[0] and archive and archive.is_new) or (
                    files[1] and not self._journal
                )
                if archive is None or files != self._files or is_unborn:
                    self.close()
                    self._files = files
                    self._archive = archive = Archive(self._folder)
                    live = open_live(self._folder)
                    self._journal = Journal(live) if live else None
                with archive.sql:
                    archive.sql.execute("BEGIN")
                    yield archive
            except sqlite3.Error as error:
                self.close()
                raise UserError(f"{self._folder}: the store cannot be read: {error}") from None

    @contextmanager
    def _snapshot(self) -> Iterator[Archive]:
        """The archive at one moment, with the journal's rows that follow it in memory."""
        while True:
            with self._opened() as archive:
                if self._catch_up(archive, archive.state()):
                    yield archive
                    return

    def _catch_up(self, archive: Archive, state: State) -> bool:
        """False if compaction has overtaken this view of the archive."""
        journal, bookmark = self._journal, state.bookmark
        if state.revision != self._revision:
            self._start_over(archive, state)
        if journal is None:
            return True
        self._read_tail(journal)
        if bookmark.row and journal.holds(bookmark):
            return True
        # Rows may have been deleted under us, unless the bookmark still stands where it did.
        if _present_bookmark(self._folder) != bookmark:
            self._revision = None
            return False
        return True

    def _start_over(self, archive: Archive, state: State) -> None:
        self._revision, self._backlog, self._tail, self._series = state.revision, {}, [], {}
        is_same_journal = self._journal and self._journal.holds(state.bookmark)
        self._read_until = state.bookmark.row if is_same_journal else 0
        for (signal, unit), series_id in archive.series_ids().items():
            self._series.setdefault(signal, {})[unit] = series_id
        latest = archive.latest()
        self._units = {signal: unit for signal, (unit, _) in latest.items()}
        self._latest = {signal: reading for signal, (_, reading) in latest.items()}

    def _read_tail(self, journal: Journal) -> None:
        lots = list(journal.read(self._read_until, journal.last_row()))
        if not lots:
            return
        self._read_until = lots[-1][0]
        arrivals = [records for _, records in lots]
        for records in arrivals:
            self._note_latest(journal, records)
        if not self._backlog:
            self._backlog = journal.by_series(arrivals)
            return
        for records in arrivals:
            # Polling brings many small lots, which would make every later query slow.
            while self._tail and len(self._tail[-1]) <= 2 * len(records) < _SMALL_LOT:
                records = np.frombuffer(self._tail.pop().tobytes() + records.tobytes(), RECORD)
            self._tail.append(records)

    def _note_latest(self, journal: Journal, records: Records) -> None:
        for (signal, unit), last in journal.last_of_each(records):
            if unit not in self._series.get(signal, ()):
                self._series.setdefault(signal, {})[unit] = None
            known = self._latest.get(signal)
            if not (last.quality & (LATE | HISTORY) and known and known.ts >= last.ts):
                self._latest[signal], self._units[signal] = last, unit


def _present_bookmark(folder: Path) -> Bookmark:
    with closing(Archive(folder)) as archive:
        return archive.state().bookmark


def _converted(part: Summaries, change: Conversion) -> Summaries:
    if change == Conversion():
        return part
    return Summaries(*part[:3], *(values * change.scale + change.offset for values in part[3:]))


def _identity(path: Path) -> int | None:
    """A corrupt file is set aside, and another takes its name."""
    try:
        return path.stat().st_ino
    except FileNotFoundError:
        return None
