"""`pitwatch export`: the journal as CSV. The agent may be running."""

import argparse
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from pathlib import Path

from pitwatch.csv_output import write_csv
from pitwatch.errors import UserError
from pitwatch.inputs.readings import RECORD, quality_words
from pitwatch.site.description import Site
from pitwatch.site.load import load_site
from pitwatch.store.database import DATABASE_FILE, Database


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("site", type=Path, metavar="SITE", help="the site file")
    parser.add_argument("--out", type=Path, metavar="FILE.csv", help="default: standard output")


def run(arguments: argparse.Namespace) -> int:
    site = load_site(arguments.site)
    path = site.data_dir / DATABASE_FILE
    if not path.exists():
        raise UserError(f"{path}: there is no store yet; pitwatch run creates it")
    try:
        with closing(Database(site.data_dir, read_only=True)) as database:
            write_csv(("time", "signal", "value", "quality"), _rows(site, database), arguments.out)
    except sqlite3.Error as error:
        raise UserError(f"{path}: it cannot be read: {error}") from None
    return 0


def _rows(site: Site, database: Database) -> Iterator[tuple[str, str, float, str]]:
    for _, catalogue, block in database.blocks():
        for number, ts, value, _, quality in RECORD.iter_unpack(block):
            time = datetime.fromtimestamp(ts / 1000, site.zone).isoformat(timespec="milliseconds")
            yield time, catalogue[number][0], value, quality_words(quality)
