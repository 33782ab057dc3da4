"""Whether ten open consoles slow the agent's alarms.

A p99 is made by a few stalls, and a machine has stalls of its own. So the arms take turns in
random order, and one arm only repeats the first: its difference from that one is the noise.
A turn is taken again if other programs worked during it, whatever its arm and its result.
"""

import json
import random
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, nullcontext
from http.client import HTTPConnection
from itertools import cycle, islice
from urllib.parse import urlsplit

import numpy as np
import psutil
from websockets.sync.client import connect

from console_mine import console

IN_VIEW = [f"s{number:04}" for number in range(60)]
# Each page's requests and the seconds between them, and how many values it has in view.
PAGES = {
    "alarms": ([("sparklines?of=" + ",".join(IN_VIEW[:16]), 4)], 16),
    "history": ([("events", 2)], 1),
    "trends": ([(f"trend?of={id_}&span=3600000", 1.8) for id_ in IN_VIEW[:3]], 60),
    "goaf": ([("goaf", 1)], 1),
    "face": ([("faces", 1.5), ("heat-map?of=face&span=86400000", 30)], 1),
    "models": ([("models", 2)], 1),
    "gateways": ([], 1),
}
TEN_PAGES = list(islice(cycle(PAGES), 10))
KERNEL_THREADS = 2
"""Their parent. They work for the agent too."""
DISTURBED_ABOVE = 0.02
"""The share of a core that other programs may take during a turn."""


@contextmanager
def pages_elsewhere(url):
    """What ten pages ask of the gateway, without the drawing that their own machines would do."""
    done = threading.Event()

    def listen(in_view):
        with connect(f"ws{url[4:]}api/live", origin=url[:-1], max_size=None, proxy=None) as live:
            live.send(json.dumps(IN_VIEW[:in_view]))
            while not done.is_set():
                last = live.recv()
        assert json.loads(last)["trouble"] is None

    def ask(path):
        with closing(HTTPConnection(urlsplit(url).netloc)) as link:
            link.request("GET", f"/api/{path}")
            response = link.getresponse()
            assert response.status == 200 and response.read()

    def keep_asking(path, every_s):
        done.wait(random.uniform(0, every_s))  # so that a short round has its share of rare ones
        while not done.is_set():
            ask(path)
            done.wait(every_s)

    polls = [poll for name in TEN_PAGES for poll in PAGES[name][0]]
    for path, _ in set(polls):
        ask(path)
    with ThreadPoolExecutor(len(TEN_PAGES) + len(polls)) as pool:
        jobs = [pool.submit(listen, PAGES[name][1]) for name in TEN_PAGES]
        jobs += [pool.submit(keep_asking, *poll) for poll in polls]
        try:
            yield
        finally:
            done.set()
    for job in jobs:
        job.result()


def cpu_of_others():
    """By process; one that has ended counts for its parent."""
    me = psutil.Process()
    own = {process.pid for process in (me, *me.children(recursive=True))}
    return {
        process.pid: sum(process.info["cpu_times"][:4])
        for process in psutil.process_iter(["cpu_times", "ppid"])
        if process.pid not in own and process.info["ppid"] != KERNEL_THREADS
    }


def time_agent(mine, pages, rounds, seconds):
    """`pages(url)` keeps ten pages open."""
    shares, sizes = [], []

    @contextmanager
    def ten_consoles():
        with console(mine.folder) as (child, url), pages(url):
            time.sleep(1)
            cpu, started = child.cpu_seconds(), time.monotonic()
            yield
            shares.append((child.cpu_seconds() - cpu) / (time.monotonic() - started))
            sizes.append(child.peak_rss_mib())

    def measure():
        while True:
            before = cpu_of_others()
            time.sleep(0.2)
            start = time.monotonic()
            time.sleep(seconds)
            end, found = time.monotonic(), []
            while not found or found[-1][0] <= end:
                found.append(mine.latencies.get(timeout=30))
            others_s = sum(used - before.get(pid, 0) for pid, used in cpu_of_others().items())
            if others_s <= DISTURBED_ABOVE * seconds:
                return [1000 * latency for at, latency in found if start <= at <= end]
            print(f"other programs took {others_s:.2f} s of CPU; once more", file=sys.stderr)

    arms = {"no console": nullcontext, "no console again": nullcontext, "ten pages": ten_consoles}
    found = {name: [] for name in arms}
    for _ in range(rounds):
        for name in random.sample(list(arms), len(arms)):
            with arms[name]():
                found[name].append(measure())
    for name, turns in found.items():
        events = np.concatenate(turns)
        p50, p99 = np.percentile(events, [50, 99])
        line = f"{name:16} p50 {p50:.2f} ms, p99 {p99:.2f} ms, of {len(events)} events"
        if name != "no console":
            low, high = rise_of_p99(found["no console"], turns)
            line += f"; p99 moves by {low:+.2f} to {high:+.2f} ms (95 %)"
        print(line)
    print(f"the console took {np.mean(shares):.1%} of a core and {max(sizes):.0f} MiB")


def rise_of_p99(before, after):
    """A bootstrap over whole rounds, since one stall delays several events."""

    def p99(turns, chosen):
        return np.percentile(np.concatenate([turns[at] for at in chosen]), 99)

    draws = np.random.default_rng(0).integers(len(before), size=(1000, len(before)))
    return np.percentile([p99(after, each) - p99(before, each) for each in draws], [2.5, 97.5])
