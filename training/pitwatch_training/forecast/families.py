"""The kinds of model that learn how far the target will rise above its present value."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge

from pitwatch.forecast.features import CHANGES, NAMES, Floats
from pitwatch_training.forecast.examples import Examples
from pitwatch_training.forecast.uncertainty import UNREST
from pitwatch_training.graph import Values
from pitwatch_training.learners.base import Learner, Scale, blocks, squared_distances
from pitwatch_training.learners.trees import Boosting

REPEAT = "repeat"
RECIPES: Mapping[str, tuple[str, ...]] = {
    REPEAT: (),
    "linear": ("linear",),
    "trees": ("trees",),
    "kernel": ("kernel",),
    "linear+trees": ("linear", "trees"),
    "linear+trees+kernel": ("linear", "trees", "kernel"),
    "network": ("network",),
    "linear+trees+network": ("linear", "trees", "network"),
}
"""The families that each one averages, simplest first."""
_SWITCH_POSITIONS = 3
_USUAL_RISES = (0.01, 0.99)
_CENTRES, _KERNEL_RATE, _KERNEL_PENALTY = 400, 0.3, 3


class Manner(NamedTuple):
    """How every family is taught."""

    with_levels: bool = False
    tempered: bool = False
    """Restless rows count for less, and the largest rises are taught as merely large.

    That helps where bursts come by chance, and harms where they can be seen coming.
    """


def softened(rows: Values) -> Values:
    """Like a signed square root far from zero, so that one burst does not set all the weights."""
    return rows / np.sqrt(np.sqrt(1 + rows * rows))


class Standardised(Learner):
    def _scales(self, rows: Floats, target: Floats) -> tuple[Scale, Scale]:
        return Scale.standard(rows), Scale.standard(target)


class _Weighted(Standardised):
    def __init__(self, weights: Floats, random_state: int = 0) -> None:
        super().__init__(random_state)
        self.weights = weights


class _Linear(_Weighted):
    def _train(self, rows: Floats, target: Floats) -> None:
        self.line_ = Ridge(min(10 * rows.shape[1], len(rows) / 4))
        self.line_.fit(softened(rows), target, self.weights)

    def _forward(self, rows: Values) -> Values:
        return softened(rows) @ self.line_.coef_[:, None] + self.line_.intercept_


class _Kernel(_Weighted):
    """Ridge regression on each row's likeness to a sample of rows, drawn mostly from the rises."""

    def _train(self, rows: Floats, target: Floats) -> None:
        odds, count = np.abs(target) + 0.25, min(_CENTRES, len(rows))
        random = np.random.default_rng(self.random_state)
        chosen = random.choice(len(rows), count, replace=False, p=odds / odds.sum())
        self.centres_ = softened(rows[chosen])
        self.mean_ = np.average(target, weights=self.weights)
        # A coarse instrument gives equal centres, which the small diagonal makes harmless.
        gram = _KERNEL_PENALTY * self._likeness(rows[chosen]) + 1e-5 * np.eye(count)
        moment = np.zeros(count)
        for block in blocks(len(rows)):
            roots = np.sqrt(self.weights[block])
            likeness = self._likeness(rows[block]) * roots[:, None]
            gram += likeness.T @ likeness
            moment += (target[block] - self.mean_) * roots @ likeness
        self.shares_ = np.linalg.solve(gram, moment)[:, None]

    def _forward(self, rows: Values) -> Values:
        return self._likeness(rows) @ self.shares_ + self.mean_

    def _likeness(self, rows: Values) -> Values:
        distances = squared_distances(softened(rows), self.centres_)
        return np.exp(distances * (-_KERNEL_RATE / self.centres_.shape[1]))


class _Trees(Boosting):
    def _ensemble(self, rows: int) -> Any:
        return HistGradientBoostingRegressor(
            max_iter=int(np.clip(rows / 100, 120, 250)),
            learning_rate=0.04,
            max_leaf_nodes=12 if rows < 20_000 else 24,
            max_features=0.25,
            max_bins=63,
            early_stopping=False,
        )


class Member:
    """One family, fitted."""

    def __init__(self, family: str, examples: Examples, manner: Manner, seed: int) -> None:
        by_signal = np.arange(examples.rows.shape[1]).reshape(-1, len(NAMES))
        # Whether the shearer is cutting means the same in every stretch; a level of gas may not.
        levels = [
            column
            for column in by_signal[:, 0].tolist()
            if manner.with_levels or len(np.unique(examples.rows[:, column])) <= _SWITCH_POSITIONS
        ]
        changes, summaries = np.split(by_signal[:, 1:], [CHANGES], axis=1)
        self._columns = [*changes.ravel().tolist(), *summaries.ravel().tolist(), *levels]
        rises, weights = examples.peak - examples.present, np.ones(len(examples.rows))
        if manner.tempered:
            rises = rises.clip(*np.quantile(rises, _USUAL_RISES))
            unrest = examples.rows[:, UNREST].mean(axis=1)
            weights = (1 + unrest / (unrest.mean() or 1)) ** -2
        self._learner: Learner
        if family == "network":
            from pitwatch_training.forecast.network import TemporalNetwork  # torch loads slowly

            self._learner = TemporalNetwork(len(by_signal), seed)
        elif family == "trees":
            self._learner = _Trees(seed)
        else:
            kind = {"linear": _Linear, "kernel": _Kernel}[family]
            self._learner = kind(weights / weights.mean(), seed)
        self._learner.fit(examples.rows[:, self._columns], rises)

    def rise(self, rows: Values) -> Values:
        return self._learner.forward(rows[:, self._columns])


def mean_rise(members: list[Member], rows: Values) -> Values:
    """One column. With no members it is zero, which repeats the present value."""
    if not members:
        return rows[:, [0]] * 0.0
    return sum(member.rise(rows) for member in members) / len(members)
