"""The [[source]] section: where another maker's gateway publishes, and in which format."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from typing import TYPE_CHECKING, Annotated, Literal
from zoneinfo import ZoneInfo

from pydantic import Field, PrivateAttr

from pitwatch.errors import suggest
from pitwatch.inputs.payloads.filters import is_filter, overlap
from pitwatch.inputs.payloads.json_paths import steps_of
from pitwatch.inputs.zones import fixed_zone
from pitwatch.site.entries import Entry, Place
from pitwatch.site.schema import Id, Period, Text

if TYPE_CHECKING:
    from pitwatch.site.draft import Draft

Format = Literal["sparkplug", "thingsboard", "neuron", "kepware", "telegraf", "influx", "json"]
Meaning = Literal["good", "fault", "over_range", "calibrating", "uncertain", "history"]
Scale = Annotated[float | None, Field(description="a number, such as 0.25")]

_MEANINGS = '"good", "fault", "over_range", "calibrating", "uncertain" or "history"'
_PATH_KEYS = ("records_path", "device_path", "tag_path", "value_path", "time_path", "status_path")
_WITH_STATUS = ("thingsboard", "neuron", "telegraf", "influx", "json")
_WITH_TEXT = (*_WITH_STATUS, "kepware")
_FORMATS_THAT_TAKE = {
    **dict.fromkeys(_PATH_KEYS, ("json",)),
    **dict.fromkeys(("status_path", "status_codes", "status_bits"), _WITH_STATUS),
    **dict.fromkeys(("time_unit", "time_format", "timezone", "encoding"), _WITH_TEXT),
    **dict.fromkeys(("rebirth", "report_by_exception", "node_timeout_s"), ("sparkplug",)),
}
_WHOLE_NODES = r"spBv1\.0(/[^/]+(/\+(/[^/]+)?)?)?/#"
_OWN_TOPICS = ("commands", "events", "status", "alarms/#", "signals/#")


@dataclass(frozen=True, slots=True)
class Binding:
    """How a source's values reach one sensor."""

    sensor: str
    tag: str
    """With its device in front, if it names one."""
    is_named: bool
    """The sensor names this source, and takes readings from no other."""
    scale: float
    offset: float
    sentinels: tuple[float, ...]
    """To look for in a value as it was sent, where the engine cannot."""


class SourceEntry(Entry):
    id: Id | None = None
    format: Format = Field(
        description='"sparkplug", "thingsboard", "neuron", "kepware", "telegraf", "influx" or '
        '"json"'
    )
    topic: str | list[str] = Field(
        min_length=1, description='a topic filter such as "plant/+/gas", or a list of them'
    )
    ignore: list[str] = Field([], description='a list of tags, such as ["battery", "_System.*"]')
    scale: Scale = None
    offset: Scale = None
    sentinels: list[float] = Field([-999999], description="a list of numbers, such as [-999999]")
    encoding: Text = None
    records_path: Text = None
    device_path: Text = None
    tag_path: Text = None
    value_path: Text = None
    time_path: Text = None
    status_path: Text = None
    time_unit: Literal["s", "ms", "us", "ns"] | None = Field(
        None, description='"s", "ms", "us" or "ns"'
    )
    time_format: Text = None
    timezone: Text = None
    status_codes: dict[str, Meaning] = Field(
        {}, description=f'a table such as {{ 0 = "good", 7 = "fault" }}, of {_MEANINGS}'
    )
    status_bits: dict[str, Meaning] = Field(
        {}, description=f'a table such as {{ 2 = "calibrating" }}, of {_MEANINGS}'
    )
    rebirth: bool = Field(True, description="true or false")
    report_by_exception: bool = Field(True, description="true or false")
    node_timeout_s: Period = 600
    _bindings: list[Binding] = PrivateAttr(default_factory=list)
    _place: Place | None = PrivateAttr(None)

    @property
    def filters(self) -> list[str]:
        return [self.topic] if isinstance(self.topic, str) else self.topic

    @property
    def name(self) -> str:
        return self.id or f"{self.format} {self.filters[0]}"

    @property
    def bindings(self) -> list[Binding]:
        return self._bindings

    @property
    def zone(self) -> tzinfo | None:
        return (fixed_zone(self.timezone) or ZoneInfo(self.timezone)) if self.timezone else None


def add_source(draft: "Draft", place: Place, entry: SourceEntry) -> None:
    for key in entry.model_fields_set & _FORMATS_THAT_TAKE.keys():
        if entry.format not in _FORMATS_THAT_TAKE[key]:
            place.wrong(key, f'the format "{entry.format}" does not take it; remove it')
    if any(other.name == entry.name for other in draft.site.sources):
        place.wrong("id", f'there is another source "{entry.name}"; give each its own id')
    for topic_filter in entry.filters:
        if problem := filter_problem(topic_filter, entry.format, draft.site.id):
            place.wrong("topic", problem)
    check_scale(place, entry.scale)
    _check_paths(place, entry)
    _check_times(place, entry)
    _check_statuses(place, entry)
    try:
        b" ".decode(entry.encoding or "utf-8", "replace")
    except (LookupError, ValueError):
        place.wrong("encoding", f'"{entry.encoding}" is no encoding; try "gbk" or "cp1250"')
    entry._place = place
    draft.site.sources.append(entry)


def check_sources(draft: "Draft") -> None:
    """Called once every section has been read."""
    for source in draft.site.sources:
        place, source._place = source._place, None  # it holds the whole file in memory
        if place and not source.bindings and not place.document.mistakes:
            names = {sensor.source for sensor in draft.site.sensors if sensor.source}
            remedy = f'give a sensor source = "{source.id}"' if source.id else "give it an id"
            if source.id and names:
                remedy += f", or change this id: {suggest(source.id, names)}"
            place.wrong("id", f"no sensor reads from it; {remedy}")


def check_scale(place: Place, scale: float | None) -> None:
    if scale == 0:
        place.wrong("scale", "0 would make every reading the same; give another number")


def filter_problem(topic_filter: str, format_: str, site_id: str) -> str | None:
    if not is_filter(topic_filter) or not topic_filter.isprintable() or len(topic_filter) > 1000:
        return 'this is no topic filter; "+" stands alone in a level, and "#" only in the last'
    if topic_filter.startswith("$share/"):
        return "a shared subscription would pass some readings to another client; remove $share"
    if any(overlap(topic_filter, f"mine/{site_id}/{own}") for own in _OWN_TOPICS):
        return f'"{topic_filter}" takes in the agent\'s own topics, mine/{site_id}/…; narrow it'
    if format_ == "sparkplug" and not re.fullmatch(_WHOLE_NODES, topic_filter):
        return (
            "a node numbers all its messages in one run, so all must be heard; write "
            '"spBv1.0/#", "spBv1.0/GROUP/#" or "spBv1.0/GROUP/+/NODE/#"'
        )
    return None


def _check_paths(place: Place, entry: SourceEntry) -> None:
    for key in _PATH_KEYS if entry.format == "json" else ():
        try:
            if "*" in steps_of(getattr(entry, key) or "") and key != "records_path":
                place.wrong(key, 'it must lead to one field; "*" belongs in records_path')
        except ValueError:
            place.wrong(key, """this is no path; write it like "data.points[0]" or '["a.b"]'""")
    if entry.tag_path and not entry.value_path:
        place.wrong("value_path", "it is missing; add the path to the value that tag_path names")


def _check_times(place: Place, entry: SourceEntry) -> None:
    if entry.time_unit and entry.time_format:
        place.wrong("time_format", "give time_unit for epoch numbers, or time_format for dates")
    if entry.time_format and entry.time_format != "iso" and not _is_pattern(entry.time_format):
        place.wrong("time_format", 'give "iso", or a whole pattern such as "%d.%m.%Y %H:%M:%S"')
    if entry.format == "json" and bool(entry.time_path) != bool(
        entry.time_unit or entry.time_format
    ):
        place.wrong(
            "time_path",
            'give it together with time_unit ("s", "ms", "us" or "ns") or time_format ("iso" or '
            "a pattern); a time's unit is never guessed",
        )
    try:
        if entry.zone and not entry.time_format:
            place.wrong("timezone", "epoch numbers have no zone; remove it, or give time_format")
    except (KeyError, ValueError, OSError):
        place.wrong("timezone", 'this is no time zone; write it like "Asia/Shanghai" or "UTC+8"')


def _is_pattern(pattern: str) -> bool:
    """It must bring a date and a time back as it wrote them."""
    moment = datetime(2026, 11, 23, 17, 45, tzinfo=UTC)
    try:
        return datetime.strptime(moment.strftime(pattern), pattern).replace(tzinfo=UTC) == moment
    except (ValueError, re.error):
        return False


def _check_statuses(place: Place, entry: SourceEntry) -> None:
    if (entry.status_codes or entry.status_bits) and not entry.status_path:
        place.wrong("status_path", "it is missing; add the field that holds the status")
    if "{tag}" in (entry.status_path or "") and entry.value_path:
        place.wrong("status_path", "with value_path a record has one status; remove {tag}")
    if entry.status_path == "{tag}":
        place.wrong("status_path", 'add what tells a status from its value, as in "{tag}_status"')
    if any(bit not in map(str, range(64)) for bit in entry.status_bits):
        place.wrong("status_bits", "its keys are the numbers of bits, from 0 to 63")
