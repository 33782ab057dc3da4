"""The kinds of model that learn how far the target will rise above its present value."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge

from pitwatch.forecast.features import CHANGES, NAMES, Floats
from pitwatch_training.forecast.examples import Examples
from pitwatch_training.graph import Values
from pitwatch_training.learners.base import Learner, Scale
from pitwatch_training.learners.trees import Boosting

REPEAT = "repeat"
RECIPES: Mapping[str, tuple[str, ...]] = {
    REPEAT: (),
    "linear": ("linear",),
    "trees": ("trees",),
    "linear+trees": ("linear", "trees"),
    "network": ("network",),
    "linear+trees+network": ("linear", "trees", "network"),
}
"""The families that each one averages, simplest first."""
_SWITCH_POSITIONS = 3


def softened(rows: Values) -> Values:
    """Like a signed square root far from zero, so that one burst does not set all the weights."""
    return rows / np.sqrt(np.sqrt(1 + rows * rows))


class Standardised(Learner):
    def _scales(self, rows: Floats, target: Floats) -> tuple[Scale, Scale]:
        return Scale.standard(rows), Scale.standard(target)


class _Linear(Standardised):
    def _train(self, rows: Floats, target: Floats) -> None:
        self.line_ = Ridge(min(10 * rows.shape[1], len(rows) / 4)).fit(softened(rows), target)

    def _forward(self, rows: Values) -> Values:
        return softened(rows) @ self.line_.coef_[:, None] + self.line_.intercept_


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

    def __init__(self, family: str, examples: Examples, with_levels: bool, seed: int) -> None:
        by_signal = np.arange(examples.rows.shape[1]).reshape(-1, len(NAMES))
        # Whether the shearer is cutting means the same in every stretch; a level of gas may not.
        levels = [
            column
            for column in by_signal[:, 0].tolist()
            if with_levels or len(np.unique(examples.rows[:, column])) <= _SWITCH_POSITIONS
        ]
        changes, summaries = np.split(by_signal[:, 1:], [CHANGES], axis=1)
        self._columns = [*changes.ravel().tolist(), *summaries.ravel().tolist(), *levels]
        self._learner: Learner
        if family == "network":
            from pitwatch_training.forecast.network import TemporalNetwork  # torch loads slowly

            self._learner = TemporalNetwork(len(by_signal), seed)
        else:
            self._learner = {"linear": _Linear, "trees": _Trees}[family](seed)
        self._learner.fit(examples.rows[:, self._columns], examples.peak - examples.present)

    def rise(self, rows: Values) -> Values:
        return self._learner.forward(rows[:, self._columns])


def mean_rise(members: list[Member], rows: Values) -> Values:
    """One column. With no members it is zero, which repeats the present value."""
    if not members:
        return rows[:, [0]] * 0.0
    return sum(member.rise(rows) for member in members) / len(members)
