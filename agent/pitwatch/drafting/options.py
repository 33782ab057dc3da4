"""The options that `init` and `discover` share."""

import argparse
import os
from pathlib import Path
from zoneinfo import available_timezones

from pitwatch.site.regulations import REGULATIONS

DEFAULT_SITE_ID = "mine"


def add_site_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the site").add_argument
    add("--id", metavar="ID", help=f'its id in topics (default: "{DEFAULT_SITE_ID}")')
    add("--timezone", metavar="ZONE", help="such as Asia/Shanghai (default: this computer's)")
    add("--regulation", choices=REGULATIONS, help="whose limits a sensor's location brings")
    add("--language", choices=("en", "zh"), default="en", help="of terminals and reports")


def chosen_timezone(arguments: argparse.Namespace) -> str:
    if arguments.timezone:
        return str(arguments.timezone)
    own = os.environ.get("TZ") or str(Path("/etc/localtime").resolve()).partition("zoneinfo/")[2]
    return own if own in available_timezones() else "UTC"


def broker_url(written: str) -> str:
    return written if "://" in written else f"mqtt://{written}"
