import base64
import re
import subprocess
import sys
from html import unescape
from xml.etree import ElementTree

import numpy as np
import pytest

from helpers.commands import pitwatch
from pitwatch.errors import UserError
from pitwatch.models.manifest import read_manifest
from pitwatch.tasks import Variable
from pitwatch_training.export import export
from pitwatch_training.graph import Tensor
from pitwatch_training.shipped import write_simulated_table

QUICK = ("--folds", 3, "--gan-steps", 100, "--jobs", 1)
PLAIN = ("--recipe", "ridge", "--augment", "none")


def train(task, table, folder, *options):
    outcome = pitwatch("train", task, table, "--out", folder, *QUICK, *options)
    assert outcome.status == 0, outcome.err
    return outcome.out


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def pictures(report):
    sources = re.findall(r'alt="([^"]*)" src="data:image/svg\+xml;base64,([^"]*)"', report)
    return {alt: ElementTree.fromstring(base64.b64decode(source)) for alt, source in sources}


@pytest.fixture
def panels(tmp_path):
    write_simulated_table("subsidence", 41, 0, tmp_path / "panels.csv")
    return tmp_path / "panels.csv"


def test_auto_writes_a_bundle_that_predicts_and_the_same_one_on_two_workers(tmp_path, panels):
    said = train("subsidence", panels, tmp_path / "a")
    assert "simulated data" in said
    assert "beats the mean" in said
    manifest = read_manifest(tmp_path / "a")
    assert (manifest.provenance, manifest.interval.residuals) == ("simulated", 41)
    rows = pitwatch("predict", tmp_path / "a", panels).rows
    assert [row["in_range"] for row in rows] == ["true"] * 41
    misses = [float(row["prediction"]) - float(row["coefficient"]) for row in rows]
    assert np.std(misses) < manifest.metrics["rmse"] < 0.08

    report = (tmp_path / "a/report.html").read_text("utf-8")
    for method in ("rf-gwo-lssvm + GAN", "PSO-LSSVM", "GWO-LSSVM, all inputs", "straight line"):
        assert f"<td>{method}</td>" in report
    assert {"Importance", "Convergence of the search", "Rank correlations"} < set(pictures(report))
    assert not re.search(r"<script|href=|src=\"(?!data:)", report)

    words = ["train", "subsidence", panels, "--out", tmp_path / "b", *QUICK, "--jobs", 2]
    subprocess.run([sys.executable, "-m", "pitwatch", *map(str, words)], check=True)
    assert files_in(tmp_path / "a") == files_in(tmp_path / "b")


def test_sapso_elm_has_a_model_and_loadings_for_each_source(tmp_path):
    write_simulated_table("gas-emission", 18, 0, tmp_path / "faces.csv")
    train("gas-emission", tmp_path / "faces.csv", tmp_path, *PLAIN, "--recipe", "sapso-elm")
    assert len(read_manifest(tmp_path).parts) == 3
    report = (tmp_path / "report.html").read_text("utf-8")
    assert report.count("<th>PCA loading 1</th>") == 3
    goaf = report.split("sapso-elm: goaf_emission")[1]
    inputs = re.findall(r"<tr><td>(\w+)", goaf)
    assert inputs == ["thickness", "recovery", "gas_content", "advance"]


def test_eight_rows_of_noise_under_awkward_headings(tmp_path):
    names = ["风量", r"cost $\frac$", "<script>alert(1)</script>"]
    rows = np.random.default_rng(1).random((8, 3))
    np.savetxt(
        tmp_path / "t.csv", rows, "%.3f", ",", header=",".join(names), comments="", encoding="utf-8"
    )
    said = train("table", tmp_path / "t.csv", tmp_path, *PLAIN)
    assert "too few rows for a 90 % interval" in said
    assert "does not beat the mean" in said
    assert read_manifest(tmp_path).provenance == "measured"
    report = (tmp_path / "report.html").read_text("utf-8")
    assert "<script" not in report
    assert all(name in unescape(report) for name in names)
    assert names[1] in "".join(pictures(report)["Importance"].itertext())
    assert {row["low"] for row in pitwatch("predict", tmp_path, tmp_path / "t.csv").rows} == {""}


def test_a_typo_that_spoils_the_score_is_pointed_out(tmp_path, panels):
    assert "table alone" not in train("subsidence", panels, tmp_path, *PLAIN)
    lines = panels.read_text("utf-8").splitlines()
    lines[9] = lines[9].rsplit(",", 1)[0] + ",1.9"
    panels.write_text("\n".join(lines), "utf-8")
    assert "Line 10 of the table alone" in train("subsidence", panels, tmp_path, *PLAIN)


def test_only_an_earlier_bundle_is_replaced(tmp_path, panels):
    (tmp_path / "report.html").write_text("the shift report")
    for out in (tmp_path, panels):
        assert pitwatch("train", "subsidence", panels, "--out", out).status == 1
    assert (tmp_path / "report.html").read_text() == "the shift report"

    train("subsidence", panels, tmp_path / "a", *PLAIN)
    (tmp_path / "a/notes.txt").write_text("mine")
    train("subsidence", panels, tmp_path / "a", *PLAIN, "--recipe", "gaussian-process")
    assert read_manifest(tmp_path / "a").recipe == "gaussian-process"
    assert set(files_in(tmp_path / "a")) == {
        "manifest.json",
        "model.onnx",
        "report.html",
        "notes.txt",
    }


def test_export_fails_if_onnxruntime_disagrees_on_a_single_row():
    def outputs_of(rows):
        return {"prediction": rows + 0.0 if isinstance(rows, Tensor) else rows + (rows == 7)}

    description = {"task": "table", "recipe": "test", "provenance": "simulated", "interval": None}
    rows = np.arange(100.0)[:, None]
    with pytest.raises(UserError, match="differs from the trained model by 1,"):
        export(outputs_of, [Variable("x")], rows, target={"name": "y"}, metrics={}, **description)


def test_auto_beats_the_published_forest_on_measured_concrete(tmp_path, measured_data):
    header, *lines = (measured_data / "tables/concrete.csv").read_text().splitlines()
    (tmp_path / "t.csv").write_text("\n".join([header, *lines[::7]]))
    errors = {}
    for recipe in ("auto", "random-forest"):
        train("table", tmp_path / "t.csv", tmp_path, "--augment", "none", "--recipe", recipe)
        errors[recipe] = read_manifest(tmp_path).metrics["rmse"]
    assert errors["auto"] < 0.9 * errors["random-forest"]
