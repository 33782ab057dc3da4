"""Which sensor a log means by a column's header or a row's id."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

from pitwatch.errors import UserError
from pitwatch.inputs.cells import listed, plain, quoted
from pitwatch.inputs.columns import normalised, split_unit
from pitwatch.inputs.sheets import Sheet
from pitwatch.units import standard_spelling


class LogSensor(NamedTuple):
    """An empty `unit` takes the values as they are written."""

    id: str
    tag: str | None
    name: str | None
    unit: str


class Source(NamedTuple):
    """A sensor, by its index, and the unit that the file gives its values in."""

    sensor: int
    unit: str | None


class SensorNames:
    """Finds a sensor by its id, tag or name, in that order, as written or else in any case."""

    def __init__(self, sensors: Sequence[LogSensor]) -> None:
        self.sensors = sensors
        self._tables: dict[tuple[Callable[[str], str], str], dict[str, list[int]]] = {}

    def called(self, name: str) -> list[int]:
        for spelt in (plain, normalised):
            key = spelt(name)
            for field in ("id", "tag", "name"):
                if found := self._table(spelt, field).get(key):
                    return found
        return self._by_bare_tag.get(normalised(name), [])

    def source(self, header: str, sheet: Sheet) -> Source | None:
        """From "T1", "t1 [%]" or "15101 face (T1)"."""
        found, unit = self.called(header), None
        if not found:
            name, unit = split_unit(header)
            found = self.called(name)
            in_brackets = self.called(unit) if unit and not standard_spelling(unit) else []
            if both := [index for index in in_brackets if index in found]:
                found, unit = both, None
        if len(found) > 1:
            raise UserError(
                f"{sheet.path}: {quoted(header)} could be any of the sensors "
                f"{listed([self.sensors[index].id for index in found])}; "
                "use the sensor's id in the log"
            )
        return Source(found[0], unit) if found else None

    def _table(self, spelt: Callable[[str], str], field: str) -> dict[str, list[int]]:
        if (spelt, field) not in self._tables:
            table = self._tables[spelt, field] = {}
            for index, sensor in enumerate(self.sensors):
                if (name := getattr(sensor, field)) and (key := spelt(name)):
                    table.setdefault(key, []).append(index)
        return self._tables[spelt, field]

    @cached_property
    def _by_bare_tag(self) -> dict[str, list[int]]:
        """A device's own export leaves the device out, which will do where no other has the tag."""
        table: dict[str, list[int]] = {}
        for index, sensor in enumerate(self.sensors):
            if sensor.tag and "/" in sensor.tag:
                table.setdefault(normalised(sensor.tag.rpartition("/")[2]), []).append(index)
        nameless = ("", "value")
        return {tag: own for tag, own in table.items() if len(own) == 1 and tag not in nameless}
