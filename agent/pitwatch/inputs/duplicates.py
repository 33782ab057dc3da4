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
    by_content = np.argsort(content, kind="stable")
    opens_content = _opens(content[by_content])
    if opens_content.all():
        return readings
    rows = readings["row"][starts].astype(np.int64)
    stretch = np.cumsum(opens_time | (np.diff(rows, prepend=-2) != 1))
    first_alike = np.empty_like(by_content)
    first_alike[by_content] = by_content[opens_content][np.cumsum(opens_content) - 1]
    duplicate = stretch != stretch[first_alike]

    # Otherwise a row stays if it changes what any of its sensors last read at this time.
    row_of = np.cumsum(opens_row) - 1
    live = np.flatnonzero(~duplicate[row_of])
    by_sensor = live[np.argsort(readings["sensor"][live], kind="stable")]
    changes = _opens(readings["sensor"][by_sensor]) | _opens(content[row_of[by_sensor]])
    keep = np.zeros(len(starts), bool)
    keep[row_of[by_sensor[changes]]] = True
    return readings.compress(keep[row_of])


def _opens(values: NDArray[np.generic]) -> NDArray[np.bool_]:
    return np.concatenate(([True], values[1:] != values[:-1]))


def _mixed(bits: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Spreads each bit over the word, so that different rows do not sum alike."""
    for _ in range(3):
        bits = (bits ^ bits >> np.uint64(31)) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(1)
    return bits
