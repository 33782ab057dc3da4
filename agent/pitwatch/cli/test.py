"""`pitwatch test`: check a site's alarms against written cases."""

import argparse
from pathlib import Path

from pitwatch.cli.site_checks import checked_bundles
from pitwatch.cli.terminal import plain
from pitwatch.replay.cases import read_cases
from pitwatch.site.load import draft_site


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("site", type=Path, metavar="SITE", help="the site file")
    parser.add_argument("cases", type=Path, metavar="CASES", help="a TOML file of [[case]] tables")


def run(arguments: argparse.Namespace) -> int:
    document, site = draft_site(arguments.site)
    bundles = checked_bundles(document, site)
    document.raise_mistakes()
    cases = read_cases(arguments.cases, site)
    failed = 0
    for case in cases:
        failures = list(case.failures(site, bundles))
        failed += bool(failures)
        print(f"{'FAILED' if failures else 'passed'}  {plain(case.name)}")
        for failure in failures:
            print(f"        {failure}")
    print(f"{len(cases) - failed} passed, {failed} failed")
    return 1 if failed else 0
