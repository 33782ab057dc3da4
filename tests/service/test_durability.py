import csv
import io
import random
import resource
import sqlite3
import threading
import time
from contextlib import closing

import pytest

from helpers.live import now_ms, until
from helpers.sites import sensor

PATIENT = "stale_after_s = 3600"


def exported(agent):
    return list(csv.DictReader(io.StringIO(agent.run("export").stdout)))


def test_kills_at_any_moment_lose_invent_and_renumber_nothing(mosquitto, gateway, control_room):
    broker = mosquitto("max_queued_messages 100000")
    ids = [f"s{number}" for number in range(20)]
    agent = gateway(broker, *(sensor(id_, more=PATIENT) for id_ in ids))
    room, rng = control_room(broker).await_agent(), random.Random(1)
    expected, sent, done = [], [], threading.Event()

    def play_sensors():
        active, ts = set(), now_ms() - 600_000
        while not done.wait(0.002) and len(sent) < 50_000:
            id_, value, ts = rng.choice(ids), rng.choice([0.1, 0.9, 0.9, 0.9, 1.1]), ts + 1
            if value == (0.1 if id_ in active else 1.1):
                active ^= {id_}
                expected.append(("raised" if id_ in active else "cleared", id_, ts))
            sent.append(room.send(value, id_, ts))

    sensors = threading.Thread(target=play_sensors)
    sensors.start()
    try:
        for kill in range(8):
            before = len(room.events)
            if kill % 4:
                until(lambda before=before: len(room.events) > before + 20)
            time.sleep(random.Random(kill).uniform(0, 0.3))
            agent.kill()
            agent.start()
    finally:
        done.set()
        sensors.join()
    until(lambda: len(room.matching(kind="limit")) >= len(expected))
    events = room.matching(kind="limit")
    assert [(event["type"], event["signal"], event["ts"]) for event in events] == expected
    by_seq = {}
    for event in room.events:
        event.pop("replayed", None)
        assert by_seq.setdefault(event["seq"], event) == event
    until(lambda: len(exported(agent)) == len(sent))


def test_numbers_go_on_without_a_gap_and_states_stand(broker, gateway, control_room):
    agent = gateway(broker, sensor(), sensor("T2"))
    room = control_room(broker).await_agent()
    room.send(1.1)
    room.send(1.1, "T2")
    until(lambda: len(room.alarms) == 2)
    agent.run("ack", "T1.high", "--why", "seen")
    agent.run("shelve", "T2.high", "--why", "known", "--for", "1h")
    last = room.await_event("shelved")["seq"]
    agent.kill()
    room.send(1.15, "T2")
    room.send(0.1)  # queued by the broker while the agent is away
    agent.start()
    cleared = room.await_event("cleared", "T1.high")
    assert (cleared["seq"], cleared["state"]) == (last + 1, "normal")
    assert room.alarms["T2.high"]["state"] == "shelved"


def test_a_full_disk_stops_no_alarm_and_writing_resumes(broker, gateway, control_room):
    agent = gateway(broker, sensor(more=PATIENT))
    room = control_room(broker).await_agent()
    resource.prlimit(agent.process.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
    room.send(1.1)
    room.await_event("raised", "T1.high")
    room.await_event("raised", "store.failing")
    room.send(1.6)
    room.await_event("escalated", "T1.high")
    resource.prlimit(agent.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    room.await_event("cleared", "store.failing")
    assert [row["value"] for row in exported(agent)] == ["1.1", "1.6"]


def test_a_stalled_disk_stops_no_alarm_and_no_number_is_used_twice(broker, gateway, control_room):
    agent = gateway(broker, sensor(more=PATIENT), settings="keepalive_s = 1")
    room = control_room(broker).await_agent()
    with closing(sqlite3.connect(agent.data / "pitwatch.db", isolation_level=None)) as blocker:
        blocker.execute("BEGIN IMMEDIATE")
        room.send(1.1)
        room.await_event("raised", "T1.high")
        assert "not answering" in room.await_event("raised", "store.failing")["message"]
        until(lambda: room.status["state"] == "degraded" and room.status["uptime_s"] >= 4)
        assert room.status["links"]["broker"]["disconnects"] == 0
        agent.kill()
    used = max(event["seq"] for event in room.events)
    agent.start()
    assert room.await_event("seq_skipped")["seq"] > used


def test_a_corrupt_store_is_set_aside_and_reported(broker, gateway, control_room):
    agent = gateway(broker)
    room = control_room(broker).await_agent()
    room.send(1.1)
    used = room.await_event("raised")["seq"]
    agent.stop()
    (agent.data / "pitwatch.db").write_bytes(b"not a database" * 1000)
    agent.start()
    assert room.await_event("raised", "store.corrupt")["seq"] > used
    room.send(1.6)
    room.await_event("escalated", "T1.high", level="critical")
    assert (agent.data / "corrupt-1.db").read_bytes().startswith(b"not a database")


def test_a_second_agent_on_one_folder_is_refused(broker, gateway, control_room):
    agent = gateway(broker)
    control_room(broker).await_agent()
    second = agent.run("run")
    assert second.returncode == 1
    assert "another pitwatch agent" in second.stderr


@pytest.mark.mosquitto_2_0_20
def test_bursts_through_a_stock_broker_lose_nothing(broker, gateway, control_room):
    gateway(broker, sensor(more=PATIENT))
    room, start = control_room(broker).await_agent(), now_ms() - 6000
    for number in range(6000):
        sent = room.publish("sensors/T1", {"ts": start + number, "value": 0.1})
        if number % 2000 == 1999:
            sent.wait_for_publish()
    until(lambda: room.status["journalled"] == 6000)
