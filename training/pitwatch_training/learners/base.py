"""What every learner shares: a search for settings, then training, then one `forward`."""

from copy import copy
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from pitwatch.models.bundle import Floats
from pitwatch_training.folds import Labels
from pitwatch_training.graph import Values

ROWS_AT_ONCE = 2048  # bounds the memory of a kernel between new rows and training rows


@dataclass
class Findings:
    """What a search found, for the report."""

    settings: dict[str, float] = field(default_factory=dict)
    curves: dict[str, Floats] = field(default_factory=dict)
    by_input: dict[str, Floats] = field(default_factory=dict)
    """Columns of a table that has a row for each input: rankings, weights, PCA loadings."""


class Scale(NamedTuple):
    origin: Floats
    size: Floats

    @classmethod
    def standard(cls, values: Floats) -> Self:
        return cls(values.mean(axis=0), np.where(np.ptp(values, axis=0), values.std(axis=0), 1.0))

    @classmethod
    def min_max(cls, values: Floats) -> Self:
        span = np.ptp(values, axis=0)
        return cls(values.min(axis=0), np.where(span, span, 1.0))

    def apply(self, values: Values) -> Values:
        return (values - self.origin) / self.size

    def undo(self, values: Values) -> Values:
        return values * self.size + self.origin


class Learner(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Subclasses work on scaled values. Their `_train` rebinds attributes and never mutates one."""

    most_rows: ClassVar[float] = np.inf
    """Beyond this, training takes too much time or memory."""
    most_search_rows: ClassVar[int] = 2000
    """A larger table is sampled for the search, and used whole for training."""

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Where the search cross-validates, it holds out rows with equal `groups` together."""
        rows, target = validate_data(
            self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=3
        )
        target = target.astype(np.float64)
        random = np.random.default_rng(self.random_state)
        labels = np.arange(len(rows)) if groups is None else np.asarray(groups)
        self.findings_ = Findings()
        self.input_scale_, self.target_scale_ = self._scales(rows, target)
        rows, target = self.input_scale_.apply(rows), self.target_scale_.apply(target)
        sample = np.sort(random.permutation(len(rows))[: self.most_search_rows])
        self._search(rows[sample], target[sample], labels[sample], random)
        self._train(rows, target)
        return self

    def retrained(self, rows: Floats, target: Floats) -> Self:
        """A copy with the settings already found, trained on these rows.

        This is how generated rows come in: they are learnt from, and no search scores them.
        """
        twin = copy(self)
        twin._train(self.input_scale_.apply(rows), self.target_scale_.apply(target))
        return twin

    def predict(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=np.float64, reset=False)
        return np.concatenate([self.forward(rows[block])[:, 0] for block in blocks(len(rows))])

    def forward(self, rows: Values) -> Values:
        """One column of predictions, from rows in engineering units."""
        return self.target_scale_.undo(self._forward(self.input_scale_.apply(rows)))

    def _scales(self, rows: Floats, target: Floats) -> tuple[Scale, Scale]:
        return Scale.min_max(rows), Scale.min_max(target)

    def _search(self, rows: Floats, target: Floats, groups: Labels, random: Generator) -> None:
        """Choose settings. Many learners have none to choose."""

    def _train(self, rows: Floats, target: Floats) -> None:
        raise NotImplementedError

    def _forward(self, rows: Values) -> Values:
        raise NotImplementedError


def blocks(rows: int) -> list[slice]:
    return [slice(start, start + ROWS_AT_ONCE) for start in range(0, rows, ROWS_AT_ONCE)]


def squared_distances(rows: Values, centres: Floats) -> Values:
    squares = rows @ (-2 * centres.T)
    squares += (rows * rows) @ np.ones((centres.shape[1], 1))
    squares += (centres * centres).sum(axis=1)
    return np.maximum(squares, 0.0)


def sigmoid(values: Values) -> Any:
    """By way of tanh, which cannot overflow."""
    return 0.5 + 0.5 * np.tanh(0.5 * values)
