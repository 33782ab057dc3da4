"""`pitwatch augment`: write rows from the GAN, each marked as generated."""

import argparse
from pathlib import Path

import numpy as np

from pitwatch.cli.terminal import warn
from pitwatch.csv_output import write_csv
from pitwatch.errors import UserError
from pitwatch_training.augmentation import augment
from pitwatch_training.cli.common import (
    add_table_arguments,
    progress_display,
    read_dataset,
    whole_number,
)
from pitwatch_training.dataset import MOST_ROWS, PROVENANCE_COLUMN
from pitwatch_training.report.page import notice, page
from pitwatch_training.report.study_report import gan_section

_SIMULATED = "The table is simulated, so these rows say nothing of a real mine."


def configure(parser: argparse.ArgumentParser) -> None:
    add_table_arguments(parser)
    add = parser.add_argument
    add("--out", type=Path, metavar="FILE.csv", help="instead of standard output")
    add("--rows", type=whole_number(1, MOST_ROWS), metavar="N", help="default: as many as DATA has")
    add("--report", type=Path, metavar="FILE.html", help="plot real and generated rows together")


def run(arguments: argparse.Namespace) -> int:
    for path in filter(None, (arguments.out, arguments.report)):
        if path.exists() and path.samefile(arguments.data):
            raise UserError(f"{path}: is the table of real rows; write to another file")
    dataset = read_dataset(arguments)
    real = np.hstack([dataset.rows, dataset.parts])
    wanted = arguments.rows or len(real)
    with progress_display() as on_progress:
        (generated,) = augment(
            [real], dataset.variables, arguments.gan_steps, arguments.seed, wanted, on_progress
        )
    header, rows = [variable.heading() for variable in dataset.variables], generated.rows
    if dataset.sources:
        header.append(dataset.target.heading())
        rows = np.column_stack([rows, rows[:, len(dataset.inputs) :].sum(axis=1)])
    lines = ([*(float(f"{value:.6g}") for value in row), "generated"] for row in rows.tolist())
    write_csv([*header, PROVENANCE_COLUMN], lines, arguments.out)
    notices = [_SIMULATED] if dataset.provenance == "simulated" else []
    if len(rows) < wanted:
        notices.append(f"Only {len(rows):,} of the {wanted:,} rows wanted were plausible.")
    if arguments.report:
        parts = [*map(notice, notices), *gan_section(dataset, generated)]
        arguments.report.write_text(page(f"Generated rows: {dataset.task}", parts), "utf-8")
    for sentence in (generated.verdict, *notices):
        warn(sentence)
    return 0
