"""Measure the demo mine's alarms at its true pace, and a preset's on a measured methane log.

python bench/hazards.py quiet --days 7 --period 60
python bench/hazards.py incidents
python bench/hazards.py methane LOG.csv --sensor MM116
"""

import argparse
import csv
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from operator import ge, lt
from pathlib import Path
from statistics import median

from pitwatch.alarms.events import Event
from pitwatch.demo.site_file import site_text
from pitwatch.models.loading import load_bundles
from pitwatch.replay.player import Player
from pitwatch.simulation import incidents as script
from pitwatch.simulation.incidents import DAY, HOUR
from pitwatch.simulation.instruments import Reading
from pitwatch.simulation.layout import Pace
from pitwatch.simulation.leg_scoring import score_weightings
from pitwatch.simulation.legs import YIELD_MPA, LegTraits
from pitwatch.simulation.longwall import Longwall
from pitwatch.site.description import Site
from pitwatch.site.load import load_site
from pitwatch.timeline import epoch_ms

START = 1_800_000_000_000
CALLS = ("raised", "escalated")
CHATTER_MS = 60_000  # three raisings within this
LEG = "S*"

# Each incident, how long to watch it, the alarm that should catch it, and the plain threshold
# that a system of fixed limits has for it.
INCIDENTS = (
    (script.MethaneSurge(start_s=HOUR), HOUR, "T1.high", ("T1", ge, 1.0)),
    (script.BeltFire(start_s=HOUR), HOUR, "belt1.co.high", ("belt1.co", ge, 24)),
    (script.GoafHeating(start_s=DAY), 6 * DAY, "G3.stage.high", ("G3.thermocouple", ge, 70)),
    (script.RoofWeighting(start_s=DAY), DAY, "face.weighting.high", (LEG, ge, 0.99 * YIELD_MPA)),
    (script.FallingBarometer(start_s=DAY), DAY, "barometer.fall.high", ("T0", ge, 1.0)),
    (script.ShaftFreezing(start_s=DAY), DAY, "intake.coldest.low", ("shaft.temperature", lt, 2)),
    (script.TubeLeak(start_s=DAY), DAY, "G6.tube_leak.high", None),
    (script.NitrogenInjection(start_s=DAY), DAY, "G3.nitrogen.high", None),
    (script.DeadSensor(start_s=HOUR, sensor="T0"), HOUR, "T0.fault", None),
)  # fmt: skip


def site_of(text: str) -> Site:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "site.toml")
        path.write_text(text, encoding="utf-8")
        return load_site(path)


def play(mine: Longwall, seconds: float) -> Iterator[tuple[list[Reading], list[Event]]]:
    site = site_of(site_text(mine, 1883))
    player = Player(site, load_bundles(site.bundle_folders), START)
    number = {sensor.id: index for index, sensor in enumerate(site.sensors)}
    while mine.now_s < seconds:
        readings = mine.step(mine.pace.sample_s)
        ts = START + round(1000 * mine.now_s)
        yield readings, player.play([(ts, number[id_], value, "") for id_, value in readings])


def chattering(events: list[Event]) -> int:
    times = defaultdict(list)
    for event in events:
        if event.type == "raised":
            times[event.alarm].append(epoch_ms(event.time))
    return sum(
        any(b - a <= CHATTER_MS for a, b in zip(t, t[2:], strict=False)) for t in times.values()
    )


def quiet(arguments: argparse.Namespace) -> None:
    traits = LegTraits(**dict.fromkeys(arguments.traits, True))
    for seed in arguments.seeds:
        pace = Pace(sample_s=arguments.period)
        mine = Longwall(seed, arguments.supports, pace=pace, leg_traits=traits)
        events = [event for _, found in play(mine, arguments.days * DAY) for event in found]
        calls = Counter(event.alarm for event in events if event.type in CALLS)
        print(
            f"Simulated, seed {seed}: {calls.total()} alarms and {len(events)} events; "
            f"{calls.total() / (arguments.days * 144):.4f} alarms per 10 minutes; "
            f"{chattering(events)} chatter; {dict(calls)}"
        )
        if traits.periodic_weighting:
            raised = [e for e in events if (e.type, e.alarm) == ("raised", "face.weighting.high")]
            starts_s = [(epoch_ms(event.time) - START) / 1000 for event in raised]
            print(f"    {dict(score_weightings(mine.legs, starts_s, [], mine.now_s))}")


def incidents(arguments: argparse.Namespace) -> None:
    print("Simulated. Minutes from the incident's start: median (least–most) over the seeds")
    for incident, watch_s, alarm, plain in INCIDENTS:
        caught, crossed, others = [], [], Counter[str | None]()
        for seed in arguments.seeds:
            pace = Pace(sample_s=10 if watch_s == HOUR else arguments.period)
            mine = Longwall(seed, arguments.supports, [incident], pace)
            first: dict[str | None, float] = {}
            for readings, events in play(mine, incident.start_s + watch_s):
                minutes = (mine.now_s - incident.start_s) / 60
                for event in events:
                    if event.type == "raised":
                        first.setdefault(event.alarm, minutes)
                if plain and "plain" not in first:
                    sensor, compare, level = plain
                    watched = mine.legs.ids if sensor == LEG else (sensor,)
                    if any(compare(value, level) and id_ in watched for id_, value in readings):
                        first["plain"] = minutes
            caught += [first.pop(alarm)] if alarm in first else []
            crossed += [first.pop("plain")] if "plain" in first else []
            others.update(first.keys())
        threshold = f"{plain[0]} at {plain[2]:.3g}: {spread(crossed)}" if plain else "none"
        print(f"{type(incident).__name__}: {alarm} {spread(caught)}; plain threshold {threshold}")
        print(f"    also raised: {dict(others)}")


def spread(minutes: list[float]) -> str:
    if not minutes:
        return "never"
    return f"{median(minutes):.1f} ({min(minutes):.1f}–{max(minutes):.1f}) in {len(minutes)} runs"


def methane(arguments: argparse.Namespace) -> None:
    site = site_of(
        f'[site]\nid = "log"\ntimezone = "UTC"\nregulation = "{arguments.regulation}"\n'
        '[broker]\nurl = "mqtt://127.0.0.1"\n'
        '[[sensor]]\nid = "T1"\nquantity = "ch4"\nunit = "%"\nlocation = "face"\n'
        "stale_after_s = 120\n"
    )
    with arguments.log.open(encoding="utf-8") as file:
        rows = [
            (epoch_ms(x["time"]), 0, float(x[arguments.sensor]), "") for x in csv.DictReader(file)
        ]
    over = [False, *(value >= 1.0 for _, _, value, _ in rows)]
    events = list(Player(site, {}, rows[0][0]).play_all([rows]))
    print(
        f"{sum(now and not was for was, now in pairwise(over))} crossings of 1.0 %; "
        f"{dict(Counter(event.type for event in events))}; {chattering(events)} chatter"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    for run in (quiet, incidents, methane):
        command = commands.add_parser(run.__name__)
        command.set_defaults(run=run)
        add = command.add_argument
        if run is methane:
            add("log", type=Path, help="a CSV with an ISO `time` column")
            add("--sensor", required=True, help="its column of methane, in %%")
            add("--regulation", default="cn-2025")
            continue
        add("--seeds", type=int, nargs="+", default=[101, 102, 103])
        add("--supports", type=int, default=120 if run is quiet else 30)
        add("--period", type=float, default=60, help="seconds between samples")
        if run is quiet:
            add("--days", type=float, default=7)
            add("--traits", nargs="*", default=[], help="names in LegTraits, for a ragged face")
    arguments = parser.parse_args()
    arguments.run(arguments)


if __name__ == "__main__":
    main()
