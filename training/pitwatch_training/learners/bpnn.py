"""The goaf paper's GA-BPNN: one GA for the hidden layer's size, one for its first weights."""

from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from pitwatch.models.bundle import Floats
from pitwatch_training.folds import Labels, splits
from pitwatch_training.graph import Values
from pitwatch_training.learners.base import Learner, Scale, sigmoid
from pitwatch_training.optimisers import Fitness, GeneticAlgorithm, remembered

FEWEST_NODES, MOST_NODES = 5, 50
WEIGHT_BOUND = 10.0
RATE, MOMENTUM, BATCH = 0.1, 0.5, 32
TRIAL_STEPS, TRAINING_STEPS = 600, 20_000
SIZE_SEARCH = GeneticAlgorithm(population=35, generations=10, crossover=0.82, mutation=0.25)
WEIGHT_SEARCH = GeneticAlgorithm(population=80, generations=30, crossover=0.96, mutation=0.05)


class Networks(NamedTuple):
    """A stack of networks, run and trained as one array. Rows end in a 1, for the bias."""

    hidden: NDArray[np.floating]  # network, input, node
    output: NDArray[np.floating]  # network, node, 1
    bias: NDArray[np.floating]  # network, 1, 1

    @classmethod
    def from_genes(cls, genes: NDArray[np.floating], width: int) -> Self:
        nodes = (genes.shape[1] - 1) // (width + 1)
        hidden, output, bias = np.split(genes, [width * nodes, -1], axis=1)
        return cls(hidden.reshape(-1, width, nodes), output[:, :, None], bias[:, :, None])

    def errors(self, rows: Floats, target: Floats) -> Floats:
        """Each network's MSE."""
        estimates = sigmoid(rows.astype(self.hidden.dtype) @ self.hidden) @ self.output + self.bias
        mse: Floats = np.mean((estimates[:, :, 0] - target) ** 2, axis=1)
        return mse

    def trained(self, rows: Floats, target: Floats, steps: int, seed: int) -> Self:
        """Back-propagation with momentum. A node whose output weight is zero stays unused."""
        weights = [layer.astype(np.float32) for layer in self]
        hidden, output, bias = weights
        used = (output != 0).astype(np.float32)
        velocities = [np.zeros_like(layer) for layer in weights]
        batches = np.random.default_rng(seed).integers(len(rows), size=(steps, BATCH))
        inputs, wanted = rows.astype(np.float32), target.astype(np.float32)[:, None]
        for batch in batches:
            seen = inputs[batch]
            active = sigmoid(seen @ hidden)
            miss = (active @ output + bias - wanted[batch]) * (RATE / BATCH)
            changes = (
                seen.T @ (miss * (active - active * active)) * output.mT,
                active.mT @ miss * used,
                miss.sum(axis=1, keepdims=True),
            )
            for layer, velocity, change in zip(weights, velocities, changes, strict=True):
                velocity *= MOMENTUM
                velocity -= change
                layer += velocity
        return type(self)(*weights)


class GaBpnn(Learner):
    most_search_rows = 400

    def _scales(self, rows: Floats, target: Floats) -> tuple[Scale, Scale]:
        return Scale.standard(rows), Scale.min_max(target)

    def _search(self, rows: Floats, target: Floats, groups: Labels, random: Generator) -> None:
        rows = _with_ones(rows)
        fitness = self._size_fitness(rows, target, *splits(groups, 4, random)[0])
        size = SIZE_SEARCH.minimise(fitness, [FEWEST_NODES], [MOST_NODES], random)
        nodes = round(size.best[0])
        bound = np.full(nodes * (rows.shape[1] + 1) + 1, WEIGHT_BOUND)
        # Weights drawn evenly from ±10 saturate every node, so candidates begin at all magnitudes.
        magnitudes = np.geomspace(0.1, WEIGHT_BOUND, WEIGHT_SEARCH.population)[:, None]
        start = magnitudes * random.uniform(-1, 1, (len(magnitudes), len(bound)))
        first = WEIGHT_SEARCH.minimise(
            self._weight_fitness(rows, target), -bound, bound, random, start
        )
        self.first_weights_ = Networks.from_genes(first.best[None], rows.shape[1])
        self.findings_.settings["hidden nodes"] = nodes
        self.findings_.curves["size search: held-out MSE (scaled target)"] = size.curve
        self.findings_.curves["weight search: MSE (scaled target)"] = first.curve

    def _size_fitness(self, rows: Floats, target: Floats, train: Labels, held: Labels) -> Fitness:
        def errors(sizes: Floats) -> Floats:
            networks = self._trial_networks(sizes[:, 0], rows.shape[1])
            trained = networks.trained(rows[train], target[train], TRIAL_STEPS, self.random_state)
            return trained.errors(rows[held], target[held])

        return remembered(errors, step=1)

    def _trial_networks(self, sizes: Floats, width: int) -> Networks:
        """The first nodes of one random network, so that only the size differs between trials."""
        random = np.random.default_rng(self.random_state)
        nodes = int(sizes.max())
        hidden = random.uniform(-1, 1, (width, MOST_NODES))[:, :nodes]
        output = random.uniform(-0.1, 0.1, MOST_NODES)[:nodes] * (np.arange(nodes) < sizes[:, None])
        stacked = np.repeat(hidden[None], len(sizes), axis=0)
        return Networks(stacked, output[:, :, None], np.zeros((len(sizes), 1, 1)))

    def _weight_fitness(self, rows: Floats, target: Floats) -> Fitness:
        def errors(genes: Floats) -> Floats:
            networks = Networks.from_genes(genes.astype(np.float32), rows.shape[1])
            return networks.errors(rows, target)

        return errors

    def _train(self, rows: Floats, target: Floats) -> None:
        self.network_ = self.first_weights_.trained(
            _with_ones(rows), target, TRAINING_STEPS, self.random_state
        )

    def _forward(self, rows: Values) -> Values:
        hidden, output, bias = (layer[0].astype(np.float64) for layer in self.network_)
        return sigmoid(rows @ hidden[:-1] + hidden[-1]) @ output + bias


def _with_ones(rows: Floats) -> Floats:
    return np.column_stack([rows, np.ones(len(rows))])
