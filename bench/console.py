"""The console on a simulated mine of 2,000 sensors, 500 of them in alarm, with a day of history.

It times each page from a cold load until its content is drawn, a reading until its alarm is on
the screen, and the agent's alarm latency with no console and with ten pages open.
Needs mosquitto, and Chromium on PATH or in $CHROMIUM.
"""

import argparse
import json
import multiprocessing
import os
import shutil
import statistics
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from itertools import count, cycle, islice
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
from playwright.sync_api import sync_playwright
from websockets.sync.client import connect

from edgebench.processes import free_port, mosquitto, spawn
from edgebench.wire import Connection, encode_publish
from pitwatch.demo.site_file import site_text
from pitwatch.demo.yesterday import store_yesterday
from pitwatch.history.writer import add_readings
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
DRAWN = {
    "alarms": ".alarm-list .buttons button",
    "history": "tbody tr",
    "trends": ".trend:nth-child(3) canvas",
    "goaf": "tr[data-station]",
    "face": ".legend .swatch",
    "models": ".calculator",
    "gateways": "tbody tr",
}
# Each page's requests, and the seconds between them.
POLLS = {
    "alarms": [("sparklines?of=" + ",".join(f"s{number:04}" for number in range(16)), 4)],
    "history": [("events", 2)],
    "trends": [("latest", 2), *((f"trend?of=s000{n}&span=3600000", 1.8) for n in range(3))],
    "goaf": [("goaf", 1)],
    "face": [("faces", 1.5), ("heat-map?of=face&span=86400000", 30)],
    "models": [("models", 2)],
    "gateways": [],
}
TICKS_A_SECOND = 200
FLAGS = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]


def now_ms():
    return time.time_ns() // 1_000_000


def reading(sensor, value, number=0):
    payload = json.dumps({"ts": now_ms(), "value": value}).encode()
    return encode_publish(f"mine/demo/sensors/{sensor}", payload, 1, number, retain=False)


def make_site(folder, port, sensors):
    mine = Longwall(1)
    plain = [f"s{number:04}" for number in range(sensors - len(mine.sensors) - 1)]
    sections = (SENSOR.format(id_, id_) for id_ in [*plain, BY_HAND])
    (folder / "site.toml").write_text(site_text(mine, port) + "".join(sections), encoding="utf-8")
    store_yesterday(load_site(folder / "site.toml"), 1, now_ms())
    minutes, random = now_ms() - 60_000 * np.arange(1440, 0, -1), np.random.default_rng(1)
    day = {(id_, "%"): (minutes, random.uniform(0.2, 0.6, 1440).round(2), 0) for id_ in plain}
    add_readings(folder / "data", [day])
    return plain


def keep_sending(port, plain, alarms, probes, latencies):
    """Every sensor once a second. Each of the probes raises or clears an alarm every time."""
    publisher, listener = Connection(port, "sensors"), Connection(port, "listener")
    listener.subscribe("mine/demo/events")
    mine, numbers, sent_at = Longwall(1), count(), {}
    probing = set(plain[alarms :: (len(plain) - alarms) // probes][:probes])
    started = time.monotonic()
    for second in count():
        values = [(id_, 1.2 if at < alarms else 0.4) for at, id_ in enumerate(plain)]
        values = [(id_, 1.2 if id_ in probing and second % 2 else value) for id_, value in values]
        values += mine.step()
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
        time.sleep(1.5)
        yield child, f"http://127.0.0.1:{port}/"


def open_page(browser, url, name):
    page = browser.new_context(viewport={"width": 1920, "height": 1080}).new_page()
    page.goto(f"{url}#{name}", wait_until="commit")
    page.wait_for_function("selector => !!document.querySelector(selector)", arg=DRAWN[name])
    return page


def time_pages(browser, url, port):
    for name in DRAWN:
        times = []
        for _ in range(3):
            page = open_page(browser, url, name)
            times.append(page.evaluate("performance.now()"))
            page.context.close()
        print(f"{name:9} drawn in {statistics.median(times):4.0f} ms (worst {max(times):.0f})")
    page, sensor, times = open_page(browser, url, "alarms"), Connection(port, BY_HAND), []
    is_shown = f"""want => want == !!document.querySelector('.standing[data-alarm^={BY_HAND}]')"""
    for number in range(10):
        time.sleep(0.23)
        started = time.monotonic()
        sensor.send(reading(BY_HAND, 0.4 if number % 2 else 1.2, number))
        page.wait_for_function(is_shown, arg=not number % 2)
        times.append(1000 * (time.monotonic() - started))
    print(f"reading to screen {statistics.median(times):.0f} ms (worst {max(times):.0f})")
    page.context.close()


@contextmanager
def pages_in_browser(browser, url):
    pages = [open_page(browser, url, name) for name in islice(cycle(DRAWN), 10)]
    yield
    assert all(page.locator("#loud").inner_text() == "" for page in pages)
    for page in pages:
        page.context.close()


@contextmanager
def pages_elsewhere(_, url):
    """What ten pages ask of the gateway, without the drawing that their own machines would do."""
    done = threading.Event()

    def listen():
        with connect(f"ws{url[4:]}api/live", origin=url[:-1], max_size=None, proxy=None) as live:
            while not done.is_set():
                live.recv()

    def ask(path, every_s):
        while not done.is_set():
            with closing(HTTPConnection(urlsplit(url).netloc)) as link:
                link.request("GET", f"/api/{path}")
                response = link.getresponse()
                assert response.status == 200 and response.read()
            done.wait(every_s)

    polls = [poll for name in islice(cycle(POLLS), 10) for poll in POLLS[name]]
    with ThreadPoolExecutor(10 + len(polls)) as pool:
        jobs = [pool.submit(listen) for _ in range(10)] + [pool.submit(ask, *p) for p in polls]
        time.sleep(1)
        try:
            yield
        finally:
            done.set()
    for job in jobs:
        job.result()


def time_agent(browser, folder, latencies, arguments):
    def measure():
        start = time.monotonic()
        time.sleep(arguments.seconds)
        end, found = time.monotonic(), []
        while not latencies.empty():
            found.append(latencies.get())
        return [1000 * latency for at, latency in found if start <= at <= end]

    arms = {"no console": [], "ten pages elsewhere": [], "ten pages drawn here": []}
    for _ in range(arguments.rounds):
        arms["no console"] += measure()
        with console(folder) as (child, url):
            for name, pages in zip(
                list(arms)[1:], (pages_elsewhere, pages_in_browser), strict=True
            ):
                with pages(browser, url):
                    cpu = child.cpu_seconds()
                    arms[name] += measure()
                    share = (child.cpu_seconds() - cpu) / arguments.seconds
                print(f"console, {name}: {share:.0%} of a core, {child.peak_rss_mib():.0f} MiB")
        time.sleep(1)
    for name, found in arms.items():
        p50, p99 = np.percentile(found, [50, 99])
        print(f"agent, {name:20}: p50 {p50:.2f} ms, p99 {p99:.2f} ms, of {len(found)} events")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--skip-pages", action="store_true", help="time only the agent")
    add("--sensors", type=int, default=2000)
    add("--alarms", type=int, default=500)
    add("--events", type=int, default=40, help="further alarms raised or cleared each second")
    add("--seconds", type=float, default=10, help="of each round")
    add("--rounds", type=int, default=2)
    arguments = parser.parse_args()
    port, latencies = free_port(), multiprocessing.Queue()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        plain = make_site(folder, port, arguments.sensors)
        load = multiprocessing.Process(
            target=keep_sending,
            args=(port, plain, arguments.alarms, arguments.events, latencies),
            daemon=True,
        )
        tuned = ["set_tcp_nodelay true", "max_queued_messages 0", "max_inflight_messages 0"]
        with mosquitto(folder, port, tuned), running(folder, "run"):
            time.sleep(3)
            load.start()
            with sync_playwright() as playwright:
                program = os.environ.get("CHROMIUM") or shutil.which("chromium")
                browser = playwright.chromium.launch(executable_path=program, args=FLAGS)
                time.sleep(3)
                if not arguments.skip_pages:
                    with console(folder) as (_, url):
                        time_pages(browser, url, port)
                time_agent(browser, folder, latencies, arguments)
            load.kill()


if __name__ == "__main__":
    main()
