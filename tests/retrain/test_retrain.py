import shutil
from unittest.mock import patch

import numpy as np
import pytest

from helpers import forecasts
from helpers.bundles import AIR, ROCK, line, model
from helpers.commands import pitwatch
from helpers.rig import START, Rig
from helpers.sites import sensor, write_site
from pitwatch.history.reader import History
from pitwatch.history.writer import add_readings
from pitwatch.inputs.readings import CALIBRATION, FAULT
from pitwatch.models.bundle import Bundle
from pitwatch.models.manifest import read_manifest
from pitwatch.site.ledger import SIMULATED_MARK
from pitwatch.site.load import load_site
from pitwatch_training.retrain.families import families_of
from pitwatch_training.retrain.labelling import labelled_rows
from pitwatch_training.retrain.past import Past
from pitwatch_training.retrain.rows import Rows, thinned

QUICK = "--recipe", "ridge", "--augment", "none"
LINEAR = "--recipe", "linear"
MINUTE = 60_000


def store(site, columns, first=0, step_ms=MINUTE, quality=None):
    """Each column is stored in its signal's unit."""
    loaded, lot = load_site(site), {}
    for id_, values in columns.items():
        times = START + (first + np.arange(len(values))) * step_ms
        lot[id_, loaded.signals[id_].unit] = times, values, (quality or {}).get(id_, 0)
    add_readings(loaded.data_dir, [lot])


def weather(count=400, top=80, offset=5, seed=0):
    random = np.random.default_rng(seed)
    air = random.uniform(10, top, count).round(2)
    return {"air": air, "rock": air + offset + random.normal(0, 0.2, count)}


def retrain(site, *words):
    outcome = pitwatch("retrain", site, *QUICK, *words)
    assert outcome.status == 0, outcome.err
    return outcome.out


def running(site, id_="heat"):
    return next(Bundle.load(m.folder) for m in load_site(site).models if m.output.id == id_)


def rows_of(site):
    loaded = load_site(site)
    (family,) = families_of(loaded)
    with History(loaded.data_dir) as history:
        return labelled_rows(Past(loaded, history), family, family.members[0])[0], family


def test_a_site_with_no_model_gets_a_measured_one_and_keeps_it(tmp_path):
    site = write_site(tmp_path, AIR, ROCK, model())
    store(site, weather(20))
    assert "Not retrained: history has 20 sound labelled rows" in retrain(site)
    store(site, weather(), first=20)
    assert "not installed" in retrain(site, "--dry-run") and not load_site(site).models
    assert "Promoted, as it is better than the plain mean" in retrain(site)
    first = running(site)
    assert first.manifest.provenance == "measured"
    assert first.predict([[40]]).value[0] == pytest.approx(45, abs=0.2)
    assert "Not promoted" in retrain(site)
    assert running(site).manifest == first.manifest
    pitwatch("models", "rollback", site, "heat")
    assert "has been rolled back before" in retrain(site)


def test_the_comparison_uses_no_row_that_either_model_has_seen(tmp_path):
    line(tmp_path / "stated", training={"until_ms": START + 379 * MINUTE})
    site = write_site(tmp_path, AIR, ROCK, model("stated"))
    columns = weather()
    columns["air"][380:] = np.linspace(85, 95, 20)
    columns["rock"][380:] = columns["air"][380:] + 5
    store(site, columns)
    assert "On the latest 20 rows" in retrain(site)
    assert running(site).manifest.inputs[0].high <= 80


def test_a_quiet_month_cannot_replace_a_model_that_knows_a_heating(tmp_path):
    line(tmp_path / "stated")
    site = write_site(tmp_path, AIR, ROCK, model("stated"))
    store(site, weather(top=25))
    assert "Not promoted: it has seen nothing above" in retrain(site)
    hot = "".join(f"{air},{(air + 5) * 1.8 + 32:.1f},measured\n" for air in range(40, 90, 2))
    (tmp_path / "hot.csv").write_text(f"air (°C),rock (°F),provenance\n{hot}50,999,generated\n")
    write_site(tmp_path, AIR, ROCK, model("stated", 'label = "rock"\ntables = ["hot.csv"]'))
    told = retrain(site)
    assert "25 from tables" in told and "Promoted" in told
    assert running(site).predict([[80]]).value[0] == pytest.approx(85, abs=0.5)


def test_a_model_that_is_better_lately_but_worse_when_hot_is_refused(tmp_path):
    line(tmp_path / "stated", 3, -35)
    site = write_site(tmp_path, AIR, ROCK, model("stated"))
    columns = weather(1000, top=20)
    columns["air"][100:130] = np.linspace(40, 50, 30)
    columns["rock"][100:130] = 3 * columns["air"][100:130] - 35
    store(site, columns)
    told = retrain(site)
    assert "Not promoted" in told and "not at least" not in told, told
    assert "worse than the present model on the high rows" in told


def test_a_heating_is_still_learnt_from_after_history_has_lost_it(tmp_path):
    site = write_site(tmp_path, AIR, ROCK, model())
    store(site, weather())
    retrain(site)
    (tmp_path / "data" / "history.db").unlink()
    store(site, weather(top=25, seed=1), first=200_000)
    assert "400 kept with the present model" in retrain(site)
    assert read_manifest(tmp_path / "data/models/candidates/heat").inputs[0].high > 75


def test_thinning_keeps_the_rare_hot_rows():
    label = np.append(np.random.default_rng(0).normal(25, 1, 10_000), np.arange(60, 90))
    kept = thinned(Rows.of_history(np.arange(len(label)), label[:, None], label), 200)
    assert kept.size == 200 and (kept.label >= 60).sum() == 30
    assert np.median(kept.label) == pytest.approx(25, abs=0.5)


def test_simulated_history_makes_a_simulated_model_that_a_real_site_refuses(tmp_path):
    site = write_site(tmp_path, AIR, ROCK, model())
    store(site, weather())
    (tmp_path / "data" / SIMULATED_MARK).touch()
    outcome = pitwatch("retrain", site, *QUICK)
    assert outcome.status == 1 and "trained on simulated data" in outcome.err
    assert not load_site(site).models


def test_rows_that_another_model_left_in_the_folder_are_not_learnt_from(tmp_path):
    (line(tmp_path / "stated") / "rows.csv").write_text("ts,wind,rock\n1,50,500\n")
    site = write_site(tmp_path, AIR, ROCK, model("stated"))
    store(site, weather())
    assert ", 0 kept with the present model" in retrain(site)


def test_a_backup_is_left_as_it_was(tmp_path):
    site, backup, out = write_site(tmp_path, AIR, ROCK, model()), tmp_path / "b", tmp_path / "out"
    store(site, weather())
    pitwatch("backup", site, "--out", backup)
    before = sorted(backup.rglob("*"))
    assert "pitwatch models install" in retrain(site, "--data", backup, "--out", out)
    assert sorted(backup.rglob("*")) == before
    assert pitwatch("models", "install", site, out / "heat").status == 0


def test_the_office_must_have_the_model_that_it_would_replace(tmp_path):
    site, backup = write_site(tmp_path, AIR, ROCK, model("left-on-the-gateway")), tmp_path / "b"
    store(site, weather(top=25))
    pitwatch("backup", site, "--out", backup)
    outcome = pitwatch("retrain", site, *QUICK, "--data", backup, "--out", tmp_path / "out")
    assert outcome.status == 1 and "copy that folder from the gateway" in outcome.err
    assert not (tmp_path / "out").exists()


def test_a_station_allows_for_tube_lag_and_leaves_out_what_is_unsound(tmp_path):
    site = write_site(
        tmp_path,
        sensor("advance", "[]", "distance", "m"),
        '[[goaf]]\nid = "goaf"\nadvance = "advance"\n',
        '[[station]]\nid = "G{n}"\nnumbers = "1-2"\ngoaf = "goaf"\nsample_every_s = 60\n'
        'gases = ["o2", "co"]\nunits = { co = "%" }\nthermocouple = true\ntube_lag_s = 600\n'
        "distance_m = [10, 25]\nat_advance_m = 0\n",
    )
    step = np.arange(100)
    columns = {"G1.o2": 20 - step / 10, "G1.co": step / 1e4, "G1.thermocouple": 20 + step}
    quality = {"G1.o2": (step == 30) * CALIBRATION, "G1.thermocouple": (step == 40) * FAULT}
    store(site, columns | {"advance": step * 2, "G1.tube_leak": (step >= 90) * 30}, quality=quality)
    rows, family = rows_of(site)
    kept = np.setdiff1d(np.arange(10, 90), [30, 50])
    assert family.ids == ["G1.temperature", "G2.temperature"]
    assert rows.label.tolist() == (20 + kept - 10).tolist()
    assert rows.inputs == pytest.approx(np.column_stack([kept, 2 * kept - 10, 20 - kept / 10]))


def test_emission_is_learnt_from_an_imported_log_with_no_further_settings(tmp_path):
    site = write_site(
        tmp_path,
        sensor("T2", "[]"),
        sensor("flow", "[]", "airflow", "m3/min"),
        '[[emission]]\nid = "district"\nmethane = "T2"\nairflow = "flow"\n',
        "[emission.baseline]\noutput_t_day = 6000\ngas_content_m3_t = 4\nresidual_m3_t = 2\n"
        "cut_height_m = 3\nface_length_m = 200\n",
    )
    flow = np.random.default_rng(0).uniform(1000, 2000, 300)
    store(site, {"flow": flow, "T2": 100 * (4 + flow / 500) / flow})
    assert "Promoted" in retrain(site)
    assert load_site(site).signals["district.of_baseline"].limits  # no alarm is taken away
    assert running(site, "district.predicted").predict([[1500]]).value[0] == pytest.approx(7, 0.01)


def test_a_shaft_is_learnt_with_no_further_settings_and_the_gan_is_tried(tmp_path):
    shaft = '[[shaft]]\nid = "S"\ndepth_m = 600\nsurface_temperature = "air"\n'
    site = write_site(tmp_path, AIR, ROCK, shaft, 'foot_temperature = "rock"\n')
    store(site, weather(100, top=30))
    told = retrain(site, "--augment", "auto", "--gan-steps", 100, "--shadow")
    assert "Generated rows" in told and "put in shadow" in told
    assert [m.output.id for m in load_site(site).shadows] == ["S.predicted.shadow"]


def test_a_face_is_labelled_by_the_peak_that_followed(tmp_path):
    face = '[[face]]\nid = "F"\nsupports = 6\nunit = "MPa"\nbore_mm = 320\nrated_kn = 6800\n'
    site, day = write_site(tmp_path, face), 1440 * MINUTE
    store(site, {"F.mean_interval": [12, 15, 18]}, step_ms=4 * day)
    store(
        site, {"F.peak_resistance": [9, 5000, 6100, 5200, 7000, 5900, 4000, 4100, 9]}, step_ms=day
    )
    rows, _ = rows_of(site)
    assert (rows.inputs.tolist(), rows.label.tolist()) == ([[12], [15]], [6100, 5900])


def test_an_estimate_is_no_label_and_no_input(tmp_path):
    line(tmp_path / "stated")
    second = '[[model]]\nid = "second"\ninputs = { heat = "heat" }\nlabel = "rock"\n'
    site = write_site(tmp_path, AIR, ROCK, model("stated"), second)
    store(site, weather())
    assert "heat is an estimate" in pitwatch("retrain", site, "second").err
    write_site(tmp_path, AIR, ROCK, model("stated"), second.replace('"rock"', '"heat"'))
    assert "heat is an estimate" in pitwatch("check", site).err


def test_a_first_forecast_runs_and_is_then_the_one_to_beat(tmp_path):
    ahead = '[[model]]\nid = "ahead"\nlabel = "T1"\nhorizon_s = 120\n'
    ahead += 'limits = [{ level = "warning", at_or_above = 1.0 }]\n'
    site = write_site(tmp_path, *forecasts.SENSORS, ahead)
    log = forecasts.write_log(tmp_path / "log.csv", *forecasts.face(3000, seed=1))
    assert pitwatch("import", site, log).status == 0
    assert "Promoted, as it is better than repeating the present value" in retrain(site, *LINEAR)
    told = retrain(site, *LINEAR)
    assert "Not promoted: it is not at least 2% better" in told and "exceedances" in told
    rig = Rig(tmp_path, *forecasts.SENSORS, ahead)
    for _ in range(40):
        rig.send_all({"T1": 0.5, "cutting": 0}, after=20)
    assert rig.engine.accuracy.figures()["ahead"].rmse < 0.3


def test_the_measured_methane_log_yields_a_forecast(measured_data, tmp_path):
    site = shutil.copyfile(measured_data / "methane/site.toml", tmp_path / "site.toml")
    assert pitwatch("import", site, measured_data / "methane/longwall.csv").status == 0
    advice = pitwatch("retrain", site).err.partition("\n\n")[2]
    site.write_text(f"{site.read_text()}\n{advice}")
    outcome = pitwatch("retrain", site)
    assert "Promoted" in outcome.out, outcome
    assert running(site, "MM116.ahead").manifest.provenance == "measured"


def test_the_schedule_retrains_now_and_again_with_the_history_since(tmp_path):
    site, triggers = write_site(tmp_path, AIR, ROCK, model()), []
    store(site, weather(10))

    def a_week_passes(scheduler):
        store(site, weather(), first=10)
        (job,) = scheduler.get_jobs()
        triggers.append(str(job.trigger))
        job.func()

    with patch("apscheduler.schedulers.blocking.BlockingScheduler.start", a_week_passes):
        told = retrain(site, "--schedule", "Sunday 02:30")
    assert told.index("Not retrained") < told.index("next retraining") < told.index("Promoted")
    assert triggers == ["cron[day_of_week='sun', hour='2', minute='30']"]
