"""`pitwatch train`: a table in, a bundle and an account of it out."""

import argparse
from pathlib import Path

from joblib import parallel_config

from pitwatch.errors import UserError
from pitwatch.models.manifest import REPORT_FILE
from pitwatch_training.cli import forecast
from pitwatch_training.cli.common import (
    add_table_arguments,
    progress_display,
    read_dataset,
    whole_number,
)
from pitwatch_training.dataset import FEWEST_GROUPS
from pitwatch_training.recipes import AUTO, RECIPES
from pitwatch_training.study import Plan
from pitwatch_training.training import train


def configure(parser: argparse.ArgumentParser) -> None:
    add_table_arguments(parser, forecast.TASK)
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="DIR", help="the bundle's folder")
    recipes = [AUTO, *RECIPES]
    add(
        "--recipe",
        choices=list(dict.fromkeys([*recipes, *forecast.RECIPES])),
        default=AUTO,
        metavar="NAME",
        help=f"{', '.join(recipes)}; for a forecast: {', '.join(forecast.RECIPES)}",
    )
    add(
        "--augment",
        choices=("auto", "wgan-gp", "none"),
        default="auto",
        help="auto, the default, keeps generated rows only where they win on real held-out rows",
    )
    together = parser.add_mutually_exclusive_group().add_argument
    together("--group", metavar="COLUMN", help="hold out rows with the same value here together")
    together(
        "--stretches",
        type=whole_number(FEWEST_GROUPS, 1000),
        metavar="N",
        help="for rows in time order: cut them into N stretches, and hold those out whole",
    )
    add("--folds", type=whole_number(FEWEST_GROUPS, 10), default=5, metavar="N", help="default 5")
    add("--simulated", action="store_true", help="mark the bundle as not made from measurements")
    add("--jobs", type=whole_number(1, 1024), metavar="N", help="processes (default: one a core)")
    forecast.add_forecast_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    is_forecast = arguments.task == forecast.TASK
    sentences = forecast.train_on_logs(arguments) if is_forecast else _train_on_table(arguments)
    print(*sentences, f"Wrote {arguments.out}; open {arguments.out / REPORT_FILE}", sep="\n")
    return 0


def _train_on_table(arguments: argparse.Namespace) -> list[str]:
    forecast.refuse_forecast_arguments(arguments)
    if arguments.recipe not in (AUTO, *RECIPES):
        raise UserError(f"--recipe {arguments.recipe} is for forecasts; see pitwatch train --help")
    dataset = read_dataset(arguments)
    plan = Plan(*(getattr(arguments, name) for name in Plan._fields))
    with parallel_config(n_jobs=arguments.jobs or -1), progress_display() as on_progress:
        return train(dataset, plan, arguments.out, on_progress)
