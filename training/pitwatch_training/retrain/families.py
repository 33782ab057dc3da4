"""Which of a site's models are learnt together, from what, and against which present bundle."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from pitwatch.models.bundle import Bundle
from pitwatch.models.loading import load_bundles
from pitwatch.models.variables import inputs_of
from pitwatch.site.description import Model, Site
from pitwatch.site.hazards.parts import Station
from pitwatch.site.slots import FORECAST_TASK, Slot
from pitwatch.tasks import ANY_TABLE, TASKS, Variable

_NAMES_SHOWN = 3


class Member(NamedTuple):
    slot: Slot
    station: Station | None
    model: Model | None
    present: Bundle | None
    """None if it has no model that can run."""

    @property
    def given(self) -> Mapping[str, str | float]:
        return {**self.slot.offered, **self.slot.inputs}


@dataclass
class Family:
    """Stations share one model, so that those with a thermocouple teach those without."""

    task: str
    inputs: tuple[Variable, ...]
    members: list[Member] = field(default_factory=list)

    @property
    def ids(self) -> list[str]:
        return [member.slot.id for member in self.members]

    @property
    def title(self) -> str:
        ids = self.ids
        return ", ".join(ids) if len(ids) <= _NAMES_SHOWN else f"{ids[0]} … {ids[-1]} ({len(ids)})"

    @property
    def target(self) -> Variable:
        slot, _, _, present = next(each for each in self.members if each.slot.label)
        if self.task in TASKS and TASKS[self.task].target.unit == slot.unit:
            return TASKS[self.task].target
        assert slot.label
        name = present.manifest.target.name if present else slot.label.signal
        return Variable(name, slot.unit or "", also=(slot.label.signal,))

    def by_present(self) -> dict[Bundle | None, list[Member]]:
        grouped: dict[Bundle | None, list[Member]] = {}
        for member in self.members:
            grouped.setdefault(member.present, []).append(member)
        return grouped


def families_of(site: Site) -> list[Family]:
    bundles = load_bundles(site.bundle_folders)
    models = {model.output.id: model for model in site.models if not model.problem}
    stations = {f"{station.id}.temperature": station for station in site.stations}
    families: dict[object, Family] = {}
    for id_, slot in site.slots.items():
        bundle = bundles[models[id_].folder] if id_ in models else None
        present = bundle if isinstance(bundle, Bundle) else None
        member = Member(slot, stations.get(id_), models.get(id_), present)
        task = slot.task or ANY_TABLE
        inputs = () if task == FORECAST_TASK else _inputs(site, member)
        has_constants = any(not isinstance(given, str) for given in member.given.values())
        is_shared = task != FORECAST_TASK and (member.station or slot.stated) and not has_constants
        key = (task, inputs, slot.unit, slot.stated) if is_shared else id_
        families.setdefault(key, Family(task, inputs)).members.append(member)
    return list(families.values())


def _inputs(site: Site, member: Member) -> tuple[Variable, ...]:
    """Those of the present model. A first one takes all that its task knows, and must take."""
    if member.present:
        return tuple(each._replace(optional=False) for each in inputs_of(member.present.manifest))
    task, slot = TASKS.get(member.slot.task or ""), member.slot
    known = {variable.name: variable for variable in task.inputs} if task else {}
    occasional = member.station.occasional_gases if member.station else ()
    inputs = []
    for name, given in member.given.items():
        if name in slot.inputs:
            unit = site.signals[given].unit if isinstance(given, str) else ""
            inputs.append(known.get(name, Variable(name, unit))._replace(optional=False))
        elif name in known and name not in occasional:
            inputs.append(known[name])
    return tuple(sorted(inputs, key=lambda variable: variable.name))
