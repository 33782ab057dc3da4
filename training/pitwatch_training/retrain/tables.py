"""The engineer's own tables, as further rows of a family."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pitwatch.errors import UserError, suggest
from pitwatch.inputs.cells import quoted
from pitwatch.inputs.tables import Table, read_table
from pitwatch.models.variables import column_for, read_variable
from pitwatch.tasks import TASKS, Variable
from pitwatch_training.dataset import PROVENANCE_COLUMN
from pitwatch_training.retrain.families import Family
from pitwatch_training.retrain.labelling import is_plausible
from pitwatch_training.retrain.rows import NO_TIME, Rows

_MARKS = ("measured", "simulated", "generated")


def open_tables(family: Family) -> list[Table]:
    paths: list[Path] = [path for member in family.members for path in member.slot.tables]
    for path in paths:
        if not path.is_file():
            raise UserError(f"{path}: there is no such table; copy it there, or take it off tables")
    return list(map(read_table, dict.fromkeys(paths)))


def shared_inputs(inputs: Sequence[Variable], tables: Sequence[Table]) -> tuple[Variable, ...]:
    """An optional input is used only if every table has it."""

    def has(table: Table, variable: Variable) -> bool:
        column = table.find(*variable.names)
        return column is not None and all(table.cells(column))

    return tuple(v for v in inputs if not v.optional or all(has(table, v) for table in tables))


def table_rows(table: Table, family: Family, first_group: int) -> tuple[Rows, bool]:
    """And whether any of them is simulated. Generated rows are left out."""
    variables, columns = (*family.inputs, family.target), []
    for variable in variables:
        column = column_for(table, variable, variables)
        columns.append(values := read_variable(table, column, variable))
        for row in np.flatnonzero(~is_plausible(variable, values)).tolist():
            raise UserError(
                f"{table.place(row, column)}: {values[row]:g} is not plausible for "
                f"{variable.heading()}; correct it, or state the column's unit in its heading"
            )
    marks = table.find(PROVENANCE_COLUMN)
    words = [cell.casefold() for cell in table.cells(marks)] if marks else [""] * len(table)
    for row, word in enumerate(words):
        if word and word not in _MARKS:
            place = table.place(row, marks)
            raise UserError(f"{place}: {quoted(word)} is unknown; {suggest(word, _MARKS)}")
    whole = np.column_stack(columns)
    places = table.find(*TASKS[family.task].group.names) if family.task in TASKS else None
    if places and all(names := [cell.casefold() for cell in table.cells(places)]):
        groups = np.unique(names, return_inverse=True)[1]
    else:
        groups = np.unique(whole, axis=0, return_inverse=True)[1]
    rows = Rows(np.full(len(table), NO_TIME), whole[:, :-1], whole[:, -1], groups + first_group)
    return rows.where(np.array(words) != "generated"), "simulated" in words
