"""A simulated day for the console to look back on, judged by the real engine."""

from pathlib import Path

import numpy as np

from pitwatch.alarms.events import Event, encode_event
from pitwatch.demo.site_file import site_text
from pitwatch.engine.core import Engine
from pitwatch.history.columns import Floats, Integers
from pitwatch.history.journal import RECORD
from pitwatch.history.writer import add_readings
from pitwatch.inputs.readings import HISTORY
from pitwatch.models.loading import load_bundles
from pitwatch.simulation.incidents import (
    DAY,
    HOUR,
    MINUTE,
    DeadSensor,
    FallingBarometer,
    MethaneSurge,
    RoofWeighting,
)
from pitwatch.simulation.layout import Pace
from pitwatch.simulation.longwall import Longwall
from pitwatch.site.description import Sensor, Site
from pitwatch.site.load import load_site
from pitwatch.store.database import Batch
from pitwatch.store.store import Store

# In true time, and coarse, so that the demo starts quickly.
_STEP_S = 5 * MINUTE
_PACE = Pace(sample_s=_STEP_S, tube_sample_s=20 * MINUTE, shear_s=50 * MINUTE, web_m=0.1)
_INCIDENTS = (
    FallingBarometer(start_s=2 * HOUR, fall_hpa=8, rise_s=5 * HOUR, hold_s=HOUR, fall_s=12 * HOUR),
    RoofWeighting(start_s=11 * HOUR, hold_s=3 * HOUR),
    DeadSensor(start_s=15 * HOUR, hold_s=1.5 * HOUR, sensor="T2"),
    MethaneSurge(start_s=19 * HOUR, added_pct=0.85, rise_s=20 * MINUTE, hold_s=10 * MINUTE),
)


def store_yesterday(live: Site, seed: int, end_ms: int) -> None:
    """Into the demo's data folder, before its agent starts."""
    mine = Longwall(seed, incidents=_INCIDENTS, pace=_PACE)
    path = live.path.with_name("yesterday.toml")
    path.write_text(site_text(mine, port=1), encoding="utf-8")
    site = load_site(path)
    path.unlink()
    start_ms = end_ms - round(DAY * 1000)
    engine = Engine(site, start_ms, load_bundles(site.bundle_folders))
    while mine.now_s < DAY:
        readings = mine.step(_STEP_S)
        engine.advance(ts := start_ms + round(mine.now_s * 1000))
        for sensor_id, value in readings:
            engine.intake.take(engine.sensors[sensor_id], ts, value)
    changes = engine.collect()
    _store_events(site.data_dir, changes.events, end_ms)
    records = np.frombuffer(changes.journal, RECORD)
    records = records[records["series"].argsort(kind="stable")]
    numbers, starts = np.unique(records["series"], return_index=True)
    signals = {point.number: point.signal for point in engine.points.values()}
    lot = {}
    for number, own in zip(numbers, np.split(records, starts[1:]), strict=True):
        signal = signals[number]
        if isinstance(sensor := live.signals.get(signal.id), Sensor):
            lot[signal.id, signal.unit] = _filled_in(own["ts"], own["value"], sensor)
        # What was found of yesterday's legs must not pass for the state of today's.
        elif signal.id.rpartition(".")[0] not in engine.sensors:
            lot[signal.id, signal.unit] = own["ts"], own["value"], own["quality"] | HISTORY
    add_readings(site.data_dir, [lot])


def _filled_in(ts: Integers, values: Floats, sensor: Sensor) -> tuple[Integers, Floats, Integers]:
    """As often as today's sensor must read so as not to be silent, but not across an outage."""
    step_ms = round(min(sensor.stale_after_s, _STEP_S) * 1000)
    moments = np.arange(ts[-1], ts[0], -step_ms)[::-1]
    pauses = np.diff(ts)
    moments = moments[pauses[ts.searchsorted(moments) - 1] <= 2 * np.median(pauses)]
    decimals = next((n for n in range(3) if (values.round(n) == values).all()), 3)
    return moments, np.interp(moments, ts, values).round(decimals), np.zeros_like(moments)


def _store_events(data_dir: Path, events: list[Event], now_ms: int) -> None:
    store = Store(data_dir, [], now_ms)
    first = store.memory.next_seq
    for seq, event in enumerate(events, first):
        event.seq = seq
    store.write(Batch(events=[(event.seq, encode_event(event)) for event in events]))
    store.close(first + len(events))
