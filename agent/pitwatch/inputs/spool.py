"""Readings put aside in a temporary file, and handed back in time order in bounded memory."""

from collections.abc import Iterator
from dataclasses import dataclass
from tempfile import gettempdir
from typing import IO

import numpy as np
from numpy.typing import NDArray

from pitwatch.errors import UserError

# `row` numbers the rows that have readings, through all the files, with a gap between files.
READING = np.dtype(
    [("time", "i8"), ("value", "f8"), ("row", "u4"), ("sensor", "u4"), ("status", "u4")]
)
Readings = NDArray[np.void]
_STRIDE = 64  # memory holds the time of one reading in this many
_WINDOW = 65_536


@dataclass
class _Run:
    """A block of readings, sorted by time."""

    start: int
    count: int
    marks: NDArray[np.int64]
    mirror: int | None = None
    taken: int = 0


class Spool:
    def __init__(self, file: IO[bytes]) -> None:
        self.count = 0
        self._file = file
        self._runs: list[_Run] = []

    def add(self, readings: Readings) -> None:
        if not len(readings):
            return
        if (np.diff(readings["time"]) < 0).any():
            readings = readings.take(np.argsort(readings["time"], kind="stable"))
        self._runs.append(_Run(self.count, len(readings), readings["time"][::_STRIDE].copy()))
        try:
            self._file.write(readings.tobytes())
            self._file.flush()
        except OSError as error:
            raise UserError(
                f"{gettempdir()}: cannot hold the logs' readings ({error.strerror}); they take "
                f"{READING.itemsize} bytes each, so set TMPDIR to a folder with that much room"
            ) from None
        self.count += len(readings)

    def reverse(self, since: int, rows: range) -> None:
        """Turn round the `rows` of the readings added since `count` was `since`."""
        for run in self._runs:
            if run.start >= since:
                run.mirror = rows[0] + rows[-1]

    def in_order(self) -> Iterator[Readings]:
        """By time, then by row. Readings of one time always come together."""
        marks = np.sort(np.concatenate([run.marks for run in self._runs]))
        ends = np.unique(marks[_WINDOW // _STRIDE :: _WINDOW // _STRIDE]).tolist()
        waiting = sorted(self._runs, key=lambda run: -run.marks[0])
        open_runs = []
        for end in [*ends, np.iinfo(np.int64).max]:
            while waiting and waiting[-1].marks[0] < end:
                open_runs.append(waiting.pop())
            window = np.frombuffer(b"".join(self._take(run, end) for run in open_runs), READING)
            open_runs = [run for run in open_runs if run.taken < run.count]
            if len(window):
                yield window.take(np.lexsort((window["row"], window["time"])))

    def _take(self, run: _Run, end: int) -> bytes:
        """The run's next readings, as far as the time `end`."""
        at_most = min(run.count, int(np.searchsorted(run.marks, end)) * _STRIDE) - run.taken
        self._file.seek((run.start + run.taken) * READING.itemsize)
        readings = np.frombuffer(bytearray(self._file.read(at_most * READING.itemsize)), READING)
        readings = readings[: np.searchsorted(readings["time"], end)]
        run.taken += len(readings)
        if run.mirror is not None:
            readings["row"] = run.mirror - readings["row"]
        return readings.tobytes()
