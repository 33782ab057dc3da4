"""The surface trough over a fully mined panel, by the probability-integral method."""

import math
from typing import NamedTuple

# The steepest slope of the bell curve exp(-π·x²): about 1.52.
_PEAK_BENDING = math.sqrt(2 * math.pi / math.e)


class Trough(NamedTuple):
    """The greatest value of each movement, and the radius of main influence."""

    subsidence_mm: float
    radius_m: float
    tilt_mm_m: float
    curvature_mm_m2: float
    shift_mm: float
    strain_mm_m: float

    def profile_mm(self, inside_m: float) -> float:
        """Subsidence `inside_m` in from the panel's edge; negative is over unmined coal."""
        return (
            self.subsidence_mm / 2 * (1 + math.erf(math.sqrt(math.pi) * inside_m / self.radius_m))
        )


def trough(
    coefficient: float,
    thickness_m: float,
    dip_deg: float,
    depth_m: float,
    tan_beta: float = 2.0,
    shift_coefficient: float = 0.3,
) -> Trough:
    """`tan_beta` (the angle of main influence) and `shift_coefficient` belong to the coalfield."""
    if depth_m <= 0 or tan_beta <= 0:
        raise ValueError("the depth and tan β must be above zero")
    subsidence = coefficient * thickness_m * 1000 * math.cos(math.radians(dip_deg))
    radius = depth_m / tan_beta
    tilt = subsidence / radius
    return Trough(
        subsidence_mm=subsidence,
        radius_m=radius,
        tilt_mm_m=tilt,
        curvature_mm_m2=_PEAK_BENDING * tilt / radius,
        shift_mm=shift_coefficient * subsidence,
        strain_mm_m=_PEAK_BENDING * shift_coefficient * tilt,
    )
