"""`pitwatch watch`: the alarm list in a terminal, from the broker alone."""

import argparse
import math
import signal
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue

from pitwatch.cli.operator_options import (
    add_operator_options,
    checked_id,
    chosen_broker,
    chosen_settings,
    with_login,
)
from pitwatch.cli.terminal import console
from pitwatch.cli.watch_display import FRAME_S, show_lines, show_screen
from pitwatch.errors import UserError
from pitwatch.mqtt.overview import Change, Overview
from pitwatch.site.brokers import URL_REMEDY, address_of
from pitwatch.site.description import Broker
from pitwatch.words import Language


def configure(parser: argparse.ArgumentParser) -> None:
    add_operator_options(parser, 'the site file, or a broker such as "mqtt://host:1883"')
    add = parser.add_argument
    which = parser.add_mutually_exclusive_group().add_argument
    which("--all", action="store_true", help="every site on the broker (the default with a URL)")
    which("--only", type=checked_id, metavar="ID", help="one site, which is missed if never heard")
    add("--lines", action="store_true", help="a line for each change (the default in a pipe)")
    add("--no-bell", action="store_true", help="do not ring the terminal's bell")
    add("--seconds", type=float, default=math.inf, help="stop after this long (default: Ctrl-C)")
    add = parser.add_argument_group("with a URL").add_argument
    add("--protocol", choices=("5", "3.1.1"), default="3.1.1", help="default: 3.1.1")
    add("--ca-file", type=Path, metavar="PEM", help="the authority of the broker's certificate")
    add("--cert-file", type=Path, metavar="PEM", help="your own certificate")
    add("--key-file", type=Path, metavar="PEM", help="its key")


def run(arguments: argparse.Namespace) -> int:
    if "://" in arguments.site:
        broker, site_id = with_login(_broker_at(arguments), arguments), arguments.only
        language: Language = arguments.language or "en"
    else:
        site = chosen_settings(arguments)
        broker, language = chosen_broker(site, arguments), site.language
        site_id = arguments.only or site.id
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the screen is restored
    changes: SimpleQueue[Change] = SimpleQueue()
    stop_at = time.monotonic() + arguments.seconds
    with (
        Overview(broker, site_id, changes.put, every_site=arguments.all) as overview,
        suppress(KeyboardInterrupt),
    ):
        has_screen = console.is_terminal and not console.is_dumb_terminal and not arguments.lines
        show = show_screen if has_screen else show_lines
        rings = console.is_terminal and not arguments.no_bell
        show(overview, _batches(changes, stop_at), language, rings)
    return 0


def _broker_at(arguments: argparse.Namespace) -> Broker:
    if not (address := address_of(arguments.site)):
        raise UserError(f"That is no broker's address; {URL_REMEDY}")
    if address.has_login:
        raise UserError("Keep the login out of the URL; use --username, with $PITWATCH_PASSWORD")
    if not address.tls and (arguments.ca_file or arguments.cert_file):
        raise UserError('Certificates are given, yet "mqtt://" is not encrypted; use "mqtts://"')
    return Broker(
        section="broker",
        host=address.host,
        port=address.port,
        tls=address.tls,
        mqtt5=arguments.protocol == "5",
        client_id="",
        keepalive_s=0,
        username=None,
        password_env=None,
        password_file=None,
        ca_file=arguments.ca_file,
        cert_file=arguments.cert_file,
        key_file=arguments.key_file,
    )


def _batches(changes: SimpleQueue[Change], stop_at: float) -> Iterator[list[Change]]:
    """Whatever has gathered, as soon as there is any, and at least once a frame."""
    while time.monotonic() < stop_at:
        batch = []
        with suppress(Empty):
            batch.append(changes.get(timeout=FRAME_S))
        yield batch + [changes.get() for _ in range(changes.qsize())]
