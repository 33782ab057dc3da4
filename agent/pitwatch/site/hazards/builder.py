"""What all the mine's parts share: their sensors, derived signals, default limits and models."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field

from pitwatch.errors import suggest
from pitwatch.models.manifest import BundleError, read_manifest
from pitwatch.site.description import Formula, Input, Sensor, Signal
from pitwatch.site.draft import Draft
from pitwatch.site.entries import Entry, Place
from pitwatch.site.limits import read_limits
from pitwatch.site.models import ModelEntry
from pitwatch.site.placing import Tables as TableFiles
from pitwatch.site.placing import add_waiting, fill, note_limits
from pitwatch.site.quantities import Quantity
from pitwatch.site.schema import Id, Text
from pitwatch.site.sensors import SensorEntry, add_sensor
from pitwatch.site.slots import Label, Slot
from pitwatch.units import Conversion, UnitError, conversion
from pitwatch.words import Words

AWAITED = "auto"
_OF_MODELS = ("of_predicted", "disagreement", "stand_in")
Tables = Sequence[Mapping[str, Any]]
SignalId = Annotated[str, Field(description="the id of a signal, in quotes")]
Positive = Annotated[float, Field(gt=0, lt=1e9, description="a number above 0")]


class PartEntry(Entry):
    id: Id
    name: Text = None
    limits: dict[str, list[Any]] = Field(
        {}, description='limits by signal, such as limits.graham = [{ level = "alarm", above = 1 }]'
    )


class ModelledEntry(PartEntry):
    model: str | None = Field(
        None, description='a folder, "auto", or a name such as "shipped:goaf-temperature"'
    )
    model_inputs: dict[str, str | float] = Field(
        {}, description="a constant or a signal id for each of the model's other inputs"
    )
    allow_simulated: bool = Field(False, description="true or false")
    tables: TableFiles = []

    @property
    def names_a_bundle(self) -> bool:
        """Only then may a model's limits replace a formula's: retraining must take none away."""
        return self.model not in (None, AWAITED)


def limit(level: str, en: str, zh: str, /, **condition: float) -> dict[str, Any]:
    """A default limit, as the site file would write it."""
    return {"level": level, "action": en, "action_zh": zh, **condition}


class Builder:
    """Adds the signals of one part. Limits in its section replace a signal's defaults."""

    def __init__(
        self, draft: Draft, place: Place, part_id: str, name: str | None, entry: PartEntry
    ) -> None:
        self.draft, self.place, self.id, self.name = draft, place, part_id, name
        self._written = entry.limits
        self._known: list[str] = []
        if (place.section, part_id) in draft.parts:
            place.wrong("id", f'another {place.section} is called "{part_id}"; give each its own')
        draft.parts.add((place.section, part_id))
        draft.last_checks.append(self._refuse_unknown_limits)

    def input(self, key: str, signal_id: str, unit: str) -> Input:
        return self.draft.input(self.place, key, signal_id, unit)

    def sensor(self, sensor_id: str, wanted_unit: str, **keys: object) -> Input | None:
        """A [[sensor]] of the same id stands in its place: that is how one is given more keys."""
        signals = self.draft.site.signals
        if sensor_id in self.draft.rejected:
            return None
        if not isinstance(signals.get(sensor_id), Sensor):
            table = {key: value for key, value in keys.items() if value is not None}
            is_topic = "source" not in self.place.document.tables
            if is_topic and {"/", "+", "#"} & set(str(table.get("tag"))):
                table["name"] = table.pop("tag")  # no topic holds "1#", but a log's heading does
            if entry := self.place.parse(SensorEntry, {"id": sensor_id, **table}):
                add_sensor(self.draft, self.place, entry)
        if not isinstance(signals.get(sensor_id), Sensor):
            return None
        return self.input("id", sensor_id, wanted_unit)

    def signal(
        self, name: str, unit: str, label: Words, defaults: Tables = (), like: Signal | None = None
    ) -> Signal:
        """`like`: the estimate that it is made from, whose labels it must carry."""
        signal = Signal(
            id=f"{self.id}.{name}", name=self.name, unit=unit, quantity=Quantity(label, None)
        )
        if like:
            signal.basis, signal.simulated = like.basis, like.simulated
        signal.limits = read_limits(self.place, self.limits_of(name, defaults), unit)
        self._mark_defaults(name, signal)
        self.draft.add(self.place, signal)
        return signal

    def formula(
        self,
        output: Signal,
        inputs: Sequence[Input | float],
        compute: Callable[..., float | None],
    ) -> Input:
        """`compute` takes the inputs as its arguments. The result can be another's input."""
        self.draft.site.formulas.append(Formula(output, inputs, lambda values: compute(*values)))
        return Input(output.id, Conversion())

    def limits_of(self, name: str, defaults: Tables = ()) -> list[Any]:
        self._known.append(name)
        return self._written.get(name, list(defaults))

    def model(
        self,
        name: str,
        unit: str,
        entry: ModelledEntry,
        task: str,
        label: Label | None,
        offered: Mapping[str, str | float],
        defaults: Tables = (),
        every_s: float = 0,
    ) -> Signal | None:
        """The part's model, on those of the `offered` inputs that its bundle takes.

        None if it has none yet. `task` and `label` are what a first one is learnt by.
        """
        site, is_asked_for = self.draft.site, entry.model is not None
        slot = Slot(
            id=f"{self.id}.{name}",
            task=task,
            unit=unit,
            label=label if label and label.signal in site.signals else None,
            stated=entry.model if entry.names_a_bundle else None,
            inputs=entry.model_inputs,
            offered=offered,
            tables=[site.path.parent / table for table in entry.tables],
        )
        if not is_asked_for:
            self._refuse_settings_of_model(name, entry)
            if any(t.get("id") == slot.id for t in self._written_models()):
                site.slots[slot.id] = slot  # for that [[model]] to inherit
                return None
        table = {
            "id": slot.id,
            "name": self.name,
            "bundle": entry.model or "",
            "limits": self.limits_of(name, defaults),
            "allow_simulated": entry.allow_simulated,
            "every_s": every_s,
        }
        if not (model_entry := self.place.parse(ModelEntry, table)):
            return None
        if not (model := fill(self.draft, self.place, model_entry, slot)):
            if is_asked_for:
                return add_waiting(self.draft, self.place, model_entry, slot)
            note_limits(self.place, model_entry, slot)
            return None
        parts = tuple[str, ...]()
        with suppress(BundleError):  # it is the model's problem already
            parts = read_manifest(model.folder).parts
        output, problem = model.output, model.problem
        self._mark_defaults(name, output)
        output.unit = output.unit or (unit if problem else "")
        try:
            conversion(output.unit, unit)
        except UnitError:
            self.place.wrong(
                "model", f"it estimates {output.unit or 'a ratio'}; name one for {unit}"
            )
            return None
        by_source = {
            part: self.signal(f"{name}.{part}", output.unit, Words.verbatim(part), like=output)
            for part in parts
        }
        site.models[-1] = replace(model, parts=by_source, place=self.place)
        return output

    def _mark_defaults(self, name: str, signal: Signal) -> None:
        for each in signal.limits:
            each.is_default = name not in self._written

    def _written_models(self) -> list[dict[str, Any]]:
        found = self.place.document.tables.get("model")
        return [t for t in found if isinstance(t, dict)] if isinstance(found, list) else []

    def _refuse_settings_of_model(self, name: str, entry: ModelledEntry) -> None:
        """Whether the site file is right must not depend on what is installed."""
        remedy = f'add model, or model = "{AWAITED}" to wait for a retrained one'
        if entry.model_inputs:
            self.place.wrong("model_inputs", f"there is no model to take them; {remedy}")
        for written in self._written:
            is_own = written.partition(".")[0] == name
            is_written_model = any(
                t.get("id") == f"{self.id}.{name}" for t in self._written_models()
            )
            if is_own or (written in _OF_MODELS and not is_written_model):
                self._known.append(written)
                self.place.wrong(
                    "limits", f'it has no signal "{written}" without a model; {remedy}'
                )

    def _refuse_unknown_limits(self) -> None:
        for name in self._written.keys() - self._known:
            self.place.wrong("limits", f'it has no signal "{name}"; {suggest(name, self._known)}')


def percent(part: float, whole: float) -> float | None:
    return 100 * part / whole if whole > 0 else None
