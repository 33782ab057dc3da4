"""Bundles that arrive as files."""

import shutil
import zipfile

import pytest

from helpers.bundles import AIR, ROCK, line, model
from helpers.commands import pitwatch
from helpers.rig import Rig
from helpers.sites import write_site
from pitwatch.models.manifest import shipped_folder
from pitwatch.site.ledger import ledger_path
from pitwatch.site.load import draft_site, load_site

STATION = '[[station]]\nid = "G1"\nsample_every_s = 60\nthermocouple = true\ndistance_m = 40\n'


@pytest.fixture
def rig(tmp_path):
    line(tmp_path / "stated")
    return Rig(tmp_path, AIR, ROCK, model("stated"))


def models(rig, verb, *words):
    outcome = pitwatch("models", verb, rig.site.path, *words)
    assert outcome.status == 0, outcome.err
    return rig.reload(rig.site.text.partition("\n\n[broker]")[2].split("\n", 2)[2])


def estimate(rig, air=20, signal="heat"):
    rig.send(air, "air")
    return rig.engine.points[signal].value


def test_each_rollback_returns_to_the_bundle_before(rig, tmp_path):
    assert "settings_changed" in models(rig, "install", line(tmp_path / "a", offset=1))
    packed = shutil.make_archive(tmp_path / "b", "zip", tmp_path, line(tmp_path / "b", 1, 2).name)
    models(rig, "install", packed, "heat")
    models(rig, "install", packed, "heat")
    shutil.rmtree(tmp_path / "a")
    assert "installed" in pitwatch("models", "list", rig.site.path).out
    found = [estimate(rig)]
    for _ in range(2):
        models(rig, "rollback", "heat")
        found.append(estimate(rig))
    assert found == [22, 21, 20]
    assert "no installed bundle" in pitwatch("models", "rollback", rig.site.path, "heat").err


def test_a_swap_keeps_an_alarm_and_its_acknowledgement(rig, tmp_path):
    estimate(rig, 70)
    rig.order("acknowledge", "heat.high")
    assert models(rig, "install", line(tmp_path / "cool", offset=-40)) == ["settings_changed"]
    assert rig.state("heat.high") == "acknowledged"


def test_a_shadow_raises_and_clears_nothing(rig, tmp_path):
    models(rig, "install", line(tmp_path / "wild", -3, 200, high=10), "--shadow")
    told = len(rig.events)
    assert estimate(rig, 20, "heat.shadow") == 140
    for _ in range(40):
        rig.send_all({"air": 20, "rock": 20}, after=500)
    assert rig.engine.accuracy.figures()["heat.shadow"].rmse == 120
    assert rig.events[told:] == []
    assert rig.send(65, "air") == ["raised heat.high warning"]
    assert not [event for event in rig.send(float("nan"), "air") if "shadow" in event]
    models(rig, "promote", "heat")
    assert estimate(rig) == 140 and "heat.shadow" not in rig.site.signals


def corrupt(folder):
    (line(folder) / "model.onnx").write_bytes(b"not a model")
    return folder


def bomb(folder):
    with zipfile.ZipFile(path := folder.with_suffix(".zip"), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("model.onnx", bytes(33_000_000))
    return path


def truncated(folder):
    path = folder.with_suffix(".zip")
    shutil.make_archive(folder, "zip", line(folder))
    path.write_bytes(path.read_bytes()[:-40])
    return path


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (corrupt, "its hash is not the one in the manifest"),
        (bomb, "larger than the site's limit of 32 MB"),
        (truncated, "not a sound zip file"),
        (lambda folder: folder.mkdir() or folder, "there is no manifest.json"),
        (lambda folder: line(folder, input="wind"), 'add the input "wind"'),
        (lambda folder: line(folder, unit="°F"), "give one for °C"),
        (lambda folder: line(folder, provenance="simulated"), "trained on simulated data"),
    ],
)
def test_an_unfit_bundle_is_refused_and_leaves_nothing_behind(rig, tmp_path, make, reason):
    outcome = pitwatch("models", "install", rig.site.path, make(tmp_path / "new"), "heat")
    assert outcome.status == 1 and reason in outcome.err
    assert "models/bundles" not in outcome.err
    assert not ledger_path(rig.site.data_dir).exists()
    assert not list(rig.site.data_dir.rglob("*.onnx"))


def test_a_change_where_no_agent_runs_says_how_to_reach_one(rig, tmp_path):
    assert "add --key" in pitwatch("models", "install", rig.site.path, line(tmp_path / "a")).err
    assert "add --live" in pitwatch("models", "list", rig.site.path).err


def test_a_station_is_told_which_key_gives_the_missing_input(tmp_path):
    site = write_site(tmp_path, STATION.replace("distance_m = 40", "allow_simulated = true"))
    outcome = pitwatch("models", "install", site, shipped_folder() / "goaf-temperature")
    assert outcome.status == 1 and "distance_m" in outcome.err


def test_paths_in_an_archive_are_never_followed(rig, tmp_path):
    with zipfile.ZipFile(packed := tmp_path / "odd.zip", "w") as archive:
        for path in line(tmp_path / "new", offset=5).iterdir():
            archive.writestr(f"../../../{path.name}", path.read_bytes())
        archive.writestr("../../../stray.txt", "text")
    models(rig, "install", packed)
    assert estimate(rig) == 25
    assert not list(tmp_path.rglob("stray.txt")) and not (rig.site.data_dir / "model.onnx").exists()


def test_a_model_with_no_bundle_waits_quietly_and_can_go_back_to_that(tmp_path):
    rig = Rig(tmp_path, AIR, ROCK, model())
    assert pitwatch("check", rig.site.path).status == 0
    assert rig.send_all({"air": 90, "rock": 20}) + rig.wait(60) == []
    models(rig, "install", line(tmp_path / "first", high=50), "heat")
    estimate(rig, 90)
    assert rig.engine.board.is_active("heat.high") and rig.engine.board.is_active("heat.range")
    ended = models(rig, "rollback", "heat")
    assert {"retired heat.high warning", "retired heat.range warning"} <= set(ended)


def test_a_damaged_ledger_stops_the_model_and_not_the_agent(rig, tmp_path):
    models(rig, "install", line(tmp_path / "a"))
    ledger_path(rig.site.data_dir).write_text('{"models": {"heat": {"installed": ["../.."]}}}')
    assert "raised heat.fault warning" in rig.restart(AIR, ROCK, model("stated"))
    assert "it is damaged" in pitwatch("check", rig.site.path).err


def test_a_part_knows_its_label_and_takes_its_settings_only_if_it_asks_for_a_model(tmp_path):
    site = load_site(write_site(tmp_path, STATION, "tube_lag_s = 600\n"))
    assert site.slots["G1.temperature"].label == ("G1.thermocouple", 600, 0)
    assert "G1.temperature" not in site.signals
    limits = 'limits.temperature = [{ level = "alarm", above = 70 }]\n'
    assert 'model = "auto"' in str(draft_site(write_site(tmp_path, STATION, limits))[0].mistakes)
    site = load_site(write_site(tmp_path, STATION, limits, 'model = "auto"\n'))
    assert site.slots["G1.temperature"].alarms_at == 70 and not site.models
