"""Nested cross-validation: train every entrant, choose among them, and score the choosing.

To score fold k, the choice must be made without fold k. So each other fold j is predicted by
models that saw neither j nor k. The same models serve when j is scored and k helps to choose, so
five folds take 10 + 5 + 1 fits of each entrant, where plain nesting takes 31.
"""

from dataclasses import dataclass
from functools import partial
from itertools import chain, combinations
from typing import Literal, NamedTuple

import numpy as np
from sklearn.base import clone

from pitwatch.errors import UserError
from pitwatch.models.bundle import Floats
from pitwatch_training import augmentation
from pitwatch_training.augmentation import Generated
from pitwatch_training.dataset import Dataset
from pitwatch_training.folds import Labels, deal
from pitwatch_training.learners.combined import Blend, BySource
from pitwatch_training.recipes import AUTO, FAVOURITES, Entrant, entrants
from pitwatch_training.scores import errors_when_swapped
from pitwatch_training.selection import Variant, choose
from pitwatch_training.workers import OnProgress, run_jobs, silently

MOST_ROWS_TO_TRY_GAN = 500  # it is a remedy for scarce rows
_GANS_A_JOB = 4  # fixed, so that the rows generated do not depend on the number of workers
_FEWEST_TRAINING_ROWS = 3
_IMPORTANCE_ROWS_A_FOLD = 200
_ROWS_FOR_A_LEARNING_CURVE = 100

HeldOut = frozenset[int]
"""The folds that a fit does not see."""
_NONE: HeldOut = frozenset()


class Plan(NamedTuple):
    recipe: str = AUTO
    augment: Literal["auto", "wgan-gp", "none"] = "auto"
    folds: int = 5
    seed: int = 0
    gan_steps: int = augmentation.STEPS


class _Fit(NamedTuple):
    model: BySource
    held_out_predictions: Floats


@dataclass(frozen=True)
class Study:
    dataset: Dataset
    plan: Plan
    fold_of_row: Labels
    weights: dict[Variant, float]
    model: Blend
    """The choice, trained on every row."""
    held_out: Floats
    """Each row as predicted by a model that was chosen and trained without it."""
    rivals: dict[Variant, Floats]
    """The same for each entrant alone."""
    fitted: dict[str, BySource]
    """Each eligible entrant, trained on every real row."""
    importance: Floats
    """The rise in held-out RMSE when an input is shuffled: a row a fold, a column an input."""
    generated: Generated | None
    narrowing: float
    """The expected size of the final model's misses, as a share of the held-out ones."""


def run_study(dataset: Dataset, plan: Plan, on_progress: OnProgress = silently) -> Study:
    with_gan = plan.augment == "wgan-gp" or (
        plan.augment == "auto" and len(dataset.rows) <= MOST_ROWS_TO_TRY_GAN
    )
    field = entrants(plan.recipe, dataset, with_gan)
    uses = [True] if plan.augment == "wgan-gp" else [False, True] if with_gan else [False]
    eligible = [Variant(each.name, use) for each in field if each.eligible for use in uses]
    trials = _Trials(dataset, plan, nested=len(eligible) > 1)
    generated = trials.generate(on_progress) if with_gan else {}
    trials.fit(field, generated, on_progress)

    held_out, importance = np.empty(len(dataset.rows)), []
    for fold in trials.singles:
        rows = trials.rows_in(fold)
        model = trials.blend(trials.choose(eligible, fold), fold)
        held_out[rows] = model.predict(dataset.rows[rows])
        importance.append(_importance(model, dataset, rows))
    weights = trials.choose(eligible, _NONE)
    variants = [variant for variant, fold in trials.fits if fold == trials.singles[0]]
    return Study(
        dataset,
        plan,
        trials.fold_of_row,
        weights,
        trials.blend(weights, _NONE),
        held_out,
        rivals={variant: trials.cross_predict(variant, _NONE) for variant in variants},
        fitted={each.name: trials.fits[Variant(each.name), _NONE].model for each in eligible},
        importance=np.array(importance),
        generated=generated.get(_NONE),
        narrowing=trials.narrowing(weights),
    )


class _Trials:
    """Every fit of every entrant, by the folds that it did not see."""

    def __init__(self, dataset: Dataset, plan: Plan, nested: bool) -> None:
        self._dataset, self._plan, self._nested = dataset, plan, nested
        self.fold_of_row = deal(dataset.groups, plan.folds, np.random.default_rng(plan.seed))
        folds = np.unique(self.fold_of_row).tolist()
        self.singles = [frozenset([fold]) for fold in folds]
        pairs = list(map(frozenset, combinations(folds, 2))) if nested else []
        self._all = [_NONE, *self.singles, *pairs]
        self.fits: dict[tuple[Variant, HeldOut], _Fit] = {}
        if min(len(self._rows_outside(held)) for held in self._all) < _FEWEST_TRAINING_ROWS:
            raise UserError(
                f"{dataset.origin}: too few different rows are left to learn from when the rest "
                f"are held out by {dataset.held_out_by}; add rows, or use more --folds"
            )

    def rows_in(self, folds: HeldOut) -> Labels:
        return np.flatnonzero(np.isin(self.fold_of_row, list(folds)))

    def _rows_outside(self, folds: HeldOut) -> Labels:
        return np.flatnonzero(np.isin(self.fold_of_row, list(folds), invert=True))

    def generate(self, on_progress: OnProgress) -> dict[HeldOut, Generated]:
        dataset, plan = self._dataset, self._plan
        whole = np.hstack([dataset.rows, dataset.parts])
        tables = [whole[self._rows_outside(held)] for held in self._all]
        jobs = [
            partial(
                augmentation.augment,
                tables[start : start + _GANS_A_JOB],
                dataset.variables,
                plan.gan_steps,
                plan.seed + start,
            )
            for start in range(0, len(tables), _GANS_A_JOB)
        ]
        made = chain.from_iterable(run_jobs("Training GANs", jobs, on_progress))
        return dict(zip(self._all, made, strict=True))

    def fit(
        self, field: list[Entrant], generated: dict[HeldOut, Generated], on_progress: OnProgress
    ) -> None:
        wanted = [
            (entrant, held)
            for held in self._all
            for entrant in field
            if entrant.eligible or len(held) == 1
        ]
        jobs = [
            partial(
                _fit,
                self._unfitted(entrant),
                self._dataset,
                self._rows_outside(held),
                self.rows_in(held),
                generated.get(held) if entrant.eligible else None,
            )
            for entrant, held in wanted
        ]
        results = run_jobs("Fitting models", jobs, on_progress)
        for (entrant, held), fits in zip(wanted, results, strict=True):
            for augmented, fit in fits.items():
                self.fits[Variant(entrant.name, augmented), held] = fit

    def _unfitted(self, entrant: Entrant) -> BySource:
        names = [variable.name for variable in self._dataset.inputs]
        by_source = [s.inputs if entrant.published else names for s in self._dataset.sources]
        columns = [[names.index(name) for name in inputs] for inputs in by_source or [names]]
        return BySource(clone(entrant.learner).set_params(random_state=self._plan.seed), columns)

    def cross_predict(self, variant: Variant, unseen: HeldOut) -> Floats:
        """Each row outside `unseen`, by a fit that saw neither that row's fold nor `unseen`."""
        predictions = np.empty(len(self.fold_of_row))
        for fold in self.singles:
            if fold != unseen:
                rows = self.rows_in(fold | unseen)
                predictions[rows] = self.fits[variant, fold | unseen].held_out_predictions
        return predictions[self._rows_outside(unseen)]

    def choose(self, eligible: list[Variant], unseen: HeldOut) -> dict[Variant, float]:
        if len(eligible) == 1:
            return {eligible[0]: 1.0}
        rows = self._rows_outside(unseen)
        predictions = {variant: self.cross_predict(variant, unseen) for variant in eligible}
        measured, groups = self._dataset.measured[rows], self._dataset.groups[rows]
        return choose(predictions, measured, groups, FAVOURITES)

    def narrowing(self, weights: dict[Variant, float]) -> float:
        """The final model has a fold more to learn from than those that were scored.

        Where one fold more shrank the misses, the last is taken to bring half that gain again.
        """
        measured, folds = self._dataset.measured, len(self.singles)
        if not self._nested or len(measured) < _ROWS_FOR_A_LEARNING_CURVE:
            return 1.0

        def mean_miss(unseen: HeldOut) -> float:
            blended = sum(w * self.cross_predict(each, unseen) for each, w in weights.items())
            return float(np.abs(blended - measured[self._rows_outside(unseen)]).mean())

        with_fewer_rows = np.mean([mean_miss(fold) for fold in self.singles])
        gain = np.clip(mean_miss(_NONE) / (with_fewer_rows or np.inf), 0.7, 1)
        next_step = np.log(folds / (folds - 1)) / np.log((folds - 1) / (folds - 2))
        return float(gain ** (next_step / 2))

    def blend(self, weights: dict[Variant, float], unseen: HeldOut) -> Blend:
        return Blend(list(weights.values()), [self.fits[each, unseen].model for each in weights])


def _fit(
    model: BySource, dataset: Dataset, train: Labels, held: Labels, generated: Generated | None
) -> dict[bool, _Fit]:
    """Without generated rows, and with them if there are any."""
    rows, parts = dataset.rows[train], dataset.parts[train]
    models = {False: model.fit(rows, parts, dataset.groups[train])}
    if generated:
        both = np.vstack([np.hstack([rows, parts]), generated.rows])
        models[True] = model.retrained(*np.hsplit(both, [rows.shape[1]]))
    return {
        augmented: _Fit(each, each.predict(dataset.rows[held]).sum(axis=1))
        for augmented, each in models.items()
    }


def _importance(model: Blend, dataset: Dataset, held: Labels) -> Floats:
    random = np.random.default_rng(0)
    held = random.choice(held, _IMPORTANCE_ROWS_A_FOLD)
    strangers = random.choice(dataset.rows, len(held))
    errors = errors_when_swapped(
        model.predict, dataset.rows[held], dataset.measured[held], strangers
    )
    rises: Floats = np.sqrt(errors[:-1]) - np.sqrt(errors[-1])
    return rises
