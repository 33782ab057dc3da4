"""The load that a hydraulic support carries, and the load that it must be able to carry."""

import math
from collections.abc import Iterable

GRAVITY = 9.8  # m/s², as face operating rules round it


def resistance_kn(leg_pressures_mpa: Iterable[float], bore_mm: float, tilt_deg: float = 0) -> float:
    """The vertical force of legs that lean `tilt_deg` from upright."""
    piston_m2 = math.pi / 4 * (bore_mm / 1000) ** 2
    return sum(leg_pressures_mpa) * piston_m2 * 1000 * math.cos(math.radians(tilt_deg))


def leg_pressure_mpa(load_kn: float, legs: int, bore_mm: float, tilt_deg: float = 0) -> float:
    """The pressure in each leg when the legs share `load_kn` equally."""
    return load_kn / resistance_kn([legs], bore_mm, tilt_deg)


def required_support_kpa(
    mining_height_m: float, rock_density_t_m3: float = 2.5, caving_multiple: float = 8
) -> float:
    """The weight of a column of roof `caving_multiple` times as tall as the cut."""
    return GRAVITY * caving_multiple * mining_height_m * rock_density_t_m3


def required_resistance_kn(support_kpa: float, roof_area_m2: float) -> float:
    """The rating needed by a support that holds up `roof_area_m2`."""
    return support_kpa * roof_area_m2
