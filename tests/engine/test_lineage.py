"""Alarms on computed signals: what may clear them, and what ends them when their model goes."""

import random

import pytest

from helpers.bundles import AIR, ROCK, line, model
from helpers.commands import pitwatch
from helpers.rig import Rig
from helpers.sites import sensor

LEGS = "".join(sensor(id_, "[]", "leg_pressure", "MPa", "stale_after_s = 600") for id_ in "ab")
DISTRICT = (
    sensor("T2", "[]", more="stale_after_s = 900")
    + sensor("V", "[]", "air_speed", "m/s", "stale_after_s = 900")
    + '[[emission]]\nid = "E"\nmethane = "T2"\nair_speed = "V"\narea_m2 = 12.5\n'
)
GOAF_AIR = {"G.o2": 17.6, "G.co2": 0.18, "G.ch4": 0.6, "G.co": 9}
HEATING = {"G.o2": 12.5, "G.co2": 2.9, "G.ch4": 0.7, "G.co": 9}


def support(off_delay_s=0):
    return (
        '[[support]]\nid = "S"\nlegs = ["a", "b"]\nbore_mm = 400\n'
        f'limits = [{{ level = "alarm", at_or_above = 8000, off_delay_s = {off_delay_s} }}]\n'
    )


def steadily(rig, readings, rounds, after=60):
    return [event for _ in range(rounds) for event in rig.send_all(readings, after)] + rig.wait(1)


def test_a_neighbour_may_raise_an_alarm_and_cannot_clear_it_alone(rig):
    mine = rig(LEGS, support())
    mine.send_all({"a": 30, "b": 30})
    assert steadily(mine, {"a": 40}, 1) == ["raised S.high alarm"]
    assert steadily(mine, {"a": 20}, 5) == []
    assert steadily(mine, {"b": 30}, 1) == ["cleared S.high alarm"]


@pytest.mark.parametrize("seed", range(20))
def test_it_clears_as_soon_as_every_sensor_has_been_read_after_the_delay(rig, seed):
    draw = random.Random(seed)
    off_delay_s = draw.choice((0, 30))
    mine = rig(LEGS, support(off_delay_s))
    mine.send_all({"a": 33, "b": 33})
    mine.send(20, "a", after=5)
    due, unread = mine.wall + 1000 * off_delay_s, {"a", "b"} if off_delay_s else {"b"}
    while unread:
        assert mine.engine.board.is_active("S.high")
        [leg] = draw.choices("ab", (6, 1))
        mine.send(20, leg, after=draw.randint(1, 8))
        unread -= {leg} if mine.wall >= due else set()
        mine.wait(1)
    assert not mine.engine.board.is_active("S.high")


@pytest.mark.parametrize("slow_h", [(8, 8), (8, 0), (0, 8), (-8, -8), (-8, 0)])
def test_a_wrong_clock_neither_lets_a_neighbour_clear_it_nor_holds_it(rig, slow_h):
    mine, ages = rig(LEGS, support()), {"a": 3600 * slow_h[0], "b": 3600 * slow_h[1]}

    def stands_after(rounds, **readings):
        for _ in range(rounds):
            mine.wait(20)
            for leg, mpa in readings.items():
                mine.send(mpa, leg, after=0, age=ages[leg])
        mine.wait(1)
        return mine.engine.board.is_active("S.high")

    assert stands_after(10, a=40, b=30) and stands_after(5, a=20)
    assert not stands_after(1, a=20, b=30)


def test_a_sensor_that_is_vouched_for_need_not_be_read_again(rig):
    mine = rig(LEGS, support())
    mine.send_all({"a": 33, "b": 33})
    mine.wait(60)
    steady = mine.engine.sensors["b"]
    mine.engine.intake.source_of(steady).vouch_for(steady)
    assert steadily(mine, {"a": 20}, 1, after=0) == ["cleared S.high alarm"]


def test_a_value_that_is_entered_daily_is_not_waited_for(rig):
    daily = sensor("b", "[]", "leg_pressure", "MPa", "stale_after_s = 172800")
    mine = rig(sensor("a", "[]", "leg_pressure", "MPa"), daily, support())
    mine.send_all({"a": 33, "b": 33})
    assert steadily(mine, {"a": 20}, 1, after=10) == ["cleared S.high alarm"]


def test_more_air_does_not_end_a_shortage_while_the_methane_is_silent(rig):
    mine = rig(DISTRICT)
    assert steadily(mine, {"T2": 0.9, "V": 2}, 7) == ["raised E.air_supplied.low warning"]
    assert steadily(mine, {"T2": 0.5, "V": 2}, 8) + steadily(mine, {"V": 3}, 8) == []
    assert steadily(mine, {"T2": 0.5}, 1) == ["cleared E.air_supplied.low warning"]


def test_it_waits_for_sensors_behind_another_computed_signal(rig, tmp_path):
    line(tmp_path / "same")
    goaf = (
        '[[model]]\nid = "goaf"\nbundle = "shipped:goaf-temperature"\nallow_simulated = true\n'
        'inputs = { distance = 45, o2 = "G.o2", co2 = "G.co2", ch4 = "G.ch4" }\n'
    )
    gases = [sensor(id_, "[]", id_[2:], more="stale_after_s = 600") for id_ in list(GOAF_AIR)[:3]]
    chained = model("same", "", '[{ level = "warning", at_or_above = 50 }]')
    mine = rig(*gases, goaf, chained.replace('air = "air"', 'air = "goaf"'))
    hot, cool = (dict(list(each.items())[:3]) for each in (HEATING, GOAF_AIR))
    assert steadily(mine, hot, 1) == ["raised heat.high warning"]
    methane = {"G.ch4": cool.pop("G.ch4")}
    assert steadily(mine, cool, 3) == [] and mine.engine.points["heat"].value < 50
    assert steadily(mine, methane, 1) == ["cleared heat.high warning"]


def station(more):
    return (
        '[[station]]\nid = "G"\nsample_every_s = 600\ndistance_m = 45\nallow_simulated = true\n'
        f"{more}\n"
    )


def test_a_silent_thermocouple_does_not_come_to_agree(rig):
    mine = rig(station('model = "shipped:goaf-temperature"\nthermocouple = true'))
    assert "raised G.disagreement.high warning" in steadily(
        mine, {"G.thermocouple": 27} | HEATING, 1
    )
    assert "cleared G.disagreement.high warning" not in steadily(mine, GOAF_AIR, 2, after=600)
    both = {"G.thermocouple": 27} | GOAF_AIR
    assert "cleared G.disagreement.high warning" in steadily(mine, both, 1)


def test_it_waits_for_the_gases_behind_an_index(rig):
    heat = (
        '[[model]]\nid = "heat"\nbundle = "shipped:goaf-temperature"\nallow_simulated = true\n'
        'inputs = { distance = 45, o2 = "o2", co2 = "co2", ch4 = "G.ch4_air_free" }\n'
        'limits = [{ level = "warning", at_or_above = 50 }]\n'
    )
    heads = [sensor(gas, "[]", gas, more="stale_after_s = 600") for gas in ("o2", "co2")]
    mine, sample = rig(*heads, station(""), heat), GOAF_AIR | {"G.ch4": 0.1}
    assert "raised heat.high warning" in steadily(mine, sample | {"o2": 12.5, "co2": 2.9}, 1)
    assert steadily(mine, {"o2": 17.6, "co2": 0.18}, 8) == []
    assert steadily(mine, sample, 1) == ["cleared heat.high warning"]


def test_one_samples_gases_need_not_be_stamped_alike(rig):
    limits = 'limits.temperature = [{ level = "warning", at_or_above = 50 }]'
    mine = rig(station(f'model = "shipped:goaf-temperature"\n{limits}'))
    assert "raised G.temperature.high warning" in steadily(mine, HEATING, 1)
    mine.wait(600)
    events = [event for gas, value in GOAF_AIR.items() for event in mine.send(value, gas, after=5)]
    assert "cleared G.temperature.high warning" in events


def change_models(rig, verb, *words):
    outcome = pitwatch("models", verb, rig.site.path, *words)
    assert outcome.status == 0, outcome.err
    return rig.reload(rig.site.text.partition("\n\n[broker]")[2].split("\n", 2)[2])


def assert_retired(rig, events, *alarms):
    assert sorted(e.split()[1] for e in events if e.startswith("retired")) == sorted(alarms)
    for id_ in alarms:
        assert "its model has been removed" in rig.engine.board.alarms[id_].last.message
    assert not [id_ for id_ in rig.engine.board.alarms if rig.engine.board.is_active(id_)]
    assert not [event for event in events if event.startswith("cleared")]


def test_a_rollback_to_no_model_retires_what_rested_on_it(tmp_path):
    line(tmp_path / "same")
    chained = model("same", "").replace('"heat"', '"next"').replace('air = "air"', 'air = "heat"')
    mine = Rig(tmp_path, AIR, ROCK, model(), chained)
    change_models(mine, "install", line(tmp_path / "first"), "heat")
    assert mine.send(70, "air") == ["raised heat.high warning", "raised next.high warning"]
    assert_retired(mine, change_models(mine, "rollback", "heat"), "heat.high", "next.high")
    assert mine.restart() == []
    events = change_models(mine, "install", tmp_path / "first", "heat") + mine.send(70, "air")
    assert events[-2:] == ["raised heat.high warning", "raised next.high warning"]


@pytest.mark.parametrize("how", [Rig.reload, Rig.restart])
@pytest.mark.parametrize("left", ['model = "auto"', ""])
@pytest.mark.parametrize(
    ("more", "readings", "alarm"),
    [
        ("thermocouple = true", {"G.thermocouple": 27} | HEATING, "G.disagreement.high"),
        ("", HEATING, "G.stage.high"),
    ],
)
def test_a_station_that_loses_its_model_says_so(rig, how, left, more, readings, alarm):
    mine = rig(station(f'model = "shipped:goaf-temperature"\n{more}'))
    assert steadily(mine, readings, 1) and mine.last.alarm == alarm
    assert_retired(mine, how(mine, station(f"{left}\n{more}")), alarm)
    assert steadily(mine, readings, 2) + mine.restart() == []


def test_a_stage_that_the_gases_reach_outlives_the_model(rig):
    mine = rig(station('model = "shipped:goaf-temperature"'))
    steadily(mine, HEATING | {"G.co": 150}, 1)
    assert mine.reload(station('model = "auto"'))[0] == "updated G.stage.high alarm"
    assert "model has been removed" in mine.events[-2].message and mine.events[-2].action
    assert steadily(mine, HEATING | {"G.co": 150}, 1) == ["deescalated G.stage.high warning"]


@pytest.mark.parametrize("minutes", [2, 7])
def test_a_comparison_is_retired_and_its_on_delay_raises_nothing_later(rig, minutes):
    seam = (
        "allow_simulated = true\n[emission.model_inputs]\n"
        "gas_content = 5\nthickness = 3\ndip = 6\nrecovery = 92\nadvance = 5\nwall_rock = 1\n"
        "fault = 0.5\nfold = 0.5\nadjacent_gas_content = 4\nadjacent_thickness = 1\nspacing = 25\n"
    )
    gassy = DISTRICT + "drainage = 100\n"
    mine = rig(gassy, 'model = "shipped:gas-emission"\n', seam)
    raised = steadily(mine, {"T2": 0.5, "V": 2}, minutes)
    assert raised == ["raised E.of_predicted.high warning"] * (minutes > 5)
    events = mine.reload(gassy, 'model = "auto"\n', seam) + steadily(mine, {"T2": 0.5, "V": 2}, 9)
    assert_retired(mine, events, *["E.of_predicted.high"] * len(raised))
