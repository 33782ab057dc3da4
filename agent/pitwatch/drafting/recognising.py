"""Guess the [[source]] that would read a message, for the user to check."""

import math
import re
from datetime import UTC
from typing import Any, NamedTuple

from pitwatch.inputs.native import Undecodable
from pitwatch.inputs.payloads.line_protocol import decode_lines
from pitwatch.inputs.payloads.samples import label, listed, number, parse_json
from pitwatch.inputs.payloads.stamps import NANOSECONDS, UNREADABLE, CalendarReader
from pitwatch.site.decoders import USUAL_TIME_UNITS

_DEEPEST = 4
_PATTERNS = ("iso", "%Y/%m/%d %H:%M:%S", "%d.%m.%Y %H:%M:%S")
# For each role, the keys that may have it, likeliest first.
_ROLES = {
    "time": (r"ts|t|time|timestamp|时间", r".*(time|stamp|date|时间)(_?(ms|s))?"),
    "value": (r"value|val|v|reading|值", r".*(value|值)"),
    "tag": (r"tag(_?name)?|(point|sensor)(_?(id|code|no))?", r"id|.*(point|sensor).*", r".*name"),
    "device": (r"(device|dev|station|node|gateway)(_?(id|name|code))?|sn",),
    "status": (r"status|state|quality|q|状态", r".*(status|state|quality|状态)"),
    "unit": (r".*(units?|单位)",),
}


class Guess(NamedTuple):
    keys: tuple[tuple[str, str], ...]
    """Of the [[source]]."""
    unit_path: str | None = None


def recognise(topic: str, payload: bytes) -> Guess:
    """Raises Undecodable if no format fits."""
    try:
        body = parse_json(payload)
    except Undecodable:
        try:
            samples = decode_lines(lambda stamp: stamp or 0, payload)
        except Undecodable:
            raise Undecodable("neither JSON nor line protocol") from None
        return _known("influx", samples[0][2] if samples else None)
    first = _first(body)
    if type(first) is not dict:
        return Guess((("format", "json"),))
    values, metric = first.get("values"), _first(first.get("metrics", first))
    if type(item := _first(values)) is dict and {"id", "v"} <= item.keys():
        return _known("kepware", first.get("timestamp"))
    if {"node", "group"} <= first.keys() and {"values", "errors", "tags"} & first.keys():
        return _known("neuron", first.get("timestamp"))
    if type(metric) is dict and {"name", "fields"} <= metric.keys():
        return _known("telegraf", metric.get("timestamp"))
    for record in (first, _first(next(iter(first.values()), None))):
        if type(record) is dict and record.keys() == {"ts", "values"}:
            return _known("thingsboard", record["ts"])
    if re.fullmatch(r"v1/(gateway|devices/me)/telemetry", topic):
        return _known("thingsboard", None)
    return _by_paths(first)


def _known(format_: str, stamp: Any) -> Guess:
    keys = {"format": format_} | _time_keys(stamp)
    if keys.get("time_unit") == USUAL_TIME_UNITS.get(format_, "ms"):
        del keys["time_unit"]
    return Guess(tuple(keys.items()))


def _by_paths(top: dict[str, Any]) -> Guess:
    keys = {"format": "json"}
    steps, record = _records(top, 0) or ([], top)
    if steps:
        keys["records_path"] = ".".join(map(_step, steps))
    free = {key: value for key, value in record.items() if type(value) not in (dict, list)}
    for prefix, fields in (("", free), ("$.", top if steps else {})):
        if key := _with_role("time", {k: v for k, v in fields.items() if _time_keys(v)}):
            keys |= {"time_path": prefix + _step(key)} | _time_keys(fields[key])
            free.pop(key, None)
            break
    found = {}
    for role in ("value", "status", "unit", "device", "tag"):
        if key := _with_role(role, free):
            found[role] = key
            del free[key]
    if "value" not in found:
        # Each field is a reading, so an id can only be the device's.
        tag = found.pop("tag", None)
        if tag and "device" not in found and type(record[tag]) is str:
            found["device"] = tag
        if found.get("status", "").casefold() not in ("status", "state", "quality", "状态"):
            found.pop("status", None)
        found.pop("unit", None)
    paths = {role: _step(key) for role, key in found.items()}
    if "device" not in paths and steps and (key := _with_role("device", top)) and label(top[key]):
        paths["device"] = f"$.{_step(key)}"
    unit_path = paths.pop("unit", None)
    keys |= {f"{role}_path": path for role, path in paths.items()}
    return Guess(tuple(keys.items()), unit_path)


def _records(node: dict[str, Any], depth: int) -> tuple[list[str], dict[str, Any]] | None:
    """The path to the first list of objects, and its first."""
    for key, member in node.items():
        if type(member) is list and type(_first(member)) is dict:
            return [key], member[0]
        if type(member) is dict and depth < _DEEPEST and (below := _records(member, depth + 1)):
            return [key, *below[0]], below[1]
    return None


def _with_role(role: str, fields: dict[str, Any]) -> str | None:
    keys = [key for key in fields if len(key) < 100 and key.isprintable() and '"' not in key]
    return next((k for p in _ROLES[role] for k in keys if re.fullmatch(p, k, re.IGNORECASE)), None)


def _time_keys(stamp: Any) -> dict[str, str]:
    if not math.isnan(epoch := number(stamp)):
        # The unit in which it falls between 2001 and 2128.
        units = [unit for unit, size in NANOSECONDS.items() if 1e18 <= epoch * size < 5e18]
        if units:
            return {"time_unit": units[0]}
    if type(stamp) is str and len(stamp) > 12:
        for pattern in (*_PATTERNS, "%Y%m%d%H%M%S"):
            if CalendarReader(pattern, UTC)(stamp) != UNREADABLE:
                return {"time_format": pattern}
    return {}


def _first(member: Any) -> Any:
    return next(iter(listed(member)), None)


def _step(key: str) -> str:
    return f'["{key}"]' if re.search(r"[.\[\]]", key) or not key else key
