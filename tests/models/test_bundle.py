import hashlib
import json
import math
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pitwatch.models.bundle import Bundle
from pitwatch.models.manifest import LARGEST_MODEL_BYTES, BundleError, bundle_folder
from pitwatch.simulation.tables import simulated_table
from pitwatch.tasks import TASKS

GOAF = bundle_folder("shipped:goaf-temperature", Path())
ORDINARY = [60.0, 12.0, 0.5, 1.0]


@pytest.fixture(scope="module")
def forest():
    return Bundle.load(GOAF)


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(GOAF, tmp_path / "bundle")


def edit_manifest(folder, change):
    manifest = json.loads((folder / "manifest.json").read_text("utf-8"))
    change(manifest)
    (folder / "manifest.json").write_text(json.dumps(manifest))


def widen(manifest):
    manifest["inputs"].append({"name": "co", "unit": "ppm", "low": 0, "high": 1})
    for pair in manifest["replay"]["pairs"]:
        pair["inputs"].append(0)


def add_part(manifest):
    manifest["parts"] = ["goaf"]
    for pair in manifest["replay"]["pairs"]:
        pair["outputs"].append(0)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda m: m.update(format_version=2), "Update pitwatch"),
        (lambda m: m.update(provenance="real"), "provenance"),
        (lambda m: m.pop("provenance"), "provenance"),
        (lambda m: m.update(sha256="0" * 64), "hash"),
        (lambda m: m["inputs"][0].update(low=1e9), "low is above high"),
        (lambda m: m["inputs"][0].update(high=math.nan), "finite"),
        (lambda m: m["inputs"][0].update(name="o2"), "same name"),
        (lambda m: m["inputs"].pop(), "replay pair"),
        (lambda m: m["interval"].update(half_width=[-1, 1]), "half width"),
        (lambda m: m["interval"]["at"].reverse(), "ascend"),
        (lambda m: m["replay"].update(pairs=[]), "pairs"),
        (lambda m: m["replay"]["pairs"][0].update(outputs=[0]), "answers stored"),
        (widen, "5 float32 columns"),
        (add_part, 'no output "goaf"'),
    ],
)
def test_a_manifest_that_does_not_fit_its_model_is_refused(folder, change, said):
    edit_manifest(folder, change)
    with pytest.raises(BundleError, match=said):
        Bundle.load(folder)


@pytest.mark.parametrize("name", ["manifest.json", "model.onnx"])
@pytest.mark.parametrize("size", [None, 0, 500, LARGEST_MODEL_BYTES + 1])
def test_a_missing_cut_or_huge_file_is_refused_by_name(folder, name, size):
    (folder / name).unlink() if size is None else os.truncate(folder / name, size)
    with pytest.raises(BundleError, match=name):
        Bundle.load(folder)


def test_a_file_that_is_not_onnx_is_refused_though_its_hash_is_right(folder):
    (folder / "model.onnx").write_bytes(b"not a model")
    edit_manifest(folder, lambda m: m.update(sha256=hashlib.sha256(b"not a model").hexdigest()))
    with pytest.raises(BundleError, match="cannot load"):
        Bundle.load(folder)


@settings(derandomize=True, max_examples=60)
@given(st.lists(st.lists(st.floats(), min_size=4, max_size=4), max_size=5))
def test_only_rows_of_finite_float32_values_get_a_score(forest, rows):
    prediction = forest.predict([*rows, ORDINARY])
    usable = [all(abs(value) <= 3.4028235e38 for value in row) for row in rows]
    for figures in (prediction.value, prediction.low, prediction.high):
        assert np.isfinite(figures).tolist() == [*usable, True]
    assert not prediction.in_range[np.isnan(prediction.value)].any()
    assert prediction.value[-1] == forest.predict([ORDINARY]).value[0]


def test_the_edge_of_the_trained_range_is_in_it(forest):
    lowest, highest = np.array([(each.low, each.high) for each in forest.manifest.inputs]).T
    beyond = [*(lowest - 0.001 * np.eye(4)), *(highest + 0.001 * np.eye(4))]
    assert forest.predict([lowest, highest, highest.astype(np.float32)]).in_range.all()
    assert not forest.predict(beyond).in_range.any()
    assert np.isfinite(forest.predict(beyond).value).all()


def test_no_rows_and_many_rows(forest):
    assert forest.predict([]).value.shape == (0,)
    assert len(set(forest.predict([ORDINARY] * 2500).value)) == 1


def test_without_an_interval_low_and_high_are_nan(folder):
    edit_manifest(folder, lambda m: m.update(interval=None))
    prediction = Bundle.load(folder).predict([ORDINARY])
    assert np.isfinite(prediction.value[0])
    assert np.isnan([prediction.low[0], prediction.high[0]]).all()


def test_references(tmp_path):
    assert bundle_folder("models/a", tmp_path) == tmp_path / "models/a"
    with pytest.raises(BundleError, match='did you mean "subsidence"'):
        bundle_folder("shipped:subsidense", tmp_path)
    with pytest.raises(BundleError, match="no shipped model"):
        bundle_folder("shipped:../exported_models/subsidence", tmp_path)


@pytest.mark.parametrize("task", TASKS)
def test_a_shipped_bundle_is_small_marked_and_true_to_the_simulator(task):
    folder = bundle_folder(f"shipped:{task}", Path())
    bundle = Bundle.load(folder)
    assert sum(path.stat().st_size for path in folder.iterdir()) < 2_000_000
    assert bundle.manifest.provenance == "simulated"
    assert "Trained on simulated data" in (folder / "report.html").read_text("utf-8")

    table = simulated_table(task, 1000, seed=99)
    wanted = np.array(table[bundle.manifest.target.name])
    found = bundle.predict(np.column_stack([table[each.name] for each in bundle.manifest.inputs]))
    assert np.sqrt(np.mean((found.value - wanted) ** 2)) < 1.25 * bundle.manifest.metrics["rmse"]
    assert 0.85 <= np.mean((found.low <= wanted) & (wanted <= found.high)) <= 0.96
