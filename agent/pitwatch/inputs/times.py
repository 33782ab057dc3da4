"""Time stamps to milliseconds, a block at a time.

Parsing stamps one by one would take longer than all the rest of a replay. But a file has few
shapes, such as `0000/0/00 0:00`, and within a shape every field stands at a fixed place. So each
shape is examined once, numpy reads its digits, and only the distinct dates are parsed as text.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pitwatch.inputs.cells import plain
from pitwatch.inputs.dates import EXCEL_DAY_OF_1970, EXCEL_DAYS, DateOrderError, DateReader
from pitwatch.inputs.options import FileOptions
from pitwatch.inputs.sheets import CellError

Integers = NDArray[np.int64]
UNREADABLE = -(2**62)
DAY_MS = 86_400_000
_LONGEST_STAMP = 64
_ZONE = r"(?P<zone> ?(?:Z|UTC|GMT)?(?P<sign>[-+])(?P<zh>00?)(?::?(?P<zm>00))?| ?(?:Z|UTC|GMT))?"
# These match shapes, in which every digit is a 0.
_CLOCKS = (
    re.compile(
        r"(?P<before>[上下]午)? ?(?<![0:])(?P<hour>00?)[:：时](?P<minute>00?)"
        r"(?:[:：分](?P<second>00?)(?:(?:[.,]|:(?=000))(?P<fraction>0+))?秒?|分)?"
        rf"(?: ?(?P<after>[AP]\.?M\.?))?{_ZONE}(?=,? |$)",
        re.I,
    ),
    re.compile(
        r"(?:(?<=^0{8})[T _]?|(?<=^0000-00-00)[T _])(?P<hour>00)(?P<minute>00)"
        rf"(?:(?P<second>00)(?:[.,]?(?P<fraction>000+))?)?{_ZONE}$"
    ),
)
_COUNT = re.compile(r"(0{1,19})(?:[.,](0*))?")
_EPOCH_DIGITS = {9: 3, 10: 3, 13: 0, 16: -3, 19: -6}  # digits written: power of ten to reach ms
_EPOCH_MS = range(631_152_000_000, 4_102_444_800_000)  # 1990 to 2099


class Stamps(NamedTuple):
    ms: Integers  # since 1970 on the clock of the stamp, or UNREADABLE
    is_utc: NDArray[np.bool_]  # the stamp gave its offset, which has been taken off


class TimeReader:
    def __init__(
        self,
        options: FileOptions,
        all_stamps: Callable[[], Iterable[list[str]]],
        *,
        may_be_days: bool,
    ) -> None:
        self._format = options.time_format
        self._may_be_days = may_be_days
        self._dates = DateReader(options.date_order, lambda: _dates_in(all_stamps()))

    def read(self, cells: list[str]) -> Stamps:
        stamps = Stamps(np.full(len(cells), UNREADABLE), np.zeros(len(cells), bool))
        if self._format and "%" in self._format:
            read = {cell: _by_pattern(cell, self._format) for cell in set(cells)}
            stamps.ms[:], stamps.is_utc[:] = zip(*map(read.__getitem__, cells), strict=True)
            return stamps
        for shape, rows, codes in _by_shape(cells):
            try:
                stamps.ms[rows], stamps.is_utc[rows] = self._read_shape(shape, codes)
            except CellError as error:
                raise CellError(int(rows[error.position]), str(error)) from None
        return stamps

    def _read_shape(self, shape: str, codes: NDArray[np.uint32]) -> tuple[Integers, bool]:
        count = _COUNT.fullmatch(shape.strip())
        if count and (self._format or len(count[1]) not in (8, 12, 14, 17)):
            unit = self._format
            if not unit and len(count[1]) == 5 and self._may_be_days:
                unit = "excel"
            return _counted(shape, codes, unit)
        clock, texts, which = _split(shape, codes)
        days = []
        for index, text in enumerate(texts):
            try:
                days.append(self._dates.day(text))
            except DateOrderError as error:
                raise CellError(int(np.argmax(which == index)), str(error)) from None
        ms = np.array([UNREADABLE if day is None else day * DAY_MS for day in days])[which]
        if clock is None:
            return ms, False
        since_midnight, valid = _clock_ms(clock, codes)
        return np.where(valid & (ms != UNREADABLE), ms + since_midnight, UNREADABLE), bool(
            clock["zone"]
        )


def distinct(values: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """np.unique with its inverse, quicker where equal values follow each other."""
    opens = np.concatenate(([True], values[1:] != values[:-1]))
    unique, which = np.unique(values[opens], return_inverse=True)
    return unique, which[np.cumsum(opens) - 1]


def _by_shape(cells: list[str]) -> Iterator[tuple[str, NDArray[np.intp], NDArray[np.uint32]]]:
    """Each shape, the rows that have it, and their characters as a matrix."""
    joined = "".join(cells)
    if not joined.isascii() or "=" in joined or "'" in joined or "\t" in joined:
        cleaned = {cell: plain(cell) for cell in set(cells)}
        cells = list(map(cleaned.__getitem__, cells))
    width = max(1, max(map(len, cells)))
    if width > _LONGEST_STAMP:
        cells = [cell if len(cell) <= _LONGEST_STAMP else "" for cell in cells]
        width = _LONGEST_STAMP
    codes = np.array(cells, f"U{width}").view(np.uint32).reshape(-1, width)
    masked = np.where(codes - np.uint32(48) < 10, np.uint32(48), codes)
    shapes, which = distinct(masked.view(f"U{width}").ravel())
    for index, shape in enumerate(shapes.tolist()):
        if shape.strip():
            rows = np.flatnonzero(which == index)
            yield shape.rstrip(), rows, codes if len(shapes) == 1 else codes[rows]


def _split(
    shape: str, codes: NDArray[np.uint32]
) -> tuple[re.Match[str] | None, list[str], NDArray[np.intp]]:
    """Where the clock stands, the distinct texts around it, and which of them each row has."""
    clock = next(filter(None, (pattern.search(shape) for pattern in _CLOCKS)), None)
    start, end = clock.span() if clock else (len(shape), len(shape))
    space = np.full((len(codes), 1), ord(" "), np.uint32)
    around = np.hstack((codes[:, :start], space, codes[:, end : len(shape)]))
    texts, which = distinct(around.view(f"U{around.shape[1]}").ravel())
    return clock, [" ".join(text.split()).strip("T_, ") for text in texts.tolist()], which


def _dates_in(blocks: Iterable[list[str]]) -> Iterator[str]:
    for cells in blocks:
        for shape, _, codes in _by_shape(cells):
            yield from _split(shape, codes)[1]


def _digits(codes: NDArray[np.uint32], start: int, end: int) -> Integers:
    """The number that each row has between two places; 0 for a field that is absent."""
    number = np.zeros(len(codes), np.int64)
    for place in range(start, end):
        number = number * 10 + (codes[:, place] - 48)
    return number


def _clock_ms(
    clock: re.Match[str], codes: NDArray[np.uint32]
) -> tuple[Integers, NDArray[np.bool_]]:
    hour, minute, second, zone_hour, zone_minute = (
        _digits(codes, *clock.span(field)) for field in ("hour", "minute", "second", "zh", "zm")
    )
    start, end = clock.span("fraction")
    end = min(end, start + 6)
    fraction = np.rint(_digits(codes, start, end) * 10.0 ** (3 - end + start)).astype(np.int64)
    valid = (minute < 60) & (second < 60) & (zone_hour <= 14) & (zone_minute < 60)
    if half := clock.groupdict().get("after") or clock.groupdict().get("before"):
        afternoon = half[0] in "Pp下"
        valid &= afternoon | (hour <= 12)
        hour = np.where(hour > 12, hour, hour % 12 + 12 * afternoon)
    ms = ((hour * 60 + minute) * 60 + second) * 1000 + fraction
    offset = (zone_hour * 60 + zone_minute) * (-60_000 if clock["sign"] == "-" else 60_000)
    return ms - offset, valid & (ms <= DAY_MS)  # 24:00 ends the day


def _counted(shape: str, codes: NDArray[np.uint32], unit: str | None) -> tuple[Integers, bool]:
    """Epoch numbers and Excel's days, told apart by their length."""
    whole, _, decimals = shape.replace(",", ".").partition(".")
    places = min(len(decimals), 12)
    number = _digits(codes, whole.index("0"), len(whole))
    fraction = _digits(codes, len(whole) + 1, len(whole) + 1 + places) / 10**places
    length = len(whole.strip())
    if unit == "excel":
        ms = (number - EXCEL_DAY_OF_1970) * DAY_MS + _fraction_of_day(fraction, places)
        valid = (number >= EXCEL_DAYS.start) & (number < EXCEL_DAYS.stop)
        return np.where(valid, ms, UNREADABLE), False
    power = {"epoch-s": 3, "epoch-ms": 0}[unit] if unit else _EPOCH_DIGITS.get(length)
    if power is None or length + power > 13:
        return np.full(len(codes), UNREADABLE), True
    if power < 0:
        ms = (number + 10**-power // 2) // 10**-power
    else:
        ms = number * 10**power + np.rint(fraction * 10**power).astype(np.int64)
    valid = (ms >= (0 if unit else _EPOCH_MS.start)) & (ms < _EPOCH_MS.stop)
    if not unit and length == 10 and not decimals and _could_be_dates_with_hours(number):
        raise CellError(
            0,
            f"{number[0]} could be a date with an hour or epoch seconds; "
            "add --time-format %Y%m%d%H or --time-format epoch-s",
        )
    return np.where(valid, ms, UNREADABLE), True


def _fraction_of_day(fraction: NDArray[np.float64], places: int) -> Integers:
    """Too few decimals cannot hit a second exactly, so take the roundest time that they allow."""
    exact = fraction * DAY_MS
    slack = 0.5 * DAY_MS / 10 ** max(places, 5)
    ms = np.rint(exact)
    for step in (1000, 60_000):
        rounded = np.rint(exact / step) * step
        ms = np.where(np.abs(rounded - exact) <= slack, rounded, ms)
    return ms.astype(np.int64)


def _could_be_dates_with_hours(number: Integers) -> bool:
    year, month, day, hour = (
        number // 10**6,
        number // 10**4 % 100,
        number // 100 % 100,
        number % 100,
    )
    return bool(((year >= 1990) & (year < 2100) & (month <= 12) & (day <= 31) & (hour <= 24)).all())


def _by_pattern(cell: str, pattern: str) -> tuple[int, bool]:
    with suppress(ValueError, re.error):
        moment = datetime.strptime(plain(cell), pattern)  # noqa: DTZ007
        since = moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.fromtimestamp(0, UTC)
        if 1970 <= moment.year < 2200:
            return since // timedelta(milliseconds=1), moment.tzinfo is not None
    return UNREADABLE, False
