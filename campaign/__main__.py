"""Run the real agent under load through every fault, and hold it against an oracle."""

import argparse
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from campaign.faults import Health
from campaign.month import month
from campaign.scenarios import clocks, disks, floods, links, processes
from campaign.trial import DEADLINE_S, Result, Trial
from helpers.live import PROGRAM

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
_ALL = [*SCENARIOS, "month"]
_LONG_ONLY = {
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
        shutil.rmtree(folder)
    return result, time.monotonic() - began


def show(name: str, result: Result, seconds: float) -> bool:
    breaches = {kind: cases for kind, cases in result.breaches.items() if cases}
    slowest = [f"slowest alarm {result.slowest_s:.2f} s"] if result.slowest_s else []
    print(
        f"{name:16}{'FAILED' if breaches else 'ok':7}{result.readings:>10,}{result.alarms_due:>8,}"
        f"{result.peak_mib:>6.0f}{seconds:>6.0f}  {'; '.join(slowest + result.notes)}".rstrip()
    )
    for kind, cases in breaches.items():
        print(f"    {kind} ({len(cases)}): {'; '.join(cases[:3])}")
    sys.stdout.flush()
    return not breaches


def main() -> int:
    parser = argparse.ArgumentParser("python -m campaign", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="SCENARIO", help=f"default: all of {', '.join(_ALL)}")
    add("--short", action="store_true", help="fewer and briefer faults, in under a minute")
    add("--seed", type=int, default=1, help="chooses the readings, the garbage and the moments")
    add("--jobs", type=int, metavar="N", help="scenarios at once (default: 2; 6 with --short)")
    add("--untimed", action="store_true", help="report a late alarm, but do not fail on it")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(_ALL):
        parser.error(f"there is no scenario {min(unknown)}; choose from {', '.join(_ALL)}")
    if not PROGRAM:
        parser.error("mosquitto is needed: apt-get install mosquitto, or name it in $MOSQUITTO")
    names = arguments.names or [n for n in _ALL if not (arguments.short and n in _LONG_ONLY)]
    print(f"{'scenario':23}{'readings':>10}{'alarms':>8}{'MiB':>6}{'s':>6}", flush=True)
    jobs = arguments.jobs or (6 if arguments.short else 2)
    with ProcessPoolExecutor(jobs, max_tasks_per_child=1) as pool:
        outcomes = pool.map(partial(run, arguments=arguments), names)
        passes = [show(name, *outcome) for name, outcome in zip(names, outcomes, strict=True)]
    return 0 if all(passes) else 1


if __name__ == "__main__":
    sys.exit(main())
