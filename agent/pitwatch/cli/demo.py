"""`pitwatch demo`: the real agent and its console on a simulated mine. Nothing outlives it."""

import argparse
import math
import shlex
import signal
import sys
import tempfile
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import msgspec

from pitwatch.cli.terminal import show_event, warn
from pitwatch.demo.broker import start_broker
from pitwatch.demo.console import address_of, console_process
from pitwatch.demo.site_file import site_text
from pitwatch.demo.yesterday import store_yesterday
from pitwatch.errors import UserError
from pitwatch.mqtt.operator import OperatorLink
from pitwatch.mqtt.topics import Topics
from pitwatch.service.loop import Agent
from pitwatch.simulation.demo_script import demo_longwall
from pitwatch.simulation.longwall import Longwall
from pitwatch.site.load import load_site


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--seconds", type=float, default=math.inf, help="stop after this long (default: Ctrl-C)")
    add("--seed", type=int, default=1, help="another seed gives another mine")
    add("--port", type=int, default=0, metavar="N", help="the console's (default: any free one)")
    add("--broker-port", type=int, default=0, metavar="N", help="default: any free port")


def run(arguments: argparse.Namespace) -> int:
    if arguments.seed < 0:
        raise UserError("--seed: give a whole number from 0 up")
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stopping.set())
    mine = demo_longwall(arguments.seed)
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="pitwatch-demo-"))
        path = Path(folder, "site.toml")
        text = site_text(mine, start_broker(arguments.broker_port))
        path.write_text(text, encoding="utf-8")
        console = stack.enter_context(console_process(path, arguments.port))
        site = load_site(path)
        store_yesterday(site, arguments.seed, time.time_ns() // 1_000_000)
        address = address_of(console)
        link = stack.enter_context(OperatorLink(site, site.brokers[0]))
        agent = Agent(site)
        thread = threading.Thread(target=agent.run, name="agent", daemon=True)
        thread.start()
        stack.callback(thread.join)
        stack.callback(agent.stop)
        link.await_agent()
        warn(
            f"A simulated longwall: {len(site.sensors)} sensors and {len(site.models)} models. "
            "In the next 100 s: a methane surge, a goaf heating, a dead sensor, a roof weighting."
        )
        warn(f"In another terminal, try: {shlex.join([*_own_command(), 'status', str(path)])}")
        warn("Ctrl-C stops everything.")
        print(f"The console, with a simulated day of history: {address}", flush=True)
        started, sensors = time.monotonic(), Topics(site.id).sensors
        while not stopping.is_set() and mine.now_s < arguments.seconds:
            if not thread.is_alive():
                raise UserError("The agent has stopped")
            _publish_step(mine, link, sensors)
            while link.listen_until(
                lambda: bool(link.events), started + mine.now_s - time.monotonic()
            ):
                show_event(link.events.pop(0))
    return 0


def _own_command() -> list[str]:
    """After `make demo` it is not on the path."""
    script = Path(sys.executable).with_name("pitwatch")
    return [str(script)] if script.exists() else [sys.executable, "-m", "pitwatch"]


def _publish_step(mine: Longwall, link: OperatorLink, sensors_topic: str) -> None:
    ts = time.time_ns() // 1_000_000
    for sensor_id, value in mine.step():
        link.publish(sensors_topic + sensor_id, msgspec.json.encode({"ts": ts, "value": value}))
