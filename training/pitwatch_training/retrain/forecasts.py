"""Retrain a forecast. What followed is its label."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from pitwatch.errors import UserError
from pitwatch.forecast.forecaster import Forecaster
from pitwatch.forecast.windows import Series
from pitwatch.site.description import Input, Signal
from pitwatch.site.forecasts import ForecastModel, chance_to_warn_at
from pitwatch.site.quantities import QUANTITIES
from pitwatch.timeline import milliseconds
from pitwatch.units import Conversion
from pitwatch_training import scores
from pitwatch_training.export import write_bundle
from pitwatch_training.forecast.assessment import Forecasts, Warnings
from pitwatch_training.forecast.examples import Goal
from pitwatch_training.forecast.families import RECIPES
from pitwatch_training.forecast.report import forecast_report, summary
from pitwatch_training.forecast.trainer import forecasts_on, train_forecast
from pitwatch_training.retrain.candidates import (
    FEWEST_TEST_ROWS,
    Brief,
    Candidate,
    local,
    made_for,
    start_of_test,
)
from pitwatch_training.retrain.families import Family, Member
from pitwatch_training.retrain.judging import Contest, NotYet, Verdict, alarm_level
from pitwatch_training.retrain.past import Past

_HIGH_QUANTILE = 0.9


class _Log(Mapping[str, Series]):
    """History under a forecast's own names and units. One signal is in memory at a time."""

    def __init__(self, past: Past, inputs: Mapping[str, Input], until_ms: float = np.inf) -> None:
        self._past, self._inputs, self._until_ms = past, inputs, until_ms

    def __getitem__(self, name: str) -> Series:
        given = self._inputs[name]
        times, values = self._past.series(given.signal)
        stop = times.searchsorted(self._until_ms, "right")
        return Series(
            times[:stop], values[:stop] * given.conversion.scale + given.conversion.offset
        )

    def __iter__(self) -> Iterator[str]:
        return iter(self._inputs)

    def __len__(self) -> int:
        return len(self._inputs)


def retrain_forecast(past: Past, family: Family, brief: Brief, folder: Path) -> Candidate:
    site, (member,) = past.site, family.members
    label = member.slot.label
    assert label
    target, horizon_ms = site.signals[label.signal], milliseconds(label.ahead_s)
    inputs = _inputs(past, member, target)
    measured = past.series(target.id).good()
    cut = start_of_test(site, family, measured.times, brief)
    own_limits = (limit.value for limit in target.limits if limit.direction == "high")
    level = alarm_level(site, family.members) or min(own_limits, default=None)
    names = list(inputs)
    goal = Goal(
        target=names[0],
        horizon_ms=horizon_ms,
        limit=level,
        false_warnings=_budget(member),
        inputs=names[1:] if member.slot.inputs else None,
        units={name: site.signals[given.signal].unit for name, given in inputs.items()},
        zone=site.zone,
        recipe=brief.plan.recipe if brief.plan.recipe in RECIPES else "auto",
        provenance=brief.provenance,
        seed=brief.plan.seed,
    )
    try:
        trained = train_forecast(_Log(past, inputs, cut), goal, brief.on_progress)
        forecaster = trained.forecaster()
        new = forecasts_on(forecaster, _Log(past, inputs), cut + 1)
    except UserError as shortfall:
        raise NotYet(str(shortfall).partition("; ")[0]) from None
    known = new.known()
    tested = {"latest_rmse": scores.rmse(known.predicted, known.peak)}
    manifest = trained.manifest.model_copy(
        update={
            "metrics": trained.manifest.metrics | tested,
            "training": trained.manifest.training | made_for(site, family),
        }
    )
    write_bundle(folder, manifest, trained.model, forecast_report(trained))

    rival = "the present model" if member.present else "repeating the present value"
    verdict, reach = Verdict(family.ids, rival, target.unit), -np.inf
    contest = Contest(known.predicted, known.present, known.peak)
    if member.present and isinstance(model := member.model, ForecastModel):
        present, (scale, offset) = Forecaster(member.present), model.in_site_unit
        reach = model.in_site_unit(model.spec.signals[0].high)
        log = _Log(past, {s.name: i for s, i in zip(model.spec.signals, model.inputs, strict=True)})
        theirs = _forecasts_or_none(present, log, cut + 1)
        # Where the present one could not run, it left the mine with the present value.
        standing = known.present.copy()
        if theirs:
            _, ours_at, theirs_at = np.intersect1d(known.times, theirs.times, return_indices=True)
            standing[ours_at] = theirs.predicted[theirs_at] * scale + offset
        contest = contest._replace(present=standing)
        if theirs and level is not None and model.output.limits:
            ours = Warnings(new, forecaster.misses, measured, level, horizon_ms)
            found = ours.rule(chance_to_warn_at(forecaster.spec, level)).outcome
            own = log[model.spec.signals[0].name].good()
            before = Warnings(theirs, present.misses, own, model.limit, horizon_ms)
            foreseen, of = before.rule(model.warn_at_chance).outcome.foreseen, found.exceedances
            verdict.weigh_misses(of - found.foreseen, max(of - foreseen, 0), of, "exceedances")
    if len(known.times) < FEWEST_TEST_ROWS:
        raise NotYet("the latest readings have too many gaps to compare forecasts on")
    verdict.weigh_latest(contest, local(site, int(known.times[0])))
    high = min(float(np.quantile(known.peak, _HIGH_QUANTILE)), level or np.inf)
    verdict.weigh_high(Contest(*(side[known.peak >= high] for side in contest)), high)
    verdict.weigh_reach(trained.spec.signals[0].high, reach, level)
    return Candidate(folder, summary(trained), [verdict])


def _inputs(past: Past, member: Member, target: Signal) -> dict[str, Input]:
    """The target first. Those that the site file names, or else any sensor that may help."""
    named = {name: given for name, given in member.slot.inputs.items() if isinstance(given, str)}
    if named and member.present and isinstance(model := member.model, ForecastModel):
        named = {s.name: i.signal for s, i in zip(model.spec.signals, model.inputs, strict=True)}
    for signal_id in (target.id, *named.values()):
        if not past.is_measured(signal_id):
            raise UserError(f"{signal_id} is an estimate, and models learn only from measurements")
    if not named:
        legs = QUANTITIES["leg_pressure"]  # there are hundreds, and they say little of the air
        sensors = [s.id for s in past.site.sensors if s.quantity is not legs and past.count(s.id)]
        named = dict(zip(sensors, sensors, strict=True))
    first = next((name for name, given in named.items() if given == target.id), target.id)
    return {name: Input(id_, Conversion()) for name, id_ in ({first: target.id} | named).items()}


def _budget(member: Member) -> float:
    budget = (
        member.present.manifest.training.get("false_warning_budget") if member.present else None
    )
    return budget if isinstance(budget, float | int) else Goal.false_warnings


def _forecasts_or_none(forecaster: Forecaster, log: _Log, since_ms: int) -> Forecasts | None:
    try:
        return forecasts_on(forecaster, log, since_ms)
    except UserError:  # one of its inputs has died
        return None
