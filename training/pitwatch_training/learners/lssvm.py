"""The subsidence paper's least-squares SVM, with its forest ranking and its two baselines."""

from typing import ClassVar

import numpy as np
from numpy.random import Generator
from scipy.linalg import cho_factor, cho_solve, lapack
from sklearn.ensemble import RandomForestRegressor

from pitwatch.models.bundle import Floats
from pitwatch_training.folds import Labels
from pitwatch_training.graph import Values
from pitwatch_training.learners.base import Learner, squared_distances
from pitwatch_training.optimisers import (
    Fitness,
    GreyWolves,
    Optimiser,
    ParticleSwarm,
    on_grid,
    remembered,
)
from pitwatch_training.scores import errors_when_swapped

_STEP = 0.05  # decades


class GwoLssvm(Learner):
    """On all inputs. The fitness is the leave-one-out RMSE, in closed form."""

    most_rows = 5000
    most_search_rows = 400
    optimiser: ClassVar[Optimiser] = GreyWolves(population=20, generations=50)

    def _select(self, rows: Floats, target: Floats, random: Generator) -> Labels:
        return np.arange(rows.shape[1])

    def _search(self, rows: Floats, target: Floats, groups: Labels, random: Generator) -> None:
        self.kept_ = self._select(rows, target, random)
        fitness = self._fitness(rows[:, self.kept_], target)
        found = self.optimiser.minimise(fitness, [-3, -3], [3, 1], random)
        self.c_, self.sigma_ = 10 ** on_grid(found.best, _STEP)
        self.findings_.settings |= {"c": self.c_, "sigma": self.sigma_}
        self.findings_.curves["leave-one-out RMSE (scaled target)"] = found.curve

    def _fitness(self, rows: Floats, target: Floats) -> Fitness:
        distances = squared_distances(rows, rows)
        np.fill_diagonal(distances, 0)

        def errors(population: Floats) -> Floats:
            residuals = [
                leave_one_out_residuals(rbf(distances, sigma), target, c)
                for c, sigma in 10**population
            ]
            rmse: Floats = np.sqrt(np.mean(np.square(residuals), axis=1))
            return rmse

        return remembered(errors, _STEP)

    def _train(self, rows: Floats, target: Floats) -> None:
        self.centres_ = rows[:, self.kept_]
        kernel = rbf(squared_distances(self.centres_, self.centres_), self.sigma_)
        self.weights_, self.bias_ = solve_lssvm(kernel, target, self.c_)

    def _forward(self, rows: Values) -> Values:
        kernel = rbf(squared_distances(rows[:, self.kept_], self.centres_), self.sigma_)
        return kernel @ self.weights_[:, None] + self.bias_


class PsoLssvm(GwoLssvm):
    optimiser = ParticleSwarm(population=20, generations=50, own_pull=2, swarm_pull=2, inertia=0.9)


class RfGwoLssvm(GwoLssvm):
    """Drops the inputs whose importance is within two standard errors of none."""

    def _select(self, rows: Floats, target: Floats, random: Generator) -> Labels:
        rises = _out_of_bag_rises(rows, target, random)
        importance = rises.mean(axis=0)
        kept = importance > 2 * rises.std(axis=0) / np.sqrt(len(rises))
        kept[importance.argmax()] = True
        self.findings_.by_input = {"out-of-bag importance": importance, "kept": kept}
        return np.flatnonzero(kept)


def rbf(distances: Values, sigma: float) -> Values:
    # Held above exp(-100): products of numbers near underflow are very slow.
    return np.exp(np.maximum(distances * (-0.5 / sigma**2), -100.0))


def solve_lssvm(kernel: Floats, target: Floats, c: float) -> tuple[Floats, float]:
    """The weights and bias of [[0, 1ᵀ], [1, K + I/c]] · [bias, weights] = [0, target]."""
    factor = cho_factor(kernel + np.eye(len(target)) / c)
    for_ones, for_target = cho_solve(factor, np.column_stack([np.ones_like(target), target])).T
    bias = for_target.sum() / for_ones.sum()
    return for_target - bias * for_ones, bias


def leave_one_out_residuals(kernel: Floats, target: Floats, c: float) -> Floats:
    """Each weight over its diagonal entry of the system's inverse."""
    lower, _ = lapack.dpotrf(kernel + np.eye(len(target)) / c, lower=True)
    root, _ = lapack.dtrtri(lower, lower=True)  # the inverse is rootᵀ · root
    for_ones, for_target = root.sum(axis=1) @ root, (root @ target) @ root
    weights = for_target - for_ones * for_target.sum() / for_ones.sum()
    diagonal = np.einsum("ij,ij->j", root, root) - for_ones**2 / for_ones.sum()
    residuals: Floats = weights / diagonal
    return residuals


def _out_of_bag_rises(rows: Floats, target: Floats, random: Generator) -> Floats:
    """For each tree and input: the rise in MSE on the tree's unseen rows when it is shuffled."""
    forest = RandomForestRegressor(200, max_features=1 / 3, random_state=random.integers(2**31))
    forest.fit(rows, target)
    rises = []
    for tree, seen in zip(forest.estimators_, forest.estimators_samples_, strict=True):
        unseen = np.setdiff1d(np.arange(len(rows)), seen)
        if len(unseen):
            shuffled = rows[random.permutation(unseen)]
            errors = errors_when_swapped(tree.predict, rows[unseen], target[unseen], shuffled)
            rises.append(errors[:-1] - errors[-1])
    return np.array(rises)
