"""The simulated mine on which the console is timed: its site, its history and its readings."""

import json
import multiprocessing
import sys
import time
from contextlib import contextmanager
from itertools import count
from multiprocessing.queues import Queue
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edgebench.processes import free_port, mosquitto, spawn
from edgebench.wire import Connection, encode_publish
from pitwatch.demo.site_file import site_text
from pitwatch.demo.yesterday import store_yesterday
from pitwatch.history.writer import add_readings
from pitwatch.service.housekeeping import READINGS_BETWEEN
from pitwatch.simulation.longwall import Longwall
from pitwatch.site.load import load_site

SENSOR = """
[[sensor]]
id = "{}"
name = "Roadway {}"
quantity = "ch4"
unit = "%"
limits = [{{ level = "alarm", at_or_above = 1.0, clear_below = 0.8 }}]
"""
BY_HAND = "by-hand"
"""The one sensor that the load leaves alone."""
TICKS_A_SECOND = 200
JOURNALLED = READINGS_BETWEEN // 2
"""The console reads the journal as well as the archive, so it starts half full."""
BROKER = ["set_tcp_nodelay true", "max_queued_messages 0", "max_inflight_messages 0"]


class Mine(NamedTuple):
    folder: Path
    port: int
    latencies: Queue
    """For each event of the load: when it came, and the seconds since its reading was sent."""


def now_ms():
    return time.time_ns() // 1_000_000


def reading(sensor, value, number):
    payload = json.dumps({"ts": now_ms(), "value": value}).encode()
    return encode_publish(f"mine/demo/sensors/{sensor}", payload, 1, number, retain=False)


def make_site(folder, port, sensors, seed):
    """A longwall, and plain methane heads to make up the number. Returns the heads' ids."""
    longwall, random = Longwall(seed), np.random.default_rng(seed)
    plain = [f"s{number:04}" for number in range(sensors - len(longwall.sensors) - 1)]
    sections = "".join(SENSOR.format(id_, id_) for id_ in [*plain, BY_HAND])
    (folder / "site.toml").write_text(site_text(longwall, port) + sections, encoding="utf-8")
    store_yesterday(load_site(folder / "site.toml"), seed, now_ms())
    minutes = now_ms() - JOURNALLED // len(plain) * 1000 - 60_000 * np.arange(1440, 0, -1)
    day = {(id_, "%"): (minutes, random.uniform(0.2, 0.6, 1440).round(2), 0) for id_ in plain}
    add_readings(folder / "data", [day])
    return plain


def fill_journal(port, plain):
    sender, listener = Connection(port, "earlier"), Connection(port, "status")
    listener.subscribe("mine/demo/status")

    def await_journalled(readings):
        while not any(
            json.loads(message.payload).get("journalled", -1) >= readings
            for message in listener.receive(5)
        ):
            pass

    await_journalled(0)
    seconds = JOURNALLED // len(plain)
    earlier = json.dumps([{"ts": now_ms() + 1000 * n, "value": 0.4} for n in range(-seconds, 0)])
    for number, id_ in enumerate(plain):
        sender.send(encode_publish(f"mine/demo/sensors/{id_}", earlier.encode(), 1, number, False))
        sender.discard_input()
    await_journalled(len(plain) * seconds)
    for connection in (sender, listener):
        connection.close()


def keep_sending(port, plain, alarms, probes, seed, latencies):
    """Every sensor once a second. Each of the probes raises or clears an alarm every time."""
    publisher, listener = Connection(port, "sensors"), Connection(port, "listener")
    listener.subscribe("mine/demo/events")
    longwall, numbers, sent_at = Longwall(seed), count(), {}
    probing = set(plain[alarms :: (len(plain) - alarms) // probes][:probes])
    started = time.monotonic()
    for second in count():
        values = [(id_, 1.2 if at < alarms else 0.4) for at, id_ in enumerate(plain)]
        values = [(id_, 1.2 if id_ in probing and second % 2 else value) for id_, value in values]
        values += longwall.step()
        for tick in range(TICKS_A_SECOND):
            due = values[tick::TICKS_A_SECOND]
            packets = b"".join(reading(id_, value, next(numbers)) for id_, value in due)
            sent_at.update((id_, time.monotonic()) for id_, _ in due if id_ in probing)
            publisher.send(packets)
            publisher.discard_input()
            while (left := started + second + (tick + 1) / TICKS_A_SECOND - time.monotonic()) > 0:
                for message in listener.receive(left):
                    arrived, signal = time.monotonic(), json.loads(message.payload)["signal"]
                    if signal in sent_at:
                        latencies.put((arrived, arrived - sent_at.pop(signal)))


@contextmanager
def running(folder, command, *words):
    words = [sys.executable, "-m", "pitwatch", command, str(folder / "site.toml"), *words]
    with spawn(words, folder / f"{command}.log", {}) as child:
        yield child


@contextmanager
def console(folder):
    port = free_port()
    with running(folder, "console", "--port", str(port)) as child:
        while "http" not in child.log.read_text():
            child.check_alive()
            time.sleep(0.05)
        yield child, f"http://127.0.0.1:{port}/"


@contextmanager
def working_mine(folder, arguments):
    """A broker, the agent, and the load in a process of its own."""
    mine = Mine(folder, free_port(), multiprocessing.Queue())
    plain = make_site(folder, mine.port, arguments.sensors, arguments.seed)
    load = multiprocessing.Process(
        target=keep_sending,
        args=(mine.port, plain, arguments.alarms, arguments.events, arguments.seed, mine.latencies),
    )
    with mosquitto(folder, mine.port, BROKER), running(folder, "run"):
        fill_journal(mine.port, plain)
        load.start()
        try:
            time.sleep(3)
            yield mine
        finally:
            load.kill()
