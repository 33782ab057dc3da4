"""The metrics of one Sparkplug B device, read by the names and types that its birth declared."""

import math
import zlib
from collections.abc import Callable, Iterable
from functools import partial
from itertools import compress, repeat
from operator import is_
from typing import Any

from google.protobuf.message import DecodeError

from pitwatch.inputs.native import MAX_READINGS, Undecodable
from pitwatch.inputs.payloads.samples import FLAW, MAX_NAME_LENGTH, MAX_NESTING, TOO_DEEP, Sample
from pitwatch.inputs.payloads.scaling import WHOLE
from pitwatch.inputs.payloads.sparkplug_schema import Metric, Payload, Table
from pitwatch.inputs.readings import FAULT, GOOD, HISTORY, UNCERTAIN, UNSYNCED

_SIGNED_BITS = {1: 8, 2: 16, 3: 32, 4: 64}
_UINT64, _BOOLEAN = 8, 11
_WHOLE_KINDS = ("int_value", "long_value")
_KINDS = ("float_value", "double_value", "boolean_value", "string_value", *_WHOLE_KINDS)
_QUALITIES = {192: GOOD, 0: FAULT}
_COMPRESSED = b"SPBV1.0_COMPRESSED"
_MAX_UNPACKED_BYTES = 1 << 20
# By a float32's exponent: the finest decimal grid that is coarser than its step, and half a step.
_GRIDS = {
    exponent: (10.0 ** math.floor((24 - exponent) * math.log10(2)), 2.0 ** (exponent - 25))
    for exponent in range(-40, 24)
}
_SKIPPED_AFTER_A_MISS = 20  # a device that always adds properties should not pay for both ways
_FEWEST_MIXED = 16  # fewer are quicker to read one by one
_NOT_SPARKPLUG = "not Sparkplug B"


def parse(payload: bytes) -> Any:
    try:
        body = Payload.FromString(payload)
        if body.uuid == _COMPRESSED:
            unpacker = zlib.decompressobj(zlib.MAX_WBITS | 32)  # either gzip or deflate
            unpacked = unpacker.decompress(body.body, _MAX_UNPACKED_BYTES)
            if not unpacker.eof:
                raise Undecodable("too large" if unpacker.unconsumed_tail else _NOT_SPARKPLUG)
            body = Payload.FromString(payload := unpacked)
    except (DecodeError, zlib.error):
        raise Undecodable(_NOT_SPARKPLUG) from None
    if len(payload) > MAX_READINGS and len(body.metrics) > MAX_READINGS:
        raise Undecodable("too large")
    return body


def session_number(body: Any) -> int | None:
    """The bdSeq, which ties a node's death to its birth."""
    for metric in body.metrics:
        if metric.name == b"bdSeq":
            return int(metric.long_value or metric.int_value)
    return None


def rebirth_request(wall: int) -> bytes:
    body = Payload(timestamp=wall)
    body.metrics.add(
        name=b"Node Control/Rebirth", timestamp=wall, datatype=_BOOLEAN, boolean_value=True
    )
    return bytes(body.SerializeToString())


class Device:
    """A node's own metrics, or those of a device behind it. Before a birth it knows no aliases."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.types: dict[str, int] = {}
        self.units: dict[str, str] = {}
        self.unknown_aliases = 0
        """In the last message."""
        self._names: dict[int | bytes, str | None] = {}
        """By alias, and as they are written."""
        self._messages_to_skip = 0
        self._members: dict[str, list[str]] = {}
        """Of each template, since a null template makes all of them null."""

    def read_birth(self, body: Any) -> list[Sample]:
        """A birth says what each value is now, however long ago it last changed."""
        self._declare(body.metrics, "", 0)
        samples = self.read(body, GOOD)
        if now := body.timestamp:
            return [s if s[4] & HISTORY or s is FLAW else (*s[:2], now, *s[3:]) for s in samples]
        return samples

    def read(self, body: Any, alias_doubt: int) -> list[Sample]:
        """`alias_doubt` labels what is known by an alias, which a lost birth may have moved."""
        self.unknown_aliases = 0
        return self._read(body.metrics, "", 0, body.timestamp or None, GOOD, alias_doubt)

    def read_columns(self, body: Any, payload: bytes) -> list[Sample] | None:
        """The usual large message, of known metrics with a value and no remark; otherwise None."""
        if self._messages_to_skip:
            self._messages_to_skip -= 1
            return None
        self._messages_to_skip = _SKIPPED_AFTER_A_MISS
        count = len(body.metrics)
        try:
            columns = Table.FromString(payload).columns
        except DecodeError:
            return None
        if columns.properties or any(columns.are_null[:] + columns.are_historical[:]):
            return None
        names: list[Any] = list(map(self._names.get, columns.names[:] or columns.aliases[:]))
        times = columns.timestamps[:] or [body.timestamp] * count
        if not (len(names) == len(times) == count and all(times) and all(names)):
            return None
        if len(floats := columns.float_value) == count:
            values: Iterable[Any] | None = map(_as_written, floats[:])
        else:
            values = self._mixed_values(body.metrics[:], columns, names)
        if values is None:
            return None
        self.unknown_aliases = self._messages_to_skip = 0
        return list(zip(repeat(self.path), names, times, values, repeat(GOOD)))

    def _mixed_values(self, metrics: list[Any], columns: Any, names: list[str]) -> list[Any] | None:
        """Each kind of value has a column of its own, so each metric takes the next of its kind."""
        if len(metrics) < _FEWEST_MIXED:
            return None
        by_kind = {kind: column[:] for kind in _KINDS if (column := getattr(columns, kind))}
        if sum(map(len, by_kind.values())) != len(metrics):
            return None
        queues = {
            kind: map(_READ_AS[kind], column) if kind in _READ_AS else iter(column)
            for kind, column in by_kind.items()
        }
        try:
            turns = list(map(queues.__getitem__, map(Metric.WhichOneof, metrics, repeat("value"))))
        except KeyError:
            return None
        values = list(map(next, turns))
        for kind in _WHOLE_KINDS:
            for at in (
                compress(range(len(turns)), map(is_, turns, repeat(queues[kind])))
                if kind in queues
                else ()
            ):
                if not (datatype := self.types[names[at]]):
                    return None
                values[at] = _whole(values[at], kind, datatype)
        return values

    def _declare(self, metrics: Any, prefix: str, depth: int) -> list[str]:
        names: list[str] = []
        for metric in metrics:
            name = prefix + metric.name.decode(errors="replace")
            if not metric.name or len(name) > MAX_NAME_LENGTH:
                continue
            self.types[name] = metric.datatype
            if not prefix:
                self._names[metric.name] = name
            if metric.HasField("alias"):
                # An alias that is given to two metrics stands for neither.
                is_own = self._names.get(metric.alias, name) == name
                self._names[metric.alias] = name if is_own else None
            if metric.HasField("properties") and (unit := _property(metric, b"engUnit")):
                self.units[name] = unit.string_value[:40].decode(errors="replace")
            if metric.HasField("template_value") and depth < MAX_NESTING:
                inner = self._declare(metric.template_value.metrics, f"{name}/", depth + 1)
                self._members[name] = inner
                names += inner
            else:
                names.append(name)
        return names

    def _read(
        self,
        metrics: Any,
        prefix: str,
        depth: int,
        sent: int | None,
        outer_bits: int,
        alias_doubt: int,
    ) -> list[Sample]:
        path, aliases = self.path, self._names
        samples: list[Sample] = []
        name: str | None
        for metric in metrics[:]:  # a list is quicker to walk
            bits = outer_bits
            if written := metric.name:
                name = prefix + written.decode(errors="replace")
                if len(name) > MAX_NAME_LENGTH:
                    samples.append(FLAW)
                    continue
            else:
                alias = metric.alias
                name = aliases.get(alias) if alias or metric.HasField("alias") else None
                if name is None:
                    self.unknown_aliases += 1
                    continue
                bits |= alias_doubt
            if metric.is_historical:
                bits |= HISTORY
            if metric.HasField("properties") and (quality := _property(metric, b"Quality")):
                kind = quality.WhichOneof("value")
                bits |= _QUALITIES.get(getattr(quality, kind), UNCERTAIN) if kind else UNCERTAIN
            ts = metric.timestamp or sent
            kind = metric.WhichOneof("value")
            value: Any
            if kind is None or metric.is_null:
                value = None
                if name in self._members:
                    samples += [(path, member, ts, None, bits) for member in self._members[name]]
                    if len(samples) > MAX_READINGS:
                        raise Undecodable("too large")
                    continue
            elif kind == "float_value":
                value = _as_written(metric.float_value)
            elif kind == "double_value":
                value = metric.double_value
            elif kind in _WHOLE_KINDS:
                datatype = self.types.get(name) or metric.datatype
                value = _whole(unsigned := getattr(metric, kind), kind, datatype)
                if not datatype and unsigned > 127:
                    bits |= UNSYNCED  # without its type, it may be a negative number
            elif kind == "template_value":
                if depth == MAX_NESTING:
                    raise Undecodable(TOO_DEEP)
                if not (template := metric.template_value).is_definition:
                    members = template.metrics
                    samples += self._read(members, f"{name}/", depth + 1, ts, bits, alias_doubt)
                    if len(samples) > MAX_READINGS:
                        raise Undecodable("too large")
                continue
            elif kind == "string_value":
                value = metric.string_value.decode(errors="replace")
            else:
                value = metric.boolean_value
            samples.append((path, name, ts, value, bits))
        return samples


def _whole(value: int, kind: str, datatype: int) -> int | None:
    if width := _SIGNED_BITS.get(datatype):
        # Some senders extend the sign through the whole field, and some do not.
        half = 1 << (32 if width == 64 and kind == "int_value" else width) - 1
        return value if value < half else (value + half) % (2 * half) - half
    return value if datatype <= _UINT64 else None  # a date or a switch is no measurement


def _property(metric: Any, key: bytes) -> Any:
    properties = metric.properties
    for name, value in zip(properties.keys, properties.values, strict=False):
        if name == key:
            return value
    return None


def _as_written(single: float) -> float:
    """The shortest decimal that is this float32: 0.42, and not 0.41999998688697815."""
    fraction, exponent = math.frexp(single)
    grid = _GRIDS.get(exponent)
    if grid is None or not 0.25 < fraction * fraction < 1.0:
        return single  # a power of two, a whole number, or nothing that a sensor measures
    places, half_step = grid
    short = (single * places + WHOLE - WHOLE) / places
    if -half_step < short - single < half_step:
        return short
    places *= 10.0
    return (single * places + WHOLE - WHOLE) / places


_READ_AS: dict[str, Callable[[Any], Any]] = {
    "float_value": _as_written,
    "string_value": partial(bytes.decode, errors="replace"),
}
