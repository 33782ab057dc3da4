"""What leg gauges make of the true pressure: noise, held values, dropouts and sticking."""

from typing import NamedTuple

import numpy as np

from pitwatch.simulation.incidents import DAY, HOUR
from pitwatch.simulation.layout import GAUGE_FULL_SCALE_MPA
from pitwatch.simulation.roof import Floats

_NOISE_MPA = 0.05
_DEADBAND_MPA = 0.4
_DAYS_BETWEEN_DROPOUT_SPELLS = 8  # for any one gauge
_DAYS_BETWEEN_STICKINGS = 60


class Spell(NamedTuple):
    leg: int
    start_s: float
    end_s: float


class _Fault:
    """Spells that strike the gauges at random."""

    def __init__(
        self, random: np.random.Generator, legs: int, days_between: float, hours: tuple[int, int]
    ) -> None:
        self._random, self._legs, self._hours = random, legs, hours
        self._mean_wait_s = days_between * DAY / legs
        self._next_s = random.exponential(self._mean_wait_s)
        self._running: list[Spell] = []
        self.spells: list[Spell] = []

    def legs_at(self, now_s: float) -> list[int]:
        while self._next_s <= now_s:
            end_s = self._next_s + HOUR * self._random.uniform(*self._hours)
            spell = Spell(int(self._random.integers(self._legs)), self._next_s, end_s)
            self.spells.append(spell)
            self._running.append(spell)
            self._next_s += self._random.exponential(self._mean_wait_s)
        self._running = [spell for spell in self._running if spell.end_s > now_s]
        return [spell.leg for spell in self._running]


class Gauges:
    """`dropouts.spells` and `stuck.spells` are the truth so far."""

    def __init__(
        self,
        random: np.random.Generator,
        legs: int,
        *,
        held_values: bool,
        dropouts: bool,
        stuck: bool,
    ) -> None:
        self._random, for_dropouts, for_stuck = random.spawn(3)
        self._held = np.full(legs, np.inf) if held_values else None
        days = _DAYS_BETWEEN_DROPOUT_SPELLS if dropouts else np.inf
        self.dropouts = _Fault(for_dropouts, legs, days, hours=(2, 8))
        days = _DAYS_BETWEEN_STICKINGS if stuck else np.inf
        self.stuck = _Fault(for_stuck, legs, days, hours=(6, 12))

    def show(self, pressure_mpa: Floats, now_s: float) -> Floats:
        noisy = pressure_mpa + self._random.normal(0, _NOISE_MPA, pressure_mpa.size)
        shown = np.maximum(noisy, 0).round(1)
        if self._held is not None:
            self._held = np.where(np.abs(shown - self._held) > _DEADBAND_MPA, shown, self._held)
            shown = self._held.copy()
        for leg in self.dropouts.legs_at(now_s):
            if self._random.random() < 0.4:
                shown[leg] = 0
        for leg in self.stuck.legs_at(now_s):
            shown[leg] = GAUGE_FULL_SCALE_MPA
        return shown
