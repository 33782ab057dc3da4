"""`pitwatch ack`, `shelve` and the other commands to a running agent."""

import argparse
import getpass
import re
import secrets

from pitwatch.alarms.events import Event
from pitwatch.cli.operator_options import add_operator_options, chosen_broker
from pitwatch.cli.terminal import plain, show_event
from pitwatch.engine.commands import LONGEST_MS, Action, Command
from pitwatch.errors import UserError
from pitwatch.mqtt.operator import PATIENCE_S, OperatorLink
from pitwatch.site.load import load_site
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
_LIFE_MS = 30_000
_SECONDS_IN = {"s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}


def configure(parser: argparse.ArgumentParser) -> None:
    action = _ACTIONS[parser.get_default("command")]
    add_operator_options(parser)
    if action == "calibrate":
        parser.add_argument("target", type=_id, metavar="SENSOR", help="a sensor id")
    elif action == "reload":
        parser.set_defaults(target="site.reload")
    else:
        parser.add_argument("target", type=_id, metavar="ALARM", help='an id such as "T1.high"')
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
    site, action = load_site(arguments.site), _ACTIONS[arguments.command]
    with OperatorLink(site, chosen_broker(site, arguments), arguments.target) as link:
        link.await_agent()
        command = Command(
            id=secrets.token_hex(8),
            action=action,
            by=arguments.by or getpass.getuser(),
            why=arguments.why,
            expires=link.status["ts"] + _LIFE_MS,  # by the gateway's clock, which may be wrong
            duration_s=getattr(arguments, "duration_s", None),
        )
        if action == "calibrate":
            command.sensor = arguments.target
        elif action != "reload":
            command.alarm, command.event = arguments.target, arguments.event
            if command.event is None and arguments.target in link.alarms:
                command.event = link.alarms[arguments.target].seq
        link.send(command)

        def answers() -> list[Event]:
            link.events = [event for event in link.events if event.command == command.id]
            return link.events

        if not link.listen_until(lambda: bool(answers())):
            raise UserError(
                f"The agent has not answered in {PATIENCE_S:g} s. It may yet act within "
                f"{spoken(_LIFE_MS).en}; see pitwatch status, and check your right to send commands"
            )
    if link.events[0].type == "refused":
        raise UserError(plain(link.events[0].message))
    show_event(link.events[0])
    return 0


def _id(text: str) -> str:
    if not re.fullmatch(r"[\w.-]+", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not an id; pitwatch status lists them")
    return text


def _duration(text: str) -> float:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?(s|min|m|h|d)", text.strip().lower())
    if not match:
        raise argparse.ArgumentTypeError("give a number and a unit, such as 90s, 30m, 2h or 1d")
    return float(match[1]) * _SECONDS_IN[match[2]]
