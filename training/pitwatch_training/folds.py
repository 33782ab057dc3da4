"""Deal rows into folds so that a group is never on both sides."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Labels = NDArray[np.intp]


def deal(groups: Labels, folds: int, random: Generator) -> Labels:
    """Each row's fold. There are fewer than `folds` only if there are fewer groups."""
    _, group_of_row, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    shuffled = random.permutation(len(sizes))
    largest_first = shuffled[np.argsort(-sizes[shuffled], kind="stable")]
    fold_of_group = np.empty(len(sizes), np.intp)
    filled = [0] * folds
    for group in largest_first:
        emptiest = filled.index(min(filled))
        fold_of_group[group] = emptiest
        filled[emptiest] += sizes[group]
    return fold_of_group[group_of_row]


def splits(groups: Labels, folds: int, random: Generator) -> list[tuple[Labels, Labels]]:
    """(training rows, held-out rows) for a search within one learner's training rows."""
    if len(np.unique(groups)) < 2:
        groups = np.arange(len(groups))
    fold_of_row = deal(groups, folds, random)
    return [
        (np.flatnonzero(fold_of_row != fold), np.flatnonzero(fold_of_row == fold))
        for fold in np.unique(fold_of_row)
    ]
