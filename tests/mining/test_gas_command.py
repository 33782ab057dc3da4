import csv
import io
import sys

import pytest
from pytest import approx

from pitwatch.cli.main import main

HEADER = "place,o2_pct,n2_pct,co2_pct,ch4_pct,co_ppm,h2_ppm\n"


@pytest.fixture
def gas(tmp_path, monkeypatch, capsys):
    def run(text, *options):
        (tmp_path / "samples.csv").write_text(text, encoding="utf-8")
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", ["pitwatch", "gas", "samples.csv", *options])
        status = main()
        out, err = capsys.readouterr()
        return status, list(csv.DictReader(io.StringIO(out))), err

    return run


def test_indices_are_added_and_are_empty_where_they_cannot_be_computed(gas):
    status, (heating, fresh, seal), err = gas(
        HEADER + "a,17.5,79.48,1.2,1.8,150,50\nb,20.8,79.1,0.04,0,5,\n=c,18,,0.5,9,,\n"
    )
    assert (status, err) == (0, "")
    assert float(heating["graham"]) == approx(0.4211, abs=5e-5)
    assert float(heating["air_free_co_ppm"]) == approx(915.3, abs=0.05)
    assert (fresh["graham"], fresh["explosibility"]) == ("", "lean")
    assert "deficiency" in fresh["gas_notes"]
    assert (seal["place"], seal["graham"], seal["explosibility"]) == ("'=c", "", "explosive")


def test_other_names_units_and_decimal_marks(gas):
    _, (row,), _ = gas(
        "氧气;Carbon dioxide (%);CH4 [ppm];CO (%);Airflow (m3/min)\n17,5;1,2;18000;0,015;2700\n"
    )
    assert row["氧气"] == "17.5"
    assert float(row["graham"]) == approx(0.421, abs=5e-4)
    assert float(row["co_make_l_min"]) == approx(405)


def test_argon_free_nitrogen(gas):
    _, (row,), _ = gas("o2_pct,n2_pct\n20.95,78.08\n", "--argon-free")
    assert float(row["o2_deficiency_pct"]) == approx(0, abs=0.03)


def test_a_sentinel_empties_its_own_row_only(gas):
    status, rows, err = gas(HEADER + "a,18,,0.5,-9999,3,0\nb,18,,0.5,9,-1,0\n")
    assert [row["explosibility"] for row in rows] == ["", "explosive"]
    assert status == 0
    assert "line 2: CH4 of -9999 % is impossible" in err


def test_a_value_below_the_detection_limit_stays_as_written(gas):
    _, rows, _ = gas("o2_pct;co_ppm\n18,5;<0,5\n18,5;1,5\n", "--below-limit", "half")
    assert [row["co_ppm"] for row in rows] == ["<0,5", "1.5"]


def test_the_laboratorys_own_index_is_kept(gas):
    _, (row,), _ = gas("o2_pct,n2_pct,co_ppm,graham\n15.2,70.4,100,0.29\n")
    assert (row["graham (input)"], row["graham"]) == ("0.29", "0.289352")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("O2,CO\n18,12\n", [], 'rename the column "CO (ppm)" or "CO (%)"'),
        ("ch4_pct,co_ppm\n1,12\n", [], 'no column "o2_pct"'),
        (HEADER + "a,18,80,low,1,2,3\n", [], 'line 2, column "co2_pct"'),
        (HEADER + "a,18,80,1,1,2,3\n", ["--out", "samples.csv"], "another name"),
    ],
)
def test_mistakes(gas, text, options, message):
    status, rows, err = gas(text, *options)
    assert (status, rows) == (1, [])
    assert message in err
