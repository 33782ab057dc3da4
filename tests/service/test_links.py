import itertools
import signal
import subprocess
from pathlib import Path

import pytest
import trustme

from helpers.live import PROGRAM, free_port, now_ms, until
from helpers.proxy import Proxy
from helpers.sites import sensor

PATIENT = sensor(more="stale_after_s = 3600")


def uplink(url, more=""):
    return f'\n[uplink]\nurl = "{url}"\n{more}\n'


def test_it_starts_with_no_broker_and_survives_one_that_forgets(mosquitto, gateway, control_room):
    broker = mosquitto(started=False)
    agent = gateway(broker, PATIENT)
    until(lambda: "No link" in agent.log)
    broker.start()
    room = control_room(broker).await_agent()
    room.send(1.1)
    room.await_event("raised", "T1.high")
    broker.kill()
    broker.start()
    room = control_room(broker).await_agent()
    assert until(lambda: room.alarms.get("T1.high"))["active"]
    room.send(0.1)
    room.await_event("cleared", "T1.high")


@pytest.mark.parametrize("restarts", [False, True])
def test_an_uplink_gets_present_state_then_every_event(mosquitto, gateway, control_room, restarts):
    local, far = mosquitto(), mosquitto("max_queued_messages 100000")
    with Proxy(far.port) as proxy:
        proxy.is_dropping = True
        agent = gateway(local, PATIENT, uplink(proxy.url, "keepalive_s = 1"))
        near_room, far_room = control_room(local).await_agent(), control_room(far)
        start = now_ms() - 8000
        for first in range(0, 7001, 500):
            swings = range(first, min(first + 500, 7001))
            readings = [{"ts": start + n, "value": 0.1 if n % 2 else 1.1} for n in swings]
            near_room.publish("sensors/T1", readings)
        until(lambda: near_room.status["links"]["uplink"]["events_waiting"] >= 7001)
        if restarts:
            agent.kill()
            agent.start()
        proxy.is_dropping = False
        until(lambda: len(far_room.events) >= 7001 and far_room.matching(ts=start + 7000))
    events = far_room.matching(kind="limit")
    assert [event["ts"] - start for event in events] == list(range(7001))
    assert all(event["replayed"] for event in events)
    assert far_room.order.index("alarms") < far_room.order.index("events")
    assert far_room.alarms["T1.high"]["ts"] == start + 7000


def test_a_link_that_silently_drops_traffic_loses_no_event(mosquitto, gateway, control_room):
    local, far = mosquitto(), mosquitto()
    with Proxy(far.port) as proxy:
        agent = gateway(local, PATIENT, uplink(proxy.url, "keepalive_s = 1"))
        near_room, far_room = control_room(local).await_agent(), control_room(far).await_agent()
        proxy.is_dropping = True
        near_room.send(1.1)
        seq = near_room.await_event("raised", "T1.high")["seq"]
        near_room.await_event("raised", "uplink.link")
        proxy.is_dropping = False
        assert far_room.await_event("raised", "T1.high")["seq"] == seq
        far_room.await_event("cleared", "uplink.link")
        assert agent.run("ack", "T1.high", "--why", "from the surface", "--uplink").returncode == 0


def test_a_refused_event_is_kept_until_the_broker_takes_it(
    mosquitto, gateway, control_room, tmp_path
):
    acl = tmp_path / "acl"
    acl.write_text(
        "topic read mine/#\ntopic write mine/test/status\ntopic write mine/test/alarms/#\n"
        "topic write mine/test/sensors/#\n"
    )
    broker = mosquitto(f"acl_file {acl}")
    gateway(broker, PATIENT)
    room = control_room(broker).await_agent()
    room.send(1.1)
    room.send(1.6)
    until(lambda: "not authorised" in (room.status["links"]["broker"]["problem"] or ""))
    assert room.alarms["T1.high"]["level"] == "critical"
    assert not room.events
    acl.write_text("topic readwrite mine/#\n")
    broker.process.send_signal(signal.SIGHUP)
    room.await_event("escalated")
    assert [event["type"] for event in room.matching(kind="limit")] == ["raised", "escalated"]
    until(lambda: room.status["links"]["broker"]["events_waiting"] == 0)


def test_a_cloned_client_id_shows_in_health(mosquitto, gateway, control_room, tmp_path):
    local, far = mosquitto(), mosquitto()
    gateway(local, PATIENT, uplink(far.url))
    room = control_room(far).await_agent()
    twin = control_room(local).client
    twin.disconnect()
    twin.loop_stop()
    twin.reinitialise("pitwatch-test-broker")
    for _ in range(4):
        until(lambda: room.status["links"]["broker"]["connected"])
        seen = room.status["links"]["broker"]["disconnects"]
        twin.connect("127.0.0.1", local.port)
        until(lambda seen=seen: room.status["links"]["broker"]["disconnects"] > seen)
    until(lambda: "client id" in (room.status["links"]["broker"]["problem"] or ""))


@pytest.mark.parametrize("way", ['password_env = "SECRET"', 'password_file = "secret"'])
def test_passwords(mosquitto, gateway, control_room, tmp_path, way):
    users = tmp_path / "users"
    tool = Path(PROGRAM).parent.parent / "bin" / "mosquitto_passwd"
    subprocess.run([tool, "-c", "-b", users, "gateway", "s3cret"], check=True)
    (tmp_path / "secret").write_text("s3cret\n")
    broker = mosquitto(f"password_file {users}", anonymous=False)
    agent = gateway(broker, settings=f'username = "gateway"\n{way}', env={"SECRET": "s3cret"})
    control_room(broker, username="gateway", password="s3cret").await_agent()
    assert "s3cret" not in agent.log + agent.run("status").stdout


def test_a_refused_login_is_named(mosquitto, gateway):
    agent = gateway(mosquitto(anonymous=False))
    until(lambda: "Not authorized" in agent.log)
    assert "Not authorized" in agent.run("status").stderr


def test_tls_with_a_client_certificate_and_a_named_failure(
    mosquitto, gateway, control_room, tmp_path
):
    authority, port = trustme.CA(), free_port()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    trustme.CA().cert_pem.write_to_path(tmp_path / "trusted.pem")
    for name, identity in (("server", "127.0.0.1"), ("client", "gateway")):
        certificate = authority.issue_cert(identity)
        certificate.cert_chain_pems[0].write_to_path(tmp_path / f"{name}.pem")
        certificate.private_key_pem.write_to_path(tmp_path / f"{name}.key")
    broker = mosquitto(
        f"listener {port} 127.0.0.1",
        f"cafile {tmp_path}/ca.pem",
        f"certfile {tmp_path}/server.pem",
        f"keyfile {tmp_path}/server.key",
        "require_certificate true",
    )
    files = 'ca_file = "trusted.pem"\ncert_file = "client.pem"\nkey_file = "client.key"'
    agent = gateway(broker, PATIENT, url=f"mqtts://127.0.0.1:{port}", settings=files)
    until(lambda: "certificate verify failed" in agent.log)
    authority.cert_pem.write_to_path(tmp_path / "trusted.pem")
    room, start = control_room(broker).await_agent(), now_ms() - 9000
    readings = [{"ts": start + n, "value": 0.1} for n in range(9000)]
    room.publish("sensors/T1", [*readings, {"ts": start + 9000, "value": 1.1}])
    room.await_event("raised", "T1.high")


def test_an_event_too_large_for_the_broker_is_cut_and_blocks_nothing(
    mosquitto, gateway, control_room
):
    broker = mosquitto("max_packet_size 1500")
    action = "撤" * 300
    limit = f'[{{ level = "alarm", at_or_above = 1, action = "{action}" }}]'
    gateway(broker, sensor(limits=limit))
    room = control_room(broker).await_agent()
    room.send(1.1)
    assert room.await_event("raised")["action"] == "撤" * 40 + "…"
    assert room.status["links"]["broker"]["disconnects"] == 0


def test_a_link_that_brings_readings_is_not_dropped_for_a_late_ping(broker, gateway, control_room):
    with Proxy(broker.port) as proxy:
        gateway(broker, url=proxy.url, settings="keepalive_s = 2")
        room = control_room(broker).await_agent()
        proxy.swallowed_packet = b"\xd0\x00"
        until(lambda: room.send(0.1) and room.status.get("uptime_s", 0) >= 6)
        assert room.status["links"]["broker"]["disconnects"] == 0


def test_a_link_that_answers_events_is_not_dropped_for_a_late_ping(
    mosquitto, gateway, control_room
):
    """On a narrow link the ping waits behind the states, which each new connection sends again."""
    local, far = mosquitto(), mosquitto()
    with Proxy(far.port) as proxy:
        proxy.swallowed_packet = b"\xc0\x00"
        gateway(local, PATIENT, uplink(proxy.url, "keepalive_s = 2"))
        room, values = control_room(local).await_agent(), itertools.cycle([1.1, 0.1])
        until(lambda: room.send(next(values)) and room.status.get("uptime_s", 0) >= 6)
        assert room.status["links"]["uplink"]["disconnects"] == 0
