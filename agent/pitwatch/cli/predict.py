"""`pitwatch predict`: run a bundle on a table, or on one row given as name=value pairs."""

import argparse
import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pitwatch.cli.file_options import add_file_options, file_options
from pitwatch.cli.predict_forecast import predict_forecast
from pitwatch.cli.predicted import rounded, warn, warn_if_simulated
from pitwatch.csv_output import write_csv
from pitwatch.errors import UserError, suggest
from pitwatch.inputs.cells import quoted
from pitwatch.inputs.columns import ColumnIndex, column_from
from pitwatch.inputs.options import FileOptions
from pitwatch.inputs.tables import read_table
from pitwatch.mining.subsidence import trough
from pitwatch.models.bundle import Bundle, Floats, Prediction
from pitwatch.models.manifest import Manifest, bundle_folder
from pitwatch.models.variables import column_for, inputs_of, quality, read_variable
from pitwatch.tasks import Variable
from pitwatch.units import UnitError, conversion

_TROUGH_COLUMNS = ("subsidence_mm", "tilt_mm_m", "curvature_mm_m2", "shift_mm", "strain_mm_m")


class _Rows(NamedTuple):
    """What the user wrote, and the model's inputs in it."""

    header: list[str]
    cells: Sequence[Sequence[str]]
    inputs: Floats


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("bundle", metavar="DIR", help="a bundle's folder, or a name such as shipped:subsidence")
    add("rows", metavar="ROWS", nargs="+", help="a table, name=value pairs, or a forecast's logs")
    add("--out", type=Path, metavar="FILE.csv", help="instead of standard output")
    add("--rated", type=_positive, metavar="KN", help="support-resistance: add the margin to this")
    add("--trough", action="store_true", help="subsidence: add the greatest surface movements")
    add("--tan-beta", type=_positive, default=2.0, metavar="X", help="for --trough (default 2)")
    add("--shift", type=_positive, default=0.3, metavar="B", help="for --trough (default 0.3)")
    add_file_options(parser)


def run(arguments: argparse.Namespace) -> int:
    out = arguments.out
    if out and out.exists() and any(os.path.exists(r) and out.samefile(r) for r in arguments.rows):
        raise UserError(f"{out}: holds the rows to predict; write to another file")
    bundle = Bundle.load(bundle_folder(arguments.bundle, Path()))
    manifest = bundle.manifest
    for option, task in (("rated", "support-resistance"), ("trough", "subsidence")):
        if getattr(arguments, option) and manifest.task != task:
            raise UserError(f"{arguments.bundle}: is not a {task} model; leave out --{option}")
    if manifest.forecast:
        return predict_forecast(bundle, arguments)
    rows = _read(arguments.rows, inputs_of(manifest), file_options(arguments))
    prediction = bundle.predict(rows.inputs)
    figures = {"prediction": prediction.value, "low": prediction.low, "high": prediction.high}
    extras = _shares(prediction)
    if arguments.rated:
        extras |= _margins(prediction, arguments.rated)
    if arguments.trough:
        extras |= _troughs(prediction, manifest, rows.inputs, arguments.tan_beta, arguments.shift)
    added: dict[str, Sequence[object]] = {
        **{name: rounded(values) for name, values in figures.items()},
        "in_range": prediction.in_range.tolist(),
        **{name: rounded(values) for name, values in extras.items()},
        "model_provenance": [manifest.provenance] * len(rows.inputs),
    }
    header = [f"given_{name}" if name in added else name for name in rows.header]
    lines = ((*cells, *more) for cells, *more in zip(rows.cells, *added.values(), strict=True))
    write_csv([*header, *added], lines, arguments.out)
    _warn_of_limits(manifest, rows.inputs, prediction)
    return 0


def _positive(text: str) -> float:
    if not 0 < (number := _number(text)) < math.inf:
        raise argparse.ArgumentTypeError(f"{quoted(text)} is not a number above zero")
    return number


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def _read(words: list[str], variables: list[Variable], options: FileOptions) -> _Rows:
    if len(words) == 1 and ("=" not in words[0] or Path(words[0]).exists()):
        return _from_table(Path(words[0]), variables, options)
    return _from_pairs(words, variables)


def _from_table(path: Path, variables: list[Variable], options: FileOptions) -> _Rows:
    table = read_table(path, options)
    inputs = []
    for variable in variables:
        column = column_for(table, variable, variables)
        inputs.append(read_variable(table, column, variable, allow_empty=True))
        if len(empty := np.flatnonzero(np.isnan(inputs[-1]))):
            others = f" (and {len(empty) - 1:,} more)" if len(empty) > 1 else ""
            place = table.place(int(empty[0]), column)
            warn(f"{place}: the cell is empty{others}, so its row has no prediction")
    header = [column.header for column in table.columns]
    return _Rows(header, list(table.rows()), np.column_stack(inputs))


def _from_pairs(words: list[str], variables: list[Variable]) -> _Rows:
    for word in words:
        if "=" not in word:
            raise UserError(f"{quoted(word)} is not name=value; give one table, or only pairs")
    names, texts = zip(*(word.rsplit("=", 1) for word in words), strict=True)
    columns = [column_from(position, name) for position, name in enumerate(names)]
    index = ColumnIndex(columns)
    matches = [next(filter(None, map(index.called, each.names)), []) for each in variables]
    for column in columns:
        if not any(column in found for found in matches):
            remedy = suggest(column.header, (variable.name for variable in variables))
            raise UserError(f"The model has no input {quoted(column.header)}: {remedy}")
    values = []
    for variable, found in zip(variables, matches, strict=True):
        if len(found) != 1:
            raise UserError(f"Give {quoted(variable.heading())} once, as {variable.name}=VALUE")
        values.append(_value(texts[found[0].position], found[0].unit, variable))
    return _Rows(list(names), [texts], np.array([values]))


def _value(text: str, unit: str | None, variable: Variable) -> float:
    if variable.qualitative:
        return quality(text, variable.name)
    if not math.isfinite(number := _number(text)):
        raise UserError(f"{variable.name}: {quoted(text)} is not a number; write it like 12.5")
    try:
        return conversion(unit, variable.unit)(number) if unit and variable.unit else number
    except UnitError as error:
        raise UserError(f"{variable.name}: {error}; give it in {variable.unit}") from None


def _shares(prediction: Prediction) -> dict[str, Floats]:
    total = np.where(prediction.value > 0, prediction.value, np.nan)
    return {f"predicted_{name}": part for name, part in prediction.parts.items()} | {
        f"{name}_pct": 100 * part / total for name, part in prediction.parts.items()
    }


def _margins(prediction: Prediction, rated_kn: float) -> dict[str, Floats]:
    """Negative where the roof asks more than the support is rated for."""
    return {
        "margin_kn": rated_kn - prediction.value,
        "margin_pct": 100 * (1 - prediction.value / rated_kn),
        "margin_at_high_kn": rated_kn - prediction.high,
    }


def _troughs(
    prediction: Prediction, manifest: Manifest, inputs: Floats, tan_beta: float, shift: float
) -> dict[str, Floats]:
    given = dict(zip((each.name for each in manifest.inputs), inputs.T, strict=True))
    movements = np.full((len(inputs), len(_TROUGH_COLUMNS)), np.nan)
    for row in np.flatnonzero((prediction.value >= 0) & (given["depth"] > 0)):
        thickness, dip, depth = (given[name][row] for name in ("thickness", "dip", "depth"))
        greatest = trough(prediction.value[row], thickness, dip, depth, tan_beta, shift)
        movements[row] = [getattr(greatest, name) for name in _TROUGH_COLUMNS]
    return dict(zip(_TROUGH_COLUMNS, movements.T, strict=True))


def _warn_of_limits(manifest: Manifest, inputs: Floats, prediction: Prediction) -> None:
    warn_if_simulated(manifest)
    if manifest.interval is None:
        warn("This model was trained on too few rows to give a 90 % interval.")
    outside = ~prediction.in_range & np.isfinite(inputs).all(axis=1)
    for each, values in zip(manifest.inputs, inputs[outside].T, strict=True):
        if count := np.count_nonzero((values < each.low) | (values > each.high)):
            warn(
                f"{quoted(each.name)} is outside the trained range of {each.low:g} to "
                f"{each.high:g} in {count:,} of {len(inputs):,} rows. No interval holds there."
            )
