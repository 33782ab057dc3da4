"""One reading of the site file, in the forms that the pages need."""

import secrets
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

from pitwatch.models.manifest import BundleError, Interval, Manifest, read_manifest
from pitwatch.site.description import Input, Sensor, Signal, Site
from pitwatch.site.hazards import parts
from pitwatch.words import Words

CODES = {
    "zone": parts.ZONES,
    "explosibility": parts.EXPLOSIBILITY,
    "nitrogen": parts.NITROGEN,
    "weighting": parts.WEIGHTING,
}


class Catalogue:
    def __init__(self, site: Site) -> None:
        self.site = site
        self.version = secrets.token_hex(4)
        self.manifests: dict[Path, Manifest] = {}
        for folder in {model.folder for model in site.models}:
            with suppress(BundleError):  # the heartbeat says why such a model is not running
                self.manifests[folder] = read_manifest(folder)
        self.models = {model.output.id: model for model in site.models}
        self.stations = {station.id: station for station in site.stations}
        self.faces = {face.id: face for face in site.faces}
        self.witnesses = _witnesses(site)
        """For a signal, the sensor whose silence makes it old. A sensor is its own."""
        self.signals = msgspec.Raw(msgspec.json.encode(list(map(_summary, site.signals.values()))))

    def interval_of(self, signal_id: str) -> Interval | None:
        model = self.models.get(signal_id)
        manifest = self.manifests.get(model.folder) if model else None
        return manifest.interval if manifest else None

    def codes(self, signal: Signal) -> list[Words | str] | None:
        """What the values 0, 1, 2… of a coded signal stand for."""
        owner, _, name = signal.id.rpartition(".")
        station = self.stations.get(owner)
        if station and name == "stage":
            return [Words("Normal", "正常"), *(stage.name for stage in station.stages)]
        is_coded = name in CODES and (station or owner in self.faces)
        return list(CODES[name]) if is_coded else None


def _summary(signal: Signal) -> dict[str, object]:
    return {
        "id": signal.id,
        "name": signal.name,
        "unit": signal.unit,
        "basis": signal.basis,
        "quantity": signal.quantity.label,
        "statutory": signal.is_statutory_gas,
        "simulated": signal.simulated,
    }


def _witnesses(site: Site) -> dict[str, Sensor]:
    found = {sensor.id: sensor for sensor in site.sensors}

    def first_of(inputs: Iterable[Input | float]) -> Sensor | None:
        ids = (given.signal for given in inputs if isinstance(given, Input))
        return next((found[id_] for id_ in ids if id_ in found), None)

    owners = {station.id: first_of(station.gases.values()) for station in site.stations}
    for face in site.faces:
        owners |= {support.id: first_of(support.gauges) for support in face.supports}
    computed = {each.output.id: each.inputs for each in site.formulas}
    computed |= {each.output.id: each.inputs for each in site.models}
    for id_ in site.signals:  # in the file's order, so that inputs come before what uses them
        owner = id_.rpartition(".")[0]
        witness = found.get(id_) or first_of(computed.get(id_, ()))
        if witness := witness or owners.get(owner) or found.get(owner):
            found[id_] = witness
    return found
