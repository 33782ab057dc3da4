"""Carry one source's samples to its sensors, and account for those that belong to none."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from pitwatch.alarms.limits import tolerance
from pitwatch.engine.core import Engine
from pitwatch.engine.point import SensorPoint
from pitwatch.inputs.native import MAX_READINGS
from pitwatch.inputs.payloads.samples import FLAW, MAX_NAME_LENGTH, WHOLE_DEVICE, Sample, number
from pitwatch.inputs.payloads.scaling import scaler
from pitwatch.inputs.readings import FAULT, GOOD, OVER_RANGE, UNCERTAIN
from pitwatch.service.device_sensors import DeviceSensors
from pitwatch.service.origins import Origins
from pitwatch.service.rejections import Rejections
from pitwatch.site.sources import Binding, SourceEntry
from pitwatch.site.tags import SPARKPLUG_OWN, Tags, levels_of
from pitwatch.units import standard_spelling

MAX_UNKNOWN_TAGS = 10_000
_ADDRESSES_A_SENSOR = 4
_NAMES_SHOWN = 10


@dataclass(frozen=True, slots=True)
class _Lead:
    point: SensorPoint
    scale: Callable[[float], float] | None
    sentinels: Sequence[float]
    raw_low: float
    raw_high: float
    """Between these two there is no sentinel."""
    address: str
    is_contested: bool


_Target = SensorPoint | _Lead | tuple[_Lead, ...] | str
"""A sensor that takes values as they are, one that needs more, any others, or an unknown tag."""
_NONE_KNOWN: Mapping[tuple[str, str], _Target] = {}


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
        self._devices = DeviceSensors(source, self._tags, origins) if source.status_path else None
        self._scaled = {b.sensor for b in source.bindings if (b.scale, b.offset) != (1, 0)}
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
        intake, known = self._engine.intake, self._known.get(topic, _NONE_KNOWN)
        unknown, example, has_status = 0, "", False
        for sample in samples:
            device, name, ts, value, bits = sample
            target = known.get((device, name))
            if target is None:
                if sample is FLAW:
                    if not is_second:
                        self._reject("partly unreadable", topic, self.name)
                    continue
                if name is WHOLE_DEVICE:
                    has_status = True
                    continue
                target = self._resolve(topic, device, name, is_second)
                known = self._known.get(topic, _NONE_KNOWN)
            if type(value) is not float:
                value = number(value)
            if type(target) is SensorPoint:
                point = target
            elif type(target) is _Lead and target.raw_low < value < target.raw_high:
                point = target.point
                if target.scale and not bits & FAULT:
                    value = target.scale(value)
            elif type(target) is str:
                unknown, example = unknown + 1, target
                continue
            else:
                for lead in _leads(target):
                    self._follow(lead, topic, ts, value, bits | came)
                continue
            if bits or came:
                intake.examine(point, ts, value, bits | came)
            elif ts is not None:
                intake.take(point, ts, value)
            elif point.ts < (wall := self._engine.timeline.wall) and not point.troubled:
                intake.take(point, wall, value)
            else:
                intake.examine(point, None, value, GOOD)
        if unknown:
            self._reject("unknown tag", topic, example[-80:], unknown)
        if has_status:
            self._spread_statuses(topic, samples, came, is_second)

    def points_of(self, topic: bytes, device: str, name: str) -> list[SensorPoint]:
        target = self._known.get(topic, {}).get((device, name))
        if target is None:
            target = self._resolve(topic, device, name, is_second=False)
        if isinstance(target, SensorPoint):
            return [target]
        return [lead.point for lead in _leads(target)]

    def in_other_units(self, topic: bytes, device: str, units: Mapping[str, str]) -> set[str]:
        """The tags whose sender states another unit than a sensor that takes them unscaled."""
        return {
            name
            for name, written in units.items()
            if (unit := standard_spelling(written))
            for point in self.points_of(topic, device, name)
            if point.signal.unit not in (unit, "") and point.signal.id not in self._scaled
        }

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

    def _spread_statuses(
        self, topic: bytes, samples: list[Sample], came: int, is_second: bool
    ) -> None:
        """A device's bad status that no value has carried to a sensor goes to all of its own."""
        known, text = self._known.get(topic, {}), topic.decode(errors="replace")
        carried = {
            (device, ts, bits)
            for device, name, ts, _, bits in samples
            if (target := known.get((device, name))) and not isinstance(target, str)
        }
        statuses = dict.fromkeys((s[0], s[2], s[4]) for s in samples if s[1] is WHOLE_DEVICE)
        room = MAX_READINGS
        for device, ts, bits in statuses:
            if not self._devices or (device, ts, bits) in carried or len(device) > MAX_NAME_LENGTH:
                continue
            bindings = [b for b in self._devices.of(text, device) if b.is_named or not is_second]
            if not (bindings or is_second):
                self._reject("status of no known sensor", topic, device)
            for binding in bindings:
                point = self._engine.sensors[binding.sensor]
                self._engine.intake.examine(point, ts, math.nan, bits | came)
            if (room := room - len(bindings)) < 0:
                self._reject("too large", topic, device)
                return

    def _follow(self, lead: _Lead, topic: bytes, ts: int | None, value: float, bits: int) -> None:
        intake, point = self._engine.intake, lead.point
        if any(abs(value - each) <= tolerance(each) for each in lead.sentinels):
            bits |= GOOD if bits & OVER_RANGE else FAULT
        elif lead.scale and not bits & FAULT:
            value = lead.scale(value)
        if lead.is_contested:
            bits |= UNCERTAIN
            self._origins.admit(point.signal.id, (self.name, lead.address))
            self._origins.report_contest(point)
            self._reject("tag on several devices", topic, lead.address[-80:])
        intake.examine(point, ts, value, bits)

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
        if len(leads) == 1 and not (only := leads[0]).is_contested:
            target = only if only.scale or only.sentinels else only.point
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
        if self._devices:
            self._devices.note(binding, address)
        point, sentinels = self._engine.sensors[sensor], binding.sentinels
        how = binding.scale, binding.offset
        # What it sends when it reads the bottom of its range, or a little more.
        usual = (max(point.lowest, 0) + 0.01 - binding.offset) / binding.scale
        low = max((s + 2 * tolerance(s) for s in sentinels if s < usual), default=-math.inf)
        high = min((s - 2 * tolerance(s) for s in sentinels if s >= usual), default=math.inf)
        scale = None if how == (1, 0) else scaler(*how)
        return _Lead(point, scale, sentinels, low, high, address, origins.is_contested(sensor))

    def _reject(self, reason: str, topic: bytes, what: str, count: int = 1) -> None:
        self._rejections.add(reason, topic, what, self._engine.timeline.now, count)


def _leads(target: _Target) -> tuple[_Lead, ...]:
    return (target,) if isinstance(target, _Lead) else target if isinstance(target, tuple) else ()
