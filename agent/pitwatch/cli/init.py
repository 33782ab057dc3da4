"""`pitwatch init`: a commented site file, or one built from a list of sensors."""

import argparse
from pathlib import Path
from typing import get_args

from pitwatch.cli.list_options import add_list_options, read_list
from pitwatch.cli.terminal import warn
from pitwatch.drafting.options import DEFAULT_SITE_ID, add_site_options, broker_url, chosen_timezone
from pitwatch.drafting.site_text import (
    Header,
    checked,
    checked_header,
    refuse_existing,
    section,
    write_new,
)
from pitwatch.drafting.template import SOURCE_HINT, example_sensors
from pitwatch.errors import UserError
from pitwatch.site.sources import Format


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "site",
        type=Path,
        nargs="?",
        default=Path("site.toml"),
        metavar="SITE",
        help="the file to write, or - for standard output (default: site.toml)",
    )
    add("--broker", default="mqtt://127.0.0.1:1883", metavar="URL", help="where sensors publish")
    add("--format", choices=get_args(Format), help="of another maker's gateway; needs --topic")
    add("--topic", metavar="FILTER", help="where that gateway publishes")
    add_site_options(parser)
    add_list_options(parser)


def run(arguments: argparse.Namespace) -> int:
    path = arguments.site / "site.toml" if arguments.site.is_dir() else arguments.site
    if path.suffix.lower() in (".csv", ".tsv", ".xlsx", ".xls", ".ods"):
        raise UserError(f"{path}: this names the site file to write; add --sensors before a list")
    if str(path) != "-":
        refuse_existing(path)
    if bool(arguments.format) != bool(arguments.topic):
        raise UserError("--format and --topic describe one source; give both")
    if arguments.sensors:
        listed = read_list(arguments)
        text, site = listed.text(_head(arguments, arguments.regulation or "none"))
        for remark in listed.remarks(site):
            warn(remark)
    else:
        regulation = arguments.regulation or "cn-2025"
        text = _head(arguments, regulation) + "\n" + example_sensors(regulation)
        site, mistakes = checked(text)
        if mistakes:
            raise UserError(f"On the command line: {mistakes[0][1]}")
    if str(path) == "-":
        print(text, end="")
    else:
        write_new(path, text)
        print(
            f"Wrote {path}, with {len(site.sensors)} sensors. Edit it, then: pitwatch check {path}"
        )
    return 0


def _head(arguments: argparse.Namespace, regulation: str) -> str:
    site_id, broker = arguments.id or DEFAULT_SITE_ID, {"url": broker_url(arguments.broker)}
    header = Header(site_id, chosen_timezone(arguments), regulation, arguments.language, broker)
    checked_header(header)
    source = {"id": arguments.format, "format": arguments.format, "topic": arguments.topic}
    return (
        header.text() + "\n" + (section("[[source]]", source) if arguments.topic else SOURCE_HINT)
    )
