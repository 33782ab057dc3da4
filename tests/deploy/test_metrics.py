import re
import subprocess
import sys
from http.client import HTTPConnection
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from helpers.commands import pitwatch
from helpers.live import now_ms, until


def samples(text):
    """Keyed by name and the labels' values, in the order of the labels' names."""
    return {
        (sample.name, *(value for _, value in sorted(sample.labels.items()))): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }


@pytest.fixture
def exporter():
    started = []

    def start(site, *words):
        command = [sys.executable, "-m", "pitwatch", "metrics", site, "--port", "0", *words]
        started.append(process := subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        (port,) = re.findall(r"^http://127\.0\.0\.1:(\d+)/metrics$", process.stdout.readline())

        def scrape():
            connection = HTTPConnection("127.0.0.1", int(port))
            connection.request("GET", "/metrics")
            return connection.getresponse().read().decode()

        return scrape

    yield start
    for process in started:
        process.terminate()
    assert [process.wait() for process in started] == [0] * len(started)


def test_an_alarm_outlasts_its_agent_and_the_broker(shipped, agent_at, exporter, deploy):
    broker = shipped()
    agent = agent_at(broker)
    scrape = exporter(agent.site, "--username", "metrics")
    until(lambda: samples(scrape())["pitwatch_agent_up", "test"])
    broker.client("test-T1", 8884).publish("mine/test/sensors/T1", "1.6")
    level = ("pitwatch_alarm_level", "T1.high", "measured", "limit", "false", "test")
    until(lambda: samples(scrape()).get(("pitwatch_messages_total", "test")) == 1)
    found = samples(text := scrape())
    assert found[level] == 3
    assert found["pitwatch_link_up", "broker", "test"] == found["pitwatch_sensors", "test"] == 1

    names = set(re.findall(r"# HELP pitwatch_(\w+)", text))
    manual = (Path(__file__).parents[2] / "docs/monitoring.md").read_text()
    assert names <= set(re.findall(r"`(\w+)", manual))
    assert (
        set(re.findall(r"pitwatch_(\w+)", (deploy / "prometheus/rules.yml").read_text())) <= names
    )

    agent.kill()
    until(lambda: samples(scrape())["pitwatch_agent_up", "test"] == 0)
    assert samples(pitwatch("metrics", agent.site, "--once").out)[level] == 3
    broker.kill()
    until(lambda: samples(scrape())["pitwatch_broker_up",] == 0)
    assert samples(scrape())[level] == 3


def test_a_strange_heartbeat_is_flagged_and_breaks_nothing(broker, gateway, control_room):
    site = gateway(broker, started=False).site
    room = control_room(broker)
    room.publish("status", {"online": True, "ts": now_ms()}, retain=True).wait_for_publish()
    found = samples(pitwatch("metrics", site, "--once").out)
    assert found["pitwatch_heartbeat_unreadable", "test"] == 1
    busy = pitwatch("metrics", site, "--port", broker.port)
    assert busy.status == 1
    assert "choose another" in busy.err
