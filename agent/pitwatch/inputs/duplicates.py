"""Drop the rows that an export wrote twice, and keep those that only share a stamp."""

import numpy as np
from numpy.typing import NDArray

from pitwatch.inputs.spool import Readings


def without_duplicates(readings: Readings) -> Readings:
    """`readings` are in order of time and row.

    A row is a duplicate if it equals its sensor's previous row of that time, or a row of that time
    elsewhere in the files. In a log with minute stamps, 1.5, 0.4, 1.5 keeps all three: without the
    last, the gas would seem to have cleared.
    """
    opens_row = _opens(readings["row"])
    starts = np.flatnonzero(opens_row)
    opens_time = _opens(readings["time"][starts])
    if opens_time.all():
        return readings
    time = np.cumsum(opens_time).astype(np.uint64)
    with np.errstate(over="ignore"):
        label = readings["sensor"].astype(np.uint64) << np.uint64(32) | readings["status"]
        each = _mixed(_mixed(label) ^ np.ascontiguousarray(readings["value"]).view(np.uint64))
        content = np.add.reduceat(each, starts) + _mixed(time)
    if _opens(np.sort(content)).all():
        return readings
    # A stretch is a run of rows that have one time and follow each other in one file.
    rows = readings["row"][starts].astype(np.int64)
    stretch = np.cumsum(opens_time | (np.diff(rows, prepend=-2) != 1)).astype(np.uint64)
    in_stretch = content + _mixed(~stretch)

    row_of = np.cumsum(opens_row) - 1
    by_sensor = np.argsort(readings["sensor"], kind="stable")
    changes = _opens(readings["sensor"][by_sensor]) | _opens(in_stretch[row_of[by_sensor]])
    news = np.unique(row_of[by_sensor[changes]])

    # Of overlapping exports, a row's second showing in one stretch copies only a second showing.
    showing = content[news] + _mixed(_mixed(_times_seen_before(in_stretch[news])))
    keep = np.zeros(len(starts), bool)
    keep[news[_times_seen_before(showing) == 0]] = True
    return readings.compress(keep[row_of])


def _times_seen_before(keys: NDArray[np.uint64]) -> NDArray[np.uint64]:
    order = np.argsort(keys, kind="stable")
    opens = _opens(keys[order])
    counts = np.empty_like(keys)
    counts[order] = np.arange(len(keys)) - np.flatnonzero(opens)[np.cumsum(opens) - 1]
    return counts


def _opens(values: NDArray[np.generic]) -> NDArray[np.bool_]:
    return np.concatenate(([True], values[1:] != values[:-1]))


def _mixed(bits: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Spreads each bit over the word, so that different rows do not sum alike."""
    for _ in range(3):
        bits = (bits ^ bits >> np.uint64(31)) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(1)
    return bits
