"""The [[model]] section: match a bundle's inputs to the site's signals."""

from pydantic import Field

from pitwatch.errors import suggest
from pitwatch.models.manifest import BundleError, Manifest, bundle_folder, read_manifest
from pitwatch.site.description import Input, Model, Signal
from pitwatch.site.draft import Draft
from pitwatch.site.entries import Place
from pitwatch.site.limits import read_limits
from pitwatch.site.quantities import quantity_of_target
from pitwatch.site.schema import Delay, SignalEntry
from pitwatch.units import Conversion, UnitError, conversion


class ModelEntry(SignalEntry):
    bundle: str = Field(description='a folder, or a name such as "shipped:goaf-temperature"')
    inputs: dict[str, str | float] = Field(
        description='a signal id or a constant for each input, such as { o2 = "G3.o2" }'
    )
    every_s: Delay = 0
    allow_simulated: bool = Field(False, description="true or false")


def add_model(draft: Draft, place: Place, entry: ModelEntry) -> None:
    """What depends on the bundle is the model's `problem`, and no mistake in the site file."""
    bound = {
        name: draft.find(place, "inputs", given) if isinstance(given, str) else given
        for name, given in entry.inputs.items()
    }
    if not any(isinstance(given, str) for given in entry.inputs.values()):
        place.wrong("inputs", "name at least one signal; for constants alone, use pitwatch predict")
    output = Signal(id=entry.id, name=entry.name, unit="", basis="estimated")
    draft.add(place, output)
    folder, problem = draft.site.path.parent, None
    inputs: list[Input | float] = []
    try:
        folder = bundle_folder(entry.bundle, folder)
        manifest = read_manifest(folder)
        output.unit = manifest.target.unit
        output.quantity = quantity_of_target(manifest.target.name)
        output.simulated = manifest.provenance == "simulated" or any(
            isinstance(given, Signal) and given.simulated for given in bound.values()
        )
        output.limits = read_limits(place, entry.limits, output.unit)
        if None not in bound.values():
            inputs = _match(manifest, bound)
        if manifest.provenance == "simulated" and not entry.allow_simulated:
            raise BundleError(
                f"{entry.bundle} was trained on simulated data, and says nothing about a real "
                "mine. Train on your own measurements, or for a trial set allow_simulated = true"
            )
    except BundleError as error:
        problem = str(error)
    draft.site.models.append(Model(output, inputs, folder, entry.every_s, problem))


def _match(manifest: Manifest, bound: dict[str, Signal | float | None]) -> list[Input | float]:
    names = [wanted.name for wanted in manifest.inputs]
    mistakes = [
        f'the model has no input "{name}"; {suggest(name, names)}'
        for name in bound
        if name not in names
    ]
    inputs: list[Input | float] = []
    for wanted in manifest.inputs:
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
