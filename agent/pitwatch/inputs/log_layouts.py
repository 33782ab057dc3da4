"""Wide and long logs: which cells are readings, and of which sensors."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pitwatch.errors import UserError
from pitwatch.inputs.cells import is_data, kind_of, listed, plain, quoted
from pitwatch.inputs.columns import Column, split_unit, unit_from
from pitwatch.inputs.options import FileOptions
from pitwatch.inputs.sensor_names import LogSensor, SensorNames, Source
from pitwatch.inputs.sheets import CellError, Sheet

MAX_DISTINCT_TEXTS = 100_000
_SENSOR_NAMES = (
    *("signal", "sensor", "sensor_id", "signal_id", "tag", "tag_name", "tag_id", "point"),
    *("point_id", "channel", "测点编号", "测点编码", "测点号", "测点", "点号", "传感器编号"),
    *("传感器", "支架号", "支架编号", "czujnik", "датчик", "sensor_name", "测点名称", "名称"),
    *("name", "support", "id"),
)
_VALUE_NAMES = (
    *("value", "reading", "val", "measurement", "监测值", "测点值", "实时值", "数值", "测量值"),
    *("值", "wartość", "wartosc", "wert", "значение", "pressure", "压力", "压力值"),
)
_STATUS_NAMES = ("quality", "status", "state", "状态", "测点状态", "数据状态", "设备状态", "stan")
_THEN_UNIT = "\x1f"
_UNIT_NAMES = ("unit", "units", "uom", "单位", "jednostka", "einheit")


class Found(NamedTuple):
    """A block's readings, in the file's order."""

    rows: NDArray[np.intp]
    sources: NDArray[np.intp]  # into the layout's `sources`
    values: list[str]
    statuses: list[str] | None


class Numbering(dict[str, int]):
    """Gives each distinct text the number that `assign` chooses when it is first seen."""

    def __init__(self, assign: Callable[[str], int]) -> None:
        self._assign = assign

    def __missing__(self, text: str) -> int:
        self[text] = self._assign(text)
        return self[text]

    def of(self, texts: list[str]) -> NDArray[np.intp]:
        numbers = np.fromiter(map(self.__getitem__, texts), np.intp, len(texts))
        if len(self) > MAX_DISTINCT_TEXTS:
            raise CellError(
                len(texts) - 1,
                f"by here the log has over {MAX_DISTINCT_TEXTS:,} different sensor ids or texts "
                "in place of values; check --sensor-column and --value-column",
            )
        return numbers


class WideLayout:
    """A column for each sensor."""

    what = "columns"

    def __init__(self, sheet: Sheet, sources: dict[Column, Source], others: list[Column]) -> None:
        self.sources = list(sources.values())
        self.value_columns = list(sources)
        self.unmatched = [
            column.header or f"column {column.position + 1}"
            for column in others
            if column.header or any(row[column.position].strip() for row in sheet.first_rows)
        ]
        self._positions = [column.position for column in sources]

    def find(self, cells: NDArray[np.object_]) -> Found:
        values = cells[:, self._positions]
        filled = values.astype(bool)
        rows, columns = np.nonzero(filled)
        return Found(rows, columns, values[filled].tolist(), None)

    def column_of(self, source: int) -> Column:
        return self.value_columns[source]

    def names_a_sensor(self, row: Sequence[str]) -> bool:
        return False


class LongLayout:
    """A row for each reading."""

    what = "ids"

    def __init__(self, sheet: Sheet, names: SensorNames, sensor: Column, value: Column) -> None:
        self.sources: list[Source] = []
        self.value_columns = [value]
        self.unmatched: list[str] = []
        self._sheet, self._names, self._sensor, self._value = sheet, names, sensor, value
        self._unit = sheet.find(*_UNIT_NAMES)
        self._statuses = list(dict.fromkeys(filter(None, map(sheet.find, _STATUS_NAMES))))
        self._numbering = Numbering(self._add_source)

    def find(self, cells: NDArray[np.object_]) -> Found:
        keys = cells[:, self._sensor.position]
        if self._unit:
            keys = keys + _THEN_UNIT + cells[:, self._unit.position]
        sources = self._numbering.of(keys.tolist())
        rows = np.flatnonzero(sources >= 0)
        columns = [cells[rows, column.position].tolist() for column in self._statuses]
        statuses = columns[0] if columns else None
        if len(columns) > 1:
            statuses = ["+".join(filter(None, words)) for words in zip(*columns, strict=True)]
        return Found(rows, sources[rows], cells[rows, self._value.position].tolist(), statuses)

    def column_of(self, source: int) -> Column:
        return self._value

    def names_a_sensor(self, row: Sequence[str]) -> bool:
        return bool(self._names.called(row[self._sensor.position]))

    def _add_source(self, key: str) -> int:
        name, _, unit = key.partition(_THEN_UNIT)
        # Among a plant's tags, T1_F is likelier a flag of T1 than T1 in Fahrenheit.
        is_whole = self._names.called(name) or plain(name).endswith((")", "]"))
        source = self._names.source(name, self._sheet) if is_whole else None
        if source is None:
            self.unmatched.append(name.strip())
            return -1
        self.sources.append(
            source._replace(unit=unit_from(unit) or source.unit or self._value.unit)
        )
        return len(self.sources) - 1


def layout_of(
    sheet: Sheet, time_columns: list[Column], names: SensorNames, options: FileOptions
) -> WideLayout | LongLayout:
    columns = [column for column in sheet.columns if column not in time_columns]
    if pair := _long_columns(sheet, columns, names, options):
        return LongLayout(sheet, names, *pair)
    sources = {c: source for c in columns if (source := _wide_source(sheet, c, names))}
    value = sheet.find(*_VALUE_NAMES)
    if not sources and value and len(own := names.called(sheet.path.stem)) == 1:
        sources = {value: Source(own[0], value.unit)}  # a file for each support
    if not sources:
        headers = [column.header for column in columns if column.header]
        raise no_match(sheet, "columns", headers, names)
    first_with: dict[int, Column] = {}
    for column, source in sources.items():
        if (other := first_with.setdefault(source.sensor, column)) != column:
            raise UserError(
                f"{sheet.path}: the columns {listed([other.header, column.header])} are both the "
                f"sensor {quoted(names.sensors[source.sensor].id)}; remove or rename one"
            )
    return WideLayout(sheet, sources, [column for column in columns if column not in sources])


def named_in(sheet: Sheet, time_columns: list[Column], options: FileOptions) -> list[LogSensor]:
    """Every id of a long log, or every column of a wide one that does not hold words."""
    columns = [column for column in sheet.columns if column not in time_columns]
    pair = _long_columns(sheet, columns, SensorNames([]), options)
    if pair is None:
        return [
            LogSensor(split_unit(column.header)[0], column.header, None, column.unit or "")
            for column in columns
            if column.header and not _holds_words(sheet, column)
        ]
    sensor, value = pair
    unit = sheet.find(*_UNIT_NAMES)
    units: dict[str, str] = {}
    for block in sheet.blocks():
        for row in block.cells:
            name = row[sensor.position]
            if name not in units and name.strip() and is_data(row[time_columns[0].position]):
                units[name] = (unit and unit_from(row[unit.position])) or value.unit or ""
    return [LogSensor(plain(name), None, None, unit) for name, unit in units.items()]


def _holds_words(sheet: Sheet, column: Column) -> bool:
    kinds = {kind_of(row[column.position]) for row in sheet.first_rows[:-1] or sheet.first_rows}
    return "number" not in kinds and bool(kinds - {"empty", "no value"})


def _long_columns(
    sheet: Sheet, columns: list[Column], names: SensorNames, options: FileOptions
) -> tuple[Column, Column] | None:
    """The columns of ids and of values, if this is a long log."""

    def holds_sensors(column: Column) -> bool:
        return any(names.called(row[column.position]) for row in sheet.first_rows)

    def holds_figures(column: Column) -> bool:
        return any(is_data(row[column.position]) for row in sheet.first_rows)

    wide = not options.sensor_column and any(_wide_source(sheet, c, names) for c in columns)
    chosen = options.value_column
    value = sheet.require(chosen) if chosen else sheet.find(*_VALUE_NAMES)
    if options.sensor_column:
        candidates = [sheet.require(options.sensor_column)]
    else:
        named = [c for c in map(sheet.find, _SENSOR_NAMES) if c and c in columns]
        # A later column may stand in for the first only if it tells the same sensors apart.
        candidates = [c for c in named if holds_sensors(c) and _one_to_one(sheet, named[0], c)]
        if not wide:
            words = [c for c in columns if c not in named and not holds_figures(c)]
            candidates = (
                candidates or list(filter(holds_sensors, words)) or (named if value else [])
            )
    if not candidates or (wide and not value):
        return None
    if value is None:
        figures = [c for c in columns if c != candidates[0] and holds_figures(c)]
        if len(figures) != 1:
            raise UserError(
                f"{sheet.path}: {quoted(candidates[0].header)} holds sensor ids, but it is not "
                "clear which column holds their values; name it with --value-column"
            )
        value = figures[0]
    return candidates[0], value


def _one_to_one(sheet: Sheet, first: Column, second: Column) -> bool:
    pairs = {(row[first.position], row[second.position]) for row in sheet.first_rows}
    pairs = {pair for pair in pairs if all(pair)}
    return all(len(set(side)) == len(pairs) for side in zip(*pairs, strict=True))


def no_match(sheet: Sheet, what: str, found: list[str], names: SensorNames) -> UserError:
    return UserError(
        f"{sheet.path}: none of its {what} ({listed(found)}) matches a sensor "
        f"({listed([sensor.id for sensor in names.sensors])}); use the sensors' ids in the log, "
        "or give each sensor its name in the log as its tag"
        + (", or name the column of ids with --sensor-column" if what == "ids" else "")
    )


def _wide_source(sheet: Sheet, column: Column, names: SensorNames) -> Source | None:
    source = names.source(column.header, sheet)
    if source and column.unit != split_unit(column.header)[1]:  # from a row of units
        return source._replace(unit=column.unit)
    return source
