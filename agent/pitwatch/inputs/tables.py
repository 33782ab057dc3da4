"""A small or medium table, held whole: gas samples, training rows, rows to predict."""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pitwatch.errors import UserError
from pitwatch.inputs.cells import bound_of, is_data, is_summary, kind_of, plain, quoted
from pitwatch.inputs.columns import Column
from pitwatch.inputs.numbers import NumberReader, converted
from pitwatch.inputs.options import FileOptions
from pitwatch.inputs.sheets import CellError, Sheet
from pitwatch.units import UnitError, conversion

__all__ = ["Column", "Table", "read_table"]

MAX_ROWS = 1_000_000
MAX_CELLS = 20_000_000
_DEFAULTS = FileOptions()
_MEASURED_BOUNDS = {
    "below": "is below a detection limit; say what such a value counts as, with --below-limit "
    "zero, half or limit",
    "above": "is over the instrument's range, so its value is not known; give a number, or "
    "remove the row",
}
_STATED_BOUNDS = dict.fromkeys(
    ("below", "above"),
    "is a comparison; write the number alone, in a column whose name says which limit it is",
)


class Table:
    """Rows are counted from 0. `lines[row]` is where a row stands in the file."""

    def __init__(
        self, sheet: Sheet, lines: list[int], cells: NDArray[np.object_], options: FileOptions
    ) -> None:
        self.path = sheet.path
        self.lines = lines
        self.columns = [c for c in sheet.columns if c.header or any(cells[:, c.position])]
        self._sheet = sheet
        self._cells = cells
        self._numbers = NumberReader(
            options,
            sheet.separator,
            lambda: (cells[at : at + 1000].ravel().tolist() for at in range(0, len(cells), 1000)),
        )

    def __len__(self) -> int:
        return len(self.lines)

    def find(self, *aliases: str) -> Column | None:
        """The column called by the first alias that fits one, in any letter case or spacing.

        "o2" finds `O2 (%)` and `o2_ppm`; "o2_pct" finds only the first of these.
        """
        return self._sheet.find(*aliases)

    def require(self, *aliases: str) -> Column:
        """As `find`, but a missing column is the user's mistake."""
        return self._sheet.require(*aliases)

    def cells(self, column: Column) -> list[str]:
        return list(map(str.strip, self._cells[:, column.position].tolist()))

    def rows(self) -> Iterator[tuple[str, ...]]:
        """Each row's cells as text, in the order of `columns`."""
        return zip(*map(self.cells, self.columns), strict=True)

    def place(self, row: int, column: Column | None = None) -> str:
        """The start of a message: `samples.csv, line 7, column "O2 (%)"`."""
        return self._sheet.place(self.lines[row], column)

    def numbers(
        self, column: Column, unit: str | None = None, *, allow_empty: bool = False
    ) -> NDArray[np.float64]:
        """The column in `unit`. One that states no unit is taken to be in `unit` already.

        An empty cell is NaN if `allow_empty`, and otherwise an error, as text always is.
        """
        written, cell_units = self._read(column, allow_empty, _MEASURED_BOUNDS)
        wanted = unit or column.unit or next(iter(cell_units.values()), "")
        place = f"{self.path}, column {quoted(column.header)}"
        values = _in_unit(written, column.unit or wanted, wanted, place).copy()
        for cell_unit in dict.fromkeys(cell_units.values()):
            rows = [row for row, other in cell_units.items() if other == cell_unit]
            values[rows] = _in_unit(written[rows], cell_unit, wanted, self.place(rows[0], column))
        return values

    def as_written(
        self, column: Column, *, allow_empty: bool
    ) -> tuple[NDArray[np.float64], dict[int, str]]:
        """The column's numbers, and by row the unit of each cell that states one."""
        return self._read(column, allow_empty, _STATED_BOUNDS)

    def _read(
        self, column: Column, allow_empty: bool, about_bounds: dict[str, str]
    ) -> tuple[NDArray[np.float64], dict[int, str]]:
        cells: list[str] = self._cells[:, column.position].tolist()
        try:
            written, cell_units = self._numbers.read(cells)
        except CellError as error:
            raise UserError(f"{self.place(error.position, column)}: {error}") from None
        for row in np.flatnonzero(~np.isfinite(written)).tolist():
            if cells[row].strip():
                remedy = "correct it or leave the cell empty" if allow_empty else "correct it"
                problem = about_bounds.get(bound_of(cells[row]) or "", f"is not a number; {remedy}")
                raise UserError(f"{self.place(row, column)}: {quoted(cells[row])} {problem}")
            if not allow_empty:
                raise UserError(
                    f"{self.place(row, column)}: the cell is empty; fill it in or remove the row"
                )
        return written, cell_units


def _to_stderr(message: str) -> None:
    print(message, file=sys.stderr)


def read_table(
    path: Path, options: FileOptions = _DEFAULTS, warn: Callable[[str], None] = _to_stderr
) -> Table:
    """Read a CSV, TSV or workbook. `warn` hears of any totals or footer left out."""
    sheet = Sheet(path, options)
    blocks, count = [], 0
    for block in sheet.blocks():
        blocks.append(block)
        count += len(block.lines)
        if count > MAX_ROWS or count * len(sheet.columns) > MAX_CELLS:
            raise UserError(
                f"{path}: a table may have {MAX_ROWS:,} rows and {MAX_CELLS:,} cells, "
                "and this has more; split it"
            )
    if not blocks:
        raise UserError(f"{path}: there are no rows under the header; add some")
    lines = np.concatenate([block.lines for block in blocks])
    cells = np.concatenate([block.cells for block in blocks])
    keep = _without_repeated_headers(sheet, lines, cells)
    for row in np.flatnonzero(keep)[:0:-1]:
        filled = [(at, cell) for at, cell in enumerate(cells[row]) if cell.strip()]
        if filled and not _is_footer(sheet, filled):
            break
        keep[row] = False
        if filled:
            warn(f"{sheet.place(lines[row])}: left out {quoted(filled[0][1])} as a footer")
    return Table(sheet, lines[keep].tolist(), cells[keep], options)


def _without_repeated_headers(
    sheet: Sheet, lines: NDArray[np.int64], cells: NDArray[np.object_]
) -> NDArray[np.bool_]:
    keep = np.ones(len(lines), bool)
    names = {column.header for column in sheet.columns if column.header}
    first = next((column.position for column in sheet.columns if column.header), 0)
    for row, cell in enumerate(cells[:, first].tolist()):
        if cell.strip() in names and not any(map(is_data, cells[row])):
            keep[row] = not sheet.repeats_the_top(lines[row], cells[row].tolist())
    return keep


def _is_footer(sheet: Sheet, filled: list[tuple[int, str]]) -> bool:
    """A row of totals, or a remark that cannot be a row's name, such as "Printed by: Li"."""
    position, label = filled[0]
    if is_summary(label) or label.startswith("# "):
        return True
    if len(filled) == len(sheet.columns) or any(kind_of(cell) != "word" for _, cell in filled):
        return False
    under_figures = position == 0 and any(is_data(row[0]) for row in sheet.first_rows)
    return under_figures or ":" in plain(label) or not any(map(str.isalnum, label))


def _in_unit(
    values: NDArray[np.float64], source: str, target: str, place: str
) -> NDArray[np.float64]:
    try:
        return converted(values, *conversion(source, target))
    except UnitError:
        raise UserError(
            f"{place}: {quoted(source)} cannot be converted to {quoted(target)}; "
            f"give the values in {target}"
        ) from None
