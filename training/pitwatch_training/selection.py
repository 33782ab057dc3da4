"""Choose among learners by their predictions of rows that they never saw."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from pitwatch.models.bundle import Floats
from pitwatch_training.folds import Labels
from pitwatch_training.scores import beats

_RESAMPLES = 50
_LEAST_WEIGHT = 0.05
_PRIOR_ROWS = 20  # the favourites' head start, as if this many more rows had spoken for them


class Variant(NamedTuple):
    name: str
    augmented: bool = False

    def __str__(self) -> str:
        return f"{self.name} + GAN" if self.augmented else self.name


def choose(
    predictions: Mapping[Variant, Floats],
    measured: Floats,
    groups: Labels,
    favourites: Collection[str],
) -> dict[Variant, float]:
    """Weights that add up to 1. The GAN stays only where it wins by more than chance would."""
    finalists = {variant.name: variant for variant in predictions if not variant.augmented}
    for variant in predictions:
        plain = finalists.setdefault(variant.name, variant)
        if beats(predictions[variant], predictions[plain], measured, groups, chance=0.01):
            finalists[variant.name] = variant
    misses = np.column_stack([predictions[variant] - measured for variant in finalists.values()])
    favoured = np.array([name in favourites for name in finalists], float)
    weights = blend_weights(misses, favoured / max(favoured.sum(), 1))
    return {v: float(w) for v, w in zip(finalists.values(), weights, strict=True) if w}


def blend_weights(misses: Floats, prior: Floats) -> Floats:
    """Least-squares weights, drawn towards `prior` and averaged over resamples of the rows.

    On a few dozen rows, whichever learner looks best has mostly been lucky.
    """
    rows, learners = misses.shape
    random = np.random.default_rng(0)
    misses = misses / (np.sqrt(np.mean(misses**2, axis=0)).min() or 1)
    departures = np.sqrt(_PRIOR_ROWS / rows) * (np.eye(learners) - prior[:, None])
    weights = np.zeros(learners)
    for _ in range(_RESAMPLES):
        emphasis = np.sqrt(random.dirichlet(np.ones(rows)))[:, None]
        # The last equation holds the weights' sum away from zero; their ratios are then exact.
        system = np.vstack([misses * emphasis, departures, np.ones(learners)])
        found, _ = nnls(system, np.append(np.zeros(rows + learners), 1))
        weights += found / found.sum() / _RESAMPLES
    weights[weights < min(_LEAST_WEIGHT, weights.max())] = 0
    weights /= weights.sum()
    return weights
