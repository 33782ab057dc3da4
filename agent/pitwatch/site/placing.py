"""Fill each place for a model: with its installed bundle, the site file's, or nothing yet."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Annotated

from pydantic import Field

from pitwatch.errors import suggest
from pitwatch.models.manifest import BundleError, Manifest, bundle_folder, read_manifest
from pitwatch.site.description import Input, Model, Signal, Site
from pitwatch.site.draft import Draft
from pitwatch.site.entries import Place
from pitwatch.site.forecasts import ForecastModel, check_limits
from pitwatch.site.ledger import Placing, installed_folder
from pitwatch.site.limits import read_limits
from pitwatch.site.models import ModelEntry, add_model
from pitwatch.site.schema import Delay
from pitwatch.site.slots import FORECAST_TASK, SHADOW_SUFFIX, Label, Slot
from pitwatch.tasks import ANY_TABLE, TASKS
from pitwatch.units import UnitError, conversion

Tables = Annotated[list[str], Field(description='a list of files, such as ["rows.csv"]')]


class WrittenModelEntry(ModelEntry):
    bundle: str = Field("", description=ModelEntry.model_fields["bundle"].description)
    label: str | None = Field(None, description="the id of the signal that measures the truth")
    label_lag_s: Delay = 0
    horizon_s: float | None = Field(None, ge=1, le=7 * 86400, description="seconds, 1 to a week")
    task: str | None = Field(None, description='a task of pitwatch train, such as "table"')
    tables: Tables = []


def add_written_model(draft: Draft, place: Place, entry: WrittenModelEntry) -> None:
    """A [[model]] with the id of a part's estimate inherits that part's label."""
    site = draft.site
    of_part = site.slots.get(entry.id, Slot(id=entry.id))
    slot = Slot(
        id=entry.id,
        task=entry.task or of_part.task,
        label=of_part.label,
        stated=entry.bundle or None,
        inputs=entry.inputs,
        tables=[*of_part.tables, *(site.path.parent / table for table in entry.tables)],
    )
    if entry.task not in (None, ANY_TABLE, *TASKS):
        place.wrong("task", f"it is unknown; {suggest(str(entry.task), [*TASKS, ANY_TABLE])}")
    if entry.label:
        measured = draft.find(place, "label", entry.label)
        if measured and measured.basis not in ("measured", "derived"):
            place.wrong("label", f"{entry.label} is an estimate; name a signal that is measured")
        slot.label = (
            Label(entry.label, entry.label_lag_s, entry.horizon_s or 0) if measured else None
        )
    elif entry.horizon_s or entry.label_lag_s:
        place.wrong("label", "it is missing; add the id of the signal that measures the truth")
    elif not (entry.bundle or slot.label):
        place.wrong("bundle", "it is missing; add a folder, or a label to learn a first model from")
    if entry.horizon_s:
        slot.task = FORECAST_TASK
        if entry.task or entry.tables or entry.label_lag_s:
            place.wrong("horizon_s", "a forecast takes no task, tables or label_lag_s")
    if slot.label:
        task = TASKS.get(slot.task or "")
        slot.unit = task.target.unit if task else site.signals[slot.label.signal].unit
    has_signal = any(isinstance(given, str) for given in entry.inputs.values())
    if slot.label and not (entry.bundle or entry.horizon_s or has_signal):
        place.wrong("inputs", 'name the signals to learn from, such as { o2 = "G3.o2" }')
    if not fill(draft, place, entry, slot):
        add_waiting(draft, place, entry, slot)


def fill(draft: Draft, place: Place, entry: ModelEntry, slot: Slot) -> Model | None:
    """The model that it adds to the site, if there is a bundle for it."""
    site = draft.site
    site.slots[slot.id] = slot
    ledger = site.ledger
    placing = Placing() if isinstance(ledger, str) else ledger.models.get(slot.id, Placing())
    if placing.shadow:  # last of all, so that nothing can take its estimate as an input
        draft.afterwards.append(partial(_add_shadow, draft, place, entry, slot, placing.shadow))
    stated = _manifest(site, slot.stated)
    if stated and slot.task != FORECAST_TASK:
        slot.task, slot.unit = stated.task, stated.target.unit
    if placing.installed:
        reference = _installed(site, placing.installed[-1])
    elif slot.stated or (isinstance(ledger, str) and slot.label):
        reference = slot.stated or _installed(site, "unknown")
    else:
        return None
    manifest = _manifest(site, reference)
    _add(draft, place, entry, slot, reference, manifest)
    model = site.models[-1]
    if manifest:
        slot.task = slot.task or manifest.task
        if manifest.forecast:
            _label_forecast(site, slot, model, manifest.forecast.horizon_ms / 1000)
        elif slot.unit is None:
            slot.unit = model.output.unit
    else:
        model.output.unit = slot.unit or ""
    if (
        problem := ledger
        if isinstance(ledger, str)
        else model.problem or _misfit(site, slot, model)
    ):
        site.models[-1] = model = replace(model, problem=problem)
    return model


def add_waiting(draft: Draft, place: Place, entry: ModelEntry, slot: Slot) -> Signal:
    """Its signal exists, so that others can name it, but has no value and no limits in force."""
    for given in slot.inputs.values():
        if isinstance(given, str):
            draft.find(place, "inputs", given)
    is_forecast = slot.task == FORECAST_TASK
    signal = Signal(
        id=slot.id,
        name=entry.name,
        unit=slot.unit or "",
        basis="forecast" if is_forecast else "estimated",
    )
    note_limits(place, entry, slot)
    draft.add(place, signal)
    return signal


def note_limits(place: Place, entry: ModelEntry, slot: Slot) -> None:
    limits = read_limits(place, entry.limits, slot.unit or "")
    slot.alarms_at = min((each.value for each in limits if each.direction == "high"), default=None)
    if slot.task == FORECAST_TASK:
        try:
            check_limits(limits)
        except BundleError as error:
            place.wrong("", str(error))


def _add(
    draft: Draft,
    place: Place,
    entry: ModelEntry,
    slot: Slot,
    reference: str,
    manifest: Manifest | None,
) -> None:
    taken = {column.name for column in manifest.inputs} if manifest else slot.offered
    offered = {name: given for name, given in slot.offered.items() if name in taken}
    chosen = {
        "bundle": reference,
        "inputs": {**offered, **slot.inputs},
        "allow_simulated": entry.allow_simulated or draft.site.simulated,
    }
    add_model(draft, place, entry.model_copy(update=chosen))


def _add_shadow(draft: Draft, place: Place, entry: ModelEntry, slot: Slot, name: str) -> None:
    site, reference = draft.site, _installed(draft.site, name)
    silent = entry.model_copy(update={"id": slot.id + SHADOW_SUFFIX, "limits": []})
    _add(draft, place, silent, slot, reference, _manifest(site, reference))
    model = site.models.pop()
    site.shadows.append(replace(model, problem=model.problem or _misfit(site, slot, model)))


def _label_forecast(site: Site, slot: Slot, model: Model, horizon_s: float) -> None:
    if model.inputs and isinstance(target := model.inputs[0], Input):
        if not (slot.label and slot.label.ahead_s):
            slot.label = Label(target.signal, ahead_s=horizon_s)
        slot.unit = site.signals[slot.label.signal].unit


def _misfit(site: Site, slot: Slot, model: Model) -> str | None:
    """Between the bundle and the label, one of which may have changed since the other."""
    if (label := slot.label) is None:
        return None
    if isinstance(model, ForecastModel):
        found = Label(model.inputs[0].signal, ahead_s=model.spec.horizon_ms / 1000)
        if found.signal != label.signal or abs(found.ahead_s - label.ahead_s) > 1e-3:
            return (
                f"its bundle forecasts {found.signal} over {found.ahead_s:g} s, not {label.signal} "
                f"over {label.ahead_s:g} s; retrain it, or change label and horizon_s"
            )
    elif slot.task == FORECAST_TASK:
        return "horizon_s: its bundle is no forecast; give it one that is"
    elif (unit := site.signals[label.signal].unit) != model.output.unit:
        try:
            conversion(unit, model.output.unit)
        except UnitError:
            return f"it estimates {model.output.unit or 'a ratio'}, but {label.signal} is in {unit}"
    return None


def _installed(site: Site, name: str) -> str:
    return str(installed_folder(site.data_dir, name).absolute())


def _manifest(site: Site, reference: str | None) -> Manifest | None:
    """add_model meets the same trouble, and records it."""
    with suppress(BundleError):
        return read_manifest(bundle_folder(reference, site.path.parent)) if reference else None
    return None
