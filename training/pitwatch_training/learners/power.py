"""Box-Cox transforms that straighten skewed columns, and go on as straight lines beyond them."""

from typing import NamedTuple, Self

import numpy as np

from pitwatch.models.bundle import Floats
from pitwatch_training.graph import Values
from pitwatch_training.learners.base import Scale

_MARGIN = 0.05  # of the range: how far below its least value a column with zeros begins


def positive_scale(values: Floats) -> Scale:
    """Into (0, 1]. A positive column keeps its zero, so that a power law stays a power law."""
    lowest, span = Scale.min_max(values)
    origin = np.where(lowest > 1e-4 * span, 0.0, lowest - _MARGIN * span)
    return Scale(origin, values.max(axis=0) - origin)


class Power(NamedTuple):
    """Raises each column of values in [`least`, 1] to its exponent, and standardises it."""

    exponent: Floats
    least: Floats
    standard: Scale

    @classmethod
    def of(cls, values: Floats, exponent: Floats) -> Self:
        exponent = np.where(np.abs(exponent) < 1e-6, 1e-6, exponent)  # as good as the logarithm
        return cls(exponent, values.min(axis=0), Scale.standard(_box_cox(values, exponent)))

    def apply(self, values: Values) -> Values:
        within = np.minimum(np.maximum(values, self.least), 1.0)
        # The mean slope, since the slope at an end may be nearly flat or nearly upright.
        slope = -_box_cox(self.least, self.exponent) / np.maximum(1 - self.least, 1e-12)
        return self.standard.apply(_box_cox(within, self.exponent) + (values - within) * slope)

    def undo(self, values: Values) -> Values:
        raised = self.standard.undo(values)
        within = np.minimum(np.maximum(raised, _box_cox(self.least, self.exponent)), 0.0)
        base = np.maximum(1 + self.exponent * within, 1e-300)
        plain = np.exp(np.log(base) / self.exponent)
        slope = np.minimum(plain / np.maximum(base, 1e-12), 1.0)
        return plain + (raised - within) * slope


def _box_cox(values: Values, exponent: Floats) -> Values:
    return (np.exp(np.log(values) * exponent) - 1) / exponent
