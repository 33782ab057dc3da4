"""What `models` and `retrain` share: who asks for a change, and how it reaches the gateway."""

import argparse
import getpass
import secrets
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from pitwatch.cli.operator_options import chosen_broker
from pitwatch.delivery.orders import LONGEST_TEXT, SMALLEST_PART_BYTES, ModelOrder
from pitwatch.delivery.parcel import Files
from pitwatch.delivery.sending import PART_BYTES, Route, send
from pitwatch.delivery.shelf import carry_out
from pitwatch.delivery.wording import told
from pitwatch.errors import UserError, suggest
from pitwatch.mqtt.wire import MAX_PAYLOAD_BYTES
from pitwatch.site.description import Site
from pitwatch.site.ledger import Action

_LARGEST_PART_BYTES = MAX_PAYLOAD_BYTES // 2


def add_delivery_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--by", metavar="NAME", help="who asks (default: your login)")
    add = parser.add_argument_group(
        "over MQTT", "Without --key, the change is made in the site's data_dir on this machine."
    ).add_argument
    add("--key", type=Path, metavar="FILE", help="sign with this key, and send to the agent")
    add("--uplink", action="store_true", help="through the control room's broker")
    add("--username", metavar="NAME", help="log in as NAME, with $PITWATCH_PASSWORD")
    add(
        "--part-bytes",
        type=_part_bytes,
        default=PART_BYTES,
        metavar="N",
        help="less, for a broker that takes only small messages (default %(default)s)",
    )


def chosen_route(site: Site, arguments: argparse.Namespace) -> Route | None:
    if arguments.key:
        return Route(chosen_broker(site, arguments), arguments.key, arguments.part_bytes)
    if arguments.uplink or arguments.username:
        raise UserError("What goes over MQTT must be signed; add --key FILE")
    return None


def matching(site: Site, patterns: list[str]) -> list[str]:
    found: list[str] = []
    for pattern in patterns:
        if not (ids := [id_ for id_ in site.slots if fnmatchcase(id_, pattern)]):
            remedy = suggest(pattern, site.slots) if site.slots else "add a [[model]]"
            raise UserError(f'{site.path}: there is no model "{pattern}"; {remedy}')
        found += ids
    return list(dict.fromkeys(found))


def deliver(
    site: Site,
    arguments: argparse.Namespace,
    action: Action,
    models: Sequence[str],
    why: str,
    files: Files | None = None,
) -> str:
    """Returns what was done, in a sentence."""
    order = ModelOrder(
        id=secrets.token_hex(8),
        site=site.id,
        action=action,
        models=list(models),
        by=(arguments.by or getpass.getuser())[:LONGEST_TEXT],
        why=why[:LONGEST_TEXT],
    )
    if route := chosen_route(site, arguments):
        return f"{send(site, route, order, files).message}. It is in force on the gateway."
    change = carry_out(site, order, files)
    return f"{told(change).en} in {site.data_dir}. An agent that runs there takes it up at once."


def _part_bytes(text: str) -> int:
    if not text.isdecimal() or not SMALLEST_PART_BYTES <= int(text) <= _LARGEST_PART_BYTES:
        raise argparse.ArgumentTypeError(f"give {SMALLEST_PART_BYTES} to {_LARGEST_PART_BYTES}")
    return int(text)
