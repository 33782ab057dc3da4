import math
import random

import pytest

from helpers.rig import Rig
from helpers.sites import sensor
from pitwatch.inputs.readings import (
    CALIBRATION,
    FAULT,
    LATE,
    OVER_RANGE,
    RECORD,
    RETAINED,
    UNCERTAIN,
)

EVERY_S = 600
CALM = {"o2": 17.5, "co2": 1.2, "ch4": 1.8, "co": 20}
WARM = CALM | {"co": 150}
HOT = CALM | {"co": 400}
MODEL = 'model = "shipped:goaf-temperature"\nallow_simulated = true\ndistance_m = 45\n'
GOAF_AIR = {"o2": 17.6, "co2": 0.18, "ch4": 0.6, "co": 9}
PLAN = """
[[plan]]
id = "p"
[[plan.stage]]
name = "watch"
level = "warning"
any = [{ of = "graham", at_or_above = 0.4, clear_below = 0.3 }]
action = "Take a bag sample"
[[plan.stage]]
name = "heating"
level = "alarm"
any = [{ of = "graham", at_or_above = 1 }]
"""


def station(more="", id="G"):
    return f'\n[[station]]\nid = "{id}"\nsample_every_s = {EVERY_S}\nsample_window_s = 10\n{more}\n'


def planned(more="", plan=PLAN):
    return station(f'plan = "p"\n{more}') + plan


def one_stage(conditions):
    return f'[[plan]]\nid = "p"\n[[plan.stage]]\nname = "s"\nlevel = "warning"\n{conditions}\n'


def sample(rig, gases, id="G", after=EVERY_S, **how):
    events = rig.wait(after)
    for gas, value in gases.items():
        events += rig.send(value, f"{id}.{gas}", after=0, **how)
    return events + rig.wait(11)


def value(rig, name):
    return rig.engine.points[name].value


def journalled(rig, name):
    number = rig.engine.points[name].number
    return [(ts, v, q) for n, ts, v, _, q in RECORD.iter_unpack(rig.journal) if n == number]


def about(events, alarm="G.stage.high"):
    return [event for event in events if alarm in event]


def test_a_sample_gives_every_index(tmp_path):
    gases = 'gases = ["o2", "co2", "ch4", "co", "h2", "c2h4", "c2h6"]\nairflow = "Q"'
    rig = Rig(
        tmp_path, sensor("Q", "[]", "airflow", "m3/min", "stale_after_s = 9e3"), station(gases)
    )
    rig.send(2700, "Q")
    sample(rig, WARM | {"h2": 50, "c2h4": 0.5, "c2h6": 2})
    expected = {
        "o2_deficiency": 3.5622,
        "graham": 0.4211,
        "young": 0.3369,
        "jones_trickett": 0.3397,
        "co_co2": 0.0125,
        "co_air_free": 915.3,
        "c2h4_c2h6": 0.25,
        "co_make": 405,
        "zone": 1,
        "explosibility": 1,
        "tube_leak": 0,
        "nitrogen": 0,
    }
    assert {name: value(rig, f"G.{name}") for name in expected} == pytest.approx(expected, rel=5e-4)


def test_a_plan_is_one_alarm_that_moves_through_its_stages(tmp_path):
    rig = Rig(tmp_path, planned())
    assert sample(rig, CALM) == []
    assert sample(rig, WARM) == ["raised G.stage.high warning"]
    assert "stage 1, watch: Graham's ratio 0.42" in rig.last.message
    assert rig.last.action == "Take a bag sample"
    assert sample(rig, HOT) == ["escalated G.stage.high alarm"]
    assert sample(rig, CALM | {"co": 125}) == ["deescalated G.stage.high warning"]
    assert sample(rig, CALM) == ["cleared G.stage.high warning"]


def test_a_further_stage_of_the_same_level_needs_a_new_acknowledgement(tmp_path):
    rig = Rig(tmp_path, planned(plan=PLAN.replace('"alarm"', '"warning"')))
    sample(rig, WARM)
    rig.order("acknowledge", "G.stage.high")
    assert sample(rig, HOT) == ["escalated G.stage.high warning"]
    assert rig.state("G.stage.high") == "unacknowledged"
    assert sample(rig, WARM) == ["updated G.stage.high warning"]


def test_all_needs_every_condition(tmp_path):
    both = 'all = [{ of = "co", at_or_above = "0.01 %" }, { of = "o2", below = 17 }]'
    rig = Rig(tmp_path, planned(plan=one_stage(both)))
    assert sample(rig, WARM) == []
    assert sample(rig, CALM | {"o2": 16.9, "co": 100}) == ["raised G.stage.high warning"]


def test_a_trend_outlives_a_restart(tmp_path):
    rig = Rig(
        tmp_path, planned(plan=one_stage('any = [{ of = "co", rise = 30, within_s = 7200 }]'))
    )
    for co in (20, 30, 40):
        assert sample(rig, CALM | {"co": co}) == []
    rig.restart()
    assert sample(rig, CALM | {"co": 50}) == ["raised G.stage.high warning"]
    assert "CO has risen 30 ppm within 2 h" in rig.last.message


@pytest.mark.parametrize("interrupt", [Rig.restart, Rig.reload, lambda rig, *_: []])
@pytest.mark.parametrize(
    ("gases", "how"),
    [
        ({"o2": 20.9, "co2": 0.04, "ch4": 0, "co": 0}, {}),  # no Graham's ratio in fresh air
        ({"o2": 17.5, "co2": 1.2, "co": 20}, {}),
        (CALM | {"ch4": math.nan}, {}),
        (CALM | {"o2": 60}, {}),
        (CALM, {"age": 700}),
        (CALM, {"status": RETAINED}),
        (CALM, {"status": CALIBRATION}),
        ({gas: amount / 2 for gas, amount in HOT.items()}, {}),  # half of it nitrogen
        ({"o2": 20.24, "co2": 0.272, "ch4": 0.36, "co": 80}, {}),  # four fifths of it air
    ],
)
def test_no_doubtful_sample_clears_a_stage(tmp_path, gases, how, interrupt):
    rig = Rig(tmp_path, planned())
    sample(rig, HOT)
    assert about(interrupt(rig, planned()) + sample(rig, gases, **how)) == []
    assert about(sample(rig, CALM)) == ["cleared G.stage.high alarm"]


@pytest.mark.parametrize("how", [{"age": 700}, {"status": RETAINED}, {"status": CALIBRATION}])
def test_a_doubtful_sample_may_raise(tmp_path, how):
    rig = Rig(tmp_path, planned())
    sample(rig, CALM)
    assert about(sample(rig, HOT, **how)) == ["raised G.stage.high alarm"]
    assert rig.last.quality


def test_a_gas_above_its_range_is_over_every_limit(tmp_path):
    rig = Rig(tmp_path, planned(plan=one_stage('any = [{ of = "co", above = 5000 }]')))
    assert about(sample(rig, {"co": math.nan}, status=OVER_RANGE)) == [
        "raised G.stage.high warning"
    ]
    assert "above the instrument's range" in rig.last.message


def test_a_reworded_plan_clears_nothing_by_itself(tmp_path):
    rig = Rig(tmp_path, planned())
    sample(rig, HOT)
    reworded = PLAN.replace("= 1 }", "= 1.05 }").replace("= 0.4,", "= 0.45,")
    events = rig.reload(planned(plan=reworded))
    assert about(events + sample(rig, {"o2": 20.9, "co2": 0.5, "ch4": 0, "co": 0})) == []
    assert about(sample(rig, CALM)) == ["cleared G.stage.high alarm"]


def test_silence_blanks_the_indices_and_keeps_the_alarm(tmp_path):
    rig = Rig(tmp_path, planned())
    sample(rig, HOT)
    assert about(rig.wait(4 * EVERY_S)) == []
    assert math.isnan(value(rig, "G.graham"))


@pytest.mark.parametrize("seed", range(5))
def test_samples_are_never_mixed_however_their_gases_arrive(tmp_path, seed):
    """Each sample's CO is a hundredth of its CO2, so any other ratio is a mixture."""
    rig, dice = Rig(tmp_path, station(MODEL)), random.Random(seed)
    for _ in range(10):
        rig.wait(3 * EVERY_S)
        readings = []
        for age in (2 * EVERY_S, EVERY_S, 0):
            co2 = dice.uniform(0.2, 3)
            gases = {"o2": 15, "co2": co2, "ch4": 1, "co": 100 * co2}
            readings += [(gas, v, age + dice.random()) for gas, v in gases.items()]
        dice.shuffle(readings)
        for gas, amount, age in readings[dice.randrange(3) :]:
            rig.send(amount, f"G.{gas}", after=0, age=age)
    ratios = [ratio for _, ratio, _ in journalled(rig, "G.co_co2") if not math.isnan(ratio)]
    assert len(ratios) > 10 and ratios == pytest.approx([0.01] * len(ratios))


def test_the_model_gets_no_gas_of_an_earlier_sample(tmp_path):
    rig = Rig(tmp_path, station(MODEL))
    sample(rig, GOAF_AIR)
    assert 20 < value(rig, "G.temperature") < 35
    sample(rig, {"o2": 12, "ch4": 0.6, "co": 9})
    assert math.isnan(value(rig, "G.temperature"))


def test_the_rest_of_a_sample_may_come_long_after(tmp_path):
    rig = Rig(tmp_path, planned())
    sample(rig, {"o2": 17.5, "co2": 1.2})
    assert sample(rig, {"ch4": 1.8, "co": 400}, after=60, age=71) == ["raised G.stage.high alarm"]


def test_gases_that_are_always_stamped_apart_are_reported(tmp_path):
    rig = Rig(tmp_path, station())
    events = []
    for _ in range(3):
        events += sample(rig, {"o2": 17.5, "co2": 1.2}, after=500)
        events += sample(rig, {"ch4": 1.8, "co": 400}, after=60)
    assert events == ["raised G.stage.high warning", "raised G.unusable.high warning"]
    assert "sample_window_s" in rig.last.message
    assert sample(rig, CALM)[0] == "cleared G.unusable.high warning"


def test_a_chromatographs_gases_come_when_they_come(tmp_path):
    rig = Rig(tmp_path, station('occasional_gases = ["c2h4", "c2h6"]'))
    sample(rig, CALM)
    assert sample(rig, {"c2h4": 2, "c2h6": 8}, after=100) == ["raised G.stage.high alarm"]
    assert sample(rig, CALM) == []
    assert (value(rig, "G.c2h4_c2h6"), rig.engine.points["G.graham"].quality) == (0.25, 0)
    assert sample(rig, {"c2h4": 0, "c2h6": 8}, after=100) == ["cleared G.stage.high alarm"]


def test_an_explosive_sample_alarms_until_several_are_not(tmp_path):
    rig = Rig(tmp_path, station())
    assert sample(rig, CALM | {"ch4": 9}) == ["raised G.explosibility.high alarm"]
    assert [len(sample(rig, CALM)) for _ in range(4)] == [0, 0, 0, 1]


def test_a_tube_leak_is_suspected_until_it_is_mended(tmp_path):
    rig = Rig(tmp_path, station())
    sound = {"o2": 10, "co2": 1.04, "ch4": 2, "co": 20}
    sample(rig, sound)
    leaking = {"o2": 15.47, "co2": 0.54, "ch4": 1, "co": 10}
    assert sample(rig, leaking) == ["raised G.tube_leak.high warning"]
    assert "about 50 %" in rig.last.message
    rig.restart()
    assert [event for _ in range(20) for event in sample(rig, leaking)] == []
    assert rig.engine.points["G.graham"].quality == UNCERTAIN
    assert sample(rig, sound) == ["cleared G.tube_leak.high warning"]


def test_the_estimate_is_compared_with_the_thermocouple_of_one_lag_ago(tmp_path):
    rig = Rig(tmp_path, station(MODEL + "thermocouple = true\ntube_lag_s = 600"))
    rig.send(27, "G.thermocouple")
    rig.send(27, "G.thermocouple", after=30)
    rig.send(48, "G.thermocouple", after=500)
    assert sample(rig, GOAF_AIR, after=80) == []
    rig.send(48, "G.thermocouple", after=500)
    assert sample(rig, GOAF_AIR, after=100) == ["raised G.disagreement.low warning"]
    assert rig.last.simulated and "the thermocouple read 48 °C" in rig.last.message


def test_the_model_stands_in_for_a_dead_thermocouple_but_never_clears_its_alarm(tmp_path):
    plan = one_stage('any = [{ of = "temperature", at_or_above = 50 }]')
    rig = Rig(tmp_path, planned(MODEL + "thermocouple = true", plan))
    rig.send(0, "G.thermocouple", status=FAULT)
    heating = {"o2": 12.5, "co2": 2.9, "ch4": 0.7, "co": 900}
    assert about(sample(rig, heating)) == ["raised G.stage.high warning"]
    [raised] = [event for event in rig.events if event.alarm == "G.stage.high"]
    assert (raised.basis, raised.simulated, value(rig, "G.stand_in")) == ("estimated", True, 1)
    assert about(sample(rig, GOAF_AIR)) == ["cleared G.stage.high warning"]

    assert about(rig.send(60, "G.thermocouple")) == ["raised G.stage.high warning"]
    rig.send(0, "G.thermocouple", status=FAULT)
    assert about(rig.restart() + sample(rig, GOAF_AIR) + sample(rig, GOAF_AIR)) == []
    assert about(rig.send(30, "G.thermocouple")) == ["cleared G.stage.high warning"]


def test_a_model_section_can_be_the_stations_estimate(tmp_path):
    model = (
        '[[model]]\nid = "G.temperature"\nbundle = "shipped:goaf-temperature"\n'
        "allow_simulated = true\n"
        'inputs = { distance = 45, o2 = "G.o2", co2 = "G.co2", ch4 = "G.ch4" }'
    )
    rig = Rig(tmp_path, station("thermocouple = true"), model)
    rig.send(27, "G.thermocouple")
    sample(rig, GOAF_AIR)
    assert abs(value(rig, "G.disagreement")) < 8


def test_a_real_site_does_not_run_a_simulated_model_and_the_rules_go_on(tmp_path):
    rig = Rig(tmp_path, station(MODEL.replace("allow_simulated = true", "thermocouple = true")))
    assert "raised G.temperature.fault warning" in rig.wait(1)
    assert about(sample(rig, HOT)) == ["raised G.stage.high alarm"]


def test_distances_follow_the_face_and_give_the_least_safe_advance(tmp_path):
    goaf = '[[goaf]]\nid = "goaf"\nadvance = "A"\nincubation_days = 30\nadvance_over_s = 3600\n'
    row = 'numbers = 3\ngoaf = "goaf"\ndistance_m = [20, 100, 200]\nat_advance_m = 500'
    advance = sensor("A", "[]", "distance", "m", "stale_after_s = 86400")
    rig = Rig(tmp_path, advance, goaf, station(row, id="G{n}"))

    def work(metres_a_day, start_m):
        events = []
        for turn in range(9):
            events += rig.send(start_m + turn * metres_a_day * 633 / 86400, "A", after=600)
            for number, o2 in ((1, 19), (2, 13), (3, 3)):
                events += sample(rig, CALM | {"o2": o2}, f"G{number}", after=0)
        return events

    assert work(2, 510) == ["raised goaf.advance_margin.low warning"]
    assert value(rig, "G2.distance") == pytest.approx(110, abs=0.2)
    found = [value(rig, f"goaf.{x}") for x in ("oxidation_from", "oxidation_to", "least_advance")]
    assert found == [43, 160, 5.3]
    assert rig.restart() == []
    assert work(8, 510.14) == ["cleared goaf.advance_margin.low warning"]


def test_a_late_sample_leaves_the_present_values_alone(tmp_path):
    rig = Rig(tmp_path, station())
    sample(rig, CALM)
    present = value(rig, "G.graham")
    sample(rig, WARM, after=1, age=300)
    assert value(rig, "G.graham") == present
    assert journalled(rig, "G.graham")[-1][2] & LATE


def test_the_ratios_do_not_wait_for_the_chromatographs_nitrogen(tmp_path):
    rig = Rig(tmp_path, station('occasional_gases = ["n2", "h2", "c2h4"]'))
    assert sample(rig, HOT) == ["raised G.stage.high alarm"]
    assert value(rig, "G.graham") == pytest.approx(1.125, abs=0.001)


def test_a_sample_without_hydrogen_does_not_clear_what_hydrogen_raised(tmp_path):
    rig = Rig(tmp_path, station('occasional_gases = ["h2"]'))
    air, alarm = {"o2": 17, "co2": 1, "ch4": 3.5, "co": 20}, "G.explosibility.high"
    assert about(sample(rig, air | {"h2": 30_000}), alarm) == [f"raised {alarm} alarm"]
    rig.restart()
    assert not [event for _ in range(8) for event in about(sample(rig, air), alarm)]
    sample(rig, {"h2": 10}, after=100)
    later = [event for _ in range(5) for event in about(sample(rig, air), alarm)]
    assert later == [f"cleared {alarm} alarm"]


@pytest.mark.parametrize(("o2", "level"), [(17, "alarm"), (6, "warning"), (20.7, None)])
@pytest.mark.parametrize("sent", [1, -999999, math.nan])
def test_methane_off_its_scale_is_taken_at_its_worst(tmp_path, o2, level, sent):
    rig = Rig(tmp_path, station())
    rig.send(sent, "G.ch4", status=OVER_RANGE)
    events = about(sample(rig, {"o2": o2, "co2": 0.1, "co": 1}, after=0), "explosibility")
    assert events == [f"raised G.explosibility.high {level}"] * bool(level)
    assert math.isnan(value(rig, "G.fuel"))


def test_co_off_an_unstated_scale_is_at_least_what_it_shows(tmp_path):
    rig = Rig(tmp_path, station())
    rig.send(1000, "G.co", status=OVER_RANGE)
    events = sample(rig, {"o2": 17.5, "co2": 1.2, "ch4": 1.8}, after=0)
    assert about(events) == ["raised G.stage.high critical"]


def stay_steady(rig, seconds, *sensors):
    """As a live Sparkplug node does for the values that it does not send again."""
    events = []
    for _ in range(seconds):
        for point in map(rig.engine.sensors.get, sensors or rig.engine.sensors):
            rig.engine.intake.source_of(point).vouch_for(point)
        events += rig.wait(1)
    return events


def test_a_sender_of_changes_need_not_repeat_the_other_gases(tmp_path):
    rig = Rig(tmp_path, planned())
    sample(rig, CALM)
    for co, event in ((400, "raised"), (20, "cleared")):
        stay_steady(rig, EVERY_S)
        assert rig.send(co, "G.co") + stay_steady(rig, 12) == [f"{event} G.stage.high alarm"]
    rig.wait(EVERY_S)
    assert rig.send(400, "G.co") + rig.wait(12) == []  # nobody vouches for the old O2 now


def test_a_face_that_stands_has_no_advance_though_its_sender_is_quiet(tmp_path):
    advance = sensor("A", "[]", "distance", "m", "stale_after_s = 9e3")
    goaf = '[[goaf]]\nid = "Z"\nadvance = "A"\nadvance_over_s = 1200\n'
    rig = Rig(tmp_path, advance, goaf, station('goaf = "Z"\ndistance_m = 40\nat_advance_m = 0'))
    for metres in (0, 0.05, 0.1):
        rig.send(metres, "A", after=0)
        sample(rig, CALM, after=EVERY_S - 11)
    assert value(rig, "Z.advance_rate") == pytest.approx(7.2)
    stay_steady(rig, 1200, "A")
    sample(rig, CALM, after=0)
    assert value(rig, "Z.advance_rate") == 0


@pytest.mark.parametrize(
    "air",
    [{"o2": 2, "co2": 1, "ch4": 1}, {"o2": 20.8, "co2": 0.05, "ch4": 0.1}, {}],
    ids=["under nitrogen", "nearly fresh", "CO alone"],
)
@pytest.mark.parametrize(
    ("ppm", "level"), [(99, None), (100, "warning"), (500, "alarm"), (1000, "critical")]
)
def test_steady_co_reaches_a_stage_of_the_default_plan_where_no_ratio_does(
    tmp_path, air, ppm, level
):
    rig = Rig(tmp_path, station("" if air else 'gases = ["co"]'))
    events = about(sample(rig, air | {"co": ppm}) + sample(rig, air | {"co": ppm}))
    assert events == [f"raised G.stage.high {level}"] * bool(level)


def test_conditions_that_differ_only_on_the_limit_itself_are_two(tmp_path):
    plan = one_stage('any = [{ of = "co", at_or_above = 50 }]')
    plan += '[[plan.stage]]\nname = "t"\nlevel = "alarm"\nany = [{ of = "co", above = 50 }]\n'
    rig = Rig(tmp_path, planned(plan=plan))
    assert sample(rig, CALM | {"co": 50}) == ["raised G.stage.high warning"]


def test_a_changed_trigger_level_goes_on_the_record(tmp_path):
    rig = Rig(tmp_path, planned())
    looser = planned(plan=PLAN.replace("at_or_above = 1 ", "at_or_above = 3 "))
    assert rig.reload(looser) == ["settings_changed"]
    was, _, is_now = rig.last.message.partition("is now")
    assert "2: any [graham ≥ 1]" in was and "2: any [graham ≥ 3]" in is_now
