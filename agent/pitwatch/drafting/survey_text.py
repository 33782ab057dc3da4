"""The sections of a site file for what a survey has heard."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from pitwatch.drafting.quantity_names import is_unit_of, quantity_in, usual_unit
from pitwatch.drafting.site_text import as_id, is_one_line, section
from pitwatch.drafting.survey import NATIVE, SPARKPLUG, Stream, Survey, Tag
from pitwatch.inputs.columns import split_unit
from pitwatch.inputs.payloads.filters import overlap
from pitwatch.site.sources import Binding, filter_problem
from pitwatch.site.tags import NAMELESS, Tags, levels_of
from pitwatch.units import standard_spelling

INTRODUCTION = """\
# Drafted from what the broker carried. Before you rely on it:
#  - check each quantity and unit, which are guesses where the payload does not give them;
#  - choose the regulation, and give each sensor a location or limits: as it is, none can alarm;
#  - add the sensors that sent nothing meanwhile, and remove those that you do not need.
"""
_USUAL_STALE_S = 60
_MISSED_READINGS = 3


@dataclass(slots=True)
class Drafted:
    tag: Tag
    source: str | None
    device: str
    name: str
    id: str = ""

    @property
    def qualified(self) -> str:
        return f"{self.device}/{self.name}" if self.device else self.name


@dataclass
class Draft:
    sources: list[str]
    sensors: list[Drafted]

    def text(self) -> str:
        return "\n".join([*self.sources, *map(_sensor_text, self.sensors)])


def draft_from(survey: Survey, site_id: str) -> Draft:
    draft, formats = Draft([], []), Counter[str]()
    for stream in survey.streams.values():
        tags = sorted(
            (tag for tag in stream.tags.values() if tag.is_number),
            key=lambda tag: (tag.topic, tag.device, tag.name),
        )
        if stream.guess == NATIVE:
            if all(topic.startswith(f"mine/{site_id}/") for topic in stream.topics):
                draft.sensors += [Drafted(t, None, "", t.name) for t in tags if is_one_line(t.name)]
            continue
        name = stream.format + (f"-{formats[stream.format] + 1}" if formats[stream.format] else "")
        filters = _filters(stream, survey, site_id)
        if filters and (sensors := list(_name_tags(stream, tags, name))):
            formats[stream.format] += 1
            draft.sources.append(_source_text(stream, name, filters))
            draft.sensors += sensors
    _give_ids(draft.sensors)
    return draft


def _filters(stream: Stream, survey: Survey, site_id: str) -> list[str]:
    """One filter with "+" where the topics differ, unless that would take in others."""
    topics = sorted(stream.topics)
    if stream.guess == SPARKPLUG:
        groups = {tag.device.partition("/")[0] for tag in stream.tags.values()}
        topics = [f"spBv1.0/{group}/#" for group in sorted(groups)]
    elif topics:
        columns = zip(*(topic.split("/") for topic in topics), strict=True)
        merged = "/".join(levels[0] if len(set(levels)) == 1 else "+" for levels in columns)
        others = (
            t for other in survey.streams.values() if other is not stream for t in other.topics
        )
        if len(topics) > 1 and not filter_problem(merged, stream.format, site_id):
            topics = topics if any(overlap(merged, other) for other in others) else [merged]
    return [topic for topic in topics if not filter_problem(topic, stream.format, site_id)]


def _name_tags(stream: Stream, tags: list[Tag], source: str) -> Iterator[Drafted]:
    """Each by its device and by what varies in its topic, or else by its whole address."""
    columns = zip(*(topic.split("/") for topic in stream.topics), strict=False)
    varies = [len(set(levels)) > 1 for levels in columns]
    hosts = {level for tag in tags for level in levels_of(tag.device) if level.startswith("host=")}
    drafted = []
    for tag in tags:
        topic = [level for level, v in zip(tag.topic.split("/"), varies, strict=False) if v]
        own = [level for level in levels_of(tag.device) if len(hosts) > 1 or level not in hosts]
        levels, name = [*filter(None, topic), *own], tag.name
        if not name:
            name = (levels_of(f"{tag.topic}/{tag.device}") or [""])[-1]
            levels = levels[:-1] if levels[-1:] == [name] else levels
        drafted.append(Drafted(tag, source, "/".join(levels), name))
    bindings = [Binding(str(n), d.qualified, True, 1, 0, ()) for n, d in enumerate(drafted)]
    index, confused = Tags(bindings, ()), set[str]()
    for own_binding, tag in zip(bindings, tags, strict=True):
        found = index.find(tag.topic, tag.device, tag.name)
        if found != [own_binding]:
            confused |= {binding.sensor for binding in [own_binding, *found]}
    taken = set()
    for number, each in enumerate(drafted):
        if str(number) in confused:
            levels = levels_of(f"{each.tag.topic}/{each.tag.device}")
            each.device = "/".join(levels if each.tag.name else levels[:-1])
        if each.name and is_one_line(each.qualified) and each.qualified.casefold() not in taken:
            taken.add(each.qualified.casefold())
            yield each


def _give_ids(sensors: list[Drafted]) -> None:
    """The name alone where that is enough, and otherwise with its device."""
    names = Counter(sensor.name.casefold() for sensor in sensors)
    # A sensor of the native format is found by its name, which no other's id may take.
    taken = Counter(sensor.name.casefold() for sensor in sensors if sensor.source is None)
    for sensor in sensors:
        if sensor.source is None and as_id(sensor.name) == sensor.name:
            sensor.id = sensor.name
            continue
        levels = [level.rpartition("=")[2] for level in levels_of(sensor.device)]
        if sensor.name in NAMELESS:
            parts = levels[-2:] or levels_of(sensor.tag.topic)[-1:]
        else:
            parts = (
                [*levels[-2:], sensor.name] if names[sensor.name.casefold()] > 1 else [sensor.name]
            )
        sensor.id = stem = as_id(".".join(parts).replace("/", "."))
        while taken[sensor.id.casefold()]:
            taken[stem.casefold()] += 1
            sensor.id = f"{stem}-{taken[stem.casefold()]}"
        taken[sensor.id.casefold()] = 1


def _source_text(stream: Stream, name: str, filters: list[str]) -> str:
    keys = dict(stream.guess.keys)
    source = {"id": name, "format": keys.pop("format")}
    topic = {"topic": filters[0] if len(filters) == 1 else filters}
    text = section("[[source]]", source | topic | keys)
    if "status_path" in keys:
        text += "# An unexplained status cannot clear an alarm. Take the codes from its manual:\n"
        text += '# status_codes = { 0 = "good", 5 = "over_range", 7 = "fault" }\n'
    elif any(tag.name.casefold() in ("status", "quality") for tag in stream.tags.values()):
        text += "# If one field gives the others' status, name it with status_path.\n"
    return text


def measure_of(sensor: Drafted) -> tuple[str, str, bool]:
    """Its quantity and unit, and whether the unit is a guess."""
    tag = sensor.tag
    quantity = quantity_in(sensor.name) or "other"
    if quantity == "other" and tag.name in NAMELESS:
        quantity = quantity_in(f"{tag.topic} {tag.device}") or "other"
    unit = tag.unit or standard_spelling(split_unit(sensor.name)[1] or "")
    if not unit or not is_one_line(unit):
        return quantity, usual_unit(quantity), True
    unit = standard_spelling(unit) or unit
    return quantity if is_unit_of(quantity, unit) else "other", unit, False


def slow_stale_s(tag: Tag) -> int | None:
    """For one that sends too seldom for the usual `stale_after_s`."""
    stale_s = math.ceil(_MISSED_READINGS * tag.longest_wait_s)
    return stale_s if stale_s > _USUAL_STALE_S else None


def _sensor_text(sensor: Drafted) -> str:
    quantity, unit, is_guess = measure_of(sensor)
    keys = {
        "id": sensor.id,
        "source": sensor.source,
        "device": sensor.device or None,
        "tag": None if sensor.name == sensor.id else sensor.name,
        "quantity": quantity,
        "unit": unit,
        "stale_after_s": slow_stale_s(sensor.tag),
    }
    remarks = {"unit": f"{'a guess; ' if is_guess else ''}it last read {sensor.tag.value:g}"}
    return section("[[sensor]]", keys, remarks)
