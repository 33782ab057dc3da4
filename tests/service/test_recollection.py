"""Whenever the store is behind the broker, no alarm is forgotten, lowered or left standing."""

import resource
import shutil

import pytest

from campaign.faults import Disk, Health
from helpers.live import until
from helpers.sites import sensor

PATIENT = sensor(more="stale_after_s = 3600")


def corrupt(agent):
    agent.stop()
    (agent.data / "pitwatch.db").write_bytes(b"not a database" * 1000)


def delete(agent):
    agent.kill()
    shutil.rmtree(agent.data)


@pytest.mark.parametrize("protocol", ["5", "3.1.1"])
@pytest.mark.parametrize("lose", [corrupt, delete, None])
def test_the_brokers_state_is_taken_up(broker, gateway, control_room, lose, protocol):
    agent = gateway(broker, PATIENT, settings=f'protocol = "{protocol}"')
    room = control_room(broker).await_agent()
    if not lose:  # it dies while the disk is full
        resource.prlimit(agent.process.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
    room.send(1.6)
    room.await_event("raised", "T1.high")
    lose(agent) if lose else agent.kill()
    for _ in range(30):  # more than a 3.1.1 window, waiting at the broker inside the hysteresis
        room.send(1.3)
    agent.start()
    room.await_event("updated", "T1.high", level="critical")
    assert agent.run("ack", "T1.high", "--why", "seen").returncode == 0
    room.send(0.1)
    room.await_event("cleared", "T1.high")
    told = [event["type"] for event in room.matching(alarm="T1.high")]
    assert told == ["raised", "updated", "acknowledged", "cleared"]


def test_what_is_no_alarm_state_is_ignored(broker, gateway, control_room):
    agent = gateway(broker, PATIENT)
    room = control_room(broker).await_agent()
    room.send(1.1)
    state = room.await_event("raised")
    agent.stop()
    room.publish("alarms/T9.high", state | {"seq": state["seq"] + 5}, retain=True)
    room.publish("alarms/T8.high", {"seq": "none"}, retain=True)
    room.publish("alarms/T1.high", state | {"seq": 1 << 62}, retain=True).wait_for_publish()
    agent.start()
    room.send(1.6)
    assert room.await_event("escalated")["seq"] == state["seq"] + 1


def test_an_unreadable_store_is_taken_up_and_brought_up_to_date_once_it_opens(
    mosquitto, gateway, control_room, tmp_path
):
    broker, disk = mosquitto(), Disk(tmp_path)
    agent = gateway(broker, PATIENT, env=disk.env)
    room = control_room(broker).await_agent()
    room.send(1.6)
    used = room.await_event("raised")["seq"]
    agent.stop()
    broker.kill()
    broker.start()
    disk.become(Health.UNREADABLE)
    agent.start()
    room = control_room(broker).await_agent()
    until(lambda: "store.unreadable" in room.alarms)
    disk.become(Health.SOUND)
    assert room.await_event("updated", "T1.high", level="critical")["seq"] > used
    room.send(0.9)
    room.await_event("deescalated")
    agent.stop()
    broker.kill()
    broker.start()
    agent.start()
    room = control_room(broker)
    assert until(lambda: room.alarms.get("T1.high"))["level"] == "alarm"
