"""The ventilating air: methane along the face, the return's other heads, and the belt road."""

from collections.abc import Sequence
from random import Random

from pitwatch.mining import emission
from pitwatch.simulation import geology
from pitwatch.simulation.goaf_physics import FRESH_AIR
from pitwatch.simulation.incidents import (
    DAY,
    HOUR,
    MINUTE,
    BeltFire,
    Incident,
    MethaneSurge,
    of_kind,
)
from pitwatch.simulation.instruments import (
    ANEMOMETER,
    CO_HEAD,
    METHANE_HEAD,
    O2_HEAD,
    THERMOMETER,
    Point,
    Reading,
    Wander,
    measure,
)
from pitwatch.simulation.layout import GEOLOGY, GOAF_VOID_M3, RETURN_AREA_M2
from pitwatch.simulation.weather import Weather

_POINTS = (
    Point("T0", METHANE_HEAD, "Return corner", "face-corner"),
    Point("T1", METHANE_HEAD, "Longwall face", "face"),
    Point("T2", METHANE_HEAD, "Face return", "face-return"),
    Point("T3", METHANE_HEAD, "Face intake", "outburst-intake"),
    Point("return.co", CO_HEAD, "Face return", "face-return"),
    Point("return.o2", O2_HEAD, "Face return"),
    Point("return.temperature", THERMOMETER, "Face return", "face"),
    Point("return.air_speed", ANEMOMETER, "Face return", "face"),
    Point("belt1.co", CO_HEAD, "Belt road, first head", "belt-drum"),
    Point("belt2.co", CO_HEAD, "Belt road, second head", "belt-drum"),
)
_SEAM = GEOLOGY["gas-emission"]
_DEEP_GOAF_METHANE = 0.2  # the share in the gas that a falling barometer draws out
_HEATING_SHARE_OF_RETURN = 0.007
_BELT_TRANSIT_S = 3 * MINUTE


class Airways:
    def __init__(
        self, random: Random, incidents: Sequence[Incident], period_s: float, weather: Weather
    ) -> None:
        self.sensors = [point.sensor(period_s) for point in _POINTS]
        self._random = random
        self._weather = weather
        self._surges = of_kind(incidents, MethaneSurge)
        self._fires = of_kind(incidents, BeltFire)
        self._sources = geology.emission_by_source(_SEAM)
        self._cutting = Wander(random, 2 * HOUR)
        self._fan = Wander(random, 5 * HOUR)
        self._season = Wander(random, 2 * DAY)

    def read(self, now_s: float, heating_co_ppm: float) -> list[Reading]:
        airflow = _SEAM["air_supply"] * (1 + 0.03 * self._fan(now_s))
        cutting, season = self._cutting(now_s), self._season(now_s)
        outflow = emission.barometer_outflow_m3_min(
            GOAF_VOID_M3, self._weather.fall_hpa_h(now_s), self._weather.pressure_hpa(now_s)
        )
        from_face = self._sources["mined_seam_emission"] * (1 + 0.15 * cutting)
        from_goaf = self._sources["adjacent_emission"] + self._sources["goaf_emission"]
        from_goaf = max(from_goaf + outflow * _DEEP_GOAF_METHANE, 0)
        surge = sum(surge.added_pct * surge.strength(now_s) for surge in self._surges)

        intake = 0.04 + 0.01 * season
        face = intake + 100 * from_face / airflow
        goaf = 100 * from_goaf / airflow
        face_return = face + goaf + 0.12 * surge
        # The corner is where goaf gas comes out, before the main stream has diluted it.
        corner = face + 2.6 * goaf + 0.1 * surge
        smoke = [self._smoke_ppm(now_s - heads * _BELT_TRANSIT_S) for heads in (0, 1, 3)]
        true_values = (
            corner,
            face + surge,
            face_return,
            intake,
            2 + 0.5 * season + _HEATING_SHARE_OF_RETURN * heating_co_ppm + 0.25 * smoke[2],
            FRESH_AIR["o2"] * (1 - (face_return + 100 * max(outflow, 0) / airflow) / 100) - 0.15,
            22.5 + 0.8 * cutting + 0.7 * season,
            airflow / emission.airflow_m3_min(1, RETURN_AREA_M2),
            1 + smoke[0],
            1 + 0.85 * smoke[1],
        )
        return measure(_POINTS, true_values, self._random)

    def _smoke_ppm(self, now_s: float) -> float:
        return sum(fire.added_co_ppm * fire.strength(now_s) for fire in self._fires)
