import math
import subprocess
import sys

import pytest

from helpers.commands import pitwatch

GOAF = ["shipped:goaf-temperature", "distance=60", "o2=12", "co2=0.5", "ch4=1"]
PANEL = "firmness=4 thickness=3 dip=10 depth=400 width_ratio=1 length_ratio=2 loose_layer=40"
FACE = (
    "depth=150 face_length=250 tensile_strength=3 compressive_strength=40 roof_thickness=6 "
    "weighting_interval=13 mining_height=4"
)
SEAM = (
    "gas_content=6 thickness=3 dip=10 recovery=90 advance=5 air_supply=2000 wall_rock=1 "
    "fold=0.5 adjacent_gas_content=5 adjacent_thickness=1 spacing=20"
)


def figures(*words):
    (row,) = pitwatch("predict", *words).rows
    words = ("in_range", "model_provenance", "fault")
    return {name: float(text) for name, text in row.items() if name not in words}


def predict_table(tmp_path, text):
    (tmp_path / "rows.csv").write_text(text, "utf-8")
    return pitwatch("predict", GOAF[0], tmp_path / "rows.csv")


def test_pairs_give_one_line_that_says_the_model_is_simulated():
    outcome = pitwatch("predict", *GOAF)
    (row,) = outcome.rows
    assert float(row["low"]) < float(row["prediction"]) < float(row["high"])
    assert (row["in_range"], row["model_provenance"]) == ("true", "simulated")
    assert "simulated data" in outcome.err


@pytest.mark.parametrize(
    "text",
    [
        "ch4,CO2,O2,Distance\n1,0.5,12,60\n",
        "距工作面距离（m）,氧气,二氧化碳,甲烷\n60,12,0.5,1\n",
        "distance (km);o2 (%);co2 (ppm);ch4_pct\n0,06;12,0;5000;1,0\n",
    ],
)
def test_order_language_and_units_do_not_change_the_prediction(tmp_path, text):
    (row,) = predict_table(tmp_path, text).rows
    assert float(row["prediction"]) == figures(*GOAF)["prediction"]


def test_a_pair_may_state_its_unit():
    assert figures(*GOAF[:-1], "ch4(ppm)=10000")["prediction"] == figures(*GOAF)["prediction"]


def test_every_row_keeps_its_line_and_its_other_columns(tmp_path):
    outcome = predict_table(
        tmp_path,
        "note,distance,o2,co2,ch4,low\n=1+1,60,12,0.5,1,a\nb,60,,0.5,1,b\nc,900,12,0.5,1,c\n",
    )
    assert [(r["note"], r["given_low"], r["in_range"]) for r in outcome.rows] == [
        ("'=1+1", "a", "true"),
        ("b", "b", "false"),
        ("c", "c", "false"),
    ]
    assert [bool(row["prediction"]) for row in outcome.rows] == [True, False, True]
    assert 'line 3, column "o2": the cell is empty' in outcome.err
    assert '"distance" is outside the trained range' in outcome.err


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("distance,o2,co2,ch4\n60,12,0.5,1\n60,twelve,0.5,1\n", 'line 3, column "o2"'),
        ("distanse,o2,co2,ch4\n60,12,0.5,1\n", 'if "distanse" is that column'),
        ("distance (kPa),o2,co2,ch4\n60,12,0.5,1\n", "cannot be converted"),
    ],
)
def test_a_mistake_in_a_table_is_named(tmp_path, text, said):
    outcome = predict_table(tmp_path, text)
    assert (outcome.status, outcome.out) == (1, "")
    assert said in outcome.err


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ([], '"ch4 (%)" once'),
        (["ch4=1", "CH4=2"], "ch4"),
        (["ch5=1"], 'did you mean "ch4"'),
        (["ch4=nan"], "not a number"),
        (["ch4"], "not name=value"),
        (["ch4(m)=1"], "cannot be converted"),
        (["ch4=1", "--trough"], "leave out --trough"),
    ],
)
def test_a_mistake_in_the_pairs_is_named(words, said):
    outcome = pitwatch("predict", *GOAF[:-1], *words)
    assert (outcome.status, outcome.out) == (1, "")
    assert said in outcome.err


def test_the_trough_follows_from_the_coefficient():
    row = figures("shipped:subsidence", *PANEL.split(), "--trough", "--tan-beta", 2.5)
    greatest, radius = row["prediction"] * 3000 * math.cos(math.radians(10)), 400 / 2.5
    assert row["subsidence_mm"] == pytest.approx(greatest)
    assert row["tilt_mm_m"] == pytest.approx(greatest / radius)
    assert row["curvature_mm_m2"] == pytest.approx(1.52 * greatest / radius**2, rel=1e-3)
    assert row["strain_mm_m"] == pytest.approx(1.52 * 0.3 * greatest / radius, rel=1e-3)


def test_the_margin_is_negative_for_a_support_that_is_too_weak():
    row = figures("shipped:support-resistance", *FACE.split(), "--rated", 2000)
    assert row["margin_kn"] == pytest.approx(2000 - row["prediction"])
    assert row["margin_at_high_kn"] < row["margin_kn"] < 0


def test_the_sources_add_up_and_a_feature_may_be_a_word():
    row = figures("shipped:gas-emission", *SEAM.split(), "fault=yes")
    sources = ("mined_seam_emission", "adjacent_emission", "goaf_emission")
    assert sum(row[f"predicted_{name}"] for name in sources) == pytest.approx(row["prediction"])
    assert sum(row[f"{name}_pct"] for name in sources) == pytest.approx(100)
    assert row == figures("shipped:gas-emission", *SEAM.split(), "fault=1.0")
    absent = [
        figures("shipped:gas-emission", *SEAM.split(), f"fault={w}") for w in ("0", "0.50", "无")
    ]
    assert absent[0] == absent[1] == absent[2] != row


def test_predict_imports_no_training_package():
    script = (
        "import sys; from pitwatch.cli.main import main; assert main() == 0; "
        "assert not {'torch', 'sklearn', 'scipy', 'onnx', 'pitwatch_training'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, "predict", *GOAF], check=True)


def test_the_rows_are_never_written_over(tmp_path):
    (path := tmp_path / "rows.csv").write_text(text := "distance,o2,co2,ch4\n60,12,0.5,1\n")
    assert pitwatch("predict", GOAF[0], path, "--out", path).status == 1
    assert path.read_text() == text
