"""What each computed signal is made from, and what follows from that for its alarms."""

import math
from collections.abc import Mapping, Sequence
from functools import partial

from pitwatch.alarms.board import Board
from pitwatch.engine.gather import GATHER_MS
from pitwatch.engine.point import Point, SensorPoint
from pitwatch.site.description import Input, Site
from pitwatch.site.hazards.station_signals import INDICES
from pitwatch.timeline import Timeline, milliseconds
from pitwatch.words import Words

_SLOW_MS = 8 * 3_600_000
"""A sensor that may be silent for a shift, such as a distance entered daily, is not waited for."""
NO_MODEL = Words(
    "its model has been removed, so it is no longer watched. That does not show it to be safe",
    "其模型已移除，不再监测。这并不表示已经安全",
)

Witness = tuple[SensorPoint, int]
"""A sensor, and how far before the others it may be stamped and yet be of the same moment."""


def await_sensors(site: Site, points: Mapping[str, Point], timeline: Timeline) -> None:
    """Any one input gives a new value, in which a silent neighbour's last reading stands for it.

    That may raise an alarm. To clear one, each of the sensors must have been read again.
    """
    inputs = _inputs(site)
    spread_ms = {
        given.signal: milliseconds(station.sample_window_s)
        for station in site.stations
        for given in station.gases.values()
    }
    for id_ in inputs:
        if not (point := points[id_]).watches:
            continue
        witnesses = [
            (sensor, GATHER_MS + spread_ms.get(origin, 0))
            for origin in _origins(id_, inputs)
            if isinstance(sensor := points[origin], SensorPoint)
            and (sensor.stale_ms < _SLOW_MS or point.signal.basis == "forecast")
        ]
        for watch in point.watches:
            watch.heard = partial(heard, witnesses, timeline)


def heard(witnesses: Sequence[Witness], timeline: Timeline) -> tuple[float, float]:
    """The time up to which all have been read, and the latest reading of any on a wrong clock.

    A value takes its time from their stamps, so a slow clock makes it look older than it is.
    One whose sender vouches that it has not changed is known up to the present.
    """
    all_until, not_before = math.inf, -math.inf
    for sensor, spread_ms in witnesses:
        read_at = min(sensor.ts - sensor.offset, sensor.heard)
        if sensor.steady_until < timeline.now:
            all_until = min(all_until, read_at + spread_ms)
        if sensor.own_clock:
            not_before = max(not_before, read_at)
    return all_until, not_before


def modelless(site: Site) -> set[str]:
    """The estimates that wait for a model, and all that is computed from them."""
    waiting = (site.slots.keys() & site.signals.keys()) - {model.output.id for model in site.models}
    inputs = _inputs(site) if waiting else {}
    return waiting | {id_ for id_ in inputs if not waiting.isdisjoint(_origins(id_, inputs))}


def retire_modelless(site: Site, points: Mapping[str, Point], board: Board) -> None:
    """They will get no further value, so their alarms would stand for ever."""
    ids = modelless(site)
    for id_ in sorted(ids):
        for watch in points[id_].watches:
            watch.retire(NO_MODEL)
    for alarm in board.alarms.values():
        has_left = alarm.signal not in points and alarm.basis in ("estimated", "forecast")
        if has_left or alarm.signal in ids:
            board.retire(alarm, NO_MODEL)


def _inputs(site: Site) -> dict[str, list[str]]:
    """Of each signal that joins several, or that another may join with more."""
    made: dict[str, Sequence[Input | float | None]] = {
        formula.output.id: formula.inputs for formula in site.formulas
    }
    for model in site.models:
        for signal in (model.output, *model.parts.values()):
            made[signal.id] = model.inputs
    for station in site.stations:
        made[f"{station.id}.disagreement"] = station.estimate, station.thermocouple
        made[f"{station.id}.stand_in"] = (station.estimate,)
        routine = {g: s for g, s in station.gases.items() if g not in station.occasional_gases}
        offered = routine | {"airflow": station.airflow}
        for name, (_, _, needed) in INDICES.items():
            made[f"{station.id}.{name}"] = [offered.get(each) for each in needed]
    for face in site.faces:
        made |= {f"{support.id}.resistance": support.gauges for support in face.supports}
    for goaf in site.goafs:
        placed = (s for s in site.stations if s.goaf == goaf.id and s.distance is not None)
        profile = [station.gases.get("o2") for station in placed]
        for name in ("oxidation_from", "oxidation_to", "least_advance"):
            made[f"{goaf.id}.{name}"] = profile
        made[f"{goaf.id}.advance_rate"] = (goaf.advance,)
        made[f"{goaf.id}.advance_margin"] = [goaf.advance, *profile]
    return {
        id_: [each.signal for each in given if isinstance(each, Input)]
        for id_, given in made.items()
        if id_ in site.signals
    }


def _origins(signal_id: str, inputs: Mapping[str, Sequence[str]]) -> set[str]:
    """Every signal that it is made from, at any remove."""
    found, ahead = set[str](), [signal_id]
    while ahead:
        new = set(inputs.get(ahead.pop(), ())) - found
        found |= new
        ahead += new
    return found
