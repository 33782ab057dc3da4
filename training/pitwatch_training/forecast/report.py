"""An account of a trained forecast: a few sentences for the terminal, and the bundle's page."""

from collections.abc import Iterator
from datetime import datetime

import numpy as np

from pitwatch.forecast.forecaster import clearing_chance
from pitwatch.forecast.scoring import Outcome
from pitwatch.inputs.cells import listed, quoted
from pitwatch.words import spoken
from pitwatch_training.forecast import plots
from pitwatch_training.forecast.assessment import WarningStudy
from pitwatch_training.forecast.trainer import Trained
from pitwatch_training.report.page import heading, notice, page, paragraph, picture, table

_SIMULATED = "Trained on simulated data. Its figures say nothing of a real mine."
_CHANCE_BANDS = (0, 0.01, 0.05, 0.1, 0.2, 0.4, 0.6, 1)
_BUDGETS = (0.5, 1, 2, 3, 5, 10, 20)
_OUTCOME_HEADER = ("Foreseen", "False warnings per shift", "Median lead, s")


def summary(trained: Trained) -> list[str]:
    goal, metrics, study = trained.goal, trained.manifest.metrics, trained.warning
    neighbours = [signal.name for signal in trained.spec.signals[1:]]
    sentences = [
        f"Forecasts the highest {quoted(goal.target)} of the next {spoken(goal.horizon_ms).en} "
        f"from its own past{f' and that of {listed(neighbours)}' if neighbours else ''} "
        f"(recipe: {trained.choice.recipe}).",
        f"On later stretches than it learnt from, its RMSE was {metrics['rmse']:.4g}, against "
        f"{metrics['repeat_rmse']:.4g} for repeating the present value.",
    ]
    if study:
        outcome, plain = study.chosen.outcome, study.plain_false_per_shift
        lead_s = outcome.median_lead_s
        sentences.append(
            f"It warns of {_amount(trained)} at a chance of {100 * study.chosen.warn_at:.0f} %. "
            f"That foresaw {outcome.foreseen} of {outcome.exceedances} exceedances"
            + ("" if lead_s is None else f", a median of {spoken(1000 * lead_s).en} ahead")
            + f", with {outcome.false_per_shift:.1f} false warnings a shift "
            f"(budget {study.budget:g})."
        )
        if plain is not None:
            sentences.append(
                f"A plain lower threshold needs {plain:.1f} a shift to foresee as many."
            )
    verdict = f"Not recommended: {'; '.join(trained.doubts)}."
    sentences.append(verdict if trained.doubts else "Recommended: it beats its baselines.")
    return [_SIMULATED, *sentences] if goal.provenance == "simulated" else sentences


def forecast_report(trained: Trained) -> str:
    opening = [
        notice(line) if line.startswith((_SIMULATED, "Not recommended")) else paragraph(line)
        for line in summary(trained)
    ]
    parts = [*opening, *_accuracy(trained)]
    if trained.warning:
        parts += _warnings(trained, trained.warning)
    return page(f"Forecast of {trained.goal.target}", [*parts, *_inputs(trained)])


def _accuracy(trained: Trained) -> Iterator[str]:
    choice, zone = trained.choice, trained.goal.zone
    starts = [datetime.fromtimestamp(fold.start / 1000, zone) for fold in trained.folds]
    yield heading("Accuracy")
    yield paragraph(
        "Each stretch was forecast by models that had learnt only from before it, with a horizon "
        "left out in between. The simplest recipe as good as the best, with later stretches "
        "counting for more, was kept, and then learnt from the whole log. "
        "These same stretches chose the neighbours, the recipe, the interval "
        "and the warning, so new data will tend to score a little worse."
    )
    yield table(
        ["Recipe", "RMSE", *(f"From {start:%Y-%m-%d %H:%M}" for start in starts)],
        (
            [name + " (kept)" * (name == choice.recipe), error, *choice.rmse_by_fold[name]]
            for name, error in choice.rmse.items()
        ),
    )
    figure = plots.busiest_stretch(trained.held_out, trained.misses, trained.goal)
    yield picture(figure, "The forecast and its interval, round the sharpest held-out rise")


def _warnings(trained: Trained, study: WarningStudy) -> Iterator[str]:
    outcome = study.chosen.outcome
    yield heading(f"Warning of {_amount(trained)}")
    yield paragraph(
        f"The held-out stretches last {study.warnings.exceedances.shifts:.1f} shifts of 8 hours "
        f"and hold {outcome.exceedances} exceedances. One is foreseen if a warning stood in the "
        "horizon before it. A warning is false if the limit is not reached within a horizon, and "
        "counts again for each further horizon that it stands. It clears once the chance is "
        f"below {100 * clearing_chance(study.chosen.warn_at):.0f} %."
    )
    if not outcome.exceedances:
        return
    yield picture(plots.trade_off(study), "Exceedances foreseen against false warnings")
    yield paragraph(
        "What other budgets would give. Set warn_at_chance in the site file to use one."
    )
    options = {budget: study.within(budget) for budget in sorted({*_BUDGETS, study.budget})}
    yield table(
        ["Budget", "warn_at_chance", *_OUTCOME_HEADER],
        ([budget, rule.warn_at, *_cells(rule.outcome)] for budget, rule in options.items()),
    )
    yield paragraph(
        "Each plain threshold, with the hysteresis that suits it, beside the forecast set to "
        "foresee at least as many."
    )
    yield table(
        ["Plain threshold", *_OUTCOME_HEADER, "Forecast at chance", *_OUTCOME_HEADER],
        (
            [plain.warn_at, *_cells(plain.outcome)]
            + ([ours.warn_at, *_cells(ours.outcome)] if ours else [None] * 4)
            for plain, ours in study.matches()
        ),
    )
    yield from _chances(trained, study)


def _chances(trained: Trained, study: WarningStudy) -> Iterator[str]:
    metrics = trained.manifest.metrics
    if metrics["average_precision"] is None:
        return
    yield paragraph(
        f"Over rows still below the limit, average precision is {metrics['average_precision']:.2f} "
        f"by the chance and {metrics['plain_average_precision']:.2f} by the present value. "
        "This is how the stated chances came true:"
    )
    chance, _, followed = study.warnings.below_the_limit()
    band = np.digitize(chance, _CHANCE_BANDS[1:-1])
    yield table(
        ["Stated chance", "Rows", "Limit reached"],
        (
            [
                f"{_CHANCE_BANDS[number]:.0%} to {_CHANCE_BANDS[number + 1]:.0%}",
                int(np.count_nonzero(band == number)),
                f"{followed[band == number].mean():.1%}",
            ]
            for number in np.unique(band)
        ),
    )


def _inputs(trained: Trained) -> Iterator[str]:
    yield heading("Inputs")
    yield paragraph(
        "More than a tenth of its range outside it, an input is flagged. If the model sees only "
        "changes, a neighbour's range is three times as wide as the log's. "
        "After a gap in any input, the forecast is "
        f"unavailable for {spoken(trained.goal.horizon_ms).en}."
    )
    yield table(
        ["Signal", "Unit", "Lowest", "Highest", "A gap is longer than"],
        (
            [each.name, each.unit or None, each.low, each.high, spoken(each.gap_ms).en]
            for each in trained.spec.signals
        ),
    )


def _cells(outcome: Outcome) -> list[object]:
    foreseen = f"{outcome.foreseen} of {outcome.exceedances}"
    return [foreseen, f"{outcome.false_per_shift:.1f}", outcome.median_lead_s]


def _amount(trained: Trained) -> str:
    return f"{trained.goal.limit:g} {trained.manifest.target.unit}".rstrip()
