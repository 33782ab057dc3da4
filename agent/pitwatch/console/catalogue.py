"""One reading of the site file, in the forms that the pages need."""

import math
import secrets
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

from pitwatch.models.manifest import BundleError, Interval, Manifest, read_manifest
from pitwatch.site.description import Input, Sensor, Signal, Site
from pitwatch.site.hazards import parts
from pitwatch.words import Words

FORECAST_COVERAGE = 0.9
_MOST_WITNESSES = 3
_CODES = {
    "zone": parts.ZONES,
    "explosibility": parts.EXPLOSIBILITY,
    "nitrogen": parts.NITROGEN,
    "weighting": parts.WEIGHTING,
}


class _Summary(msgspec.Struct, omit_defaults=True):
    id: str
    unit: str
    basis: str
    quantity: Words
    name: str | None = None
    statutory: bool = False
    simulated: bool = False
    codes: list[Words | str] | None = None


class Catalogue:
    def __init__(self, site: Site) -> None:
        self.site = site
        self.version = secrets.token_hex(4)
        self.manifests: dict[Path, Manifest] = {}
        for folder in {model.folder for model in site.models}:
            with suppress(BundleError):  # the heartbeat says why such a model is not running
                self.manifests[folder] = read_manifest(folder)
        self.models = {model.output.id: model for model in site.models}
        self._running_models = {
            signal.id: model
            for model in site.models
            if any(isinstance(given, Input) for given in model.inputs)
            for signal in (model.output, *model.parts.values())
        }
        self.stations = {station.id: station for station in site.stations}
        self.faces = {face.id: face for face in site.faces}
        self._owned: dict[str, list[str]] = defaultdict(list)
        for id_ in site.signals:
            self._owned[id_.rpartition(".")[0]].append(id_)
        self.witnesses = _witnesses(site)
        """For a signal, a few sensors: if all are silent, it is old. A sensor is its own."""
        self.signals = msgspec.Raw(
            msgspec.json.encode(list(map(self._summary, site.signals.values())))
        )

    def signals_of(self, owners: Iterable[str]) -> list[str]:
        """Those named after a part of the mine, as "G3.stage" is after its station."""
        return [id_ for owner in owners for id_ in self._owned.get(owner, ())]

    def renewed_within_s(self, signal_id: str) -> float:
        """How long it may go without a new value. Infinite for one that is stored as it changes.

        A model that has stopped leaves its last estimate behind, while its sensors read on.
        """
        model = self._running_models.get(signal_id)
        if model is None:
            return math.inf
        return model.every_s + max(each.stale_after_s for each in self.witnesses[signal_id])

    def interval_of(self, signal_id: str) -> Interval | None:
        model = self.models.get(signal_id)
        manifest = self.manifests.get(model.folder) if model else None
        return manifest.interval if manifest else None

    def ends_of(self, signal_id: str) -> list[Signal]:
        """A forecast's interval changes from row to row, so its ends are signals themselves."""
        ends = (self.site.signals.get(f"{signal_id}.{end}") for end in ("low", "high"))
        found = [end for end in ends if end and end.basis == "forecast"]
        return found if len(found) == 2 else []

    def _codes(self, signal: Signal) -> list[Words | str] | None:
        """What the values 0, 1, 2… of a coded signal stand for."""
        owner, _, name = signal.id.rpartition(".")
        station = self.stations.get(owner)
        if station and name == "stage":
            return [Words("Normal", "正常"), *(stage.name for stage in station.stages)]
        is_coded = name in _CODES and (station or owner in self.faces)
        return list(_CODES[name]) if is_coded else None

    def _summary(self, signal: Signal) -> _Summary:
        return _Summary(
            signal.id,
            signal.unit,
            signal.basis,
            signal.quantity.label,
            signal.name,
            signal.is_statutory_gas,
            signal.simulated,
            self._codes(signal),
        )


def _witnesses(site: Site) -> dict[str, list[Sensor]]:
    found = {sensor.id: [sensor] for sensor in site.sensors}

    def behind(inputs: Iterable[Input | float]) -> list[Sensor]:
        ids = (given.signal for given in inputs if isinstance(given, Input))
        return _few([sensor for id_ in ids for sensor in found.get(id_, ())])

    owners = {station.id: behind(station.gases.values()) for station in site.stations}
    for goaf in site.goafs:
        owners[goaf.id] = _few([sensor for id_ in goaf.stations for sensor in owners[id_][:1]])
    for face in site.faces:
        owners |= {support.id: behind(support.gauges) for support in face.supports}
        owners[face.id] = behind(gauge for support in face.supports for gauge in support.gauges)
    computed = {each.output.id: each.inputs for each in site.formulas}
    computed |= {each.output.id: each.inputs for each in site.models}
    any_at_all = _few(site.sensors)  # they show at least that the agent was running
    for id_ in site.signals:  # in the file's order, so that inputs come before what uses them
        owner = id_.rpartition(".")[0]
        found[id_] = (
            found.get(id_)
            or behind(computed.get(id_, ()))
            or owners.get(owner)
            or found.get(owner)
            or any_at_all
        )
    return found


def _few(sensors: list[Sensor]) -> list[Sensor]:
    return sensors[:: math.ceil(len(sensors) / _MOST_WITNESSES) or 1]
