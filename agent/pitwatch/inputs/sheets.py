"""A user's file as named columns and blocks of rows, with titles and empty rows left behind."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pitwatch.errors import UserError, suggest
from pitwatch.inputs.cells import is_data, kind_of, listed, quoted
from pitwatch.inputs.columns import Column, ColumnIndex, column_from, normalised
from pitwatch.inputs.header_row import TopRows
from pitwatch.inputs.options import FileOptions
from pitwatch.inputs.text_files import FIRST_ROWS, Cells, TextFile

if TYPE_CHECKING:
    from pitwatch.inputs.workbooks import Workbook

MAX_COLUMNS = 16_384
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


class Block(NamedTuple):
    lines: NDArray[np.int64]
    cells: NDArray[np.object_]  # of str: a row for each line, a column for each of the sheet's
    share_read: float


class CellError(Exception):
    """Something is wrong with one cell of those given; the caller knows where it stands."""

    def __init__(self, position: int, problem: str) -> None:
        super().__init__(problem)
        self.position = position


class Sheet:
    def __init__(self, path: Path, options: FileOptions) -> None:
        self.path = path
        self._source = _open(path, options)
        self.separator = self._source.separator  # None for a workbook
        lines, rows = self._first_rows(options.header_row or 0)
        top = TopRows(rows)
        at = self._header_index(lines, top, options.header_row)
        header = [cell.strip() for cell in rows[at]]
        if at and options.header_row is None and sum(map(bool, rows[at - 1])) > 1:
            # In a header of two rows, a name that spans both stands in the upper one.
            above = chain(rows[at - 1], [""] * len(header))
            header = [name or upper.strip() for name, upper in zip(header, above, strict=False)]
        units: Sequence[str] = ()
        if at + 1 < len(rows) and top.holds_units(at + 1):
            at += 1
            units = rows[at]
        self.columns = [
            column_from(position, name, units[position] if position < len(units) else "")
            for position, name in enumerate(header)
        ]
        self.index = ColumnIndex(self.columns)
        self.first_rows = [self._fitted(row) for row in rows[at + 1 :]]
        self._last_header_line = lines[at]
        self._top_rows = set(map(_fingerprint, rows[: at + 1]))
        self._headers = {normalised(name) for name in header if kind_of(name) == "word"}
        self._named_width = max((c.position + 1 for c in self.columns if c.header), default=0)

    def blocks(self) -> Iterator[Block]:
        """The rows under the header. Each call starts again from the top."""
        for numbers, rows, share_read in self._source.rows():
            lines = (
                np.arange(numbers.start, numbers.stop)
                if isinstance(numbers, range)
                else np.array(numbers)
            )
            above = int(np.searchsorted(lines, self._last_header_line, "right"))
            lines, rows = lines[above:], rows[above:]
            cells = self._as_matrix(lines, rows)
            empty = np.arange(len(lines))
            for column in cells.T:
                if not len(empty := empty[~column[empty].astype(bool)]):
                    break
            if len(empty):
                lines, cells = np.delete(lines, empty), np.delete(cells, empty, axis=0)
            if len(lines):
                yield Block(lines, cells, share_read)

    def find(self, *aliases: str) -> Column | None:
        """The column called by the first alias that fits one, in any letter case or spacing."""
        for alias in aliases:
            found = self.index.called(alias)
            if len(found) > 1:
                raise UserError(
                    f"{self.path}: the columns {listed([c.header for c in found])} could each be "
                    f"{quoted(alias)}; remove or rename all but one"
                )
            if found:
                return found[0]
        return None

    def require(self, *aliases: str) -> Column:
        if column := self.find(*aliases):
            return column
        remedy = suggest(aliases[0], (quoted(c.header)[1:-1] for c in self.columns if c.header))
        raise UserError(f"{self.path}: there is no column {quoted(aliases[0])}; {remedy}")

    def place(self, line: int, column: Column | None = None) -> str:
        place = f"{self.path}, {self._source.row_word} {line}"
        return f"{place}, column {quoted(column.header)}" if column else place

    def repeats_the_top(self, line: int, row: Sequence[str]) -> bool:
        """Whether this is the title or header again, as on each page of an export."""
        if _fingerprint(row) in self._top_rows:
            return True
        names = sum(normalised(cell) in self._headers for cell in row)
        if names > 1 or (names and normalised(row[0]) == self.columns[0].name and any(row[1:])):
            raise UserError(
                f"{self.place(line)}: a different header starts here; "
                "put each table in a file of its own"
            )
        return False

    def _first_rows(self, past_line: int) -> tuple[list[int], list[list[str]]]:
        lines: list[int] = []
        rows: list[list[str]] = []
        for block in self._source.rows():
            for line, row in zip(block.lines, block.cells, strict=True):
                if len(row) > MAX_COLUMNS:
                    raise UserError(
                        f"{self.place(line)}: more than {MAX_COLUMNS:,} columns; split the file"
                    )
                if any(map(str.strip, row)) and not re.match(r"sep=.?$", row[0]):
                    lines.append(line)
                    rows.append(list(row))
                if line > past_line and len(rows) >= (FIRST_ROWS if len(row) < 200 else 40):
                    return lines, rows
        if not rows:
            raise UserError(f"{self.path}: the file is empty; it needs a header and rows")
        return lines, rows

    def _header_index(self, lines: list[int], top: TopRows, chosen: int | None) -> int:
        if chosen is not None:
            if chosen not in lines:
                raise UserError(f"{self.place(chosen)}: is empty; correct --header-row")
            return lines.index(chosen)
        at = top.header()
        if at is None:
            raise UserError(
                f"{self.path}: there is no header above the data; add a first row that names "
                "the columns, or point to it with --header-row"
            )
        return at

    def _fitted(self, row: list[str]) -> list[str]:
        width = len(self.columns)
        return row[:width] + [""] * (width - len(row))

    def _as_matrix(self, lines: NDArray[np.int64], rows: Cells) -> NDArray[np.object_]:
        width = len(self.columns)
        if not isinstance(rows, list):
            if rows.shape[1] >= width and not rows[:, self._named_width :].astype(bool).any():
                return rows[:, :width]
            rows = list(rows.tolist())
        if self._named_width != width or set(map(len, rows)) != {width}:
            self._refuse_spilt_cells(lines, rows)
            rows = [row if len(row) == width else self._fitted(row) for row in rows]
        return np.fromiter(chain.from_iterable(rows), object, len(rows) * width).reshape(-1, width)

    def _refuse_spilt_cells(self, lines: NDArray[np.int64], rows: list[list[str]]) -> None:
        """An unquoted "0,42" between commas is two cells, and shifts all that follow it."""
        width, named = len(self.columns), self._named_width
        for index, row in enumerate(rows):
            if not any(row[named:]) or not any(map(is_data, row)):
                continue
            unnamed_number = self.separator == "," and any(map(is_data, row[named:]))
            if unnamed_number or any(map(str.strip, row[width:])):
                raise UserError(
                    f"{self.place(lines[index])}: has more cells than the header has names; "
                    "name every column, put quotes around a cell that holds "
                    f"{quoted(self.separator or '')}, or give the right --separator"
                )


def _open(path: Path, options: FileOptions) -> "TextFile | Workbook":
    try:
        if path.exists() and not path.is_file():
            raise UserError(f"{path}: is a folder or a pipe; name a CSV or Excel file")
        with path.open("rb") as stream:
            signature = stream.read(4)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}; check the file's name and folder") from None
    if signature in _WORKBOOK_SIGNATURES:
        from pitwatch.inputs.workbooks import Workbook

        return Workbook(path, options)
    return TextFile(path, options)


def _fingerprint(row: Sequence[str]) -> str:
    return "\n".join(map(normalised, row)).rstrip()
