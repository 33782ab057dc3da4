"""Follow Sparkplug B edge nodes: births, sequence numbers and deaths. It does no I/O."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from pitwatch.inputs.native import Undecodable
from pitwatch.inputs.payloads.samples import Sample
from pitwatch.inputs.payloads.sparkplug_metrics import Device, parse, session_number
from pitwatch.inputs.readings import GOOD, UNSYNCED

NAMESPACE = "spBv1.0"
MAX_NODES = 10_000
MAX_METRICS = 200_000
_NEVER_COMES = -1
_LARGE_BYTES = 120
_KINDS = {4: ("NBIRTH", "NDATA", "NDEATH"), 5: ("DBIRTH", "DDATA", "DDEATH")}


class Address(NamedTuple):
    kind: str
    node: str
    """ "group/node"."""
    device: str
    """ "group/node/device", or the node again for its own metrics."""


@lru_cache(maxsize=8192)
def address_of(topic: bytes) -> Address | None:
    """None for the hosts' own traffic, which carries no readings. The caller limits its length."""
    levels = topic.decode(errors="replace").split("/")
    if levels[1:2] == ["STATE"] or levels[2:3] in (["NCMD"], ["DCMD"]):
        return None
    if levels[0] != NAMESPACE or len(levels) not in _KINDS or levels[2] not in _KINDS[len(levels)]:
        raise Undecodable("not a Sparkplug B topic")
    return Address(levels[2], f"{levels[1]}/{levels[3]}", "/".join([levels[1], *levels[3:]]))


def node_named_by(topic_filter: str) -> str | None:
    named = re.match(r"spBv1\.0/([^/+#]+)/[^/]+/([^/+#]+)", topic_filter)
    return f"{named[1]}/{named[2]}" if named else None


def command_topic(node: str) -> str:
    group, _, name = node.partition("/")
    return f"{NAMESPACE}/{group}/NCMD/{name}"


@dataclass(slots=True)
class Node:
    heard: int
    devices: dict[str, Device] = field(default_factory=dict)
    """Those that have been born in this session, and still live."""
    is_born: bool = False
    session: int | None = None
    next_seq: int = 0
    missing: set[int] = field(default_factory=set)
    gap_since: int | None = None
    lacks_birth: bool = False
    """It has sent data that no birth explains."""


class Nodes:
    def __init__(self) -> None:
        self.nodes: dict[str, Node] = {}
        self.unknown_aliases = 0
        """In the last message."""
        self.has_died = False
        """The last message was a death that counts."""
        self.newborn: Device | None = None
        """The last message was this one's birth."""
        self._metrics = 0

    def read_data(self, name: str, path: str, payload: bytes, now: int) -> list[Sample] | None:
        """Nearly every message: live, in its turn, and of a known device. Otherwise None."""
        node = self.nodes.get(name)
        if node is None or node.missing or (device := node.devices.get(path)) is None:
            return None
        try:
            body = parse(payload)
            if (seq := body.seq) != node.next_seq:
                return None
            samples = len(payload) > _LARGE_BYTES and device.read_columns(body, payload)
            samples = samples or device.read(body, GOOD)
        except Undecodable:
            return None
        if device.unknown_aliases:
            return None
        node.heard, node.next_seq = now, (seq + 1) % 256
        return samples

    def read(self, address: Address, payload: bytes, is_live: bool, now: int) -> list[Sample]:
        """A retained or queued message belongs to no session: only its named metrics are read."""
        kind, name, path = address
        node = self.nodes.get(name)
        self.unknown_aliases, self.has_died, self.newborn = 0, False, None
        try:
            body = parse(payload)
            if kind == "NDEATH":
                self._note_death(name, session_number(body), is_live)
                return []
            if node is None:
                if len(self.nodes) >= MAX_NODES:
                    raise Undecodable("too many Sparkplug nodes")
                node = self.nodes[name] = Node(now)
            if is_live:
                node.heard = now
                if kind == "NBIRTH":
                    self.forget(name)
                    node = self.nodes[name] = Node(now, is_born=True, session=session_number(body))
                elif node.is_born and body.seq != node.next_seq:
                    self._note_disorder(node, body.seq % 256, now)
                    if node.next_seq != body.seq % 256:
                        return self._read_late(node, address, body)
                node.next_seq = (body.seq + 1) % 256
            if kind == "DDEATH":
                if is_live:
                    self._drop(node, path)
                    self.has_died = True
                return []
            if kind in ("NBIRTH", "DBIRTH"):
                return self._read_birth(node, path, body, is_live)
            device = node.devices.get(path) if is_live else None
            if device is None:
                device = Device(path)
                node.lacks_birth |= is_live or not node.is_born
            samples = device.read(body, UNSYNCED if node.missing else GOOD)
        except Undecodable:
            if is_live:
                self.note_loss(address, now)
            raise
        if device.unknown_aliases:
            self.unknown_aliases = device.unknown_aliases
            node.lacks_birth |= is_live
        return samples

    def note_loss(self, address: Address, now: int) -> None:
        """A message could not be read, and nobody knows what it changed."""
        if node := self.nodes.get(address.node):
            node.missing.add(_NEVER_COMES)
            node.gap_since = now if node.gap_since is None else node.gap_since

    def forget(self, name: str) -> None:
        if node := self.nodes.pop(name, None):
            for path in list(node.devices):
                self._drop(node, path)

    def _read_birth(self, node: Node, path: str, body: object, is_live: bool) -> list[Sample]:
        device = self.newborn = Device(path)
        samples = device.read_birth(body)
        node.lacks_birth |= not node.is_born
        if is_live:
            self._drop(node, path)
            if self._metrics + len(device.types) >= MAX_METRICS:
                raise Undecodable("too many Sparkplug metrics")
            self._metrics += len(device.types) + 1
            node.devices[path] = device
        return samples

    def _read_late(self, node: Node, address: Address, body: object) -> list[Sample]:
        """A birth or a death out of its turn leaves the order of things in doubt."""
        device = node.devices.get(address.device)
        if device is None or not address.kind.endswith("DATA"):
            device = Device(address.device)
            self.note_loss(address, node.heard)
        return device.read(body, UNSYNCED if node.missing else GOOD)

    @staticmethod
    def _note_disorder(node: Node, seq: int, now: int) -> None:
        """Either it is one that was missed, or those before it are now missing."""
        if seq in node.missing:
            node.missing.remove(seq)
            if not node.missing:
                node.gap_since = None
        elif seq != node.next_seq:
            skipped = (seq - node.next_seq) % 256
            # A number that goes back is a new session whose birth was lost: nothing will fill that.
            ahead = ((node.next_seq + step) % 256 for step in range(skipped))
            node.missing.update(ahead if skipped < 128 else (_NEVER_COMES,))
            node.gap_since = now if node.gap_since is None else node.gap_since
            node.next_seq = seq

    def _note_death(self, name: str, session: int | None, is_live: bool) -> None:
        node = self.nodes.get(name)
        known = node.session if node else None
        # A will can come late, after the birth of the node's next session.
        if is_live if session is None or known is None else session == known:
            self.forget(name)
            self.has_died = True

    def _drop(self, node: Node, path: str) -> None:
        if device := node.devices.pop(path, None):
            self._metrics -= len(device.types) + 1
