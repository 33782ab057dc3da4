"""Time the everyday commands against a running agent: python commands.py [SENSORS…]."""

import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from edgebench.processes import free_port, mosquitto, spawn
from edgebench.wire import Connection, encode_publish

PITWATCH = [sys.executable, "-m", "pitwatch"]
HEADER = """\
[site]
id = "bench"
timezone = "UTC"
regulation = "cn-2025"
[broker]
url = "mqtt://127.0.0.1:{}"
"""
SENSOR = """\
[[sensor]]
id = "s{0}"
name = "Place {0}"
quantity = "ch4"
unit = "%"
location = "face"
stale_after_s = 3600
limits = [{{ level = "warning", at_or_above = 0.8, clear_below = 0.7 }}]
"""
ROUNDS, ONE_IN_ALARM = 50, 20


def publish_rounds(port: int, sensors: int) -> None:
    """Made-up readings, a second apart, and then one sensor in twenty over its limit."""
    start = int(time.time() - ROUNDS) * 1000
    with closing(Connection(port, "sensors")) as link, closing(Connection(port, "room")) as room:
        room.subscribe("mine/bench/alarms/last.high")
        for turn in range(ROUNDS):
            for number in range(sensors):
                is_high = turn == ROUNDS - 1 and number % ONE_IN_ALARM == 0
                value = 1.1 if is_high else 0.3 + (number + turn) % 17 / 100
                body = b'{"ts":%d,"value":%.2f}' % (start + 1000 * turn, value)
                link.send(encode_publish(f"mine/bench/sensors/s{number}", body, 1, number, False))
            link.discard_input()
        link.send(encode_publish("mine/bench/sensors/last", b"1.1", 1, 0, False))
        assert room.receive(60), "the agent did not catch up"


def measure(sensors: int, folder: Path) -> dict[str, float]:
    port, site = free_port(), folder / "site.toml"
    sections = "".join(map(SENSOR.format, range(sensors)))
    site.write_text(HEADER.format(port) + sections + SENSOR.format(0).replace('"s0"', '"last"'))
    log, today = folder / "log.csv", time.strftime("%Y-%m-%d", time.gmtime())
    commands = {
        "--help": [],
        "check": [site],
        "status": [site],
        "ack": [site, "s0.high", "--why", "timing"],
        "reload": [site, "--why", "timing"],
        "export": [site, "--out", log],
        "replay": [site, log],
        "backup": [site, "--out", folder / "backup"],
        "compact": [site],
        "import": [site, log],
        "report": [site, "--day", today, "--out", folder / "day.html"],
        "audit": [site],
    }
    settings = ["max_queued_messages 2000000", "max_inflight_messages 1000", "set_tcp_nodelay true"]
    with mosquitto(folder, port, settings), closing(Connection(port, "watcher")) as watcher:
        watcher.subscribe("mine/bench/status")
        started = time.perf_counter()
        with spawn([*PITWATCH, "run", str(site)], folder / "agent.log", {}):
            assert watcher.receive(30), "the agent did not start"
            seconds = {"run, to its first heartbeat": time.perf_counter() - started}
            publish_rounds(port, sensors)
            for name, words in commands.items():
                started = time.perf_counter()
                subprocess.run([*PITWATCH, name, *words], check=True, stdout=subprocess.DEVNULL)
                seconds[name] = time.perf_counter() - started
    return seconds


if __name__ == "__main__":
    sizes = [int(word) for word in sys.argv[1:]] or [2_000, 20_000]
    results = []
    for size in sizes:
        with tempfile.TemporaryDirectory() as name:
            results.append(measure(size, Path(name)))
    print(f"{'seconds, by sensors':28}", *(f"{size:>8,}" for size in sizes))
    for command in results[0]:
        print(f"{command:28}", *(f"{result[command]:8.2f}" for result in results))
