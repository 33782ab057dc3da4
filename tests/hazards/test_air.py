"""Emission, shaft air, the barometer, and consecutive CO sensors."""

import math

import pytest

from helpers.rig import Rig
from helpers.sites import sensor
from pitwatch.inputs.readings import FAULT, RETAINED
from pitwatch.mining.wet_bulb import wet_bulb_below_c


def plain(id, quantity, unit):
    return sensor(id, "[]", quantity, unit, "stale_after_s = 900")


def value(rig, name):
    return rig.engine.points[name].value


def steadily(rig, readings, minutes):
    return [event for _ in range(minutes) for event in rig.send_all(readings, after=60)]


HEADS = plain("T2", "ch4", "%") + plain("V", "air_speed", "m/s") + plain("CO", "co", "ppm")
EMISSION = '[[emission]]\nid = "E"\nmethane = "T2"\nair_speed = "V"\narea_m2 = 12.5\nco = "CO"\n'
BASELINE = """
[emission.baseline]
output_t_day = 1440
gas_content_m3_t = 10
residual_m3_t = 5
cut_height_m = 3
face_length_m = 200
drained_width_m = 14
recovery_pct = 99.0099
adjacent = [{ gas_content_m3_t = 9, residual_m3_t = 3, thickness_m = 1, released_fraction = 0.5 }]
"""


def test_emission_air_required_and_the_baseline_by_source(tmp_path):
    rig = Rig(tmp_path, HEADS, EMISSION, "limit_pct = 0.8\ndrainage = 0.5\n", BASELINE)
    assert steadily(rig, {"T2": 0.6, "V": 2, "CO": 8}, 10) == []
    expected = {
        "airflow": 1500,
        "emission": 9.5,
        "air_required": 1350,
        "air_supplied": 111.11,
        "co_make": 12,
        "baseline.mined_seam": 5.6459,
        "baseline.adjacent": 1,
        "baseline": 6.6459,
        "of_baseline": 142.95,
    }
    assert {name: value(rig, f"E.{name}") for name in expected} == pytest.approx(expected, rel=1e-4)
    assert set(steadily(rig, {"T2": 0.75, "V": 2, "CO": 8}, 7)) == {
        "raised E.air_supplied.low warning",
        "raised E.of_baseline.high warning",
    }


@pytest.mark.parametrize("speed", [0, -1])
def test_standing_or_reversed_air_is_no_low_emission(tmp_path, speed):
    rig = Rig(tmp_path, HEADS, EMISSION, BASELINE)
    assert steadily(rig, {"T2": 0.8, "V": 2, "CO": 1}, 7) == ["raised E.of_baseline.high warning"]
    events = steadily(rig, {"T2": 0.1, "V": speed, "CO": 1}, 20)
    assert events == ["raised E.air_supplied.low warning"]
    assert math.isnan(value(rig, "E.emission"))


def test_the_models_sources_add_up_to_its_prediction(tmp_path):
    seam = (
        'model = "shipped:gas-emission"\nallow_simulated = true\n[emission.model_inputs]\n'
        "gas_content = 5\nthickness = 3\ndip = 6\nrecovery = 92\nadvance = 5\nwall_rock = 1\n"
        "fault = 0.5\nfold = 0.5\nadjacent_gas_content = 4\nadjacent_thickness = 1\nspacing = 25\n"
    )
    split = 'face_methane = "T1"\nintake_methane = 0.1\ndrainage = 1.5\n'
    rig = Rig(tmp_path, HEADS, plain("T1", "ch4", "%"), EMISSION, split, seam)
    steadily(rig, {"T1": 0.4, "T2": 0.6, "V": 2, "CO": 1}, 2)
    rig.wait(1)
    parts = [value(rig, id_) for id_ in rig.engine.points if id_.startswith("E.predicted.")]
    assert len(parts) == 3 and sum(parts) == pytest.approx(value(rig, "E.predicted"), rel=1e-4)
    assert value(rig, "E.of_predicted") == pytest.approx(900 / value(rig, "E.predicted"))
    assert [value(rig, "E.from_face"), value(rig, "E.from_goaf")] == pytest.approx([4.5, 4.5])
    assert value(rig, "E.of_predicted.face") == pytest.approx(450 / parts[0])
    assert value(rig, "E.of_predicted.goaf") == pytest.approx(450 / sum(parts[1:]))
    for face in (0, 0.9):  # a head that sits in a layer of gas, or in clean air
        steadily(rig, {"T1": face, "T2": 0.6, "V": 2, "CO": 1}, 1)
        assert value(rig, "E.from_face") + value(rig, "E.from_goaf") == pytest.approx(9)


def test_the_least_airflow_that_a_number_can_hold_is_no_crash(tmp_path):
    emission = '[[emission]]\nid = "E"\nmethane = "T2"\nairflow = "Q"\n'
    rig = Rig(tmp_path, HEADS, plain("Q", "airflow", "m3/min"), emission)
    assert rig.send_all({"T2": 0, "Q": 5e-324}) == []


WEATHER = (
    plain("air", "temperature", "°F")
    + plain("rh", "humidity", "%")
    + plain("P", "barometric_pressure", "kPa")
)
SHAFT = (
    '[[shaft]]\nid = "S"\ndepth_m = 800\nsurface_temperature = "air"\nhumidity = "rh"\n'
    'pressure = "P"\n'
)


def test_shaft_air_warms_by_autocompression_and_alarms_on_heat_and_frost(tmp_path):
    rig = Rig(tmp_path, WEATHER, SHAFT)
    assert rig.send_all({"air": 50, "rh": 50, "P": 100}) == []
    assert value(rig, "S.baseline") == pytest.approx(17.81, abs=0.01)
    assert rig.send_all({"air": 35.5, "rh": 50, "P": 100}) == ["raised S.coldest.low alarm"]
    assert set(rig.send_all({"air": 86, "rh": 80, "P": 100})) == {
        "raised S.baseline.high alarm",
        "raised S.wet_bulb.high warning",
    }


def test_the_shaft_model_runs_on_live_weather(tmp_path):
    rig = Rig(tmp_path, WEATHER, SHAFT, 'model = "shipped:shaft-air-temperature"\n')
    assert rig.wait(1) == ["raised S.predicted.fault warning"]
    rig = Rig(
        tmp_path, WEATHER, SHAFT, 'model = "shipped:shaft-air-temperature"\nallow_simulated = true'
    )
    rig.send_all({"air": 50, "rh": 50, "P": 100})
    rig.wait(11)
    assert value(rig, "S.predicted") == pytest.approx(value(rig, "S.baseline"), abs=3)


def test_the_wet_bulb_below():
    assert wet_bulb_below_c(20, 50, 1013.25, 20, 0) == pytest.approx(13.78, abs=0.01)
    assert 13.78 < wet_bulb_below_c(20, 50, 1013.25, 27.8, 800) < 13.78 + 7.8
    assert wet_bulb_below_c(20, 50, 1013.25, 900, 800) is None


BAROMETER = (
    plain("P", "barometric_pressure", "hPa")
    + '[[barometer]]\nid = "B"\npressure = "P"\nvoid_m3 = 500000\n'
)


def test_a_falling_barometer_warns_and_a_restart_forgets_nothing(tmp_path):
    rig = Rig(tmp_path, BAROMETER)

    def fall(minutes):
        return [e for m in minutes for e in rig.send(round(1014 - m / 30, 1), "P", after=60)]

    assert fall(range(10)) + rig.restart() == []
    assert fall(range(10, 18)) == ["raised B.fall.high warning"]
    assert fall(range(18, 40)) + rig.restart() == []
    assert value(rig, "P") == 1012.7 and fall([40]) == []
    assert value(rig, "B.outflow") == pytest.approx(16.5, abs=1)
    assert steadily(rig, {"P": 1012.7}, 60) == ["cleared B.fall.high warning"]


def test_a_barometer_of_whole_hectopascals_may_flicker(tmp_path):
    rig = Rig(tmp_path, BAROMETER)
    assert [e for hpa in (1014, 1013) * 4 for e in steadily(rig, {"P": hpa}, 40)] == []
    falling = [e for hpa in (1012, 1011, 1010) for e in steadily(rig, {"P": hpa}, 30)]
    assert falling == ["raised B.fall.high warning"]


@pytest.fixture
def belt(tmp_path):
    more = 'location = "belt-road"\nambient = 2\nstale_after_s = 900'
    heads = (sensor(f"C{number}", "[]", "co", "ppm", more) for number in (1, 2, 3))
    airway = '[[airway]]\nid = "belt"\nco_sensors = ["C1", "C2", "C3"]'
    return Rig(tmp_path, *heads, airway, regulation="us-msha")


def test_two_consecutive_co_sensors_in_alert_are_an_alarm(belt):
    assert belt.send_all({"C1": 7, "C2": 6.9, "C3": 7}) == [
        "raised C1.high warning",
        "raised C3.high warning",
    ]
    assert belt.send(7, "C2") == ["raised C2.high warning", "raised belt.consecutive.high alarm"]
    assert belt.last.clause == "30 CFR 75.351(c)" and "C1, C2, C3" in belt.last.message
    belt.order("shelve", "belt.consecutive.high", duration_s=60)
    assert belt.last.type == "refused"
    assert "cleared belt.consecutive.high alarm" in steadily(belt, {"C1": 7, "C2": 2, "C3": 7}, 7)


def test_the_co_alarm_spreads_and_outlasts_a_burnt_sensor_and_a_restart(belt):
    belt.send_all({"C1": 7, "C2": 7, "C3": 2})
    assert belt.send(8, "C3")[-1] == "escalated belt.consecutive.high alarm"
    events = belt.send(0, "C2", status=FAULT) + belt.restart() + belt.send(0, "C2", status=RETAINED)
    events += steadily(belt, {"C1": 7, "C3": 7}, 20)
    assert not [event for event in events if "consecutive" in event]


def test_a_blind_co_sensor_does_not_part_its_neighbours(belt):
    alerts = {"C1": 7, "C3": 7}
    assert "raised belt.consecutive.high alarm" not in belt.send_all(alerts)
    assert "raised belt.consecutive.high alarm" in belt.send(0, "C2", status=FAULT)
    events = belt.restart() + belt.send(0, "C2", status=RETAINED) + belt.send_all(alerts)
    assert not [event for event in events if "consecutive" in event]
    assert "cleared belt.consecutive.high alarm" in belt.send(2, "C2")


def test_a_reload_that_puts_two_co_sensors_in_alert_is_an_alarm_at_once(belt):
    belt.send_all({"C1": 6, "C2": 6, "C3": 1})
    tighter = belt.site.text[belt.site.text.index("[[sensor]]") :].replace("ambient = 2", "")
    assert "raised belt.consecutive.high alarm" in belt.reload(tighter, regulation="us-msha")
    assert belt.restart() == []
