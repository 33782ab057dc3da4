"""What an instrument does to a true value: noise, a finite resolution, and a floor."""

import math
from collections.abc import Iterable
from random import Random
from typing import NamedTuple

Reading = tuple[str, float]


class Instrument(NamedTuple):
    quantity: str
    unit: str
    decimals: int
    noise: float
    relative_noise: float = 0.0
    floor: float = 0.0
    ceiling: float = math.inf

    def read(self, true_value: float, random: Random) -> float:
        """A gas that is absent reads as zero, since an analyser has a detection limit."""
        if true_value <= self.floor:
            return self.floor
        error = random.gauss(0, self.noise + self.relative_noise * abs(true_value))
        return round(min(max(true_value + error, self.floor), self.ceiling), self.decimals)


THERMOMETER = Instrument("temperature", "°C", 1, 0.08, floor=-60.0)
THERMOCOUPLE = Instrument("temperature", "°C", 1, 0.25, floor=-60.0)
HYGROMETER = Instrument("humidity", "%", 0, 0.6, ceiling=100.0)
BAROMETER = Instrument("barometric_pressure", "hPa", 1, 0.02)
TAPE = Instrument("distance", "m", 1, 0.0)
METHANE_HEAD = Instrument("ch4", "%", 2, 0.004, 0.004)
CO_HEAD = Instrument("co", "ppm", 0, 0.3)
O2_HEAD = Instrument("o2", "%", 1, 0.02)
ANEMOMETER = Instrument("air_speed", "m/s", 2, 0.015)

# The surface analyser and chromatograph at the end of the tubes.
ANALYSER = {
    "o2": Instrument("o2", "%", 2, 0.04),
    "co2": Instrument("co2", "%", 2, 0.005, 0.015),
    "ch4": Instrument("ch4", "%", 2, 0.005, 0.015),
    "co": Instrument("co", "ppm", 1, 0.2, 0.015),
    "h2": Instrument("h2", "ppm", 1, 0.2, 0.02),
    "c2h4": Instrument("c2h4", "ppm", 1, 0.0, 0.03),
    "c2h6": Instrument("c2h6", "ppm", 1, 0.2, 0.02),
    "c2h2": Instrument("c2h2", "ppm", 1, 0.0, 0.03),
}


class Sensor(NamedTuple):
    """`location` is its place in the regulations' terms, where they set limits for it."""

    id: str
    quantity: str
    unit: str
    period_s: float
    name: str
    location: str | None = None


class Point(NamedTuple):
    """An instrument at its place."""

    id: str
    instrument: Instrument
    name: str
    location: str | None = None

    def sensor(self, period_s: float) -> Sensor:
        quantity, unit = self.instrument.quantity, self.instrument.unit
        return Sensor(self.id, quantity, unit, period_s, self.name, self.location)


def measure(points: Iterable[Point], true_values: Iterable[float], random: Random) -> list[Reading]:
    return [
        (point.id, point.instrument.read(value, random))
        for point, value in zip(points, true_values, strict=True)
    ]


class Wander:
    """A smooth, seeded drift within ±1. It has no state, so any step of time gives one course."""

    def __init__(self, random: Random, period_s: float) -> None:
        periods = [period_s * stretch * random.uniform(0.8, 1.25) for stretch in (0.6, 1, 2.3)]
        self._waves = [(math.tau / period, random.uniform(0, math.tau)) for period in periods]

    def __call__(self, now_s: float) -> float:
        return sum(math.sin(rate * now_s + phase) for rate, phase in self._waves) / 3
