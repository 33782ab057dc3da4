"""`pitwatch init`: a commented site file, or one built from a list of sensors."""

import argparse
from bisect import bisect_right
from itertools import accumulate
from pathlib import Path
from typing import get_args

from pitwatch.cli.file_options import add_file_options, file_options
from pitwatch.cli.terminal import plain, warn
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
from pitwatch.site.description import Site
from pitwatch.site.sources import Format

_MISTAKES_SHOWN = 20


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
    add(
        "--sensors",
        type=Path,
        metavar="LIST",
        help="CSV or Excel, a row for each sensor: id, quantity, unit, and optionally name, tag, "
        "device, location, warning, alarm, critical, clear, range low, range high, scale, offset",
    )
    add("--broker", default="mqtt://127.0.0.1:1883", metavar="URL", help="where sensors publish")
    add("--format", choices=get_args(Format), help="of another maker's gateway; needs --topic")
    add("--topic", metavar="FILTER", help="where that gateway publishes")
    add_site_options(parser)
    add_file_options(parser)


def run(arguments: argparse.Namespace) -> int:
    path = arguments.site / "site.toml" if arguments.site.is_dir() else arguments.site
    if path.suffix.lower() in (".csv", ".tsv", ".xlsx", ".xls", ".ods"):
        raise UserError(f"{path}: this names the site file to write; add --sensors before a list")
    if str(path) != "-":
        refuse_existing(path)
    if bool(arguments.format) != bool(arguments.topic):
        raise UserError("--format and --topic describe one source; give both")
    if arguments.sensors:
        text, site = _from_list(arguments)
    else:
        regulation = arguments.regulation or "cn-2025"
        text = _head(arguments, regulation) + "\n" + example_sensors(regulation)
        site, mistakes = checked(text)
        if mistakes:
            raise UserError(f"On the command line: {mistakes[0][1]}")
    if unlimited := [sensor.id for sensor in site.sensors if not sensor.limits]:
        warn(
            f"{len(unlimited)} sensors have no limits, so cannot alarm: {', '.join(unlimited[:10])}"
        )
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
    header = Header(site_id, chosen_timezone(arguments), regulation, broker)
    checked_header(header)
    source = {"id": arguments.format, "format": arguments.format, "topic": arguments.topic}
    return (
        header.text() + "\n" + (section("[[source]]", source) if arguments.topic else SOURCE_HINT)
    )


def _from_list(arguments: argparse.Namespace) -> tuple[str, Site]:
    from pitwatch.drafting.sensor_list import SensorList  # the file reader loads numpy
    from pitwatch.inputs.cells import listed
    from pitwatch.inputs.tables import read_table

    table = read_table(arguments.sensors, file_options(arguments))
    sheet = SensorList(table)
    sensors = sheet.sensors()
    if not arguments.regulation and any(sensor["location"] for sensor in sensors):
        raise UserError(
            f"{table.path}: its locations bring a regulation's limits; say which with --regulation"
        )
    if sheet.unused_columns:
        warn(f"{table.path}: these columns were not used: {listed(sheet.unused_columns)}")
    parts = [_head(arguments, arguments.regulation or "none")]
    parts += ["\n" + section("[[sensor]]", sensor) for sensor in sensors]
    text = "".join(parts)
    site, mistakes = checked(text)
    if mistakes:
        last_lines = list(accumulate(part.count("\n") for part in parts))
        lines = []
        for line, mistake in mistakes[:_MISTAKES_SHOWN]:
            row = bisect_right(last_lines, line - 1) - 1
            lines.append(
                plain(f"{table.place(row) if row >= 0 else 'On the command line'}: {mistake}")
            )
        if len(mistakes) > 1:
            lines.append(f"{len(mistakes)} mistakes; nothing was written")
        raise UserError("\n".join(lines))
    return text, site
