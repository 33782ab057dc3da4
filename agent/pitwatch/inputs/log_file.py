"""One log file, checked and turned into readings."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import tzinfo
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pitwatch.errors import UserError
from pitwatch.inputs.cells import bound_of, is_data, is_summary, kind_of, plain, quoted
from pitwatch.inputs.columns import unit_from
from pitwatch.inputs.daylight_saving import second_pass, utc_offsets
from pitwatch.inputs.log_layouts import Found, Numbering, layout_of, no_match
from pitwatch.inputs.numbers import NumberReader, converted
from pitwatch.inputs.options import FileOptions
from pitwatch.inputs.sensor_names import SensorNames, Source
from pitwatch.inputs.sheets import Block, CellError, Sheet
from pitwatch.inputs.spool import READING, Readings, Spool
from pitwatch.inputs.time_columns import TimeColumns
from pitwatch.inputs.times import UNREADABLE, Integers, Stamps, TimeReader
from pitwatch.units import Conversion, UnitError, conversion, standard_spelling

_EXAMPLES = 5
NO_SENSOR = 2**32 - 1
"""Holds the place of a row that has a time and no reading."""


class Notes:
    """What the files held besides readings, to be told once."""

    def __init__(self) -> None:
        self.texts: Counter[str] = Counter()
        self.first_text = ""
        self.footers: list[str] = []
        self.footer_count = 0
        self.empty_files: list[str] = []


class LogFile:
    def __init__(
        self,
        path: Path,
        names: SensorNames,
        zone: tzinfo,
        options: FileOptions,
        statuses: Numbering,
        notes: Notes,
        every_row: bool,
    ) -> None:
        self._every_row = every_row
        self._sheet = sheet = Sheet(path, options)
        self._names, self._options, self._statuses, self._notes = names, options, statuses, notes
        self._time = TimeColumns(sheet, options.time_column)
        self.layout = layout_of(sheet, self._time.columns, names, options)
        self._zone = options.log_timezone or self._time.stated_zone or zone
        self._times = TimeReader(
            options,
            lambda: (self._time.stamps(block.cells) for block in sheet.blocks()),
            may_be_days=self._time.may_be_days,
        )
        self._numbers = NumberReader(options, sheet.separator, self._all_values)
        self._sources = np.empty((0, 3))  # each source's sensor, scale and offset
        # Readings in a repeated hour wait, with their lines and the clocks' shift, for the file's
        # end, which shows whether it runs forwards or backwards.
        self._held: list[tuple[Readings, Integers, Integers]] = []

    def copy_to(self, spool: Spool, first_row: int, progress: Callable[[float], None]) -> range:
        """Returns the row numbers that it has used."""
        since, next_row = spool.count, first_row
        forwards = backwards = 0
        last_time: Integers = np.empty(0, np.int64)
        for whole_block in self._sheet.blocks():
            block, stamps = self._timed_rows(whole_block)
            readings, rows = self._readings(block)
            if self._every_row:
                readings, rows = _with_empty_rows(readings, rows, len(block.lines))
            if len(readings):
                readings["row"] = next_row + np.cumsum(np.diff(rows, prepend=rows[0]) > 0)
                next_row = int(readings["row"][-1]) + 1
                before, after = self._offsets(block, stamps)
                readings["time"] = (stamps.ms - before)[rows]
                steps = np.diff(readings["time"], prepend=last_time)
                forwards += int((steps > 0).sum())
                backwards += int((steps < 0).sum())
                last_time = readings["time"][-1:]
                if (held := (before != after)[rows]).any():
                    at = rows[held]
                    self._held.append((readings[held], block.lines[at], (before - after)[at]))
                    readings = readings[~held]
                spool.add(readings)
            progress(block.share_read)
        if not self.layout.sources and self.layout.unmatched:
            raise no_match(self._sheet, self.layout.what, self.layout.unmatched, self._names)
        used = range(first_row, next_row)
        # A shuffled file steps back about as often as forwards; a reversed one nearly always.
        newest_first = backwards > 2 * forwards
        if self._held:
            spool.add(self._release_held(used, newest_first))
        if newest_first:
            spool.reverse(since, used)
        return used

    def _all_values(self) -> Iterator[list[str]]:
        positions = [column.position for column in self.layout.value_columns]
        return (block.cells[:, positions].ravel().tolist() for block in self._sheet.blocks())

    def _timed_rows(self, block: Block) -> tuple[Block, Stamps]:
        texts = self._time.stamps(block.cells)
        try:
            stamps = self._times.read(texts)
        except CellError as error:
            raise UserError(f"{self._sheet.place(block.lines[error.position])}: {error}") from None
        timed = stamps.ms != UNREADABLE
        if timed.all():
            return block, stamps
        for at in np.flatnonzero(~timed):
            self._excuse(int(block.lines[at]), block.cells[at].tolist(), texts[at])
        kept = Block(block.lines[timed], block.cells[timed], block.share_read)
        return kept, Stamps(stamps.ms[timed], stamps.is_utc[timed])

    def _excuse(self, line: int, row: list[str], stamp: str) -> None:
        """Let a row without a time pass only if it cannot be a reading."""
        label = next(filter(None, map(plain, row)), None)
        if label is None or self._sheet.repeats_the_top(line, row):
            return
        time_cell = row[self._time.columns[0].position]
        values = [row[column.position] for column in self.layout.value_columns]
        if any(standard_spelling(unit_from(cell) or "") for cell in values):
            raise UserError(
                f"{self._sheet.place(line)}: the units seem to change here; "
                "put each table in a file of its own"
            )
        is_total = is_summary(label) or any(is_summary(row[c.position]) for c in self._time.columns)
        is_remark = _is_remark(plain(time_cell), values) and not self.layout.names_a_sensor(row)
        if label.startswith("# ") or is_remark or (is_total and not is_data(time_cell)):
            self._notes.footer_count += 1
            if len(self._notes.footers) < _EXAMPLES:
                self._notes.footers.append(f"{self._sheet.place(line)} ({quoted(label)})")
            return
        problem = (
            f"{quoted(stamp)} cannot be read as a date and time; write it like "
            "2026-03-14 08:00:00, or see --date-order, --time-format and --time-column"
            if time_cell.strip()
            else "the row has no time; fill it in or remove the row"
        )
        raise UserError(f"{self._sheet.place(line, self._time.columns[0])}: {problem}")

    def _readings(self, block: Block) -> tuple[Readings, NDArray[np.intp]]:
        """The block's readings, without their times, and the row that each is on."""
        found = None
        try:
            found = self.layout.find(block.cells)
            readings = np.zeros(len(found.rows), READING)
            readings["sensor"], readings["value"] = self._values(found)
            if found.statuses is not None:
                readings["status"] = self._statuses.of(found.statuses)
            blank = self._note_texts(block, found, readings)
        except CellError as error:
            row, column = error.position, None
            if found:
                row, column = found.rows[row], self.layout.column_of(found.sources[row])
            raise UserError(f"{self._sheet.place(block.lines[row], column)}: {error}") from None
        if blank:
            return np.delete(readings, blank), np.delete(found.rows, blank)
        return readings, found.rows

    def _values(self, found: Found) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        if new := self.layout.sources[len(self._sources) :]:
            added = [(source.sensor, *self._conversion(source)) for source in new]
            self._sources = np.vstack((self._sources, added))
        sensors, scales, offsets = self._sources[found.sources].T
        values, cell_units = self._numbers.read(found.values)
        for at, unit in cell_units.items():
            scales[at], offsets[at] = self._conversion(Source(int(sensors[at]), unit))
        return sensors, converted(values, scales, offsets)

    def _conversion(self, source: Source) -> Conversion:
        sensor = self._names.sensors[source.sensor]
        if not (source.unit and sensor.unit) or source.unit.casefold() == sensor.unit.casefold():
            return Conversion()
        try:
            return conversion(source.unit, sensor.unit)
        except UnitError:
            raise UserError(
                f"{self._sheet.path}: gives {quoted(sensor.id)} in {quoted(source.unit)}, which "
                f"cannot be converted to the sensor's {quoted(sensor.unit)}; correct one of them"
            ) from None

    def _note_texts(self, block: Block, found: Found, readings: Readings) -> list[int]:
        """Put the text of each value that is no number in its status. Returns the blank cells."""
        blank, positions, statuses = [], [], []
        for at in np.flatnonzero(np.isnan(readings["value"])).tolist():
            text = found.values[at].strip()
            status = found.statuses[at].strip() if found.statuses else ""
            if not text:
                if self.layout.what == "columns":
                    blank.append(at)
                continue
            if not self._notes.texts:
                column = self.layout.column_of(found.sources[at])
                self._notes.first_text = self._sheet.place(block.lines[found.rows[at]], column)
            self._notes.texts[text] += 1
            if bound_of(text) == "above":  # it must raise an alarm, as an over-range status does
                text = "over_range"
            positions.append(at)
            if status and status != text and kind_of(text) != "no value":
                status = f"{status}+{text}"
            statuses.append(status or text)
        readings["status"][positions] = self._statuses.of(statuses)
        return blank

    def _offsets(self, block: Block, stamps: Stamps) -> tuple[Integers, Integers]:
        before, after = np.zeros((2, len(stamps.ms)), np.int64)
        if (local := ~stamps.is_utc).any():
            before[local], after[local] = utc_offsets(stamps.ms[local], self._zone)
        if (skipped := before < after).any():
            at = int(np.argmax(skipped))
            raise UserError(
                f"{self._sheet.place(block.lines[at])}: "
                f"{quoted(self._time.stamps(block.cells)[at])} never happened in {self._zone}, "
                "where the clocks went forward; if the logger ignores daylight saving, "
                f"add --log-timezone UTC{_hours(int(before[at]))}"
            )
        return before, after

    def _release_held(self, used: range, newest_first: bool) -> Readings:
        readings, lines, shifts = map(np.concatenate, zip(*self._held, strict=True))
        self._held.clear()
        first, last = (used[-1], used[0]) if newest_first else (used[0], used[-1])
        gaps = np.flatnonzero(np.diff(readings["row"]) > 1) + 1
        for stretch in np.split(np.arange(len(readings)), gaps):
            at = stretch[::-1] if newest_first else stretch
            later = second_pass(
                readings["time"][at],
                readings["sensor"][at],
                opens_file=readings["row"][at[0]] == first,
                closes_file=readings["row"][at[-1]] == last,
                chosen=self._options.repeated_hour,
            )
            if later is None:
                raise UserError(
                    f"{self._sheet.place(lines[stretch[0]])}: this time happened twice in "
                    f"{self._zone}, where the clocks went back, and the order of the rows does "
                    "not show which is meant; add --repeated-hour first or --repeated-hour "
                    "second, or, if the logger ignores daylight saving, --log-timezone with "
                    "its offset, such as UTC+1"
                )
            readings["time"][at[later]] += shifts[at[later]]
        return readings


def _with_empty_rows(
    readings: Readings, rows: NDArray[np.intp], count: int
) -> tuple[Readings, NDArray[np.intp]]:
    empty = np.flatnonzero(np.bincount(rows, minlength=count) == 0)
    holders = np.zeros(len(empty), READING)
    holders["sensor"] = NO_SENSOR
    at = np.searchsorted(rows, empty)
    return np.insert(readings, at, holders), np.insert(rows, at, empty)


def _is_remark(time_cell: str, values: list[str]) -> bool:
    """Such as "Page 1 of 3" or "Checked by:", and unlike a failed reading that lost its time."""
    kinds = set(map(kind_of, values))
    if kinds & {"number", "no value"} or re.fullmatch(r"\d[-\d/.:T ]*", time_cell):
        return False
    if is_data(time_cell):
        return False
    worded = [plain(cell) for cell in values if kind_of(cell) == "word"]
    return any(map(str.isalpha, time_cell)) or all(re.search(r"[:\d]", cell) for cell in worded)


def _hours(offset_ms: int) -> str:
    hours, minutes = divmod(abs(offset_ms) // 60_000, 60)
    return f"{'-' if offset_ms < 0 else '+'}{hours}" + (f":{minutes:02}" if minutes else "")
