"""Find the sensors that a log gives too seldom for their `stale_after_s`."""

from collections.abc import Sequence

import numpy as np

from pitwatch.inputs.spool import Readings
from pitwatch.site.description import Sensor


def too_seldom(readings: Readings, sensors: Sequence[Sensor]) -> list[tuple[Sensor, float]]:
    """Those that would fall silent between most readings, each with its usual gap in ms."""
    order = readings["sensor"].argsort(kind="stable")
    which, gaps = readings["sensor"][order], np.diff(readings["time"][order])
    is_gap = (which[1:] == which[:-1]) & (gaps > 0)
    which, gaps = which[1:][is_gap], gaps[is_gap]
    stale_ms = np.array([1000 * sensor.stale_after_s for sensor in sensors])
    counts = np.bincount(which)
    silences = np.bincount(which, gaps > stale_ms[which])
    starts = counts.cumsum() - counts
    return [
        (sensors[at], float(np.median(gaps[starts[at] : starts[at] + counts[at]])))
        for at in np.flatnonzero((2 * silences > counts) & (silences > 1)).tolist()
    ]
