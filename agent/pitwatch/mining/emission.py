"""Methane emission: measured from the airflow, and predicted by source as in AQ 1018-2006.

AQ 1018 does not cover top-coal caving faces.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

MINUTES_A_DAY = 1440


class AdjacentSeam(NamedTuple):
    gas_content_m3_t: float
    residual_m3_t: float
    thickness_m: float
    released_fraction: float


def airflow_m3_min(air_speed_m_s: float, area_m2: float) -> float:
    return air_speed_m_s * area_m2 * 60


def absolute_emission_m3_min(
    airflow_m3_min: float, return_pct: float, intake_pct: float = 0, drainage_m3_min: float = 0
) -> float:
    """The gas that the air picks up between intake and return, plus what is drained by pipe."""
    return airflow_m3_min * (return_pct - intake_pct) / 100 + drainage_m3_min


def air_required_m3_min(emission_m3_min: float, unevenness: float, limit_pct: float = 1.0) -> float:
    """The airflow that holds the return to `limit_pct`; `unevenness` is peak over mean."""
    return 100 / limit_pct * emission_m3_min * unevenness


def barometer_outflow_m3_min(void_m3: float, fall_hpa_h: float, pressure_hpa: float) -> float:
    """Goaf gas that expands into the airways; negative while a rising barometer pushes air in."""
    return void_m3 * fall_hpa_h / pressure_hpa / 60


def predrainage_factor(face_length_m: float, drained_width_m: float) -> float:
    """K3: the share of the face that the two gate roads have not already drained."""
    return (face_length_m - 2 * drained_width_m) / face_length_m


def mined_seam_m3_t(
    gas_content_m3_t: float,
    residual_m3_t: float,
    *,
    wall_rock_factor: float,
    lost_coal_factor: float,
    predrainage_factor: float,
    seam_to_cut_ratio: float = 1,
) -> float:
    """Gas from the worked seam, per tonne mined. The three factors are K1, K2 and K3."""
    factors = wall_rock_factor * lost_coal_factor * predrainage_factor
    return factors * seam_to_cut_ratio * (gas_content_m3_t - residual_m3_t)


def adjacent_seams_m3_t(seams: Iterable[AdjacentSeam], cut_height_m: float) -> float:
    """Gas from the seams above and below, per tonne mined."""
    released = sum(
        (seam.gas_content_m3_t - seam.residual_m3_t) * seam.thickness_m * seam.released_fraction
        for seam in seams
    )
    return released / cut_height_m


def relative_to_absolute_m3_min(relative_m3_t: float, output_t_day: float) -> float:
    return relative_m3_t * output_t_day / MINUTES_A_DAY


def heading_wall_m3_min(
    coal_perimeter_m: float, advance_m_min: float, wall_rate_m3_m2_min: float, length_m: float
) -> float:
    """Gas from the exposed coal of a heading, whose older walls give less."""
    ageing = 2 * math.sqrt(length_m / advance_m_min) - 1
    return coal_perimeter_m * advance_m_min * wall_rate_m3_m2_min * ageing


def heading_cut_coal_m3_min(
    section_m2: float, advance_m_min: float, density_t_m3: float, released_m3_t: float
) -> float:
    """Gas from the coal that a heading cuts; `released_m3_t` is content less residual."""
    return section_m2 * advance_m_min * density_t_m3 * released_m3_t
