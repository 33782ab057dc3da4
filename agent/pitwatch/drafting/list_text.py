"""The sections of a site file for a sensor list, with each mistake traced to its row."""

from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate
from typing import Any

from pitwatch.drafting.list_stations import stations_among
from pitwatch.drafting.location_names import likely_locations
from pitwatch.drafting.sensor_list import Listed, SensorList
from pitwatch.drafting.site_text import checked, printable, section
from pitwatch.errors import UserError
from pitwatch.inputs.cells import listed
from pitwatch.inputs.options import FileOptions
from pitwatch.inputs.tables import Table
from pitwatch.site.description import Site
from pitwatch.site.limits import amount_in
from pitwatch.site.regulations import REGULATIONS, rules_of
from pitwatch.units import UnitError

_MISTAKES_SHOWN = 20
_STATION_HINT = "# distance_m = 40  # behind the face; a temperature model needs it\n"


class ListedSite:
    def __init__(
        self,
        table: Table,
        options: FileOptions,
        regulation: str | None,
        sample_every_s: float | None,
    ) -> None:
        self._table = table
        sheet = SensorList(table, options)
        self.sensors, self._unused_columns = sheet.sensors(), sheet.unused_columns
        laws = [regulation] if regulation else REGULATIONS
        rules = [rule for law in laws if law != "none" for rule in rules_of(law)]
        for sensor in self.sensors:
            _apply_law(sensor, [r for r in rules if r["quantity"] == sensor.keys["quantity"]])
        stations = stations_among(self.sensors)
        questions = []
        if not regulation and any(sensor.keys["location"] for sensor in self.sensors):
            questions.append(
                "its locations bring a regulation's limits; say which with --regulation"
            )
        if stations and not sample_every_s:
            questions.append(
                f"it has the beam-tube stations {listed([each.id for each in stations])}; "
                "say how often each is sampled with --sample-every SECONDS"
            )
        if questions:
            raise UserError("\n".join(f"{table.path}: {question}" for question in questions))
        self._stations = [
            (each.members[0].row, each.adopt_members(sample_every_s or 0)) for each in stations
        ]

    def text(self, head: str) -> tuple[str, Site]:
        """`head` and all that follows it, and what the agent would make of that."""
        parts = [
            (each.row, section("[[sensor]]", each.keys, each.remarks)) for each in self.sensors
        ]
        parts += [
            (row, section("[[station]]", keys) + _STATION_HINT * (keys["distance_m"] is None))
            for row, keys in self._stations
        ]
        texts = [head, *(f"\n{text}" for _, text in parts)]
        site, mistakes = checked(whole := "".join(texts))
        if not mistakes:
            return whole, site
        places = ["On the command line", *(self._table.place(row) for row, _ in parts)]
        last_lines = list(accumulate(text.count("\n") for text in texts))
        lines = [
            f"{places[bisect_right(last_lines, line - 1)]}: {mistake}"
            for line, mistake in mistakes[:_MISTAKES_SHOWN]
        ]
        if len(mistakes) > 1:
            lines.append(f"{len(mistakes)} mistakes; nothing was written")
        raise UserError("\n".join(map(printable, lines)))

    def remarks(self, site: Site) -> Iterator[str]:
        if self._unused_columns:
            yield f"{self._table.path}: these columns were not used: {listed(self._unused_columns)}"
        if self._stations:
            ids = listed([keys["id"] for _, keys in self._stations])
            yield f"Beam-tube stations, under the default trigger plan: {ids}"
        in_stations = {
            given.signal
            for station in site.stations
            for given in (*station.gases.values(), station.thermocouple)
            if given
        }
        others = [sensor for sensor in site.sensors if sensor.id not in in_stations]
        if mute := [sensor.id for sensor in others if not sensor.limits]:
            yield f"These have no location or limits, so cannot alarm: {listed(mute)}"
        lawless = [s.id for s in others if s.limits and s.quantity.is_gas and not s.location]
        if lawless and site.regulation != "none":
            yield f"These have no location, so only the list's own limits: {listed(lawless)}"


def _apply_law(sensor: Listed, rules: list[dict[str, Any]]) -> None:
    """`rules` are those for what it measures."""
    keys = sensor.keys
    is_the_airs = keys["quantity"] != "temperature"  # a motor's is not, though it is on the face
    if sensor.place and is_the_airs and not (keys["location"] or sensor.station):
        for location in likely_locations(sensor.place, keys["name"]):
            if any(location in rule["locations"] for rule in rules):
                keys["location"], sensor.remarks["location"] = location, f"from {sensor.place}"
                break
    here = [r for r in rules if keys["location"] in r["locations"] and not r.get("above_ambient")]
    # Written out, such a limit would lose the preset's hold through brief dips.
    laws = [law for rule in here for law in rule["limits"]]
    own = [
        limit
        for limit in keys["limits"] or ()
        if not any(_repeats(limit, law, keys["unit"] or "") for law in laws)
    ]
    keys["limits"] = own or None


def _repeats(limit: dict[str, Any], law: dict[str, Any], unit: str) -> bool:
    with suppress(UnitError, KeyError):
        return limit["level"] == law["level"] and all(
            amount_in(unit, limit[key]) == amount_in(unit, law[key])
            for key in limit.keys() - {"level"}
        )
    return False
