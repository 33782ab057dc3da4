"""The rows of one sheet of a workbook, as text."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from pitwatch.errors import UserError
from pitwatch.inputs.cells import is_data, listed, quoted
from pitwatch.inputs.options import FileOptions
from pitwatch.inputs.text_files import CELLS_AT_ONCE, FIRST_ROWS, Rows


class Workbook:
    row_word = "row"
    separator = None

    def __init__(self, path: Path, options: FileOptions) -> None:
        try:
            with path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
                self._sheet = book.get_sheet_by_name(_sheet_name(path, book, options.sheet))
        except CalamineError as error:
            raise UserError(
                f"{path}: cannot be read as a workbook ({error}); save it again as .xlsx or CSV"
            ) from None

    def rows(self) -> Iterator[Rows]:
        values = self._sheet.to_python(skip_empty_area=False, preserve_errors=True)
        count = max(FIRST_ROWS, CELLS_AT_ONCE // max(1, self._sheet.width))
        for start in range(0, len(values), count):
            cells = [list(map(_text, row)) for row in values[start : start + count]]
            end = start + len(cells)
            yield Rows(range(start + 1, end + 1), cells, end / len(values))


def _text(value: object) -> str:
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 1e19 else repr(value)
    if isinstance(value, datetime):
        return value.isoformat(" ")
    return str(getattr(value, "value", value))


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
        ranks = {name: _likeness_to_a_table(book, name) for name in shown}
        shown = [name for name in shown if ranks[name] == max(ranks.values())]
    if len(shown) != 1:
        raise UserError(
            f"{path}: the table could be on any of the sheets {listed(shown or names)}; "
            "choose one with --sheet"
        )
    return shown[0]


def _likeness_to_a_table(book: CalamineWorkbook, name: str) -> int:
    """2 for rows of figures, 1 for notes with a figure here and there, 0 for text, -1 if empty."""
    rows = book.get_sheet_by_name(name).to_python(nrows=FIRST_ROWS)
    return min(2, max((sum(is_data(_text(value)) for value in row) for row in rows), default=-1))
