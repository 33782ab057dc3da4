"""`pitwatch ack`, `shelve` and the other commands to a running agent."""

import argparse
import getpass
import re

from pitwatch.alarms.vocabulary import message_of
from pitwatch.cli.operator_options import (
    add_operator_options,
    checked_id,
    chosen_broker,
    chosen_settings,
    chosen_site,
)
from pitwatch.cli.terminal import plain, show_event
from pitwatch.engine.commands import LONGEST_MS, Action
from pitwatch.errors import UserError
from pitwatch.mqtt.operator import OperatorLink
from pitwatch.mqtt.overview import CommandError
from pitwatch.words import spoken

_ACTIONS: dict[str, Action] = {
    "ack": "acknowledge",
    "shelve": "shelve",
    "unshelve": "unshelve",
    "reset": "reset",
    "out-of-service": "out_of_service",
    "in-service": "in_service",
    "calibrate": "calibrate",
    "reload": "reload",
}
_SECONDS_IN = {"s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}


def configure(parser: argparse.ArgumentParser) -> None:
    action = _ACTIONS[parser.get_default("command")]
    add_operator_options(parser)
    if action == "calibrate":
        parser.add_argument("target", type=checked_id, metavar="SENSOR", help="a sensor id")
    elif action == "reload":
        parser.set_defaults(target="site.reload")
    else:
        parser.add_argument(
            "target", type=checked_id, metavar="ALARM", help='an id such as "T1.high"'
        )
        parser.add_argument(
            "--event", type=int, metavar="SEQ", help="the event you saw (default: the latest)"
        )
    parser.add_argument("--why", required=True, metavar="TEXT", help="the reason, for the record")
    parser.add_argument("--by", metavar="NAME", help="who gives it (default: your login name)")
    if action in LONGEST_MS:
        parser.add_argument(
            "--for",
            dest="duration_s",
            type=_duration,
            required=True,
            metavar="TIME",
            help=f"such as 30m or 2h, and at most {spoken(LONGEST_MS[action]).en}"
            + ("; 0s ends it" if action == "calibrate" else ""),
        )


def run(arguments: argparse.Namespace) -> int:
    action = _ACTIONS[arguments.command]
    # Before a reload every mistake is listed here, since the agent's refusal has room for few.
    site = chosen_site(arguments) if action == "reload" else chosen_settings(arguments)
    with OperatorLink(site, chosen_broker(site, arguments), arguments.target) as link:
        link.await_agent()
        details = {"duration_s": getattr(arguments, "duration_s", None)}
        if action == "calibrate":
            details["sensor"] = arguments.target
        elif action != "reload":
            details["alarm"] = arguments.target
            seen = arguments.event
            details["event"] = link.latest_seq(arguments.target) if seen is None else seen
        by = arguments.by or getpass.getuser()
        try:
            answer = link.command(site.id, action, by, arguments.why, **details)
        except CommandError as error:
            raise UserError(error.words.in_language(site.language)) from None
    if answer.type == "refused":
        raise UserError(plain(message_of(answer).in_language(site.language)))
    show_event(answer, site.language)
    return 0


def _duration(text: str) -> float:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?(s|min|m|h|d)", text.strip().lower())
    if not match:
        raise argparse.ArgumentTypeError("give a number and a unit, such as 90s, 30m, 2h or 1d")
    return float(match[1]) * _SECONDS_IN[match[2]]
