"""The simulated history that the demo's methane forecast learns from."""

from itertools import accumulate
from pathlib import Path
from random import Random

from pitwatch.csv_output import write_csv
from pitwatch.simulation.demo_script import DEMO_PACE
from pitwatch.simulation.incidents import HOUR, MethaneSurge
from pitwatch.simulation.longwall import Longwall

BUNDLE = "methane-forecast"
# The demo's surges take seconds where a real one takes minutes, so its horizon is as short.
TRAINING_OPTIONS = (
    *("--target", "T1", "--input", "T2", "--horizon", "5", "--limit", "1.0"),
    *("--false-warnings", "30", "--recipe", "linear+trees", "--simulated"),
)
_MINES, _SECONDS_EACH = 4, int(1.5 * HOUR)
_START_S = 1_767_225_600


def write_demo_history(path: Path) -> None:
    """Several mines, a day apart and none the demo's own, with surges of many sizes and speeds."""
    rows = []
    for day in range(_MINES):
        random = Random(day)
        starts = accumulate(random.uniform(80, 220) for _ in range(_SECONDS_EACH // 150))
        surges = [
            MethaneSurge(
                start_s=start,
                rise_s=random.uniform(8, 25),
                hold_s=random.uniform(2, 10),
                fall_s=random.uniform(8, 30),
                added_pct=random.uniform(0.2, 2.0),
            )
            for start in starts
        ]
        mine = Longwall(100 + day, 4, surges, DEMO_PACE)
        for second in range(_SECONDS_EACH):
            readings = dict(mine.step())
            rows.append((_START_S + 86400 * day + second, readings["T1"], readings["T2"]))
    write_csv(["time", "T1 (%)", "T2 (%)"], rows, path)
