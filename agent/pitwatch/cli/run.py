"""`pitwatch run`: the agent."""

import argparse
import gc
import logging
import signal
from pathlib import Path

from pitwatch.cli.site_checks import note_credential_mistakes
from pitwatch.priority import go_first
from pitwatch.service.loop import Agent
from pitwatch.site.description import Site
from pitwatch.site.load import draft_site


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("site", type=Path, metavar="SITE", help="the site file")


def run(arguments: argparse.Namespace) -> int:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("apscheduler").setLevel(logging.WARNING)
    gc.disable()  # what start-up builds lives for ever
    try:
        site = _checked_site(arguments.site)
        go_first()
        agent = Agent(site)
        gc.freeze()
    finally:
        gc.enable()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: agent.stop())
    signal.signal(signal.SIGHUP, lambda *_: agent.reload())
    logging.info(
        "Watching site %s: %d sensors, %d models", site.id, len(site.sensors), len(site.models)
    )
    logging.info("To see its alarms: pitwatch watch %s, or pitwatch console %s", *[site.path] * 2)
    for model in site.models:
        if model.problem:
            logging.warning("Model %s will not run: %s", model.output.id, model.problem)
    agent.run()
    return 0


def _checked_site(path: Path) -> Site:
    document, site = draft_site(path)
    note_credential_mistakes(document, site)
    document.raise_mistakes()
    return site
