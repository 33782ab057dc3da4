"""Days and shifts as spans of epoch ms. Each ends where the next begins, whatever the clocks do."""

from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from itertools import accumulate
from typing import NamedTuple

from pitwatch.site.description import Site

DAY_MS = 86_400_000


class Period(NamedTuple):
    day: date
    """The date on which its day's first shift starts."""
    shift: str | None
    start: int
    end: int

    @property
    def key(self) -> str:
        return f"{self.day}-{self.shift}" if self.shift else str(self.day)


def periods_of(site: Site, day: date) -> list[Period]:
    """The day's shifts, and last the whole day.

    A start that daylight saving repeats is the first of the two; one that it skips moves on by
    the hour that was skipped.
    """
    shifts = site.reports.shifts
    first = shifts[0].start if shifts else time(0)

    def instant(on: date, at: time) -> int:
        return round(datetime.combine(on, at, site.zone).timestamp() * 1000)

    tomorrow = day + timedelta(days=1)
    start, end = instant(day, first), instant(tomorrow, first)
    starts = [instant(tomorrow if s.start < first else day, s.start) for s in shifts]
    edges = [min(edge, end) for edge in accumulate([*starts, end], max)]
    parts = [Period(day, s.name, edges[i], edges[i + 1]) for i, s in enumerate(shifts)]
    return [*parts, Period(day, None, start, end)]


def periods_ending(site: Site, after: int, until: int) -> Iterator[Period]:
    """In order. A shift that daylight saving has squeezed to nothing is left out."""
    day, last = day_of(site, after) - timedelta(days=1), day_of(site, until)
    while day <= last:
        for period in periods_of(site, day):
            if after < period.end <= until and period.start < period.end:
                yield period
        day += timedelta(days=1)


def day_of(site: Site, wall: int) -> date:
    """The working day, which runs past midnight if its first shift starts later than that."""
    day = datetime.fromtimestamp(wall // 1000, site.zone).date()
    return day if periods_of(site, day)[-1].start <= wall else day - timedelta(days=1)


def delay_ms(site: Site) -> int:
    return round(site.reports.delay_s * 1000)


def next_due(site: Site, wall: int) -> int:
    """When the next report should be written."""
    after = wall - delay_ms(site)
    return next(periods_ending(site, after, after + 3 * DAY_MS)).end + delay_ms(site)


def file_name(site: Site, period: Period, language: str, file_format: str) -> str:
    return f"{site.id}-{period.key}.{language}.{file_format}"
