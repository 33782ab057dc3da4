"""Many signals' readings as one table in time order, a bounded piece at a time."""

import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from datetime import datetime, tzinfo
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryFile, gettempdir
from typing import IO, NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from pitwatch.csv_output import csv_cell, destination
from pitwatch.errors import UserError
from pitwatch.history.columns import Integers, Readings, Series, pick
from pitwatch.history.reader import History
from pitwatch.inputs.readings import quality_words

READINGS_A_PIECE = 500_000
_SIGNALS_A_PIECE = 200
_MOST_PIECES_A_PASS = 32
_ROWS_AT_ONCE = 50_000
_ROW = np.dtype([("series", np.int32), ("ts", np.int64), ("value", float), ("quality", np.int32)])


class Piece(NamedTuple):
    series: list[Series]
    which: Integers
    """Each reading's place in `series`."""
    readings: Readings
    progress: float


def pieces(history: History, signals: Sequence[str], start_ms: int, end_ms: int) -> Iterator[Piece]:
    """Each pass unpacks a block of every signal, so with many signals it makes several pieces."""
    cuts = _cuts(history.stretches(signals), start_ms, end_ms)
    a_pass = min(1 + len(signals) // _SIGNALS_A_PIECE, _MOST_PIECES_A_PASS)
    for first in range(0, len(cuts) - 1, a_pass):
        parts = _parted(history, signals, cuts[first : first + a_pass + 1])
        for done, (series, rows) in enumerate(parts, first + 1):
            if len(rows):
                order = rows["ts"].argsort(kind="stable")
                readings = pick(Readings(rows["ts"], rows["value"], rows["quality"]), order)
                yield Piece(series, rows["series"][order], readings, done / (len(cuts) - 1))


def csv_lines(table: Iterable[Piece], zone: tzinfo, with_unit: bool) -> Iterator[str]:
    """Many at a time. Each distinct cell is spelt once, which is ten times quicker than by rows."""
    milliseconds = _texts(f".{each:03}" for each in range(1000))
    for series, all_which, readings, _ in table:
        signals = _texts(csv_cell(each.signal) + "," for each in series)
        units = _texts(f",{csv_cell(each.unit)}\n" if with_unit else "\n" for each in series)
        for start in range(0, len(all_which), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            (ts, value, quality), which = pick(readings, rows), all_which[rows]
            seconds, second = np.unique(ts // 1000, return_inverse=True)
            stamps = [datetime.fromtimestamp(each, zone).isoformat() for each in seconds.tolist()]
            bits, number = np.unique(value.view(np.int64), return_inverse=True)
            qualities, word = np.unique(quality, return_inverse=True)
            columns = (
                _texts(stamp[:19] for stamp in stamps)[second],
                milliseconds[ts % 1000],
                _texts(stamp[19:] + "," for stamp in stamps)[second],
                signals[which],
                _texts(csv_cell(each) + "," for each in bits.view(np.float64).tolist())[number],
                _texts(map(quality_words, qualities.tolist()))[word],
                units[which],
            )
            yield "".join(np.column_stack(columns).ravel().tolist())


def write_parquet(table: Iterable[Piece], zone: ZoneInfo, out: Path) -> None:
    """`out` appears whole or not at all."""
    try:
        import pyarrow as pa
        from pyarrow.parquet import ParquetWriter
    except ModuleNotFoundError:
        raise UserError(
            f"{out}: Parquet needs pyarrow, which a gateway install leaves out. Export a .csv "
            'file, or run this in the pitwatch folder: pip install ".[parquet]"'
        ) from None
    schema = pa.schema(
        {
            "time": pa.timestamp("ms", zone.key),
            "signal": pa.string(),
            "value": pa.float64(),
            "quality": pa.string(),
            "unit": pa.string(),
        }
    )
    with destination(out) as file, ParquetWriter(file.buffer, schema, compression="zstd") as writer:
        for series, which, (ts, value, quality), _ in table:
            signals, units = (pa.array(c).take(which) for c in zip(*series, strict=True))
            bits, places = np.unique(quality, return_inverse=True)
            words = pa.array(map(quality_words, bits.tolist())).take(places)
            writer.write_table(pa.table([ts, signals, value, words, units], schema=schema))


def _cuts(stretches: list[tuple[int, int, int]], start_ms: int, end_ms: int) -> list[int]:
    """Times that part the readings about evenly, taking each stretch to be evenly filled."""
    if not stretches:
        return []
    first, last, count = np.array(stretches).T
    times, rate = np.concatenate((first, last + 1)), count / (last + 1 - first)
    order = times.argsort()
    times, rates = times[order], np.concatenate((rate, -rate))[order].cumsum().clip(0)
    so_far = np.concatenate(([0], (rates[:-1] * np.diff(times)).cumsum()))
    inner = np.interp(np.arange(READINGS_A_PIECE, so_far[-1], READINGS_A_PIECE), so_far, times)
    cuts = np.concatenate((times[[0, -1]], inner.astype(np.int64)))
    return [int(cut) for cut in np.unique(cuts.clip(start_ms, end_ms))]


def _parted(
    history: History, signals: Sequence[str], edges: list[int]
) -> Iterator[tuple[list[Series], NDArray[np.void]]]:
    """The readings from each edge to the next. All but the first lot wait in temporary files."""
    found: list[Series] = []
    with ExitStack() as stack:
        files: list[IO[bytes]] = [io.BytesIO()]
        files += (stack.enter_context(TemporaryFile()) for _ in edges[2:])
        periods = dict.fromkeys(signals, (edges[0], edges[-1]))
        for series, readings in stack.enter_context(closing(history.one_by_one(periods))):
            rows = np.empty(len(readings.ts), _ROW)
            rows["series"] = len(found)
            rows["ts"], rows["value"], rows["quality"] = readings
            found.append(series)
            bounds = pairwise(readings.ts.searchsorted(edges).tolist())
            for file, (start, end) in zip(files, bounds, strict=True):
                _put_aside(file, rows[start:end])
        for file in files:
            file.seek(0)
            rows = np.frombuffer(file.read(), _ROW)
            file.close()
            yield found, rows


def _put_aside(file: IO[bytes], rows: NDArray[np.void]) -> None:
    try:
        file.write(rows.tobytes())
        file.flush()
    except OSError as error:
        with suppress(OSError):  # closing would try the write again
            file.close()
        raise UserError(
            f"{gettempdir()}: cannot hold the readings that wait their turn ({error.strerror}); "
            "set TMPDIR to a folder with 500 MB free, or export fewer signals at a time"
        ) from None


def _texts(texts: Iterable[str]) -> NDArray[np.object_]:
    return np.fromiter(texts, object)
