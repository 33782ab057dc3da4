"""A simulated month of the demo mine through the engine, which must not grow."""

import gc
import sys
from pathlib import Path

import psutil

from campaign.trial import Result
from pitwatch.demo.site_file import site_text
from pitwatch.engine.core import Engine
from pitwatch.models.loading import load_bundles
from pitwatch.simulation import incidents
from pitwatch.simulation.incidents import DAY, HOUR
from pitwatch.simulation.layout import Pace
from pitwatch.simulation.longwall import Longwall
from pitwatch.site.load import load_site

_START = 1_800_000_000_000
_SAMPLE_S = 120
_GROWTH_MIB, _GROWTH_SHARE = 2, 0.02


def month(folder: Path, seed: int, result: Result, days: int = 30) -> None:
    """The last third may be no larger than the second; in the first, windows are filling."""
    script = [
        incident
        for day in range(days)
        for incident in (
            incidents.MethaneSurge(start_s=day * DAY + 3 * HOUR),
            incidents.RoofWeighting(start_s=day * DAY + 8 * HOUR),
            incidents.DeadSensor(start_s=day * DAY + 20 * HOUR, hold_s=HOUR, sensor="T2"),
        )
    ]
    mine = Longwall(seed, incidents=script, pace=Pace(sample_s=_SAMPLE_S))
    (folder / "site.toml").write_text(site_text(mine, port=1), encoding="utf-8")
    site = load_site(folder / "site.toml")
    engine = Engine(site, _START, load_bundles(site.bundle_folders))
    sizes, objects = [], []
    for day in range(1, days + 1):
        while mine.now_s < day * DAY:
            readings = mine.step(_SAMPLE_S)
            engine.advance(ts := _START + round(mine.now_s * 1000))
            for sensor_id, value in readings:
                engine.intake.take(engine.sensors[sensor_id], ts, value)
            engine.settle()
            engine.outputs.computed.clear()
            result.readings += len(readings)
            result.alarms_due += sum(event.type == "raised" for event in engine.collect().events)
        gc.collect()
        sizes.append(psutil.Process().memory_info().rss / 2**20)
        objects.append(sys.getallocatedblocks())
    (size, later_size), (count, later_count) = _thirds(sizes), _thirds(objects)
    result.peak_mib = max(sizes)
    growth = f"{size:.1f} → {later_size:.1f} MiB, {count:,} → {later_count:,} objects"
    result.notes.append(f"{len(site.sensors)} sensors, {len(site.models)} models: {growth}")
    has_grown = later_size > size + _GROWTH_MIB or later_count > count * (1 + _GROWTH_SHARE)
    result.breaches["memory"] = [growth] * has_grown


def _thirds(daily: list[float]) -> tuple[float, float]:
    third = len(daily) // 3
    return max(daily[third:-third]), max(daily[-third:])
