"""Which columns of a log hold its times."""

import re
from collections import Counter
from datetime import timezone

import numpy as np
from numpy.typing import NDArray

from pitwatch.errors import UserError
from pitwatch.inputs.cells import kind_of, listed, plain
from pitwatch.inputs.columns import Column
from pitwatch.inputs.sheets import Sheet
from pitwatch.inputs.zones import fixed_zone

_NAMES = (
    *("time", "timestamp", "datetime", "date/time", "ts", "time_utc", "time_ms", "ts_ms"),
    *("epoch", "epoch_ms", "epoch_s", "timestamp_ms", "unix_time", "t_stamp"),
    *("时间", "数据时间", "采集时间", "监测时间", "记录时间", "日期时间", "时间戳"),
    *("czas", "zeit", "zeitstempel", "время", "date", "日期", "data", "datum", "дата"),
)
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
        self._date_has_clock = _usual_kind(sheet, self.columns[0]) == "stamp"

    @property
    def stated_zone(self) -> timezone | None:
        """The zone in a header such as "Time (UTC)"."""
        stated = _ZONE_IN_HEADER.search(plain(" ".join(c.header for c in self.columns)))
        return fixed_zone(stated[0]) if stated else None

    def stamps(self, cells: NDArray[np.object_]) -> list[str]:
        parts: list[list[str]] = [cells[:, column.position].tolist() for column in self.columns]
        if len(parts) == 1:
            return parts[0]
        if len(parts) == 2:
            dates, clocks = parts
            if self._date_has_clock:  # a database writes a date with midnight after it
                dates = [re.sub(r"[T ](00?:00(:00)?[.0]*|12:00:00 AM)$", "", d) for d in dates]
            # Without its time a row must be unreadable, not midnight.
            return [f"{d} {c.strip() or '?'}" for d, c in zip(dates, clocks, strict=True)]
        pattern = "{}-{}-{} {}:{}:{}".format(*["{}"] * len(parts), *"000")
        stamps = list(map(pattern.format, *(map(str.strip, part) for part in parts)))
        return [re.sub(r"\.0+(?=[-: ])", "", s) for s in stamps] if "." in stamps[0] else stamps


def _detect(sheet: Sheet) -> list[Column]:
    kinds = {column: _usual_kind(sheet, column) for column in sheet.columns}
    named = [column for name in _NAMES for column in sheet.index.called(name)]

    def pick(kind: str) -> list[Column]:
        if by_name := [column for column in named if kinds[column] == kind]:
            return by_name[:1]
        found = [column for column in sheet.columns if kinds[column] == kind]
        if len(found) > 1:
            raise UserError(
                f"{sheet.path}: the columns {listed([c.header for c in found])} all hold times; "
                "choose one with --time-column"
            )
        return found

    first = named[0] if named else None
    if first and kinds[first] == "stamp" and "clock" not in kinds.values():
        return [first]
    if (first is None or kinds[first] != "stamp" or _only_midnights(sheet, first)) and (
        clock := pick("clock")
    ):
        day = pick("date") or [c for c in named if kinds[c] in ("stamp", "number")][:1]
        if day := day or pick("stamp"):
            return day + clock if _only_midnights(sheet, day[0]) else day
    parts = []
    for names in _PARTS:
        if not (part := sheet.find(*names)):
            break
        parts.append(part)
    # A bare date is the last choice, since it would put a whole day's readings at midnight.
    if first and kinds[first] in ("stamp", "number") and len(parts) < 4 and not pick("date"):
        return [first]
    found = pick("stamp") or (parts if len(parts) >= 3 else [])
    if not found and (day := pick("date")):
        hour = sheet.find(*_PARTS[3])
        others = [column for column in (*named, hour) if column and column != day[0]]
        found = day + others[:1]
    if not (found := found or named[:1]):
        raise UserError(
            f"{sheet.path}: none of the columns {listed([c.header for c in sheet.columns])} "
            "holds dates and times; name the one that does with --time-column"
        )
    return found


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
