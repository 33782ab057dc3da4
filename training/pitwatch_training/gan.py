"""The goaf paper's WGAN-GP.

Honest scoring needs a GAN for every set of training rows. The networks are so small that torch's
overhead is most of a step, so several GANs are trained as one stack, sharing nothing.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import leaky_relu

from pitwatch.models.bundle import Floats
from pitwatch_training.learners.base import Scale
from pitwatch_training.workers import OnProgress

NOISE = 100
GENERATOR_LAYERS, CRITIC_LAYERS = (32, 64, 128), (256, 128)
BATCH = 16
PENALTY = 10.0
GENERATOR_UPDATES = 2  # to each of the critic's
_REACH = 0.9  # real values fill this much of Tanh's range, whose ends it can never attain


class _Spread:
    """Spreads each column over Tanh's range by its quantiles, so that a skewed gas is no spike."""

    def __init__(self, table: Floats) -> None:
        self._knots = []
        for column in table.T:
            values = np.unique(np.quantile(column, np.linspace(0, 1, 11), method="nearest"))
            ranks = np.sign(values[:, None] - column).sum(axis=1)
            places = _REACH * (2 * Scale.min_max(ranks).apply(ranks) - 1)
            # The ends of the range go on at the slope of the first and last steps.
            beyond = np.pad(values, 1, "reflect", reflect_type="odd")
            self._knots.append((beyond, np.pad(places, 1, "reflect", reflect_type="odd")))

    def apply(self, table: Floats) -> Floats:
        columns = zip(table.T, self._knots, strict=True)
        return np.column_stack([np.interp(each, values, at) for each, (values, at) in columns])

    def undo(self, table: Floats) -> Floats:
        columns = zip(table.T, self._knots, strict=True)
        return np.column_stack([np.interp(each, at, values) for each, (values, at) in columns])


class _Stack:
    """Like networks with LeakyReLU between their layers; tensors are (network, row, column)."""

    def __init__(self, count: int, widths: Sequence[int], random: torch.Generator) -> None:
        def drawn(rows: int, inputs: int, outputs: int) -> Tensor:
            # He's scale. From torch's smaller default, the generator collapses on to one row.
            bound = (6 / inputs) ** 0.5
            weights = torch.empty(count, rows, outputs).uniform_(-bound, bound, generator=random)
            return weights.requires_grad_()

        self.layers = [(drawn(a, a, b), drawn(1, a, b)) for a, b in pairwise(widths)]
        self._weights = [weight for layer in self.layers for weight in layer]
        self._averages = [weight.detach().clone() for weight in self._weights]
        self._adam = torch.optim.Adam(self._weights, lr=1e-4, betas=(0.5, 0.999), fused=True)

    def __call__(self, values: Tensor) -> Tensor:
        for weight, bias in self.layers[:-1]:
            values = leaky_relu(torch.baddbmm(bias, values, weight), 0.2)
        weight, bias = self.layers[-1]
        return torch.baddbmm(bias, values, weight)

    def descend(self, losses: Tensor) -> None:
        self._adam.zero_grad()
        losses.sum().backward(inputs=self._weights)  # type: ignore[no-untyped-call]
        self._adam.step()

    def note_weights(self, share: float) -> None:
        for average, weight in zip(self._averages, self._weights, strict=True):
            average.lerp_(weight.detach(), share)

    def settle(self) -> None:
        """The weights circle the solution without reaching it; their average lies nearer."""
        for average, weight in zip(self._averages, self._weights, strict=True):
            weight.detach().copy_(average)


def generate(
    tables: Sequence[Floats], count: int, steps: int, seed: int, on_progress: OnProgress
) -> list[tuple[Floats, Floats]]:
    """For each table: `count` rows from a GAN of its own, and its Wasserstein distance by step."""
    torch.set_num_threads(1)
    random = torch.Generator().manual_seed(seed)
    spreads = [_Spread(table) for table in tables]
    scaled = [spread.apply(table) for spread, table in zip(spreads, tables, strict=True)]
    pool = torch.tensor(np.vstack(scaled), dtype=torch.float32)
    sizes = torch.tensor([len(table) for table in tables])[:, None]
    starts = sizes.cumsum(0) - sizes
    gans, width = len(tables), pool.shape[1]
    generator = _Stack(gans, (NOISE, *GENERATOR_LAYERS, width), random)
    critic = _Stack(gans, (width, *CRITIC_LAYERS, 1), random)

    def invent(rows: int) -> Tensor:
        return torch.tanh(generator(torch.randn(gans, rows, NOISE, generator=random)))

    distances = np.empty((steps, gans))
    settling = steps * 4 // 5
    for step in range(steps):
        on_progress("Training the GAN", step, steps)
        real = pool[starts + torch.randint(2**40, (gans, BATCH), generator=random) % sizes]
        with torch.no_grad():
            fake = invent(BATCH)
        between = torch.lerp(real, fake, torch.rand(gans, BATCH, 1, generator=random))
        between.requires_grad_()
        (slope,) = torch.autograd.grad(critic(between).sum(), between, create_graph=True)
        of_real, of_fake = critic(torch.cat([real, fake], dim=1)).chunk(2, dim=1)
        distance = (of_real - of_fake).mean(dim=(1, 2))
        # Only slopes above 1 are penalised. A critic held at exactly 1 cannot pass through flat
        # to change its mind, and drives the generator into a corner.
        excess = (slope.norm(dim=2) - 1).relu()
        critic.descend(PENALTY * (excess**2).mean(dim=1) - distance)
        distances[step] = distance.detach().numpy()
        for _ in range(GENERATOR_UPDATES):
            generator.descend(-critic(invent(BATCH)).mean(dim=1))
        if step >= settling:
            generator.note_weights(share=1 / (step - settling + 1))
    generator.settle()
    with torch.no_grad():
        invented = invent(count).double().numpy()
    return [
        (spread.undo(rows), curve)
        for spread, rows, curve in zip(spreads, invented, distances.T, strict=True)
    ]
