"""Metrics, comparisons and intervals, all from held-out predictions."""

import math
from collections.abc import Callable

import numpy as np
from scipy import stats
from scipy.optimize import nnls

from pitwatch.models.bundle import Floats
from pitwatch.models.manifest import Interval
from pitwatch_training.folds import Labels

COVERAGE = 0.9
_ROWS_FOR_A_SLOPE = 60


def rmse(predicted: Floats, measured: Floats) -> float:
    return float(np.sqrt(np.mean((predicted - measured) ** 2)))


def metrics(predicted: Floats, measured: Floats) -> dict[str, float | None]:
    """`mape` is in per cent, and None if anything measured is zero."""
    misses = predicted - measured
    mse = float(np.mean(misses**2))
    return {
        "rmse": math.sqrt(mse),
        "mae": float(np.mean(np.abs(misses))),
        "r2": float(1 - mse / measured.var()),
        "mse": mse,
        "mape": float(100 * np.mean(np.abs(misses / measured))) if measured.all() else None,
        "explained_variance": float(1 - misses.var() / measured.var()),
    }


def beats(ours: Floats, theirs: Floats, measured: Floats, groups: Labels, chance: float) -> bool:
    """A lower RMSE, and smaller misses by more than `chance` would give. A group counts once."""
    gains = np.abs(theirs - measured) - np.abs(ours - measured)
    by_group = np.bincount(np.unique(groups, return_inverse=True)[1], gains)
    if len(by_group) < 2 or rmse(ours, measured) >= rmse(theirs, measured):
        return False
    standard_error = by_group.std(ddof=1) / math.sqrt(len(by_group))
    return bool(by_group.mean() > stats.t.isf(chance, len(by_group) - 1) * standard_error)


def errors_when_swapped(
    predict: Callable[[Floats], Floats], rows: Floats, measured: Floats, strangers: Floats
) -> Floats:
    """The MSE with each input in turn taken from `strangers`, and last with none taken."""
    width = rows.shape[1]
    versions = np.repeat(rows[None], width + 1, axis=0)
    versions[np.arange(width), :, np.arange(width)] = strangers.T
    predictions = predict(versions.reshape(-1, width)).reshape(width + 1, -1)
    errors: Floats = np.mean((predictions - measured) ** 2, axis=1)
    return errors


def interval(predicted: Floats, measured: Floats, narrowing: float = 1.0) -> Interval | None:
    """A conformal interval. Given enough rows, it widens where the misses do."""
    misses = np.abs(predicted - measured)
    rank = math.ceil(COVERAGE * (len(misses) + 1))
    if rank > len(misses):
        return None
    at, typical = np.array([predicted.mean()]), np.ones(1)
    if len(misses) >= _ROWS_FOR_A_SLOPE and np.ptp(predicted) and misses.any():
        at = np.array([predicted.min(), predicted.max()])
        position = (predicted - at[0]) / np.ptp(at)
        typical, _ = nnls(np.column_stack([1 - position, position]), misses / misses.mean())
        typical = np.maximum(typical, 0.2)
    multiple = narrowing * np.sort(misses / np.interp(predicted, at, typical))[rank - 1]
    return Interval(
        coverage=COVERAGE,
        residuals=len(misses),
        at=at.tolist(),
        half_width=(multiple * typical).tolist(),
    )
