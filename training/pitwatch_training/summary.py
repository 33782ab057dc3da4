"""How far to trust a model, in plain sentences, for the terminal and the head of the report."""

from collections.abc import Iterator

from pitwatch.inputs.cells import quoted
from pitwatch.models.manifest import Manifest
from pitwatch_training.recipes import MEAN, STRAIGHT_LINE
from pitwatch_training.scores import beats, rmse
from pitwatch_training.selection import Variant
from pitwatch_training.study import MOST_ROWS_TO_TRY_GAN, Study

SIMULATED = (
    "Trained on simulated data. These scores show that the method runs; they are not field "
    "accuracy, and they reproduce no paper."
)
_ROWS_FOR_A_STEADY_INTERVAL = 50
_ROWS_TO_STAND_OUT_FROM = 15


def summary(study: Study, manifest: Manifest) -> list[str]:
    dataset, scores = study.dataset, manifest.metrics
    unit = f" {manifest.target.unit}".rstrip()
    by = "" if dataset.held_out_by == "row" else f" by {quoted(dataset.held_out_by)}"
    return [
        *([SIMULATED] if manifest.provenance == "simulated" else []),
        f"Predicts {quoted(manifest.target.name)} with {recipe_kept(study)}.",
        f"On {len(dataset.rows):,} rows, held out{by} in {len(study.importance)} folds: "
        f"RMSE {scores['rmse']:.4g}{unit}, MAE {scores['mae']:.4g}{unit}, R² {scores['r2']:.3f}.",
        f"The model {_against(study, MEAN, 'the mean')}, "
        f"and {_against(study, STRAIGHT_LINE, 'a straight line')}.",
        *_odd_row(study),
        _interval(manifest, unit),
        _gan(study),
    ]


def recipe_kept(study: Study) -> str:
    if len(study.weights) == 1:
        return str(*study.weights)
    heaviest_first = sorted(study.weights.items(), key=lambda pair: -pair[1])
    return "a blend of " + ", ".join(f"{name} ({weight:.0%})" for name, weight in heaviest_first)


def _against(study: Study, rival: str, called: str) -> str:
    measured, groups = study.dataset.measured, study.dataset.groups
    theirs = study.rivals[Variant(rival)]
    figure = f"{called} (RMSE {rmse(theirs, measured):.4g})"
    # On few rows the held-out mean is itself poor, and a model with no R² may be ahead of it.
    if rival == MEAN and rmse(study.held_out, measured) >= measured.std():
        return f"does not beat {called}"
    if rmse(study.held_out, measured) >= rmse(theirs, measured):
        return f"does not beat {figure}"
    if beats(study.held_out, theirs, measured, groups, chance=0.025):
        return f"beats {figure}"
    return f"is ahead of {figure} by no more than chance could give"


def _odd_row(study: Study) -> Iterator[str]:
    squares = (study.held_out - study.dataset.measured) ** 2
    if len(squares) >= _ROWS_TO_STAND_OUT_FROM and squares.max() > 0.6 * squares.sum():
        yield (
            f"Line {study.dataset.lines[squares.argmax()]} of the table alone makes "
            f"{squares.max() / squares.sum():.0%} of the squared error; check it for a typo."
        )


def _interval(manifest: Manifest, unit: str) -> str:
    interval = manifest.interval
    if interval is None:
        return "There are too few rows for a 90 % interval, so predictions come without one."
    widths = " to ".join(f"±{float(f'{half:.3g}'):g}" for half in interval.half_width)
    if len(interval.at) > 1:
        unit += ", from the lowest prediction to the highest"
    rough = " It rests on few rows, so it is rough."
    return f"The 90 % interval is {widths}{unit}." + (
        rough if interval.residuals < _ROWS_FOR_A_STEADY_INTERVAL else ""
    )


def _gan(study: Study) -> str:
    if study.generated is None:
        if study.plan.augment == "none":
            return "The GAN was not used."
        return f"The GAN was not tried, as there are more than {MOST_ROWS_TO_TRY_GAN} rows."
    if study.plan.augment == "wgan-gp":
        return f"Generated rows were used, as asked. {study.generated.verdict}"
    if any(variant.augmented for variant in study.weights):
        return f"Generated rows won on real held-out rows, and were used. {study.generated.verdict}"
    return "Generated rows did not clearly help the model on real held-out rows, and were left out."
