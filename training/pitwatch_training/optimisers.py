"""GA, PSO, SAPSO and GWO behind one interface.

Each minimises a fitness that takes a whole population at once: one row a candidate in, one cost a
candidate out. The GA is pymoo's. The swarms are here because pymoo has neither SAPSO nor GWO, and
its particles never rest on a bound, which is where the shaft-air paper found its best gamma.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.core.problem import Problem
from pymoo.operators.crossover.sbx import SBX
from pymoo.operators.mutation.inversion import InversionMutation
from pymoo.operators.mutation.pm import PM

from pitwatch.models.bundle import Floats

Fitness = Callable[[Floats], Floats]
_SPEED_LIMIT = 0.2  # of each range, a generation


class Found(NamedTuple):
    best: Floats
    cost: float
    curve: Floats
    """The lowest cost so far, after each generation."""


@dataclass(frozen=True)
class Optimiser(ABC):
    population: int
    generations: int

    def minimise(
        self,
        fitness: Fitness,
        low: ArrayLike,
        high: ArrayLike,
        random: Generator,
        start: Floats | None = None,
    ) -> Found:
        """Search between `low` and `high`, from `start` or else a uniform first population."""
        origin = np.asarray(low, float)
        span = np.asarray(high, float) - origin
        first = random.random((self.population, len(span)))
        if start is not None:
            first = (start - origin) / span

        def cost_of(positions: Floats) -> Floats:
            return fitness(origin + positions * span)

        best, lowest, curve = first[0], np.inf, []
        for positions, costs in islice(self._evolve(cost_of, first, random), self.generations):
            leader = np.argmin(costs)
            if costs[leader] < lowest:
                best, lowest = positions[leader].copy(), float(costs[leader])
            curve.append(lowest)
        return Found(origin + best * span, lowest, np.array(curve))

    @abstractmethod
    def _evolve(
        self, cost_of: Fitness, positions: Floats, random: Generator
    ) -> Iterator[tuple[Floats, Floats]]:
        """Each generation's positions in the unit cube, with their costs."""


class _MutationThenInversion(PM):  # type: ignore[misc]
    def __init__(self, mutation: float, inversion: float) -> None:
        super().__init__(prob=1.0, prob_var=mutation)
        self._inversion = InversionMutation(inversion)

    def do(self, *arguments: Any, **options: Any) -> Any:
        super().do(*arguments, **options)  # both work in place
        return self._inversion.do(*arguments, **options)


@dataclass(frozen=True)
class GeneticAlgorithm(Optimiser):
    """Real-coded and elitist. `mutation` is a chance a gene; the others are a chance a child."""

    crossover: float = 0.9
    mutation: float = 0.1
    inversion: float = 0.0

    def _evolve(
        self, cost_of: Fitness, positions: Floats, random: Generator
    ) -> Iterator[tuple[Floats, Floats]]:
        algorithm = GA(
            pop_size=self.population,
            sampling=positions,
            crossover=SBX(prob=self.crossover),
            mutation=_MutationThenInversion(self.mutation, self.inversion),
            eliminate_duplicates=False,
        )
        algorithm.setup(
            Problem(n_var=positions.shape[1], xl=0.0, xu=1.0),
            termination=("n_gen", self.generations),
            seed=int(random.integers(2**31)),
        )
        while True:
            children = algorithm.ask()
            positions = children.get("X")
            costs = cost_of(positions)
            children.set("F", costs[:, None])
            yield positions, costs
            algorithm.tell(infills=children)


@dataclass(frozen=True)
class ParticleSwarm(Optimiser):
    own_pull: float = 1.5
    swarm_pull: float = 1.7
    inertia: float = 0.729

    def _evolve(
        self, cost_of: Fitness, positions: Floats, random: Generator
    ) -> Iterator[tuple[Floats, Floats]]:
        velocity = random.uniform(-_SPEED_LIMIT, _SPEED_LIMIT, positions.shape)
        costs = cost_of(positions)
        memory, memory_costs = positions.copy(), costs.copy()
        leader, leader_cost = positions[0], np.inf
        for generation in range(self.generations):
            yield positions, costs
            if costs.min() < leader_cost:
                leader, leader_cost = positions[costs.argmin()], costs.min()
            progress = generation / self.generations
            own, social = random.random((2, *positions.shape))
            velocity = np.clip(
                self._inertia(costs, progress) * velocity
                + self.own_pull * own * (memory - positions)
                + self.swarm_pull * social * (leader - positions),
                -_SPEED_LIMIT,
                _SPEED_LIMIT,
            )
            positions = np.clip(positions + velocity, 0, 1)
            costs = cost_of(positions)
            taken = costs < memory_costs + self._tolerance(memory_costs, generation, random)
            memory[taken], memory_costs[taken] = positions[taken], costs[taken]

    def _inertia(self, costs: Floats, progress: float) -> Floats | float:
        return self.inertia

    def _tolerance(self, costs: Floats, generation: int, random: Generator) -> Floats | float:
        """How much worse than its best a position may be, and still replace it."""
        return 0.0


@dataclass(frozen=True)
class AnnealedSwarm(ParticleSwarm):
    """SAPSO: a swarm with Metropolis acceptance, whose inertia follows the spread of its costs."""

    inertia: float = 0.9
    least_inertia: float = 0.4
    cooling: float = 0.9

    def _inertia(self, costs: Floats, progress: float) -> Floats | float:
        # A swarm whose costs no longer vary has gathered too soon, and is spread out again.
        if costs.std() < 1e-3 * abs(costs.mean()) * (1 - progress):
            return self.inertia
        # Good particles search closely, and those worse than the mean travel.
        lag = np.minimum((costs - costs.min()) / max(costs.mean() - costs.min(), 1e-300), 1)
        inertia: Floats = self.least_inertia + (self.inertia - self.least_inertia) * lag[:, None]
        return inertia

    def _tolerance(self, costs: Floats, generation: int, random: Generator) -> Floats | float:
        # Metropolis: a rise of Δ is taken with the chance exp(-Δ / temperature).
        temperature = (np.median(costs) - costs.min()) * self.cooling**generation
        return random.exponential(temperature, len(costs))


@dataclass(frozen=True)
class GreyWolves(Optimiser):
    def _evolve(
        self, cost_of: Fitness, positions: Floats, random: Generator
    ) -> Iterator[tuple[Floats, Floats]]:
        leaders, leader_costs = positions[:0], np.empty(0)
        for generation in range(self.generations):
            costs = cost_of(positions)
            yield positions, costs
            pooled_costs = np.concatenate([leader_costs, costs])
            top = np.argsort(pooled_costs, kind="stable")[:3]
            leaders, leader_costs = np.concatenate([leaders, positions])[top], pooled_costs[top]
            reach = 2 * (1 - generation / self.generations)
            stride, emphasis = random.random((2, len(leaders), *positions.shape))
            # About the middle of the range: GWO's steps grow with the distance from its origin.
            prey, pack = leaders[:, None] - 0.5, positions - 0.5
            aims = prey - reach * (2 * stride - 1) * np.abs(2 * emphasis * prey - pack)
            positions = np.clip(aims.mean(axis=0) + 0.5, 0, 1)


def on_grid(positions: Floats, step: float) -> Floats:
    return np.round(positions / step) * step


def remembered(fitness: Fitness, step: float) -> Fitness:
    """`fitness` at the nearest point of a grid, each of which is scored only once.

    A converging population asks for nearly the same candidate hundreds of times.
    """
    costs: dict[tuple[float, ...], float] = {}

    def look_up(positions: Floats) -> Floats:
        points = [tuple(point) for point in on_grid(positions, step).tolist()]
        if new := sorted(set(points) - costs.keys()):
            costs.update(zip(new, fitness(np.array(new)), strict=True))
        return np.array([costs[point] for point in points])

    return look_up
