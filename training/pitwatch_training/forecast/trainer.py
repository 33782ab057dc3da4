"""Train a forecast on series in memory, or score one on them. No file is read or written here."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from pitwatch.errors import UserError
from pitwatch.forecast.features import Floats, Times, feature_names
from pitwatch.forecast.forecaster import INTERVAL, SPREAD, Forecaster, Misses
from pitwatch.forecast.windows import Series
from pitwatch.models.bundle import Bundle
from pitwatch.models.manifest import (
    MODEL_FILE,
    OUTPUT_TENSOR,
    Forecast,
    ForecastSignal,
    ForecastWarning,
    Manifest,
    Target,
)
from pitwatch.tasks import Variable
from pitwatch_training.export import export
from pitwatch_training.forecast import assessment
from pitwatch_training.forecast.assessment import Forecasts, Warnings, WarningStudy
from pitwatch_training.forecast.examples import (
    Examples,
    Fold,
    Goal,
    Signals,
    forward_folds,
    gather_signals,
    require_enough,
)
from pitwatch_training.forecast.families import RECIPES, Member, mean_rise
from pitwatch_training.forecast.selection import Choice, choose_recipe, useful_signals
from pitwatch_training.forecast.uncertainty import UNREST, Spread, miss_table, resolution_of
from pitwatch_training.graph import Values
from pitwatch_training.workers import OnProgress, silently

TASK = "forecast"
_MOST_SCORED = 500_000
_SCORED_RUNS = 50
_PROBES = 2000


@dataclass(frozen=True)
class Trained:
    manifest: Manifest
    model: bytes
    spec: Forecast
    misses: Misses
    goal: Goal
    folds: list[Fold]
    choice: Choice
    held_out: Forecasts
    warning: WarningStudy | None
    doubts: list[str]
    """Why it is not recommended."""

    def forecaster(self) -> Forecaster:
        return Forecaster(Bundle(self.manifest, self.model, Path(MODEL_FILE)))


def train_forecast(
    log: Mapping[str, Series],
    goal: Goal,
    on_progress: OnProgress = silently,
    warn: Callable[[str], None] = lambda _: None,
) -> Trained:
    """Every choice is made by forward validation; the model then learns from the whole log."""
    with threadpool_limits(1):  # so that the model does not depend on the number of cores
        signals = gather_signals(log, goal, warn)
        examples, folds = _examples_and_folds(signals)
        if goal.inputs is None and len(names := list(signals.records)) > 1:
            kept = useful_signals(examples, folds, on_progress)
            signals = signals.only([names[index] for index in kept])
            examples, folds = _examples_and_folds(signals)
        choice = choose_recipe(examples, folds, goal, on_progress)
        on_progress("Testing and exporting", 0, 1)
        held_out, spread = _held_out(signals, folds, choice)
        known = held_out.known()
        table, shares = miss_table(known.peak - known.predicted, known.spread)
        resolution = resolution_of(signals.target.good.values)
        misses = Misses(table, shares, resolution)
        metrics = assessment.accuracy(held_out, misses)
        doubts = []
        if not assessment.beats_repeating(held_out):
            doubts.append("it is not clearly better than repeating the present value")
        study, warning = None, None
        if goal.limit is not None:
            warnings = Warnings(held_out, misses, signals.target.good, goal.limit, goal.horizon_ms)
            study = WarningStudy(warnings, goal.false_warnings)
            warning = ForecastWarning(limit=goal.limit, chance=study.chosen.warn_at)
            metrics |= warnings.figures(study.chosen)
            metrics["plain_false_per_shift"] = study.plain_false_per_shift
            doubts += filter(None, [study.doubt()])
        spec = Forecast(
            horizon_ms=goal.horizon_ms,
            step_ms=signals.step_ms,
            zone=goal.zone,
            signals=tuple(_described(signals, goal, choice.manner.with_levels)),
            resolution=resolution,
            misses=tuple(table),
            shares=tuple(shares),
            plain_misses=np.quantile(known.peak - known.present, INTERVAL).tolist(),
            warning=warning,
            recommended=not doubts,
        )
        manifest, model = _fit_and_export(examples, goal, choice, spread, spec, metrics)
    return Trained(manifest, model, spec, misses, goal, folds, choice, held_out, study, doubts)


def score_forecast(
    forecaster: Forecaster, log: Mapping[str, Series], since_ms: int = 0
) -> dict[str, float | None]:
    """A manifest's metrics, on the log from `since_ms` on. Earlier readings fill the windows."""
    spec = forecaster.spec
    forecasts = forecasts_on(forecaster, log, since_ms)
    metrics = assessment.accuracy(forecasts, forecaster.misses)
    if spec.warning:
        target = log[spec.signals[0].name].good()
        warnings = Warnings(
            forecasts, forecaster.misses, target, spec.warning.limit, spec.horizon_ms
        )
        metrics |= warnings.figures(warnings.rule(spec.warning.chance))
    return metrics


def forecasts_on(forecaster: Forecaster, log: Mapping[str, Series], since_ms: int) -> Forecasts:
    spec = forecaster.spec
    names = [signal.name for signal in spec.signals]
    records = dict(zip(names, forecaster.records(log), strict=True))
    signals = Signals(records, spec.horizon_ms, spec.step_ms)
    blocks = []
    for block in signals.examples(_scored_moments(signals, since_ms)):
        found = forecaster.bundle.predict(block.rows)
        blocks.append(
            (block.times, block.present.copy(), found.value, found.parts[SPREAD], block.peak)
        )
    if not any(np.isfinite(block[-1]).any() for block in blocks):
        raise UserError(f"There are too few readings of {', '.join(names)} to score the forecast")
    return Forecasts(*_joined(blocks))


def _examples_and_folds(signals: Signals) -> tuple[Examples, list[Fold]]:
    examples = signals.sample()
    require_enough(examples, signals)
    return examples, forward_folds(examples.times, signals.horizon_ms)


def _scored_moments(signals: Signals, since_ms: int) -> Times:
    """Of a very long log, unbroken runs of rows, since a warning depends on the row before."""
    moments = signals.moments()
    moments = moments[moments.searchsorted(since_ms) :]
    if len(moments) <= _MOST_SCORED:
        return moments
    runs = np.array_split(moments, _SCORED_RUNS)
    return np.concatenate([run[: _MOST_SCORED // _SCORED_RUNS] for run in runs])


def _held_out(signals: Signals, folds: list[Fold], choice: Choice) -> tuple[Forecasts, Spread]:
    moments, blocks = _scored_moments(signals, folds[0].start), []
    for fold, members in zip(folds, choice.members_by_fold, strict=True):
        for block in signals.examples(moments[(moments >= fold.start) & (moments < fold.end)]):
            rise = mean_rise(members, block.rows)
            # The copy lets go of the block's other columns.
            blocks.append(
                (block.times, block.present.copy(), block.peak, rise, block.rows[:, UNREST])
            )
    times, present, peak, rise, unrest = _joined(blocks)
    predicted, known = present + rise[:, 0], np.isfinite(peak)
    spread = Spread.fit(rise[known, 0], unrest[known], (peak - predicted)[known])
    return Forecasts(times, present, predicted, spread.of(rise, unrest)[:, 0], peak), spread


def _joined(blocks: Iterable[tuple[Times | Floats, ...]]) -> list[Values]:
    return [np.concatenate(parts) for parts in zip(*blocks, strict=True)]


def _described(signals: Signals, goal: Goal, with_levels: bool) -> list[ForecastSignal]:
    described = []
    for name, record in signals.records.items():
        low, high = record.good.values.min(), record.good.values.max()
        # Where the model sees only a neighbour's changes, a barometer may drift and do no harm.
        leeway = 0 if with_levels or name == goal.target else high - low
        described.append(
            ForecastSignal(
                name=name,
                unit=goal.units.get(name, ""),
                tag=goal.tags.get(name),
                low=low - leeway,
                high=high + leeway,
                gap_ms=record.gap_ms,
            )
        )
    return described


def _fit_and_export(
    examples: Examples,
    goal: Goal,
    choice: Choice,
    spread: Spread,
    spec: Forecast,
    metrics: dict[str, float | None],
) -> tuple[Manifest, bytes]:
    members = [
        Member(family, examples, choice.manner, goal.seed) for family in RECIPES[choice.recipe]
    ]

    def outputs(rows: Values) -> dict[str, Values]:
        rise = mean_rise(members, rows)
        return {OUTPUT_TENSOR: rows[:, [0]] + rise, SPREAD: spread.of(rise, rows[:, UNREST])}

    return export(
        outputs,
        [Variable(name) for name in feature_names([signal.name for signal in spec.signals])],
        examples.rows[:: -(-len(examples.rows) // _PROBES)],
        task=TASK,
        recipe=goal.recipe,
        provenance=goal.provenance,
        target=Target(name=goal.target, unit=spec.signals[0].unit),
        metrics=metrics,
        interval=None,
        forecast=spec,
        training={
            "kept": choice.recipe,
            **choice.manner._asdict(),
            "rows": len(examples.rows),
            "from_ms": int(examples.times[0]),
            "until_ms": int(examples.times[-1]) + goal.horizon_ms,
            "false_warning_budget": None if goal.limit is None else goal.false_warnings,
            "seed": goal.seed,
        },
    )
