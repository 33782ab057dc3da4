"""Surface weather, and the air that reaches the foot of the intake shaft."""

import math
from collections.abc import Sequence
from random import Random

from pitwatch.simulation import geology
from pitwatch.simulation.incidents import (
    DAY,
    HOUR,
    MINUTE,
    FallingBarometer,
    Incident,
    ShaftFreezing,
    of_kind,
)
from pitwatch.simulation.instruments import (
    BAROMETER,
    HYGROMETER,
    THERMOMETER,
    Point,
    Reading,
    Wander,
    measure,
)
from pitwatch.simulation.layout import SHAFT_DEPTH_M

_POINTS = (
    Point("surface.temperature", THERMOMETER, "Surface air"),
    Point("surface.humidity", HYGROMETER, "Surface humidity"),
    Point("surface.pressure", BAROMETER, "Barometer"),
    Point("shaft.temperature", THERMOMETER, "Foot of the intake shaft"),
)


class Weather:
    def __init__(self, random: Random, incidents: Sequence[Incident], period_s: float) -> None:
        self.sensors = [point.sensor(period_s) for point in _POINTS]
        self._random = random
        self._lows = of_kind(incidents, FallingBarometer)
        self._frosts = of_kind(incidents, ShaftFreezing)
        self._warmth = Wander(random, 4 * DAY)
        self._systems = Wander(random, 6 * DAY)

    def pressure_hpa(self, now_s: float) -> float:
        tide = 0.4 * math.sin(math.tau * now_s / (12 * HOUR))
        low = sum(low.fall_hpa * low.strength(now_s) for low in self._lows)
        return 975 + 4 * self._systems(now_s) + tide - low

    def fall_hpa_h(self, now_s: float) -> float:
        """Over the last 20 minutes, which is about how long the goaf takes to answer."""
        return (self.pressure_hpa(now_s - 20 * MINUTE) - self.pressure_hpa(now_s)) * 3

    def read(self, now_s: float) -> list[Reading]:
        daytime = math.sin(math.tau * now_s / DAY)
        surface = 13 + 4.5 * daytime + 3 * self._warmth(now_s)
        for frost in self._frosts:
            surface += (frost.surface_c - surface) * frost.strength(now_s)
        humidity = 62 - 16 * daytime - 8 * self._systems(now_s)
        pressure = self.pressure_hpa(now_s)
        foot = geology.shaft_temperature_c(surface, humidity, pressure, SHAFT_DEPTH_M)
        return measure(_POINTS, (surface, humidity, pressure, foot), self._random)
