"""Tree models: the goaf paper's forest, the support paper's LR-GBRT, and those that `auto` adds."""

import warnings
from typing import Any

import numpy as np
from numpy.random import Generator
from sklearn import ensemble
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LassoCV, RidgeCV
from sklearn.tree import DecisionTreeRegressor

from pitwatch.models.bundle import Floats
from pitwatch_training.folds import Labels, splits
from pitwatch_training.graph import Tensor, Values
from pitwatch_training.learners.base import Learner, Scale
from pitwatch_training.learners.linear import RIDGE_PENALTIES


class _Trees(Learner):
    def _scales(self, rows: Floats, target: Floats) -> tuple[Scale, Scale]:
        # Any rounding would move rows across splits. A power of two is exact, and lifts a column
        # of tiny values above the 1e-7 within which scikit-learn sees no difference.
        size = np.exp2(np.log2(Scale.min_max(rows).size).round())
        return Scale(np.zeros_like(size), size), Scale.standard(target)

    def _search(self, rows: Floats, target: Floats, groups: Labels, random: Generator) -> None:
        self.kept_ = np.arange(rows.shape[1])

    def _ensemble(self, rows: int) -> Any:
        raise NotImplementedError

    def _train(self, rows: Floats, target: Floats) -> None:
        self.trees_ = self._ensemble(len(rows)).set_params(random_state=self.random_state)
        self.trees_.fit(rows[:, self.kept_], target)

    def _forward(self, rows: Values) -> Values:
        kept = rows[:, self.kept_]
        if isinstance(kept, Tensor):
            return kept.through_trees(self.trees_, len(self.kept_))
        return self.trees_.predict(kept)[:, None]


class SingleTree(_Trees):
    def _ensemble(self, rows: int) -> Any:
        return DecisionTreeRegressor(max_depth=3)


class RandomForest(_Trees):
    def _ensemble(self, rows: int) -> Any:
        return ensemble.RandomForestRegressor(n_estimators=100, max_depth=5)


class ExtraTrees(_Trees):
    def _ensemble(self, rows: int) -> Any:
        # The limit on leaves keeps a bundle from a large table under about 10 MB.
        return ensemble.ExtraTreesRegressor(n_estimators=100, max_features=0.8, max_leaf_nodes=1000)


class Boosting(_Trees):
    """Stochastic gradient boosting; on histograms once the table is large."""

    def _ensemble(self, rows: int) -> Any:
        if rows > 2000:
            return ensemble.HistGradientBoostingRegressor(
                max_iter=1000, learning_rate=0.06, max_features=0.5, early_stopping=True
            )
        return ensemble.GradientBoostingRegressor(
            n_estimators=int(np.clip(1.5 * rows, 150, 1200)),
            learning_rate=0.05,
            max_depth=4,
            min_samples_leaf=3,
            subsample=0.7,
            max_features=0.5,
        )

    def _train(self, rows: Floats, target: Floats) -> None:
        super()._train(rows, target)
        # ONNX keeps thresholds in float32, and skl2onnx rounds a histogram's to the nearest, which
        # sends a value just above a split to the wrong side. Rounding down never does.
        for (tree,) in getattr(self.trees_, "_predictors", ()):
            exact = tree.nodes["num_threshold"]
            single = exact.astype(np.float32)
            exact[:] = np.where(single > exact, np.nextafter(single, -np.inf), single)


class LrGbrt(_Trees):
    """Selection by paired L1 and L2 regressions, then boosted trees of depth 3."""

    most_rows = 5000

    def _search(self, rows: Floats, target: Floats, groups: Labels, random: Generator) -> None:
        rows, target = Scale.min_max(rows).apply(rows), Scale.min_max(target).apply(target)
        sparse, dense = self._paired_weights(rows, target, splits(groups, 5, random))
        shared = share_weights(sparse, dense)
        self.kept_ = np.flatnonzero(shared) if shared.any() else np.arange(rows.shape[1])
        self.findings_.by_input = {"L1 weight": sparse, "L2 weight": dense, "shared weight": shared}
        self.findings_.settings["inputs kept"] = len(self.kept_)

    def _paired_weights(
        self, rows: Floats, target: Floats, folds: list[tuple[Labels, Labels]]
    ) -> tuple[Floats, Floats]:
        with warnings.catch_warnings():
            # With more inputs than rows the weakest penalties never settle, and are never chosen.
            warnings.simplefilter("ignore", ConvergenceWarning)
            sparse = LassoCV(cv=folds).fit(rows, target).coef_
        return sparse, RidgeCV(RIDGE_PENALTIES).fit(rows, target).coef_

    def _ensemble(self, rows: int) -> Any:
        return ensemble.GradientBoostingRegressor(n_estimators=300, learning_rate=0.05, max_depth=3)


def share_weights(sparse: Floats, dense: Floats, within: float = 0.5) -> Floats:
    """Each input that L1 keeps shares its weight with the zeroed ones of a like L2 weight."""
    shared = np.zeros_like(sparse)
    for kept in np.flatnonzero(sparse):
        group = (sparse == 0) & (np.abs(dense - dense[kept]) < within)
        group[kept] = True
        shared[group] += sparse[kept] / group.sum()
    return shared
