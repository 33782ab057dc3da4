"""Which columns of a log hold its times."""

import re
from collections import Counter
from datetime import timezone
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray

from pitwatch.errors import UserError
from pitwatch.inputs.cells import kind_of, listed, plain
from pitwatch.inputs.columns import Column
from pitwatch.inputs.sheets import Sheet
from pitwatch.inputs.zones import fixed_zone

_TIME_NAMES = (
    *("time", "timestamp", "datetime", "date/time", "ts", "time_utc", "time_s", "time_ms", "ts_ms"),
    *("epoch", "epoch_ms", "epoch_s", "timestamp_ms", "unix_time", "t_stamp"),
    *("时间", "数据时间", "采集时间", "监测时间", "记录时间", "日期时间", "时间戳"),
    *("czas", "zeit", "uhrzeit", "zeitstempel", "время", "hora", "heure"),
)
_DATE_NAMES = ("date", "日期", "data", "datum", "дата", "fecha")
_WHOLE_STAMP = re.compile(r"\d{9,}([.,]\d*)?|\d{5}[.,]\d+")  # as an epoch or Excel number
_PARTS = (
    ("year", "年", "rok", "yyyy"),
    ("month", "月", "miesiąc"),
    ("day", "日", "dzień"),
    ("hour", "时", "godzina", "hr", "hh"),
    ("minute", "分", "minuta", "min"),
    ("second", "秒", "sekunda", "sec", "ss"),
)
_ZONE_IN_HEADER = re.compile(r"(?<![a-z])(utc|gmt)(\s*[-+]\d\d?(:?\d\d)?)?(?![a-z])", re.I)


class TimeColumns:
    """One column of stamps, a date and a time, or a year, month, day and so on."""

    def __init__(self, sheet: Sheet, chosen: str | None) -> None:
        if chosen is None:
            self.columns = _detect(sheet)
        else:
            names = [chosen] if sheet.find(chosen) else chosen.split(",")[: len(_PARTS)]
            self.columns = [sheet.require(name) for name in names]
        first = self.columns[0]
        self._date_has_clock = _usual_kind(sheet, first) == "stamp"
        self._date_is_whole = first not in _called(sheet, _PARTS[0]) and (
            len(self.columns) == 2 or self.columns[1:2] == _called(sheet, _PARTS[3])[:1]
        )
        self._clock_is_whole = len(self.columns) == 2 and (
            _usual_kind(sheet, self.columns[1]) != "number"
            or self.columns[1] not in _called(sheet, _PARTS[3])
        )
        # 43200 is a day in 2018 to Excel, but to a logger it may be noon, in seconds.
        in_seconds = re.search(r"(\b|_)(m?s|sec(onds)?|秒)\W*$", plain(first.header), re.I)
        fractions = any(re.search(r"[.,]\d", row[first.position]) for row in sheet.first_rows)
        self.may_be_days = not in_seconds and (fractions or first in _called(sheet, _DATE_NAMES))

    @property
    def stated_zone(self) -> timezone | None:
        """The zone in a header such as "Time (UTC)"."""
        stated = _ZONE_IN_HEADER.search(plain(" ".join(c.header for c in self.columns)))
        return fixed_zone(stated[0]) if stated else None

    def stamps(self, cells: NDArray[np.object_]) -> list[str]:
        parts: list[list[str]] = [cells[:, column.position].tolist() for column in self.columns]
        if len(parts) == 1:
            return parts[0]
        if self._date_has_clock:  # a database writes a date with midnight after it
            parts[0] = [re.sub(r"[T ](00?:00(:00)?[.0]*|12:00:00 AM)$", "", d) for d in parts[0]]
        if self._clock_is_whole:
            # Without its time a row must be unreadable, not midnight.
            return [f"{d} {c.strip() or '?'}" for d, c in zip(*parts, strict=True)]
        layout = "{} {}:{}:{}" if self._date_is_whole else "{}-{}-{} {}:{}:{}"
        pattern = layout.format(*["{}"] * len(parts), *"000")
        stamps = list(map(pattern.format, *(map(str.strip, part) for part in parts)))
        if any("." in part[0] for part in parts[1:]):  # 2026.0, as pandas writes whole numbers
            return [re.sub(r"\.0(?=[-: ]|$)", "", stamp) for stamp in stamps]
        return stamps


def _detect(sheet: Sheet) -> list[Column]:
    kinds = {column: _usual_kind(sheet, column) for column in sheet.columns}
    times, dates = _called(sheet, _TIME_NAMES), _called(sheet, _DATE_NAMES)
    parts = [_called(sheet, names)[:1] for names in _PARTS]
    hour_on, year_on = ([part[0] for part in takewhile(bool, p)] for p in (parts[3:], parts))

    def pick(kind: str) -> list[Column]:
        if by_name := [column for column in times + dates if kinds[column] == kind]:
            return by_name[:1]
        found = [column for column in sheet.columns if kinds[column] == kind]
        if len(found) > 1:
            raise UserError(
                f"{sheet.path}: the columns {listed([c.header for c in found])} all hold times; "
                "choose one with --time-column"
            )
        return found

    for column in times + dates:
        cells = (plain(row[column.position]) for row in sheet.first_rows[:10])
        if kinds[column] == "number" and any(map(_WHOLE_STAMP.fullmatch, cells)):
            return [column]
        if kinds[column] == "stamp" and (column in times or not _only_midnights(sheet, column)):
            return [column]
    stamp = pick("stamp")
    if stamp and not _only_midnights(sheet, stamp[0]):
        return stamp
    clock = pick("clock")
    if len(year_on) > 3 and not clock:
        return year_on
    day = pick("date") or stamp or dates[:1]
    # A bare date is the last choice, since it would put a whole day's readings at midnight.
    found = day + (clock or hour_on or [column for column in times if column not in day][:1])
    if len(year_on) == 3 and not found:
        return year_on
    if not found:
        raise UserError(
            f"{sheet.path}: none of the columns {listed([c.header for c in sheet.columns])} "
            "holds dates and times; name the one that does with --time-column"
        )
    return found


def _called(sheet: Sheet, names: tuple[str, ...]) -> list[Column]:
    return [column for name in names for column in sheet.index.called(name)]


def _usual_kind(sheet: Sheet, column: Column) -> str:
    cells = [row[column.position] for row in sheet.first_rows[:10]]
    kinds = Counter(map(kind_of, filter(str.strip, cells)))
    if kinds["stamp"] and kinds["date"]:  # spreadsheets write midnight as a bare date
        return "stamp"
    del kinds["word"]
    return max(kinds, key=kinds.__getitem__, default="word")


def _only_midnights(sheet: Sheet, column: Column) -> bool:
    clocks = (re.search(r"\d+:\d.*", row[column.position]) for row in sheet.first_rows)
    return all(re.fullmatch(r"[0:. ]+|12:00:00 AM", clock[0]) for clock in clocks if clock)
