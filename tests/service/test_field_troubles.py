"""Troubles that edge agents are known to meet, each with what the operator must still get."""

import json
from pathlib import Path

import trustme

from helpers.live import free_port, until
from helpers.rig import Rig
from helpers.sites import make_site, sensor
from pitwatch.engine.intake import Intake
from pitwatch.mqtt import link
from pitwatch.mqtt.topics import Topics
from pitwatch.service.receiver import Receiver
from pitwatch.store.database import Database

PATIENT = sensor(more="stale_after_s = 3600")


def test_a_message_that_raises_an_exception_is_announced_and_the_next_one_alarms(
    tmp_path, monkeypatch
):
    rig = Rig(tmp_path)
    monkeypatch.setattr(Intake, "examine", lambda *_: 1 / 0)
    receiver, topic = Receiver(rig.engine, Topics("test")), b"mine/test/sensors/T1"
    receiver.deliver([(topic, b"0.1", 0)] * 2, False)
    assert rig.collect()[0] == "raised agent.error alarm"
    assert receiver.status()["rejected"] == {"internal error": 2}
    monkeypatch.undo()
    receiver.deliver([(topic, b"1.1", 0)], False)
    assert rig.collect() == ["raised T1.high alarm"]


def test_an_uplinks_bad_certificate_is_named_in_the_status_and_alarms_go_on(
    mosquitto, gateway, control_room, tmp_path
):
    authority, port = trustme.CA(), free_port()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    certificate = authority.issue_cert("another.example")
    certificate.cert_chain_pems[0].write_to_path(tmp_path / "server.pem")
    certificate.private_key_pem.write_to_path(tmp_path / "server.key")
    mosquitto(
        f"listener {port} 127.0.0.1",
        f"certfile {tmp_path}/server.pem",
        f"keyfile {tmp_path}/server.key",
    )
    local = mosquitto()
    gateway(local, PATIENT, f'\n[uplink]\nurl = "mqtts://127.0.0.1:{port}"\nca_file = "ca.pem"\n')
    room = control_room(local).await_agent()
    until(lambda: "certificate verify failed" in (room.status["links"]["uplink"]["problem"] or ""))
    room.send(1.1)
    room.await_event("raised", "T1.high")
    assert not room.status["links"]["uplink"]["connected"]


def test_a_broker_that_stays_away_is_tried_every_two_seconds(tmp_path, monkeypatch):
    tried_at = []

    class AtOnce:
        def __init__(self, target, **_):
            self.start = target

    def refuse(*_):
        tried_at.append(now)
        raise ConnectionRefusedError

    monkeypatch.setattr(link.threading, "Thread", AtOnce)
    monkeypatch.setattr(link, "Connection", type("Connection", (), {"__init__": refuse}))
    (settings,) = make_site(tmp_path).brokers
    away = link.Link(settings, {}, ("gone", b""), None, lambda: None, "mine/test/alarms/")
    for now in range(0, 600_000, 100):
        away.attend(now)
    assert tried_at[-1] - tried_at[-2] <= 2100 and len(tried_at) < 310


def test_client_ids_are_stable_and_differ_by_site_and_link(tmp_path):
    site = make_site(tmp_path, sensor(), '[uplink]\nurl = "mqtt://127.0.0.1:1884"\n')
    assert [each.client_id for each in site.brokers] == [
        "pitwatch-test-broker",
        "pitwatch-test-uplink",
    ]


def test_events_stay_in_the_store_once_the_broker_has_taken_them(broker, gateway, control_room):
    agent = gateway(broker, PATIENT)
    room = control_room(broker).await_agent()
    room.send(1.1)
    raised = room.await_event("raised", "T1.high")
    until(
        lambda: (
            room.status["seq"] >= raised["seq"]
            and not room.status["links"]["broker"]["events_waiting"]
        )
    )
    assert agent.stop() == 0
    stored = Database(agent.data, read_only=True).events_after(raised["seq"] - 1, 1)
    assert [json.loads(body) for _, body in stored] == [raised]


def test_the_units_and_the_container_turn_telemetry_off():
    deploy = Path(__file__).parents[2] / "deploy"
    for files in ("systemd/**/*.conf", "docker/Dockerfile"):
        assert any("ORT_DISABLE_TELEMETRY=1" in path.read_text() for path in deploy.glob(files))
