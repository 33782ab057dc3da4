"""Carry one source's samples to its sensors, and account for those that belong to none."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from itertools import islice

from pitwatch.alarms.limits import tolerance
from pitwatch.engine.core import Engine
from pitwatch.engine.point import SensorPoint
from pitwatch.inputs.payloads.samples import FLAW, MAX_NAME_LENGTH, Sample, number
from pitwatch.inputs.readings import FAULT, GOOD, OVER_RANGE, UNCERTAIN
from pitwatch.service.origins import Origins
from pitwatch.service.rejections import Rejections
from pitwatch.site.sources import Binding, SourceEntry
from pitwatch.site.tags import SPARKPLUG_OWN, Tags, levels_of

MAX_UNKNOWN_TAGS = 10_000
_ADDRESSES_A_SENSOR = 4
_NAMES_SHOWN = 10

Scaler = Callable[[float], tuple[float, int]]


@dataclass(frozen=True, slots=True)
class _Lead:
    point: SensorPoint
    scaler: Scaler | None
    address: str
    is_contested: bool


_Target = SensorPoint | tuple[_Lead, ...] | str
"""A sensor that takes the values as they are; those that need more; or an unknown tag's address."""


class Feed:
    def __init__(
        self, source: SourceEntry, engine: Engine, origins: Origins, rejections: Rejections
    ) -> None:
        self.source, self.name = source, source.name
        self.messages = 0
        self._heard: set[str] = set()
        self._engine, self._origins, self._rejections = engine, origins, rejections
        own = SPARKPLUG_OWN if source.format == "sparkplug" else ()
        self._tags = Tags(source.bindings, [*source.ignore, *own])
        self._known: dict[bytes, dict[tuple[str, str], _Target]] = {}
        self._unknown: dict[str, None] = {}
        self._remembered = self._remembered_unknown = 0
        self._room = MAX_UNKNOWN_TAGS + _ADDRESSES_A_SENSOR * len(source.bindings)
        origins.on_change.append(self._forget_tags)

    def deliver(
        self, topic: bytes, samples: list[Sample], came: int, is_second: bool = False
    ) -> None:
        """`is_second`: a narrower source has read it, so it is for sensors that name this one."""
        self.messages += 1
        intake, wall = self._engine.intake, self._engine.timeline.wall
        take, find = intake.take, self._known.get(topic, {}).get
        unknown, example = 0, ""
        for sample in samples:
            device, name, ts, value, bits = sample
            target = find((device, name))
            if target is None:
                if sample is FLAW:
                    if not is_second:
                        self._reject("partly unreadable", topic, self.name)
                    continue
                target = self._resolve(topic, device, name, is_second)
                find = self._known.get(topic, {}).get
            if isinstance(target, SensorPoint):
                if type(value) is not float:
                    value = number(value)
                if bits or came:
                    intake.examine(target, ts, value, bits | came)
                elif ts is not None:
                    take(target, ts, value)
                elif target.ts < wall and not target.troubled:
                    take(target, wall, value)
                else:
                    intake.examine(target, None, value, GOOD)
            elif isinstance(target, str):
                unknown, example = unknown + 1, target
            else:
                for lead in target:
                    self._follow(lead, topic, ts, number(value), bits | came)
        if unknown:
            self._reject("unknown tag", topic, example[-80:], unknown)

    def points_of(self, topic: bytes, device: str, name: str) -> list[SensorPoint]:
        target = self._known.get(topic, {}).get((device, name))
        if target is None:
            target = self._resolve(topic, device, name, is_second=False)
        if isinstance(target, str):
            return []
        return [target] if isinstance(target, SensorPoint) else [lead.point for lead in target]

    def status(self) -> dict[str, object]:
        return {
            "messages": self.messages,
            "sensors_heard": len(self._heard),
            "unknown_tags": len(self._unknown),
            "unknown_tag_examples": list(islice(self._unknown, _NAMES_SHOWN)),
        }

    def _forget_tags(self) -> None:
        self._known.clear()
        self._remembered = self._remembered_unknown = 0

    def _follow(self, lead: _Lead, topic: bytes, ts: int | None, value: float, bits: int) -> None:
        intake, point = self._engine.intake, lead.point
        if lead.scaler and not bits & FAULT:
            value, verdict = lead.scaler(value)
            bits |= GOOD if bits & OVER_RANGE else verdict
        if lead.is_contested:
            bits |= UNCERTAIN
            self._origins.admit(point.signal.id, (self.name, lead.address))
            self._origins.report_contest(point)
            self._reject("tag on several devices", topic, lead.address[-80:])
        if bits or ts is None:
            intake.examine(point, ts, value, bits)
        else:
            intake.take(point, ts, value)

    def _resolve(self, topic: bytes, device: str, name: str, is_second: bool) -> _Target:
        if max(len(topic), len(device), len(name)) > MAX_NAME_LENGTH:
            return name[:MAX_NAME_LENGTH]
        text = topic.decode(errors="replace")
        # A lone surrogate, which JSON can spell, could not be written to the store or the status.
        address = "/".join(levels_of(f"{text}/{device}/{name}")).encode(errors="replace").decode()
        leads = [
            lead
            for binding in self._tags.find(text, device, name)
            if (binding.is_named or not is_second) and (lead := self._lead(binding, address))
        ]
        target: _Target = tuple(leads)
        if len(leads) == 1 and not leads[0].scaler and not leads[0].is_contested:
            target = leads[0].point
        elif not leads:
            if not is_second and not self._tags.is_ignored(name, address):
                target = address
                if len(self._unknown) < MAX_UNKNOWN_TAGS:
                    self._unknown[address[-200:]] = None
            if self._remembered_unknown >= MAX_UNKNOWN_TAGS:
                self._reject("too many unknown tags", topic, name)
                return target
            self._remembered_unknown += 1
        if self._remembered < self._room:
            self._remembered += 1
            self._known.setdefault(topic, {})[device, name] = target
        return target

    def _lead(self, binding: Binding, address: str) -> _Lead | None:
        origins, sensor = self._origins, binding.sensor
        if not origins.admit(sensor, (self.name, address)):
            return None
        self._heard.add(sensor)
        point = self._engine.sensors[sensor]
        how = binding.scale, binding.offset, binding.sentinels
        scaler = None if how == (1, 0, ()) else _scaler(*how)
        return _Lead(point, scaler, address, origins.is_contested(sensor))

    def _reject(self, reason: str, topic: bytes, what: str, count: int = 1) -> None:
        self._rejections.add(reason, topic, what, self._engine.timeline.now, count)


@lru_cache(maxsize=1024)
def _scaler(scale: float, offset: float, sentinels: tuple[float, ...]) -> Scaler:
    """In decimal, so that 5.68 mA is 0.42 % and not 0.41999999999999993."""
    exact_scale, exact_offset = Decimal(repr(scale)), Decimal(repr(offset))
    bands = [(each - tolerance(each), each + tolerance(each)) for each in sentinels]

    @lru_cache(maxsize=256)
    def scaled(raw: float) -> tuple[float, int]:
        if not math.isfinite(raw):
            return raw, GOOD
        for low, high in bands:
            if low <= raw <= high:
                return raw, FAULT
        return float(Decimal(repr(raw)).fma(exact_scale, exact_offset)), GOOD

    return scaled
