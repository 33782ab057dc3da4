from datetime import date, datetime, time

import pytest
import xlwt
from openpyxl import Workbook

from pitwatch.errors import UserError
from pitwatch.inputs.options import FileOptions
from pitwatch.inputs.tables import read_table

EIGHT = 1_773_446_400_000
MORNING = datetime.fromisoformat("2026-03-14 08:00")


@pytest.fixture
def workbook(tmp_path):
    def workbook(edit=None, **sheets):
        book = Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        if edit:
            edit(sheet)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return workbook


def test_a_log_is_found_behind_a_sheet_of_notes(read, workbook):
    rows = [[], [None, "time", "T1", 2], [None, MORNING, 1.234, "#N/A"]]
    assert read(workbook(notes=[["Exported", date(2026, 3, 15)]], data=rows)) == [
        (EIGHT, "T1", 1.234, ""),
        (EIGHT, "air", None, "#N/A"),
    ]


def test_a_date_and_a_time_cell_are_joined(read, workbook):
    rows = [["date", "time", "T1"], [MORNING.date(), time(8, 0, 1, 250_000), 1]]
    assert read(workbook(data=rows))[0][0] == EIGHT + 1250


@pytest.mark.parametrize(("shown", "value"), [("0.00%", 1.5), ("0.0%", 1.5), ('0.000"%"', 0.015)])
def test_a_percentage_is_read_as_it_is_shown(read, workbook, shown, value):
    def edit(sheet):
        sheet["B2"].number_format = sheet["D9"].number_format = shown

    path = workbook(edit, notes=[], data=[["time", "T1"], [MORNING, 0.015]])
    assert read(path)[0][2] == value
    table = read_table(path)
    assert table.numbers(table.require("T1"), "%").tolist() == [value]


def test_an_old_workbook_keeps_its_dates_and_percentages(read, tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    cells = [("time", MORNING, "yyyy-mm-dd hh:mm"), ("T1", 0.015, "0.00%"), ("CO1", 3, "General")]
    for column, (name, value, shown) in enumerate(cells):
        sheet.write(0, column, name)
        sheet.write(1, column, value, xlwt.easyxf(num_format_str=shown))
    book.save(tmp_path / "old.xls")
    assert read(tmp_path / "old.xls") == [(EIGHT, "T1", 1.5, ""), (EIGHT, "CO1", 3, "")]


def test_a_merged_time_covers_its_rows(read, workbook):
    rows = [["time", "tag", "value"], [MORNING, "T1", 1], [None, "CO1", 2]]
    path = workbook(lambda sheet: sheet.merge_cells("A2:A3"), data=rows)
    assert [reading[:2] for reading in read(path)] == [(EIGHT, "T1"), (EIGHT, "CO1")]


def test_a_stored_number_is_not_read_by_the_marks_of_typed_ones(workbook):
    table = read_table(workbook(data=[["a"], [1.234], ["0,5"], ["1.234"]]))
    assert table.numbers(table.columns[0]).tolist() == [1.234, 0.5, 1234]


def test_two_sheets_of_data_need_a_choice(workbook):
    path = workbook(march=[["a", "b"], [1, 2]], april=[["a", "b"], [3, 4]])
    with pytest.raises(UserError, match='"march", "april"; choose one with --sheet'):
        read_table(path)
    for name in ("April", "2"):
        assert list(read_table(path, FileOptions(sheet=name)).rows()) == [("3", "4")]
    with pytest.raises(UserError, match='no sheet is called "may"'):
        read_table(path, FileOptions(sheet="may"))


def test_a_stray_cell_in_the_far_corner_is_refused_before_it_fills_memory(workbook):
    path = workbook(lambda sheet: sheet.cell(1_000_000, 16_000, "x"), data=[["a"], [1]])
    with pytest.raises(UserError, match="cells"):
        read_table(path)


def test_a_damaged_or_empty_workbook_is_refused(workbook, save):
    with pytest.raises(UserError, match="workbook"):
        read_table(save(workbook(data=[["a"], [1]]).read_bytes()[:900]))
    with pytest.raises(UserError, match="empty"):
        read_table(workbook(data=[]))
