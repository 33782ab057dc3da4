"""`pitwatch predict` with a forecast bundle: a line for each row of a log."""

import argparse
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np

from pitwatch.cli.file_options import file_options
from pitwatch.cli.predicted import rounded, warn, warn_if_simulated
from pitwatch.csv_output import write_csv
from pitwatch.errors import UserError
from pitwatch.forecast.forecaster import Forecaster
from pitwatch.forecast.log_lines import Lines, forecast_lines
from pitwatch.forecast.log_series import LogSeries, Validity
from pitwatch.forecast.windows import State
from pitwatch.inputs.cells import listed
from pitwatch.inputs.logs import LogSensor, read_log_arrays
from pitwatch.models.bundle import Bundle
from pitwatch.models.manifest import Manifest

_STATES = np.array([state.name.lower() for state in State], object)
_REMARKS = {
    "warming_up": "come within a horizon of the start or of a gap. Live, the forecast would be "
    "unavailable; here the missing past is taken to have been level",
    "no_reading": "lack a good reading of an input. Live, the forecast would be unavailable; "
    "here the target's present value is repeated, if it has one",
    "outside": "have an input outside the trained range. No interval holds there",
}


def predict_forecast(bundle: Bundle, arguments: argparse.Namespace) -> int:
    forecaster, manifest = Forecaster(bundle), bundle.manifest
    spec, paths = forecaster.spec, list(map(Path, arguments.rows))
    sensors = [LogSensor(each.name, each.tag, None, each.unit) for each in spec.signals]
    arrays = read_log_arrays(
        paths, sensors, spec.zone, file_options(arguments), warn, every_row=True
    )
    header = ["time", "present", "prediction", "low", "high", "in_range"]
    header += ["chance", "warning"] if spec.warning else []
    counts: Counter[str] = Counter()
    with TemporaryFile() as file:
        log = LogSeries(arrays, {sensor.id: Validity() for sensor in sensors}, file)
        if absent := [name for name in log if not len(log.lines(name))]:
            raise UserError(
                f"{', '.join(map(str, paths))}: there are no readings of {listed(absent)}; "
                f"this forecast needs a log with {listed(log)}"
            )
        rows = _rows(forecast_lines(forecaster, log), manifest, "chance" in header, counts)
        write_csv([*header, "state", "model_provenance"], rows, arguments.out)
    warn_if_simulated(manifest)
    if not spec.recommended:
        warn("This forecast is not recommended; its report.html says why.")
    for kind, remark in _REMARKS.items():
        if counts[kind]:
            warn(f"{counts[kind]:,} of {len(log.line_times):,} rows {remark}.")
    return 0


def _rows(
    blocks: Iterable[Lines], manifest: Manifest, with_chance: bool, counts: Counter[str]
) -> Iterator[tuple[object, ...]]:
    for block in blocks:
        states = _STATES[block.state].tolist()
        counts.update(states)
        counts["outside"] += int(np.count_nonzero(~block.in_range & (block.state == State.READY)))
        stamps = np.datetime_as_string(block.times.astype("datetime64[ms]"), timezone="UTC")
        yield from zip(
            [stamp.replace(".000Z", "Z") for stamp in stamps.tolist()],
            block.present.tolist(),
            *map(rounded, (block.prediction, block.low, block.high)),
            block.in_range.tolist(),
            *((rounded(block.chance), block.warning.tolist()) if with_chance else ()),
            states,
            [manifest.provenance] * len(states),
            strict=True,
        )
