"""Time report, audit and export on a store that holds a day of simulated readings."""

import argparse
import os
import subprocess
import sys
import time
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from pitwatch.alarms.events import Event, encode_event
from pitwatch.alarms.lifecycle import State
from pitwatch.history.writer import add_readings
from pitwatch.store.database import Batch, Database

DAY_MS = 86_400_000
START = 1_772_409_600_000  # 2026-03-02, in UTC
STEPS = [
    ("raised", State.UNACKNOWLEDGED, True),
    ("acknowledged", State.ACKNOWLEDGED, True),
    ("cleared", State.NORMAL, False),
]


def build(folder: Path, sensors: int, period_s: int, events: int) -> None:
    """One day of readings, and a year of events that ends with it."""
    folder.mkdir(parents=True)
    ids = [f"T{number}" for number in range(sensors)]
    (folder / "site.toml").write_text(
        '[site]\nid = "bench"\ntimezone = "UTC"\nregulation = "none"\n'
        '[broker]\nurl = "mqtt://127.0.0.1"\n'
        + "".join(f'[[sensor]]\nid = "{id_}"\nquantity = "ch4"\nunit = "%"\n' for id_ in ids)
    )
    chance, ts = np.random.default_rng(1), np.arange(START, START + DAY_MS, period_s * 1000)
    lots = (
        {(id_, "%"): (ts, chance.uniform(0.2, 0.6, len(ts)).round(2), 0) for id_ in ids[n : n + 50]}
        for n in range(0, sensors, 50)
    )
    add_readings(folder / "data", lots)
    with closing(Database(folder / "data")) as database:
        for first in range(0, events, 10_000):
            numbers = range(first, min(first + 10_000, events))
            database.write(Batch(events=[(n + 1, event(n, events, ids)) for n in numbers]))


def event(number: int, events: int, ids: list[str]) -> bytes:
    at = START + DAY_MS - 365 * DAY_MS * (events - number) // events
    id_, (kind, state, active) = ids[number // 3 % len(ids)], STEPS[number % 3]
    return encode_event(
        Event(
            *(number + 1, kind, "limit", f"{id_}.high", id_, "alarm", 1.1, "%", 1.0, "measured"),
            *(at, datetime.fromtimestamp(at / 1000, UTC).isoformat()),
            *(f"{id_}: methane 1.1 % is at or above 1 %", f"{id_}：甲烷 1.1 %，达到或超过 1 %"),
            *(state, active),
            by="control room" if kind == "acknowledged" else None,
        )
    )


def measure(name: str, *words: object) -> None:
    began = time.perf_counter()
    command = [sys.executable, "-m", "pitwatch", *map(str, words)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    print(
        f"{name}: {time.perf_counter() - began:.1f} s, {usage.ru_utime + usage.ru_stime:.1f} s of "
        f"CPU, {usage.ru_maxrss >> 10} MiB"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="filled the first time, and measured after that")
    parser.add_argument("--sensors", type=int, default=200)
    parser.add_argument("--period-s", type=int, default=10)
    parser.add_argument("--events", type=int, default=100_000)
    given = parser.parse_args()
    site = given.folder / "site.toml"
    if not given.folder.exists():
        build(given.folder, given.sensors, given.period_s, given.events)
        print(f"{given.folder} is filled; run this again to measure")
        sys.exit()
    for suffix in ("html", "xlsx"):
        out = given.folder / f"day.{suffix}"
        measure(suffix, "report", site, "--day", "2026-03-02", "--out", out)
    measure("audit", "audit", site)
    measure("export", "export", site)
