"""`pitwatch export`: history as CSV or Parquet, in time order. The agent may be running."""

import argparse
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from fnmatch import filter as matching
from pathlib import Path

from pitwatch.cli.terminal import progress_bar, warn
from pitwatch.csv_output import destination
from pitwatch.errors import UserError, suggest
from pitwatch.history.archive import require_store
from pitwatch.history.export import Piece, csv_lines, pieces, write_parquet
from pitwatch.history.reader import END_OF_TIME, History
from pitwatch.inputs.cells import listed, quoted
from pitwatch.site.description import Site
from pitwatch.site.load import load_site


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("site", type=Path, metavar="SITE", help="the site file")
    add("--out", type=Path, metavar="FILE", help=".csv or .parquet (default: standard output)")
    add("--signal", action="append", metavar="ID", help='repeatable; "G3.*" picks several')
    add("--from", dest="start", metavar="TIME", help='such as 2027-01-31 or "2027-01-31 08:00"')
    add("--to", dest="end", metavar="TIME", help="up to that time, or to the end of that day")
    add("--data-dir", type=Path, metavar="FOLDER", help="a backup to read instead of the store")


def run(arguments: argparse.Namespace) -> int:
    site, out = load_site(arguments.site), arguments.out
    data_dir = arguments.data_dir or site.data_dir
    suffix = out.suffix.casefold() if out else ""
    if suffix not in ("", ".csv", ".txt", ".parquet"):
        raise UserError(f"{out}: export writes CSV or Parquet; end the name in .csv or .parquet")
    start = _instant("--from", arguments.start, site) if arguments.start else -END_OF_TIME
    end = _instant("--to", arguments.end, site) if arguments.end else END_OF_TIME
    if end <= start:
        raise UserError("--to must be later than --from")
    require_store(data_dir)
    with History(data_dir) as history:
        units = Counter(series.signal for series in history.series())
        signals = _chosen(arguments.signal, list(dict.fromkeys([*site.signals, *units])))
        table = _watched(pieces(history, signals, start, end), is_shown=bool(out))
        if suffix == ".parquet":
            write_parquet(table, site.zone, out)
            return 0
        if changed := [signal for signal in signals if units[signal] > 1]:
            warn(f"A unit column is added, since the unit was changed of: {listed(changed, 10)}")
        with destination(out) as stream:
            stream.write("time,signal,value,quality" + (",unit\n" if changed else "\n"))
            stream.writelines(csv_lines(table, site.zone, with_unit=bool(changed)))
    return 0


def _instant(option: str, text: str, site: Site) -> int:
    with suppress(ValueError, OverflowError):
        day = date.fromisoformat(text) + timedelta(days=option == "--to")
        return round(datetime.combine(day, time(), site.zone).timestamp() * 1000)
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise UserError(
            f'{option}: {quoted(text)} is not a time; write 2027-01-31 or "2027-01-31 08:00"'
        ) from None
    return round(moment.replace(tzinfo=moment.tzinfo or site.zone).timestamp() * 1000)


def _chosen(patterns: list[str] | None, known: list[str]) -> list[str]:
    chosen: list[str] = []
    for pattern in ",".join(patterns).split(",") if patterns else ["*"]:
        if not (found := matching(known, pattern.strip())) and patterns:
            raise UserError(f"--signal: there is no {quoted(pattern)}; {suggest(pattern, known)}")
        chosen += found
    return list(dict.fromkeys(chosen))


def _watched(table: Iterable[Piece], is_shown: bool) -> Iterator[Piece]:
    is_empty = True
    with progress_bar("Exporting", is_shown) as progress:
        for piece in table:
            is_empty = False
            yield piece
            progress(piece.progress)
    if is_empty:
        warn("History has no readings of those signals in that period")
