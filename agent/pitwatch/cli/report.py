"""`pitwatch report`: a day's or a shift's report, or all those that are due."""

import argparse
import re
import time
from datetime import date, timedelta
from pathlib import Path

from pitwatch.cli.operator_options import add_language_option, chosen_site
from pitwatch.errors import UserError, suggest
from pitwatch.history.archive import require_store
from pitwatch.history.reader import History
from pitwatch.reports.compose import compose
from pitwatch.reports.due import write_due
from pitwatch.reports.files import FORMATS, write_report
from pitwatch.reports.periods import DAY_MS, Period, day_of, file_name, periods_ending, periods_of
from pitwatch.reports.record import read_record
from pitwatch.site.description import Site

_DAYS_AGO = {"today": 0, "yesterday": 1}


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("site", metavar="SITE", help="the site file")
    add("--day", metavar="DATE", help='such as 2027-01-31, or "today" (default: the last finished)')
    add("--shift", metavar="NAME", help="one shift, instead of the whole day")
    add("--out", type=Path, metavar="FILE", help="FILE.html or FILE.xlsx (default: a page, here)")
    add_language_option(parser)
    add("--data-dir", type=Path, metavar="DIR", help="such as a backup (default: the site file's)")
    add("--due", action="store_true", help="write every report still owed, as the agent does")


def run(arguments: argparse.Namespace) -> int:
    site, now = chosen_site(arguments), time.time_ns() // 1_000_000
    site.data_dir = arguments.data_dir or site.data_dir
    if arguments.due:
        if arguments.day or arguments.shift or arguments.out or arguments.language:
            raise UserError(f"{site.path}: --due follows [reports] here, and takes no other option")
        for path in write_due(site, now):
            print(path, flush=True)
        return 0
    period = _chosen_period(site, arguments.day, arguments.shift, now)
    out = arguments.out or Path(file_name(site, period, site.language, "html"))
    file_format = out.suffix.lower().removeprefix(".")
    if file_format not in FORMATS:
        remedy = "; a browser prints the page to PDF" if file_format == "pdf" else ""
        raise UserError(f"{out}: end its name in .html or .xlsx{remedy}")
    require_store(site.data_dir)
    record = read_record(site.data_dir, period.start, period.end)
    with History(site.data_dir) as history:
        report = compose(site, period, record, history, now)
    write_report(report, site.language, file_format, out)
    print(out)
    return 0


def _chosen_period(site: Site, day: str | None, shift: str | None, now: int) -> Period:
    if shift is not None:
        names = {known.name.casefold(): known.name for known in site.reports.shifts}
        if shift.casefold() not in names:
            remedy = suggest(shift, names.values())
            raise UserError(f'{site.path}: [reports] has no shift "{shift}"; {remedy}')
        shift = names[shift.casefold()]
    if day is None:
        periods = list(periods_ending(site, now - 3 * DAY_MS, now))
    else:
        periods = periods_of(site, _date(site, day, now))
    period = [period for period in periods if period.shift == shift][-1]
    if period.start >= now:
        raise UserError(f"{period.key} has not begun at this site; choose an earlier day or shift")
    if period.start == period.end:
        raise UserError(f"{period.key} fell in the hour that daylight saving skipped")
    return period


def _date(site: Site, text: str, now: int) -> date:
    """The year comes first, since 03/04 is March in one country and April in another."""
    if text.lower() in _DAYS_AGO:
        return day_of(site, now) - timedelta(days=_DAYS_AGO[text.lower()])
    match = re.fullmatch(r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?", text.strip())
    try:
        day = date(*map(int, match.groups())) if match else date.fromisoformat(text)
    except ValueError:
        day = date.min
    if not 1970 < day.year < 9999:
        raise UserError(f"--day: {text!r} is no date; write the year first, such as 2027-01-31")
    return day
