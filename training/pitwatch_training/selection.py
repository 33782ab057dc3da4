"""Choose among learners by their predictions of rows that they never saw."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from pitwatch.models.bundle import Floats
from pitwatch_training.folds import Labels
from pitwatch_training.scores import advantage

_RESAMPLES = 50
_LEAST_WEIGHT = 0.05


class Variant(NamedTuple):
    name: str
    augmented: bool = False

    def __str__(self) -> str:
        return f"{self.name} + GAN" if self.augmented else self.name


def choose(
    predictions: Mapping[Variant, Floats], measured: Floats, groups: Labels
) -> dict[Variant, float]:
    """Weights that add up to 1. The GAN stays only where it wins by more than chance would."""
    finalists = {variant.name: variant for variant in predictions if not variant.augmented}
    for variant in predictions:
        plain = finalists.setdefault(variant.name, variant)
        if advantage(predictions[variant], predictions[plain], measured, groups) > 2:
            finalists[variant.name] = variant
    misses = np.column_stack([predictions[variant] - measured for variant in finalists.values()])
    weights = blend_weights(misses)
    return {v: float(w) for v, w in zip(finalists.values(), weights, strict=True) if w}


def blend_weights(misses: Floats) -> Floats:
    """Least-squares weights, averaged over resamples so that no single row decides them."""
    random = np.random.default_rng(0)
    misses = misses / (np.sqrt(np.mean(misses**2, axis=0)).min() or 1)
    weights = np.zeros(misses.shape[1])
    for _ in range(_RESAMPLES):
        emphasis = np.sqrt(random.dirichlet(np.ones(len(misses))))[:, None]
        # The last equation holds the weights' sum away from zero; their ratios are then exact.
        system = np.vstack([misses * emphasis, np.ones(len(weights))])
        found, _ = nnls(system, np.append(np.zeros(len(misses)), 1))
        weights += found / found.sum() / _RESAMPLES
    weights[weights < min(_LEAST_WEIGHT, weights.max())] = 0
    return weights / weights.sum()
