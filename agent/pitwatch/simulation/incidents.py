"""What can go wrong in the simulated mine, as data. Times are seconds from the start of the run.

The default timings are true to life.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeVar

MINUTE, HOUR, DAY = 60.0, 3600.0, 86400.0


@dataclass(frozen=True, kw_only=True)
class Incident:
    """It builds up, holds, and dies away."""

    start_s: float
    rise_s: float = 0
    hold_s: float = math.inf
    fall_s: float = 0

    def strength(self, now_s: float) -> float:
        """0 before and after, 1 at its height."""
        age = now_s - self.start_s
        if age < 0:
            return 0.0
        if age < self.rise_s:
            return age / self.rise_s
        past_height = age - self.rise_s - self.hold_s
        if past_height < 0:
            return 1.0
        return 1 - past_height / self.fall_s if past_height < self.fall_s else 0.0


@dataclass(frozen=True, kw_only=True)
class MethaneSurge(Incident):
    """A blower at the face, strong at T1 and diluted by the time it reaches the return."""

    added_pct: float = 1.45
    rise_s: float = 5 * MINUTE
    hold_s: float = 3 * MINUTE
    fall_s: float = 15 * MINUTE


@dataclass(frozen=True, kw_only=True)
class GoafHeating(Incident):
    """Coal beside a station heats itself, ever faster."""

    station: int = 3
    peak_c: float = 110
    rise_s: float = 5 * DAY
    fall_s: float = 5 * DAY


@dataclass(frozen=True, kw_only=True)
class RoofWeighting(Incident):
    """The main roof breaks over a stretch of the face, given as shares of its length."""

    stretch: tuple[float, float] = (0.3, 0.7)
    dynamic_coefficient: float = 1.5
    rise_s: float = 1 * HOUR
    hold_s: float = 8 * HOUR
    fall_s: float = 2 * HOUR


@dataclass(frozen=True, kw_only=True)
class DeadSensor(Incident):
    sensor: str


@dataclass(frozen=True, kw_only=True)
class FallingBarometer(Incident):
    """A deep low passes, and the goaf breathes out."""

    fall_hpa: float = 14
    rise_s: float = 6 * HOUR
    hold_s: float = 6 * HOUR
    fall_s: float = 2 * DAY


@dataclass(frozen=True, kw_only=True)
class TubeLeak(Incident):
    """A station's tube draws in roadway air."""

    station: int = 6
    air_share: float = 0.6


@dataclass(frozen=True, kw_only=True)
class NitrogenInjection(Incident):
    station: int = 3
    nitrogen_share: float = 0.5
    rise_s: float = 2 * HOUR
    fall_s: float = 12 * HOUR


@dataclass(frozen=True, kw_only=True)
class ShaftFreezing(Incident):
    """A cold front, with no heating of the intake air."""

    surface_c: float = -15
    rise_s: float = 12 * HOUR
    hold_s: float = 1 * DAY
    fall_s: float = 1 * DAY


@dataclass(frozen=True, kw_only=True)
class BeltFire(Incident):
    """A smouldering drum upwind of both belt heads."""

    added_co_ppm: float = 45
    rise_s: float = 30 * MINUTE
    hold_s: float = 20 * MINUTE
    fall_s: float = 30 * MINUTE


Kind = TypeVar("Kind", bound=Incident)


def of_kind(incidents: Iterable[Incident], kind: type[Kind]) -> list[Kind]:
    return [incident for incident in incidents if isinstance(incident, kind)]
