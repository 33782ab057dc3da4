import numpy as np
from scipy.stats import ks_2samp, spearmanr

from helpers.commands import pitwatch
from pitwatch.inputs.tables import read_table
from pitwatch.tasks import Variable
from pitwatch_training.augmentation import keep_plausible
from pitwatch_training.shipped import write_simulated_table


def test_generated_rows_are_marked_new_and_like_the_real_ones(tmp_path):
    real, made, report = (tmp_path / name for name in ("real.csv", "made.csv", "gan.html"))
    write_simulated_table("goaf-temperature", 272, 0, real)
    outcome = pitwatch("augment", "goaf-temperature", real, "--out", made, "--report", report)
    assert "pass the Spearman check" in outcome.err
    assert "Real and generated distributions" in report.read_text("utf-8")

    tables = read_table(real), read_table(made)
    assert tables[1].cells(tables[1].require("provenance")) == ["generated"] * 272
    names = ("distance", "o2", "co2", "ch4", "temperature")
    known, new = (np.column_stack([t.numbers(t.require(n)) for n in names]) for t in tables)
    assert np.abs(spearmanr(known).statistic - spearmanr(new).statistic).max() < 0.2
    assert ks_2samp(known, new).statistic.max() < 0.2
    assert len(np.unique(np.vstack([known, new]), axis=0)) == 2 * 272

    refused = pitwatch("train", "goaf-temperature", made, "--out", tmp_path / "model")
    assert "every row is generated" in refused.err


def test_the_real_table_is_never_overwritten(tmp_path):
    real = tmp_path / "real.csv"
    write_simulated_table("subsidence", 20, 0, real)
    before = real.read_bytes()
    assert pitwatch("augment", "subsidence", real, "--out", real).status == 1
    assert real.read_bytes() == before


def test_implausible_rows_are_discarded_and_features_stay_present_or_absent():
    variables = [Variable("o2", "%", 0, 25), Variable("fault"), Variable("depth")]
    real = np.array([[1, 0.5, 0], [10, 1, 5], [20, 1, 9]])
    rows = np.array([[26, 0.6, 1], [5, 0.6, -1], [5, 0.6, 12], [5, 1.1, 1]])
    assert keep_plausible(rows, real, variables).tolist() == [[5, 0.5, 12], [5, 1, 1]]
