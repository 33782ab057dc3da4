"""Units of measurement, and conversion between them."""

import unicodedata
from typing import NamedTuple

# Each dimension's units, as multiples of its base unit (the one with factor 1).
DIMENSIONS: dict[str, dict[str, float]] = {
    "fraction": {"%": 1, "ppm": 1e-4, "ppb": 1e-7},
    "temperature": {"°C": 1, "K": 1, "°F": 5 / 9},
    "pressure": {
        "Pa": 1,
        "hPa": 100,
        "mbar": 100,
        "kPa": 1e3,
        "bar": 1e5,
        "MPa": 1e6,
        "psi": 6894.757293168,
        "mmHg": 133.322387415,
        "inHg": 3386.389,
    },
    "force": {"kN": 1, "N": 1e-3, "MN": 1e3, "tf": 9.80665},
    "speed": {"m/s": 1, "m/min": 1 / 60, "ft/min": 0.00508, "m/d": 1 / 86400},
    "length": {"m": 1, "mm": 1e-3, "cm": 1e-2, "km": 1e3, "ft": 0.3048},
    "flow": {"m3/min": 1, "m3/s": 60, "m3/h": 1 / 60, "L/min": 1e-3, "cfm": 0.028316846592},
    "gas content": {"m3/t": 1},
    "angle": {"°": 1},
}
_ZERO_POINTS = {"K": -273.15, "°F": -160 / 9}
_OTHER_SPELLINGS = {
    "%": ("%vol", "vol%", "%v/v", "pct", "percent", "%ch4", "%o2", "%co2", "%rh"),
    "ppm": ("ppmv", "ppmco", "10-6", "×10-6", "10^-6", "10−6", "×10−6"),
    "m": ("米",),
    "mm": ("毫米",),
    "MPa": ("兆帕",),
    "kPa": ("千帕",),
    "kN": ("千牛",),
    "m/s": ("mps", "米/秒"),
    "°C": ("c", "degc", "celsius", "摄氏度"),
    "°F": ("f", "degf"),
    "ft/min": ("fpm",),
    "m/d": ("m/day",),
    "°": ("deg", "degree", "degrees", "度"),
}
_DIMENSION_OF = {unit: name for name, units in DIMENSIONS.items() for unit in units}
_BY_SPELLING = {unit.casefold(): unit for unit in _DIMENSION_OF} | {
    spelling: unit for unit, spellings in _OTHER_SPELLINGS.items() for spelling in spellings
}


class UnitError(ValueError):
    """Two units measure different things."""


class Conversion(NamedTuple):
    """`value * scale + offset`. A difference between two values takes the scale alone."""

    scale: float = 1.0
    offset: float = 0.0

    def __call__(self, value: float) -> float:
        return value * self.scale + self.offset


def standard_spelling(unit: str) -> str | None:
    """ "MPa" for "mpa" and "°C" for "℃"; None for a unit that pitwatch does not know."""
    return _BY_SPELLING.get(unicodedata.normalize("NFKC", unit).replace(" ", "").casefold())


def dimension_of(unit: str) -> str | None:
    return _DIMENSION_OF.get(standard_spelling(unit) or "")


def conversion(source: str, target: str) -> Conversion:
    """How to express a value in `source` in `target`. An unknown unit converts only to itself."""
    old, new = standard_spelling(source) or source, standard_spelling(target) or target
    if old == new:
        return Conversion()
    dimension = _DIMENSION_OF.get(old)
    if dimension is None or dimension != _DIMENSION_OF.get(new):
        raise UnitError(f'"{source}" cannot be converted to "{target}"')
    factors = DIMENSIONS[dimension]
    shift = _ZERO_POINTS.get(old, 0.0) - _ZERO_POINTS.get(new, 0.0)
    return Conversion(factors[old] / factors[new], shift / factors[new])
