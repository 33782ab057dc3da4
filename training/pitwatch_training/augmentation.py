"""Generated rows: make them, keep the plausible ones, and compare them with the real ones."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from pitwatch.models.bundle import Floats
from pitwatch.tasks import Variable
from pitwatch_training.learners.base import Scale
from pitwatch_training.workers import OnProgress, silently

STEPS = 2000
LARGEST_SPEARMAN_GAP = 0.2
_SPARE = 4  # this many times the rows wanted are drawn, since some will be discarded


class Generated(NamedTuple):
    rows: Floats
    discarded_share: float
    spearman_gap: float
    """The largest difference between a rank correlation of the real rows and of these."""
    distances: Floats

    @property
    def verdict(self) -> str:
        passed = self.spearman_gap < LARGEST_SPEARMAN_GAP
        return (
            f"The generated rows {'pass' if passed else 'fail'} the Spearman check: their rank "
            f"correlations differ from the real ones by up to {self.spearman_gap:.2f}, against a "
            f"limit of {LARGEST_SPEARMAN_GAP}. {self.discarded_share:.0%} of the rows drawn were "
            "discarded as implausible."
        )


def augment(
    tables: Sequence[Floats],
    variables: Sequence[Variable],
    steps: int,
    seed: int,
    count: int | None = None,
    on_progress: OnProgress = silently,
) -> list[Generated]:
    """`count` rows for each table, or as many as it has; fewer if too few are plausible."""
    from pitwatch_training.gan import generate  # torch is slow to import, and often not needed

    draws = _SPARE * (count or max(map(len, tables))) + 100
    drawn = generate(tables, draws, steps, seed, on_progress)
    results = []
    for real, (rows, distances) in zip(tables, drawn, strict=True):
        plausible = keep_plausible(rows, real, variables)
        kept = plausible[: count or len(real)]
        gap = np.abs(spearman(real) - spearman(kept)).max() if len(kept) else 1.0
        results.append(Generated(kept, 1 - len(plausible) / len(rows), float(gap), distances))
    return results


def keep_plausible(rows: Floats, real: Floats, variables: Sequence[Variable]) -> Floats:
    rows = rows.copy()
    keep = np.ones(len(rows), bool)
    for values, known, variable in zip(rows.T, real.T, variables, strict=True):
        lowest, highest = known.min(), known.max()
        if np.isin(known, (lowest, highest)).all():  # a constant, or present-or-absent
            values[:] = np.where(values < (lowest + highest) / 2, lowest, highest)
        # Where the task states no bound, a column that is never negative is taken not to be.
        floor = 0 if variable.low == -np.inf and lowest >= 0 else variable.low
        keep &= (values >= floor) & (values <= variable.high)
    return rows[keep]


def spearman(rows: Floats) -> Floats:
    """A constant column correlates with nothing."""
    ranks = rankdata(rows, axis=0)
    standard = Scale.standard(ranks).apply(ranks)
    correlations: Floats = standard.T @ standard / len(rows)
    return correlations
