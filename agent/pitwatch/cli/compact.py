"""`pitwatch compact`: move the journal into history, and purge. The agent runs this by itself."""

import argparse
from pathlib import Path

import msgspec

from pitwatch.cli.terminal import warn
from pitwatch.history.compaction import compact, shrink
from pitwatch.history.concerns import conditions, incidents
from pitwatch.history.outcome import MB
from pitwatch.site.load import load_settings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("site", type=Path, metavar="SITE", help="the site file")
    parser.add_argument(
        "--shrink",
        action="store_true",
        help="also hand the journal's free space back; best with the agent stopped",
    )
    parser.add_argument("--data-dir", type=Path, metavar="DIR", help="default: the site file's")
    parser.add_argument("--json", action="store_true", help="print the outcome as JSON")


def run(arguments: argparse.Namespace) -> int:
    site = load_settings(arguments.site)
    site.data_dir = arguments.data_dir or site.data_dir
    outcome = compact(site.data_dir, site.history, [broker.section for broker in site.brokers])
    if arguments.shrink:
        shrink(site.data_dir)
    if arguments.json:
        print(msgspec.json.encode(outcome).decode())
        return 0
    for concern in (*conditions(outcome), *incidents(outcome)):
        if concern.level:
            warn(concern.message.en)
    print(
        f"Compacted {outcome.compacted:,} readings; {outcome.expired_readings:,} readings and "
        f"{outcome.expired_events:,} events had been kept long enough, and are purged"
    )
    print(
        f"History holds {outcome.readings:,} readings; the store uses "
        f"{outcome.used_bytes / MB:,.1f} of its {outcome.budget_bytes / MB:,.0f} MB"
    )
    return 0
