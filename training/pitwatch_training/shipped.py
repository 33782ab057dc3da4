"""Rebuild the shipped bundles from the simulator: `python -m pitwatch_training.shipped`."""

import argparse
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from pitwatch.csv_output import write_csv
from pitwatch.errors import suggest
from pitwatch.models.manifest import shipped_folder
from pitwatch.simulation.tables import UNITS, simulated_table
from pitwatch.tasks import TASKS, Variable
from pitwatch_training.dataset import PROVENANCE_COLUMN
from pitwatch_training.forecast import demo_history


class Shipped(NamedTuple):
    recipe: str
    rows: int


SHIPPED = {
    "goaf-temperature": Shipped("random-forest", 2000),
    "shaft-air-temperature": Shipped("auto", 300),
    "subsidence": Shipped("auto", 300),
    "support-resistance": Shipped("auto", 300),
    "gas-emission": Shipped("auto", 300),
}


def write_simulated_table(task: str, rows: int, seed: int, path: Path) -> None:
    """With the published method's columns only, and every row marked as simulated."""
    extras = {variable.name for variable in TASKS[task].inputs if variable.optional}
    columns = {k: v for k, v in simulated_table(task, rows, seed).items() if k not in extras}
    header = [Variable(name, UNITS[task][name]).heading() for name in columns]
    lines = zip(["simulated"] * rows, *columns.values(), strict=True)
    write_csv([PROVENANCE_COLUMN, *header], lines, path)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", metavar="TASK", help="default: all of them")
    parser.add_argument("--out", type=Path, default=shipped_folder(), metavar="DIR")
    arguments = parser.parse_args()
    names = [*SHIPPED, demo_history.BUNDLE]
    for task in arguments.tasks or names:
        if task not in names:
            parser.error(f'there is no task "{task}": {suggest(task, names)}')
        with TemporaryDirectory() as scratch:
            table = Path(scratch, f"{task}.csv")
            if task in SHIPPED:
                write_simulated_table(task, SHIPPED[task].rows, 0, table)
                words = [task, str(table), "--recipe", SHIPPED[task].recipe, "--augment", "none"]
            else:
                demo_history.write_demo_history(table)
                words = ["forecast", str(table), *demo_history.TRAINING_OPTIONS]
            command = [sys.executable, "-m", "pitwatch", "train", *words]
            if status := subprocess.call([*command, "--out", arguments.out / task]):
                return status
    return 0


if __name__ == "__main__":
    sys.exit(main())
