"""Models made of other models: one for each source, summed, and a weighted blend of those."""

from collections.abc import Sequence
from copy import copy
from typing import NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin, clone

from pitwatch.models.bundle import Floats
from pitwatch_training.folds import Labels
from pitwatch_training.graph import Values
from pitwatch_training.learners.base import Learner, blocks


class BySource(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """A copy of `learner` for each column of y, on that source's `columns` of X."""

    def __init__(self, learner: Learner, columns: Sequence[list[int]]) -> None:
        self.learner = learner
        self.columns = columns

    def fit(self, X: Floats, y: Floats, groups: Labels | None = None) -> Self:
        self.learners_: list[Learner] = [
            clone(self.learner).fit(X[:, columns], part, groups)
            for columns, part in zip(self.columns, y.T, strict=True)
        ]
        return self

    def retrained(self, rows: Floats, parts: Floats) -> Self:
        twin = copy(self)
        twin.learners_ = [
            learner.retrained(rows[:, columns], part)
            for learner, columns, part in zip(self.learners_, self.columns, parts.T, strict=True)
        ]
        return twin

    def forward(self, rows: Values) -> list[Values]:
        return [
            learner.forward(rows[:, columns])
            for learner, columns in zip(self.learners_, self.columns, strict=True)
        ]

    def predict(self, X: Floats) -> Floats:
        """A column for each source."""
        parts = np.empty((len(X), len(self.columns)))
        for block in blocks(len(X)):
            parts[block] = np.hstack(self.forward(X[block]))
        return parts


class Blend(NamedTuple):
    weights: Sequence[float]
    members: Sequence[BySource]

    def forward(self, rows: Values) -> list[Values]:
        by_source = zip(*(member.forward(rows) for member in self.members), strict=True)
        return [sum(map(np.multiply, parts, self.weights)) for parts in by_source]

    def predict(self, rows: Floats) -> Floats:
        """The sum of the sources."""
        totals: Floats = np.dot(self.weights, [m.predict(rows).sum(axis=1) for m in self.members])
        return totals
