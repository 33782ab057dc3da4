import re
import signal
from pathlib import Path

from helpers.live import free_port, until
from helpers.sites import sensor


def test_the_heartbeat_shows_what_waits_and_a_reload_keeps_it(broker, gateway, control_room):
    uplink = f'\n[uplink]\nurl = "mqtt://127.0.0.1:{free_port()}"\n'
    agent = gateway(broker, sensor(more="stale_after_s = 3600"), uplink)
    room = control_room(broker).await_agent()
    room.send(1.1)
    first = room.await_event("raised", "T1.high")
    agent.process.send_signal(signal.SIGHUP)
    last = room.await_event("reloaded")["seq"]
    status = until(lambda: room.status["seq"] >= last and room.status)
    oldest = min(room.events, key=lambda event: event["seq"])
    assert status["links"]["uplink"]["events_waiting"] > last - first["seq"]
    assert status["links"]["uplink"]["oldest_waiting"] == oldest["time"]
    assert status["store"]["dropped_events"] == 0


def test_the_shipped_brokers_queue_is_large_and_finite():
    text = (Path(__file__).parents[2] / "deploy/mosquitto/mosquitto.conf").read_text()
    (limit,) = re.findall(r"^max_queued_messages (\d+)$", text, re.MULTILINE)
    assert int(limit) >= 100_000
