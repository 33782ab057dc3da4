import math

import pytest

from helpers.sites import sensor
from pitwatch.inputs.readings import FAULT, OVER_RANGE, RETAINED


def test_an_acknowledged_alarm_is_as_it_was(rig):
    mine = rig()
    mine.send(1.6)
    mine.order("acknowledge")
    assert mine.restart() + mine.send(1.6) + mine.send(1.3) == []
    assert mine.state() == "acknowledged"
    assert mine.send(0.9) == ["deescalated T1.high alarm"]


def test_an_on_delay_goes_on_running(rig):
    mine = rig(sensor(limits='[{ level = "alarm", at_or_above = 1, on_delay_s = 10 }]'))
    mine.send(1.1)
    assert mine.restart(downtime=4) + mine.wait(5.9) == []
    assert mine.wait(0.1) == ["raised T1.high alarm"]


@pytest.mark.parametrize("checkpoint", [True, False])
def test_a_rise_is_seen_across_a_restart(rig, checkpoint):
    mine = rig(sensor(limits='[{ level = "alarm", rise = 0.3, within_s = 60 }]'))
    mine.send(0.1)
    mine.collect(everything=checkpoint)
    mine.send(0.3)
    assert mine.restart() + mine.send(0.4) == ["raised T1.rise alarm"]
    assert mine.restart() + mine.send(0.4) == []


def test_a_fault_stands_until_a_good_reading(rig):
    mine = rig()
    mine.send(math.nan)
    assert mine.restart() == []
    assert mine.send(0.1) == ["cleared T1.fault warning"]


def test_a_changed_limit_clears_nothing_without_a_reading(rig):
    mine = rig()
    mine.send(1.1)
    assert mine.restart(sensor(limits='[{ level = "critical", at_or_above = 2 }]')) == [
        "settings_changed"
    ]
    assert mine.last.message == (
        "T1: was unit %, alarm ≥ 1 clear 0.8, critical ≥ 1.5 clear 1.2; is now unit %, critical ≥ 2"
    )
    assert mine.send(1.1, age=3600) == ["raised T1.clock warning"]
    assert "cleared T1.high alarm" in mine.send(1.1)


def test_an_alarm_that_leaves_the_site_file_is_retired_aloud(rig):
    mine = rig()
    mine.send(1.1)
    mine.send(math.nan)
    assert mine.restart(sensor("T2"))[2:] == ["retired T1.high alarm", "retired T1.fault warning"]
    assert mine.restart() == []


def test_a_reload_keeps_alarms_and_goes_on_timing_silence(rig):
    mine = rig(sensor(), sensor("T2"))
    mine.send(1.1, after=0)
    mine.order("acknowledge")
    mine.send(1.1, "T2", after=50, age=3600)
    copy = mine.last.ts
    mine.send(0.1, "T2")
    assert mine.reload(sensor("T0"), sensor(), sensor("T2")) == ["settings_changed"]
    assert mine.state() == "acknowledged"
    assert mine.send(1.1, "T2", ts=copy) == []
    assert mine.wait(9) == ["raised T1.fault warning"]


def test_a_renamed_level_keeps_its_hysteresis_and_delay(rig):
    limit = (
        '[{{ level = "{}", at_or_above = 1, clear_below = 0.8, off_delay_s = 5, on_delay_s = 30 }}]'
    )
    mine = rig(sensor(limits=limit.format("warning")))
    assert mine.send(1.4) + mine.wait(30) == ["raised T1.high warning"]
    mine.reload(sensor(limits=limit.format("alarm")))
    assert mine.send(1.4) + mine.send(0.9) + mine.send(0.1) == []
    assert mine.send(0.1, after=5) == ["cleared T1.high warning"]
    assert mine.send(1.4) + mine.wait(30) == ["raised T1.high alarm"]


def test_a_rise_does_not_clear_on_the_first_reading_after_downtime(rig):
    mine = rig(sensor(limits='[{ level = "alarm", rise = 0.3, within_s = 60 }]'))
    assert [event for n in range(20) for event in mine.send(n / 30, after=4)] == [
        "raised T1.rise alarm"
    ]
    assert "cleared T1.rise alarm" not in mine.restart(downtime=600) + mine.send(0.9)


def test_an_on_delay_does_not_outlive_its_limit(rig):
    delayed = sensor(limits='[{ level = "alarm", at_or_above = 1, on_delay_s = 10 }]')
    mine = rig(delayed)
    mine.send(1.1)
    mine.reload(sensor(limits="[]"))
    mine.send(0.1)
    assert mine.reload(delayed) + mine.wait(20) == ["settings_changed"]


@pytest.mark.parametrize("is_stored", [True, False])
def test_only_an_engine_that_is_stored_takes_checkpoints(rig, monkeypatch, is_stored):
    monkeypatch.setattr("pitwatch.engine.core.GENERATION", 20)
    engine = rig().engine
    engine.is_stored, point, checkpoints = is_stored, engine.sensors["T1"], []
    for number in range(100):
        engine.intake.take(point, engine.timeline.now + number, 0.1)
        checkpoints.append(engine.collect().checkpoint)
    assert any(checkpoints) == is_stored and len(point.times) <= 40


GATEWAYS = sensor("T2") + "".join(
    f'[[source]]\nid = "{id_}"\nformat = "thingsboard"\ntopic = "{id_}/#"\n' for id_ in "gh"
)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({}, "scale = 0.01"),
        ({"more": 'tag = "drainage"'}, 'tag = "face"'),
        ({"more": 'source = "g"'}, 'source = "h"'),
        ({}, "sentinels = [42]"),
        ({"quantity": "o2"}, ""),
    ],
)
def test_a_reload_raises_nothing_from_a_reading_that_it_puts_right(rig, before, after):
    mine = rig(GATEWAYS, sensor(limits="[]", **before))
    mine.send(42)
    assert mine.reload(GATEWAYS, sensor(more=after)) == ["settings_changed"]
    assert mine.send(1.1) == ["raised T1.high alarm"]


@pytest.mark.parametrize("how", [{}, {"age": 9000}, {"status": FAULT | OVER_RANGE}])
def test_new_limits_meet_any_reading_that_could_have_raised_them(rig, how):
    mine = rig(sensor(limits="[]"))
    mine.send(2, **how)
    assert mine.reload(GATEWAYS, sensor())[-1] == "raised T1.high critical"
    assert mine.last.ts == mine.wall


@pytest.mark.parametrize("status", [0, RETAINED])
def test_a_reading_that_a_reload_dropped_is_no_copy_when_it_comes_again(rig, status):
    mine = rig(GATEWAYS, sensor(limits="[]", more='tag = "CH4"'))
    mine.send(1.1, status=status)
    stamp = mine.wall
    mine.reload(GATEWAYS, sensor(more='tag = "LW1/CH4"'))
    assert mine.send(1.1, ts=stamp, status=status) == ["raised T1.high alarm"]
