"""The options of every command that talks to a running agent."""

import argparse
from dataclasses import replace
from pathlib import Path

from pitwatch.errors import UserError
from pitwatch.site.description import Broker, Site


def add_operator_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("site", type=Path, metavar="SITE", help="the site file")
    add = parser.add_argument_group("reaching the agent").add_argument
    add("--uplink", action="store_true", help="through the control room's broker")
    add("--username", metavar="NAME", help="log in as NAME, with $PITWATCH_PASSWORD")


def chosen_broker(site: Site, arguments: argparse.Namespace) -> Broker:
    if arguments.uplink and len(site.brokers) < 2:
        raise UserError(f"{site.path}: it has no [uplink]; leave out --uplink")
    broker = site.brokers[1 if arguments.uplink else 0]
    if arguments.username:
        return replace(broker, username=arguments.username, password_env="PITWATCH_PASSWORD")
    return broker
