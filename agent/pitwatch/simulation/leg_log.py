"""Leg pressures as a vendor's logger keeps and exports them."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from random import Random

from pitwatch.simulation.incidents import DAY, HOUR, MINUTE
from pitwatch.simulation.legs import Legs
from pitwatch.simulation.roof import Floats


class LegLog:
    """Iterate once, for (stamp in seconds, every leg's MPa). `gaps` holds the outages."""

    def __init__(
        self,
        legs: Legs,
        seed: int,
        duration_s: float,
        period_s: float,
        *,
        repeated_stamps: bool = False,
        gaps: bool = False,
    ) -> None:
        self._legs, self._duration_s, self._period_s = legs, duration_s, period_s
        self._random = random = Random(seed)
        self._repeated_stamps = repeated_stamps
        self.gaps: list[tuple[float, float]] = []
        end_s = 0.0
        while gaps and (start_s := end_s + random.expovariate(1 / (2 * DAY))) < duration_s:
            end_s = start_s + 20 * MINUTE + (13 * HOUR - 20 * MINUTE) * random.random() ** 3
            self.gaps.append((start_s, end_s))

    def __iter__(self) -> Iterator[tuple[float, Floats]]:
        for sample in range(int(self._duration_s / self._period_s)):
            stamp_s = sample * self._period_s
            if any(start_s <= stamp_s < end_s for start_s, end_s in self.gaps):
                continue
            pressures = self._legs.read(stamp_s)
            yield stamp_s, pressures
            # A second row for two stamps in three makes 40 % of the rows repeat a stamp.
            if self._repeated_stamps and self._random.random() < 2 / 3:
                yield stamp_s, pressures

    def export(self, start: datetime, unit_per_mpa: float = 1) -> Iterator[list[str]]:
        """Rows for a CSV writer: a column per support, a few left out, and an empty last one.

        The unit is nowhere stated. Pass `unit_per_mpa=10` for bar.
        """
        count = len(self._legs.ids) // 2
        supports = sorted(self._random.sample(range(count), count - count // 30))
        yield ["时间", *(f"{support + 1}#" for support in supports), ""]
        for stamp_s, pressures in self:
            time = start + timedelta(seconds=stamp_s)
            stamp = f"{time.year}/{time.month}/{time.day} {time.hour}:{time.minute:02}"
            yield [stamp, *(f"{pressures[2 * n] * unit_per_mpa:g}" for n in supports), ""]
