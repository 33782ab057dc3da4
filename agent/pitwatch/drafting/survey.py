"""What has been heard on a broker: its sources, and each one's tags."""

import math
import re
from collections import Counter
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import TYPE_CHECKING

from pitwatch.drafting.recognising import Guess, recognise
from pitwatch.inputs.native import MAX_READINGS, Undecodable, decode_any
from pitwatch.inputs.payloads.samples import (
    FLAW,
    MAX_NAME_LENGTH,
    WHOLE_DEVICE,
    Decoder,
    Sample,
    number,
)
from pitwatch.inputs.readings import FAULT, HISTORY
from pitwatch.mqtt.wire import MAX_PAYLOAD_BYTES
from pitwatch.site.decoders import decoder_of
from pitwatch.site.sources import SourceEntry
from pitwatch.site.tags import SPARKPLUG_OWN, Tags

if TYPE_CHECKING:
    from pitwatch.inputs.payloads.sparkplug_nodes import Nodes

MAX_TAGS = 20_000
NATIVE, SPARKPLUG = Guess((("format", "native"),)), Guess((("format", "sparkplug"),))
_NATIVE_TOPIC = re.compile(r"mine/([^/]+)/(sensors)/([^/]+)")
_AGENT_TOPIC = re.compile(r"mine/[^/]+/(events|status|commands|(alarms|signals)/.*)", re.S)
_EXAMPLES = 5


@dataclass(slots=True)
class Tag:
    topic: str
    device: str
    name: str
    count: int = 0
    value: float = math.nan
    bits: int = 0
    unit: str | None = None
    is_number: bool = False
    lag_s: float | None = None
    """How old its last live reading was by its own stamp."""
    heard_at: float | None = None
    longest_wait_s: float = 0


@dataclass
class Stream:
    """Topics that are read in one way."""

    guess: Guess
    topics: dict[str, None] = field(default_factory=dict)
    tags: dict[tuple[str, str, str], Tag] = field(default_factory=dict)
    messages: int = 0

    @property
    def format(self) -> str:
        return dict(self.guess.keys)["format"]


class Survey:
    def __init__(self, zone: tzinfo) -> None:
        self.streams: dict[tuple[object, ...], Stream] = {}
        self.messages = 0
        self.unread: Counter[str] = Counter()
        self.unread_topics: dict[str, dict[str, None]] = {}
        self.site_ids: Counter[str] = Counter()
        self.nodes: Nodes | None = None
        self._zone = zone
        self._stream_of: dict[str, Stream] = {}
        self._decoders: dict[tuple[tuple[str, str], ...], Decoder] = {}
        self._tag_count = 0
        self._sparkplug_own = Tags((), SPARKPLUG_OWN)

    def hear(self, topic: str, payload: bytes, is_retained: bool, wall_s: float) -> None:
        if not payload or _AGENT_TOPIC.fullmatch(topic):
            return
        self.messages += 1
        try:
            if len(payload) > MAX_PAYLOAD_BYTES or len(topic) > MAX_NAME_LENGTH:
                raise Undecodable("too large")
            stream = self._stream_of.get(topic) or self._new_topic(topic, payload)
            samples, units = self._read(stream, topic, payload, is_retained)
            if len(samples) > MAX_READINGS:
                raise Undecodable("too large")
            stream.messages += 1
            stream.topics[topic] = None
            where = "" if stream.guess in (NATIVE, SPARKPLUG) else topic
            for sample in samples:
                if sample is not FLAW and sample[1] is not WHOLE_DEVICE and not sample[4] & HISTORY:
                    tag = self._tag(stream, where, *sample[:2])
                    tag.unit = units.get(sample[:2], tag.unit)
                    _note(tag, sample, None if is_retained else wall_s)
            if any(tag.is_number for tag in stream.tags.values()):
                self._stream_of[topic] = stream  # a greeting must not settle a topic's format
        except Undecodable as reason:
            self.unread[str(reason)] += 1
            if len(topics := self.unread_topics.setdefault(str(reason), {})) < _EXAMPLES:
                topics[topic[:100]] = None

    def nodes_without_birth(self) -> list[str]:
        nodes = self.nodes.nodes if self.nodes else {}
        return [name for name, node in nodes.items() if node.lacks_birth]

    def _new_topic(self, topic: str, payload: bytes) -> Stream:
        if max(len(self._stream_of), len(self.streams)) >= MAX_TAGS:
            raise Undecodable(f"past the limit of {MAX_TAGS:,} topics")
        levels = topic.split("/")
        key: tuple[object, ...]
        if native := _NATIVE_TOPIC.fullmatch(topic):
            guess, key = NATIVE, (native[1],)
            self.site_ids[native[1]] += 1
        elif levels[0] == "spBv1.0":
            guess, key = SPARKPLUG, ()
        else:
            guess, key = recognise(topic, payload), (levels[0], len(levels))
        return self.streams.setdefault((guess, *key), Stream(guess))

    def _read(
        self, stream: Stream, topic: str, payload: bytes, is_retained: bool
    ) -> tuple[list[Sample], dict[tuple[str, str], str]]:
        """The samples, and the units that the message gives for them."""
        if stream.guess == NATIVE:
            return [("", topic.rpartition("/")[2], *each) for each in decode_any(payload)], {}
        if stream.guess == SPARKPLUG:
            return self._read_sparkplug(topic, payload, is_retained)
        keys, unit_path = stream.guess
        units = self._decoder((*keys, ("value_path", unit_path)))(payload) if unit_path else []
        return self._decoder(keys)(payload), {s[:2]: s[3][:40] for s in units if type(s[3]) is str}

    def _read_sparkplug(
        self, topic: str, payload: bytes, is_retained: bool
    ) -> tuple[list[Sample], dict[tuple[str, str], str]]:
        from pitwatch.inputs.payloads.sparkplug_nodes import Nodes, address_of

        self.nodes = self.nodes or Nodes()
        if (address := address_of(topic.encode())) is None:
            return [], {}
        samples = self.nodes.read(address, payload, not is_retained, 0)
        node = self.nodes.nodes.get(address.node)
        device = node.devices.get(address.device) if node else None
        units = device.units if device and address.kind.endswith("BIRTH") else {}
        return (
            [each for each in samples if not self._sparkplug_own.is_ignored(each[1], "")],
            {(address.device, name): unit for name, unit in units.items()},
        )

    def _decoder(self, keys: tuple[tuple[str, str], ...]) -> Decoder:
        if keys not in self._decoders:
            try:
                source = SourceEntry.model_validate({"topic": "#", **dict(keys)})
                self._decoders[keys] = decoder_of(source, self._zone)
            except ValueError:
                raise Undecodable("JSON whose keys cannot be written as paths") from None
        return self._decoders[keys]

    def _tag(self, stream: Stream, topic: str, device: str, name: str) -> Tag:
        key = topic, device[:MAX_NAME_LENGTH], name[:MAX_NAME_LENGTH]
        if key not in stream.tags:
            if self._tag_count >= MAX_TAGS:
                raise Undecodable(f"past the limit of {MAX_TAGS:,} tags")
            self._tag_count += 1
            stream.tags[key] = Tag(*key)
        return stream.tags[key]


def _note(tag: Tag, sample: Sample, wall_s: float | None) -> None:
    _, _, ts, value, tag.bits = sample
    tag.count, tag.value = tag.count + 1, number(value)
    # One that is in fault just now is still a sensor.
    tag.is_number |= value is None or bool(tag.bits & FAULT) or not math.isnan(tag.value)
    if wall_s is not None:
        tag.longest_wait_s = max(tag.longest_wait_s, wall_s - (tag.heard_at or wall_s))
        tag.heard_at = wall_s
        tag.lag_s = wall_s - ts / 1000 if ts is not None and 0 <= ts < 1e15 else None
