import numpy as np
import pytest

from pitwatch_training.optimisers import (
    AnnealedSwarm,
    GeneticAlgorithm,
    GreyWolves,
    ParticleSwarm,
    remembered,
)

OPTIMISERS = [
    GeneticAlgorithm(60, 60, inversion=0.2),
    ParticleSwarm(40, 100),
    AnnealedSwarm(40, 100),
    GreyWolves(40, 100),
]
OPTIMUM = np.array([1.3, -2.1])  # off centre, where no optimiser's bias can find it by luck


def sphere(x):
    return np.sum(x**2, axis=1)


def rastrigin(x):
    return np.sum(x**2 + 10 - 10 * np.cos(2 * np.pi * x), axis=1)


def ackley(x):
    bowl = np.exp(-0.2 * np.sqrt(np.mean(x**2, axis=1)))
    return 20 + np.e - 20 * bowl - np.exp(np.mean(np.cos(2 * np.pi * x), axis=1))


def booth(x):
    return (x[:, 0] + 2 * x[:, 1]) ** 2 + (2 * x[:, 0] + x[:, 1]) ** 2


def search(optimiser, fitness, seed=0):
    return optimiser.minimise(fitness, [-5, -5], [5, 5], np.random.default_rng(seed))


@pytest.mark.parametrize("optimiser", OPTIMISERS, ids=lambda each: type(each).__name__)
class TestEveryOptimiser:
    @pytest.mark.parametrize("function", [sphere, booth, ackley, rastrigin])
    def test_finds_a_known_optimum(self, optimiser, function):
        found = search(optimiser, lambda x: function(x - OPTIMUM))
        assert found.best == pytest.approx(OPTIMUM, abs=0.05)

    def test_reaches_an_optimum_on_the_bound_and_never_passes_it(self, optimiser):
        def slope(x):
            assert x.shape == (optimiser.population, 2)
            assert (np.abs(x) <= 5).all()
            return x.sum(axis=1)

        assert search(optimiser, slope).best == pytest.approx([-5, -5], abs=0.01)

    def test_is_repeatable_and_its_curve_only_falls(self, optimiser):
        first, again, other = (search(optimiser, rastrigin, seed) for seed in (1, 1, 2))
        assert first.curve.tolist() == again.curve.tolist() != other.curve.tolist()
        assert len(first.curve) == optimiser.generations
        assert (np.diff(first.curve) <= 0).all()
        assert first.curve[-1] == first.cost == rastrigin(first.best[None])[0]


def test_inversion_alone_brings_new_candidates():
    start = np.tile([1.0, 2.0, 3.0], (10, 1))
    for inversion, lowest in ((0.0, 1), (1.0, -1)):
        found = GeneticAlgorithm(10, 5, crossover=0, mutation=0, inversion=inversion).minimise(
            lambda x: 2 - x[:, 0], [0] * 3, [4] * 3, np.random.default_rng(0), start
        )
        assert found.cost == lowest


def test_each_grid_point_is_scored_once():
    asked = []
    fitness = remembered(lambda x: asked.extend(x.tolist()) or sphere(x), step=0.5)
    assert fitness(np.array([[0.9], [1.1], [2.0]])).tolist() == [1, 1, 4]
    assert fitness(np.array([[2.1], [3.0]])).tolist() == [4, 9]
    assert asked == [[1], [2], [3]]
