"""Users' log files as one stream of readings in time order."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from pitwatch.errors import UserError
from pitwatch.inputs.cells import bound_of, listed
from pitwatch.inputs.columns import normalised
from pitwatch.inputs.duplicates import without_duplicates
from pitwatch.inputs.log_file import LogFile, Notes
from pitwatch.inputs.log_layouts import Numbering, named_in
from pitwatch.inputs.options import FileOptions
from pitwatch.inputs.sensor_names import LogSensor, SensorNames
from pitwatch.inputs.sheets import Sheet
from pitwatch.inputs.spool import Readings, Spool
from pitwatch.inputs.time_columns import TimeColumns

__all__ = ["LogArrays", "LogSensor", "as_tuples", "read_log_arrays", "sensors_in"]

LogArrays = tuple[Readings, NDArray[np.object_]]
"""Readings, and the texts that their statuses are numbers of."""
_CHUNK = 8192
_SHARE_FOR_CHECKING = 0.3  # of the progress shown; the rest is the caller's work on the readings


def as_tuples(arrays: Iterable[LogArrays]) -> Iterator[list[tuple[int, int, float, str]]]:
    """Chunks of (epoch ms, the sensor's index, value, status)."""
    for readings, statuses in arrays:
        for start in range(0, len(readings), _CHUNK):
            chunk = readings[start : start + _CHUNK]
            columns = [chunk[field].tolist() for field in ("time", "sensor", "value")]
            yield list(zip(*columns, statuses[chunk["status"]].tolist(), strict=True))


def read_log_arrays(
    paths: Sequence[Path],
    sensors: Sequence[LogSensor],
    zone: ZoneInfo,
    options: FileOptions,
    warn: Callable[[str], None],
    progress: Callable[[float], None] = lambda _: None,
    every_row: bool = False,
) -> Iterator[LogArrays]:
    """Readings in their sensors' units. Those of one time come in the same array.

    Every file is read to its end first, so any UserError or warning precedes the first array.

    `every_row` is for a caller that answers row by row about a few of the log's sensors. It keeps
    repeated rows, and gives a row with none of their readings one of NO_SENSOR.
    """
    texts = {"": 0}
    statuses = Numbering(lambda status: texts.setdefault(status.strip(), len(texts)))
    names, notes = SensorNames(sensors), Notes()
    unmatched: dict[str, None] = {}
    with tempfile.TemporaryFile() as file:
        spool, next_row = Spool(file), 0
        for done, path in enumerate(paths):

            def report(share: float, done: int = done) -> None:
                progress(_SHARE_FOR_CHECKING * (done + share) / len(paths))

            log = LogFile(path, names, zone, options, statuses, notes, every_row)
            rows = log.copy_to(spool, next_row, report)
            if not rows:
                notes.empty_files.append(str(path))
            next_row = rows.stop + 1
            unmatched |= dict.fromkeys(log.layout.unmatched)
        if not spool.count:
            raise UserError(
                f"{', '.join(map(str, paths))}: there are no readings under the header; "
                "check that the export covers the right sensors and times"
            )
        for message in _messages({} if every_row else unmatched, notes):
            warn(message)
        status_texts, taken = np.array(list(texts), object), 0
        for window in spool.in_order():
            yield window if every_row else without_duplicates(window), status_texts
            taken += len(window)
            progress(1 - (1 - _SHARE_FOR_CHECKING) * (1 - taken / spool.count))


def sensors_in(paths: Sequence[Path], options: FileOptions) -> list[LogSensor]:
    """The sensors that the logs themselves name, for a command that has no site file.

    Each has the unit that the logs first state for it, or else an empty one.
    """
    found: dict[str, LogSensor] = {}
    for path in paths:
        sheet = Sheet(path, options)
        for sensor in named_in(sheet, TimeColumns(sheet, options.time_column).columns, options):
            known = found.setdefault(normalised(sensor.id), sensor)
            found[normalised(sensor.id)] = known._replace(unit=known.unit or sensor.unit)
    return list(found.values())


def _messages(unmatched: dict[str, None], notes: Notes) -> Iterator[str]:
    if unmatched:
        yield f"Not read, because no sensor has that id, tag or name: {listed(unmatched, 100)}"
    if notes.texts:
        yield (
            f"Values that are not numbers count as failed readings: {notes.texts.total():,} "
            f"({listed([text for text, _ in notes.texts.most_common()], 10)}); "
            f"the first is in {notes.first_text}"
        )
        bounds = set(map(bound_of, notes.texts))
        if "above" in bounds:
            yield 'Of those, a value such as ">4" counts as over range'
        if "below" in bounds:
            yield 'To read a value such as "<1" as a number, add --below-limit zero, half or limit'
    if notes.footers:
        more = notes.footer_count - len(notes.footers)
        yield f"Left out as totals or remarks: {'; '.join(notes.footers)}" + (
            f"; and {more:,} more" if more else ""
        )
    if notes.empty_files:
        yield f"No readings in: {', '.join(notes.empty_files)}"
