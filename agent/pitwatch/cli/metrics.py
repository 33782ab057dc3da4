"""`pitwatch metrics`: serve Prometheus what the agents on a broker publish."""

import argparse
import signal
import threading
import time
from ipaddress import ip_address

from prometheus_client import CollectorRegistry, generate_latest, start_http_server

from pitwatch.cli.operator_options import add_operator_options, chosen_broker, chosen_settings
from pitwatch.cli.terminal import warn
from pitwatch.errors import UserError
from pitwatch.metrics.collector import SiteCollector
from pitwatch.mqtt.overview import Overview
from pitwatch.mqtt.site_view import SILENT_AFTER_S, Presence

_OTHER_SITES_S = 0.5
"""Nothing marks the last retained message, and other sites' may follow this one's."""


def configure(parser: argparse.ArgumentParser) -> None:
    add_operator_options(parser)
    add = parser.add_argument
    add("--all", action="store_true", help="every site on the broker")
    add("--listen", type=ip_address, default="127.0.0.1", metavar="IP", help="default: loopback")
    add("--port", type=int, default=9883, metavar="N", help="default: 9883; 0 is any free one")
    add("--once", action="store_true", help="print the metrics instead of serving them")


def run(arguments: argparse.Namespace) -> int:
    site = chosen_settings(arguments)
    with Overview(chosen_broker(site, arguments), site.id, every_site=arguments.all) as overview:
        # A scrape before the retained states are in would show every alarm as over.
        overview.wait_until(
            lambda: all(view.presence is not Presence.WAITING for view in overview.sites()),
            2 * SILENT_AFTER_S,
        )
        if arguments.all:
            time.sleep(_OTHER_SITES_S)
        if problem := overview.broker_problem:
            warn(f"{site.path}: {problem.in_language(site.language)}")
        registry = CollectorRegistry()
        registry.register(SiteCollector(overview))
        if arguments.once:
            print(generate_latest(registry).decode(), end="")
        else:
            _serve(registry, arguments)
    return 0


def _serve(registry: CollectorRegistry, arguments: argparse.Namespace) -> None:
    stopping, address = threading.Event(), arguments.listen
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    try:
        if not 0 <= arguments.port <= 65535:
            raise OSError("ports run from 0 to 65535")
        server, _ = start_http_server(arguments.port, str(address), registry)
    except OSError as error:
        raise UserError(
            f"Cannot listen on {address}, port {arguments.port} ({error}); "
            "choose another with --listen or --port"
        ) from None
    host = f"[{address}]" if address.version == 6 else address
    print(f"http://{host}:{server.server_port}/metrics", flush=True)
    stopping.wait()
