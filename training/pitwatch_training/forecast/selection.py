"""Choose the neighbours and the recipe, by how each did on stretches that came after it learnt."""

from collections.abc import Sequence
from functools import cache
from itertools import count
from typing import NamedTuple

import numpy as np

from pitwatch.forecast.features import NAMES, Floats
from pitwatch_training.forecast.examples import Examples, Fold, Goal
from pitwatch_training.forecast.families import RECIPES, Member
from pitwatch_training.scores import rmse
from pitwatch_training.workers import OnProgress

_TRIAL_EXAMPLES = 12_000
_WORTH_A_NEIGHBOUR = 0.002  # of the RMSE, each: one more sensor whose fault stops the forecast
_WORTH_THE_LEVELS = 0.01
_WORTH_COMPLEXITY = 0.003


class Choice(NamedTuple):
    recipe: str
    with_levels: bool
    rmse_by_fold: dict[str, list[float]]
    rmse: dict[str, float]
    members_by_fold: list[list[Member]]


class _Trial:
    """Fits a family in each fold, and holds the rises that it was scored on."""

    def __init__(self, examples: Examples, folds: Sequence[Fold], seed: int) -> None:
        self._seed = seed
        bounds = examples.times.searchsorted(folds)
        self._learnt = [examples.where(slice(until)) for until, _, _ in bounds]
        self.scored = [examples.where(slice(start, end)) for _, start, end in bounds]
        self.rises = [each.peak - each.present for each in self.scored]

    def run(self, family: str, with_levels: bool) -> tuple[list[Member], Floats]:
        members = [Member(family, each, with_levels, self._seed) for each in self._learnt]
        pairs = zip(members, self.scored, strict=True)
        return members, np.concatenate([member.rise(each.rows)[:, 0] for member, each in pairs])

    def error(self, families: Sequence[str], with_levels: bool) -> float:
        predicted = np.mean([self.run(family, with_levels)[1] for family in families], axis=0)
        return rmse(predicted, np.concatenate(self.rises))


def useful_signals(examples: Examples, folds: Sequence[Fold], on_progress: OnProgress) -> list[int]:
    """Rank the neighbours by how much each is missed, and keep those that earn their place."""
    examples = _thinned(examples)
    everything = tuple(range(examples.rows.shape[1] // len(NAMES)))
    trials = count()

    @cache
    def error(signals: tuple[int, ...]) -> float:
        on_progress("Choosing neighbours", next(trials), 2 * len(everything) - 2)
        return _Trial(examples.of_signals(signals), folds, 0).error(("linear", "trees"), False)

    ranked = sorted(everything[1:], key=lambda i: -error(everything[:i] + everything[i + 1 :]))
    options = [(0, *sorted(ranked[:kept])) for kept in range(len(everything))]
    return list(min(options, key=lambda each: error(each) * (1 + _WORTH_A_NEIGHBOUR * len(each))))


def choose_recipe(
    examples: Examples, folds: Sequence[Fold], goal: Goal, on_progress: OnProgress
) -> Choice:
    recipes = {
        name: families
        for name, families in RECIPES.items()
        if goal.recipe == "auto" or set(families) <= set(RECIPES[goal.recipe])
    }
    families = list(dict.fromkeys(family for each in recipes.values() for family in each))
    on_progress("Comparing models", 0, len(families) + 1)
    small, judges = _Trial(_thinned(examples), folds, goal.seed), families[:2]
    with_levels = bool(judges) and (
        small.error(judges, True) < small.error(judges, False) * (1 - _WORTH_THE_LEVELS)
    )
    trial, members, predicted = _Trial(examples, folds, goal.seed), {}, {}
    for done, family in enumerate(families, 1):
        on_progress("Comparing models", done, len(families) + 1)
        members[family], predicted[family] = trial.run(family, with_levels)
    rises = np.concatenate(trial.rises)
    ends = np.cumsum([len(each) for each in trial.rises])[:-1]
    overall, by_fold = {}, {}
    for name, parts in recipes.items():
        blend = np.mean([predicted[family] for family in parts] or [0 * rises], axis=0)
        overall[name] = rmse(blend, rises)
        by_fold[name] = list(map(rmse, np.split(blend, ends), trial.rises))
    recipe = goal.recipe
    if recipe == "auto":
        good_enough = min(overall.values()) * (1 + _WORTH_COMPLEXITY)
        recipe = next(name for name in recipes if overall[name] <= good_enough)
    kept = [[members[family][fold] for family in RECIPES[recipe]] for fold in range(len(folds))]
    return Choice(recipe, with_levels, by_fold, overall, kept)


def _thinned(examples: Examples) -> Examples:
    return examples.where(slice(None, None, -(-len(examples.times) // _TRIAL_EXAMPLES)))
