import json
import os
import pwd
import shutil
from datetime import UTC, datetime, timedelta

import pytest
import trustme

from helpers.commands import pitwatch
from helpers.live import until
from helpers.sites import sensor
from helpers.sources import source
from pitwatch.doctor import machine
from pitwatch.models.manifest import bundle_folder


def doctor(site, *words):
    """A line for each finding."""
    outcome = pitwatch("doctor", site, "--json", "--seconds", 0.1, *words)
    findings = json.loads(outcome.out)
    assert outcome.status == any(each["verdict"] == "fail" for each in findings)
    assert all(each["remedy"] for each in findings if each["verdict"] in ("warn", "fail"))
    return ["{verdict} {subject}: {found} → {remedy}".format_map(each) for each in findings]


def says(findings, start, *words):
    assert any(
        line.startswith(start) and all(word in line for word in words) for line in findings
    ), "\n".join(findings)


def replace_in(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_it_publishes_nothing_and_leaves_the_agent_connected(broker, gateway, control_room):
    room = control_room(broker)
    agent = gateway(broker)
    room.await_agent()
    heard = []
    room.client.on_message = lambda _, __, message: heard.append(message)
    room.client.subscribe("#", 1)
    files = set(agent.data.iterdir())
    findings = doctor(agent.site)
    says(findings, "ok agent")
    says(findings, "ok queue", "keeps messages")
    says(findings, "warn permissions", "without a login")
    says(findings, "warn queue", "stock mosquitto")
    says(findings, "warn sensors", "no message")
    assert {message.topic for message in heard} == {"mine/test/status"}
    for message in heard:
        assert json.loads(message.payload)["links"]["broker"]["disconnects"] == 0
    assert set(agent.data.iterdir()) == files


def test_a_tag_that_nothing_sends_is_named_before_its_fault_is_due(broker, gateway, control_room):
    room = control_room(broker)
    agent = gateway(broker, source(), sensor(), sensor("T2"))
    room.await_agent().client.publish("gw/a", '{"T1": 0.1}', qos=1)
    until(lambda: room.status["messages"])
    says(doctor(agent.site), "warn sensors", "1 of 2 have never been heard, such as T2")


@pytest.mark.mosquitto_2_0_20
def test_a_broker_that_queues_nothing(mosquitto, gateway):
    broker = mosquitto(started=False)
    listener = f"listener {broker.port} 127.0.0.1\nallow_anonymous true\n"
    broker.config.write_text(f"per_listener_settings true\n{listener}")
    broker.start()
    agent = gateway(broker)
    until(lambda: "Connected" in agent.log)
    says(doctor(agent.site), "fail queue", "per_listener_settings")


def test_a_right_that_the_agent_lacks(shipped, agent_at):
    broker = shipped()
    replace_in(broker.folder / "pitwatch/acl", "readwrite mine/test/events", "read x")
    broker.restart()
    agent = agent_at(broker)
    until(lambda: "Connected" in agent.log)
    broker.client("test-T1", 8884).publish("mine/test/sensors/T1", "1.6")
    findings = doctor(agent.site)
    says(findings, "fail permissions", "events", "ACL")
    says(findings, "warn queue", "events wait for the broker")


def test_readings_queued_for_a_stopped_agent_stay_queued(mosquitto, gateway, control_room):
    """Even at a broker that gives every visitor with the agent's login the agent's session."""
    broker = mosquitto("use_username_as_clientid true")
    room = control_room(broker, username="room")
    agent = gateway(broker, settings='username = "agent"')
    room.await_agent()
    agent.stop()
    room.publish("sensors/T1", 1.6).wait_for_publish()
    says(doctor(agent.site), "fail broker", "use_username_as_clientid")
    says(doctor(agent.site, "--username", "visitor"), "fail broker", "PITWATCH_PASSWORD")
    agent.start()
    assert room.await_event("raised", "T1.high")["value"] == 1.6


def test_each_way_to_miss_the_broker_has_its_remedy(shipped, agent_at, monkeypatch, tmp_path):
    broker = shipped()
    site = agent_at(broker, port=8883, started=False).site
    says(findings := doctor(site), "fail agent", "start it")
    says(findings, "ok permissions", "refuses clients")
    says(findings, "ok broker", "TLS")
    assert not [line for line in findings if line.startswith(("warn queue", "warn broker"))]
    right, tls, plain = site.read_text(), broker.ports[8883], broker.ports[1883]
    trustme.CA().cert_pem.write_to_path(tmp_path / "other.pem")
    for old, new, words in (
        (f'cert_file = "{broker.identity[0]}"\nkey_file', "#", "client certificate"),
        (f":{tls}", f":{plain}", "mqtt:// or mqtts://"),
        ("//127.0.0.1", "//localhost", "a name that the certificate lists"),
        (str(broker.ca_file), str(tmp_path / "other.pem"), "the authority that signed it"),
        (str(broker.ca_file), "absent.pem", "name a PEM file"),
    ):
        site.write_text(right.replace(old, new))
        says(doctor(site), "fail broker", words)
    site.write_text(right)
    monkeypatch.setenv("PITWATCH_PASSWORD", "wrong")
    says(doctor(site), "fail broker", "refuses the login")
    broker.kill()
    says(findings := doctor(site), "fail broker", "start the broker")
    says(findings, "unknown agent")


@pytest.mark.parametrize(("days", "start"), [(10, "warn broker"), (-1, "fail broker")])
def test_a_certificate_near_its_end(mosquitto, gateway, tmp_path, days, start):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    issued = authority.issue_cert("127.0.0.1", not_after=datetime.now(UTC) + timedelta(days))
    issued.private_key_and_cert_chain_pem.write_to_path(pem := tmp_path / "broker.pem")
    broker = mosquitto(f"certfile {pem}", f"keyfile {pem}")
    url = broker.url.replace("mqtt", "mqtts")
    site = gateway(broker, url=url, settings='ca_file = "ca.pem"', started=False).site
    says(doctor(site), start, "renew")


def test_every_other_trouble_is_found_in_one_run(broker, gateway, control_room, tmp_path):
    shutil.copytree(bundle_folder("shipped:goaf-temperature", tmp_path), tmp_path / "goaf")
    (tmp_path / "goaf/model.onnx").write_bytes(b"cut short")
    inputs = '{ distance = 50, o2 = 18, co2 = 0.5, ch4 = "T1" }'
    (tmp_path / "password").write_text("secret")
    (tmp_path / "password").chmod(0o644)
    agent = gateway(
        broker,
        sensor(more="stale_after = 5"),
        f'[[model]]\nid = "G"\nbundle = "goaf"\ninputs = {inputs}\nallow_simulated = true\n',
        "[history]\nlow_disk_mb = 1e9\n",
        settings='username = "agent"\npassword_file = "password"',
        started=False,
    )
    agent.data.mkdir()
    (agent.data / "corrupt-1.db").touch()
    control_room(broker).publish("commands", "{}", retain=True).wait_for_publish()
    findings = doctor(agent.site)
    says(findings, "fail site", "stale_after_s")
    says(findings, "fail models", "hash")
    says(findings, "fail disk", "make room")
    says(findings, "warn disk", "corrupt-1.db")
    says(findings, "warn permissions", "chmod o-r")
    says(findings, "warn permissions", "retained command")
    assert "→ chmod o-r" in pitwatch("doctor", agent.site, "--seconds", 0).out


def test_a_store_that_its_owner_cannot_write(broker, gateway):
    agent = gateway(broker, started=False)
    agent.data.mkdir()
    (agent.data / "history.db").touch(0o444)
    if os.geteuid() == 0:  # as after an import under sudo
        os.chown(agent.data, pwd.getpwnam("nobody").pw_uid, -1)
    says(doctor(agent.site), "fail permissions", "history.db", "chown -R")


def test_an_unset_clock(broker, gateway, monkeypatch):
    monkeypatch.setattr(machine, "EARLIEST_PLAUSIBLE", 2**62)
    says(doctor(gateway(broker, started=False).site), "fail clock", "not been set")
