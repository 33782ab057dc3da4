"""The agent as a process, on a real broker."""

import csv
import io
import json

import pytest

from helpers.live import now_ms, pitwatch, until
from helpers.sites import sensor

CONTRACT = {
    *("seq", "type", "kind", "alarm", "signal", "level", "value", "unit"),
    *("limit", "basis", "ts", "time", "message"),
}


@pytest.mark.parametrize("protocol", ["5", "3.1.1"])
def test_a_reading_becomes_an_event_and_a_retained_state(broker, gateway, control_room, protocol):
    agent = gateway(broker, settings=f'protocol = "{protocol}"')
    room = control_room(broker).await_agent()
    ts = room.send(1.23)
    raised = room.await_event("raised")
    assert raised.keys() >= CONTRACT
    assert (raised["alarm"], raised["value"], raised["ts"]) == ("T1.high", 1.23, ts)
    until(lambda: room.alarms)
    latecomer = control_room(broker)
    assert until(lambda: latecomer.alarms)["T1.high"] == raised
    room.publish("sensors/T1", b"0.25")
    assert room.await_event("cleared")["seq"] == raised["seq"] + 1
    assert agent.stop() == 0
    until(lambda: room.status.get("reason") == "it was stopped")


def test_the_will_marks_a_killed_agent_offline(broker, gateway, control_room):
    agent = gateway(broker)
    room = control_room(broker).await_agent()
    agent.kill()
    until(lambda: room.status["state"] == "offline")
    assert "offline" in agent.run("status").stderr


def test_garbage_is_counted_clears_nothing_and_stops_nothing(broker, gateway, control_room):
    gateway(broker, sensor(), sensor("T2", more='tag = "001A02"'), settings='protocol = "3.1.1"')
    room = control_room(broker).await_agent()
    room.send(1.1)
    garbage = [
        *(b"\xff\x00", b"{", b"NaN", b"null", b"true", b'"0.1"', b"[" * 100_000, b"-1e999", b"{}"),
        *(b'{"value": false}', b'{"ts": "noon", "value": 0.1}', b'{"time": 5, "value": 0.1}'),
        b'{"value": 0.1, "status": "fault"}',
        b"0.1" + b" " * 3_000_000,
    ]
    for payload in garbage * 3:
        room.publish("sensors/T1", payload)
    for _ in range(100):
        room.publish("sensors/nobody", b"1")
        room.publish("commands", b"{")
    room.send(1.1, "001A02")
    room.await_event("raised", "T2.high")
    assert room.matching("raised", "T1.fault")
    assert not room.matching("cleared")
    counts = {"not JSON": 9, "too large": 3, "unknown sensor": 100, "not a command": 100}
    until(lambda: room.status["rejected"] == counts)


def test_a_retained_reading_raises_once_and_never_clears(broker, gateway, control_room):
    room = control_room(broker)
    room.send(1.1, retain=True)
    room.publish("sensors/T2", b"0.1", retain=True).wait_for_publish()
    agent = gateway(broker, sensor(), sensor("T2"), sensor("T3"))
    assert room.await_event("raised", "T1.high")["quality"] == "retained"
    room.send(0.1)
    room.send(1.1, "T2")
    room.await_event("raised", "T2.high")
    agent.stop()
    until(lambda: not room.status["online"])
    agent.start()
    room.await_agent().send(1.1, "T3")
    room.await_event("raised", "T3.high")
    assert [f"{event['type']} {event['alarm']}" for event in room.matching()] == [
        *("raised T1.high", "cleared T1.high", "raised T2.high", "raised T3.high")
    ]


def test_silence_is_announced_with_no_further_message(broker, gateway, control_room):
    room = control_room(broker)
    gateway(broker, *(sensor(f"s{n}", more="stale_after_s = 1") for n in range(300)))
    assert room.await_event("raised")["value"] == 300
    until(lambda: room.status.get("blind_sensors") == 300)
    assert len(room.matching()) == 1


def test_operators_commands(broker, gateway, control_room):
    agent = gateway(broker)
    room = control_room(broker).await_agent()
    room.send(1.1)
    seen = until(lambda: room.alarms)["T1.high"]["seq"]
    assert "unacknowledged" in agent.run("status").stdout
    done = agent.run("ack", "T1.high", "--by", "shift\x1b[2Jboss", "--why", "[red]on my way")
    assert done.returncode == 0
    assert "[red]on my way" in done.stdout
    assert "\x1b" not in done.stdout
    assert room.await_event("acknowledged")["by"] == "shift\x1b[2Jboss"
    room.send(1.6)
    room.await_event("escalated")
    stale = agent.run("ack", "T1.high", "--why", "too late", "--event", seen)
    assert (stale.returncode, "escalated since" in stale.stderr) == (1, True)
    assert agent.run("shelve", "T1.high", "--for", "30m", "--why", "cable").returncode == 0
    until(lambda: room.alarms["T1.high"]["state"] == "shelved")
    assert json.loads(agent.run("status", "--json").stdout)["alarms"][0]["why"] == "cable"


def test_a_retained_command_is_never_carried_out(broker, gateway, control_room):
    room = control_room(broker)
    command = {"action": "shelve", "alarm": "T1.high", "duration_s": 60, "by": "a", "why": "b"}
    command["expires"] = now_ms() + 600_000
    room.publish("commands", command | {"id": "before"}, retain=True).wait_for_publish()
    gateway(broker)
    room.await_event("refused", command="before")
    room.publish("commands", command | {"id": "live"}, retain=True)
    room.await_event("refused", command="live")
    assert not room.matching("shelved")


def test_estimates_are_published_journalled_and_alarmed(broker, gateway, control_room):
    agent = gateway(
        broker,
        *(sensor(gas, "[]", gas) for gas in ("o2", "co2", "ch4")),
        '[[model]]\nid = "G"\nbundle = "shipped:goaf-temperature"\nallow_simulated = true\n'
        'inputs = { distance = 60, o2 = "o2", co2 = "co2", ch4 = "ch4" }\n'
        'limits = [{ level = "warning", at_or_above = 10 }]\n',
    )
    room = control_room(broker).await_agent()
    for gas, value in {"o2": 15.0, "co2": 1.0, "ch4": 3.0}.items():
        room.send(value, gas)
    raised = room.await_event("raised", "G.high")
    estimate = until(lambda: room.signals)["G"]
    assert estimate["low"] < estimate["value"] == raised["value"] < estimate["high"]
    assert estimate["simulated"] and raised["simulated"]
    history = {
        row["signal"]: row for row in csv.DictReader(io.StringIO(agent.run("export").stdout))
    }
    assert (float(history["G"]["value"]), history["o2"]["value"]) == (raised["value"], "15.0")


def test_the_real_log_live_matches_its_replay(measured_data, broker, gateway, control_room):
    folder = measured_data / "methane"
    replayed = pitwatch("replay", folder / "site.toml", folder / "longwall.csv", "--json").stdout
    events = [json.loads(line) for line in replayed.splitlines()]
    with (folder / "longwall.csv").open() as file:
        values = [float(row["MM116"]) for row in csv.DictReader(file)]
    expected, is_active = [], False
    for row, value in enumerate(values):
        if value < 1.0 if is_active else value >= 1.5:
            is_active = not is_active
            expected.append(("raised" if is_active else "cleared", row))
    assert len(expected) == 20
    assert [(e["type"], (e["ts"] - 1_578_268_800_000) // 30_000) for e in events] == expected
    limit = '[{ level = "alarm", at_or_above = 1.5, clear_below = 1.0 }]'
    gateway(broker, sensor("MM116", limit, more="stale_after_s = 120"))
    room, start = control_room(broker).await_agent(), now_ms() - len(values)
    for row, value in enumerate(values):
        room.send(value, "MM116", start + row)
    until(lambda: room.status["journalled"] == len(values))
    until(lambda: len(room.matching()) >= 20)
    assert [(event["type"], event["ts"] - start) for event in room.matching()] == expected
