"""From a user's table to checked training rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pitwatch.errors import UserError, suggest
from pitwatch.inputs.cells import kind_of, listed, quoted
from pitwatch.inputs.columns import split_unit
from pitwatch.inputs.tables import Column, Table
from pitwatch.models.bundle import Floats
from pitwatch.models.manifest import Provenance
from pitwatch.models.variables import column_for, read_variable
from pitwatch.tasks import TASKS, Source, Task, Variable
from pitwatch_training.folds import Labels

FEWEST_ROWS, MOST_ROWS, MOST_INPUTS = 8, 200_000, 100
FEWEST_GROUPS = 3  # one to score on, one to choose on, and one to learn from
PROVENANCE_COLUMN = "provenance"
_MARKS = ("measured", "simulated", "generated")
_LARGEST_VALUE = 1e30  # bundles take float32
_REMARKS = ("remark", "remarks", "note", "notes", "comment", "comments", "备注")
_ROW_LABELS = ("id", "no", "index", "row", "序号", "编号")

Warn = Callable[[str], None]


@dataclass(frozen=True)
class Dataset:
    """`parts` has a column for each of `sources`, or else just the target.

    `lines` are where the rows stand in the file.
    """

    origin: str
    task: str
    inputs: tuple[Variable, ...]
    target: Variable
    sources: tuple[Source, ...]
    lines: Labels
    rows: Floats
    parts: Floats
    groups: Labels
    held_out_by: str
    provenance: Provenance

    @property
    def measured(self) -> Floats:
        total: Floats = self.parts.sum(axis=1)
        return total

    @property
    def variables(self) -> tuple[Variable, ...]:
        """One for each column of `rows`, then of `parts`."""
        return (*self.inputs, *([source.variable for source in self.sources] or [self.target]))


class Choices(NamedTuple):
    """What the user said about the table. `stretches` holds out runs of consecutive rows."""

    target: str | None = None
    group: str | None = None
    stretches: int | None = None
    ignore: Sequence[str] = ()
    simulated: bool = False


class _Layout(NamedTuple):
    inputs: dict[Variable, Column]
    target: Variable
    target_column: Column | None
    sources: dict[Source, Column]


def load_dataset(table: Table, task_name: str, choices: Choices, warn: Warn) -> Dataset:
    task = TASKS.get(task_name)
    marks = table.find(PROVENANCE_COLUMN)
    kept, simulated = _real_rows(table, warn)
    group = table.require(choices.group) if choices.group else None
    if task and not group and not choices.stretches:
        group = _unless_empty(table, table.find(*task.group.names))
    ignored = [table.require(name) for name in choices.ignore]
    spare = [column for column in table.columns if column not in (marks, group, *ignored)]
    spare = [column for column in spare if column.name not in _REMARKS]
    if task:
        layout = _task_layout(table, task, spare, choices.target, warn)
    else:
        layout = _plain_layout(table, spare, choices.target, warn)

    def read(variable: Variable, column: Column) -> Floats:
        return plausible_values(table, column, variable, kept)

    # Rounded as a bundle's input will be, so that training and the gateway see the same numbers.
    exact = np.column_stack([read(*each) for each in layout.inputs.items()])
    rows = exact.astype(np.float32).astype(np.float64)
    parts = _parts(table, layout, kept, read)
    _check_variation(table, layout, rows, parts, warn)
    groups, held_out_by = _groups(table, group, kept, choices, np.hstack([rows, parts]), warn)
    return Dataset(
        origin=str(table.path),
        task=task_name,
        inputs=tuple(layout.inputs),
        target=layout.target,
        sources=tuple(layout.sources),
        lines=np.array(table.lines)[kept],
        rows=rows,
        parts=parts,
        groups=groups,
        held_out_by=held_out_by,
        provenance="simulated" if simulated or choices.simulated else "measured",
    )


def provenance_marks(table: Table) -> list[str]:
    """A word for each row, which may be empty."""
    marks = table.find(PROVENANCE_COLUMN)
    words = [cell.casefold() for cell in table.cells(marks)] if marks else [""] * len(table)
    for row, word in enumerate(words):
        if word and word not in _MARKS:
            place = table.place(row, marks)
            raise UserError(f"{place}: {quoted(word)} is unknown; {suggest(word, _MARKS)}")
    return words


def _real_rows(table: Table, warn: Warn) -> tuple[Labels, bool]:
    """The rows that were not generated, and whether any of them is simulated."""
    words = provenance_marks(table)
    kept = np.flatnonzero(np.array(words) != "generated")
    if len(kept) < len(table):
        if not len(kept):
            raise UserError(
                f"{table.path}: every row is generated, and a model is scored on real rows only; "
                "train on the real table with --augment wgan-gp"
            )
        warn(
            f"{table.path}: left out {len(table) - len(kept):,} generated rows, since their GAN "
            "saw the rows that are to be held out. --augment generates rows safely."
        )
    if not FEWEST_ROWS <= len(kept) <= MOST_ROWS:
        remedy = "add more" if len(kept) < FEWEST_ROWS else "train on a sample of them"
        raise UserError(
            f"{table.path}: too {'few' if len(kept) < FEWEST_ROWS else 'many'} rows: it has "
            f"{len(kept):,}, and training takes {FEWEST_ROWS} to {MOST_ROWS:,}; {remedy}"
        )
    return kept, "simulated" in words


def _unless_empty(table: Table, column: Column | None) -> Column | None:
    return column if column and any(table.cells(column)) else None


def _task_layout(
    table: Table, task: Task, spare: list[Column], target_name: str | None, warn: Warn
) -> _Layout:
    def optional(variable: Variable) -> Column | None:
        column = _unless_empty(table, table.find(*variable.names))
        return column if column in spare else None

    def required(variable: Variable) -> Column:
        return column_for(table, variable, (*task.inputs, task.target, task.group))

    inputs = {}
    for variable in task.inputs:
        if column := optional(variable) if variable.optional else required(variable):
            if column not in spare:
                raise UserError(
                    f"{table.path}: {task.name} needs {quoted(column.header)} as an input; "
                    'to choose the inputs yourself, use the task "table"'
                )
            inputs[variable] = column
    sources = {each: column for each in task.sources if (column := optional(each.variable))}
    if sources and len(sources) < len(task.sources):
        missing = [each.variable.name for each in task.sources if each not in sources]
        warn(f"{table.path}: without {listed(missing)}, one model is fitted to the total.")
        sources = {}
    if target_name:
        target: Column | None = table.require(target_name)
    else:
        target = optional(task.target) if sources else required(task.target)
    used = [*inputs.values(), *sources.values()]
    if target and target in used:
        raise UserError(
            f"{table.path}: {task.name} already uses {quoted(target.header)}; "
            'to predict it, use the task "table"'
        )
    unused = [c.header for c in spare if c not in (*used, target) and _unless_empty(table, c)]
    if unused:
        warn(f"{table.path}: {task.name} does not use {listed(unused)}.")
    return _Layout(inputs, task.target, target, sources)


def _plain_layout(
    table: Table, spare: list[Column], target_name: str | None, warn: Warn
) -> _Layout:
    """The target is the last column, and every other column of numbers is an input."""
    named = table.require(target_name) if target_name else None
    numeric = [c for c in spare if c == named or _holds_measurements(table, c)]
    target = named or (spare[-1] if spare else None)
    inputs = [column for column in numeric if column != target]
    if not target or not 1 <= len(inputs) <= MOST_INPUTS:
        raise UserError(
            f"{table.path}: has {len(inputs)} columns of inputs; "
            f"give a target and 1 to {MOST_INPUTS} inputs, leaving out others with --ignore"
        )
    if not named and target not in numeric:
        raise UserError(
            f"{table.path}: the last column, {quoted(target.header)}, holds no measurements; "
            "name the one to predict with --target"
        )
    if labels := [column.header for column in spare if column not in numeric]:
        warn(f"{table.path}: left out {listed(labels)}, as labels and not measurements.")
    variables = {}
    for column in (*inputs, target):
        table.require(column.header)  # refuses a heading that is there twice
        name = split_unit(column.header)[0] if column.header.endswith((")", "]")) else column.header
        if sum(other.name == column.name for other in table.columns) > 1:
            name = column.header
        variables[column] = Variable(name, column.unit or "")
    return _Layout({variables[column]: column for column in inputs}, variables[target], target, {})


def _holds_measurements(table: Table, column: Column) -> bool:
    cells = table.cells(column)[:1000]
    numbers_the_rows = (
        column.name in _ROW_LABELS and not column.unit and len(set(cells)) == len(cells)
    )
    if not column.header or numbers_the_rows:
        return False
    return any(kind_of(cell) == "number" for cell in cells)


def plausible_range(variable: Variable) -> tuple[float, float]:
    return max(variable.low, -_LARGEST_VALUE), min(variable.high, _LARGEST_VALUE)


def plausible_values(table: Table, column: Column, variable: Variable, kept: Labels) -> Floats:
    values = read_variable(table, column, variable)[kept]
    low, high = plausible_range(variable)
    for index in np.flatnonzero((values < low) | (values > high)):
        unit = f" {variable.unit}".rstrip()
        raise UserError(
            f"{table.place(kept[index], column)}: {values[index]:g}{unit} is outside the plausible "
            f"{low:g} to {high:g}; correct it, or state the column's unit in its heading"
        )
    return values


def _parts(
    table: Table, layout: _Layout, kept: Labels, read: Callable[[Variable, Column], Floats]
) -> Floats:
    parts = [read(source.variable, column) for source, column in layout.sources.items()]
    if layout.target_column:
        total = read(layout.target, layout.target_column)
        parts = parts or [total]
        summed = np.sum(parts, axis=0)
        # Wide enough for figures that were each rounded.
        for index in np.flatnonzero(~np.isclose(summed, total, rtol=0.02, atol=0.15)):
            raise UserError(
                f"{table.place(kept[index], layout.target_column)}: {total[index]:g} is not the "
                f"sum of the sources, {summed[index]:g}; correct it, or remove the sources' columns"
            )
    return np.column_stack(parts)


def _check_variation(
    table: Table, layout: _Layout, rows: Floats, parts: Floats, warn: Warn
) -> None:
    if not np.ptp(parts.sum(axis=1).astype(np.float32)):
        raise UserError(
            f"{table.path}, column {quoted(layout.target.name)}: the target is constant, so there "
            "is nothing to learn; add rows in which it differs"
        )
    constant = np.ptp(rows, axis=0) == 0
    if constant.all():
        raise UserError(f"{table.path}: every input is constant; add rows in which they differ")
    for column, value, same in zip(layout.inputs.values(), rows[0], constant, strict=True):
        if same:
            warn(
                f"{table.path}, column {quoted(column.header)}: constant, at {value:g}. "
                "The model learns nothing from it, and any other value will be out of range."
            )


def _groups(
    table: Table, column: Column | None, kept: Labels, choices: Choices, values: Floats, warn: Warn
) -> tuple[Labels, str]:
    if choices.stretches:
        return np.arange(len(kept)) * choices.stretches // len(kept), "stretch of rows"
    if column:
        labels = np.array([cell.casefold() for cell in table.cells(column)])[kept]
        for index in np.flatnonzero(labels == ""):
            raise UserError(f"{table.place(kept[index], column)}: the cell is empty; fill it in")
        names, groups = np.unique(labels, return_inverse=True)
        if len(names) >= FEWEST_GROUPS:
            return groups, column.header
        problem = (
            f"{table.path}, column {quoted(column.header)}: has fewer than {FEWEST_GROUPS} "
            "different values, too few to hold out whole"
        )
        if choices.group:
            raise UserError(f"{problem}; add more, or leave out --group")
        warn(f"{problem}. Single rows are held out instead, which may flatter the model.")
    # A copy of a held-out row among the training rows would give its answer away.
    return np.unique(values, axis=0, return_inverse=True)[1], "row"
