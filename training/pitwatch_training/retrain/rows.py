"""Labelled rows, whatever their source."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pitwatch.errors import UserError
from pitwatch.forecast.features import Floats, Times
from pitwatch.tasks import Variable

NO_TIME = -1
_BANDS = 20


class Rows(NamedTuple):
    """A row of an engineer's table has NO_TIME, and `group` says which it is held out with."""

    ts: Times
    inputs: Floats
    label: Floats
    group: Times

    @classmethod
    def of_history(cls, ts: Times, inputs: Floats, label: Floats) -> "Rows":
        return cls(ts, inputs, label, np.zeros(len(ts), np.int64))

    @property
    def size(self) -> int:
        return len(self.ts)

    def where(self, chosen: Times | NDArray[np.bool_]) -> "Rows":
        return Rows(self.ts[chosen], self.inputs[chosen], self.label[chosen], self.group[chosen])


def joined(parts: Sequence[Rows]) -> Rows:
    """In time order."""
    rows = Rows(*map(np.concatenate, zip(*parts, strict=True)))
    return rows.where(np.argsort(rows.ts, kind="stable"))


def thinned(rows: Rows, most: int) -> Rows:
    """A fair sample, except that rare labels, such as a heating's, keep a few rows each.

    To give every band of labels the same room would bias a model of a noisy label.
    """
    if rows.size <= most:
        return rows
    edges = np.linspace(rows.label.min(), rows.label.max(), _BANDS + 1)[1:-1]
    order = np.random.default_rng(0).permutation(rows.size)
    band_of_row, least = edges.searchsorted(rows.label[order]), max(most // (2 * _BANDS), 1)
    is_rare = np.zeros(rows.size, bool)
    for band in range(_BANDS):
        members = np.flatnonzero(band_of_row == band)
        is_rare[members[:least]] = len(members) * most / rows.size < least
    return rows.where(np.sort(order[np.argsort(~is_rare, kind="stable")[:most]]))


def as_csv(rows: Rows, variables: Sequence[Variable]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerow(["ts", *(variable.heading() for variable in variables)])
    np.savetxt(text, np.column_stack([rows.ts, rows.inputs, rows.label]), "%.15g", ",", "\r\n")
    return text.getvalue().encode()


def from_csv(path: Path, inputs: int) -> Rows:
    try:
        table = np.loadtxt(path, delimiter=",", skiprows=1, ndmin=2, encoding="utf-8")
        if table.shape[1] != inputs + 2 or not np.isfinite(table).all():
            raise ValueError("its columns are not the model's")
    except ValueError as error:
        raise UserError(f"{path}: it is damaged ({error}); install the bundle again") from None
    return Rows.of_history(table[:, 0].astype(np.int64), table[:, 1:-1], table[:, -1])
