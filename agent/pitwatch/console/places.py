"""What the Goaf and Face pages show."""

import numpy as np

from pitwatch.console.catalogue import Catalogue
from pitwatch.console.latest import Latest
from pitwatch.console.trends import carried_on
from pitwatch.history.columns import Floats
from pitwatch.history.reader import History
from pitwatch.mining.gas_sample import AIR_O2_PCT
from pitwatch.mining.goaf_zones import COOLING_ABOVE_PCT, SUFFOCATION_BELOW_PCT
from pitwatch.site.description import Input, Sensor, Site
from pitwatch.site.hazards.parts import Face, LegFlag, Station

HEAT_MAP_COLUMNS = 240


def goafs(catalogue: Catalogue, latest: Latest) -> dict[str, object]:
    """Stations that name no goaf are shown together, after the rest."""
    site = catalogue.site
    groups = []
    for goaf in (*site.goafs, None):
        members = [s for s in site.stations if s.goaf == (goaf.id if goaf else None)]
        if members:
            groups.append(
                {
                    "id": goaf and goaf.id,
                    "name": goaf and goaf.name,
                    "cooling_above": goaf.cooling_above_pct if goaf else COOLING_ABOVE_PCT,
                    "suffocation_below": (
                        goaf.suffocation_below_pct if goaf else SUFFOCATION_BELOW_PCT
                    ),
                    "stations": list(map(_station, members)),
                }
            )
    owners = {part.id for parts in (site.goafs, site.stations, site.barometers) for part in parts}
    ids = catalogue.signals_of(owners)
    for station in site.stations:
        ids += [given.signal for given in _inputs(station).values()]
    ids += [barometer.pressure.signal for barometer in site.barometers]
    return {
        "goafs": groups,
        "barometers": [
            {"id": each.id, "pressure": each.pressure.signal} for each in site.barometers
        ],
        "air_o2": AIR_O2_PCT,
        "latest": latest.of(catalogue, ids),
    }


def _inputs(station: Station) -> dict[str, Input]:
    named = {
        **station.gases,
        "thermocouple": station.thermocouple,
        "distance": station.distance,
        "temperature": station.estimate,
    }
    return {name: given for name, given in named.items() if isinstance(given, Input)}


def _station(station: Station) -> dict[str, object]:
    return {
        "id": station.id,
        "name": station.name,
        "inputs": {
            name: {"signal": given.signal, **given.conversion._asdict()}
            for name, given in _inputs(station).items()
        },
        "fixed_distance": None if isinstance(station.distance, Input) else station.distance,
        "stages": [
            {"name": stage.name, "level": stage.level.word, "action": stage.action}
            for stage in station.stages
        ],
    }


def faces(catalogue: Catalogue, latest: Latest) -> list[dict[str, object]]:
    return [_face(catalogue, latest, face) for face in catalogue.site.faces]


def _face(catalogue: Catalogue, latest: Latest, face: Face) -> dict[str, object]:
    gauges = [gauge.signal for support in face.supports for gauge in support.gauges]
    conditions = latest.of(catalogue, (f"{gauge}.condition" for gauge in gauges))
    faulty = {
        id_.removesuffix(".condition"): LegFlag(int(last.value))
        for id_, last in conditions.items()
        if last.value
    }
    flagged = {
        str(flag.name).lower(): [gauge for gauge, flags in faulty.items() if flag in flags]
        for flag in LegFlag
    }
    owners = {face.id, *(f"{face.id}.{line}" for line in face.lines)}
    ids = catalogue.signals_of(owners)
    ids += [f"{gauge}.setting" for gauge in flagged["low_set"]]
    pressures = latest.of(catalogue, gauges)
    return {
        "id": face.id,
        "name": face.name,
        "lines": list(face.lines),
        "rated_kn": face.rated_kn,
        "low_set_mpa": face.low_set_mpa,
        "gauges": len(gauges),
        "flagged": flagged,
        "unread": [
            gauge
            for gauge in gauges
            if not (last := pressures.get(gauge)) or last.stale or last.value is None
        ],
        "latest": latest.of(catalogue, ids),
    }


def heat_map(history: History, site: Site, face: Face, start: int, end: int) -> dict[str, object]:
    """The highest pressure of any of a support's legs in each column, in MPa."""
    gauges = [gauge.signal for support in face.supports for gauge in support.gauges]
    views = history.overviews(gauges, start, end, HEAT_MAP_COLUMNS)

    def pressures(gauge: Input) -> Floats:
        sensor = site.signals[gauge.signal]
        assert isinstance(sensor, Sensor)
        scale, offset = gauge.conversion
        return carried_on(views[gauge.signal], sensor.stale_after_s).max * scale + offset

    return {
        "edges": views[gauges[0]].edges.tolist(),
        "rated_mpa": face.rated_kn / face.kn_per_mpa,
        "supports": [
            {
                "number": support.number,
                "gauges": [gauge.signal for gauge in support.gauges],
                "mpa": np.fmax.reduce(list(map(pressures, support.gauges))).round(1).tolist(),
            }
            for support in face.supports
        ],
    }
