"""What a forecast sees: each signal's value now, and as it stood at set times before.

Looking back by time makes irregular readings no special case. The features are changes and not
levels, so that what was learnt in one stretch of the seam holds in a gassier one.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Times = NDArray[np.int64]

LAGS = np.array([*range(1, 13), 14, 16, 18, 20, 23, 26, 30, 34, 38, 43, 48, 54, 60])
"""In steps. A step is the target's usual period, or a twelfth of the horizon if that is longer."""
STEPS_A_HORIZON = 12
CHANGES = 12
"""The first lags, whose changes are features one by one."""
_WINDOWS = np.searchsorted(LAGS, (3, 6, 12, 30, 60))
NAMES = (
    "now",
    *(f"change over {lag} steps" for lag in LAGS[:CHANGES]),
    *(
        f"{statistic} of {lag} steps"
        for statistic in ("above the mean", "above the lowest", "below the highest", "unrest")
        for lag in LAGS[_WINDOWS]
    ),
)
"""Each signal's features, in order."""


def feature_names(signals: Sequence[str]) -> list[str]:
    return [f"{signal}: {name}" for signal in signals for name in NAMES]


def cell_ms(step_ms: int) -> int:
    """Every moment looked back to ends a cell, so a live window keeps one reading a cell."""
    return step_ms // 2


def moments_before(at: int | Times, step_ms: int) -> Times:
    """One a lag, each a little after it, so that a reading with a jittery stamp is still met."""
    cell = cell_ms(step_ms)
    moments: Times = (at + 3 * step_ms // 4 - LAGS * step_ms) // cell * cell
    return moments


def held(times: Times, values: Floats, moments: Times, first: int | Times) -> Floats:
    """The last value before each moment. The reading at `first` stands for all before it."""
    return values[np.maximum(times.searchsorted(moments) - 1, first)]


def features(present: Floats, past: Floats) -> Floats:
    """From rows × signals and rows × signals × lags, to rows × features."""
    now = present[:, :, None]
    change = now - past
    moves = change.copy()
    moves[:, :, 1:] -= change[:, :, :-1]
    columns = (
        now,
        change[:, :, :CHANGES],
        change.cumsum(axis=2)[:, :, _WINDOWS] / (_WINDOWS + 2),
        np.maximum(np.maximum.accumulate(change, axis=2)[:, :, _WINDOWS], 0),
        np.maximum(-np.minimum.accumulate(change, axis=2)[:, :, _WINDOWS], 0),
        np.abs(moves).cumsum(axis=2)[:, :, _WINDOWS] / (_WINDOWS + 1),
    )
    return np.concatenate(columns, axis=2).reshape(len(present), present.shape[1] * len(NAMES))
