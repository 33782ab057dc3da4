"""The engineer's own tables, as further rows of a family."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pitwatch.errors import UserError
from pitwatch.inputs.tables import Table, read_table
from pitwatch.models.variables import column_for
from pitwatch.tasks import TASKS, Variable
from pitwatch_training.dataset import plausible_values, provenance_marks
from pitwatch_training.retrain.families import Family
from pitwatch_training.retrain.rows import NO_TIME, Rows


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
    variables, every_row = (*family.inputs, family.target), np.arange(len(table))
    whole = np.column_stack(
        [plausible_values(table, column_for(table, v, variables), v, every_row) for v in variables]
    )
    words = provenance_marks(table)
    places = table.find(*TASKS[family.task].group.names) if family.task in TASKS else None
    if places and all(names := [cell.casefold() for cell in table.cells(places)]):
        groups = np.unique(names, return_inverse=True)[1]
    else:
        groups = np.unique(whole, axis=0, return_inverse=True)[1]
    rows = Rows(np.full(len(table), NO_TIME), whole[:, :-1], whole[:, -1], groups + first_group)
    return rows.where(np.array(words) != "generated"), "simulated" in words
