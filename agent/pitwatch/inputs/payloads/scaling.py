"""Scale and offset, such as from 4-20 mA, with a result that has no rounding noise."""

import math
from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache

WHOLE = 1.5 * 2**52
"""Floats of this size are whole, so adding and removing it rounds, far quicker than round()."""
_PLACES = 1e9
_NOISE = 4e-16
_LARGEST_QUICK = 1e5


@lru_cache(maxsize=1024)
def scaler(scale: float, offset: float) -> Callable[[float], float]:
    """5.68 mA gives 0.42 %, and not 0.41999999999999993."""
    exact_scale, exact_offset, size = Decimal(repr(scale)), Decimal(repr(offset)), abs(offset)

    def scaled(raw: float) -> float:
        product = raw * scale
        if (span := abs(product) + size) < _LARGEST_QUICK:
            # Nearly every result is a short decimal, which floats find at a quarter of the cost.
            value = product + offset
            short = (value * _PLACES + WHOLE - WHOLE) / _PLACES
            if abs(short - value) <= span * _NOISE:
                return short
        elif not math.isfinite(raw):
            return raw
        return float(Decimal(repr(raw)).fma(exact_scale, exact_offset))

    return scaled
