"""Read a model's variables from a user's table, the same way for training and for prediction."""

from collections.abc import Iterable
from difflib import get_close_matches

import numpy as np

from pitwatch.errors import UserError
from pitwatch.inputs.cells import listed, quoted
from pitwatch.inputs.tables import Column, Table
from pitwatch.models.bundle import Floats
from pitwatch.models.manifest import Manifest
from pitwatch.tasks import ABSENT, PRESENT, TASKS, Variable

_QUALITIES = dict.fromkeys(("0", "0.5", "no", "false", "absent", "无", "否"), ABSENT) | (
    dict.fromkeys(("1", "yes", "true", "present", "有", "是"), PRESENT)
)


def inputs_of(manifest: Manifest) -> list[Variable]:
    """A bundle's inputs, with every name that its task knows them by."""
    task = TASKS.get(manifest.task)
    known = {variable.name: variable for variable in task.inputs} if task else {}
    return [
        known.get(each.name, Variable(each.name))._replace(unit=each.unit)
        for each in manifest.inputs
    ]


def column_for(table: Table, variable: Variable, others: Iterable[Variable]) -> Column:
    """A column that one of `others` answers to is never offered as the misnamed one."""
    if column := table.find(*variable.names):
        return column
    taken = [table.find(*other.names) for other in others]
    spare = {c.name: c.header for c in table.columns if c.header and c not in taken}
    close = get_close_matches(variable.name.casefold(), spare, n=1)
    if close:
        remedy = f"if {quoted(spare[close[0]])} is that column, rename it"
    else:
        remedy = f"add it, or rename one of {listed(list(spare.values()))}" if spare else "add it"
    meaning = f" ({variable.english}, {variable.chinese})" if variable.english else ""
    raise UserError(f"{table.path}: there is no column {quoted(variable.name)}{meaning}; {remedy}")


def read_variable(
    table: Table, column: Column, variable: Variable, *, allow_empty: bool = False
) -> Floats:
    """In the variable's unit. An empty cell is NaN if `allow_empty`."""
    if not variable.qualitative:
        return table.numbers(column, variable.unit, allow_empty=allow_empty)
    return np.array(
        [
            np.nan if allow_empty and not cell else quality(cell, table.place(row, column))
            for row, cell in enumerate(table.cells(column))
        ]
    )


def quality(text: str, place: str) -> float:
    """Whether a feature such as a fault is there."""
    word = text.casefold().replace(",", ".")
    if "." in word:
        word = word.rstrip("0").removesuffix(".")
    if word not in _QUALITIES:
        raise UserError(
            f"{place}: {quoted(text)} is neither present nor absent; "
            "write 1 or yes, or else 0.5, 0 or no"
        )
    return _QUALITIES[word]
