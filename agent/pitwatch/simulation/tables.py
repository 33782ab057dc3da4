"""Simulated training tables for the five tasks. They show the method, not any real mine."""

from collections.abc import Callable
from random import Random

from pitwatch.errors import UserError, suggest
from pitwatch.simulation import geology, goaf_physics
from pitwatch.simulation.instruments import ANALYSER, THERMOCOUPLE

Row = dict[str, float]

UNITS: dict[str, dict[str, str]] = {
    "goaf-temperature": {
        "distance": "m",
        "o2": "%",
        "co2": "%",
        "ch4": "%",
        "co": "ppm",
        "c2h4": "ppm",
        "c2h6": "ppm",
        "station": "",
        "temperature": "°C",
    },
    "shaft-air-temperature": {
        "surface_temperature": "°C",
        "humidity": "%",
        "pressure": "hPa",
        "depth": "m",
        "shaft_temperature": "°C",
    },
    "subsidence": {
        "firmness": "",
        "thickness": "m",
        "dip": "°",
        "depth": "m",
        "width_ratio": "",
        "length_ratio": "",
        "loose_layer": "m",
        "coefficient": "",
    },
    "support-resistance": {
        "depth": "m",
        "face_length": "m",
        "tensile_strength": "MPa",
        "compressive_strength": "MPa",
        "roof_thickness": "m",
        "weighting_interval": "m",
        "mining_height": "m",
        "resistance": "kN",
    },
    "gas-emission": {
        "gas_content": "m3/t",
        "thickness": "m",
        "dip": "°",
        "recovery": "%",
        "advance": "m/d",
        "air_supply": "m3/min",
        "wall_rock": "",
        "fault": "",
        "fold": "",
        "adjacent_gas_content": "m3/t",
        "adjacent_thickness": "m",
        "spacing": "m",
        "mined_seam_emission": "m3/min",
        "adjacent_emission": "m3/min",
        "goaf_emission": "m3/min",
        "emission": "m3/min",
    },
}


def simulated_table(task: str, rows: int, seed: int) -> dict[str, list[float]]:
    """Columns in the order of `UNITS[task]`, the target last."""
    if task not in _ROW_MAKERS:
        raise UserError(f'There is no simulated table for "{task}": {suggest(task, _ROW_MAKERS)}')
    random = Random(seed)
    made = [_ROW_MAKERS[task](random) for _ in range(rows)]
    return {column: [row[column] for row in made] for column in UNITS[task]}


def _draw(random: Random, **ranges: tuple[float, float, int]) -> Row:
    """A value for each (lowest, highest, decimals)."""
    return {
        name: round(random.uniform(lowest, highest), decimals)
        for name, (lowest, highest, decimals) in ranges.items()
    }


def _goaf_row(random: Random) -> Row:
    station = random.randint(1, goaf_physics.STATIONS)
    return_side = goaf_physics.is_on_return_side(station)
    heating = random.random() < 0.35
    # Coal heats only where air still reaches it.
    nearest, farthest = (20, 130) if heating else (0, goaf_physics.FARTHEST_STATION_M + 10)
    distance = round(random.uniform(nearest, farthest), 1)
    temperature = goaf_physics.normal_temperature_c(distance, return_side)
    if heating:
        temperature = random.uniform(temperature, 115)
    gases = goaf_physics.goaf_gases(distance, return_side, temperature, random.uniform(0.8, 1.2))
    # The thermocouple touches one lump of coal, while the tube draws from all around it.
    touched = temperature + random.gauss(0, 0.4 + 0.03 * (temperature - 24))
    return {gas: ANALYSER[gas].read(value, random) for gas, value in gases.items()} | {
        "distance": distance,
        "station": float(station),
        "temperature": THERMOCOUPLE.read(touched, random),
    }


def _shaft_row(random: Random) -> Row:
    row = _draw(
        random,
        surface_temperature=(-25, 38, 1),
        humidity=(15, 100, 0),
        pressure=(860, 1035, 1),
        depth=(120, 1100, 0),
    )
    foot = geology.shaft_temperature_c(**row) + random.gauss(0, 0.35)
    return row | {"shaft_temperature": round(foot, 1)}


def _subsidence_row(random: Random) -> Row:
    row = _draw(
        random,
        firmness=(1.5, 9, 1),
        thickness=(1, 8, 2),
        dip=(0, 35, 0),
        depth=(80, 800, 0),
        width_ratio=(0.25, 1.8, 2),
        length_ratio=(0.8, 5, 2),
    )
    row["loose_layer"] = round(row["depth"] * 0.7 * random.random() ** 2, 1)
    coefficient = geology.subsidence_coefficient(row) + random.gauss(0, 0.015)
    return row | {"coefficient": round(coefficient, 2)}


def _support_row(random: Random) -> Row:
    row = _draw(
        random,
        depth=(50, 350, 0),
        face_length=(120, 360, 0),
        compressive_strength=(15, 80, 1),
        roof_thickness=(1, 14, 1),
        mining_height=(1.8, 7, 1),
    )
    row["tensile_strength"] = round(row["compressive_strength"] / random.uniform(9, 18), 2)
    # A beam's breaking length goes with the root of its tensile strength.
    interval = 7.5 * row["tensile_strength"] ** 0.5 * random.uniform(0.75, 1.35)
    row["weighting_interval"] = round(interval, 1)
    resistance = geology.greatest_resistance_kn(row) * random.gauss(1, 0.03)
    return row | {"resistance": round(resistance, 0)}


def _emission_row(random: Random) -> Row:
    row = _draw(
        random,
        gas_content=(2.5, 9, 2),
        thickness=(1.5, 5, 2),
        dip=(0, 25, 0),
        recovery=(82, 98, 0),
        advance=(2, 10, 1),
        air_supply=(900, 3000, -1),
        adjacent_gas_content=(2, 9, 2),
        adjacent_thickness=(0.3, 2.5, 2),
        spacing=(8, 60, 1),
    )
    for feature in ("wall_rock", "fault", "fold"):
        row[feature] = random.choice((geology.ABSENT, geology.PRESENT))
    sources = {
        source: round(flow * random.gauss(1, 0.03), 2)
        for source, flow in geology.emission_by_source(row).items()
    }
    return row | sources | {"emission": round(sum(sources.values()), 2)}


_ROW_MAKERS: dict[str, Callable[[Random], Row]] = {
    "goaf-temperature": _goaf_row,
    "shaft-air-temperature": _shaft_row,
    "subsidence": _subsidence_row,
    "support-resistance": _support_row,
    "gas-emission": _emission_row,
}
