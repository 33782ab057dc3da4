"""`pitwatch console`: the control room's web page."""

import argparse
import gc
import logging
import os
import signal
import sys
import threading

from pitwatch.cli.operator_options import add_operator_options, chosen_broker, chosen_site
from pitwatch.console.accounts import accounts_path
from pitwatch.console.desk import Desk
from pitwatch.console.exposure import Exposure
from pitwatch.console.server import serve
from pitwatch.console.sessions import Sessions
from pitwatch.priority import CONSOLE_NICENESS, give_way


def configure(parser: argparse.ArgumentParser) -> None:
    add_operator_options(parser)
    add = parser.add_argument
    add(
        "--port", type=int, metavar="N", help="default: the site file's, or 8080; 0 is any free one"
    )
    add("--with-stdin", action="store_true", help="stop when standard input is closed")


def run(arguments: argparse.Namespace) -> int:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    site = chosen_site(arguments)
    exposure = Exposure.of(site)
    exposure.check(site)
    sessions = Sessions(accounts_path(site), required=exposure.is_shared)
    desk = Desk(
        site, sessions, lambda: chosen_site(arguments), lambda new: chosen_broker(new, arguments)
    )
    listener = exposure.listen(site.console.port if arguments.port is None else arguments.port)
    give_way(CONSOLE_NICENESS)
    gc.freeze()  # or each full collection would walk the whole site, and hold up every page
    for number in (signal.SIGINT, signal.SIGTERM):  # uvicorn passes them on once it has stopped
        signal.signal(number, lambda *_: sys.exit(0))
    if arguments.with_stdin:
        threading.Thread(target=_stop_with_stdin, name="stdin", daemon=True).start()
    print(exposure.url(listener.getsockname()[1]), flush=True)
    serve(desk, exposure, listener)
    return 0


def _stop_with_stdin() -> None:
    while os.read(sys.stdin.fileno(), 4096):
        pass
    os.kill(os.getpid(), signal.SIGTERM)
