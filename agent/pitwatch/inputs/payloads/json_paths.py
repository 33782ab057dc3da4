"""Any JSON, by the paths of its fields: `data.points[0].value`, `$.time`, `["a.b"]`, `*`."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import msgspec

from pitwatch.inputs.native import Undecodable
from pitwatch.inputs.payloads.samples import (
    FLAW,
    MAX_NAME_LENGTH,
    MAX_NESTING,
    TOO_DEEP,
    WHOLE_DEVICE,
    Sample,
    label,
    listed,
    parse_json,
)
from pitwatch.inputs.payloads.stamps import StampReader
from pitwatch.inputs.payloads.statuses import FAILED, StatusMap
from pitwatch.inputs.readings import GOOD

_STEP = re.compile(r"""(?:^|\.)([^.\[\]]+)|\[(\d{1,9}|\*)\]|\.?\["([^"]*)"\]""")
_PLAIN = re.compile(r"([^\W\d][\w -]*)?")
_MISSING = object()

Getter = Callable[[Any, Any], Any]
"""Is given a record and the whole message."""


def steps_of(path: str) -> list[str]:
    """Raises ValueError for what is no path."""
    steps: list[str] = []
    at = 0
    while at < len(path):
        step = _STEP.match(path, at)
        if not step or len(steps) == MAX_NESTING:
            raise ValueError(path)
        steps.append(step[step.lastindex or 0])
        at = step.end()
    return steps


@dataclass(frozen=True, kw_only=True)
class Paths:
    records: str | None = None
    device: str | None = None
    tag: str | None = None
    value: str | None = None
    time: str | None = None
    status: str | None = None


class PathDecoder:
    """With a path to its value, a record is one reading. Without, each of its fields is one."""

    def __init__(self, paths: Paths, read_stamp: StampReader, meaning_of: StatusMap) -> None:
        self._read_stamp, self._meaning_of = read_stamp, meaning_of
        self._records = [step for step in steps_of(paths.records or "") if step != "$"]
        named = paths.device, paths.tag, paths.value, paths.time, paths.status
        self._device, self._tag, self._value, self._time, self._status = map(_getter, named)
        self._not_readings = {".".join(steps_of(path)).removeprefix("$.") for path in named if path}
        self._decode_plain = _plain_decoder(paths, self._records)
        self._has_top_status = steps_of(paths.status or "")[:1] == ["$"]

    def __call__(self, payload: bytes) -> list[Sample]:
        if self._decode_plain:
            try:
                return self._read_plain(self._decode_plain(payload))
            except (ValueError, RecursionError):
                pass
        body = parse_json(payload)
        get_device, get_tag, get_value = self._device, self._tag, self._value
        get_time, get_status = self._time, self._status
        samples: list[Sample] = []
        found = self._find_records(body) if self._records else (("", body),)
        for keys, records in found:
            for record in listed(records):
                device = keys
                if get_device:
                    if (own := label(get_device(record, body))) is None:
                        samples.append(FLAW)
                        continue
                    device = f"{keys}/{own}"
                ts = self._read_stamp(get_time(record, body)) if get_time else None
                bits = self._meaning_of(get_status(record, body)) if get_status else GOOD
                if not get_value:
                    self._add_fields(samples, record, "", 0, device, ts, bits)
                    if bits & FAILED:
                        samples.append((device, WHOLE_DEVICE, ts, None, bits))
                    continue
                name = get_tag(record, body) if get_tag else ""
                if type(name) is str or (name := label(name)) is not None:
                    samples.append((device, name, ts, get_value(record, body), bits))
                elif device and bits & FAILED:
                    samples.append((device, WHOLE_DEVICE, ts, None, bits))
                else:
                    samples.append(FLAW)
        if not samples:
            samples = self._top_status(body)
        if not (samples or found):
            raise Undecodable("no records at records_path")
        return samples

    def _top_status(self, body: Any) -> list[Sample]:
        """Of a message with no records. Only paths that start at its top lead anywhere."""
        status, device, time = (
            get and get(None, body) for get in (self._status, self._device, self._time)
        )
        if not (self._has_top_status and (bits := self._meaning_of(status)) & FAILED):
            return []
        ts = None if time is None else self._read_stamp(time)
        return [(label(device) or "", WHOLE_DEVICE, ts, None, bits)]

    def _read_plain(self, records: list[Any]) -> list[Sample]:
        """A message's records mostly share their time and their status."""
        samples: list[Sample] = []
        has_time, has_status = self._time is not None, self._status is not None
        last_stamp = last_status = _MISSING
        ts, bits = None, GOOD
        for record in records:
            if has_time and record.time != last_stamp:
                last_stamp, ts = record.time, self._read_stamp(record.time)
            if has_status and record.status != last_status:
                last_status, bits = record.status, self._meaning_of(record.status)
            samples.append(("", record.tag, ts, record.value, bits))
        return samples

    def _find_records(self, body: Any) -> list[tuple[str, Any]]:
        """The keys that `*` passes through name the device."""
        if type(body) is dict and self._records[1:] == [] and self._records[0] in body:
            return [("", body[self._records[0]])]
        found = [("", body)]
        for step in self._records:
            found = [below for keys, node in found for below in _descend(keys, node, step)]
        return found

    def _add_fields(
        self,
        samples: list[Sample],
        node: Any,
        path: str,
        depth: int,
        device: str,
        ts: int | None,
        bits: int,
    ) -> None:
        if type(node) is not dict and type(node) is not list:
            samples.append((device, path, ts, node, bits))
            return
        if depth == MAX_NESTING:
            raise Undecodable(TOO_DEEP)
        if len(path) > MAX_NAME_LENGTH:
            samples.append(FLAW)
            return
        for key, value in node.items() if type(node) is dict else enumerate(node):
            name = f"{path}.{key}" if path else str(key)
            if name in self._not_readings:
                continue
            if type(value) is float:
                samples.append((device, name, ts, value, bits))
            else:
                self._add_fields(samples, value, name, depth + 1, device, ts, bits)


def _plain_decoder(paths: Paths, steps: list[str]) -> Callable[[bytes], list[Any]] | None:
    """For the usual shape, a list of flat records, in half the time. It refuses any other."""
    roles = {"tag": paths.tag, "value": paths.value, "time": paths.time, "status": paths.status}
    keys = {role: path for role, path in roles.items() if path}
    is_flat = all(map(_PLAIN.fullmatch, [*keys.values(), *steps])) and len(steps) < 2
    if not (is_flat and paths.tag and not paths.device and len({*keys.values()}) == len(keys)):
        return None
    # No booleans: True equals 1 in Python, yet as a status it is another code.
    fields = [(role, str if role == "tag" else str | int | float | None) for role in keys]
    records: Any = list[msgspec.defstruct("Record", fields, rename=keys, gc=False)]  # type: ignore[misc]
    if not steps:
        return msgspec.json.Decoder(records).decode
    message = msgspec.defstruct("Message", [("records", records)], rename={"records": steps[0]})
    decode: Callable[[bytes], Any] = msgspec.json.Decoder(message).decode
    return lambda payload: decode(payload).records


def _descend(keys: str, node: Any, step: str) -> Iterator[tuple[str, Any]]:
    if type(node) is list and not step.isdecimal():
        for item in node:
            if step == "*":
                yield keys, item
            elif type(item) is dict and step in item:
                yield keys, item[step]
    elif step == "*":
        if type(node) is dict:
            for key, item in node.items():
                yield f"{keys}/{key}"[:MAX_NAME_LENGTH], item
    elif (item := _child(node, step, _MISSING)) is not _MISSING:
        yield keys, item


def _child(node: Any, step: str, otherwise: object = None) -> Any:
    if type(node) is dict:
        return node.get(step, otherwise)
    if type(node) is list and step.isdecimal() and int(step) < len(node):
        return node[int(step)]
    return otherwise


def _getter(path: str | None) -> Getter | None:
    if not path:
        return None
    steps = steps_of(path)
    from_top = steps[0] == "$"
    if len(steps) == 1 and not from_top and not path.strip("[]").isdecimal():
        key = steps[0]
        return lambda record, _: record.get(key) if type(record) is dict else None
    steps = steps[from_top:]

    def get(record: Any, body: Any) -> Any:
        node = body if from_top else record
        for step in steps:
            node = _child(node, step)
        return node

    return get
