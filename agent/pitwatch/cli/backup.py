"""`pitwatch backup`: a consistent copy of the data folder. The agent may be running."""

import argparse
from pathlib import Path

from pitwatch.history.backup import back_up
from pitwatch.history.outcome import MB
from pitwatch.site.load import load_settings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("site", type=Path, metavar="SITE", help="the site file")
    parser.add_argument(
        "--out", type=Path, required=True, metavar="FOLDER", help="a new or empty folder"
    )


def run(arguments: argparse.Namespace) -> int:
    size = back_up(load_settings(arguments.site).data_dir, arguments.out)
    print(f"Copied {size / MB:,.1f} MB to {arguments.out}, which can serve as a site's data_dir")
    return 0
