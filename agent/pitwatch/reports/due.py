"""Write each finished shift's and day's report, once.

A ledger in the data folder names the periods that are done, so that reports can be moved to an
archive. A file that exists is never written again, which covers a kill before the ledger's update.
"""

import fcntl
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from pitwatch.csv_output import destination
from pitwatch.disk import sync
from pitwatch.history.reader import History
from pitwatch.reports.compose import compose
from pitwatch.reports.files import write_report
from pitwatch.reports.periods import DAY_MS, Period, delay_ms, file_name, periods_ending
from pitwatch.reports.record import Record, read_record
from pitwatch.site.description import Site

LEDGER_FILE = "reports-written.json"
_LOCK_FILE = "reports.lock"
_HOUR_MS = 3_600_000


class _Done(msgspec.Struct, array_like=True):
    is_shift: bool
    start: int
    end: int
    is_early: bool = False
    """The clock has since been seen well before its end, so a wrong clock had it written."""


class _Ledger(msgspec.Struct):
    since: int
    """A site is owed no reports for the time before it had anything to tell."""
    checked: int
    """When nothing was last owed."""
    done: dict[str, _Done] = {}

    def covers(self, period: Period) -> bool:
        """Shifts that are renamed or moved are not reported all over again."""
        if known := self.done.get(period.key):
            return not known.is_early
        alike = [
            d for d in self.done.values() if d.is_shift == bool(period.shift) and not d.is_early
        ]
        edges = period.start, period.end - 1
        return all(any(done.start <= edge < done.end for done in alike) for edge in edges)

    def note(self, period: Period) -> None:
        self.done[period.key] = _Done(bool(period.shift), period.start, period.end)


def reports_folder(site: Site) -> Path:
    chosen = site.reports.folder
    return site.path.parent / chosen if chosen else site.data_dir / "reports"


def write_due(site: Site, now: int) -> Iterator[Path]:
    """Yields each file as it is written."""
    site.data_dir.mkdir(parents=True, exist_ok=True)
    with (site.data_dir / _LOCK_FILE).open("a") as lock, History(site.data_dir) as history:
        fcntl.flock(lock, fcntl.LOCK_EX)
        folder, path = reports_folder(site), site.data_dir / LEDGER_FILE
        folder.mkdir(parents=True, exist_ok=True)
        _sweep(folder, now)
        ledger = _read_ledger(path) or _Ledger(_first_sign_of_life(site, history, now), now)
        ledger.since = min(ledger.since, now)
        for done in ledger.done.values():
            done.is_early |= now < done.end - _HOUR_MS
        _save(ledger, path)
        if owed := _owed(site, ledger, now):
            record = read_record(site.data_dir, min(p.start for p in owed), owed[-1].end)
            for period in owed:
                is_early = period.key in ledger.done
                yield from _write(site, period, record, history, now, is_early)
                ledger.note(period)
                _save(ledger, path)
        ledger.checked = now
        _save(ledger, path)


def _owed(site: Site, ledger: _Ledger, now: int) -> list[Period]:
    """The recent ones, and those under way when the agent last ran, however long ago that was."""
    until = now - delay_ms(site)
    recent = periods_ending(site, until - site.reports.catch_up_days * DAY_MS, until)
    last_seen = ledger.checked - delay_ms(site)
    broken_off = periods_ending(site, last_seen, min(last_seen + 2 * DAY_MS, until))
    periods = {p for p in (*broken_off, *recent) if p.end > ledger.since and not ledger.covers(p)}
    return sorted(periods, key=lambda period: (period.end, not period.shift))


def _first_sign_of_life(site: Site, history: History, now: int) -> int:
    """Of the days that may be caught up, so that one misdated reading does not bring them all."""
    start = now - (site.reports.catch_up_days + 1) * DAY_MS
    stretches = history.stretches(history.signals())
    events = read_record(site.data_dir, start, now).events
    times = [first for first, last, _ in stretches if last >= start]
    return min([*times, *(step.at for step in events), now])


def _write(
    site: Site, period: Period, record: Record, history: History, now: int, is_early: bool
) -> Iterator[Path]:
    folder, report = reports_folder(site), None
    for language in dict.fromkeys(site.reports.languages or [site.language]):
        for file_format in site.reports.formats:
            out = folder / file_name(site, period, language, file_format)
            set_aside = out.with_suffix(f".early{out.suffix}")
            if is_early and out.exists() and not set_aside.exists():
                out.rename(set_aside)
            if not out.exists():
                report = report or compose(site, period, record, history, now)
                write_report(report, language, file_format, out)
                yield out
    sync(folder)  # the files must outlast a power cut before the ledger says that they do


def _sweep(folder: Path, now: int) -> None:
    """Drafts that a killed run has left behind."""
    for draft in folder.glob(".pitwatch-*.part"):
        with suppress(FileNotFoundError):
            if now - draft.stat().st_mtime * 1000 > _HOUR_MS:
                draft.unlink()


def _read_ledger(path: Path) -> _Ledger | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=_Ledger)
    except (FileNotFoundError, ValueError):
        return None


def _save(ledger: _Ledger, path: Path) -> None:
    with destination(path) as stream:
        stream.buffer.write(msgspec.json.encode(ledger))
