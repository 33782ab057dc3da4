"""Four incidents in 100 seconds, for a mine that is stepped once a second.

Weather and ventilation run in true time. The rest is compressed: a heating of days takes a minute,
the tubes answer in seconds, and at the supports each second is a minute, with a shear every eight.
"""

from pitwatch.simulation.incidents import DeadSensor, GoafHeating, MethaneSurge, RoofWeighting
from pitwatch.simulation.layout import Pace
from pitwatch.simulation.longwall import Longwall

# A thin web keeps the goaf stations in their zones, however often the shearer passes.
DEMO_PACE = Pace(tube_sample_s=2, tube_lag_s=3, shear_s=480, web_m=0.1, support_time_scale=60)

DEMO_INCIDENTS = (
    MethaneSurge(start_s=4, rise_s=12, hold_s=4, fall_s=12),
    GoafHeating(start_s=15, rise_s=50, hold_s=10, fall_s=20, station=3, peak_c=108),
    DeadSensor(start_s=36, hold_s=60, sensor="T0"),
    # Late, so that the face has shown its ordinary load for some shears first.
    RoofWeighting(start_s=52, rise_s=5, hold_s=11, fall_s=3),
)


def demo_longwall(seed: int = 1, supports: int = 120) -> Longwall:
    return Longwall(seed, supports, DEMO_INCIDENTS, DEMO_PACE)
