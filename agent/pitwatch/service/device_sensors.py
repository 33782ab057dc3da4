"""Which sensors a device's status speaks for, when it comes with none of their values."""

from collections import defaultdict

from pitwatch.service.origins import Origins
from pitwatch.site.sources import Binding, SourceEntry
from pitwatch.site.tags import Tags, levels_of


class DeviceSensors:
    """Those that have been heard from the device, and those that name it and are yet to be heard.

    A tag alone fits any device, so it says nothing of where an unheard sensor is.
    """

    def __init__(self, source: SourceEntry, tags: Tags, origins: Origins) -> None:
        self._tags, self._origins = tags, origins
        self._heard: dict[str, dict[Binding, None]] = defaultdict(dict)
        """By each start of an address."""
        self._names: dict[str, dict[str, None]] = defaultdict(dict)
        """The names in tags that have a device, by that device's last level."""
        for binding in source.bindings:
            *device, name = levels_of(binding.tag.casefold()) or [""]
            if device:
                self._names[device[-1]][name] = None
            for origin, address in origins.of(binding.sensor):
                if origin == source.name:
                    self.note(binding, address)

    def note(self, binding: Binding, address: str) -> None:
        while address := address.rpartition("/")[0]:
            self._heard[address][binding] = None

    def of(self, topic: str, device: str) -> list[Binding]:
        levels = levels_of(f"{topic}/{device}")
        names = {"value": None}  # under which the device is itself the sensor
        for level in map(str.casefold, levels):
            names |= self._names.get(level, {}) | self._names.get(level.partition("=")[2], {})
        unheard = (
            binding
            for name in names
            for binding in self._tags.find(topic, device, name)
            if not self._origins.has_heard(binding.sensor)
            and ("/" in binding.tag or (name == "value" and binding.tag.casefold() != name))
        )
        return list(dict.fromkeys([*self._heard.get("/".join(levels), ()), *unheard]))
