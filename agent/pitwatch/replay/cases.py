"""A site's own tests: given these readings, these alarms are raised and no others."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import Field

from pitwatch.alarms.events import Event
from pitwatch.engine.core import Engine
from pitwatch.engine.estimates import Bundles
from pitwatch.errors import suggest
from pitwatch.inputs.readings import UNCERTAIN, status_bits
from pitwatch.replay.player import Player
from pitwatch.site.description import Sensor, Site
from pitwatch.site.entries import Document, Entry, Place
from pitwatch.site.limits import amount_in
from pitwatch.site.schema import YEAR_S, Delay, LevelWord
from pitwatch.timeline import epoch_ms, milliseconds
from pitwatch.units import UnitError

_START = 1_767_268_800_000  # any plausible time will do
_RAISING = ("raised", "escalated")
_Reading = tuple[int, str, float, str]
"""Epoch ms, a sensor's id, the value, and its status word."""


class _Expected(Entry):
    alarm: str = Field(description='an alarm id such as "T1.high"')
    level: LevelWord | None = None
    at_s: Delay | None = None

    def is_met_by(self, event: Event) -> bool:
        return (
            event.alarm == self.alarm
            and self.level in (None, event.level)
            and (self.at_s is None or abs(_seconds(event) - self.at_s) < 1)
        )

    def __str__(self) -> str:
        level = f" at level {self.level}" if self.level else ""
        return self.alarm + level + ("" if self.at_s is None else f" at {self.at_s:g} s")


class _CaseEntry(Entry):
    name: str = Field(description="a name, in quotes")
    readings: list[dict[str, Any]] = Field(description="a list such as [{ at_s = 0, T1 = 0.4 }]")
    until_s: Delay = 0
    raises: list[Any] = Field(description='the alarms expected, such as ["T1.high"], or []')
    clears: list[Any] | None = Field(None, description='a list such as ["T1.high"], or []')
    never: list[Any] = Field([], description='a list such as ["T1.fault"]')


@dataclass
class Case:
    name: str
    readings: list[_Reading]
    until: int
    raises: list[_Expected]
    clears: list[_Expected] | None
    never: list[_Expected]

    def failures(self, site: Site, bundles: Bundles) -> Iterator[str]:
        player = Player(self._part_of(site), bundles, _START)
        number = {id_: index for index, id_ in enumerate(player.engine.sensors)}
        readings = [(ts, number[id_], value, status) for ts, id_, value, status in self.readings]
        events = player.play(readings) + player.finish(self.until)
        raised = [event for event in events if event.type in _RAISING]
        yield from _differences("raised", self.raises, raised)
        if self.clears is not None:
            cleared = [event for event in events if event.type == "cleared"]
            yield from _differences("cleared", self.clears, cleared)
        for event in raised:
            if any(forbidden.is_met_by(event) for forbidden in self.never):
                yield f"must never be raised, but was: {_describe(event)}"

    def _part_of(self, site: Site) -> Site:
        """Sensors that the case does not feed must not draw those it does into a silent group.

        Those that it has nothing to do with are left out, or a large mine's cases would be slow.
        """
        expected = [each.alarm for each in (*self.raises, *(self.clears or ()), *self.never)]
        if any(alarm.endswith(".silent") for alarm in expected):
            return site
        concerned = {alarm.rpartition(".")[0] for alarm in expected}
        concerned.update(site.inputs, (id_ for _, id_, _, _ in self.readings))
        signals = {
            id_: replace(signal, source=f"{id_}.alone") if isinstance(signal, Sensor) else signal
            for id_, signal in site.signals.items()
            if id_ in concerned or not isinstance(signal, Sensor)
        }
        return replace(site, signals=signals)


def read_cases(path: Path, site: Site) -> list[Case]:
    document = Document.read(path)
    document.refuse_unknown_sections(["case"])
    alarms, cases = _alarm_ids(site), []
    for place, table in document.entries("case"):
        if entry := place.parse(_CaseEntry, table):
            clears = entry.clears
            cases.append(
                Case(
                    entry.name,
                    _readings(place, entry, site),
                    _START + milliseconds(entry.until_s),
                    _expectations(place, "raises", entry.raises, alarms),
                    None if clears is None else _expectations(place, "clears", clears, alarms),
                    _expectations(place, "never", entry.never, alarms),
                )
            )
    if not cases and not document.mistakes:
        Place(document, "case", 0, "[[case]]").wrong("", "there is none; add one")
    document.raise_mistakes()
    return cases


def _differences(verb: str, expected: list[_Expected], events: list[Event]) -> Iterator[str]:
    for wanted in expected:
        if not any(wanted.is_met_by(event) for event in events):
            seen = "; ".join(_describe(event) for event in events if event.alarm == wanted.alarm)
            yield f"not {verb}: {wanted}" + (f" (instead: {seen})" if seen else "")
    named = {wanted.alarm for wanted in expected}
    for event in events:
        # A case feeds few sensors, so the others' silence is no surprise.
        if event.kind == "limit" and event.alarm not in named:
            yield f"{verb}, but not expected: {_describe(event)}"


def _expectations(place: Place, key: str, items: list[Any], alarms: set[str]) -> list[_Expected]:
    expectations = []
    for item in items:
        table = {"alarm": item} if isinstance(item, str) else item
        if expected := place.within(key, key).parse(_Expected, table):
            expectations.append(expected)
            if expected.alarm not in alarms:
                remedy = suggest(expected.alarm, sorted(alarms))
                place.wrong(key, f'the site has no alarm "{expected.alarm}"; {remedy}')
    return expectations


def _readings(place: Place, entry: _CaseEntry, site: Site) -> list[_Reading]:
    readings = []
    for row in entry.readings:
        values = dict(_flatten(row))
        at_s = values.pop("at_s", None)
        if type(at_s) not in (int, float) or not 0 <= at_s <= YEAR_S:
            place.wrong("readings", "each needs at_s, its time in seconds from the start")
            continue
        for sensor_id, written in values.items():
            if not isinstance(sensor := site.signals.get(sensor_id), Sensor):
                remedy = suggest(sensor_id, (known.id for known in site.sensors))
                place.wrong("readings", f'there is no sensor "{sensor_id}"; {remedy}')
                continue
            try:
                value, status = _value(written, sensor.unit)
                readings.append((_START + milliseconds(at_s), sensor_id, value, status))
            except UnitError as error:
                place.wrong("readings", f'{sensor_id}: {error}, or a status such as "fault"')
    return sorted(readings, key=lambda reading: reading[0])


def _value(written: object, unit: str) -> tuple[float, str]:
    if isinstance(written, str) and not status_bits(written) & UNCERTAIN:
        return math.nan, written
    if isinstance(written, int | float) and not isinstance(written, bool):
        return float(written), ""
    return amount_in(unit, str(written)), ""


def _flatten(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """TOML reads the key G3.o2 as a table within a table."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _alarm_ids(site: Site) -> set[str]:
    ids = set(Engine(site, _START, dict.fromkeys(site.bundle_folders, "")).board.alarms)
    ids.update(f"{sensor.id}.{fault}" for sensor in site.sensors for fault in ("fault", "clock"))
    ids.update(f"{m.output.id}.{fault}" for m in site.models for fault in ("fault", "range"))
    return ids


def _seconds(event: Event) -> float:
    return (epoch_ms(event.time) - _START) / 1000


def _describe(event: Event) -> str:
    return f"{event.alarm} {event.level} at {_seconds(event):g} s"
