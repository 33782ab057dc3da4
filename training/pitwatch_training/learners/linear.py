"""Straight lines: the baselines that a model has to beat, and ridge regression."""

from typing import Any

import numpy as np
from sklearn import linear_model

from pitwatch.models.bundle import Floats
from pitwatch_training.graph import Values
from pitwatch_training.learners.base import Learner, Scale

RIDGE_PENALTIES = np.logspace(-4, 4, 33)


class StraightLine(Learner):
    """Multiple linear regression."""

    def _scales(self, rows: Floats, target: Floats) -> tuple[Scale, Scale]:
        return Scale.standard(rows), Scale.standard(target)

    def _regression(self) -> Any:
        return linear_model.LinearRegression()

    def _train(self, rows: Floats, target: Floats) -> None:
        self.line_ = self._regression().fit(rows, target)

    def _forward(self, rows: Values) -> Values:
        return rows @ self.line_.coef_[:, None] + self.line_.intercept_


class Ridge(StraightLine):
    """The penalty is chosen by closed-form leave-one-out."""

    def _search(self, rows: Floats, target: Floats, *_: object) -> None:
        self.penalty_ = linear_model.RidgeCV(RIDGE_PENALTIES).fit(rows, target).alpha_
        self.findings_.settings["penalty"] = self.penalty_

    def _regression(self) -> Any:
        return linear_model.Ridge(self.penalty_)


class ElasticNetLine(StraightLine):
    def _regression(self) -> Any:
        return linear_model.ElasticNet(alpha=0.05, max_iter=10_000)


class Mean(Learner):
    def _train(self, rows: Floats, target: Floats) -> None:
        self.mean_ = target.mean()

    def _forward(self, rows: Values) -> Values:
        return rows @ np.zeros((self.n_features_in_, 1)) + self.mean_
