import argparse
import re

import numpy as np
import pytest

from pitwatch.cli.file_options import add_file_options, file_options
from pitwatch.errors import UserError
from pitwatch.inputs import tables
from pitwatch.inputs.columns import column_from
from pitwatch.inputs.options import FileOptions
from pitwatch.inputs.tables import read_table


@pytest.mark.parametrize(
    ("header", "name", "unit"),
    [
        ("o2 [%]", "o2", "%"),
        ("O2 （%）", "o2", "%"),
        ("O2%", "o2", "%"),
        ("o2_pct", "o2", "%"),
        ("O2 vol%", "o2", "%"),
        ("o2_vol_pct", "o2", "%"),
        ("Co Ppm", "co", "ppm"),
        ("温度/℃", "温度", "°C"),
        ("Air temp, deg C", "air_temp", "°C"),
        ("flow_m3_min", "flow", "m3/min"),
        ("gas/(m³/t)", "gas", "m3/t"),
        ("tilt_mm_m", "tilt", "mm/m"),
        ("CO (mg/m3)", "co", "mg/m3"),
        ("ratio [-]", "ratio", None),
        ("fly_ash", "fly_ash", None),
        ("N", "n", None),
    ],
)
def test_a_header_gives_a_name_and_a_unit(header, name, unit):
    assert column_from(0, header)[1:] == (header, name, unit)


def test_columns_are_found_by_any_alias_and_converted(save):
    table = read_table(save("Lab\n\nSample,Oxygen (%),CO [%]\nA,20.9,0.0024\n\nB,18,\n"))
    assert table.lines == [4, 6]
    assert table.cells(table.require("sample")) == ["A", "B"]
    assert table.numbers(table.require("o2", "OXYGEN"), "%").tolist() == [20.9, 18]
    assert table.find("co_ppm") is None
    co = table.require("co_pct")
    np.testing.assert_equal(table.numbers(co, "ppm", allow_empty=True), [24, np.nan])
    with pytest.raises(UserError, match=r'line 6, column "CO \[%\]": the cell is empty'):
        table.numbers(co)
    with pytest.raises(UserError, match='"%" cannot be converted to "m"'):
        table.numbers(co, "m", allow_empty=True)
    with pytest.raises(UserError, match='did you mean "Sample"'):
        table.require("sampel")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["0,42", "1,234"], [0.42, 1.234]),
        (["0.42", "1,234"], [0.42, 1234]),
        (["0,42", "1.234"], [0.42, 1234]),
        (["1.234,5", "1\xa0234,5", "1.234.567"], [1234.5, 1234.5, 1234567]),
        (["0.42", "1.234", "1,5e-3"], None),
        (["−2", "１２", ".5", "1E3"], [-2, 12, 0.5, 1000]),
    ],
)
def test_numbers_go_by_the_decimal_mark_that_the_file_shows(save, cells, expected):
    table = read_table(save("a;b\n" + "".join(f"1;{cell}\n" for cell in cells)))
    if expected:
        assert table.numbers(table.columns[1]).tolist() == expected
    else:
        with pytest.raises(UserError, match=r"line 3.*--decimal"):
            table.numbers(table.columns[1])


@pytest.mark.parametrize("cell", ["n/a", "NaN", "inf", "1_0", "1,2,3", "1 2", "5F", "1e999"])
def test_text_among_numbers_is_an_error_wherever_it_stands(save, cell):
    for rows, line in ((f"{cell};{cell}\n1;2\n", 2), (f"1;2\n{cell};{cell}\n", 3)):
        table = read_table(save("a;b\n" + rows))
        with pytest.raises(UserError, match=rf'line {line}, column "b": "{re.escape(cell)}" is'):
            table.numbers(table.columns[1], allow_empty=True)


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("id,unit\nT1,%\nT2,ppm\n", [("T1", "%"), ("T2", "ppm")]),
        ("id,unit,limit\nT1,%,\nT2,ppm,24\n", [("T1", "%", ""), ("T2", "ppm", "24")]),
        ("id,o2\nA,\nB,1\nC,\n", [("A", ""), ("B", "1"), ("C", "")]),
        ("id,o2\nA,-\nB,1\n", [("A", "-"), ("B", "1")]),
        ("id,o2,co\nA,lost,lost\nB,1,2\n", [("A", "lost", "lost"), ("B", "1", "2")]),
        ("id,o2\nA,1\nid,o2\nA,1\n", [("A", "1"), ("A", "1")]),
        ("o2\nlost\n2\n", [("lost",), ("2",)]),
        ("Mine:,Foo\nid,o2\nC,1\n", [("C", "1")]),
        ("Report\nm,K\n1,2\n", [("1", "2")]),
        ('id,o2\n"a\nb, c",1\n', [("a\nb, c", "1")]),
        ("sep=;\nid;o2;\nA;1;\n", [("A", "1")]),
    ],
)
def test_no_row_is_taken_for_a_header_or_a_footer(save, text, rows):
    assert list(read_table(save(text)).rows()) == rows


def test_totals_are_left_out_with_a_warning(save):
    warnings = []
    table = read_table(save("id,o2\nMax,1\nB,2\nTotal,3\nBy: Li\n"), warn=warnings.append)
    assert table.lines == [2, 3]
    assert len(warnings) == 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,2\n3,4\n", "no header"),
        ("1.5\n2.5\n", "no header"),
        ("A,1\nB,2\n", "no header"),
        ("1,n/a,3\n4,5,6\n", "no header"),
        ("", "empty"),
        ("a,b\n", "no rows"),
        ("a,b\n1,2\nb,a\n3,4\n", "a different header"),
    ],
)
def test_a_file_that_is_no_table_is_refused(save, text, cause):
    with pytest.raises(UserError, match=cause):
        read_table(save(text))


def test_two_columns_for_one_name_are_refused(save):
    with pytest.raises(UserError, match='"co_ppm", "co_pct" could each be "co"'):
        read_table(save("co_ppm,co_pct\n1,2\n")).find("co")


def test_a_table_past_the_limit_is_refused(save, monkeypatch):
    monkeypatch.setattr(tables, "MAX_ROWS", 2)
    with pytest.raises(UserError, match="split it"):
        read_table(save("a\n1\n2\n3\n"))


@pytest.mark.parametrize(
    ("encoding", "header"),
    [
        ("gbk", "时间,温度/℃"),
        ("gbk", "埋深,煤厚"),
        ("cp1250", "Stężenie,Wartość"),
        ("cp1250", "Czas,T [°C]"),
        ("cp1251", "Время,T1"),
        ("cp1252", "Höhe,flow (m³/min)"),
        ("utf-8", "Bië,T (°C)"),
        ("utf-8-sig", "时间,T1"),
        ("utf-16", "时间,T1"),
        ("utf-16-le", "time,T1"),
        ("utf-16-be", "time,T1"),
    ],
)
def test_a_short_header_is_enough_to_tell_the_encoding(save, encoding, header):
    table = read_table(save(f"{header}\r\n1,2\r\n", encoding=encoding))
    assert ",".join(column.header for column in table.columns) == header


def test_the_command_line_gives_the_options(save):
    parser = argparse.ArgumentParser()
    add_file_options(parser)
    assert file_options(parser.parse_args([])) == FileOptions()
    words = [
        "--decimal",
        "comma",
        "--separator",
        "tab",
        "--header-row",
        "2",
        "--encoding",
        "koi8-r",
    ]
    options = file_options(parser.parse_args(words))
    table = read_table(save("a\tb\nСО\t2\n1,234\t1\n", encoding="koi8-r"), options)
    assert table.numbers(table.require("СО")).tolist() == [1.234]
    for wrong in (["--encoding", "zip"], ["--log-timezone", "Mars"], ["--separator", "ab"]):
        with pytest.raises(SystemExit):
            parser.parse_args(wrong)


@pytest.mark.parametrize(("rule", "share"), [("zero", 0), ("half", 0.5), ("limit", 1)])
def test_a_value_below_the_detection_limit_counts_as_the_user_says(save, rule, share):
    path = save("bag;co_ppm\nA;<1\nB;＜ 0,5\nC;12\nD;<0,002 %\n")
    table = read_table(path, FileOptions(below_limit=rule))
    co = table.require("co")
    assert table.numbers(co, "ppm").tolist() == [share, 0.5 * share, 12, 20 * share]


@pytest.mark.parametrize(("cell", "cause"), [("<1", "--below-limit"), (">500", "over the instr")])
def test_a_bound_is_never_taken_for_a_value_unasked(save, cell, cause):
    table = read_table(save(f"bag,co_ppm,note\nA,3,\nB,{cell},\n"))
    with pytest.raises(UserError, match=f"line 3.*{cause}"):
        table.numbers(table.require("co"))
    with pytest.raises(UserError, match="is a comparison"):
        table.as_written(table.require("co"), allow_empty=True)
