"""`pitwatch gas`: a file of bag samples, with fire indices and explosibility added to each row."""

import argparse
import math
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.progress import track

from pitwatch.cli.file_options import add_file_options, file_options
from pitwatch.csv_output import write_csv
from pitwatch.errors import UserError
from pitwatch.inputs.cells import bound_of, quoted
from pitwatch.inputs.tables import Column, Table, read_table
from pitwatch.mining import explosibility, gas_indices
from pitwatch.mining.gas_sample import GASES, TRACE_GASES, GasSample

_OTHER_NAMES = {
    "o2": ("oxygen", "氧气"),
    "n2": ("nitrogen", "氮气"),
    "co2": ("carbon dioxide", "二氧化碳"),
    "ch4": ("methane", "甲烷", "瓦斯"),
    "co": ("carbon monoxide", "一氧化碳"),
    "h2": ("hydrogen", "氢气"),
    "c2h4": ("ethylene", "ethene", "乙烯"),
    "c2h6": ("ethane", "乙烷"),
    "c2h2": ("acetylene", "乙炔"),
    "ar": ("argon", "氩气"),
}
_INDEX_COLUMNS = {
    "o2_deficiency": "o2_deficiency_pct",
    **{name: name for name in ("graham", "young", "jones_trickett", "co_co2", "c2h4_c2h6")},
    "co_air_free": "air_free_co_ppm",
    "ch4_air_free": "air_free_ch4_pct",
    "co_make": "co_make_l_min",
}
_ADDED = (
    *_INDEX_COLUMNS.values(),
    "explosibility",
    "fuel_pct",
    "lower_limit_pct",
    "upper_limit_pct",
    "nose_o2_pct",
    "bureau_max_o2_pct",
    "gas_notes",
)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "samples",
        type=Path,
        metavar="SAMPLES",
        help="a CSV file or workbook, with columns such as o2_pct, n2_pct, co2_pct, ch4_pct, "
        "co_ppm, h2_ppm, c2h4_ppm, c2h6_ppm and airflow_m3_s",
    )
    parser.add_argument("--out", type=Path, metavar="FILE", help="instead of standard output")
    parser.add_argument(
        "--argon-free",
        action="store_true",
        help="the N2 column leaves argon out, so that fresh air reads 78.1 %% and not 79.0 %%",
    )
    add_file_options(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.out and arguments.out.exists() and arguments.out.samefile(arguments.samples):
        raise UserError(f"{arguments.out}: this is the file of samples; give --out another name")
    table = read_table(arguments.samples, file_options(arguments))
    columns = {gas: column for gas in GASES if (column := table.find(gas, *_OTHER_NAMES[gas]))}
    if "o2" not in columns:
        table.require("o2_pct")
    unmeasured = [None] * len(table)
    gases = [_percent(table, columns[gas], gas) if gas in columns else unmeasured for gas in GASES]
    samples = [GasSample._make((*row, arguments.argon_free)) for row in zip(*gases, strict=True)]
    airflow = table.find("airflow", "air quantity", "风量")
    airflows = _with_stated_unit(table, airflow, "m3/s", "m3/min") if airflow else unmeasured

    # An index that the file already has, perhaps from the laboratory, is kept beside the new one.
    header = [f"{c.header} (input)" if c.header in _ADDED else c.header for c in table.columns]
    kept = [_kept_cells(table, c, c in (*columns.values(), airflow)) for c in table.columns]
    flawed: list[str] = []

    def rows() -> Iterator[list[object]]:
        for row, cells in enumerate(_with_progress(zip(*kept, strict=True), len(table))):
            if flaw := samples[row].flaw():
                flawed.append(f"{table.place(row)}: {flaw}")
            added = {"gas_notes": flaw} if flaw else _analysis(samples[row], airflows[row])
            yield [*cells, *(_rounded(added.get(name)) for name in _ADDED)]

    write_csv([*header, *_ADDED], rows(), arguments.out)
    if flawed:
        count = f"Rows left without indices: {len(flawed)}; gas_notes says why."
        print(f"{flawed[0]}; check the value and its unit. {count}", file=sys.stderr)
    return 0


def _percent(table: Table, column: Column, gas: str) -> list[float | None]:
    if gas in TRACE_GASES:
        return _with_stated_unit(table, column, "%", "ppm")
    return _or_none(table.numbers(column, "%", allow_empty=True).tolist())


def _with_stated_unit(table: Table, column: Column, unit: str, other: str) -> list[float | None]:
    """For a quantity that is as often given in the `other` unit, so that neither can be assumed."""
    values = table.numbers(column, unit, allow_empty=True)
    # Only a bare number reads the same in both.
    if np.any((values == table.numbers(column, other, allow_empty=True)) & (values != 0)):
        choices = " or ".join(quoted(f"{column.header} ({choice})") for choice in (other, unit))
        raise UserError(
            f"{table.path}, column {quoted(column.header)}: the unit is not stated; "
            f"rename the column {choices}"
        )
    return _or_none(values.tolist())


def _or_none(values: list[float]) -> list[float | None]:
    return [None if math.isnan(value) else value for value in values]


def _kept_cells(table: Table, column: Column, is_measurement: bool) -> list[str]:
    """As written, except that measurements take the decimal point that the indices have."""
    cells = table.cells(column)
    if is_measurement and any("," in cell for cell in cells):
        values = table.numbers(column, allow_empty=True).tolist()
        return [
            f"{value:.12g}" if "," in cell and cell[-1].isdigit() and not bound_of(cell) else cell
            for cell, value in zip(cells, values, strict=True)
        ]
    return cells


def _with_progress(rows: Iterable[tuple[str, ...]], count: int) -> Iterable[tuple[str, ...]]:
    if count < 20_000 or sys.stdout.isatty() or not sys.stderr.isatty():
        return rows
    return track(rows, "Analysing", total=count, console=Console(stderr=True), transient=True)


def _analysis(sample: GasSample, airflow_m3_s: float | None) -> dict[str, object]:
    indices = gas_indices.all_indices(sample, airflow_m3_s)
    # Most files lack these, which is not worth a note on every row.
    if sample.c2h4 is None:
        del indices["c2h4_c2h6"]
    if airflow_m3_s is None:
        del indices["co_make"]
    added: dict[str, object] = {_INDEX_COLUMNS[name]: x.value for name, x in indices.items()}
    notes = [sample.imbalance(), *(index.reason for index in indices.values())]

    if triangle := explosibility.coward(sample):
        added |= {
            "explosibility": triangle.zone.value,
            "fuel_pct": triangle.fuel,
            "lower_limit_pct": triangle.lower,
            "upper_limit_pct": triangle.upper,
            "nose_o2_pct": triangle.nose_o2,
        }
    else:
        notes.append("explosibility needs O2 and CH4")
    if bureau := explosibility.bureau_of_mines(sample):
        added["bureau_max_o2_pct"] = bureau.maximum_o2
    if triangle and bureau and explosibility.methods_disagree(sample, triangle, bureau):
        notes.append("Coward and the Bureau of Mines method disagree: treat it as explosive")
    added["gas_notes"] = "; ".join(dict.fromkeys(filter(None, notes)))
    return added


def _rounded(value: object) -> object:
    return float(f"{value:.6g}") if isinstance(value, float) else value
