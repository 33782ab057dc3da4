"""What the workbook library does not tell: which cells are percentages, and a sheet's extent.

Someone who types 1.5% of methane into a spreadsheet stores 0.015, and the library gives only that
number. Read as it is, it would pass for a safe 0.015 %.
"""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, fromstring, iterparse
from zipfile import ZipFile, is_zipfile

from pitwatch.errors import UserError
from pitwatch.inputs.cells import quoted

MAX_UNPACKED_BYTES = 500_000_000
MAX_SHEET_CELLS = 20_000_000
_BUILT_IN_PERCENT_FORMATS = {"9", "10"}
_LITERAL_TEXT = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')


def is_xlsx(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(2) == b"PK" and is_zipfile(stream)


def check_xlsx(path: Path, sheet: str | None = None) -> None:
    """Refuse an archive that is no .xlsx workbook, or a sheet too large to load."""
    with ZipFile(path) as book:
        if "xl/workbook.xml" not in book.namelist():
            raise UserError(f"{path}: is not an .xlsx or .xls workbook; save it as .xlsx or CSV")
        if sum(part.file_size for part in book.infolist()) > MAX_UNPACKED_BYTES:
            raise UserError(
                f"{path}: unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB; save it as CSV"
            )
        # The library sets memory aside for every cell up to the farthest, filled or not.
        if sheet is not None and _extent(book, sheet) > MAX_SHEET_CELLS:
            raise UserError(
                f"{path}: the sheet {quoted(sheet)} spans over {MAX_SHEET_CELLS:,} cells; "
                "delete any stray cell far from the table, or save it as CSV"
            )


def percent_cells(path: Path, sheet: str) -> Iterator[tuple[int, int]]:
    """The row and column of each, counted from 0."""
    if not is_xlsx(path):
        yield from _xls_percent_cells(path, sheet)
        return
    with ZipFile(path) as book:
        if "xl/styles.xml" in book.namelist() and (styles := _percent_styles(book)):
            for row, column, cell in _filled_cells(book, sheet):
                if cell.get("s", "0") in styles:
                    yield row - 1, column - 1


def _xls_percent_cells(path: Path, name: str) -> Iterator[tuple[int, int]]:
    import xlrd

    try:
        book = xlrd.open_workbook(path, formatting_info=True, logfile=io.StringIO())
    except (xlrd.XLRDError, xlrd.compdoc.CompDocError) as error:
        raise ValueError(error) from None
    formats = {key for key, own in book.format_map.items() if _is_percent(own.format_str or "")}
    if styles := {at for at, style in enumerate(book.xf_list) if style.format_key in formats}:
        for row, cells in enumerate(book.sheet_by_name(name).get_rows()):
            yield from ((row, at) for at, cell in enumerate(cells) if cell.xf_index in styles)


def _is_percent(number_format: str) -> bool:
    return "%" in _LITERAL_TEXT.sub("", number_format)


def _percent_styles(book: ZipFile) -> set[str]:
    styles = fromstring(book.read("xl/styles.xml"))
    formats = _BUILT_IN_PERCENT_FORMATS | {
        own.get("numFmtId", "")
        for own in styles.iterfind("{*}numFmts/{*}numFmt")
        if _is_percent(own.get("formatCode", ""))
    }
    cell_styles = enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
    return {str(index) for index, style in cell_styles if style.get("numFmtId") in formats}


def _extent(book: ZipFile, sheet: str) -> int:
    with book.open(_part_holding(book, sheet)) as stream:
        stated = re.search(rb'dimension ref="\w+:([A-Z]+)(\d+)"', stream.read(4096))
    if stated and (size := _column_number(stated[1].decode()) * int(stated[2])) <= MAX_SHEET_CELLS:
        return size
    rows = columns = 0  # the stated extent includes cells that are only formatted
    for row, column, _ in _filled_cells(book, sheet):
        rows, columns = max(rows, row), max(columns, column)
    return rows * columns


def _filled_cells(book: ZipFile, sheet: str) -> Iterator[tuple[int, int, Element]]:
    with book.open(_part_holding(book, sheet)) as stream:
        row = 0
        for _, element in iterparse(stream):
            if element.tag.endswith("}row"):
                row, column = int(element.get("r", row + 1)), 0
                for cell in element:
                    column = _column_number(cell.get("r", "").rstrip("0123456789")) or column + 1
                    if len(cell):
                        yield row, column, cell
                element.clear()


def _part_holding(book: ZipFile, sheet: str) -> str:
    links = fromstring(book.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    entries = fromstring(book.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet")
    ids = {e.get("name"): value for e in entries for key, value in e.items() if key.endswith("}id")}
    target = targets[ids[sheet]]
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _column_number(letters: str) -> int:
    return sum(int(26**at) * (ord(letter) - 64) for at, letter in enumerate(reversed(letters)))
