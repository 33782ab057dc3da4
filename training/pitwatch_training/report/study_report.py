"""The report of a study, and the part of it that `pitwatch augment` also writes."""

from collections.abc import Iterator

import numpy as np

from pitwatch.models.bundle import Floats
from pitwatch.models.manifest import Manifest
from pitwatch_training.augmentation import Generated, spearman
from pitwatch_training.dataset import Dataset
from pitwatch_training.learners.base import Findings
from pitwatch_training.recipes import PUBLISHED
from pitwatch_training.report import plots
from pitwatch_training.report.page import (
    folded,
    heading,
    notice,
    page,
    paragraph,
    picture,
    shown,
    table,
)
from pitwatch_training.scores import metrics, rmse
from pitwatch_training.study import Study
from pitwatch_training.summary import SIMULATED, summary

_METRICS = {
    "rmse": "RMSE",
    "mae": "MAE",
    "mape": "MAPE %",
    "mse": "MSE",
    "r2": "R²",
    "explained_variance": "Explained variance",
}
_MOST_COLUMNS_PLOTTED = 24


def study_report(study: Study, manifest: Manifest) -> str:
    dataset = study.dataset
    agreement = plots.agreement(
        study.held_out, dataset.measured, manifest.interval, dataset.target.heading()
    )
    parts = [
        *((notice if s == SIMULATED else paragraph)(s) for s in summary(study, manifest)),
        heading("Predicted against measured, and residuals"),
        paragraph(
            "Each row is predicted by a model that was scaled, tuned, augmented and chosen "
            "without it. The bundle's model was then made in the same way from every row."
        ),
        picture(agreement, "Held-out predictions and their residuals"),
        *_comparison(study),
        *_importance(study, manifest),
        *_findings(study),
        *(gan_section(dataset, study.generated) if study.generated else ()),
    ]
    return page(f"pitwatch model report: {dataset.task}", parts)


def _comparison(study: Study) -> Iterator[str]:
    measured = study.dataset.measured
    ranked = sorted(study.rivals.items(), key=lambda pair: rmse(pair[1], measured))
    predictions = {"this model": study.held_out} | {str(name): each for name, each in ranked}
    folds = [study.fold_of_row == fold for fold in np.unique(study.fold_of_row)]
    by_fold = {
        name: np.array([rmse(each[fold], measured[fold]) for fold in folds])
        for name, each in predictions.items()
    }
    yield heading("Comparison")
    yield paragraph(
        'All on the same held-out rows. "This model" includes the cost of choosing, so the best '
        "single line may look better: it is best only in hindsight. Dots are single folds."
    )
    overall = [rmse(each, measured) for each in predictions.values()]
    yield picture(plots.bars_with_spread(by_fold, overall, "held-out RMSE"), "RMSE by method")
    yield table(
        ["Method", *_METRICS.values(), "SD of RMSE over folds"],
        (
            [name, *map(metrics(each, measured).get, _METRICS), by_fold[name].std(ddof=1)]
            for name, each in predictions.items()
        ),
    )


def _importance(study: Study, manifest: Manifest) -> Iterator[str]:
    rises = study.importance.mean(axis=0)
    order = np.argsort(-rises, kind="stable")
    inputs = [manifest.inputs[index] for index in order]
    plotted = order[:_MOST_COLUMNS_PLOTTED]
    by_fold = {manifest.inputs[index].name: study.importance[:, index] for index in plotted}
    label = "rise in held-out RMSE when shuffled"
    yield heading("Importance and trained ranges")
    yield paragraph("Outside these ranges a prediction is flagged, and its interval does not hold.")
    yield picture(plots.bars_with_spread(by_fold, rises[plotted].tolist(), label), "Importance")
    yield table(
        ["Input", "Unit", "From", "To", "Importance"],
        ([e.name, e.unit, e.low, e.high, r] for e, r in zip(inputs, rises[order], strict=True)),
    )


def _findings(study: Study) -> Iterator[str]:
    dataset = study.dataset
    targets = dataset.variables[len(dataset.inputs) :]
    yield heading("Settings found, and convergence")
    for name, model in study.fitted.items():
        for learner, columns, target in zip(model.learners_, model.columns, targets, strict=True):
            names = [dataset.inputs[column].name for column in columns]
            if parts := list(_one_search(learner.findings_, names)):
                title = f"{name}: {target.name}" if dataset.sources else name
                yield folded(title, parts, shown_open=name in PUBLISHED)


def _one_search(findings: Findings, inputs: list[str]) -> Iterator[str]:
    if findings.settings:
        yield paragraph(", ".join(f"{k} {shown(v)}" for k, v in findings.settings.items()))
    if findings.by_input:
        cells = (values.tolist() for values in findings.by_input.values())
        yield table(["Input", *findings.by_input], zip(inputs, *cells, strict=True))
    if findings.curves:
        yield picture(plots.curves(findings.curves, "generation"), "Convergence of the search")


def gan_section(dataset: Dataset, generated: Generated) -> Iterator[str]:
    last = slice(-_MOST_COLUMNS_PLOTTED, None)  # the target is among them
    real, made = np.hstack([dataset.rows, dataset.parts])[:, last], generated.rows[:, last]
    names = [variable.name for variable in dataset.variables[last]]
    yield heading("The GAN")
    yield paragraph(generated.verdict)
    yield picture(plots.distributions(real, made, names), "Real and generated distributions")
    if len(made):
        matrices = {"Spearman, real": spearman(real), "Spearman, generated": spearman(made)}
        yield picture(plots.correlations(matrices, names), "Rank correlations")
    smoothed: Floats = np.array([each.mean() for each in np.array_split(generated.distances, 100)])
    curve = plots.curves({"Wasserstein distance": smoothed}, "per cent of training")
    yield picture(curve, "Convergence of the GAN")
