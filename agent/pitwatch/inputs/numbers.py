"""Cells to numbers, with a decimal point or a decimal comma."""

import math
import re
from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pitwatch.inputs.cells import StoredNumber, plain, quoted
from pitwatch.inputs.options import FileOptions
from pitwatch.inputs.sheets import CellError
from pitwatch.units import standard_spelling

_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
_SPELLINGS = {
    mark: re.compile(
        rf"[-+]?(?:\d+|[1-9]\d{{0,2}}([{other} '’])\d{{3}}(?:\1\d{{3}})*|(?=[{mark}]\d))"
        rf"(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?"
    )
    for mark, other in (".,", ",.")
}
_BEFORE_UNIT = re.compile(r"([-+]?[\d.,' ]*\d) ?([^\d\s.,].*)")
_BELOW = re.compile(r"\s*[<≤＜]=? ?")
_SHARES = {"zero": 0.0, "half": 0.5, "limit": 1.0}
_STATES = {"true": 1.0, "false": 0.0}


class NumberReader:
    """Reads one file's numbers. "0,42" speaks for itself; "1,234" goes by the file's others."""

    def __init__(
        self,
        options: FileOptions,
        separator: str | None,
        all_cells: Callable[[], Iterable[list[str]]],
    ) -> None:
        self._chosen = {"point": ".", "comma": ",", None: None}[options.decimal]
        self._share_of_limit = _SHARES.get(options.below_limit or "")
        self._separator = separator
        self._all_cells = all_cells

    def read(self, cells: list[str]) -> tuple[NDArray[np.float64], dict[int, str]]:
        """The values, NaN where there is none, and the unit of each cell that carries one."""
        values = np.empty(len(cells))
        if self._separator is None:
            odd = [at for at, cell in enumerate(cells) if not isinstance(cell, StoredNumber)]
            units = {at: "%" for at, c in enumerate(cells) if c[-1:] == "%"}
            values[:] = [float(c.rstrip("%")) if isinstance(c, StoredNumber) else 0 for c in cells]
            for at in odd:
                units.pop(at, None)
        else:
            odd, units = self._read_usual(cells, values), {}
        if odd:
            try:
                values[odd], odd_units = self._read_each([cells[at] for at in odd])
            except CellError as error:
                raise CellError(odd[error.position], str(error)) from None
            units |= {odd[at]: unit for at, unit in odd_units.items()}
        return values, units

    def _read_usual(self, cells: list[str], into: NDArray[np.float64]) -> list[int]:
        """Read what float() can be trusted with, and return the positions of the rest."""
        joined = "\n".join(cells)
        if "," in joined and "." not in joined and self._marks == {","}:
            cells = [cell.replace(",", ".") for cell in cells]
        elif "." in joined and ("," in joined or self._mark_for(".", self._marks) != "."):
            return list(range(len(cells)))
        if "_" in joined:  # float() would take 1_0 for 10
            cells = [cell.replace("_", "?") for cell in cells]
        values: list[float] = []
        odd = []
        remaining = map(float, cells)
        while len(values) < len(cells):
            try:
                values.extend(remaining)
            except ValueError:
                odd.append(len(values))
                values.append(math.nan)
        into[:] = values
        return odd

    def _read_each(self, cells: list[str]) -> tuple[NDArray[np.float64], dict[int, str]]:
        parts = {cell: _number_and_unit(cell) for cell in dict.fromkeys(cells)}
        shares = {}
        if self._share_of_limit is not None:
            for cell in parts:
                if sign := _BELOW.match(cell):
                    parts[cell] = _number_and_unit(cell[sign.end() :])
                    shares[cell] = self._share_of_limit
        marks = set()
        if any(_EITHER_WAY.fullmatch(text) for text, _ in parts.values()):
            marks = self._marks if self._chosen else self._marks | self._marks_in(parts)
        values = {}
        for cell, (text, _) in parts.items():
            either = _EITHER_WAY.fullmatch(text)
            candidates = self._mark_for(either[1], marks) if either else ".,"
            if not candidates:
                raise CellError(
                    cells.index(cell),
                    f"{quoted(cell)} could hold a decimal mark or a thousands separator; "
                    "say which the decimal mark is with --decimal point or --decimal comma",
                )
            values[cell] = _value(text, candidates) * shares.get(cell, 1)
        units = {}
        if any(unit for _, unit in parts.values()):
            units = {at: unit for at, cell in enumerate(cells) if (unit := parts[cell][1])}
        return np.fromiter(map(values.__getitem__, cells), float, len(cells)), units

    def _mark_for(self, written: str, marks: set[str]) -> str | None:
        """The decimal mark to read "1.234" or "1,234" with."""
        if written == "." and marks == {","} and self._separator == "," and not self._chosen:
            return None  # between commas, a decimal comma is likelier a slip than the rule
        if len(marks) == 1:
            return next(iter(marks))
        # Semicolons come from the locales that put points between thousands.
        return "." if written == "." and not marks and self._separator != ";" else None

    @cached_property
    def _marks(self) -> set[str]:
        """The decimal marks that the file shows, in the first block that shows any."""
        if self._chosen:
            return {self._chosen}
        return next(filter(None, map(self._marks_in, self._all_cells())), set())

    def _marks_in(self, cells: Iterable[str]) -> set[str]:
        """The decimal marks shown by the cells that can be read in one way only."""
        marks = set()
        for cell in {cell for cell in cells if not isinstance(cell, StoredNumber)}:
            if "," in cell or ("." in cell and "." not in marks):
                text, _ = _number_and_unit(cell)
                fitting = [mark for mark, form in _SPELLINGS.items() if form.fullmatch(text)]
                if len(fitting) == 1:
                    marks.add(fitting[0])
                if len(marks) == 2:
                    break
        return marks


def converted(
    values: NDArray[np.float64],
    scale: float | NDArray[np.float64],
    offset: float | NDArray[np.float64],
) -> NDArray[np.float64]:
    """Rounded to 14 digits, so that 0.0024 % is 24 ppm and not 23.999999999999996."""
    unchanged = (np.asarray(scale) == 1) & (np.asarray(offset) == 0)
    if unchanged.all():
        return values
    with np.errstate(all="ignore"):
        result = values * scale + offset
        size = np.maximum(np.abs(result), np.abs(offset))
        digits = 13 - np.floor(np.log10(size))
        rounded = np.round(result * 10**digits) / 10**digits
    return np.where(unchanged, values, np.where((digits >= 0) & (digits <= 22), rounded, result))


def _number_and_unit(cell: str) -> tuple[str, str | None]:
    text = plain(cell).replace("−", "-")
    if len(text) < 60 and (parts := _BEFORE_UNIT.fullmatch(text)):
        # One letter after a number is more often a logger's flag than a unit: F for fault.
        unit = standard_spelling(parts[2]) if parts[2] not in ("F", "f", "K", "k", "N") else None
        if unit:
            return parts[1], unit
    return text, None


def _value(text: str, marks: str) -> float:
    for mark in marks:
        if spelling := _SPELLINGS[mark].fullmatch(text):
            return float(text.replace(spelling[1] or " ", "").replace(mark, "."))
    if text.casefold().lstrip("+-") in ("inf", "infinity"):
        return -math.inf if text.startswith("-") else math.inf
    return _STATES.get(text.casefold(), math.nan)
