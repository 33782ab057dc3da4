"""Readings that look safe and prove nothing, and silences that must be told rightly."""

import pytest

from helpers.live import until
from helpers.sites import make_site, sensor
from helpers.sources import source
from pitwatch.errors import UserError
from pitwatch.mqtt.wire import RETAIN

OWN = "mine/test/sensors/T1"
FAULT, CLEARED = ["raised T1.fault warning"], ["cleared T1.high alarm"]


@pytest.mark.parametrize(
    ("more", "events"),
    [
        ({"status": "invalid"}, FAULT),
        ({"quality": "out_of_range"}, FAULT),
        ({"quality": 0}, FAULT),
        ({"quality": "0"}, FAULT),
        ({"unit": "ppm"}, FAULT),
        ({"unit": 1}, FAULT),
        ({"quality": 192, "status": 0, "unit": "%vol"}, CLEARED),
    ],
)
def test_a_senders_own_word_on_its_reading(mine, more, events):
    pit = mine()
    pit.send(OWN, "1.1")
    assert pit.send(OWN, {"ts": pit.now, "value": 0} | more) == events


def test_a_sources_quality_of_zero_is_bad_too(mine):
    pit = mine(source("json", more='status_path = "Quality"'), sensor())
    pit.send("gw/x", {"T1": 1.1, "Quality": 192})
    assert pit.send("gw/x", {"T1": 0, "Quality": 0}) == FAULT


def test_a_retained_number_is_news_once_another_has_come_between(mine):
    pit = mine()
    pit.send(OWN, "1.1", RETAIN), pit.send(OWN, "1.1", RETAIN), pit.send(OWN, "0.1")
    assert len(pit.readings) == 2
    pit.restart()
    assert pit.send(OWN, "1.1", RETAIN) == ["raised T1.high alarm"]


def test_garbage_does_not_make_the_next_reading_late(mine):
    pit = mine()
    pit.rig.send(1.1, age=5), pit.send(OWN, "oops")
    assert pit.rig.send(0.1, age=5) == [*CLEARED, "cleared T1.fault warning"]


def test_calibration_gas_that_is_delivered_late_clears_nothing(mine):
    rig = mine().rig
    rig.send(1.1), rig.order("calibrate", sensor="T1", duration_s=30), rig.wait(31), rig.reload()
    assert rig.send(0.0, age=10) == []
    assert rig.send(0.1) == CLEARED


def test_a_small_step_of_the_gateways_clock_does_not_waive_the_order(mine):
    rig = mine().rig
    rig.send(0.1), rig.step_gateway_clock(-30), rig.send(1.1, after=40)
    assert rig.send(0.1, age=45) == ["raised T1.clock warning"]


def test_a_latch_is_not_reset_while_every_reading_is_late(mine):
    rig = mine(sensor(limits='[{ level = "critical", at_or_above = 1.5, latch = true }]')).rig
    rig.send(1.6), rig.send(0.1), rig.order("acknowledge")
    for number in range(5):
        rig.send(1.4 + number / 100, ts=0, after=30)
    rig.order("reset")
    assert rig.last.type == "refused"


@pytest.mark.parametrize("dies_at", [0, 60])
def test_slow_sensors_are_not_counted_with_one_that_is_dead(mine, dies_at):
    rig = mine(*(sensor(f"T{number}") for number in range(50))).rig
    events = []
    for second in range(250):
        is_dead = second % 50 == 0 and second >= dies_at
        events += rig.wait(1) if is_dead else rig.send(0.1, f"T{second % 50}")
    assert events == ["raised T0.fault warning"]
    assert rig.wait(70)[0] == "raised sensors.silent alarm"


def test_restarts_do_not_hide_a_silence(mine):
    rig = mine(sensor(more="stale_after_s = 3600")).rig
    rig.send(0.1)
    assert rig.wait(3000) + rig.restart() + rig.wait(590) == []
    assert rig.restart(downtime=100) + rig.wait(59) == []
    assert rig.wait(2) == FAULT


def test_a_tag_that_no_topic_can_carry_is_a_mistake(tmp_path):
    with pytest.raises(UserError, match="last level cannot hold"):
        make_site(tmp_path, sensor(more='tag = "LW1/ch4"'))


def test_a_backlog_longer_than_the_window_clears_nothing(broker, control_room, gateway):
    room = control_room(broker)
    agent = gateway(broker, sensor(), settings='protocol = "3.1.1"')
    room.await_agent().publish("sensors/T1", "1.1")
    room.await_event("raised", "T1.high")
    agent.stop()
    for value in [0.1] * 200 + [1.6]:
        sent = room.publish("sensors/T1", str(value))
    sent.wait_for_publish()
    agent.start()
    assert room.await_event(alarm="T1.high", level="critical")["type"] == "escalated"
    assert not room.matching("cleared", "T1.high")
    until(lambda: room.publish("sensors/T1", "0.1") and room.matching("cleared", "T1.high"))


def test_a_stamps_unit_is_never_guessed_from_its_size(mine):
    pit = mine(source("thingsboard"), sensor())
    pit.send("gw/x", {"T1": 1.1})
    in_seconds = pit.now // 1000
    assert CLEARED[0] not in pit.send("gw/x", {"ts": in_seconds, "values": {"T1": 0.1}})
    pit.send(OWN, {"ts": 86_400_000, "value": 0.1})
    assert pit.times[1:] == [in_seconds, 86_400_000]
