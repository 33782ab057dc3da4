"""How ground and weather decide shaft air, subsidence, support load and gas emission.

These are plausible laws built on the textbook formulas. They are not fitted to any mine.
"""

import math
from collections.abc import Mapping

from pitwatch.mining import emission, supports
from pitwatch.mining.shaft_air import autocompression_c

PRESENT, ABSENT = 1.0, 0.5
FACE_LENGTH_M = 200.0
_COAL_T_M3 = 1.4


def shaft_temperature_c(
    surface_temperature: float, humidity: float, pressure: float, depth: float
) -> float:
    """Autocompression, then heat from the shaft wall, less what its water takes to evaporate."""
    compressed = surface_temperature + autocompression_c(depth)
    wall = 12 + 0.012 * depth
    exchanged = (wall - compressed) * -math.expm1(-depth / 1900)
    saturation_hpa = 6.112 * math.exp(17.62 * compressed / (243.12 + compressed))
    thirst_g_kg = 622 * saturation_hpa * (1 - humidity / 100) / pressure
    return compressed + exchanged - 0.7 * thirst_g_kg * -math.expm1(-depth / 900)


def subsidence_coefficient(ground: Mapping[str, float]) -> float:
    """Soft cover and thick loose layers sink more; a panel narrow for its depth sinks less."""
    by_rock = 0.42 + 0.52 * math.exp(-((ground["firmness"] / 6) ** 2))
    loose_share = ground["loose_layer"] / ground["depth"]
    by_cover = by_rock + (1.05 - by_rock) * loose_share
    opened = math.tanh(2.2 * ground["width_ratio"]) * math.tanh(2.2 * ground["length_ratio"])
    by_seam = math.pow(ground["thickness"] / 3, 0.06) * (1 - 0.003 * ground["dip"])
    return by_cover * math.sqrt(opened) * by_seam


def greatest_resistance_kn(face: Mapping[str, float]) -> float:
    """The caved roof's weight, and the overhang of the main roof as it breaks."""
    dead_load_kpa = supports.required_support_kpa(face["mining_height"], caving_multiple=5)
    strength = (face["tensile_strength"] / 3) ** 0.25 * (face["compressive_strength"] / 40) ** 0.1
    overhang_kpa = 38 * face["weighting_interval"] * strength * (face["depth"] / 150) ** 0.25
    cushion = 1 - 0.3 * math.tanh(face["roof_thickness"] / (2 * face["mining_height"]))
    span = (face["face_length"] / FACE_LENGTH_M) ** 0.15
    return supports.required_resistance_kn((dead_load_kpa + overhang_kpa * cushion) * span, 10.5)


def emission_by_source(seam: Mapping[str, float]) -> dict[str, float]:
    """m3/min from the mined seam, the adjacent seams and the coal left in the goaf."""
    recovery = seam["recovery"] / 100
    in_place_t_day = seam["advance"] * FACE_LENGTH_M * seam["thickness"] * _COAL_T_M3
    output_t_day = in_place_t_day * recovery
    broken_ground = 1 + 0.3 * (seam["fault"] - ABSENT) + 0.16 * (seam["fold"] - ABSENT)
    # A fast face leaves each tonne less time to give up its gas.
    exposure = (seam["advance"] / 5) ** -0.2
    content = seam["gas_content"]

    mined = emission.mined_seam_m3_t(
        content,
        _residual_m3_t(content),
        wall_rock_factor=1 + 0.3 * seam["wall_rock"],
        lost_coal_factor=1,  # the lost coal is counted as the goaf's
        predrainage_factor=emission.predrainage_factor(FACE_LENGTH_M, 14),
    )
    mined *= (seam["air_supply"] / 1800) ** 0.1 * (1 - 0.003 * seam["dip"])
    neighbour = emission.AdjacentSeam(
        seam["adjacent_gas_content"],
        _residual_m3_t(seam["adjacent_gas_content"]),
        seam["adjacent_thickness"],
        released_fraction=math.exp(-seam["spacing"] / (25 + 20 * seam["wall_rock"])),
    )
    adjacent = emission.adjacent_seams_m3_t([neighbour], seam["thickness"])
    lost = 1.6 * (content - _residual_m3_t(content))
    per_minute = emission.relative_to_absolute_m3_min
    return {
        "mined_seam_emission": per_minute(mined, output_t_day) * broken_ground * exposure,
        "adjacent_emission": per_minute(adjacent, output_t_day) * broken_ground * exposure,
        "goaf_emission": per_minute(lost, in_place_t_day - output_t_day) * exposure,
    }


def _residual_m3_t(gas_content: float) -> float:
    return 0.8 + 0.35 * gas_content
