"""Run the real agent under load through every fault, and hold it against an oracle."""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from campaign.runner import ALL, LONG_ONLY, run
from campaign.trial import Result
from helpers.live import PROGRAM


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
    add("names", nargs="*", metavar="SCENARIO", help=f"default: all of {', '.join(ALL)}")
    add("--short", action="store_true", help="fewer and briefer faults, in under a minute")
    add("--seed", type=int, default=1, help="chooses the readings, the garbage and the moments")
    add("--jobs", type=int, metavar="N", help="scenarios at once (default: 2; 6 with --short)")
    add("--untimed", action="store_true", help="report a late alarm, but do not fail on it")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(ALL):
        parser.error(f"there is no scenario {min(unknown)}; choose from {', '.join(ALL)}")
    if not PROGRAM:
        parser.error("mosquitto is needed: apt-get install mosquitto, or name it in $MOSQUITTO")
    names = arguments.names or [n for n in ALL if not (arguments.short and n in LONG_ONLY)]
    print(f"{'scenario':23}{'readings':>10}{'alarms':>8}{'MiB':>6}{'s':>6}", flush=True)
    jobs = arguments.jobs or (6 if arguments.short else 2)
    with ProcessPoolExecutor(jobs, max_tasks_per_child=1) as pool:
        outcomes = pool.map(partial(run, arguments=arguments), names)
        passes = [show(name, *outcome) for name, outcome in zip(names, outcomes, strict=True)]
    return 0 if all(passes) else 1


if __name__ == "__main__":
    sys.exit(main())
