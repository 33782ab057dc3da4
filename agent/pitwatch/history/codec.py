"""Pack readings without loss, and summaries.

An instrument has few distinct values, and so has what is derived from it. A block therefore lists
its distinct values once, and follows each reading's rank in that list. Every column then changes
by small steps, which are split into byte planes and deflated.
"""

import math
import zlib
from collections.abc import Iterator

import msgspec
import numpy as np
from numpy.typing import NDArray

from pitwatch.history.columns import Floats, Integers, Readings, Summaries

_SCALES = 10.0 ** np.arange(7)[:, None]  # for each number of decimals
_SAMPLE = 32
_MAGNITUDE = np.int64(2**63 - 1)
_MEAN_BITS_DROPPED = 28  # leaves seven digits
_PLANE_WORTH_A_TABLE = 128

_Layout = tuple[int, int, int, int, int]
"""A column's length, first value, usual step, the steps' common factor, and bytes a step."""
_decode_block = msgspec.msgpack.Decoder(tuple[int, list[_Layout], bytes, int]).decode


class DamagedBlockError(ValueError):
    pass


def pack_readings(readings: Readings) -> bytes:
    decimals, value_columns = _split_values(readings.value)
    return _pack(decimals, [readings.ts, readings.quality, *value_columns])


def unpack_readings(block: bytes) -> Readings:
    decimals, (ts, quality, *value_columns) = _unpack(block)
    return Readings(ts, _join_values(decimals, *value_columns), quality)


def pack_summaries(summaries: Summaries) -> bytes:
    max_ts, n, flags, lowest, highest, mean = summaries
    decimals, value_columns = _split_values(np.concatenate((lowest, highest)))
    short_mean = mean.view(np.int64) >> _MEAN_BITS_DROPPED
    return _pack(decimals, [max_ts, n, flags, short_mean, *value_columns])


def unpack_summaries(block: bytes) -> Summaries:
    decimals, (max_ts, n, flags, short_mean, *value_columns) = _unpack(block)
    lowest, highest = _join_values(decimals, *value_columns).reshape(2, -1)
    mean = (short_mean << _MEAN_BITS_DROPPED).view(np.float64)
    return Summaries(max_ts, n, flags, lowest, highest, mean)


def _split_values(values: Floats) -> tuple[int, list[Integers]]:
    """Ranks; and each distinct value as a decimal number, and what its bits differ from that by."""
    keys, ranks = np.unique(_in_value_order(values.view(np.int64)), return_inverse=True)
    bits = _in_value_order(keys)
    distinct = bits.view(np.float64)
    with np.errstate(all="ignore"):
        plain = np.where(np.abs(distinct) < 1e12, distinct, 0)
    sample = plain[:: len(plain) // _SAMPLE + 1]
    fits = (np.rint(sample * _SCALES) / _SCALES == sample).sum(axis=1)
    decimals = int(fits.argmax())
    scale = 10**decimals
    is_decimal = fits[decimals] > 0.75 * len(sample)
    digits = np.rint(plain * (scale if is_decimal else 0)).astype(np.int64)
    return decimals, [ranks, digits, bits - (digits / scale).view(np.int64)]


def _join_values(decimals: int, ranks: Integers, digits: Integers, rest: Integers) -> Floats:
    bits = (digits / 10**decimals).view(np.int64) + rest
    values: Floats = bits.view(np.float64).take(ranks)
    return values


def _in_value_order(bits: Integers) -> Integers:
    """Makes floats' bits sort as the floats do. It is its own inverse."""
    return bits ^ ((bits >> 63) & _MAGNITUDE)


def _pack(decimals: int, columns: list[Integers]) -> bytes:
    # Looking for repeats other than runs is slow, and on noise it gains nothing.
    deflate = zlib.compressobj(wbits=-zlib.MAX_WBITS, strategy=zlib.Z_RLE)
    layouts, stream = [], bytearray()
    for column in columns:
        layout, planes = _to_planes(column)
        layouts.append(layout)
        for plane in planes:
            stream += deflate.compress(plane)
            if len(plane) >= _PLANE_WORTH_A_TABLE:
                stream += deflate.flush(zlib.Z_BLOCK)
    stream += deflate.flush()
    return msgspec.msgpack.encode((decimals, layouts, stream, _checksum(decimals, layouts, stream)))


def _unpack(block: bytes) -> tuple[int, list[Integers]]:
    try:
        decimals, layouts, stream, checksum = _decode_block(block)
    except msgspec.DecodeError:
        raise DamagedBlockError from None
    if checksum != _checksum(decimals, layouts, stream):
        raise DamagedBlockError
    planes = np.frombuffer(zlib.decompress(stream, -zlib.MAX_WBITS), np.uint8)
    return decimals, list(_from_planes(layouts, planes))


def _checksum(decimals: int, layouts: list[_Layout], stream: bytes | bytearray) -> int:
    return zlib.crc32(stream, zlib.crc32(msgspec.msgpack.encode((decimals, layouts))))


def _to_planes(column: Integers) -> tuple[_Layout, list[bytes]]:
    """Steps may overflow; they wrap, and wrap back when they are summed."""
    steps = column[1:] - column[:-1]
    if not np.count_nonzero(steps):
        return (len(column), column.item(0), 0, 1, 0), []
    sample = steps[:: len(steps) // _SAMPLE + 1].tolist()
    usual = sorted(sample)[len(sample) // 2]
    steps -= usual
    if not np.count_nonzero(steps):
        return (len(column), column.item(0), usual, 1, 0), []
    factor = math.gcd(*steps[:_SAMPLE].tolist())
    if factor != 1:
        factor = max(int(np.gcd.reduce(steps)), 1)
        steps //= factor
    zigzag = ((steps << 1) ^ (steps >> 63)).astype("<u8")
    width = (int(zigzag.max()).bit_length() + 7) // 8
    planes = [zigzag.view(np.uint8)[byte::8].tobytes() for byte in range(width)]
    return (len(column), column.item(0), usual, factor, width), planes


_STEP_OF_BYTE = (np.arange(256) >> 1) ^ -(np.arange(256) & 1)


def _from_planes(layouts: list[_Layout], planes: NDArray[np.uint8]) -> Iterator[Integers]:
    for length, first, usual, factor, width in layouts:
        column = np.zeros(length, "<i8")
        steps, size = column[1:], length - 1
        if width == 1:
            _STEP_OF_BYTE.take(planes[:size], out=steps, mode="wrap")
        elif width:
            for byte in range(width):
                steps.view(np.uint8)[byte::8] = planes[byte * size : (byte + 1) * size]
            steps[:] = ((steps >> 1) & _MAGNITUDE) ^ -(steps & 1)
        planes = planes[width * size :]
        if factor != 1:
            steps *= factor
        if usual:
            steps += usual
        if width or usual:
            column[0] = first
            column.cumsum(out=column)
        elif first:
            column.fill(first)
        yield column
