"""What `train` and `augment` share: the table's options, and the display of progress."""

import argparse
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

from pitwatch.cli.file_options import add_file_options, file_options
from pitwatch.cli.terminal import warn
from pitwatch.inputs.tables import read_table
from pitwatch.tasks import ANY_TABLE, TASKS
from pitwatch_training import augmentation
from pitwatch_training.dataset import Choices, Dataset, load_dataset
from pitwatch_training.workers import OnProgress

_SECONDS_BETWEEN_LINES = 10


def add_table_arguments(parser: argparse.ArgumentParser, *more_tasks: str) -> None:
    tasks = [*TASKS, ANY_TABLE, *more_tasks]
    add = parser.add_argument
    add("task", choices=tasks, metavar="TASK", help=", ".join(tasks))
    add("data", type=Path, metavar="DATA", help="a CSV or Excel table; see `pitwatch template`")
    add("--target", metavar="COLUMN", help="what to predict (default for a table: the last column)")
    add(
        "--ignore", action="append", default=[], metavar="COLUMN", help="leave out; may be repeated"
    )
    add("--seed", type=whole_number(0, 2**31), default=0, metavar="N", help="default 0")
    add(
        "--gan-steps",
        type=whole_number(100, 1_000_000),
        default=augmentation.STEPS,
        metavar="N",
        help="the critic's updates (default %(default)s)",
    )
    add_file_options(parser)


def whole_number(least: int, most: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or not least <= int(text) <= most:
            raise argparse.ArgumentTypeError(f"give a whole number from {least} to {most:,}")
        return int(text)

    return parse


def read_dataset(arguments: argparse.Namespace) -> Dataset:
    choices = Choices(**{k: v for k, v in vars(arguments).items() if k in Choices._fields})
    table = read_table(arguments.data, file_options(arguments), warn)
    return load_dataset(table, arguments.task, choices, warn)


@contextmanager
def progress_display() -> Iterator[OnProgress]:
    """A bar on a terminal. Elsewhere a line now and then, so that short work prints nothing."""
    console = Console(stderr=True)
    columns = [*Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn()]
    last_line = time.monotonic()
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("", total=None)

        def show(stage: str, done: int, total: int) -> None:
            nonlocal last_line
            bar.update(task, description=stage, completed=done, total=total)
            if bar.disable and time.monotonic() > last_line + _SECONDS_BETWEEN_LINES:
                last_line = time.monotonic()
                warn(f"{stage}: {done:,} of {total:,}")

        yield show
