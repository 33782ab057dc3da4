"""`pitwatch import`: load old logs into history. The agent may be running, and raises no alarm."""

import argparse
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import chain, pairwise
from pathlib import Path

import numpy as np

from pitwatch.cli.file_options import add_file_options
from pitwatch.cli.site_logs import site_log_arrays
from pitwatch.cli.terminal import warn
from pitwatch.engine.core import Engine
from pitwatch.engine.intake import judge_value
from pitwatch.engine.point import SensorPoint
from pitwatch.history.archive import HISTORY_FILE
from pitwatch.history.columns import Floats, Integers
from pitwatch.history.outcome import MB
from pitwatch.history.writer import Bulk, add_readings
from pitwatch.inputs.logs import LogArrays
from pitwatch.inputs.readings import IMPORTED, status_bits
from pitwatch.inputs.spool import Readings
from pitwatch.site.description import Site
from pitwatch.site.load import load_site

READINGS_A_LOT = 2_000_000


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("site", type=Path, metavar="SITE", help="the site file")
    parser.add_argument("logs", type=Path, nargs="+", metavar="LOG", help="CSV or Excel logs")
    add_file_options(parser)


def run(arguments: argparse.Namespace) -> int:
    site = load_site(arguments.site)
    count = last_ts = 0

    def lots(arrays: Iterable[LogArrays]) -> Iterator[Bulk]:
        nonlocal count, last_ts
        for rows in _gathered(arrays):
            count, last_ts = count + len(rows), int(rows["time"][-1])
            yield _by_sensor(rows, site)

    with site_log_arrays(site, arguments, "Importing") as arrays:
        first = next(arrays)  # a faulty log is refused here, before the store is touched
        added = add_readings(site.data_dir, lots(chain([first], arrays)))
    first_ts = int(first[0]["time"][0])
    start, end = (datetime.fromtimestamp(ts / 1000, site.zone) for ts in (first_ts, last_ts))
    print(
        f"{count:,} readings from {start:%Y-%m-%d %H:%M:%S} to {end:%Y-%m-%d %H:%M:%S}: "
        f"{added:,} added, {count - added:,} there already"
    )
    if (site.data_dir / HISTORY_FILE).stat().st_size > site.history.budget_mb * MB:
        warn(
            f"{site.path}: history is now over its {site.history.budget_mb:,.0f} MB, so the oldest "
            "readings will soon be shed; to keep them, raise budget_mb under [history]"
        )
    return 0


def _gathered(arrays: Iterable[LogArrays]) -> Iterator[Readings]:
    """In large lots, with each status turned into its bits."""
    held: list[Readings] = []
    size, bits = 0, None
    for rows, statuses in arrays:
        if bits is None:  # every array has the same texts
            bits = np.array([status_bits(status) for status in statuses])
        rows["status"] = bits[rows["status"]]
        held.append(rows)
        if (size := size + len(rows)) >= READINGS_A_LOT:
            lot, held, size = np.concatenate(held), [], 0
            yield lot
    if held:
        yield np.concatenate(held)


def _by_sensor(rows: Readings, site: Site) -> Bulk:
    sensors = site.sensors
    order = rows["sensor"].astype(np.min_scalar_type(len(sensors))).argsort(kind="stable")
    which, ts, value = (rows[name][order] for name in ("sensor", "time", "value"))
    quality = rows["status"][order].astype(np.int64)
    bounds = which.searchsorted(np.arange(len(sensors) + 1)).tolist()
    own = [slice(*pair) for pair in pairwise(bounds)]

    # The engine is slow to set up and to ask, so it hears only of sensors that give cause.
    lowest, highest = np.array([(sensor.lowest, sensor.highest) for sensor in sensors]).T
    doubted = set(np.unique(which[~((lowest[which] < value) & (value < highest[which]))]).tolist())
    doubted.update(index for index, sensor in enumerate(sensors) if sensor.sentinels)
    points = Engine(site.of_sensors(sensors[index] for index in doubted), 0).sensors
    for index in doubted:
        at = own[index]
        quality[at] |= _verdicts(points[sensors[index].id], value[at], quality[at])
    quality |= IMPORTED
    return {
        (sensor.id, sensor.unit): (ts[at], value[at], quality[at])
        for sensor, at in zip(sensors, own, strict=True)
    }


def _verdicts(point: SensorPoint, value: Floats, status: Integers) -> Integers:
    """As the agent would have labelled the values. Each distinct one is judged once."""
    verdicts = np.zeros_like(status)
    for bits in np.unique(status).tolist():
        which = status == bits
        values, places = np.unique(value[which], return_inverse=True)
        verdicts[which] = np.array([judge_value(point, v, bits) for v in values.tolist()])[places]
    return verdicts
