"""A sensor list's numbers as people write them: "1.0", "≥1.0 %", or a dash for none."""

import math
import re
from typing import NamedTuple

from pitwatch.errors import UserError
from pitwatch.inputs.cells import plain, quoted
from pitwatch.inputs.numbers import NumberReader
from pitwatch.inputs.options import FileOptions
from pitwatch.inputs.sheets import CellError
from pitwatch.inputs.tables import Column, Table

NOTHING = re.compile(r"[-–—/\\]*|无|n/a", re.IGNORECASE)
_COMPARISONS = {
    **dict.fromkeys((">=", "≥", "⩾", "≧"), "at_or_above"),
    **dict.fromkeys(("<=", "≤", "⩽", "≦"), "at_or_below"),
    ">": "above",
    "<": "below",
}
_SIGNED = re.compile(f"({'|'.join(_COMPARISONS)})(.+)", re.DOTALL)


class Amount(NamedTuple):
    value: float | str
    """A number is in its own sensor's unit; text carries the header's or the cell's."""
    comparison: str | None
    """As a limit's key."""
    header_unit: str | None
    """Unless the cell states its own."""

    @property
    def side(self) -> str | None:
        return self.comparison and ("high" if self.comparison.endswith("above") else "low")


def read_amounts(table: Table, column: Column, options: FileOptions) -> list[Amount | None]:
    written = table.cells(column)
    signs = [_SIGNED.fullmatch(plain(cell)) for cell in written]
    bare = [
        sign[2].strip() if sign else "" if NOTHING.fullmatch(plain(cell)) else cell
        for cell, sign in zip(written, signs, strict=True)
    ]
    if bare == written:
        values, units = table.as_written(column, allow_empty=True)
    else:
        try:  # as if between semicolons, where "1.500" is asked about and never guessed
            values, units = NumberReader(options, ";", lambda: [bare]).read(bare)
        except CellError as error:
            raise UserError(f"{table.place(error.position, column)}: {error}") from None
    amounts: list[Amount | None] = []
    for row, (value, sign) in enumerate(zip(values.tolist(), signs, strict=True)):
        if bare[row] and not math.isfinite(value):
            raise UserError(
                f"{table.place(row, column)}: {quoted(written[row])} is not a number; "
                "correct it or leave the cell empty"
            )
        unit = units.get(row, column.unit)
        amount = value if unit in (None, "s") else f"{value:.12g} {unit}"
        comparison, header_unit = sign and _COMPARISONS[sign[1]], None if row in units else unit
        amounts.append(Amount(amount, comparison, header_unit) if bare[row] else None)
    return amounts
