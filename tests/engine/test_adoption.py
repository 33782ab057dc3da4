"""An engine that has lost its memory takes up the states that the control room was told."""

import math

import pytest

from helpers.sites import sensor
from pitwatch.engine.adoption import is_news

LATCHING = sensor(limits='[{ level = "alarm", at_or_above = 1, clear_below = 0.8, latch = true }]')


def adopt(heir, old):
    engine = heir.engine
    engine.advance(old.wall)
    heir.collect()
    engine.board.next_seq = old.engine.board.next_seq
    states = [alarm.last for alarm in old.engine.board.alarms.values() if alarm.last]
    news = [state for state in states if is_news(state, engine.board.alarms.get(state.alarm))]
    heir.engine = engine.succeeded_by(heir.site, engine.bundles, news)
    return heir.wait(0)


def test_it_stands_inside_each_hysteresis_and_clears_on_a_fresh_reading_only(rig):
    old, heir = rig(), rig()
    old.send(1.6, after=5)
    assert adopt(heir, old) == ["updated T1.high critical"]
    assert heir.send(0.1, age=3) + heir.send(1.3) == []
    assert heir.send(0.9) == ["deescalated T1.high alarm"]
    assert heir.send(0.1) == ["cleared T1.high alarm"]


def test_the_event_that_the_operator_saw_can_be_acknowledged(rig):
    old, heir = rig(), rig()
    old.send(1.1)
    adopt(heir, old)
    assert heir.order("acknowledge", event=old.last.seq) == ["acknowledged T1.high alarm"]


def test_an_acknowledgement_and_a_latch_are_kept(rig):
    old, heir = rig(LATCHING), rig(LATCHING)
    old.send(1.1)
    old.order("acknowledge")
    old.send(0.1)
    adopt(heir, old)
    assert heir.send(0.1) == ["latched T1.high alarm"]
    assert heir.order("reset") == ["cleared T1.high alarm"]


@pytest.mark.parametrize(("later", "event"), [(0.1, "raised"), (0.9, "escalated")])
def test_a_lower_state_lowers_nothing_and_is_put_right(rig, later, event):
    old, heir = rig(), rig()
    heir.send(1.6)
    old.send(1.6)
    old.send(later)
    assert adopt(heir, old) == [f"{event} T1.high critical"]


def test_faults_and_groups_clear_with_good_readings(rig):
    sensors = [sensor(f"T{number}") for number in range(1, 8)]
    old, heir = rig(*sensors), rig(*sensors)
    old.send(math.nan)
    old.wait(70)
    heir.engine.advance(old.wall - 20_000)
    heir.send_all(dict.fromkeys(heir.engine.sensors, 0.1), after=0)
    assert sorted(adopt(heir, old)) == ["updated T1.fault warning", "updated sensors.silent alarm"]
    events = heir.send_all(dict.fromkeys(heir.engine.sensors, 0.1))
    assert events == ["cleared T1.fault warning", "cleared sensors.silent alarm"]


def test_one_that_has_left_the_site_file_is_retired(rig):
    old, heir = rig(), rig(sensor("T2"))
    old.send(1.1)
    assert adopt(heir, old) == ["retired T1.high alarm"]
