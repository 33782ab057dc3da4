"""Which cells of an .xlsx sheet are shown as percentages.

Someone who types 1.5% of methane into a spreadsheet stores 0.015, and the workbook library gives
only that number. Read as it is, it would pass for a safe 0.015 %.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, fromstring, iterparse
from zipfile import ZipFile, is_zipfile

_BUILT_IN_PERCENT_FORMATS = {"9", "10"}
_LITERAL_TEXT = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')


def percent_cells(path: Path, sheet: str) -> Iterator[tuple[int, int]]:
    """The row and column of each, counted from 0."""
    if not is_zipfile(path):
        return
    with ZipFile(path) as book:
        if "xl/styles.xml" not in book.namelist():
            return
        styles = _percent_styles(fromstring(book.read("xl/styles.xml")))
        if not styles:
            return
        with book.open(_part_holding(book, sheet)) as stream:
            row = 0
            for _, element in iterparse(stream):
                if element.tag.endswith("}row"):
                    row = int(element.get("r", row + 1))
                    yield from ((row - 1, column) for column in _columns_in(element, styles))
                    element.clear()


def _percent_styles(styles: Element) -> set[str]:
    formats = _BUILT_IN_PERCENT_FORMATS | {
        own.get("numFmtId", "")
        for own in styles.iterfind("{*}numFmts/{*}numFmt")
        if "%" in _LITERAL_TEXT.sub("", own.get("formatCode", ""))
    }
    cell_styles = enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
    return {str(index) for index, style in cell_styles if style.get("numFmtId") in formats}


def _part_holding(book: ZipFile, sheet: str) -> str:
    links = fromstring(book.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    entries = fromstring(book.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet")
    ids = {e.get("name"): value for e in entries for key, value in e.items() if key.endswith("}id")}
    target = targets[ids[sheet]]
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _columns_in(row: Element, styles: set[str]) -> Iterator[int]:
    column = 0
    for cell in row:
        letters = cell.get("r", "").rstrip("0123456789")[::-1]
        column = sum(26**at * (ord(letter) - 64) for at, letter in enumerate(letters)) or column + 1
        if cell.get("s", "0") in styles:
            yield column - 1
