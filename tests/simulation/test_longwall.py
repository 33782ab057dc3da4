from collections import defaultdict

import numpy as np
import pytest
from pytest import approx

from pitwatch.mining.face import Face
from pitwatch.mining.gas_indices import graham
from pitwatch.mining.gas_sample import PPM, GasSample
from pitwatch.mining.leg_cycles import LegRules
from pitwatch.mining.tube_checks import added_nitrogen_share, leaked_air_share
from pitwatch.simulation import incidents
from pitwatch.simulation.demo_script import demo_longwall
from pitwatch.simulation.incidents import DAY, HOUR
from pitwatch.simulation.layout import Pace
from pitwatch.simulation.longwall import Longwall
from pitwatch.simulation.tables import simulated_table

MODEL_INPUTS = ("distance", "o2", "co2", "ch4")


def record(mine, seconds, step=1):
    series = defaultdict(list)
    for _ in range(int(seconds / step)):
        for sensor, value in mine.step(step):
            series[sensor].append(value)
    return series


def samples(series, station):
    gases = (series[f"G{station}.{gas}"] for gas in ("o2", "co2", "ch4", "co"))
    return [
        GasSample(o2=o2, co2=co2, ch4=ch4, co=co * PPM)
        for o2, co2, ch4, co in zip(*gases, strict=True)
    ]


def with_incident(incident, seconds, step=120):
    return record(Longwall(1, 3, [incident]), seconds, step)


@pytest.fixture(scope="module")
def quiet_week():
    return record(Longwall(3, supports=6), 7 * DAY, step=300)


def test_the_first_step_reads_every_sensor_and_the_seed_decides_the_values():
    mine = Longwall(1, supports=953)
    first = mine.step()
    assert sorted(id_ for id_, _ in first) == sorted({sensor.id for sensor in mine.sensors})
    assert len(first) > 2000
    assert first == Longwall(1, supports=953).step() != Longwall(2, supports=953).step()


def test_sensors_keep_their_periods_and_a_tubes_gases_come_together():
    mine = Longwall(1, 3, pace=Pace(sample_s=60))
    mine.step(10)
    counts = defaultdict(int)
    for _ in range(720):
        ids = [id_ for id_, _ in mine.step(10)]
        assert sum(id_.startswith("G3.") and id_ != "G3.thermocouple" for id_ in ids) in (0, 9)
        for id_ in ids:
            counts[id_] += 1
    assert counts == {sensor.id: 7200 / sensor.period_s for sensor in mine.sensors}


def test_a_quiet_week_is_quiet(quiet_week):
    highest = {sensor: max(values) for sensor, values in quiet_week.items()}
    assert max(highest["T0"], highest["T1"], highest["T2"]) < 0.8
    assert max(highest["return.co"], highest["belt1.co"], highest["belt2.co"]) <= 4
    assert highest["return.temperature"] < 26
    assert highest["S003.left"] < 35
    assert min(quiet_week["shaft.temperature"]) > 5
    assert highest["face.advance"] == approx(7 * Longwall.geology["gas-emission"]["advance"], abs=2)
    assert highest["G3.distance"] == approx(45 + highest["face.advance"], abs=0.8)
    for station in range(1, 9):
        tube = samples(quiet_week, station)
        assert max(graham(sample).value or 0 for sample in tube) < 0.1
        assert not any(map(leaked_air_share, tube, tube[1:]))
        assert not any(map(added_nitrogen_share, tube, tube[1:]))


def test_quiet_goaf_readings_lie_within_the_simulated_table(quiet_week):
    table = simulated_table("goaf-temperature", 1000, seed=1)
    for column in MODEL_INPUTS:
        live = [value for n in range(1, 9) for value in quiet_week[f"G{n}.{column}"]]
        assert min(table[column]) <= min(live)
        assert max(live) <= max(table[column])


def test_the_demo_plays_its_incidents_and_a_forest_sees_only_the_heating():
    from sklearn.ensemble import RandomForestRegressor

    series = record(demo_longwall(supports=3), 100)
    assert series["T1"][9] > 1 > series["T1"][35]
    assert max(series["T1"]) > 1.5
    assert max(series["T0"] + series["T2"]) < 0.8
    assert max(series["return.co"]) < 24
    assert len(series["T0"]) == 40

    table = simulated_table("goaf-temperature", 400, seed=1)
    forest = RandomForestRegressor(30, max_depth=5, random_state=1)
    forest.fit(np.transpose([table[column] for column in MODEL_INPUTS]), table["temperature"])
    for station in range(1, 9):
        estimates = forest.predict(np.transpose([series[f"G{station}.{c}"] for c in MODEL_INPUTS]))
        assert estimates.max() > 90 if station == 3 else estimates.max() < 40
        assert estimates[-1] < 40


def test_the_demos_weighting_starts_and_ends_within_100_seconds():
    mine = demo_longwall()
    pairs = zip(mine.legs.ids[::2], mine.legs.ids[1::2], strict=True)
    rules = LegRules(time_scale=mine.pace.support_time_scale)
    face = Face.of({pair[0][:4]: pair for pair in pairs}, rules)
    for second in range(1, 201):
        readings = dict(mine.step())
        for leg in face.legs():
            leg.feed(1000 * second, readings[leg.id])
        face.review(1000 * second)
    weighting = face.last_weighting
    assert 52_000 < weighting.start_ms < weighting.end_ms <= 100_000
    assert weighting.interval_shears is None
    assert "S060" in weighting.supports
    assert face.leaking_legs() == face.stuck_gauges() == []


def test_a_heating_reaches_the_analyser_one_lag_after_the_thermocouple():
    mine = Longwall(1, 3, [incidents.GoafHeating(start_s=600, rise_s=0)], Pace(tube_sample_s=100))
    series = record(mine, 3000, step=100)
    assert np.argmax(np.array(series["G3.thermocouple"]) > 100) == 5
    assert np.argmax(np.array(series["G3.c2h4"]) > 0) == 5 + 19
    assert graham(samples(series, 3)[-1]).value > 1


def test_a_falling_barometer_draws_gas_into_the_return_corner():
    series = with_incident(incidents.FallingBarometer(start_s=HOUR), 7 * HOUR)
    assert series["surface.pressure"][0] - series["surface.pressure"][-1] > 12
    assert max(series["T0"]) > series["T0"][0] + 0.3


def test_a_tube_leak_and_a_nitrogen_injection_show_in_the_samples():
    leaking = samples(with_incident(incidents.TubeLeak(start_s=HOUR), 3 * HOUR), 6)
    assert leaked_air_share(leaking[0], leaking[-1]) == approx(0.6, abs=0.05)
    inerted = samples(with_incident(incidents.NitrogenInjection(start_s=0), 4 * HOUR), 3)
    assert added_nitrogen_share(inerted[0], inerted[-1]) == approx(0.5, abs=0.05)


def test_a_cold_front_freezes_the_shaft():
    assert with_incident(incidents.ShaftFreezing(start_s=0), DAY, HOUR)["shaft.temperature"][-1] < 0


def test_smoke_reaches_the_belt_heads_in_turn():
    series = with_incident(incidents.BeltFire(start_s=0), HOUR, 60)
    first, second = (np.argmax(np.array(series[f"belt{n}.co"]) >= 10) for n in (1, 2))
    assert 0 < first < second


def test_only_a_sensor_of_the_mine_can_die():
    with pytest.raises(ValueError, match="T9"):
        Longwall(1, 3, [incidents.DeadSensor(start_s=0, sensor="T9")])
