"""CPU and memory of `pitwatch run` on the simulated demo mine, with every sensor at 1 Hz.

python bench/hazards_load.py --supports 953 --seconds 60
"""

import argparse
import json
import sys
import tempfile
import time
from itertools import count
from pathlib import Path

from edgebench.processes import Child, free_port, mosquitto, spawn
from edgebench.wire import Connection, encode_publish
from pitwatch.demo.site_file import site_text
from pitwatch.simulation.layout import Pace
from pitwatch.simulation.longwall import Longwall

BURSTS = 50  # a second's readings are spread over it, as those of independent sensors are
WARM_UP_S = 10


def drive(mine: Longwall, port: int, agent: Child, seconds: int) -> None:
    sensors, status = Connection(port, "sensors"), Connection(port, "status")
    status.subscribe("mine/demo/status")
    while not status.receive(1):
        agent.check_alive()
    numbers, started, cpu_before = count(), time.monotonic(), 0.0
    for second in range(WARM_UP_S + seconds):
        if second == WARM_UP_S:
            cpu_before = agent.cpu_seconds()
        readings, ts = mine.step(), time.time_ns() // 1_000_000
        for burst in range(BURSTS):
            share = slice(len(readings) * burst // BURSTS, len(readings) * (burst + 1) // BURSTS)
            packets = (
                encode_publish(
                    f"mine/demo/sensors/{id_}",
                    b'{"ts":%d,"value":%r}' % (ts, value),
                    qos=1,
                    number=next(numbers),
                    retain=False,
                )
                for id_, value in readings[share]
            )
            sensors.send(b"".join(packets))
            sensors.discard_input()
            time.sleep(max(started + second + (burst + 1) / BURSTS - time.monotonic(), 0))
    cpu = (agent.cpu_seconds() - cpu_before) / seconds
    print(f"{len(mine.sensors)} sensors: {cpu:.1%} of one core, {agent.peak_rss_mib():.0f} MiB")
    if heartbeats := status.receive(0):
        print(f"Last heartbeat: {json.loads(heartbeats[-1].payload)}", file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--supports", type=int, default=953)
    parser.add_argument("--seconds", type=int, default=60)
    arguments = parser.parse_args()
    mine = Longwall(101, arguments.supports, pace=Pace(tube_sample_s=1))
    with tempfile.TemporaryDirectory() as name:
        folder, port = Path(name), free_port()
        (site := folder / "site.toml").write_text(site_text(mine, port), encoding="utf-8")
        command = [sys.executable, "-m", "pitwatch", "run", str(site)]
        with (
            mosquitto(folder, port, ["max_queued_messages 100000", "set_tcp_nodelay true"]),
            spawn(command, folder / "agent.log", {}) as agent,
        ):
            drive(mine, port, agent, arguments.seconds)


if __name__ == "__main__":
    main()
