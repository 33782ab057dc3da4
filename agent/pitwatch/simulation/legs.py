"""The leg pressures of a face of two-leg supports, with the truth kept beside them.

In each cycle a leg is lowered for some 13 seconds, pumped up to its setting load, and then takes
load along a flattening curve, often with a last sharp rise as its neighbour lets go. The relief
valve turns anything above the yield pressure into a saw-tooth.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from pitwatch.mining.supports import leg_pressure_mpa
from pitwatch.simulation.gauges import Gauges
from pitwatch.simulation.incidents import MINUTE, Incident, RoofWeighting, of_kind
from pitwatch.simulation.layout import BORE_MM, RATED_KN, Pace
from pitwatch.simulation.roof import Floats, Roof, load_profile

YIELD_MPA = leg_pressure_mpa(RATED_KN, 2, BORE_MM)
_VALVE_DROP_MPA = 2.5
_BLEED_S = 1.2
_PUMP_S = 35.0


@dataclass(frozen=True)
class LegTraits:
    """What real faces and their gauges do. With none of them, the face is a well-kept one."""

    periodic_weighting: bool = False
    irregular_cycles: bool = False  # from ten minutes to hours, and idle days
    ragged_setting: bool = False  # low and scattered, and half of the cycles lose pressure
    leaking_legs: bool = False
    held_values: bool = False
    dropouts: bool = False
    stuck_gauges: bool = False


EVERY_TRAIT = LegTraits(*(True for _ in fields(LegTraits)))


class TrueCycle(NamedTuple):
    """From the end of one advance to the start of the next. Legs count from 0, left first."""

    leg: int
    set_s: float
    released_s: float
    setting_mpa: float
    end_mpa: float


class Legs:
    """Call `read` with times that never go back. All times here are the supports' own."""

    def __init__(
        self,
        seed: int,
        supports: int,
        traits: LegTraits,
        pace: Pace,
        incidents: Sequence[Incident] = (),
        *,
        keep_cycles: bool = False,
    ) -> None:
        random, roof_random, gauge_random = np.random.default_rng(seed).spawn(3)
        legs = 2 * supports
        self.ids = [f"S{n + 1:03}.{side}" for n in range(supports) for side in ("left", "right")]
        self.roof = Roof(
            roof_random,
            pace.shear_s,
            pace.web_m,
            irregular=traits.irregular_cycles,
            periodic_weighting=traits.periodic_weighting,
        )
        self.gauges = Gauges(
            gauge_random,
            legs,
            held_values=traits.held_values,
            dropouts=traits.dropouts,
            stuck=traits.stuck_gauges,
        )
        leaky = random.choice(supports, max(supports // 8, 1) * traits.leaking_legs, replace=False)
        self.leaking = sorted(int(2 * support + random.integers(2)) for support in leaky)
        self.cycles: list[TrueCycle] = []

        self._random = random
        self._pace = pace
        self._ragged = traits.ragged_setting
        self._keep_cycles = keep_cycles
        self._ordinary_mpa = 20.0 if self._ragged else 29.0
        self._settling_s = 8 * MINUTE if traits.irregular_cycles else pace.shear_s / 4
        self._places = np.repeat((np.arange(supports) + 0.5) / supports, 2)
        self._usual_setting = (
            random.normal(21, 9, supports) if self._ragged else random.normal(25.5, 0.4, supports)
        )
        self._leak_rate = np.zeros(legs)
        self._leak_rate[self.leaking] = 1 / random.uniform(10 * MINUTE, 40 * MINUTE, len(leaky))
        self._scripted = [
            (
                weighting,
                self._extra_load(self._places, weighting.stretch, weighting.dynamic_coefficient),
            )
            for weighting in of_kind(incidents, RoofWeighting)
        ]

        # Each leg's present cycle.
        self._shear = [-1] * supports
        self._lowered_s, self._set_s, self._released_s = np.zeros((3, legs))
        self._previous_end, self._setting, self._gain, self._last_rise = np.zeros((4, legs))
        self._weighting, self._last_rise_s = np.zeros((2, legs))
        for support in range(supports):
            self._released_s[2 * support : 2 * support + 2] = self._release_time(support, 0)
            self._begin_cycle(support)

    @property
    def advance_m(self) -> float:
        return min(self._shear) * self._pace.web_m

    def read(self, now_s: float) -> Floats:
        """What each gauge shows, in MPa."""
        while (due := np.flatnonzero(self._released_s[::2] <= now_s)).size:
            self._previous_end = np.where(
                self._released_s <= now_s,
                self._loaded_mpa(self._released_s, now_s),
                self._previous_end,
            )
            for support in due.tolist():
                self._record_cycle(support)
                self._begin_cycle(support)
        pressure = self._loaded_mpa(now_s, now_s)
        if (lowered := self._set_s > now_s).any():
            bled = np.exp((self._lowered_s[lowered] - now_s) / _BLEED_S)
            pressure[lowered] = self._previous_end[lowered] * bled
        return self.gauges.show(pressure, now_s)

    def _loaded_mpa(self, at_s: float | Floats, now_s: float) -> Floats:
        age = np.maximum(at_s - self._set_s, 0)
        weighting = self._weighting
        for incident, extra in self._scripted:
            weighting = weighting + extra * incident.strength(now_s / self._pace.support_time_scale)
        pumped = self._setting * (1 - 0.55 * np.exp(-age / _PUMP_S))
        taken = self._gain * -np.expm1(-age / self._settling_s)
        # A breaking roof loads the legs twice as fast as a settling one.
        taken += weighting * -np.expm1(-2 * age / self._settling_s)
        neighbour = np.maximum(1 - (self._released_s - at_s) / self._last_rise_s, 0)
        pressure = (pumped + taken + self._last_rise * neighbour) * np.exp(-age * self._leak_rate)
        saw_tooth = YIELD_MPA - _VALVE_DROP_MPA + (pressure - YIELD_MPA) % _VALVE_DROP_MPA
        return np.where(pressure > YIELD_MPA, saw_tooth, pressure)

    def _begin_cycle(self, support: int) -> None:
        random, pair = self._random, slice(2 * support, 2 * support + 2)
        shear = self._shear[support] = self._shear[support] + 1
        self._lowered_s[pair] = self._released_s[pair]
        self._set_s[pair] = self._lowered_s[pair] + random.uniform(9, 17)
        self._released_s[pair] = self._release_time(support, shear + 1)

        usual = self._usual_setting[support]
        if self._ragged:
            setting = np.clip(usual + random.normal(0, 5) + random.normal(0, 2, 2), 6, 34)
            sags = random.random() < 0.58
            gain = setting * -random.uniform(0.02, 0.2) if sags else random.uniform(0.5, 7)
            last_rise = 0 if sags or random.random() < 0.3 else random.uniform(1, 6)
        else:
            setting = usual + random.normal(0, 0.4, 2)
            gain, last_rise = random.uniform(2.5, 4.5), random.uniform(0, 1.5)
        self._setting[pair], self._gain[pair], self._last_rise[pair] = setting, gain, last_rise
        self._last_rise_s[pair] = random.uniform(20, 150)

        self._weighting[pair] = 0
        if weighting := self.roof.weighting_in(shear):
            places = self._places[pair]
            extra = self._extra_load(places, weighting.stretch, weighting.dynamic_coefficient)
            self._weighting[pair] = extra * random.uniform(0.6, 1.4)

    def _extra_load(self, places: Floats, stretch: tuple[float, float], factor: float) -> Floats:
        return (factor - 1) * self._ordinary_mpa * load_profile(places, stretch)

    def _release_time(self, support: int, shear: int) -> float:
        behind_shearer = self.roof.travel_s * float(self._places[2 * support])
        return self.roof.shear_start_s(shear) + behind_shearer + self._random.uniform(0, 40)

    def _record_cycle(self, support: int) -> None:
        if self._keep_cycles:
            columns = (self._set_s, self._released_s, self._setting, self._previous_end)
            self.cycles += [
                TrueCycle(leg, *(float(column[leg]) for column in columns))
                for leg in (2 * support, 2 * support + 1)
            ]
