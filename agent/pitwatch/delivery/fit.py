"""Try a change of models on the site, before anything depends on it."""

from pitwatch.errors import UserError
from pitwatch.models.loading import load_bundles
from pitwatch.models.manifest import BundleError
from pitwatch.site.description import Model, Site
from pitwatch.site.forecasts import ForecastModel
from pitwatch.site.ledger import Change, Ledger
from pitwatch.site.load import with_ledger
from pitwatch.site.slots import FORECAST_TASK, SHADOW_SUFFIX
from pitwatch.tasks import ANY_TABLE

_STATION_INPUTS = ". A [[station]] gives a model its distance_m and its gases"


def check_fit(site: Site, ledger: Ledger, change: Change) -> None:
    if change.action == "end-shadow":
        return
    tried = with_ledger(site, ledger)
    suffix = SHADOW_SUFFIX if change.action == "shadow" else ""
    by_id = {model.output.id: model for model in (*tried.models, *tried.shadows)}
    changed = {id_: by_id[id_ + suffix] for id_ in change.models if id_ + suffix in by_id}
    bundles = load_bundles({model.folder for model in changed.values() if not model.problem})
    for id_, model in changed.items():
        try:
            if isinstance(bundle := model.bundle_or_problem(bundles), str):
                raise BundleError(bundle)
            if isinstance(model, ForecastModel):
                from pitwatch.forecast.forecaster import Forecaster  # it needs numpy

                Forecaster(bundle)
            if change.action != "rollback":
                _check_kind(site, id_, model, bundle.manifest.task)
        except BundleError as error:
            is_station = any(id_ == f"{station.id}.temperature" for station in site.stations)
            lacks_input = is_station and "add the input" in str(error)
            raise UserError(f"{id_}: {error}{_STATION_INPUTS * lacks_input}") from None
    sound = {model.output.id for model in site.models if not model.problem}
    for model in tried.models:
        if model.problem and model.output.id in sound:
            raise UserError(f"{model.output.id} would stop: {model.problem}")


def _check_kind(site: Site, model_id: str, model: Model, task: str) -> None:
    """Limits are written for one quantity in one unit, and must keep their meaning."""
    slot = site.slots[model_id]
    tasks = {slot.task or task, task}
    if len(tasks) > 1 and (FORECAST_TASK in tasks or ANY_TABLE not in tasks):
        raise BundleError(f"the bundle's task is {task}; give one for {slot.task}")
    if slot.unit not in (None, model.output.unit):
        raise BundleError(
            f"the bundle estimates {model.output.unit or 'a ratio'}; "
            f"give one for {slot.unit or 'a ratio'}"
        )
