"""The fixed facts of the simulated longwall, and the pace at which it runs."""

from collections.abc import Mapping
from dataclasses import dataclass

from pitwatch.simulation.geology import ABSENT, FACE_LENGTH_M, PRESENT

BORE_MM = 400.0
RATED_KN = 10_000.0
GAUGE_FULL_SCALE_MPA = 60.0
RETURN_AREA_M2 = 16.0
GOAF_VOID_M3 = 500_000.0
SHAFT_DEPTH_M = 300.0

# The inputs that no sensor measures, under the names and in the units of the simulated tables.
GEOLOGY: Mapping[str, Mapping[str, float]] = {
    "shaft-air-temperature": {"depth": SHAFT_DEPTH_M},
    "subsidence": {
        "firmness": 4.0,
        "thickness": 3.2,
        "dip": 6.0,
        "depth": SHAFT_DEPTH_M,
        "width_ratio": 0.67,
        "length_ratio": 4.0,
        "loose_layer": 45.0,
    },
    "support-resistance": {
        "depth": SHAFT_DEPTH_M,
        "face_length": FACE_LENGTH_M,
        "tensile_strength": 2.9,
        "compressive_strength": 38.0,
        "roof_thickness": 4.0,
        "weighting_interval": 12.5,
        "mining_height": 3.2,
    },
    "gas-emission": {
        "gas_content": 3.8,
        "thickness": 3.2,
        "dip": 6.0,
        "recovery": 95.0,
        "advance": 7.2,
        "air_supply": 2400.0,
        "wall_rock": PRESENT,
        "fault": ABSENT,
        "fold": ABSENT,
        "adjacent_gas_content": 4.5,
        "adjacent_thickness": 1.0,
        "spacing": 25.0,
    },
}


@dataclass(frozen=True)
class Pace:
    """How often things are sampled and how fast the face works. The defaults are true to life."""

    sample_s: float = 1.0
    tube_sample_s: float = 1200.0
    tube_lag_s: float = 1900.0
    shear_s: float = 9600.0
    web_m: float = 0.8
    # Seconds that pass at the supports for each second of the run.
    support_time_scale: float = 1.0
