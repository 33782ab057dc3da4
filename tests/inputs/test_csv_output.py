import csv
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pitwatch.csv_output import write_csv
from pitwatch.errors import UserError


def test_formulas_become_text_and_numbers_stay_numbers(capsys):
    texts = ["=1+1", "-2+3", " @x", "+cmd|x", "a\r=1", "\x1b[2J"]
    numbers = ["-2.5", -3, np.float64(-1e-7), np.int64(4), None, math.nan, np.float32("nan"), True]
    write_csv(["=name"], [texts, numbers])
    assert capsys.readouterr().out == (
        "'=name\n'=1+1,'-2+3,' @x,'+cmd|x,\"a\n=1\",\ufffd[2J\n-2.5,-3,-1e-07,4,,,,true\n"
    )


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(st.floats(allow_nan=False), min_size=1))
def test_floats_read_back_exactly(save, numbers):
    path = save("", "out.csv")
    write_csv(["x"], [numbers], path)
    assert list(map(float, list(csv.reader(path.read_text().splitlines()))[1])) == numbers


def test_a_failure_leaves_the_old_file_alone(tmp_path):
    def rows():
        yield [1]
        raise UserError("bad row")

    (out := tmp_path / "out.csv").write_text("old")
    with pytest.raises(UserError, match="bad row"):
        write_csv(["a"], rows(), out)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(UserError, match=r"out\.csv: cannot be written"):
        write_csv(["a"], [], tmp_path / "nowhere" / "out.csv")
