"""Support vector regression with an RBF kernel: plain, tuned by PSO, and tuned by a GA."""

import warnings
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVR

from pitwatch.models.bundle import Floats
from pitwatch_training.folds import Labels, splits
from pitwatch_training.graph import Tensor, Values
from pitwatch_training.learners.base import Learner, squared_distances
from pitwatch_training.optimisers import (
    Fitness,
    GeneticAlgorithm,
    Optimiser,
    ParticleSwarm,
    on_grid,
    remembered,
)

USUAL_EPSILON = 0.01  # of the target's range
# libsvm creeps towards its tolerance when C is large, long after the held-out error has settled.
_SEARCH_STEPS_A_ROW = 10


class _Svr(Learner):
    most_rows = 5000

    def _train(self, rows: Floats, target: Floats) -> None:
        self.machine_ = SVR(**self.findings_.settings).fit(rows, target)

    def _forward(self, rows: Values) -> Values:
        machine = self.machine_
        if not len(machine.support_):  # every row lies within epsilon of a constant
            return rows @ np.zeros((self.n_features_in_, 1)) + machine.intercept_
        if not isinstance(rows, Tensor):
            return machine.predict(rows)[:, None]
        # ONNX's own SVMRegressor works in float32, which loses digits when C is large.
        kernel = np.exp(-machine.gamma * squared_distances(rows, machine.support_vectors_))
        return kernel @ machine.dual_coef_.T + machine.intercept_


class PlainSvr(_Svr):
    def __init__(self, C: float = 1.0, gamma: float = 0.25, random_state: int = 0) -> None:
        super().__init__(random_state)
        self.C = C
        self.gamma = gamma

    def _search(self, *_: object) -> None:
        self.findings_.settings = {"C": self.C, "gamma": self.gamma, "epsilon": USUAL_EPSILON}


class _TunedSvr(_Svr):
    """Searches the logarithm of each setting, on a grid of `step` decades."""

    most_search_rows = 400
    optimiser: ClassVar[Optimiser]
    ranges: ClassVar[dict[str, tuple[float, float]]]
    folds: ClassVar[int]
    step: ClassVar[float]

    def _search(self, rows: Floats, target: Floats, groups: Labels, random: Generator) -> None:
        fitness = self._fitness(rows, target, splits(groups, self.folds, random))
        low, high = np.log10(list(self.ranges.values())).T
        found = self.optimiser.minimise(fitness, low, high, random)
        self.findings_.settings = self._settings(on_grid(found.best, self.step))
        self.findings_.curves[f"{self.folds}-fold MSE (scaled target)"] = found.curve

    def _settings(self, logarithms: Floats) -> dict[str, float]:
        return {"epsilon": USUAL_EPSILON} | dict(zip(self.ranges, 10**logarithms, strict=True))

    def _fitness(self, rows: Floats, target: Floats, folds: list[tuple[Labels, Labels]]) -> Fitness:
        distances = squared_distances(rows, rows)

        def errors(population: Floats) -> Floats:
            candidates = [self._settings(point) for point in population]
            widths = np.array([settings.pop("gamma") for settings in candidates])
            squares = np.zeros(len(population))
            for gamma in np.unique(widths):
                kernel = np.exp(-gamma * distances)
                for train, held in folds:
                    within, across = kernel[np.ix_(train, train)], kernel[np.ix_(held, train)]
                    for index in np.flatnonzero(widths == gamma):
                        machine = _fit_quickly(within, target[train], candidates[index])
                        estimate = across[:, machine.support_] @ machine.dual_coef_[0]
                        squares[index] += np.sum(
                            (estimate + machine.intercept_ - target[held]) ** 2
                        )
            return squares / len(target)

        return remembered(errors, self.step)


def _fit_quickly(kernel: Floats, target: Floats, settings: dict[str, float]) -> Any:
    steps = _SEARCH_STEPS_A_ROW * len(target)
    with (
        config_context(assume_finite=True, skip_parameter_validation=True),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        return SVR(kernel="precomputed", max_iter=steps, **settings).fit(kernel, target)


class PsoSvr(_TunedSvr):
    optimiser = ParticleSwarm(population=20, generations=100, own_pull=1.5, swarm_pull=1.7)
    ranges: ClassVar = {"C": (0.1, 100.0), "gamma": (0.01, 100.0)}
    folds = 5
    step = 0.1


class GaSvm(_TunedSvr):
    optimiser = GeneticAlgorithm(80, generations=20, crossover=0.9, mutation=0.1, inversion=0.2)
    ranges: ClassVar = {"C": (0.1, 100.0), "epsilon": (0.001, 0.1), "gamma": (0.01, 100.0)}
    folds = 3
    step = 0.25
