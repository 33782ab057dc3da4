"""Periodic weighting: live on a line of supports, and by the textbook on a finished record."""

import math
from collections.abc import Sequence
from statistics import fmean, pstdev
from typing import NamedTuple

from msgspec import Struct

from pitwatch.mining.leg_cycles import Leg
from pitwatch.mining.pressure_scale import SLACK_MPA


class WeightingRules(Struct, frozen=True):
    """A line weights when its load passes the ordinary by both margins."""

    least_coefficient: float = 1.1
    spreads: float = 3.0
    learning_shears: int = 4
    remembered_shears: int = 100


class Line(Struct):
    """The upper, middle or lower part of a face. Its load is the mean over its legs, in MPa."""

    name: str
    supports: list[str]
    load_mpa: float | None = None
    ordinary_mpa: float | None = None  # None until enough shears have been seen
    threshold_mpa: float | None = None
    weighting: bool = False
    shears: int = 0

    _shear_loads: list[float] = []
    _end_pressures: dict[str, float] = {}
    _chance_mpa: float = 0.0
    _shear_peak_mpa: float = 0.0
    _counted_cycles: int = 0

    @property
    def dynamic_coefficient(self) -> float | None:
        """The present load over the ordinary one."""
        if self.load_mpa is None or not self.ordinary_mpa:
            return None
        return self.load_mpa / self.ordinary_mpa

    def is_heavy(self, load_mpa: float) -> bool:
        """Whether a load is nearer the threshold than the ordinary, or beyond it."""
        if self.ordinary_mpa is None or self.threshold_mpa is None:
            return False
        return load_mpa >= (self.ordinary_mpa + self.threshold_mpa) / 2

    def regroup(self, supports: list[str], legs: Sequence[Leg]) -> None:
        """Learning anew under a heavy roof would take it for the ordinary, so the past is kept."""
        self.supports, self._counted_cycles = supports, sum(leg.cycles for leg in legs)

    def review(self, legs: Sequence[Leg], fresh_since_ms: float, rules: WeightingRules) -> None:
        # A silent leg keeps its last load, so that losing the heavy ones ends no weighting.
        loads = [leg.load_mpa for leg in legs if leg.has_reported]
        fresh = sum(leg.has_reported and leg.ts >= fresh_since_ms for leg in legs)
        if not fresh:
            return
        self.load_mpa = load = sum(loads) / len(loads)
        self._shear_peak_mpa = max(self._shear_peak_mpa, load)
        if self.threshold_mpa is not None and load > self.threshold_mpa:
            self.weighting = True

        cycles = sum(leg.cycles for leg in legs)
        if cycles - self._counted_cycles >= fresh:
            self._counted_cycles = max(self._counted_cycles + fresh, cycles - fresh + 1)
            self.shears += 1
            if (
                self._shear_peak_mpa < SLACK_MPA
            ):  # its gauges are misread, and say nothing of a roof
                return
            # The load dips as the supports advance, so it takes a whole light shear to end one.
            if not self.is_heavy(self._shear_peak_mpa) and 2 * fresh > len(loads):
                self.weighting = False
            self._learn_chance(legs)
            self._learn(rules)

    def _learn_chance(self, legs: Sequence[Leg]) -> None:
        """How far the mean moves by chance: the fewer and more ragged the supports, the further."""
        ends = {leg.id: leg.last_cycle.end_mpa for leg in legs if leg.last_cycle}
        changes = [ends[leg] - before for leg, before in self._end_pressures.items() if leg in ends]
        self._end_pressures = ends
        if changes:
            mean = fmean(changes)
            variance = fmean((change - mean) ** 2 for change in changes) / 2
            error = math.sqrt(variance / len(self.supports))
            self._chance_mpa += (error - self._chance_mpa) / min(max(self.shears - 1, 1), 20)

    def _learn(self, rules: WeightingRules) -> None:
        """A third of all shears may be weightings, so the ordinary is read from the lower half."""
        self._shear_loads = [*self._shear_loads, self._shear_peak_mpa][-rules.remembered_shears :]
        self._shear_peak_mpa = 0.0
        if len(self._shear_loads) >= rules.learning_shears:
            ranked = sorted(self._shear_loads)
            self.ordinary_mpa = ordinary = ranked[int(0.35 * len(ranked))]
            spread = max(ordinary - ranked[int(0.1 * len(ranked))], self._chance_mpa)
            self.threshold_mpa = max(
                ordinary * rules.least_coefficient, ordinary + rules.spreads * spread
            )


class WeightingRecord(NamedTuple):
    """`cycles` are the positions of the cycles above `limit`."""

    mean: float
    deviation: float
    limit: float
    cycles: list[int]
    dynamic_coefficient: float | None


def weighting_record(cycle_values: Sequence[float], deviations: float = 1) -> WeightingRecord:
    """The customary criterion: above the mean by so many population standard deviations."""
    mean, deviation = fmean(cycle_values), pstdev(cycle_values)
    limit = mean + deviations * deviation
    cycles = [position for position, value in enumerate(cycle_values) if value > limit]
    ordinary = fmean(value for value in cycle_values if value <= limit) if cycles else 0
    coefficient = fmean(cycle_values[at] for at in cycles) / ordinary if ordinary else None
    return WeightingRecord(mean, deviation, limit, cycles, coefficient)
