import random

import pytest

from helpers.live import now_ms, until
from helpers.proxy import Proxy
from helpers.sites import sensor
from pitwatch.mqtt.window import GATHER_MS, Window

SLOW_DISK = """
import runpy, time
from pitwatch.store.database import Database
write = Database.write
Database.write = lambda *given: time.sleep(0.1) or write(*given)
runpy.run_module("pitwatch", run_name="__main__")
"""


def commits(window, allowed, a_ms, seconds):
    """A broker that has `a_ms` more messages each millisecond: the size of each commit."""
    sizes, queued, gathered, since, due = [], 0, 0, 0, GATHER_MS
    for now in range(seconds * 1000):
        sent = min(queued + a_ms, allowed - gathered)
        queued, gathered = queued + a_ms - sent, gathered + sent
        if gathered >= window.size:
            due = min(due, now + window.patience_ms(now))
        if now >= due:
            window.observe(gathered, now - since >= GATHER_MS, now)
            sizes.append(gathered)
            gathered, since, due = 0, now, now + GATHER_MS
    return sizes


@pytest.mark.parametrize("allowed", [10, 20, 32, 100])
@pytest.mark.parametrize("believed", [10, 5000])
def test_a_small_window_is_kept_open(allowed, believed):
    window = Window()
    window.size = believed
    assert sum(commits(window, allowed, a_ms=5, seconds=10)) > 0.97 * 50_000
    assert window.size == allowed


@pytest.mark.parametrize("allowed", [1, 2, 5, 9])
def test_a_tiny_window_is_kept_open(allowed):
    window = Window()
    assert sum(commits(window, allowed, a_ms=allowed, seconds=20)) > 0.8 * allowed * 20_000
    assert window.size == allowed


def test_a_trickle_is_not_taken_for_a_tiny_window():
    window, rng, now = Window(), random.Random(1), 0
    for _ in range(2000):
        now += GATHER_MS + int(rng.expovariate(1 / 200))
        window.observe(rng.choice([1, 1, 2]), True, now)
        assert window.size == 10


@pytest.mark.parametrize(
    ("unacknowledged", "filled_in_ms", "pause_ms", "is_choked"),
    [
        (10, 1, 0, True),
        (10, 20, 20, False),
        (10, 0, 60, False),
        (11, 0, 0, False),
        (9, 0, 0, False),
    ],
)
def test_only_a_queue_at_the_broker_counts_as_choking(
    unacknowledged, filled_in_ms, pause_ms, is_choked
):
    window = Window()
    times = [commit * (30 + pause_ms) + wait for commit in range(200) for wait in (0, 10, 20)]
    assert any(window.is_choked(unacknowledged, filled_in_ms, now) for now in times) == is_choked


def test_a_large_window_soon_costs_no_extra_commits():
    assert min(commits(Window(), 65535, a_ms=1, seconds=10)[-50:]) == GATHER_MS


@pytest.mark.mosquitto_2_0_20
def test_a_broker_that_caps_the_window_is_kept_up_with(mosquitto, gateway, control_room):
    """At one window for each full gathering time, the alarm would be a minute away."""
    broker = mosquitto("max_queued_messages 100000", "max_inflight_messages 1000")
    with Proxy(broker.port) as proxy:
        proxy.window = 12
        gateway(broker, sensor(more="stale_after_s = 3600"), url=proxy.url)
        room = control_room(broker).await_agent()
        first = now_ms() - 10_000
        for number in range(7_200):
            room.send(0.1, ts=first + number)
        room.send(1.1)
        room.await_event("raised", "T1.high")
        until(lambda: room.status["journalled"] == 7_201, "every reading")


@pytest.mark.mosquitto_2_0_20
def test_a_slow_disk_behind_a_small_window_holds_up_no_alarm(mosquitto, gateway, control_room):
    """At one window for each commit, the alarm would be a minute away."""
    broker = mosquitto("max_queued_messages 100000")
    patient = sensor(more="stale_after_s = 3600")
    agent = gateway(broker, patient, settings='protocol = "3.1.1"', started=False)
    agent.start(("-c", SLOW_DISK))
    room, first = control_room(broker).await_agent(), now_ms() - 20_000
    for number in range(12_000):
        room.send(0.1, ts=first + number)
    room.send(1.1)
    room.await_event("raised", "T1.high")
    assert "only 20 unacknowledged" in room.await_event("raised", "store.failing")["message"]
    until(lambda: len(agent.run("export").stdout.splitlines()) == 1 + 12_001, "every reading")
