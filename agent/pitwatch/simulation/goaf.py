"""One goaf station: a thermocouple and a beam tube in a pipe, left behind by the advancing face."""

from collections.abc import Sequence
from random import Random

from pitwatch.simulation import goaf_physics
from pitwatch.simulation.goaf_physics import FARTHEST_STATION_M, FRESH_AIR, STATION_SPACING_M
from pitwatch.simulation.incidents import (
    DAY,
    GoafHeating,
    Incident,
    NitrogenInjection,
    TubeLeak,
    of_kind,
)
from pitwatch.simulation.instruments import (
    ANALYSER,
    TAPE,
    THERMOCOUPLE,
    Point,
    Reading,
    Wander,
    measure,
)
from pitwatch.simulation.layout import Pace


class Station:
    def __init__(
        self, number: int, random: Random, incidents: Sequence[Incident], pace: Pace
    ) -> None:
        self._number = number
        self._return_side = goaf_physics.is_on_return_side(number)
        self._random = random
        self._lag_s = pace.tube_lag_s
        self._leakage = Wander(random, 2 * DAY)
        self._heatings = [i for i in of_kind(incidents, GoafHeating) if i.station == number]
        self._leaks = [i for i in of_kind(incidents, TubeLeak) if i.station == number]
        self._injections = [i for i in of_kind(incidents, NitrogenInjection) if i.station == number]

        place = f"Goaf station {number}, {'return' if self._return_side else 'intake'} side"
        self._thermocouple = Point(f"G{number}.thermocouple", THERMOCOUPLE, place)
        self._tube = [Point(f"G{number}.distance", TAPE, place)]
        self._tube += [Point(f"G{number}.{gas}", meter, place) for gas, meter in ANALYSER.items()]
        self.sensors = [point.sensor(pace.tube_sample_s) for point in self._tube]
        self.sensors.append(self._thermocouple.sensor(pace.sample_s))

    def distance_m(self, advance_m: float) -> float:
        """A station that falls too far behind is abandoned, and a new one laid at the face."""
        beyond_first = (self._number - 1) * STATION_SPACING_M + advance_m
        return STATION_SPACING_M + beyond_first % (FARTHEST_STATION_M - STATION_SPACING_M)

    def temperature_c(self, now_s: float, advance_m: float) -> float:
        normal = goaf_physics.normal_temperature_c(self.distance_m(advance_m), self._return_side)
        return normal + sum(
            (heating.peak_c - normal) * heating.strength(now_s) ** 2 for heating in self._heatings
        )

    def heating_co_ppm(self, now_s: float, advance_m: float) -> float:
        """The CO in the air that leaves a heating; 0 where there is none."""
        if not any(heating.strength(now_s) for heating in self._heatings):
            return 0.0
        return self._gases(now_s, advance_m)["co"]

    def read_thermocouple(self, now_s: float, advance_m: float) -> list[Reading]:
        return measure([self._thermocouple], [self.temperature_c(now_s, advance_m)], self._random)

    def read_tube(self, now_s: float, advance_m: float) -> list[Reading]:
        """The sample that reaches the analyser now, which entered the tube one lag ago."""
        drawn_s = now_s - self._lag_s
        gases = self._gases(drawn_s, advance_m)
        for injection in self._injections:
            share = injection.nitrogen_share * injection.strength(drawn_s)
            gases = goaf_physics.diluted(gases, share, by={})
        for leak in self._leaks:
            gases = goaf_physics.diluted(gases, leak.air_share * leak.strength(drawn_s), FRESH_AIR)
        values = [self.distance_m(advance_m), *(gases[gas] for gas in ANALYSER)]
        return measure(self._tube, values, self._random)

    def _gases(self, now_s: float, advance_m: float) -> dict[str, float]:
        return goaf_physics.goaf_gases(
            self.distance_m(advance_m),
            self._return_side,
            self.temperature_c(now_s, advance_m),
            leakage=1 + 0.08 * self._leakage(now_s),
        )
