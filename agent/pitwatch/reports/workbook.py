"""A report as a spreadsheet: numbers and times as such, and users' text never as a formula."""

import io
import math
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from xlsxwriter import Workbook

from pitwatch.errors import UserError
from pitwatch.reports import document
from pitwatch.reports.document import Cell, Moment, Report, Share, Table
from pitwatch.words import Language, Words

_WIDTHS = {"word": 18, "number": 12, "time": 20, "text": 55}
_MOST_ROWS, _LONGEST_TEXT = 1_048_576, 32_767
_A4 = 9
_STYLES: dict[str, dict[str, object]] = {
    "plain": {"text_wrap": True},
    "line": {},
    "title": {"bold": True, "font_size": 14},
    "bold": {"bold": True},
    "header": {"bold": True, "bg_color": "#EEEEEE", "border": 1},
    "blank": {"border": 1},
    "time": {"num_format": "yyyy-mm-dd hh:mm:ss"},
    "duration": {"num_format": "[h]:mm:ss"},
    "share": {"num_format": "0.0%"},
}


def as_workbook(report: Report, language: Language) -> bytes:
    content = io.BytesIO()
    with Workbook(content, {"in_memory": True, "remove_timezone": True}) as book:
        writer = _Writer(book, report, language)
        writer.add_summary()
        for table in report.tables:
            writer.add_table(table)
    return content.getvalue()


class _Writer:
    def __init__(self, book: Any, report: Report, language: Language) -> None:
        self._book, self._report, self._language = book, report, language
        self._styles = {
            name: book.add_format({"valign": "top", **style}) for name, style in _STYLES.items()
        }

    def add_summary(self) -> None:
        report, sheet = self._report, self._sheet(Words("Summary", "概要"))
        sheet.set_column(0, 3, 28)
        lines: list[tuple[Sequence[Cell], str]] = [
            ([report.title], "title"),
            *(([caveat], "bold") for caveat in report.caveats),
            ([], "line"),
            *((list(pair), "line") for pair in (*report.particulars, *report.summary)),
            ([document.AUDIT_HEAD, str(report.head)], "line"),
            ([], "line"),
            ([document.SIGN_OFF, *document.SIGN_OFF_BLANKS], "header"),
            *(([who, None, None, None], "blank") for who in report.signatories),
            ([document.REMARKS, None, None, None], "blank"),
            ([], "line"),
            *(
                ([t.note.about(t.title.in_language(self._language))], "line")
                for t in report.tables
                if t.note
            ),
            ([document.ADVISORY], "line"),
        ]
        for row, (cells, style) in enumerate(lines):
            for column, cell in enumerate(cells):
                self._write(sheet, row, column, cell, style)

    def add_table(self, table: Table) -> None:
        if len(table.rows) >= _MOST_ROWS:
            raise UserError(
                f"{table.title.en}: too many rows for a sheet; ask for a shift, or HTML"
            )
        sheet = self._sheet(table.title)
        kept = [index for index, column in enumerate(table.columns) if column.holds != "trend"]
        for column, index in enumerate(kept):
            sheet.set_column(column, column, _WIDTHS[table.columns[index].holds])
            self._write(sheet, 0, column, table.columns[index].title, "header")
        for number, row in enumerate(table.rows, 1):
            for column, index in enumerate(kept):
                self._write(sheet, number, column, row.cells[index], "plain")
        sheet.freeze_panes(1, 1)
        sheet.repeat_rows(0)
        if table.rows:
            sheet.autofilter(0, 0, len(table.rows), len(kept) - 1)

    def _sheet(self, title: Words) -> Any:
        sheet = self._book.add_worksheet(title.in_language(self._language))
        sheet.set_landscape()
        sheet.set_paper(_A4)
        sheet.fit_to_pages(1, 0)
        sheet.set_footer(f"&L{self._report.period.key}  {self._report.head}&R&P / &N")
        return sheet

    def _write(self, sheet: Any, row: int, column: int, cell: Cell, style: str) -> None:
        styles = self._styles
        match cell:
            case Words():
                self._write(sheet, row, column, cell.in_language(self._language), style)
            case str() if cell:
                text = cell if len(cell) <= _LONGEST_TEXT else cell[: _LONGEST_TEXT - 1] + "…"
                sheet.write_string(row, column, text, styles[style])
            case Moment():
                sheet.write_datetime(row, column, cell.local(self._report.zone), styles["time"])
            case timedelta():
                sheet.write_number(row, column, cell / timedelta(days=1), styles["duration"])
            case Share(fraction):
                sheet.write_number(row, column, fraction, styles["share"])
            case int() | float() if math.isfinite(cell):
                sheet.write_number(row, column, cell, styles[style])
            case _:
                sheet.write_blank(row, column, None, styles[style])
