import math
import shutil
from pathlib import Path

import pytest

from helpers.sites import sensor
from pitwatch.models.bundle import Bundle
from pitwatch.models.manifest import bundle_folder
from pitwatch.simulation.tables import simulated_table

SHIPPED = bundle_folder("shipped:goaf-temperature", Path())
INPUTS = ("distance", "o2", "co2", "ch4")
TABLE = simulated_table("goaf-temperature", 300, seed=99)
ROWS = sorted(zip(TABLE["temperature"], *(TABLE[name] for name in INPUTS), strict=True))
COOL, HOT = (dict(zip(INPUTS, ROWS[at][1:], strict=True)) for at in (100, -8))
SENSORS = (
    sensor("distance", "[]", "distance", "m", "stale_after_s = 86400"),
    sensor("o2", "[]", "o2"),
    sensor("co2", "[]", "co2"),
    sensor("ch4", '[{ level = "alarm", at_or_above = 90 }]'),
)


def model(id="G", bundle="shipped:goaf-temperature", more="allow_simulated = true"):
    inputs = ", ".join(f'{name} = "{name}"' for name in INPUTS)
    return (
        f'[[model]]\nid = "{id}"\nbundle = "{bundle}"\ninputs = {{ {inputs} }}\n{more}\n'
        'limits = [{ level = "warning", at_or_above = 60, clear_below = 55 }]\n'
    )


def test_an_estimate_alarms_like_any_signal_and_says_what_it_is(rig):
    mine = rig(*SENSORS, model())
    assert mine.send_all(COOL) == []
    assert mine.send_all(HOT) == ["raised G.high warning"]
    expected = Bundle.load(SHIPPED).predict([list(HOT.values())]).value[0]
    assert (mine.last.value, mine.last.unit, mine.last.basis) == (expected, "°C", "estimated")
    assert mine.last.simulated and "simulated" in mine.last.message
    assert mine.send_all(COOL) == ["cleared G.high warning"]


def test_inputs_are_converted_to_the_models_units(rig):
    mine = rig(*SENSORS[:2], sensor("co2", "[]", "co2", "ppm"), SENSORS[3], model())
    assert mine.send_all(HOT | {"co2": HOT["co2"] * 1e4}) == ["raised G.high warning"]


def test_a_bad_input_makes_the_model_unavailable_and_clears_nothing(rig):
    mine = rig(*SENSORS, model())
    mine.send_all(HOT)
    events = mine.send_all(COOL | {"o2": math.nan})
    assert events == ["raised o2.fault warning", "raised G.fault warning"]
    assert "no good reading of o2" in mine.last.message
    assert mine.state("G.high") == "unacknowledged"


def test_stale_inputs_make_the_model_unavailable(rig):
    mine = rig(*SENSORS, model())
    mine.send_all(HOT)
    assert "raised G.fault warning" in mine.wait(62)
    assert mine.send_all(COOL)[-2:] == ["cleared G.high warning", "cleared G.fault warning"]


def test_outside_the_trained_range_it_may_raise_never_clears_and_says_so(rig):
    mine = rig(*SENSORS, model())
    mine.send_all(HOT)
    assert mine.send_all(COOL | {"distance": 5000}) == ["raised G.range warning"]
    assert "distance 5000" in mine.last.message
    assert mine.send_all(COOL) == ["cleared G.high warning", "cleared G.range warning"]
    assert "raised G.high warning" in mine.send_all(HOT | {"co2": 60})


def test_a_simulated_model_does_not_run_unless_allowed(rig):
    mine = rig(*SENSORS, model(more=""))
    assert mine.send_all(HOT) == ["raised G.fault warning"]
    assert "simulated" in mine.last.message


@pytest.mark.parametrize("damaged", ["model.onnx", "manifest.json"])
def test_a_broken_bundle_leaves_its_alarm_and_measured_alarms_standing(rig, tmp_path, damaged):
    shutil.copytree(SHIPPED, tmp_path / "goaf")
    mine = rig(*SENSORS, model(bundle="goaf"))
    mine.send_all(HOT)
    (tmp_path / "goaf" / damaged).write_text("rubbish")
    assert mine.restart(*SENSORS, model(bundle="goaf")) == [
        "raised G.fault warning",
        "settings_changed",
    ]
    assert mine.send(95, "ch4") == ["raised ch4.high alarm"]
    assert mine.state("G.high") == "unacknowledged"


def test_a_model_that_fails_while_running_says_so(rig, monkeypatch):
    mine = rig(*SENSORS, model())
    monkeypatch.setattr(Bundle, "predict", lambda *_: 1 / 0)
    assert mine.send_all(HOT | {"ch4": 95}) == ["raised ch4.high alarm", "raised G.fault warning"]


def test_many_models_run_in_one_batch_and_fail_as_one_alarm(rig, monkeypatch):
    mine = rig(*SENSORS, *(model(f"G{number}") for number in range(20)))
    batches, predict = [], Bundle.predict
    monkeypatch.setattr(Bundle, "predict", lambda b, rows: batches.append(rows) or predict(b, rows))
    mine.send_all(COOL)
    assert [len(rows) for rows in batches] == [20]
    assert mine.send(math.nan, "o2") + mine.wait(2) == [
        "raised o2.fault warning",
        "raised models.unavailable warning",
    ]


def test_every_s_limits_how_often_a_model_runs(rig):
    mine = rig(*SENSORS, model(more="allow_simulated = true\nevery_s = 1"))
    for _ in range(100):
        mine.send_all(COOL, after=0.1)
    assert mine.engine.estimates.made == 10


def test_a_slow_input_is_remembered_across_a_restart(rig):
    mine = rig(*SENSORS, model())
    mine.send_all(COOL | {"distance": HOT["distance"]})
    mine.restart()
    gases = {name: HOT[name] for name in INPUTS[1:]}
    assert mine.send_all(gases) + mine.wait(1) == ["raised G.high warning"]


def test_after_a_reload_its_state_says_again_what_is_out_of_range(rig):
    mine = rig(*SENSORS, model())
    mine.send_all(COOL | {"distance": 5000})
    assert mine.reload(*SENSORS, model()) + mine.send_all(COOL | {"distance": 5000}) == []
    assert "distance 5000" in mine.engine.estimates.states()["G"]
