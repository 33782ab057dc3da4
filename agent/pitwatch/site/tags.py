"""Which sensors a device's tag belongs to."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import translate

from pitwatch.site.sources import Binding

SPARKPLUG_OWN = ("bdSeq", "Node Control/*", "Device Control/*", "Properties/*")
NAMELESS = ("", "value")
"""With such a name, it is the device or the topic that says what was measured."""


def levels_of(path: str) -> list[str]:
    return [level for level in path.split("/") if level]


class Tags:
    """A tag is a name, with as much of the topic and the device in front as tells it apart.

    "ch4", "LW1/ch4" and "gateway/LW1/ch4" all fit ch4 of the device LW1 on v1/gateway/telemetry.
    """

    def __init__(self, bindings: Iterable[Binding], ignored: Sequence[str]) -> None:
        self._ignored = re.compile("|".join(map(translate, ignored)) or "(?!)", re.IGNORECASE)
        split = [(levels_of(binding.tag.casefold()), binding) for binding in bindings]
        uses = Counter(level for levels, _ in split for level in levels)
        # By name and by the device's rarest level, since thousands of devices may share a name.
        self._index: dict[tuple[str, str], list[tuple[list[str], Binding]]] = defaultdict(list)
        for levels, binding in split:
            for cut in range(len(levels)):  # a name may have slashes of its own
                rarest = min(levels[:cut], key=uses.__getitem__, default="")
                self._index["/".join(levels[cut:]), rarest].append((levels[:cut], binding))
        self._names = {name for name, _ in self._index}

    def is_ignored(self, name: str, address: str) -> bool:
        return bool(self._ignored.match(name) or self._ignored.match(address))

    def find(self, topic: str, device: str, name: str) -> list[Binding]:
        """A sensor that names the source, and then one that names the device, comes first."""
        own_name = "/".join(levels_of(name.casefold()))
        if own_name not in self._names and own_name not in NAMELESS:
            return []
        topic_levels, device_levels = levels_of(topic.casefold()), levels_of(device.casefold())
        levels = topic_levels + device_levels
        found = list(self._fitting(levels, own_name))
        if not found and own_name in NAMELESS:
            for own in device_levels or topic_levels[-1:]:
                for spelling in _spellings(own):
                    found += self._fitting(levels, spelling)
        best = max((rank for rank, _ in found), default=None)
        return list(dict.fromkeys(binding for rank, binding in found if rank == best))

    def _fitting(self, levels: list[str], name: str) -> Iterator[tuple[tuple[bool, bool], Binding]]:
        offered = {spelling for level in levels for spelling in _spellings(level)}
        for level in ("", *sorted(offered)):
            for wanted, binding in self._index.get((name, level), ()):
                if _fits(wanted, levels):
                    yield (binding.is_named, bool(wanted)), binding


def _spellings(level: str) -> set[str]:
    """InfluxDB's "point=t1" may be written "t1"."""
    return {level, level.partition("=")[2] or level}


def _fits(wanted: list[str], levels: list[str]) -> bool:
    """In order, so that "line/1/unit/2" is not "line/2/unit/1"; key=value pairs have no order."""
    rest = iter(levels)
    return all(
        each in levels if "=" in each else any(each in _spellings(level) for level in rest)
        for each in wanted
    )
