"""Time every command that ends by itself, against a running agent: python commands.py [SENSORS…].

All inputs are made up, and grow with the number of sensors. Training has its own benchmarks.
"""

import argparse
import csv
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from random import Random
from typing import NamedTuple

from edgebench.processes import free_port, mosquitto, spawn
from edgebench.wire import Connection, encode_publish
from pitwatch.cli.main import COMMANDS
from pitwatch.models.manifest import bundle_folder
from pitwatch.simulation.layout import Pace
from pitwatch.simulation.leg_log import LegLog
from pitwatch.simulation.legs import EVERY_TRAIT, Legs

PITWATCH = [sys.executable, "-m", "pitwatch"]
UNTIMED = {"demo", "run", "console"}
ROUNDS, ONE_IN_ALARM, ONE_WITH_OWN_LIMIT, CASES = 50, 21, 9, 20
HEADER = """\
[site]
id = "bench"
timezone = "Asia/Shanghai"
regulation = "cn-2025"
[broker]
url = "mqtt://127.0.0.1:{}"
"""
LATCHED = """\
[[sensor]]
id = "door"
quantity = "other"
unit = ""
stale_after_s = 3600
limits = [{ level = "alarm", at_or_above = 1, latch = true }]
"""
MODEL = """\
[[model]]
id = "goaf"
bundle = "shipped:goaf-temperature"
allow_simulated = true
inputs = { distance = 60, o2 = 15, co2 = 1, ch4 = "s0" }
"""
FACE = '[[face]]\nid = "F1"\nsupports = 150\nunit = "MPa"\nbore_mm = 400\nrated_kn = 10000\n'


class Kind(NamedTuple):
    quantity: str
    unit: str
    location: str
    warning: float
    """Usual readings are about half of it."""


KINDS = [
    Kind("ch4", "%", "face", 0.8),
    Kind("ch4", "%", "face-return", 0.7),
    Kind("co", "ppm", "main-return", 20),
    Kind("temperature", "°C", "", 40),
    Kind("leg_pressure", "MPa", "", 45),
]


def kind_of(number: int) -> Kind:
    return KINDS[number % len(KINDS)]


def warning_of(number: int) -> float:
    share = 1 - Random(number).random() / 10 if number % ONE_WITH_OWN_LIMIT == 1 else 1
    return round(kind_of(number).warning * share, 4)


def sensor_text(number: int) -> str:
    kind, warning = kind_of(number), warning_of(number)
    return (
        f'[[sensor]]\nid = "s{number}"\nname = "{15101 + number // 40} 工作面 {number % 40}"\n'
        f'quantity = "{kind.quantity}"\nunit = "{kind.unit}"\nstale_after_s = 3600\n'
        + (f'location = "{kind.location}"\n' if kind.location else "")
        + f'limits = [{{ level = "warning", at_or_above = {warning}, '
        f"clear_below = {0.85 * warning:.4g} }}]\n"
    )


def write_inputs(folder: Path, sensors: int, port: int) -> None:
    """A row of each table for each sensor, and a leg log of a day for each 2,000."""
    random, header, numbers = Random(sensors), HEADER.format(port), range(sensors)
    site = header + "".join(map(sensor_text, numbers)) + LATCHED
    texts = {
        "site.toml": site,
        "with-model.toml": site.replace("[broker]", 'data_dir = "other"\n[broker]') + MODEL,
        "face.toml": header + FACE,
        "cases.toml": "".join(
            f'[[case]]\nname = "s{n}"\nraises = ["s{n}.high"]\nuntil_s = 120\n'
            f"readings = [{{ at_s = 5, s{n} = {kind_of(n).warning} }}]\n"
            for n in random.sample(numbers, CASES)
        ),
    }
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")

    def sample() -> list[float]:
        o2, co2, ch4 = random.uniform(5, 20), random.uniform(0.1, 4), random.uniform(0.2, 3)
        figures = o2, 100 - o2 - co2 - ch4, co2, ch4, random.uniform(0, 90), random.uniform(1, 200)
        return [round(figure, 2) for figure in figures]

    log = LegLog(Legs(sensors, 150, EVERY_TRAIT, Pace()), sensors, 86_400 * sensors / 2000, 60)
    tables = {
        "sensors.csv": [
            ["id", "quantity", "unit", "location", "warning"],
            *([f"s{n}", *kind_of(n)[:3], warning_of(n)] for n in numbers),
        ],
        "samples.csv": [
            ["o2_pct", "n2_pct", "co2_pct", "ch4_pct", "co_ppm", "distance"],
            *(sample() for _ in numbers),
        ],
        "legs.csv": log.export(datetime(2026, 3, 2, tzinfo=UTC)),
    }
    for name, rows in tables.items():
        with (folder / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)


def publish_rounds(port: int, sensors: int) -> None:
    """Readings about a second apart, the last of which put some sensors over their limits."""
    start, random = int(time.time() - ROUNDS - 1) * 1000, Random(sensors)
    with closing(Connection(port, "sensors")) as link, closing(Connection(port, "room")) as room:

        def send(sensor: str, body: bytes, number: int) -> None:
            link.send(encode_publish(f"mine/bench/sensors/{sensor}", body, 1, number, False))

        room.subscribe("mine/bench/alarms/door.high")
        for turn in range(ROUNDS):
            for number in range(sensors):
                is_high = turn == ROUNDS - 1 and number % ONE_IN_ALARM == 0
                value = kind_of(number).warning * (1.05 if is_high else random.uniform(0.4, 0.6))
                ts = start + 1000 * turn + random.randrange(900)
                send(f"s{number}", b'{"ts":%d,"value":%.2f}' % (ts, value), number)
            link.discard_input()
        for number in range(sensors):  # for discover to find
            link.send(encode_publish(f"mine/other/sensors/s{number}", b"1", 0, 0, True))
        for value in (b"1", b"0"):
            send("door", value, 0)
            assert room.receive(60), "the agent did not catch up"


def command_lines(port: int) -> dict[str, str]:
    """In an order in which each succeeds. A name's first word is the command."""
    why, bundle = "--why timing", bundle_folder("shipped:goaf-temperature", Path())
    return {
        "--help": "",
        "init": "new.toml",
        "init --sensors": "sensors.csv listed.toml --regulation cn-2025",
        "discover --seconds 1": f"mqtt://127.0.0.1:{port} --topic mine/other/#",
        "check": "site.toml",
        "check, with a model": "with-model.toml",
        "status": "site.toml",
        "doctor": "site.toml",
        "ack": f"site.toml door.high {why}",
        "reset": f"site.toml door.high {why}",
        "shelve": f"site.toml s63.high --for 1h {why}",
        "unshelve": f"site.toml s63.high {why}",
        "out-of-service": f"site.toml s63.high --for 1h {why}",
        "in-service": f"site.toml s63.high {why}",
        "calibrate": f"site.toml s1 --for 1h {why}",
        "reload": f"site.toml {why}",
        "watch --seconds 0.1": "site.toml",
        "account": "site.toml list",
        "metrics --once": "site.toml",
        "schema site": "",
        "export": "site.toml --out log.csv",
        "replay": "site.toml log.csv",
        "test": "site.toml cases.toml",
        "backup": "site.toml --out backup",
        "compact": "site.toml",
        "import, all known": "site.toml log.csv",
        "import, all new": "with-model.toml log.csv",
        "report": "site.toml --day today --out day.html",
        "report, as a spreadsheet": "site.toml --day today --out day.xlsx",
        "audit": "site.toml",
        "gas": "samples.csv",
        "cycles": "face.toml legs.csv",
        "template": "goaf-temperature",
        "predict": "shipped:goaf-temperature samples.csv",
        "models install": f"with-model.toml {bundle} {why}",
        "models list": "with-model.toml",
    }


@contextmanager
def running_agent(folder: Path, port: int) -> Iterator[float]:
    """Gives the seconds to its first heartbeat."""
    settings = ["max_queued_messages 2000000", "max_inflight_messages 1000", "set_tcp_nodelay true"]
    with mosquitto(folder, port, settings), closing(Connection(port, "watcher")) as watcher:
        watcher.subscribe("mine/bench/status")
        started = time.perf_counter()
        with spawn([*PITWATCH, "run", str(folder / "site.toml")], folder / "agent.log", {}):
            assert watcher.receive(30), "the agent did not start"
            yield time.perf_counter() - started


def measure(sensors: int, folder: Path, only: list[str] | None) -> dict[str, float]:
    port = free_port()
    write_inputs(folder, sensors, port)
    with running_agent(folder, port) as start_s:
        seconds = {"run, to its first heartbeat": start_s}
        publish_rounds(port, sensors)
        for name, rest in command_lines(port).items():
            words = [*name.partition(",")[0].split(), *rest.split()]
            if only and words[0] not in only:
                continue
            started = time.perf_counter()
            ended = subprocess.run([*PITWATCH, *words], cwd=folder, capture_output=True, text=True)
            seconds[name] = time.perf_counter() - started
            # The doctor finds fault with a broker that has no passwords.
            if ended.returncode and (words[0] != "doctor" or ended.stderr):
                sys.exit(f"{name} failed:\n{ended.stderr}{ended.stdout[-2000:]}")
    return seconds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="*", default=[2_000, 20_000], metavar="SENSORS")
    parser.add_argument("--only", nargs="+", metavar="COMMAND", help="some need one before them")
    given = parser.parse_args()
    timed = {name.split()[0].rstrip(",") for name in command_lines(0)}
    due = {name for name, command in COMMANDS.items() if command.extra != "train"} - UNTIMED
    assert timed >= due, f"not timed: {due - timed}"
    results = []
    for size in given.sizes:
        with tempfile.TemporaryDirectory() as name:
            results.append(measure(size, Path(name), given.only))
    print(f"{'seconds, by sensors':28}", *(f"{size:>8,}" for size in given.sizes))
    for command in results[0]:
        print(f"{command:28}", *(f"{result[command]:8.2f}" for result in results))
