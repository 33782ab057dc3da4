"""`pitwatch import`: load old logs into history. The agent may be running, and raises no alarm."""

import argparse
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pitwatch.cli.file_options import add_file_options
from pitwatch.cli.site_logs import site_log_readings
from pitwatch.cli.terminal import warn
from pitwatch.engine.core import Engine
from pitwatch.engine.intake import judge_value
from pitwatch.engine.point import SensorPoint
from pitwatch.history.archive import HISTORY_FILE
from pitwatch.history.outcome import MB
from pitwatch.history.writer import Bulk, add_readings
from pitwatch.inputs.readings import IMPORTED, status_bits
from pitwatch.replay.player import TimedReading
from pitwatch.site.load import load_site

READINGS_A_LOT = 2_000_000
_ROW = np.dtype([("ts", np.int64), ("sensor", np.int32), ("value", float), ("status", np.int32)])


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("site", type=Path, metavar="SITE", help="the site file")
    parser.add_argument("logs", type=Path, nargs="+", metavar="LOG", help="CSV or Excel logs")
    add_file_options(parser)


def run(arguments: argparse.Namespace) -> int:
    site = load_site(arguments.site)
    points = list(Engine(site, 0).sensors.values())
    count = last_ts = 0

    def lots(chunks: Iterable[list[TimedReading]]) -> Iterator[Bulk]:
        nonlocal count, last_ts
        for rows in _gathered(chunks):
            count, last_ts = count + len(rows), int(rows["ts"][-1])
            yield _by_sensor(rows, points)

    with site_log_readings(site, arguments, "Importing") as chunks:
        first = next(chunks)  # a faulty log is refused here, before the store is touched
        added = add_readings(site.data_dir, lots(chain([first], chunks)))
    start, end = (datetime.fromtimestamp(ts / 1000, site.zone) for ts in (first[0][0], last_ts))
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


def _gathered(chunks: Iterable[list[TimedReading]]) -> Iterator[NDArray[np.void]]:
    """Readings of one time stay together, or the later ones would pass for copies."""
    held: list[NDArray[np.void]] = []
    size = 0
    for chunk in chunks:
        rows = np.array([(t, i, v, status_bits(s) if s else 0) for t, i, v, s in chunk], _ROW)
        if size >= READINGS_A_LOT and (cut := rows["ts"].searchsorted(rows["ts"][-1])):
            yield np.concatenate([*held, rows[:cut]])
            held, size, rows = [], 0, rows[cut:]
        held.append(rows)
        size += len(rows)
    yield np.concatenate(held)


def _by_sensor(rows: NDArray[np.void], points: list[SensorPoint]) -> Bulk:
    rows = rows.take(rows["sensor"].argsort(kind="stable"))
    bounds = rows["sensor"].searchsorted(np.arange(1, len(points)))
    return {
        (point.signal.id, point.signal.unit): (own["ts"], own["value"], _qualities(point, own))
        for point, own in zip(points, np.split(rows, bounds), strict=True)
    }


def _qualities(point: SensorPoint, rows: NDArray[np.void]) -> NDArray[np.int64]:
    """As the agent would have labelled the values. Each distinct one is judged once."""
    qualities = rows["status"].astype(np.int64) | IMPORTED
    for status in np.unique(rows["status"]).tolist():
        which = rows["status"] == status
        values, places = np.unique(rows["value"][which], return_inverse=True)
        verdicts = [judge_value(point, value, status) for value in values.tolist()]
        qualities[which] |= np.array(verdicts)[places]
    return qualities
