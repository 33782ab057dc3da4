"""The options shared by every command that reads a user's table or log."""

import argparse
import io
from dataclasses import fields
from datetime import tzinfo
from zoneinfo import ZoneInfo

from pitwatch.inputs.options import FileOptions
from pitwatch.inputs.zones import fixed_zone


def add_file_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(
        "reading files", "Needed only when a message asks for one."
    ).add_argument
    add("--encoding", type=_encoding, metavar="NAME", help="such as utf-8, gbk or cp1250")
    add("--separator", type=_separator, metavar="CHAR", help='between cells, such as ";" or tab')
    add("--sheet", metavar="NAME", help="the workbook's sheet, by name or number")
    add("--header-row", type=int, metavar="N", help="the line that names the columns")
    add("--decimal", choices=("point", "comma"), help="the decimal mark")
    add(
        "--below-limit",
        choices=("zero", "half", "limit"),
        help='what a value below the detection limit, such as "<1", counts as',
    )
    add("--date-order", choices=("dmy", "mdy", "ymd"), help="the order of day, month and year")
    add(
        "--time-format",
        type=_time_format,
        metavar="FORMAT",
        help='epoch-s, epoch-ms, excel, or a pattern such as "%%d.%%m.%%Y %%H.%%M"',
    )
    add(
        "--log-timezone",
        type=_zone,
        metavar="ZONE",
        help="the zone of times that carry none, such as Europe/Warsaw or UTC+1",
    )
    add(
        "--repeated-hour",
        choices=("first", "second"),
        help="which pass of the hour that daylight saving repeats is meant",
    )
    add("--time-column", metavar="NAME", help="the column of times, or DATE,TIME for two")
    add("--sensor-column", metavar="NAME", help="a long log's column of sensor ids")
    add("--value-column", metavar="NAME", help="a long log's column of values")


def file_options(arguments: argparse.Namespace) -> FileOptions:
    return FileOptions(**{f.name: getattr(arguments, f.name) for f in fields(FileOptions)})


def _encoding(name: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), name)
    except LookupError:
        raise argparse.ArgumentTypeError(
            f'"{name}" is not an encoding; try utf-8, utf-16, gbk or cp1250'
        ) from None
    return name


def _separator(text: str) -> str:
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(text, text)
    if len(separator) != 1 or separator in '"\r\n':
        raise argparse.ArgumentTypeError("give one character, or the word tab or space")
    return separator


def _time_format(text: str) -> str:
    if "%" not in text and text not in ("epoch-s", "epoch-ms", "excel"):
        raise argparse.ArgumentTypeError("give epoch-s, epoch-ms, excel, or a pattern with % codes")
    return text


def _zone(name: str) -> tzinfo:
    try:
        return fixed_zone(name) or ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise argparse.ArgumentTypeError(
            f'"{name}" is not a time zone; write it like Europe/Warsaw or UTC+1'
        ) from None
