"""The [[model]] section: match a bundle's inputs to the site's signals."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import Field

from pitwatch.errors import suggest
from pitwatch.models.manifest import BundleError, Forecast, Target, bundle_folder, read_manifest
from pitwatch.site import forecasts
from pitwatch.site.description import Input, Model, Signal
from pitwatch.site.draft import Draft
from pitwatch.site.entries import Place
from pitwatch.site.limits import read_limits
from pitwatch.site.quantities import Quantity, quantity_of_target
from pitwatch.site.schema import Delay, SignalEntry
from pitwatch.units import Conversion, UnitError, conversion


class ModelEntry(SignalEntry):
    bundle: str = Field(description='a folder, or a name such as "shipped:goaf-temperature"')
    inputs: dict[str, str | float] = Field(
        {}, description='a signal id or a constant for each input, such as { o2 = "G3.o2" }'
    )
    every_s: Delay = 0
    allow_simulated: bool = Field(False, description="true or false")
    warn_at_chance: float | None = Field(
        None, gt=0, lt=1, description="a chance between 0 and 1, such as 0.3"
    )


_NO_SIGNAL = "name at least one signal; for constants alone, use pitwatch predict"
_Bound = Mapping[str, Signal | float | None]
"""What the site gives each input; None after a mistake."""


def add_model(draft: Draft, place: Place, entry: ModelEntry) -> None:
    """What depends on the bundle is the model's `problem`, and no mistake in the site file."""
    bound = {
        name: draft.find(place, "inputs", given) if isinstance(given, str) else given
        for name, given in entry.inputs.items()
    }
    if bound and not any(isinstance(given, str) for given in entry.inputs.values()):
        place.wrong("inputs", _NO_SIGNAL)
    output = Signal(id=entry.id, name=entry.name, unit="", basis="estimated")
    draft.add(place, output)
    folder, problem = draft.site.path.parent, None
    model: Model | None = None
    try:
        folder = bundle_folder(entry.bundle, folder)
        manifest = read_manifest(folder)
        if manifest.forecast:
            bound = {**forecasts.namesakes(manifest.forecast, draft.site.signals), **bound}
            draft.site.inputs.update(each.id for each in bound.values() if isinstance(each, Signal))
        output.unit = manifest.target.unit
        output.quantity = quantity_of_target(manifest.target.name)
        output.simulated = manifest.provenance == "simulated" or any(
            isinstance(given, Signal) and given.simulated for given in bound.values()
        )
        if manifest.forecast:
            output.basis = "forecast"
            if None not in bound.values():
                model = _forecast(place, entry, output, folder, manifest.forecast, bound)
        else:
            output.limits = read_limits(place, entry.limits, output.unit)
            if not bound:
                place.wrong("inputs", _NO_SIGNAL)
            if entry.warn_at_chance:
                raise BundleError(f"warn_at_chance: {entry.bundle} is no forecast; leave it out")
            if None not in bound.values():
                model = Model(output, _match(manifest.inputs, bound), folder, entry.every_s)
        if manifest.provenance == "simulated" and not entry.allow_simulated:
            raise BundleError(
                f"{entry.bundle} was trained on simulated data, and says nothing about a real "
                "mine. Train on your own measurements, or for a trial set allow_simulated = true"
            )
    except BundleError as error:
        problem = str(error)
    if problem or model is None:
        model = Model(output, model.inputs if model else [], folder, entry.every_s, problem)
    for part in model.parts.values():
        draft.add(place, part)
    draft.site.models.append(model)


def _forecast(
    place: Place, entry: ModelEntry, output: Signal, folder: Path, spec: Forecast, bound: _Bound
) -> forecasts.ForecastModel:
    inputs = [given for given in _match(spec.signals, bound) if isinstance(given, Input)]
    target = bound[spec.signals[0].name]
    if not isinstance(target, Signal) or len({i.signal for i in inputs}) < len(spec.signals):
        raise BundleError("inputs: a forecast needs the past of each; give each its own signal")
    output.unit, output.quantity = target.unit, Quantity(target.quantity.label, None)
    in_bundle_unit = scale, offset = inputs[0].conversion
    in_site_unit = Conversion(1 / scale, -offset / scale)
    if "limits" in entry.model_fields_set:
        limits = read_limits(place, entry.limits, output.unit)
        forecasts.check_limits(limits)
    else:
        limits = forecasts.trained_limits(spec, in_site_unit)
    output.limits = limits
    limit = in_bundle_unit(limits[0].value) if limits else math.nan
    return forecasts.ForecastModel(
        output=output,
        inputs=inputs,
        folder=folder,
        every_s=entry.every_s,
        parts={end: replace(output, id=f"{output.id}.{end}", limits=()) for end in ("low", "high")},
        spec=spec,
        in_site_unit=in_site_unit,
        limit=limit,
        warn_at_chance=entry.warn_at_chance or forecasts.chance_to_warn_at(spec, limit),
    )


def _match(wanted_inputs: Sequence[Target], bound: _Bound) -> list[Input | float]:
    names = [wanted.name for wanted in wanted_inputs]
    mistakes = [
        f'the model has no input "{name}"; {suggest(name, names)}'
        for name in bound
        if name not in names
    ]
    inputs: list[Input | float] = []
    for wanted in wanted_inputs:
        given = bound.get(wanted.name)
        if given is None:
            mistakes.append(f'add the input "{wanted.name}"')
        elif not isinstance(given, Signal):
            inputs.append(given)
        else:
            try:
                convert = conversion(given.unit, wanted.unit) if wanted.unit else Conversion()
                inputs.append(Input(given.id, convert))
            except UnitError:
                mistakes.append(
                    f'"{wanted.name}" takes {wanted.unit}, but {given.id} is in {given.unit}'
                )
    if mistakes:
        raise BundleError(f"inputs: {'; '.join(mistakes)}")
    return inputs
