import pytest

from helpers.live import now_ms, until
from helpers.proxy import Proxy
from helpers.sites import sensor
from pitwatch.mqtt.window import Window
from pitwatch.service.committer import GATHER_MS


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
