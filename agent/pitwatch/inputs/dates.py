"""The date in a time stamp, and the order of day and month that its file uses."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date, datetime
from functools import cached_property

from pitwatch.inputs.cells import MONTH, plain, quoted

EXCEL_DAY_OF_1970 = 25_569
EXCEL_DAYS = range(32_874, 73_051)  # 1990 to 2099; a smaller number is likelier a running count
_ORDERS = ("dmy", "mdy", "ymd")
_NUMERIC = re.compile(r"(\d{1,4})([-/.年]) ?(\d\d?)(?:\2|月) ?(\d{1,4})[日.]?")
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_WORDED = re.compile(
    rf"(?:[a-z]{{3,9}},? +)?(?:{_DAY}[-./ ]*{MONTH}|{MONTH}[-./ ]+{_DAY})[-.,/ ]+(?:\d\d){{1,2}}",
    re.I,
)


class DateOrderError(Exception):
    """The order of day and month is unknown, or a date goes against it."""


class DateReader:
    """Reads one file's dates. "03/04/2026" goes by whichever other date settles the order."""

    def __init__(self, order: str | None, all_dates: Callable[[], Iterable[str]]) -> None:
        self._chosen = order
        self._all_dates = all_dates
        self._known: dict[str, int | None] = {}

    def day(self, text: str) -> int | None:
        """Days since 1970, or None if this is no date."""
        if text not in self._known:
            found = self._date(text)
            self._known[text] = (found - date(1970, 1, 1)).days if found else None
        return self._known[text]

    def _date(self, text: str) -> date | None:
        meanings = _meanings(text, dots_mean_day_first=not self._chosen)
        if not isinstance(meanings, dict):
            return meanings
        orders = [self._chosen] if self._chosen else self._orders_in_file
        dates = {meanings[order]: order for order in reversed(orders) if order in meanings}
        if len(dates) > 1:
            choices = " or ".join(
                f"--date-order {order} ({day.day} {day:%B %Y})"
                for day, order in reversed(dates.items())
            )
            raise DateOrderError(
                f"no date in the file shows the order of day and month in {quoted(text)}; "
                f"add {choices}"
            )
        if meanings and not dates:
            source = "--date-order gives" if self._chosen else "the file's other dates have"
            raise DateOrderError(
                f"{quoted(text)} does not fit the order {' or '.join(orders)} that {source}; "
                "write all the dates in one way"
            )
        return next(iter(dates), None)

    @cached_property
    def _orders_in_file(self) -> list[str]:
        orders: list[str] = []
        for text in self._all_dates():
            meanings = _meanings(text, dots_mean_day_first=True)
            if isinstance(meanings, dict):
                # A date that fits no order left is reported when its own row is read.
                orders = [order for order in orders or _ORDERS if order in meanings] or orders
                if len(orders) == 1:
                    break
        return orders


def _meanings(written: str, *, dots_mean_day_first: bool) -> date | dict[str, date] | None:
    """The date; or, where that depends on the order, the date under each order that fits."""
    text = plain(written)
    if numeric := _NUMERIC.fullmatch(text):
        first, mark, second, third = numeric.groups()
        if len(first) == 4 or mark == "年":
            return _valid(first, second, third)
        orders = ("dmy",) if mark == "." and dots_mean_day_first else _ORDERS
        parts = first, second, third
        dates = {order: _valid(*(parts[order.index(part)] for part in "ymd")) for order in orders}
        return {order: day for order, day in dates.items() if day}
    if re.fullmatch(r"(19|20)\d{6}", text):
        return _valid(text[:4], text[4:6], text[6:])
    if re.fullmatch(r"\d{5}", text) and int(text) in EXCEL_DAYS:
        return date.fromordinal(date(1970, 1, 1).toordinal() + int(text) - EXCEL_DAY_OF_1970)
    if _WORDED.fullmatch(text):
        from dateutil.parser import parse

        with suppress(ValueError, OverflowError):
            # The default year is out of range, so a date that lacks its year is refused.
            found = parse(text, dayfirst=True, default=datetime.min)  # noqa: DTZ901
            return _valid(str(found.year), str(found.month), str(found.day))
    return None


def _valid(year: str, month: str, day: str) -> date | None:
    with suppress(ValueError):
        number = int(year) + (0 if len(year) != 2 else 2000 if int(year) < 70 else 1900)
        if 1970 <= number < 2200 and len(day) <= 2:
            return date(number, int(month), int(day))
    return None
