"""The console on a simulated mine with a day of history, each sensor reading once a second.

    pages    each page from a cold load until it is drawn, a reading until its alarm is on the
             screen, and `pitwatch watch` until it shows every alarm
    agent    the agent's alarm latency with no console, and with ten pages open elsewhere
    drawn    the same, with the ten pages drawn on this machine

Needs mosquitto, and Chromium on PATH or in $CHROMIUM.
"""

import argparse
import os
import pty
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from playwright.sync_api import sync_playwright

from console_latency import TEN_PAGES, pages_elsewhere, time_agent
from console_mine import BY_HAND, console, reading, working_mine
from edgebench.wire import Connection

DRAWN = {
    "alarms": ".alarm-list .buttons button",
    "history": "tbody tr",
    "trends": ".trend:nth-child(3) canvas",
    "goaf": "tr[data-station]",
    "face": ".legend .swatch",
    "models": ".calculator",
    "gateways": "tbody tr",
}
FLAGS = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        program = os.environ.get("CHROMIUM") or shutil.which("chromium")
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


def open_page(browser, url, name):
    """Until its content is drawn, and the banner shows an alarm."""
    page = browser.new_context(viewport={"width": 1920, "height": 1080}).new_page()
    page.goto(f"{url}#{name}", wait_until="commit")
    is_drawn = "selectors => selectors.every(each => document.querySelector(each))"
    page.wait_for_function(is_drawn, arg=[DRAWN[name], "#worst .mark"])
    return page


def report(what, times):
    print(f"{what:18} {statistics.median(times):5.0f} ms (worst {max(times):.0f})", flush=True)


def time_pages(browser, url):
    for name in DRAWN:
        times = []
        for _ in range(3):
            page = open_page(browser, url, name)
            times.append(page.evaluate("performance.now()"))
            page.context.close()
        report(name, times)


def time_reading_to_screen(browser, url, port):
    page, sensor, times = open_page(browser, url, "alarms"), Connection(port, BY_HAND), []
    page.fill("[type=search]", BY_HAND)  # or the load's newer alarms push it down the list
    is_shown = f"""want => want == !!document.querySelector('.standing[data-alarm^={BY_HAND}]')"""
    for number in range(20):
        time.sleep(0.1 + 0.013 * number)
        started = time.monotonic()
        sensor.send(reading(BY_HAND, 0.4 if number % 2 else 1.2, number))
        page.wait_for_function(is_shown, arg=not number % 2)
        times.append(1000 * (time.monotonic() - started))
    report("reading to screen", times)
    page.context.close()


def time_watch(name, source, alarms):
    times = []
    for _ in range(3):
        screen, terminal = pty.openpty()
        started, shown = time.monotonic(), b""
        with subprocess.Popen(
            [sys.executable, "-m", "pitwatch", "watch", source],
            stdin=terminal,
            stdout=terminal,
            env=os.environ | {"TERM": "xterm", "COLUMNS": "160", "LINES": "50"},
        ) as watch:
            while not any(int(active) >= alarms for active in re.findall(rb"(\d+) active", shown)):
                shown += os.read(screen, 1 << 16)
            times.append(1000 * (time.monotonic() - started))
            watch.kill()
        os.close(screen)
        os.close(terminal)
    report(name, times)


@contextmanager
def pages_in_browser(browser, url):
    pages = [open_page(browser, url, name) for name in TEN_PAGES]
    yield
    troubles = [page.locator("#loud").inner_text() for page in pages]
    assert not any(troubles), troubles
    for page in pages:
        page.context.close()


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("what", choices=("pages", "agent", "drawn"))
    add("--sensors", type=int, default=2000)
    add("--alarms", type=int, default=500)
    add("--events", type=int, default=100, help="further alarms raised or cleared each second")
    add("--seed", type=int, default=1, help="another seed gives another mine")
    add("--seconds", type=float, default=3, help="of each arm's turn")
    add("--rounds", type=int, default=16)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, working_mine(Path(name), arguments) as mine:
        if arguments.what == "agent":
            time_agent(mine, pages_elsewhere, arguments.rounds, arguments.seconds)
            return
        with chromium() as browser:
            if arguments.what == "drawn":
                pages = partial(pages_in_browser, browser)
                time_agent(mine, pages, arguments.rounds, arguments.seconds)
                return
            with console(mine.folder) as (child, url):
                open_page(browser, url, "alarms").context.close()  # the console has then started
                time_pages(browser, url)
                time_reading_to_screen(browser, url, mine.port)
                print(f"the console took {child.peak_rss_mib():.0f} MiB")
        time_watch("watch SITE", str(mine.folder / "site.toml"), arguments.alarms)
        time_watch("watch URL", f"mqtt://127.0.0.1:{mine.port}", arguments.alarms)


if __name__ == "__main__":
    main()
