"""`pitwatch template`: an empty sheet with a task's columns, and what belongs in each."""

import argparse
import sys
from pathlib import Path

from pitwatch.csv_output import write_csv
from pitwatch.errors import UserError
from pitwatch.tasks import TASKS, Variable


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("task", choices=TASKS, metavar="TASK", help=", ".join(TASKS))
    parser.add_argument("--out", type=Path, metavar="FILE.csv", help="instead of standard output")
    parser.add_argument("--chinese", action="store_true", help="head the columns in Chinese")


def run(arguments: argparse.Namespace) -> int:
    task, out = TASKS[arguments.task], arguments.out
    if out and out.is_file():
        raise UserError(f"{out}: already exists, and may be filled in; choose another name")
    if out and out.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise UserError(f"{out}: the sheet is CSV, which spreadsheets open; end its name in .csv")
    sources = [source.variable._replace(optional=True) for source in task.sources]
    variables = [task.group, *task.inputs, *sources, task.target]
    header = [variable.heading(arguments.chinese) for variable in variables]
    if out and not "".join(header).isascii():
        header[0] = "\ufeff" + header[0]  # without it, Excel garbles "°C" and Chinese
    write_csv(header, [], out)
    print("Fill in one row for each measurement:", file=sys.stderr)
    for variable in variables:
        entry = _entry(variable) if variable is not task.group else "its rows are held out together"
        print(
            f"  {variable.heading():32}{variable.english}, {variable.chinese}: {entry}"
            + (" (optional)" if variable.optional else ""),
            file=sys.stderr,
        )
    return 0


def _entry(variable: Variable) -> str:
    return "yes or no" if variable.qualitative else f"{variable.low:g} to {variable.high:g}"
