"""The rows of one sheet of a workbook, as text."""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from pitwatch.errors import UserError
from pitwatch.inputs.cells import StoredNumber, is_data, listed, quoted
from pitwatch.inputs.options import FileOptions
from pitwatch.inputs.text_files import FIRST_ROWS, Rows
from pitwatch.inputs.workbook_checks import check_xlsx, is_xlsx, percent_cells

_CELLS_AT_ONCE = 50_000


class Workbook:
    row_word = "row"
    separator = None

    def __init__(self, path: Path, options: FileOptions) -> None:
        try:
            if is_xlsx(path):
                check_xlsx(path)
            with path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
                sheet = _load(path, book, _sheet_name(path, book, options.sheet))
            values = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            for row, column in percent_cells(path, sheet.name):
                with suppress(IndexError):  # a formatted cell beyond the last value
                    if isinstance(share := values[row][column], float | int):
                        values[row][column] = StoredNumber(f"{share * 100:.15g}%")
        except (
            CalamineError,
            BadZipFile,
            ParseError,
            LookupError,
            ValueError,
            zlib.error,
        ) as error:
            raise UserError(
                f"{path}: cannot be read as a workbook ({error}); save it again as .xlsx or CSV"
            ) from None
        self._cells = [list(map(_text, row)) for row in values]
        # A time or an id is often merged down over the rows that share it.
        for (top, left), (bottom, right) in sheet.merged_cell_ranges:
            if left == right < (len(values[0]) if values else 0):
                for cells in self._cells[top + 1 : bottom + 1]:
                    cells[left] = self._cells[top][left]

    def rows(self) -> Iterator[Rows]:
        total = len(self._cells)
        count = max(16, _CELLS_AT_ONCE // max([1, *map(len, self._cells[:1])]))
        for start in range(0, total, count):
            end = min(total, start + count)
            yield Rows(range(start + 1, end + 1), self._cells[start:end], end / total)


def _text(value: object) -> str:
    if isinstance(value, float):
        whole = value.is_integer() and abs(value) < 1e19
        return StoredNumber(int(value) if whole else value)
    if isinstance(value, datetime):
        return value.isoformat(" ")
    if isinstance(value, StoredNumber):
        return value
    return value.value if isinstance(value, CellError) else str(value)


def _load(path: Path, book: CalamineWorkbook, name: str) -> CalamineSheet:
    if is_xlsx(path):
        check_xlsx(path, name)
    return book.get_sheet_by_name(name, load_merged_cells=True)


def _sheet_name(path: Path, book: CalamineWorkbook, wanted: str | None) -> str:
    names = book.sheet_names
    if wanted is not None:
        choices = {str(number): name for number, name in enumerate(names, 1)}
        choices |= {name.casefold(): name for name in names}
        if wanted.casefold() not in choices:
            raise UserError(f"{path}: no sheet is called {quoted(wanted)}; it has {listed(names)}")
        return choices[wanted.casefold()]
    shown = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    if len(shown) > 1:
        ranks = {name: _likeness_to_a_table(_load(path, book, name)) for name in shown}
        shown = [name for name in shown if ranks[name] == max(ranks.values())]
    if len(shown) != 1:
        raise UserError(
            f"{path}: the table could be on any of the sheets {listed(shown or names)}; "
            "choose one with --sheet"
        )
    return shown[0]


def _likeness_to_a_table(sheet: CalamineSheet) -> int:
    """2 for rows of figures, 1 for notes with a figure here and there, 0 for text, -1 if empty."""
    rows = sheet.to_python(nrows=FIRST_ROWS)
    return min(2, max((sum(is_data(_text(value)) for value in row) for row in rows), default=-1))
