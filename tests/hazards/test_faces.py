import math

import pytest

from helpers.rig import Rig
from pitwatch.inputs.readings import OVER_RANGE, RECORD, RETAINED, UNCERTAIN
from pitwatch.site.hazards.parts import LegFlag

SUPPORTS = range(1, 10)
MIDDLE = (4, 5, 6)
HEAVY = dict.fromkeys(MIDDLE, 34)


def face(more="", supports=9):
    return (
        f'[[face]]\nid = "F"\nsupports = {supports}\nsupport_id = "S{{n}}"\ngauges = ["a", "b"]\n'
        f'unit = "MPa"\nbore_mm = 400\nrated_kn = 10000\nsetting_mpa = 25\n{more}\n'
    )


def shear(rig, ends=None, settings=None, status=0, supports=SUPPORTS):
    """Twelve minutes: every support is lowered, set at 24 MPa, and loaded to its end pressure."""
    events = []
    for minute in range(12):
        events += rig.wait(60)
        for number in supports:
            for gauge in (f"S{number}.a", f"S{number}.b"):
                end = (ends or {}).get(gauge, (ends or {}).get(number, 27))
                setting = (settings or {}).get(gauge, 24)
                mpa = setting + (end - setting) * max(minute - 3, 0) / 8 if minute else 1
                rig.engine.intake.examine(rig.engine.sensors[gauge], rig.wall, mpa, status)
    return events + rig.wait(0.5)


def shears(rig, count, *arguments, **options):
    return [event for _ in range(count) for event in shear(rig, *arguments, **options)]


def value(rig, name):
    return rig.engine.points[name].value


@pytest.fixture
def rig(tmp_path):
    rig = Rig(tmp_path, face())
    assert shears(rig, 7) == []
    return rig


def test_a_cycle_gives_its_figures_and_an_advance_is_no_alarm(rig):
    figures = [value(rig, f"S1.a.{name}") for name in ("setting", "end", "mean", "yields")]
    assert figures == pytest.approx([24, 27, 25.2, 0], abs=0.01)
    assert value(rig, "S1.resistance") == pytest.approx(6786, abs=130)
    assert value(rig, "F.lower.load") == 6790 and value(rig, "F.of_rating") == 68


def test_a_steady_face_journals_nothing_for_each_reading(rig):
    steady = {f"S{number}.{side}": 27 for number in SUPPORTS for side in "ab"}
    rig.send_all(steady)
    rig.wait(31)
    before = len(rig.journal)
    for _ in range(20):
        rig.send_all(steady)
    assert (len(rig.journal) - before) // RECORD.size <= 20 * len(steady) + 1


def test_a_weighting_is_one_alarm_with_its_supports_interval_and_coefficient(rig):
    heavy = dict.fromkeys(MIDDLE, 33.75)
    assert shears(rig, 3, heavy) == ["raised F.weighting.high warning"]
    assert "(middle), supports 4–6" in rig.last.message
    assert [value(rig, f"F.{line}.weighting") for line in ("lower", "middle", "upper")] == [0, 1, 0]
    assert value(rig, "F.middle.dynamic_coefficient") == 1.25
    assert (value(rig, "F.weighting_from"), value(rig, "F.weighting_to")) == (4, 6)
    assert shears(rig, 7) == ["cleared F.weighting.high warning"]
    rig.restart()
    shears(rig, 2, heavy)
    assert "8 m after the last" in rig.last.message
    assert value(rig, "F.interval") == value(rig, "F.middle.interval") == 8


def test_a_line_near_its_rating_alarms_even_in_the_first_shear(tmp_path):
    rig = Rig(tmp_path, face())
    assert shear(rig, dict.fromkeys(MIDDLE, 38)) == ["raised F.weighting.high alarm"]


@pytest.mark.parametrize(
    "happens",
    [
        lambda rig: rig.restart(downtime=7200) + rig.wait(7200),
        lambda rig: rig.reload(face("web_m = 0.6")) + shear(rig),
        lambda rig: rig.reload(face(supports=8)) + shears(rig, 4, HEAVY, supports=range(1, 9)),
        lambda rig: shears(rig, 4, status=UNCERTAIN),
        lambda rig: shears(rig, 4, status=RETAINED),
        lambda rig: shears(rig, 6, supports=(1, 2, 3, 7, 8, 9)),
    ],
)
def test_only_good_readings_of_the_heavy_supports_end_a_weighting(rig, happens):
    shears(rig, 2, HEAVY)
    assert not [event for event in happens(rig) if "cleared F.weighting" in event]
    assert rig.engine.board.is_active("F.weighting.high")


def test_low_sets_and_leaks_are_lists(rig):
    low = {f"S{number}.a": 15 for number in (1, 2, 3)}
    assert shears(rig, 2, settings=low) == []
    assert value(rig, "F.low_set") == 3 and value(rig, "S2.a.condition") == LegFlag.LOW_SET
    assert shears(rig, 6, {"S7.a": 12, "S8.b": 12}) == ["raised F.leaking.high warning"]
    assert "leaking legs (2): S7.a, S8.b" in rig.last.message
    assert rig.reload(face(supports=8))[-1:] != ["cleared F.leaking.high warning"]
    assert not [e for e in shear(rig, supports=range(1, 9)) if "leaking" in e]
    assert "cleared F.leaking.high warning" in shears(rig, 14, supports=range(1, 9))


def test_a_gauge_at_full_scale_is_stuck_and_no_load(rig):
    steady = {f"S{number}.{side}": 27 for number in SUPPORTS for side in "ab"}
    events = [e for _ in range(13) for e in rig.send_all(steady | {"S5.a": 60}, after=60)]
    assert events == ["raised F.stuck.high warning"]
    assert math.isnan(value(rig, "S5.resistance")) and value(rig, "F.of_rating") == 68
    assert value(rig, "S5.a.condition") == LegFlag.STUCK


def test_a_leg_beyond_its_relief_valve_alarms_at_once(rig):
    assert rig.send(45, "S2.b") == ["raised F.overloaded.high warning"]
    assert "S2.b" in rig.last.message
    assert "cleared F.overloaded.high warning" not in rig.restart() + rig.wait(7200)


def test_other_gauges_do_not_run_out_the_off_delay_of_a_silent_one(rig):
    rig.send(45, "S2.b")
    others = {id_: mpa for id_, mpa in everywhere(27).items() if id_ != "S2.b"}
    rounds = [everywhere(27)] * 28 + [others] * 8
    events = [event for each in rounds for event in rig.send_all(each, after=60)]
    assert "cleared F.overloaded.high warning" not in events + rig.wait(31)
    assert "cleared F.overloaded.high warning" in rig.send_all(everywhere(27)) + rig.wait(31)


def test_a_restart_in_mid_cycle_loses_no_cycle(rig):
    rig.collect(everything=True)
    shear(rig, {1: 29})
    rig.restart()
    shear(rig)
    assert (value(rig, "S1.a.setting"), value(rig, "S1.a.end")) == (24, 29)


def test_resistance_is_held_against_the_model(tmp_path):
    roof = (
        'interval_m = 8\nmodel = "shipped:support-resistance"\nallow_simulated = true\n'
        "model_inputs = { depth = 100, face_length = 200, tensile_strength = 2, "
        "compressive_strength = 30, roof_thickness = 6, mining_height = 2.2 }"
    )
    rig = Rig(tmp_path, face(roof))
    assert "raised F.of_predicted.high warning" in shear(rig, {5: 36})
    assert rig.last.simulated and rig.last.basis == "estimated"
    assert value(rig, "F.of_predicted") == pytest.approx(100 * 9050 / value(rig, "F.predicted"))


def everywhere(mpa):
    return {f"S{number}.{side}": mpa for number in SUPPORTS for side in "ab"}


def test_an_empty_gauge_does_not_hide_a_severe_weighting(tmp_path):
    rig = Rig(tmp_path, face())
    loads = everywhere(25) | {f"S{n}.{side}": 38 for n in MIDDLE for side in "ab"} | {"S5.a": 0}
    assert rig.send_all(loads) + rig.wait(1) == ["raised F.weighting.high alarm"]


def test_legs_are_watched_while_a_clock_that_was_set_back_catches_up(rig):
    rig.step_gateway_clock(-1200)
    events = rig.send_all(everywhere(38), after=60) + rig.wait(31)
    assert "raised F.weighting.high alarm" in events


def test_a_reading_stamped_ahead_does_not_blind_its_leg_after_a_restart(rig):
    rig.send(27, "S1.a", age=-1500)
    rig.restart()
    assert rig.send(50, "S1.a") == ["raised F.overloaded.high warning"]
    assert rig.engine.hazards.faces[0].legs.supports["S1"].legs[0].ts == rig.wall


@pytest.mark.parametrize("sent", [-1e308, -999999, 0, math.nan])
def test_the_number_beside_an_over_range_status_is_no_pressure(tmp_path, sent):
    rig = Rig(tmp_path, face())
    rig.send(25, "S1.b")
    rig.send(sent, "S1.a", status=OVER_RANGE)
    rig.wait(31)
    assert math.isnan(value(rig, "S1.resistance")) and value(rig, "F.lower.load") == 6280


def minutes(rig, readings, count):
    return [e for _ in range(count) for e in rig.send_all(readings, after=60)] + rig.wait(1)


@pytest.mark.parametrize(
    ("unit", "sent", "says"),
    [("bar", 38, "MPa are taken for bar"), ("psi", 380, "under 7"), ("MPa", 250, "as bar do")],
)
def test_pressures_in_another_unit_than_the_site_files_are_a_warning(tmp_path, unit, sent, says):
    rig = Rig(tmp_path, face().replace('"MPa"', f'"{unit}"'))
    odd = {"S1.a": 0, "S2.a": 200, "S3.a": 65535}
    assert "raised F.misread.high warning" in minutes(rig, everywhere(sent) | odd, 7)
    assert says in rig.engine.board.alarms["F.misread.high"].last.message
    assert "cleared F.misread.high warning" not in minutes(rig, everywhere(0), 2) + rig.wait(900)
    rig.reload(face())
    assert "cleared F.misread.high warning" in minutes(rig, everywhere(25), 1)


def test_one_misread_line_is_enough_and_a_few_slack_legs_are_not(tmp_path):
    rig = Rig(tmp_path, face(supports=15))
    loads = {f"S{number}.{side}": 25 for number in range(1, 16) for side in "ab"}
    slack = dict.fromkeys(list(loads)[:10], 2.5)
    assert minutes(rig, loads | dict.fromkeys(list(loads)[::2], 2.5), 20) == []
    assert minutes(rig, loads | slack, 7) == ["raised F.misread.high warning"]


def test_misread_pressures_end_no_weighting_and_teach_no_ordinary_load(rig):
    shears(rig, 2, dict.fromkeys(MIDDLE, 38))
    tenth = {"ends": everywhere(6), "settings": everywhere(4.5)}
    assert [e for e in shears(rig, 25, **tenth) if "weighting" in e or "misread" in e] == [
        "raised F.misread.high warning"
    ]
    shears(rig, 4)
    assert not rig.engine.board.is_active("F.weighting.high")


def test_a_changed_rating_goes_on_the_record(tmp_path):
    rig = Rig(tmp_path, face())
    assert rig.reload(face().replace("10000", "12000")) == ["settings_changed"] * 2
    assert "rated_kn 12000" in rig.events[0].message and "yield_mpa 47.75" in rig.last.message
