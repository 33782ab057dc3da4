"""The goaf's three zones, by oxygen. Authors differ on the limits, so each is a parameter."""

from collections.abc import Iterable
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

from pitwatch.mining.gas_indices import Index
from pitwatch.mining.gas_sample import AIR_O2_PCT

COOLING_ABOVE_PCT = 18.0
SUFFOCATION_BELOW_PCT = 8.0


class GoafZone(StrEnum):
    COOLING = "cooling"
    OXIDATION = "oxidation"
    SUFFOCATION = "suffocation"


class OxidationZone(NamedTuple):
    """Metres behind the face. An edge that lies beyond the farthest station is None."""

    near_m: float | None
    far_m: float | None


def goaf_zone(
    o2_pct: float,
    cooling_above: float = COOLING_ABOVE_PCT,
    suffocation_below: float = SUFFOCATION_BELOW_PCT,
) -> GoafZone:
    if o2_pct > cooling_above:
        return GoafZone.COOLING
    return GoafZone.SUFFOCATION if o2_pct < suffocation_below else GoafZone.OXIDATION


def oxidation_zone(
    stations: Iterable[tuple[float, float]],
    cooling_above: float = COOLING_ABOVE_PCT,
    suffocation_below: float = SUFFOCATION_BELOW_PCT,
) -> OxidationZone:
    """From each station's (distance, O2). Where they disagree, the widest zone is taken."""
    behind = sorted(station for station in stations if station[0] > 0)
    profile = [(0.0, AIR_O2_PCT), *behind]

    def falls_through(level: float) -> list[float]:
        return [
            near + (far - near) * (near_o2 - level) / (near_o2 - far_o2)
            for (near, near_o2), (far, far_o2) in pairwise(profile)
            if near_o2 >= level > far_o2
        ]

    suffocated = profile[-1][1] < suffocation_below
    return OxidationZone(
        near_m=min(falls_through(cooling_above), default=None),
        far_m=max(falls_through(suffocation_below), default=None) if suffocated else None,
    )


def least_safe_advance_m_d(zone: OxidationZone, incubation_days: float) -> Index:
    """The pace that carries coal out of the oxidation zone within its shortest incubation."""
    if zone.far_m is None:
        return Index(None, "no station has reached the suffocation zone")
    return Index(zone.far_m / incubation_days)
