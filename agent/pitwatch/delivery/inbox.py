"""The gateway's end of a delivery over MQTT: check the order, collect its parts, carry it out."""

import hashlib
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec

from pitwatch.delivery.orders import (
    LARGEST_ORDER_BYTES,
    ORDER_TOPIC,
    PARTS_TOPIC,
    ModelOrder,
    Signed,
)
from pitwatch.delivery.parcel import check_size, unpack
from pitwatch.delivery.shelf import carry_out, check_serial
from pitwatch.errors import UserError
from pitwatch.site.description import Site
from pitwatch.site.ledger import read_ledger

_PATIENCE_MS = 120_000
_ORIGIN = "the bundle"


class Refusal(NamedTuple):
    reason: str
    order: ModelOrder | None
    is_signed: bool


@dataclass
class _Awaited:
    order: ModelOrder
    key: str
    heard_at: int
    parts: dict[int, bytes] = field(default_factory=dict)


class Inbox:
    """The signed order comes first, so that nobody else's bytes are ever held or unpacked."""

    def __init__(self) -> None:
        self.refusals: list[Refusal] = []
        self._awaited: _Awaited | None = None
        self._last_taken = b""

    def take(self, site: Site, topic: str, payload: bytes, wall: int) -> None:
        """`topic` is what follows `models/`."""
        if topic == ORDER_TOPIC:
            self._take_order(site, payload, wall)
        elif awaited := self._awaited:
            order = awaited.order
            number = topic.removeprefix(f"{PARTS_TOPIC}{order.id}/")
            is_part = number.isdecimal() and len(number) < 10 and int(number) < order.parts
            if is_part and len(payload) <= order.part_bytes:
                awaited.parts.setdefault(int(number), payload)
                awaited.heard_at = wall
        if (awaited := self._awaited) and len(awaited.parts) == awaited.order.parts:
            self._awaited = None
            self._finish(site, awaited)

    def attend(self, wall: int) -> None:
        if self._awaited and abs(wall - self._awaited.heard_at) > _PATIENCE_MS:
            self._give_up()

    def _take_order(self, site: Site, payload: bytes, wall: int) -> None:
        if self._awaited and payload == self._last_taken:
            return  # a copy: sent twice, or over both links
        order = key = None
        try:
            if len(payload) > LARGEST_ORDER_BYTES:
                raise UserError("the order is too large; name fewer models")
            try:
                signed = msgspec.json.decode(payload, type=Signed)
                order = signed.read()
            except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
                raise UserError("it is not an order; send bundles with pitwatch models") from None
            if not (key := signed.signer(site.delivery.trusted_keys)):
                raise UserError("it is not signed by any of the site file's trusted_keys")
            _check(site, order, wall)
        except UserError as error:
            self.refusals.append(Refusal(str(error), order, key is not None))
            return
        if self._awaited:
            self._give_up()
        self._awaited, self._last_taken = _Awaited(order, key, wall), payload

    def _give_up(self) -> None:
        assert self._awaited
        order, came = self._awaited.order, len(self._awaited.parts)
        self._awaited = None
        reason = f"only {came} of its {order.parts} parts came; send it again, in smaller parts"
        self.refusals.append(Refusal(reason, order, True))

    def _finish(self, site: Site, awaited: _Awaited) -> None:
        order, files = awaited.order, None
        try:
            if order.parts:
                packed = b"".join(awaited.parts.pop(number) for number in range(order.parts))
                if hashlib.sha256(packed).hexdigest() != order.sha256:
                    raise UserError("what came is not what was signed; send it again")
                files = unpack(packed, site.delivery.largest_bytes, _ORIGIN)
            carry_out(site, order, files, awaited.key)
        except Exception as error:  # a full disk too: the sender must hear, and the agent go on
            self.refusals.append(Refusal(str(error) or repr(error), order, True))


def _check(site: Site, order: ModelOrder, wall: int) -> None:
    if order.site != site.id:
        raise UserError(f'it was signed for the site "{order.site}"')
    if isinstance(ledger := read_ledger(site.data_dir), str):
        raise UserError(ledger)
    check_serial(order, ledger)
    if order.expires < wall:
        raise UserError("the order has expired; send it afresh")
    check_size(order.size, site.delivery.largest_bytes, _ORIGIN)
