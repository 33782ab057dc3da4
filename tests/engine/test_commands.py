import math
import random

import pytest

from helpers.sites import sensor
from pitwatch.inputs.readings import CALIBRATION

PATIENT = sensor(more="stale_after_s = 999999")
LATCHING = sensor(
    limits="""[{ level = "warning", at_or_above = 0.5 },
               { level = "critical", at_or_above = 1.5, latch = true }]"""
)


def test_acknowledge_then_clear(rig):
    mine = rig()
    mine.send(1.1)
    assert mine.order("acknowledge") == ["acknowledged T1.high alarm"]
    assert (mine.last.by, mine.last.why, mine.last.active) == ("control room", "a test", True)
    mine.send(0.1)
    assert mine.state() == "normal"


def test_an_alarm_that_clears_unseen_still_awaits_acknowledgement(rig):
    mine = rig()
    mine.send(1.1)
    mine.send(0.1)
    assert mine.state() == "returned_unacknowledged"
    mine.order("acknowledge")
    assert mine.state() == "normal"


def test_escalation_needs_a_new_acknowledgement(rig):
    mine = rig()
    mine.send(1.1)
    seen = mine.last.seq
    mine.order("acknowledge")
    mine.send(1.6)
    assert mine.order("acknowledge", event=seen) == ["refused"]
    assert mine.order("shelve", event=seen, duration_s=60) == ["refused"]
    assert mine.state() == "unacknowledged"
    mine.order("acknowledge")
    mine.send(1.1)
    assert mine.state() == "acknowledged"


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"retained": True}, "retained"),
        ({"expires": 0}, "expired"),
        ({"expires": 10**15}, "must expire within"),
        ({"event": None}, '"event"'),
        ({"event": 99}, "no event 99"),
        ({"by": " "}, "who"),
        ({"why": None}, "why"),
        ({"alarm": "T1"}, "did you mean T1.high"),
        ({"action": "explode"}, "explode"),
        ({"action": "reset"}, "while it is unacknowledged"),
        ({"action": "unshelve"}, "not shelved"),
        ({"action": "shelve"}, "needs a duration"),
        ({"action": "shelve", "duration_s": 86400}, "at most 12 h"),
        ({"action": "out_of_service", "duration_s": 10**7}, "at most 7 days"),
    ],
)
def test_a_refusal_is_answered_and_changes_nothing(rig, fields, reason):
    mine = rig()
    mine.send(1.1)
    assert mine.order(**{"action": "acknowledge", "id": "mine"} | fields) == ["refused"]
    assert reason in mine.last.message
    assert mine.last.command == "mine"
    assert mine.state() == "unacknowledged"


def test_a_command_delivered_twice_acts_once_even_across_a_restart(rig):
    mine = rig(PATIENT)
    assert mine.order("shelve", duration_s=600, id="once") == ["shelved T1.high"]
    mine.order("unshelve")
    mine.restart()
    assert mine.order("shelve", duration_s=600, id="once") == []


@pytest.mark.parametrize(
    ("action", "end"), [("shelve", "unshelved"), ("out_of_service", "in_service")]
)
def test_quiet_expires_on_time_across_a_restart(rig, action, end):
    mine = rig(PATIENT)
    mine.send(1.1)
    mine.order(action, duration_s=600)
    assert mine.send(0.1) + mine.send(1.1) == ["cleared T1.high alarm", "recurred T1.high alarm"]
    assert mine.restart(downtime=98) + mine.wait(499) == []
    assert mine.wait(1) == [f"{end} T1.high alarm"]
    assert mine.state() == "unacknowledged"


def test_a_clock_that_went_back_cannot_prolong_a_shelving(rig):
    mine = rig(PATIENT)
    mine.send(1.1)
    mine.order("shelve", duration_s=600)
    assert mine.restart(downtime=-86400) == ["unshelved T1.high alarm"]


@pytest.mark.parametrize("values", [[1.6], [0.1, 1.6]])
def test_escalation_ends_a_shelving(rig, values):
    mine = rig(PATIENT)
    mine.send(1.1)
    mine.order("shelve", duration_s=600)
    assert [mine.send(value) for value in values][-1] == ["escalated T1.high critical"]
    assert mine.state() == "unacknowledged"
    assert mine.wait(700) == []


@pytest.mark.parametrize("action", ["shelve", "out_of_service"])
def test_a_statutory_gas_alarm_cannot_be_silenced(rig, action):
    mine = rig(sensor(limits="[]", more='location = "face"'), regulation="cn-2025")
    mine.send(1.1)
    assert mine.order(action, duration_s=60) == ["refused"]
    assert "statutory" in mine.last.message


def test_a_shelving_ends_when_the_alarm_becomes_statutory(rig):
    mine = rig()
    mine.send(1.1)
    mine.order("shelve", duration_s=600)
    events = mine.restart(sensor(limits="[]", more='location = "face"'), regulation="cn-2025")
    assert events == ["settings_changed", "unshelved T1.high alarm"]


def test_a_latch_holds_until_acknowledged_and_reset(rig):
    mine = rig(LATCHING)
    mine.send(1.6)
    assert mine.send(0.1) == ["latched T1.high critical"]
    assert mine.last.active
    assert mine.order("reset") == ["refused"]
    mine.order("acknowledge")
    assert mine.restart() == []
    assert mine.order("reset") == ["refused"], "nothing has been read since the restart"
    mine.send(0.1)
    assert mine.order("reset") == ["cleared T1.high critical"]
    assert mine.state() == "normal"


def test_a_reset_leaves_the_level_that_is_still_reached(rig):
    mine = rig(LATCHING)
    mine.send(1.6)
    mine.order("acknowledge")
    mine.send(0.6)
    assert mine.order("reset") == ["deescalated T1.high warning"]


def test_a_latched_alarm_that_recurs_is_raised_again(rig):
    mine = rig(LATCHING)
    mine.send(1.6)
    mine.order("acknowledge")
    mine.send(0.1)
    assert mine.send(1.6) == ["raised T1.high critical"]
    assert mine.state() == "unacknowledged"


def test_a_blind_sensors_latch_cannot_be_reset(rig):
    mine = rig(LATCHING)
    mine.send(1.6)
    mine.order("acknowledge")
    mine.send(0.1)
    mine.send(math.nan)
    assert mine.order("reset") == ["refused"]


def test_calibration_labels_alarms_hides_none_and_expires(rig):
    mine = rig(PATIENT)
    assert mine.order("calibrate", None, sensor="T1", duration_s=600) == ["calibration_started"]
    assert mine.send(2.0) == ["raised T1.high critical"]
    assert mine.last.quality == "calibration"
    assert mine.restart() + mine.send(0.0) == []
    assert mine.wait(600) == ["calibration_ended"]
    assert mine.send(0.1) == ["cleared T1.high critical"]


def test_a_sensor_left_in_calibration_becomes_a_fault(rig):
    mine = rig()
    events = [e for _ in range(500) for e in mine.send(0.1, after=30, status=CALIBRATION)]
    assert events == ["raised T1.fault warning"]


@pytest.mark.parametrize("seed", range(30))
def test_no_run_of_readings_and_commands_leaves_the_table(rig, seed):
    rng, mine = random.Random(seed), rig(LATCHING)
    actions = ["acknowledge", "reset", "shelve", "unshelve", "out_of_service", "in_service"]
    value = 0.1
    for _ in range(300):
        if (dice := rng.random()) < 0.5:
            mine.send(value := rng.choice([0.1, 0.6, 1.6]), after=rng.choice([1, 20]))
        elif dice < 0.97:
            assert mine.order(rng.choice(actions), duration_s=30), "every command is answered"
        else:
            mine.restart()
        alarm = mine.engine.board.alarms["T1.high"]
        assert alarm.level >= {0.1: 0, 0.6: 1, 1.6: 3}[value]
        if alarm.state not in ("shelved", "out_of_service"):
            assert bool(alarm.level) != (alarm.state in ("normal", "returned_unacknowledged"))


def test_a_calibration_that_ran_out_during_downtime_still_labels_its_readings(rig):
    mine = rig(PATIENT)
    mine.send(1.1)
    mine.order("calibrate", None, sensor="T1", duration_s=60)
    assert mine.restart(downtime=100) == ["calibration_ended"]
    assert mine.send(0.0, age=60) == []
    assert mine.restart() == []
