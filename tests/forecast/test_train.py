import numpy as np
import pytest

from helpers.commands import pitwatch
from helpers.forecasts import HORIZON_S, SENSORS, face, write_log
from helpers.sites import sensor, write_site
from pitwatch.forecast.forecaster import Misses
from pitwatch.forecast.windows import Series
from pitwatch.models.manifest import read_manifest
from pitwatch_training.forecast.examples import Goal, forward_folds, gather_signals
from pitwatch_training.forecast.trainer import score_forecast, train_forecast
from pitwatch_training.forecast.uncertainty import miss_table

HORIZON_MS = 1000 * HORIZON_S


def series(times, columns):
    return {name: Series(times, values) for name, values in columns.items()}


def test_it_finds_the_neighbour_that_helps_and_keeps_to_the_budget(training):
    folder, said = training
    manifest = read_manifest(folder)
    assert [signal.name for signal in manifest.forecast.signals] == ["T1", "cutting"]
    assert (manifest.target.unit, manifest.forecast.warning.limit) == ("%", 1.0)
    metrics = manifest.metrics
    assert metrics["rmse"] < 0.7 * metrics["repeat_rmse"]
    assert metrics["false_per_shift"] <= 20 and metrics["foreseen"] == metrics["exceedances"] > 10
    assert (
        "A plain lower threshold" in said
        and "plain threshold" in (folder / "report.html").read_text()
    )


def test_a_signal_that_cannot_be_foreseen_is_not_recommended():
    times, _ = face(600, seed=1)
    walk = np.random.default_rng(0).normal(size=600).cumsum()
    goal = Goal(target="T1", horizon_ms=25_000, limit=1000, recipe="linear")
    trained = train_forecast(series(times, {"T1": walk}), goal)
    assert trained.doubts == [
        "it is not clearly better than repeating the present value",
        "the limit was reached too seldom to test its warning",
    ]
    assert not trained.manifest.forecast.recommended


def test_peaks_are_by_time_and_unknown_before_a_gap():
    times, columns = face(400, seed=1, jitter_s=15)
    times[200:] += 3_600_000
    goal = Goal(target="T1", horizon_ms=HORIZON_MS, inputs=[])
    examples = gather_signals(series(times, columns), goal, print).sample()
    for ts, peak in zip(examples.times, examples.peak, strict=True):
        assert peak == columns["T1"][(times > ts) & (times <= ts + HORIZON_MS)].max()
        assert not times[199] - HORIZON_MS < ts < times[200] + HORIZON_MS
    for fold in forward_folds(examples.times, HORIZON_MS):
        assert fold.learn_until + HORIZON_MS <= fold.start < fold.end


def test_leg_pressure_on_a_ragged_log():
    """A leg loads up until its valve yields, and is then lowered and set again."""
    random = np.random.default_rng(0)
    times = random.integers(2000, 18_000, 2500).cumsum()
    pressure = np.minimum(24 + (times % 2_400_000) / 80_000, 42) + random.normal(0, 0.05, 2500)
    patchy = Series(times[:900], random.normal(size=900))
    log, told = {"leg": Series(times, pressure), "patchy": patchy}, []
    early = {name: Series(each.times[:2000], each.values[:2000]) for name, each in log.items()}
    goal = Goal(target="leg", horizon_ms=300_000, recipe="trees")
    trained = train_forecast(early, goal, warn=told.append)
    later = score_forecast(trained.forecaster(), log, since_ms=times[2000])
    assert '"patchy"' in told[0]
    assert later["rmse"] < 0.3 * later["repeat_rmse"]


@pytest.mark.parametrize("surge_at", [[300], [300, 1200, 2400]])
def test_rare_surges_are_not_tempered_away(surge_at):
    times, _ = face(3000, seed=1, jitter_s=0)
    co = 5 + np.random.default_rng(0).normal(0, 0.3, 3000)
    for start in surge_at:
        co[start : start + 40] += 40 * np.hanning(40)
    goal = Goal(target="CO", horizon_ms=HORIZON_MS, recipe="linear")
    assert not train_forecast(series(times, {"CO": co}), goal).choice.manner.tempered


def test_idle_hours_do_not_narrow_the_interval_for_working_ones():
    working = np.random.default_rng(0).normal(0, 0.1, 2000)
    misses, spread = np.append(working, np.zeros(6000)), np.repeat([0.08, 0.01], [2000, 6000])
    interval = Misses(*miss_table(misses, spread), resolution=0)
    inside = (interval.low * 0.08 <= working) & (working <= interval.high * 0.08)
    assert inside.mean() == pytest.approx(0.9, abs=0.02)


@pytest.mark.parametrize("recipe", ["kernel", "network"])
def test_each_family_learns_and_exports(recipe):
    goal = Goal(target="T1", horizon_ms=HORIZON_MS, inputs=["cutting"], recipe=recipe)
    trained = train_forecast(series(*face(600, seed=1)), goal)
    later = score_forecast(trained.forecaster(), series(*face(300, seed=2)))
    assert later["rmse"] < 0.8 * later["repeat_rmse"]


def test_a_site_file_gives_the_unit_the_limit_and_the_zone(tmp_path):
    limits = '[{ level = "alarm", at_or_above = 10000 }]'
    site = write_site(tmp_path, sensor("face", limits, unit="ppm", more='tag = "T1"'), SENSORS[1])
    log = write_log(tmp_path / "log.csv", *face(400, seed=1))
    options = ["--target", "face", "--horizon", HORIZON_S, "--site", site, "--recipe", "linear"]
    assert pitwatch("train", "forecast", log, "--out", tmp_path / "m", *options).status == 0
    spec = read_manifest(tmp_path / "m").forecast
    assert (spec.signals[0].unit, spec.warning.limit, spec.zone.key) == (
        "ppm",
        1e4,
        "Asia/Shanghai",
    )
    assert float(pitwatch("predict", tmp_path / "m", log).rows[0]["present"]) > 4000


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--target T1", "--horizon 180"),
        ("--target T11 --horizon 60", 'log.csv: there is no signal "T11"; did you mean "T1"?'),
        ("--target T1 --horizon 5", "give --horizon 20 or more"),
        ("--target T1 --horizon nan", "--horizon: give seconds"),
        ("--target T1 --horizon 3600", "give a longer log"),
        ("--target T1 --horizon 60 --limit 3MPa", "--limit:"),
        ("--target T1 --horizon 60 --false-warnings 2", "add --limit"),
        ("--target T1 --horizon 60 --input dead", '0 rows have good readings of "T1", "dead"'),
        ("--target dead --horizon 60", "0 rows"),
        ("--target level --horizon 60", "never changes"),
    ],
)
def test_a_mistake_gets_one_message_and_no_bundle(tmp_path, options, message):
    times, columns = face(300, seed=1)
    log = write_log(tmp_path / "log.csv", times, columns | {"level": [1] * 300, "dead": [""] * 300})
    ran = pitwatch("train", "forecast", log, "--out", tmp_path / "m", *options.split())
    assert ran.status == 1 and message in ran.err
    assert not (tmp_path / "m").exists()
