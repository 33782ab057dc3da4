"""Reduce a period to a few buckets, reading as few readings as an exact answer allows."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pitwatch.history.archive import Archive, Block
from pitwatch.history.columns import (
    MINUTE_MS,
    Floats,
    Integers,
    Readings,
    Summaries,
    combined,
    joined,
    pick,
    singly,
)

_WORTH_REDUCING = 1024


class Overview(NamedTuple):
    """Bucket i runs from `edges[i]` up to `edges[i + 1]`.

    Faults and calibration readings are not counted, though their bits show in `flags`. A number
    that is over range counts only in `min` and `max`. A bucket with no number has NaN for its
    values and -1 for `max_ts`.
    """

    edges: Integers
    count: Integers  # type: ignore[assignment]  # tuple has a method of this name
    min: Floats
    max: Floats
    max_ts: Integers
    """When the bucket first reached its highest value."""
    mean: Floats
    flags: Integers
    """The quality bits of all the bucket's readings together."""


def bucket_edges(start_ms: int, end_ms: int, buckets: int) -> Integers:
    """Buckets of a minute or more meet on whole minutes, so that summaries can fill them."""
    span = end_ms - start_ms
    if span <= 0 or buckets < 1:
        raise ValueError("an overview needs a period that ends after it starts, and a bucket")
    edges = np.array([start_ms + span * index // buckets for index in range(buckets + 1)])
    if span >= buckets * MINUTE_MS:
        edges[1:-1] = (edges[1:-1] + MINUTE_MS // 2) // MINUTE_MS * MINUTE_MS
    return edges


class Buckets:
    def __init__(self, edges: Integers) -> None:
        self._edges = edges
        self._start, self._end = int(edges[0]), int(edges[-1])
        self._meet_on_minutes = not (edges[1:-1] % MINUTE_MS).any()

    def stored(self, archive: Archive, series: int) -> Iterator[Summaries]:
        for hours in archive.hours(series, self._start, self._end):
            yield _between(hours, self._start, self._end)
        for block in archive.blocks(series, self._start, self._end):
            yield from self._of_block(archive, block)

    def of_readings(self, readings: Readings) -> Summaries:
        return singly(readings.between(self._start, self._end))

    def fill(self, parts: list[Summaries]) -> Overview:
        size = len(self._edges) - 1
        count, flags = np.zeros((2, size), np.int64)
        lowest, highest, mean = np.full((3, size), np.nan)
        max_ts = np.full(size, -1)
        if parts := [part for part in parts if len(part.n)]:
            used, found = self._reduce(joined(parts))
            count[used], flags[used], mean[used] = found.n, found.flags, found.mean
            lowest[used], highest[used] = found.min, found.max
            max_ts[used] = np.where(np.isnan(found.max), -1, found.max_ts)
        return Overview(self._edges, count, lowest, highest, max_ts, mean, flags)

    def _reduce(self, fine: Summaries) -> tuple[Integers, Summaries]:
        bounds = fine.max_ts.searchsorted(self._edges)
        used = (bounds[1:] > bounds[:-1]).nonzero()[0]
        return used, combined(fine, bounds[used])

    def _of_block(self, archive: Archive, block: Block) -> Iterator[Summaries]:
        start, end = self._start, self._end
        minutes = archive.block_minutes(block) if self._meet_on_minutes else None
        whole_from = -(-start // MINUTE_MS) * MINUTE_MS if block.first_ts < start else start
        whole_until = end // MINUTE_MS * MINUTE_MS if block.last_ts >= end else end
        if minutes is None or whole_from >= whole_until:
            fine = self.of_readings(archive.block_readings(block.id))
            yield self._reduce(fine)[1] if len(fine.n) > _WORTH_REDUCING else fine
            return
        yield _between(minutes, whole_from, whole_until)
        if (whole_from, whole_until) != (start, end):
            readings = archive.block_readings(block.id)
            yield singly(readings.between(start, whole_from))
            yield singly(readings.between(whole_until, end))


def _between(summaries: Summaries, start_ms: int, end_ms: int) -> Summaries:
    return pick(summaries, slice(*summaries.max_ts.searchsorted((start_ms, end_ms))))
