"""Find the sources that a topic belongs to, and have them read its messages."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import TYPE_CHECKING

from pitwatch.engine.core import Engine
from pitwatch.engine.point import SensorPoint
from pitwatch.inputs.native import MAX_READINGS, Undecodable
from pitwatch.inputs.payloads.filters import narrowness, overlap
from pitwatch.inputs.payloads.samples import MAX_NAME_LENGTH, Decoder
from pitwatch.inputs.readings import GOOD, UNCERTAIN
from pitwatch.mqtt.connection import Connection
from pitwatch.service.feed import Feed
from pitwatch.service.origins import OWN_TOPIC, Origins
from pitwatch.service.rejections import Rejections
from pitwatch.site.decoders import decoder_of

if TYPE_CHECKING:
    from pitwatch.service.sparkplug_host import SparkplugHost

_TOPICS_REMEMBERED = 20_000
_ECHO_MS = 250
_NAMES_SHOWN = 10

_Reader = Callable[[bytes, bytes | None, int, bool], None]


@dataclass(slots=True)
class _Route:
    readers: list[tuple[_Reader, bool]]
    """Each with whether a narrower source comes before it."""
    may_echo: bool
    """A broker may send a message once for each subscription that it matches."""
    last: tuple[int, int] = (0, 0)


class Router:
    def __init__(
        self,
        engine: Engine,
        native_filter: str,
        points: dict[bytes, SensorPoint],
        rejections: Rejections,
        before: "Router | None",
    ) -> None:
        """`points` holds the sensors' own topics. From now on it has only those that are in use."""
        sources = engine.site.sources
        self.filters = list(dict.fromkeys(each for source in sources for each in source.filters))
        self._engine, self._rejections = engine, rejections
        self._subscriptions = {native_filter, *self.filters}
        self._native, self._in_use = dict(points), points
        points.clear()
        self._origins = Origins(engine, (point.signal.id for point in self._native.values()))
        self._origins.on_change.append(points.clear)
        self._feeds = [Feed(source, engine, self._origins, rejections) for source in sources]
        self._hosts: dict[str, SparkplugHost] = {}
        self._readers: dict[Feed, _Reader] = {}
        self._route = lru_cache(_TOPICS_REMEMBERED)(self._find_route)
        for feed in self._feeds:
            if feed.source.format == "sparkplug":
                self._readers[feed] = self._add_host(feed, before).read
            else:
                decode = decoder_of(feed.source, engine.site.zone)
                self._readers[feed] = partial(_read, feed, decode)

    def native_point(self, topic: bytes) -> tuple[SensorPoint | None, int]:
        """The sensor whose own topic this is, and UNCERTAIN if a source sends its tag too."""
        point = self._native.get(topic)
        if point is None:
            return None, GOOD
        self._origins.admit(point.signal.id, (OWN_TOPIC, f"sensors/{point.signal.id}"))
        if self._origins.is_contested(point.signal.id):
            self._origins.report_contest(point)
            return point, UNCERTAIN
        self._in_use[topic] = point
        return point, GOOD

    def deliver(self, topic: bytes, payload: bytes | None, came: int) -> bool:
        """False if the topic is no source's. `payload` is None if it was too large to keep."""
        route = self._route(topic) if len(topic) <= MAX_NAME_LENGTH else None
        if route is None:
            return False
        if route.may_echo:
            (content, at), now = route.last, self._engine.timeline.now
            if content == hash((payload, came)) and now - at <= _ECHO_MS:
                return True
            route.last = hash((payload, came)), now
        for read, is_second in route.readers:
            try:
                read(topic, payload, came, is_second)
            except Undecodable as reason:
                if not is_second:
                    now = self._engine.timeline.now
                    self._rejections.add(str(reason), topic, payload or b"", now)
        return True

    def attend(self, connection: Connection | None) -> None:
        for host in self._hosts.values():
            host.attend(connection)
        self._origins.attend()

    def status(self) -> dict[str, object]:
        sources = {feed.name: feed.status() for feed in self._feeds}
        for name, host in self._hosts.items():
            sources[name] |= host.status()
        unheard = [id_ for id_ in self._engine.sensors if not self._origins.has_heard(id_)]
        return {
            "sources": sources,
            "never_heard": len(unheard),
            "never_heard_examples": unheard[:_NAMES_SHOWN],
        }

    def _add_host(self, feed: Feed, before: "Router | None") -> "SparkplugHost":
        from pitwatch.service.sparkplug_host import SparkplugHost  # it loads protobuf

        old = before._hosts.get(feed.name) if before else None
        if old and old.feed.source.filters != feed.source.filters:
            old = None
        host = SparkplugHost(feed, self._engine, self._origins, self._rejections, old)
        self._hosts[feed.name] = host
        return host

    def _find_route(self, topic: bytes) -> _Route | None:
        text = topic.decode(errors="replace")
        matched = {each for each in self._subscriptions if overlap(each, text)}
        ranks = {
            feed: max(map(narrowness, own))
            for feed in self._feeds
            if (own := matched.intersection(feed.source.filters))
        }
        if not ranks:
            return None
        best = max(ranks.values())
        readers = [(self._readers[feed], rank != best) for feed, rank in ranks.items()]
        return _Route(readers, may_echo=len(matched) > 1)


def _read(
    feed: Feed, decode: Decoder, topic: bytes, payload: bytes | None, came: int, is_second: bool
) -> None:
    if payload is None or len(samples := decode(payload)) > MAX_READINGS:
        raise Undecodable("too large")
    feed.deliver(topic, samples, came, is_second)
