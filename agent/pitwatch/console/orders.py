"""Send a page's command for each of its targets, and gather the agent's answers."""

from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, Literal

import msgspec

from pitwatch.mqtt.overview import CommandError, Overview
from pitwatch.words import Words

MOST_TARGETS = 500
_AT_ONCE = 16
_Id = Annotated[str, msgspec.Meta(min_length=1, max_length=200)]


class Target(msgspec.Struct, forbid_unknown_fields=True):
    alarm: _Id | None = None
    event: Annotated[int, msgspec.Meta(ge=0, lt=2**62)] | None = None
    sensor: _Id | None = None


class Orders(msgspec.Struct, forbid_unknown_fields=True):
    action: Literal[
        "acknowledge", "reset", "shelve", "unshelve", "out_of_service", "in_service", "calibrate"
    ]
    by: Annotated[str, msgspec.Meta(pattern=r"\S", max_length=64)]
    why: Annotated[str, msgspec.Meta(pattern=r"\S", max_length=1000)]
    targets: Annotated[list[Target], msgspec.Meta(min_length=1, max_length=MOST_TARGETS)]
    duration_s: Annotated[float, msgspec.Meta(ge=0, le=1e9)] | None = None


def carry_out(orders: Orders, overview: Overview, site_id: str) -> list[Words]:
    """Why each target that failed did so. Once the agent does not answer, no more are sent."""
    unanswered: list[Words] = []

    def send(target: Target) -> Words | None:
        if unanswered:
            return unanswered[0]
        details = msgspec.structs.asdict(target) | {"duration_s": orders.duration_s}
        by, why = orders.by.strip(), orders.why.strip()
        try:
            answer = overview.command(site_id, orders.action, by, why, **details)
        except CommandError as error:
            unanswered.append(error.words)
            return error.words
        return Words(answer.message, answer.message_zh) if answer.type == "refused" else None

    with ThreadPoolExecutor(_AT_ONCE) as pool:
        return [failure for failure in pool.map(send, orders.targets) if failure]
