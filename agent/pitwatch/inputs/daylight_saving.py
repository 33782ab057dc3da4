"""Local clock times to UTC, through the hours that daylight saving skips and repeats."""

from datetime import datetime, timedelta, tzinfo

import numpy as np
from numpy.typing import NDArray

from pitwatch.inputs.times import DAY_MS, Integers, distinct

_MINUTE_MS = 60_000


def utc_offsets(local_ms: Integers, zone: tzinfo) -> tuple[Integers, Integers]:
    """Each time's offset in ms, as it was before and after any change of the clocks.

    They are equal at ordinary times. The first is larger in a repeated hour, and smaller in a
    skipped one.
    """
    days, which = distinct(local_ms // DAY_MS)
    at_start = np.array([_offset(day * DAY_MS, zone, fold=0) for day in days.tolist()])
    at_end = np.array([_offset((day + 1) * DAY_MS, zone, fold=1) for day in days.tolist()])
    before, after = at_start[which], at_end[which]
    changing = np.flatnonzero(before != after)
    if len(changing):
        minutes, which = distinct(local_ms[changing] // _MINUTE_MS * _MINUTE_MS)
        for fold, offsets in enumerate((before, after)):
            offsets[changing] = np.array([_offset(m, zone, fold) for m in minutes.tolist()])[which]
    return before, after


def second_pass(
    times: Integers, sensors: Integers, *, opens_file: bool, closes_file: bool, chosen: str | None
) -> NDArray[np.bool_] | None:
    """Which of an unbroken stretch of readings in a repeated hour came after the clocks went back.

    They are given oldest first. Where their order does not tell, `chosen` does, or else None.
    """
    # A step back of under a minute is more likely a late reading than the change of the clocks.
    steps_back = np.flatnonzero(np.diff(times) < -_MINUTE_MS)
    if len(steps_back) == 1:
        return np.arange(len(times)) > int(steps_back[0])
    _, firsts, counts = np.unique(sensors, return_index=True, return_counts=True)
    if (times == times[0]).all() and (counts == 2).all():  # an hourly log
        return ~np.isin(np.arange(len(times)), firsts)
    if chosen:
        return np.full(len(times), chosen == "second")
    if opens_file != closes_file and not len(steps_back):  # the file ends or begins in the hour
        return np.full(len(times), opens_file)
    return None


def _offset(local_ms: int, zone: tzinfo, fold: int) -> int:
    moment = datetime(1970, 1, 1, tzinfo=zone) + timedelta(milliseconds=local_ms)
    return (moment.replace(fold=fold).utcoffset() or timedelta()) // timedelta(milliseconds=1)
