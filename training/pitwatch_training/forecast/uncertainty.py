"""From held-out misses, how widely a forecast may miss: the source of its interval and chance."""

from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import nnls

from pitwatch.forecast.features import NAMES, Floats
from pitwatch_training.graph import Values

UNREST = [NAMES.index("unrest of 12 steps"), NAMES.index("unrest of 60 steps")]
"""The target's columns, since its features come first."""
_TAIL = np.geomspace(0.0005, 0.04, 14)
_SHARES = np.concatenate([_TAIL, np.linspace(0.05, 0.95, 37), 1 - _TAIL[::-1]])
_LEAST_SPREAD = 0.25  # of the mean miss: a quiet past is no promise
_FAR_BEYOND = 1000
_FULLY_RESTLESS = 0.95  # a quantile of the spread, so that one incident does not fill the table


class Spread(NamedTuple):
    """The usual miss. It grows with the rise that is expected, and with the target's unrest."""

    least: float
    by_rise: float
    by_unrest: Floats

    @classmethod
    def fit(cls, rise: Floats, unrest: Floats, misses: Floats) -> Self:
        sizes = np.abs(misses)
        least = _LEAST_SPREAD * sizes.mean() or 1e-6
        terms = np.column_stack([np.ones(len(rise)), np.maximum(rise, 0), unrest])
        weights, _ = nnls(terms, sizes - least)
        return cls(least + weights[0], weights[1], weights[2:, None])

    def of(self, rise: Values, unrest: Values) -> Values:
        """One column, from columns."""
        return self.least + self.by_rise * np.maximum(rise, 0.0) + unrest @ self.by_unrest


def miss_table(misses: Floats, spread: Floats) -> tuple[list[float], list[float]]:
    """Quantiles, in spreads, and their shares. The far ends keep a chance from being 0 or 1.

    Restless rows count most. In idle hours the reading mostly stands still, and a table filled
    with those would be too sure of itself just when coal is being cut.
    """
    weights = np.minimum(spread, np.quantile(spread, _FULLY_RESTLESS)) ** 2
    known = np.quantile(misses / spread, _SHARES, weights=weights, method="inverted_cdf").tolist()
    reach = _FAR_BEYOND * max(known[-1] - known[0], 1)
    return [known[0] - reach, *known, known[-1] + reach], [0, *_SHARES.round(6).tolist(), 1]


def resolution_of(values: Floats) -> float:
    """The step that the instrument reads in; next to nothing if its values are continuous."""
    steps = np.diff(np.unique(values))
    return float(f"{np.median(steps):.6g}") if len(steps) else 0.0
