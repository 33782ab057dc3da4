"""Users' logs as a series for each signal."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import IO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pitwatch.forecast.features import Times
from pitwatch.forecast.windows import UNFIT, Series
from pitwatch.inputs.readings import status_bits
from pitwatch.inputs.spool import Readings

Arrays = Iterable[tuple[Readings, NDArray[np.object_]]]
"""As `read_log_arrays` gives them."""
_KEPT = np.dtype([("time", "i8"), ("value", "f8"), ("line", "u4")])


class Validity(NamedTuple):
    """Which values are measurements. Without a site file: all but loggers' usual fault codes."""

    lowest: float = -math.inf
    highest: float = math.inf
    sentinels: Sequence[float] = (-99999, -32768, -9999, -999, 9999, 32767, 65535, 99999)


class LogSeries(Mapping[str, Series]):
    """They wait in `file`, so that a log of many sensors takes the memory of those in use."""

    def __init__(self, arrays: Arrays, signals: Mapping[str, Validity], file: IO[bytes]) -> None:
        self._signals, self._file = signals, file
        self._numbers = {name: number for number, name in enumerate(signals)}
        self._bounds: list[Times] = []
        line_times = []
        lines = written = 0
        for readings, statuses in arrays:
            opens_line = np.diff(readings["row"].astype(np.int64), prepend=-1) != 0
            line_times.append(readings["time"][opens_line])
            is_unfit = np.array([bool(status_bits(status) & UNFIT) for status in statuses])
            kept = np.empty(len(readings), _KEPT)
            kept["time"], kept["line"] = readings["time"], lines - 1 + opens_line.cumsum()
            kept["value"] = np.where(is_unfit[readings["status"]], np.nan, readings["value"])
            order = np.argsort(readings["sensor"], kind="stable")
            bounds = readings["sensor"][order].searchsorted(np.arange(len(signals) + 1))
            self._bounds.append(written + bounds)
            file.write(kept.take(order).tobytes())
            lines, written = lines + len(line_times[-1]), written + len(kept)
        self.line_times: Times = np.concatenate(line_times)
        """The time of each of the log's rows, in time order."""

    def __getitem__(self, name: str) -> Series:
        kept, validity = self._read(name), self._signals[name]
        values = kept["value"].copy()
        impossible = (values < validity.lowest) | (values > validity.highest) | np.isinf(values)
        values[impossible | np.isin(values, validity.sentinels)] = np.nan
        return Series(kept["time"].copy(), values)

    def __iter__(self) -> Iterator[str]:
        return iter(self._signals)

    def __contains__(self, name: object) -> bool:
        return name in self._signals

    def __len__(self) -> int:
        return len(self._signals)

    def lines(self, name: str) -> NDArray[np.uint32]:
        """For each of a signal's readings, the index of its row in `line_times`."""
        return self._read(name)["line"].copy()

    def _read(self, name: str) -> Readings:
        number, content = self._numbers[name], bytearray()
        for bounds in self._bounds:
            start, stop = (bounds[number : number + 2] * _KEPT.itemsize).tolist()
            self._file.seek(start)
            content += self._file.read(stop - start)
        return np.frombuffer(content, _KEPT)
