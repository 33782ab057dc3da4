"""A Gaussian process that also learns how to straighten each column.

The kernel is a straight line, plus a smooth Matérn 5/2 surface, plus a rougher Matérn 3/2 one,
each with its own scale for every input. Those scales, the noise and the columns' Box-Cox exponents
maximise the marginal likelihood under mild priors, which keep a 20-row table from overfitting.
A row that the others cannot explain, such as a typo, is taken to be noisier than they are.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator
from scipy.linalg import cho_factor, cho_solve, lapack
from scipy.optimize import minimize

from pitwatch.models.bundle import Floats
from pitwatch_training.folds import Labels
from pitwatch_training.graph import Values
from pitwatch_training.learners.base import Learner, Scale, blocks, squared_distances
from pitwatch_training.learners.power import Power, positive_scale

MOST_CENTRES = 1500  # more rows than this are projected on to a sample of them
_EVALUATIONS = 25
_LEAST_NOISE = 1e-6
_NUDGE = 1e-4


class Settings(NamedTuple):
    exponents: Floats
    slopes: Floats
    smooth_rates: Floats
    rough_rates: Floats
    smooth_size: float
    rough_size: float
    noise_size: float
    target_exponent: Floats

    @classmethod
    def unpack(cls, packed: Floats) -> Self:
        """All but the exponents are packed as logarithms."""
        exponents, slopes, smooth_rates, rough_rates = packed[:-4].reshape(4, -1)
        smooth_size, rough_size, noise_size = np.exp(packed[-4:-1])
        scales = np.exp(slopes), np.exp(smooth_rates), np.exp(rough_rates)
        return cls(exponents, *scales, smooth_size, rough_size, noise_size, packed[-1])

    @property
    def noise(self) -> float:
        return self.noise_size**2 + _LEAST_NOISE

    def kernel(self, rows: Values, centres: Floats) -> Values:
        smooth, _ = _smooth(rows * self.smooth_rates, centres * self.smooth_rates)
        rough, _ = _rough(rows * self.rough_rates, centres * self.rough_rates)
        line = rows @ (centres * self.slopes**2).T + 1
        return line + self.smooth_size**2 * smooth + self.rough_size**2 * rough


class GaussianProcess(Learner):
    most_search_rows = 1000

    def __init__(self, transform_target: bool = True, random_state: int = 0) -> None:
        super().__init__(random_state)
        self.transform_target = transform_target

    def _scales(self, rows: Floats, target: Floats) -> tuple[Scale, Scale]:
        scales = positive_scale(rows), positive_scale(target)
        # The transforms span all the training rows, though the search may see only a sample.
        self.extent_ = scales[0].apply(rows), scales[1].apply(target)
        return scales

    def _search(self, rows: Floats, target: Floats, groups: Labels, random: Generator) -> None:
        centre, spread = self._prior(rows.shape[1])

        def objective(departure: Floats, doubt: Floats) -> tuple[float, Floats]:
            cost, gradient = negative_evidence(centre + spread * departure, rows, target, doubt)
            return cost + 0.5 * float(departure @ departure), gradient * spread + departure

        def improved(departure: Floats, doubt: Floats) -> Floats:
            bounds, options = [(-4, 4)] * len(centre), {"maxfun": _EVALUATIONS, "ftol": 1e-5}
            best: Floats = minimize(
                objective, departure, (doubt,), "L-BFGS-B", True, bounds=bounds, options=options
            ).x
            return best

        departure = improved(np.zeros_like(centre), np.ones(len(rows)))
        first = Settings.unpack(centre + spread * departure)
        inputs = Power.of(rows, first.exponents).apply(rows)
        wanted, _ = _transformed(target, first.target_exponent)
        departure = improved(departure, _doubt(first.kernel(inputs, inputs), first.noise, wanted))
        self.settings_ = settings = Settings.unpack(centre + spread * departure)
        all_rows, all_targets = self.__dict__.pop("extent_")
        self.input_power_ = Power.of(all_rows, settings.exponents)
        self.target_power_ = Power.of(all_targets, settings.target_exponent)
        self.findings_.settings["target exponent"] = float(settings.target_exponent)
        self.findings_.by_input["Box-Cox exponent"] = settings.exponents

    def _prior(self, width: int) -> tuple[Floats, Floats]:
        """The mean and standard deviation of each packed setting."""
        rate = -0.5 * np.log(width)  # keeps the distance between rows alike at any width
        by_input = np.repeat([(0.5, 0.5), (-1.5, 0.5), (rate, 0.7), (rate + 1, 0.7)], width, axis=0)
        exponent = (0.7, 0.35) if self.transform_target else (1.0, 0.0)
        centre, spread = np.vstack([by_input, (-0.3, 1), (-1.5, 1), (-1.5, 1.5), exponent]).T
        return centre, spread

    def _train(self, rows: Floats, target: Floats) -> None:
        rows, target = self.input_power_.apply(rows), self.target_power_.apply(target)
        kernel, noise = self.settings_.kernel, self.settings_.noise
        chosen = np.random.default_rng(self.random_state).permutation(len(rows))[:MOST_CENTRES]
        self.centres_ = centres = rows[chosen]
        among, identity = kernel(centres, centres), np.eye(len(centres))
        if len(rows) == len(centres):
            noises = noise * _doubt(among, noise, target[chosen])
            self.weights_ = cho_solve(cho_factor(among + np.diag(noises)), target[chosen])
            return
        # Ridge regression on the whitened kernel: the normal equations alone would lose digits.
        whiten, _ = lapack.dtrtri(np.linalg.cholesky(among + _LEAST_NOISE * identity), lower=True)
        gram, moment = noise * identity, np.zeros(len(centres))
        for block in blocks(len(rows)):
            features = kernel(rows[block], centres) @ whiten.T
            gram += features.T @ features
            moment += target[block] @ features
        self.weights_ = cho_solve(cho_factor(gram), moment) @ whiten

    def _forward(self, rows: Values) -> Values:
        kernel = self.settings_.kernel(self.input_power_.apply(rows), self.centres_)
        return self.target_power_.undo(kernel @ self.weights_[:, None])


def _doubt(kernel: Floats, noise: float, target: Floats) -> Floats:
    """Each row's multiple of the noise: one step towards Student's t with 4 degrees of freedom."""
    inverse, _ = _inverted(kernel + noise * np.eye(len(target)))
    leave_one_out_z_squared = (inverse @ target) ** 2 / np.diag(inverse)
    doubt: Floats = np.maximum((4 + leave_one_out_z_squared) / 5, 1)
    return doubt


def _inverted(covariance: Floats) -> tuple[Floats, float]:
    """The inverse, and half the log of the determinant. Overwrites `covariance`."""
    lower, _ = lapack.dpotrf(covariance.T, lower=True, overwrite_a=True)
    half_log_determinant = np.log(np.diag(lower)).sum()
    triangle, _ = lapack.dpotri(lower, lower=True, overwrite_c=True)
    inverse = triangle + triangle.T
    inverse.flat[:: len(inverse) + 1] /= 2
    return inverse, half_log_determinant


def negative_evidence(
    packed: Floats, rows: Floats, target: Floats, doubt: Floats
) -> tuple[float, Floats]:
    """Minus the log marginal likelihood of the untransformed target, and its gradient."""
    settings = Settings.unpack(packed)
    inputs = Power.of(rows, settings.exponents).apply(rows)
    wanted, stretch = _transformed(target, settings.target_exponent)
    line = inputs * settings.slopes
    covariance = line @ line.T + 1
    covariance.flat[:: len(rows) + 1] += settings.noise * doubt
    surfaces = []
    for shape, rates, size in (
        (_smooth, settings.smooth_rates, settings.smooth_size),
        (_rough, settings.rough_rates, settings.rough_size),
    ):
        correlation, decline = shape(inputs * rates, inputs * rates)
        covariance += size**2 * correlation
        surfaces.append((rates, size**2, correlation, decline))

    inverse, half_log_determinant = _inverted(covariance)
    weights = inverse @ wanted
    cost = 0.5 * wanted @ weights + half_log_determinant - stretch

    # The cost changes by half of sum(pull * change in the covariance).
    pull = np.subtract(inverse, np.outer(weights, weights), out=inverse)
    by_line = pull @ line
    by_inputs = by_line * settings.slopes
    by_scales, by_sizes = [(by_line * line).sum(axis=0)], []
    for rates, variance, correlation, decline in surfaces:
        placed = inputs * rates
        decline *= pull
        by_placed = variance * (decline @ placed - decline.sum(axis=1)[:, None] * placed)
        by_inputs += by_placed * rates
        by_scales.append((by_placed * placed).sum(axis=0))
        by_sizes.append(variance * np.einsum("ij,ij->", pull, correlation))
    nudged_inputs = Power.of(rows, settings.exponents + _NUDGE).apply(rows)
    nudged_target, nudged_stretch = _transformed(target, settings.target_exponent + _NUDGE)
    gradient = np.hstack(
        [
            (by_inputs * (nudged_inputs - inputs)).sum(axis=0) / _NUDGE,
            *by_scales,
            *by_sizes,
            settings.noise_size**2 * np.diag(pull) @ doubt,
            (weights @ (nudged_target - wanted) - nudged_stretch + stretch) / _NUDGE,
        ]
    )
    return float(cost), gradient


def _transformed(target: Floats, exponent: Floats) -> tuple[Floats, float]:
    """The straightened target, and the log of the transform's Jacobian."""
    power = Power.of(target, exponent)
    stretch = (power.exponent - 1) * np.log(target).sum() - len(target) * np.log(
        power.standard.size
    )
    return power.apply(target), float(stretch)


def _rough(rows: Values, centres: Floats) -> tuple[Values, Values]:
    """Matérn 3/2, and minus its derivative by distance, over the distance."""
    return _decay(squared_distances(rows, centres))


def _smooth(rows: Values, centres: Floats) -> tuple[Values, Values]:
    """Matérn 5/2, likewise. In place, since fresh memory is much of the cost."""
    correlation = squared_distances(rows, centres)
    decline, decay = _decay(correlation)
    correlation *= decay
    correlation /= 3
    correlation += decline
    decline /= 3
    return correlation, decline


def _decay(squared: Values) -> tuple[Values, Values]:
    """(1 + r)·exp(-r) and exp(-r), from r²."""
    terms = np.sqrt(squared)
    decay = np.exp(-terms)
    terms += 1
    terms *= decay
    return terms, decay
