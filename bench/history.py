"""Measure the history store. Each run prints one line of JSON.

python bench/history.py demo FOLDER [--minutes 60]    # bytes a reading, on the simulated mine
python bench/history.py log FOLDER SITE LOG           # bytes a reading, on a log played live
python bench/history.py build FOLDER                  # 100 million simulated readings
python bench/history.py query FOLDER                  # timings on that store
"""

import argparse
import json
import statistics
import time
from contextlib import closing
from itertools import chain, groupby
from pathlib import Path
from random import Random

import numpy as np

from pitwatch.demo.site_file import site_text
from pitwatch.engine.core import Engine
from pitwatch.history.columns import DAY_MS
from pitwatch.history.compaction import compact
from pitwatch.history.reader import History
from pitwatch.history.writer import add_readings
from pitwatch.inputs.logs import LogSensor, as_tuples, read_log_arrays
from pitwatch.inputs.options import FileOptions
from pitwatch.models.loading import load_bundles
from pitwatch.simulation.demo_script import demo_longwall
from pitwatch.site.load import load_site
from pitwatch.store.database import Batch, Database
from pitwatch.store.store import Store

START = 1_800_000_000_000
LAST_DAY = START + 89 * DAY_MS


def journal_live(site, folder, steps):
    """Through the engine and the journal, compacted as often as the agent would have it done."""
    engine, compacted_at, total = None, 0, 0
    with closing(Database(folder)) as database:
        for ts, readings in steps:
            engine = engine or Engine(site, ts, load_bundles(site.bundle_folders))
            engine.advance(ts)
            for sensor, value in readings:
                engine.intake.take(engine.sensors[sensor], ts, value)
            engine.settle()
            engine.outputs.computed.clear()
            changes = engine.collect()
            blocks = [(ts, engine.catalogue, changes.journal)]
            database.write(Batch(blocks, checkpoint=changes.checkpoint))
            if ts - compacted_at >= site.history.compact_every_s * 1000:
                compacted_at = ts
                total += compact(folder, site.history, []).compacted
        total += compact(folder, site.history, []).compacted
    assert total == engine.readings
    history, live = ((folder / name).stat().st_size for name in ("history.db", "pitwatch.db"))
    return {"readings": total, "history_bytes_each": history / total, "live_mb": live / 1e6}


def demo(arguments):
    mine, path, jitter = demo_longwall(), arguments.folder / "site.toml", Random(1)
    path.write_text(site_text(mine, 1883), encoding="utf-8")
    seconds = range(arguments.minutes * 60)
    steps = ((START + 1000 * second + jitter.randrange(4), mine.step()) for second in seconds)
    return journal_live(load_site(path), arguments.folder, steps)


def log(arguments):
    site = load_site(arguments.files[0])
    sensors = [LogSensor(each.id, each.tag, each.name, each.unit) for each in site.sensors]
    chunks = as_tuples(
        read_log_arrays(arguments.files[1:], sensors, site.zone, FileOptions(), print, float)
    )
    steps = (
        (ts, [(sensors[index].id, value) for _, index, value, _ in row])
        for ts, row in groupby(chain.from_iterable(chunks), lambda reading: reading[0])
    )
    return journal_live(site, arguments.folder, steps)


def build(arguments):
    """Every second: 7 signals for 90 days and 150 for a day. Every 5 s: 2,000 for a day."""
    random = np.random.default_rng(1)

    def lot(signal, start, days, period_ms):
        ts = np.arange(start, start + days * DAY_MS, period_ms)
        values = np.round(25 + random.normal(0, 0.02, len(ts)).cumsum(), 2)
        return {(signal, "MPa"): (ts + random.integers(0, 4, len(ts)), values, 0)}

    lots = chain(
        (lot(f"long{n}", START + d * DAY_MS, 30, 1000) for d in (0, 30, 60) for n in range(7)),
        (lot(f"support{n}", LAST_DAY, 1, 1000) for n in range(150)),
        (lot(f"sensor{n}", LAST_DAY, 1, 5000) for n in range(2000)),
    )
    Database(arguments.folder).close()
    return {"readings": add_readings(arguments.folder, lots)}


def query(arguments):
    folder, end = arguments.folder, LAST_DAY + DAY_MS
    supports, sensors = [f"support{n}" for n in range(150)], [f"sensor{n}" for n in range(2000)]

    def median_ms(work, runs=3):
        taken = []
        for _ in range(runs):
            started = time.perf_counter()
            work()
            taken.append(time.perf_counter() - started)
        return round(statistics.median(taken) * 1000, 1)

    def afresh(method, *words, runs=3):
        def work():
            with History(folder) as history:
                getattr(history, method)(*words)

        return median_ms(work, runs)

    def open_store(where):
        store = Store(where, ["broker"], START)
        store.close(store.memory.next_seq)

    with History(folder) as polled:
        return {
            "day_ms": afresh("readings", "long3", START + 40 * DAY_MS, START + 41 * DAY_MS),
            "90_days_ms": afresh("overview", "long3", START, end, 1000),
            "heat_map_ms": afresh("overviews", supports, LAST_DAY, end, 288),
            "heat_map_odd_ms": afresh("overviews", supports, LAST_DAY + 7777, end - 7777, 288),
            "2000_sensors_ms": afresh("overviews", sensors, LAST_DAY, end, 24, runs=1),
            "latest_ms": median_ms(polled.latest),
            "open_store_ms": median_ms(lambda: open_store(folder)),
            "open_empty_store_ms": median_ms(lambda: open_store(folder / "empty")),
            "history_mb": (folder / "history.db").stat().st_size / 1e6,
        }


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (demo, log, build, query)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("folder", type=Path)
    parser.add_argument("files", type=Path, nargs="*")
    parser.add_argument("--minutes", type=int, default=60)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    print(json.dumps(jobs[arguments.job](arguments)))
