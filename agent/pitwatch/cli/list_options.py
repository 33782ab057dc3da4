"""The sensor list that `init` and `discover` may take."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from pitwatch.cli.file_options import add_file_options, file_options

if TYPE_CHECKING:
    from pitwatch.drafting.list_text import ListedSite


def add_list_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the mine's own list").add_argument
    add(
        "--sensors",
        type=Path,
        metavar="LIST",
        help="CSV or Excel, a row for each sensor: id, quantity, unit, and optionally name, tag, "
        "place, station, warning, alarm, critical, clear and more",
    )
    add(
        "--sample-every",
        type=float,
        metavar="SECONDS",
        help="how often each of its beam-tube stations is sampled",
    )
    add_file_options(parser)


def read_list(arguments: argparse.Namespace) -> "ListedSite":
    from pitwatch.drafting.list_text import ListedSite  # the file reader loads numpy
    from pitwatch.inputs.tables import read_table

    options = file_options(arguments)
    table = read_table(arguments.sensors, options)
    return ListedSite(table, options, arguments.regulation, arguments.sample_every)
