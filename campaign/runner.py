"""The list of scenarios, and how one is run."""

import argparse
import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from campaign.faults import Health
from campaign.month import month
from campaign.scenarios import clocks, disks, floods, links, processes
from campaign.trial import DEADLINE_S, Result, Trial

_DISKS = Health.FULL, Health.READ_ONLY, Health.SLOW, Health.STALLED
SCENARIOS: dict[str, Callable[[Trial], None]] = {
    **{f"kills-{number}": processes.kills for number in range(1, 5)},
    "broker-restarts": links.broker_restarts,
    "silent-link": links.silent_link,
    "uplink-outage": links.uplink_outage,
    **{
        f"{health.name.lower().replace('_', '-')}-disk": partial(disks.failing_disk, health=health)
        for health in _DISKS
    },
    "lost-store": disks.lost_store,
    "gateway-clock": clocks.gateway_clock,
    "sensor-clocks": clocks.sensor_clocks,
    "failing-model": processes.failing_model,
    "storm": floods.storm,
    "garbage": floods.garbage,
    "second-agent": processes.second_agent,
}
ALL = [*SCENARIOS, "month"]
LONG_ONLY = {
    "kills-2",
    "kills-3",
    "kills-4",
    "read-only-disk",
    "slow-disk",
    "sensor-clocks",
    "month",
}


def run(name: str, arguments: argparse.Namespace) -> tuple[Result, float]:
    folder, began = Path(tempfile.mkdtemp(prefix=f"pitwatch-{name}-")), time.monotonic()
    with ExitStack() as stack:
        trial = Trial(folder, f"{arguments.seed} {name}", arguments.short, stack)
        result = trial.result
        try:
            if name == "month":
                month(folder, arguments.seed, result)
            else:
                SCENARIOS[name](trial)
        except (AssertionError, OSError) as error:
            result.breaches["stopped"] = [str(error)]
    if not arguments.untimed and (result.slowest_s or 0) > DEADLINE_S:
        result.breaches["late alarm"] = [f"{result.slowest_s:.2f} s"]
    if any(result.breaches.values()):
        result.notes.append(f"kept in {folder}")
    else:
        shutil.rmtree(folder, ignore_errors=True)  # a killed agent's errand may still be at work
    return result, time.monotonic() - began
