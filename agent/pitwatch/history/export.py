"""Many signals' readings as one table in time order, a bounded piece at a time."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, tzinfo
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from pitwatch.csv_output import destination
from pitwatch.errors import UserError
from pitwatch.history.columns import Integers, Readings, Series, pick
from pitwatch.history.reader import History
from pitwatch.inputs.readings import quality_words

READINGS_A_PIECE = 1_000_000
_ROWS_AT_ONCE = 20_000


class Piece(NamedTuple):
    series: list[Series]
    which: Integers
    """Each reading's place in `series`."""
    readings: Readings
    progress: float


def pieces(history: History, signals: Sequence[str], start_ms: int, end_ms: int) -> Iterator[Piece]:
    cuts = _cuts(history.stretches(signals), start_ms, end_ms)
    for done, (start, end) in enumerate(pairwise(cuts), 1):
        if found := history.as_received(signals, start, end):
            whole = Readings(*map(np.concatenate, zip(*found.values(), strict=True)))
            which = np.arange(len(found)).repeat([len(each.ts) for each in found.values()])
            order = whole.ts.argsort(kind="stable")
            yield Piece(list(found), which[order], pick(whole, order), done / (len(cuts) - 1))


def csv_rows(table: Iterable[Piece], zone: tzinfo, with_unit: bool) -> Iterator[tuple[object, ...]]:
    for series, all_which, readings, _ in table:
        signals, units = (np.array(column, object) for column in zip(*series, strict=True))
        for start in range(0, len(all_which), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            (ts, value, quality), which = pick(readings, rows), all_which[rows]
            columns = [
                _local_times(ts, zone),
                signals[which].tolist(),
                value.tolist(),
                map(quality_words, quality.tolist()),
            ]
            yield from zip(*columns, *([units[which].tolist()] * with_unit), strict=True)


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


def _local_times(ts: Integers, zone: tzinfo) -> list[str]:
    seconds = {
        second: datetime.fromtimestamp(second, zone).isoformat()
        for second in np.unique(ts // 1000).tolist()
    }
    times, places = np.unique(ts, return_inverse=True)
    texts = [
        f"{(text := seconds[time // 1000])[:19]}.{time % 1000:03}{text[19:]}"
        for time in times.tolist()
    ]
    return [texts[place] for place in places.tolist()]
