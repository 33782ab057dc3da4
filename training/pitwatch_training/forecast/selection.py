"""Choose the neighbours and the recipe, by how each did on stretches that came after it learnt."""

from collections.abc import Sequence
from functools import cache
from itertools import count
from typing import NamedTuple

import numpy as np

from pitwatch.forecast.features import NAMES, Floats
from pitwatch_training.forecast.examples import Examples, Fold, Goal
from pitwatch_training.forecast.families import RECIPES, Manner, Member
from pitwatch_training.scores import rmse
from pitwatch_training.workers import OnProgress

_TRIAL_EXAMPLES = 12_000
_WORTH_A_NEIGHBOUR = 0.002  # of the RMSE, each: one more sensor whose fault stops the forecast
_WORTH_THE_LEVELS = 0.01
_WORTH_COMPLEXITY = 0.001
_JUDGES = ("kernel", "trees")


class Choice(NamedTuple):
    recipe: str
    manner: Manner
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

    def run(self, family: str, manner: Manner) -> tuple[list[Member], Floats]:
        members = [Member(family, each, manner, self._seed) for each in self._learnt]
        pairs = zip(members, self.scored, strict=True)
        return members, np.concatenate([member.rise(each.rows)[:, 0] for member, each in pairs])

    def error(self, families: Sequence[str], manner: Manner) -> float:
        return self.error_of(np.mean([self.run(each, manner)[1] for each in families], axis=0))

    def error_of(self, predicted: Floats) -> float:
        """A stretch counts by the rows learnt before it, as the model will learn from them all."""
        learnt = [len(each.times) for each in self._learnt]
        weights = np.repeat(learnt, [len(each) for each in self.rises])
        squares = (predicted - np.concatenate(self.rises)) ** 2
        return float(np.sqrt(np.average(squares, weights=weights)))

    def best_manner(self, families: Sequence[str], levels: Sequence[bool]) -> Manner:
        error = cache(lambda manner: self.error(families, manner))
        first = self._learnt[0]
        # If the only great rises came before the scored stretches, ignoring them would seem free.
        is_fair = np.concatenate(self.rises).max() >= (first.peak - first.present).max() / 2
        tempered = bool(is_fair) and error(Manner(tempered=True)) < error(Manner())
        return min(
            (Manner(with_levels, tempered) for with_levels in levels),
            key=lambda manner: error(manner) * (1 + _WORTH_THE_LEVELS * manner.with_levels),
        )


def useful_signals(examples: Examples, folds: Sequence[Fold], on_progress: OnProgress) -> list[int]:
    """Rank the neighbours by how much each is missed, and keep those that earn their place."""
    examples = _thinned(examples)
    everything = tuple(range(examples.rows.shape[1] // len(NAMES)))
    trials, manner = count(), _Trial(examples, folds, 0).best_manner(_JUDGES, [False])

    @cache
    def error(signals: tuple[int, ...]) -> float:
        on_progress("Choosing neighbours", next(trials), 2 * len(everything) - 2)
        return _Trial(examples.of_signals(signals), folds, 0).error(_JUDGES, manner)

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
    small, judges = _Trial(_thinned(examples), folds, goal.seed), families[:3]
    manner = small.best_manner(judges, [False, True]) if judges else Manner()
    trial, members, predicted = _Trial(examples, folds, goal.seed), {}, {}
    for done, family in enumerate(families, 1):
        on_progress("Comparing models", done, len(families) + 1)
        members[family], predicted[family] = trial.run(family, manner)
    rises = np.concatenate(trial.rises)
    ends = np.cumsum([len(each) for each in trial.rises])[:-1]
    overall, by_fold, weighted = {}, {}, {}
    for name, parts in recipes.items():
        blend = np.mean([predicted[family] for family in parts] or [0 * rises], axis=0)
        overall[name], weighted[name] = rmse(blend, rises), trial.error_of(blend)
        by_fold[name] = list(map(rmse, np.split(blend, ends), trial.rises))
    recipe = goal.recipe
    if recipe == "auto":
        good_enough = min(weighted.values()) * (1 + _WORTH_COMPLEXITY)
        recipe = next(name for name in recipes if weighted[name] <= good_enough)
    kept = [[members[family][fold] for family in RECIPES[recipe]] for fold in range(len(folds))]
    return Choice(recipe, manner, by_fold, overall, kept)


def _thinned(examples: Examples) -> Examples:
    return examples.where(slice(None, None, -(-len(examples.times) // _TRIAL_EXAMPLES)))
