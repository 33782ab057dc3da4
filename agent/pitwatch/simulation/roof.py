"""When the shearer passes, and when the main roof breaks."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pitwatch.simulation.incidents import DAY, HOUR, MINUTE

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class TrueWeighting:
    """A periodic weighting. `stretch` is the part of the face under it, as shares of its length."""

    start_s: float
    end_s: float
    first_shear: int
    stretch: tuple[float, float]
    dynamic_coefficient: float


def load_profile(places: Floats, stretch: tuple[float, float]) -> Floats:
    """1 inside the stretch, falling to 0 over a twentieth of the face beyond each end."""
    outside = np.maximum(stretch[0] - places, places - stretch[1])
    return np.clip(1 - outside / 0.05, 0, 1)


class Roof:
    """Shear `n` starts the supports' cycle `n`. The schedule is drawn as far as it is asked for."""

    def __init__(
        self,
        random: np.random.Generator,
        shear_s: float,
        web_m: float,
        *,
        irregular: bool,
        periodic_weighting: bool,
    ) -> None:
        self._random = random
        self._shear_s = shear_s
        self._web_m = web_m
        self._irregular = irregular
        self.travel_s = 8 * MINUTE if irregular else 0.6 * shear_s
        self._starts = [-self.travel_s - 2 * MINUTE]
        self._weighting_of_shear: dict[int, TrueWeighting] = {}
        self._next_break = self._shears(10, 15) if periodic_weighting else None
        self.weightings: list[TrueWeighting] = []

    def shear_start_s(self, shear: int) -> float:
        while len(self._starts) <= shear:
            self._starts.append(self._starts[-1] + self._duration_s())
        return self._starts[shear]

    def weighting_in(self, shear: int) -> TrueWeighting | None:
        while self._next_break is not None and self._next_break <= shear:
            self._break_roof(self._next_break)
        return self._weighting_of_shear.get(shear)

    def _duration_s(self) -> float:
        random = self._random
        if not self._irregular:
            return self._shear_s * random.uniform(0.9, 1.1)
        if random.random() < 0.004:
            return DAY * random.uniform(0.8, 1.3)
        # Median 19 minutes; nine in ten between 10 and 228.
        return min(MINUTE * (9.5 + random.lognormal(np.log(9.5), 1.9)), 8 * HOUR)

    def _break_roof(self, first: int) -> None:
        random = self._random
        severe = random.random() < 0.2
        length = self._shears(6, 10) if severe else self._shears(3, 4)
        width = random.uniform(0.8, 1) if severe else random.uniform(0.4, 1)
        edge = random.uniform(0, 1 - width)
        weighting = TrueWeighting(
            start_s=self.shear_start_s(first),
            end_s=self.shear_start_s(first + length) + self.travel_s,
            first_shear=first,
            stretch=(edge, edge + width),
            dynamic_coefficient=random.uniform(1.55, 1.9) if severe else random.uniform(1.2, 1.5),
        )
        self.weightings.append(weighting)
        self._weighting_of_shear |= dict.fromkeys(range(first, first + length), weighting)
        self._next_break = first + (self._shears(16, 20) if severe else self._shears(10, 15))

    def _shears(self, least_m: float, most_m: float) -> int:
        return round(self._random.uniform(least_m, most_m) / self._web_m)
