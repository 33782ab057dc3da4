"""The whole simulated longwall, stepped through time."""

from collections.abc import Sequence
from random import Random

from pitwatch.simulation import layout
from pitwatch.simulation.airways import Airways
from pitwatch.simulation.goaf import Station
from pitwatch.simulation.goaf_physics import STATIONS
from pitwatch.simulation.incidents import DeadSensor, Incident, of_kind
from pitwatch.simulation.instruments import TAPE, Point, Reading, Sensor
from pitwatch.simulation.layout import Pace
from pitwatch.simulation.legs import Legs, LegTraits
from pitwatch.simulation.weather import Weather

_ADVANCE = Point("face.advance", TAPE, "Face advance since the start")
_TRUE_PACE = Pace()
_WELL_KEPT = LegTraits()


class Longwall:
    """The same seed and the same steps give the same readings."""

    bore_mm = layout.BORE_MM
    rated_kn = layout.RATED_KN
    return_area_m2 = layout.RETURN_AREA_M2
    goaf_void_m3 = layout.GOAF_VOID_M3
    geology = layout.GEOLOGY

    def __init__(
        self,
        seed: int,
        supports: int = 120,
        incidents: Sequence[Incident] = (),
        pace: Pace = _TRUE_PACE,
        leg_traits: LegTraits = _WELL_KEPT,
        *,
        keep_cycles: bool = False,
    ) -> None:
        random = Random(seed)
        self.pace = pace
        self.now_s = 0.0
        self.legs = Legs(seed, supports, leg_traits, pace, incidents, keep_cycles=keep_cycles)
        self.stations = [Station(n + 1, random, incidents, pace) for n in range(STATIONS)]
        self._weather = Weather(random, incidents, pace.sample_s)
        self._airways = Airways(random, incidents, pace.sample_s, self._weather)
        self._deaths = of_kind(incidents, DeadSensor)
        self._sample_turn: float | None = None
        self._tube_turns: list[float | None] = [None] * STATIONS
        self.sensors: list[Sensor] = [
            *self._airways.sensors,
            *self._weather.sensors,
            _ADVANCE.sensor(pace.sample_s),
            *(sensor for station in self.stations for sensor in station.sensors),
            *(Sensor(leg, "leg_pressure", "MPa", pace.sample_s, leg) for leg in self.legs.ids),
        ]
        if unknown := {death.sensor for death in self._deaths} - {s.id for s in self.sensors}:
            raise ValueError(f"the simulated mine has no sensor {min(unknown)}")

    def step(self, seconds: float = 1) -> list[Reading]:
        """Move `now_s` on, and read each sensor that is due. The first step reads them all."""
        self.now_s = now_s = self.now_s + seconds
        readings: list[Reading] = []
        if (turn := now_s // self.pace.sample_s) != self._sample_turn:
            self._sample_turn = turn
            readings = self._read_heads(now_s)
        for index, station in enumerate(self.stations):
            # The one analyser takes the tubes in turn.
            turn = (now_s / self.pace.tube_sample_s + index / STATIONS) // 1
            if turn != self._tube_turns[index]:
                self._tube_turns[index] = turn
                readings += station.read_tube(now_s, self.legs.advance_m)
        if dead := {death.sensor for death in self._deaths if death.strength(now_s)}:
            return [reading for reading in readings if reading[0] not in dead]
        return readings

    def _read_heads(self, now_s: float) -> list[Reading]:
        pressures = self.legs.read(now_s * self.pace.support_time_scale)
        advance_m = self.legs.advance_m
        heating_co = sum(station.heating_co_ppm(now_s, advance_m) for station in self.stations)
        readings = self._airways.read(now_s, heating_co) + self._weather.read(now_s)
        readings.append((_ADVANCE.id, round(advance_m, 1)))
        for station in self.stations:
            readings += station.read_thermocouple(now_s, advance_m)
        readings += zip(self.legs.ids, pressures.tolist(), strict=True)
        return readings
