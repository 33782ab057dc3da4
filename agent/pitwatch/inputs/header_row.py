"""Which of a file's first rows names its columns."""

from collections import Counter
from collections.abc import Sequence

from pitwatch.inputs.cells import is_data, kind_of, plain
from pitwatch.inputs.columns import unit_from
from pitwatch.units import standard_spelling

_COLUMNS_EXAMINED = 100
_NOT_DATA = ("empty", "word", "no value")


def find_header(rows: Sequence[Sequence[str]]) -> int | None:
    """The row with most words over the columns of figures; None if the data starts without one."""
    kinds = [list(map(kind_of, row[:_COLUMNS_EXAMINED])) for row in rows]
    figures = _columns_of_figures(kinds)
    filled = [sum(kind != "empty" for kind in row) for row in kinds]
    if not figures:
        return filled.index(max(filled))
    over_figures = [[kind for at, kind in enumerate(row) if at in figures] for row in kinds]
    best, best_score = None, (0, 0)
    for index, row in enumerate(over_figures):
        words = row.count("word")
        data = sum(kind not in _NOT_DATA for kind in row)
        if data and not words and (best is not None or data > 1):
            # The data has begun, unless this is a line of the title, such as a date.
            if data > 1 or (best_score[0] == len(figures) and len(kinds[index]) > 1):
                break
        elif words and not is_units_row(rows[index]) and not _holds_measurements(rows[index]):
            score = (words + data, filled[index])
            if score > best_score or (score == best_score and best == index - 1 and not data):
                best, best_score = index, score
    return best if 2 * best_score[0] >= len(figures) else None


def is_units_row(row: Sequence[str]) -> bool:
    cells = [cell for cell in map(plain, row) if cell]
    known = sum(
        cell[0] + cell[-1] in ("[]", "()") or bool(standard_spelling(cell)) for cell in cells
    )
    dashes = sum(unit_from(cell) is None for cell in cells)
    return known + dashes > 0 and 3 * (known + dashes) >= len(cells) and not any(map(is_data, row))


def _columns_of_figures(kinds: list[list[str]]) -> set[int]:
    balance: Counter[int] = Counter()
    for row in kinds:
        if any(kind not in _NOT_DATA for kind in row):
            for position, kind in enumerate(row):
                balance[position] += (kind not in _NOT_DATA) - (kind == "word")
    return {position for position, lead in balance.items() if lead > 0}


def _holds_measurements(row: Sequence[str]) -> bool:
    """Supports are numbered, so a header may hold whole numbers, but no other figures."""
    return any(is_data(cell) and not plain(cell).isdigit() for cell in row)
