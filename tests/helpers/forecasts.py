"""A made-up face for forecasts: the shearer starts, and a minute later the methane follows."""

from datetime import UTC, datetime

import numpy as np

from helpers.rig import START
from helpers.sites import sensor

HORIZON_S, PERIOD_S = 120, 20
PATIENT = "stale_after_s = 90"
SENSORS = (sensor("T1", "[]", more=PATIENT), sensor("cutting", "[]", "other", "1", PATIENT))


def face(rows, seed, jitter_s=3, level=0.5):
    """Epoch ms, and a column for each signal. `noise` has nothing to do with the others."""
    random = np.random.default_rng(seed)
    times = START + 1000 * (
        PERIOD_S * np.arange(1, rows + 1) + random.integers(0, jitter_s + 1, rows)
    )
    cutting, gas = np.zeros(rows), np.zeros(rows)
    for start in range(20, rows, 45):
        start += random.integers(15)
        cutting[start : start + random.integers(2, 12)] = 1
    for row in range(3, rows):
        gas[row] = 0.75 * gas[row - 1] + 0.18 * cutting[row - 3]
    methane = (level + gas + random.normal(0, 0.01, rows)).round(2)
    return times, {"T1": methane, "cutting": cutting, "noise": random.normal(size=rows).round(2)}


def stamp(ms):
    return datetime.fromtimestamp(ms / 1000, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def write_log(path, times, columns):
    header = ["time", *(f"{name} (%)" if name == "T1" else name for name in columns)]
    rows = zip(map(stamp, times), *columns.values(), strict=True)
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in [header, *rows]))
    return path


def model(bundle, more=""):
    return f'[[model]]\nid = "ahead"\nbundle = "{bundle}"\n{more}\n'
