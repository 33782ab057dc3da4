"""The gas-emission paper's extreme learning machine on principal components."""

import numpy as np
from numpy.random import Generator

from pitwatch.models.bundle import Floats
from pitwatch_training.folds import Labels
from pitwatch_training.graph import Values
from pitwatch_training.learners.base import Learner, Scale, sigmoid
from pitwatch_training.optimisers import AnnealedSwarm, Fitness

VARIANCE_KEPT = 0.8
SWARM = AnnealedSwarm(population=30, generations=80)
_SIZES = (1, 2, 3, 4, 6, 8, 11, 15, 20, 30)
_TRIALS_A_SIZE = 10


class PlainElm(Learner):
    """Random input weights. The hidden layer's size is chosen by trial, on leave-one-out MSE."""

    most_search_rows = 500

    def _scales(self, rows: Floats, target: Floats) -> tuple[Scale, Scale]:
        return Scale.standard(rows), Scale.standard(target)

    def _search(self, rows: Floats, target: Floats, groups: Labels, random: Generator) -> None:
        self.projection_ = self._principal_components(rows)
        components = rows @ self.projection_
        fitness = self._fitness(components, target)
        width = components.shape[1] + 1
        trials = {
            nodes: np.median(fitness(random.uniform(-1, 1, (_TRIALS_A_SIZE, width * nodes))))
            for nodes in _SIZES
            if nodes <= len(rows) / 2
        }
        nodes = min(trials, key=trials.__getitem__)
        self.hidden_ = self._input_weights(fitness, width * nodes, random).reshape(width, nodes)
        self.findings_.settings["hidden nodes"] = nodes

    def _principal_components(self, rows: Floats) -> Floats:
        """The projection on to the components whose share of the variance is nearest to 80 %."""
        variances, axes = np.linalg.eigh(rows.T @ rows / len(rows))
        variances, axes = np.maximum(variances[::-1], 1e-12), axes[:, ::-1]
        shares = np.cumsum(variances) / variances.sum()
        count = int(np.abs(shares - VARIANCE_KEPT).argmin()) + 1
        loadings = varimax(axes[:, :count] * np.sqrt(variances[:count]))
        self.findings_.settings |= {"components": count, "variance kept": shares[count - 1]}
        self.findings_.by_input = {
            f"PCA loading {number}": loading for number, loading in enumerate(loadings.T, 1)
        }
        projection: Floats = axes[:, :count] / np.sqrt(variances[0])
        return projection

    def _input_weights(self, fitness: Fitness, count: int, random: Generator) -> Floats:
        return random.uniform(-1, 1, count)

    def _fitness(self, components: Floats, target: Floats) -> Fitness:
        def errors(population: Floats) -> Floats:
            weights = population.reshape(len(population), components.shape[1] + 1, -1)
            active = sigmoid(components @ weights[:, :-1] + weights[:, -1:])
            design = np.concatenate([active, np.ones_like(active[:, :, :1])], axis=2)
            gram = design.mT @ design + 1e-9 * len(target) * np.eye(design.shape[2])
            solver = design @ np.linalg.inv(gram)
            fitted = (solver @ (target @ design)[:, :, None])[:, :, 0]
            leverage = np.einsum("prn,prn->pr", solver, design)
            mse: Floats = np.mean(((target - fitted) / np.maximum(1 - leverage, 1e-9)) ** 2, axis=1)
            return mse

        return errors

    def _activate(self, rows: Values) -> Values:
        return sigmoid(rows @ (self.projection_ @ self.hidden_[:-1]) + self.hidden_[-1])

    def _train(self, rows: Floats, target: Floats) -> None:
        design = np.column_stack([self._activate(rows), np.ones(len(rows))])
        self.output_ = np.linalg.pinv(design, rcond=1e-5) @ target

    def _forward(self, rows: Values) -> Values:
        return self._activate(rows) @ self.output_[:-1, None] + self.output_[-1]


class SapsoElm(PlainElm):
    def _input_weights(self, fitness: Fitness, count: int, random: Generator) -> Floats:
        found = SWARM.minimise(fitness, -np.ones(count), np.ones(count), random)
        self.findings_.curves["leave-one-out MSE (scaled target)"] = found.curve
        return found.best


def varimax(loadings: Floats) -> Floats:
    """Rotate loadings so that each component leans on few inputs, the largest of them positive."""
    rotated = loadings
    for _ in range(100):
        pull = rotated**3 - rotated * np.mean(rotated**2, axis=0)
        left, _, right = np.linalg.svd(loadings.T @ pull)
        rotated, previous = loadings @ left @ right, rotated
        if np.allclose(rotated, previous, atol=1e-6):
            break
    largest = rotated[np.abs(rotated).argmax(axis=0), np.arange(rotated.shape[1])]
    signed: Floats = rotated * np.where(largest < 0, -1, 1)
    return signed
