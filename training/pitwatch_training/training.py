"""From checked rows to a bundle on disk."""

from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits

from pitwatch.models.manifest import OUTPUT_TENSOR, Target
from pitwatch_training import scores
from pitwatch_training.dataset import Dataset
from pitwatch_training.export import check_destination, export, write_bundle
from pitwatch_training.graph import Values
from pitwatch_training.report.study_report import study_report
from pitwatch_training.study import Plan, Study, run_study
from pitwatch_training.summary import recipe_kept, summary
from pitwatch_training.workers import OnProgress, silently


def train(
    dataset: Dataset, plan: Plan, folder: Path, on_progress: OnProgress = silently
) -> list[str]:
    """Write the bundle, and return a few sentences on how far to trust it."""
    check_destination(folder)
    with threadpool_limits(1):  # so that the model does not depend on the number of cores
        study = run_study(dataset, plan, on_progress)
        manifest, model = export(
            partial(_outputs, study),
            dataset.inputs,
            dataset.rows,
            task=dataset.task,
            recipe=plan.recipe,
            provenance=dataset.provenance,
            target=Target(name=dataset.target.name, unit=dataset.target.unit),
            metrics=scores.metrics(study.held_out, dataset.measured),
            interval=scores.interval(study.held_out, dataset.measured, study.narrowing),
            training={
                "kept": recipe_kept(study),
                "augmented": any(variant.augmented for variant in study.weights),
                "rows": len(dataset.rows),
                "folds": len(study.importance),
                "held_out_by": dataset.held_out_by,
                "seed": plan.seed,
            },
        )
    write_bundle(folder, manifest, model, study_report(study, manifest))
    return summary(study, manifest)


def _outputs(study: Study, rows: Values) -> dict[str, Values]:
    parts = study.model.forward(rows)
    names = [source.variable.name for source in study.dataset.sources]
    return {OUTPUT_TENSOR: sum(parts)} | dict(zip(names, parts, strict=False))
