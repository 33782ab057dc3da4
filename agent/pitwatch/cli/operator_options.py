"""The options of every command that talks to a running agent."""

import argparse
import re
from dataclasses import replace
from pathlib import Path
from typing import get_args

from pitwatch.errors import UserError
from pitwatch.site.description import Broker, Site
from pitwatch.site.load import load_settings, load_site
from pitwatch.words import Language


def add_language_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--language", choices=get_args(Language), help="default: the site's")


def add_operator_options(parser: argparse.ArgumentParser, site_help: str = "the site file") -> None:
    parser.add_argument("site", metavar="SITE", help=site_help)
    add_language_option(parser)
    add = parser.add_argument_group("reaching the agent").add_argument
    add("--uplink", action="store_true", help="through the control room's broker")
    add("--username", metavar="NAME", help="log in as NAME, with $PITWATCH_PASSWORD")


def chosen_site(arguments: argparse.Namespace) -> Site:
    return _in_language(load_site(Path(arguments.site)), arguments)


def chosen_settings(arguments: argparse.Namespace) -> Site:
    return _in_language(load_settings(Path(arguments.site)), arguments)


def _in_language(site: Site, arguments: argparse.Namespace) -> Site:
    site.language = arguments.language or site.language
    return site


def chosen_broker(site: Site, arguments: argparse.Namespace) -> Broker:
    if arguments.uplink and len(site.brokers) < 2:
        raise UserError(f"{site.path}: it has no [uplink]; leave out --uplink")
    return with_login(site.brokers[1 if arguments.uplink else 0], arguments)


def with_login(broker: Broker, arguments: argparse.Namespace) -> Broker:
    if arguments.username:
        return replace(broker, username=arguments.username, password_env="PITWATCH_PASSWORD")
    return broker


def checked_id(text: str) -> str:
    if not re.fullmatch(r"[\w.-]+", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not an id; pitwatch status lists them")
    return text
