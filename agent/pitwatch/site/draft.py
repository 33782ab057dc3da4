"""A site while its sections are being read: the names in use, and references between signals."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from pitwatch.errors import suggest
from pitwatch.site.description import Input, SensorKind, Signal, Site
from pitwatch.site.entries import Place
from pitwatch.units import Conversion, UnitError, conversion


@dataclass
class Draft:
    site: Site
    rejected: set[str] = field(default_factory=set)
    """Ids whose own entry was wrong. A reference to one is not reported as a second mistake."""
    parts: set[tuple[str, str]] = field(default_factory=set)
    """The section and id of each of the mine's parts, and of each plan that one follows."""
    plans: dict[str, tuple[Place, list[Any]]] = field(default_factory=dict)
    afterwards: list[Callable[[], None]] = field(default_factory=list)
    """What must wait until every section has been read."""
    last_checks: list[Callable[[], None]] = field(default_factory=list)
    sensor_kinds: dict[object, SensorKind] = field(default_factory=dict)
    _owners: dict[str, str] = field(default_factory=dict)

    def add(self, place: Place, signal: Signal) -> None:
        if self.claim(place, "id", signal.id):
            self.site.signals[signal.id] = signal

    def claim(self, place: Place, key: str, name: str) -> bool:
        """Log headers match in any letter case, so ids and tags must differ by more than that."""
        folded = name.casefold()
        if owner := self._owners.get(folded):
            place.wrong(key, f'"{name}" is already used by {owner}; give each its own')
            return False
        self._owners[folded] = place.label
        return True

    def find(self, place: Place, key: str, signal_id: str) -> Signal | None:
        self.site.inputs.add(signal_id)
        signal = self.site.signals.get(signal_id)
        if signal is None and signal_id not in self.rejected:
            place.wrong(
                key, f'there is no signal "{signal_id}"; {suggest(signal_id, self.site.signals)}'
            )
        return signal

    def input(self, place: Place, key: str, signal_id: str, unit: str) -> Input:
        """A signal as an input in `unit`. After a mistake the result is only a stand-in."""
        convert = Conversion()
        if signal := self.find(place, key, signal_id):
            try:
                convert = conversion(signal.unit, unit)
            except UnitError:
                place.wrong(key, f"{signal_id} is in {signal.unit}; name a signal in {unit}")
        return Input(signal_id, convert)
