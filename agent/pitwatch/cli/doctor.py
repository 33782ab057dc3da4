"""`pitwatch doctor`: what is wrong with a gateway, and what to do about it."""

import argparse
from collections import Counter
from pathlib import Path

import msgspec

from pitwatch.cli.operator_options import with_login
from pitwatch.cli.terminal import console, plain
from pitwatch.doctor.examination import examine

_STYLES = {"ok": "", "warn": "yellow", "fail": "bold red", "unknown": "dim"}


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("site", type=Path, metavar="SITE", help="the site file")
    add("--username", metavar="NAME", help="log in as NAME, with $PITWATCH_PASSWORD")
    add("--seconds", type=float, default=3, help="how long to listen if no agent runs (default: 3)")
    add("--json", action="store_true", help="print the findings as one JSON array")


def run(arguments: argparse.Namespace) -> int:
    findings = examine(arguments.site, lambda b: with_login(b, arguments), arguments.seconds)
    counts = Counter(finding.verdict for finding in findings)
    if arguments.json:
        print(msgspec.json.encode(findings).decode())
    else:
        for finding in findings:
            line = f"{finding.verdict:8}{finding.subject:12} {finding.found}"
            console.print(plain(line), style=_STYLES[finding.verdict])
            if finding.remedy:
                console.print(plain(f"{'':20} → {finding.remedy}"))
        print(f"\n{counts['fail']} to fix now, {counts['warn']} to look at")
    return 1 if counts["fail"] else 0
