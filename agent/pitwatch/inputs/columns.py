"""A column's heading, taken apart into a name and a unit."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from pitwatch.inputs.cells import plain
from pitwatch.units import standard_spelling

_BRACKETS = re.compile(r"(.*?)[\s/_]*(?:\[([^\[\]]*)\]|\((.*)\)|【(.*)】)", re.S)
_BEFORE_UNIT = re.compile(r"[\s_/,]+|(?=[%°])")
_LONGEST_HEADING = 200  # anything longer is a sentence, and carries no unit


class Column(NamedTuple):
    """`Column(3, "O2 (vol%)", "o2", "%")`. A unit that pitwatch does not know stays as written."""

    position: int
    header: str
    name: str
    unit: str | None


def column_from(position: int, header: str, unit_below: str = "") -> Column:
    """`unit_below` is the column's cell in a row of units under the header."""
    name, unit = split_unit(header)
    if below := unit_from(unit_below):
        # "Point C" over "%" is a name, though it ends like a temperature.
        name, unit = name if unit == below else header, below
    return Column(position, header, normalised(name), unit)


def normalised(name: str) -> str:
    """ "Fly Ash", "fly-ash" and "FLY_ASH " are all "fly_ash"."""
    return re.sub(r"[\s_.\-]+", "_", plain(name).removeprefix("# ").casefold()).strip("_")


def unit_from(text: str) -> str | None:
    """The unit in a cell that holds nothing else."""
    unit = plain(text)
    if unit[:1] + unit[-1:] in ("[]", "()"):
        unit = unit[1:-1].strip()
    return standard_spelling(unit) or (unit if unit.strip("-–—/") else None)


def split_unit(header: str) -> tuple[str, str | None]:
    text = plain(header)
    if len(text) > _LONGEST_HEADING:
        return text, None
    if (bracketed := _BRACKETS.fullmatch(text)) and bracketed[1]:
        return bracketed[1], unit_from(bracketed[2] or bracketed[3] or bracketed[4] or "")
    for gap in _BEFORE_UNIT.finditer(text, 1):
        if unit := _unit_in_suffix(text[gap.end() :]):
            return text[: gap.start()], unit
    return text, None


def _unit_in_suffix(suffix: str) -> str | None:
    """Names cannot always hold a slash, so "m3_min" and "m3 per min" stand for m3/min."""
    words = [word for word in re.split(r"[\s_/]+", suffix) if word.casefold() != "per"]
    if unit := standard_spelling("/".join(words)):
        return unit
    if len(words) != 2:
        return None
    if words[0].casefold() in ("deg", "vol", "°", "%"):
        return standard_spelling("".join(words).casefold().replace("pct", "%"))
    if len(words[0]) > 1 and all(map(standard_spelling, words)):
        return "/".join(words)  # a ratio such as mm/m, which must not pass for metres
    return None


class ColumnIndex:
    def __init__(self, columns: Iterable[Column]) -> None:
        self._by_key: dict[tuple[object, ...], list[Column]] = defaultdict(list)
        for column in columns:
            for key in _keys(column, column.name):
                self._by_key[key].append(column)

    def called(self, alias: str) -> list[Column]:
        """The columns that fit `alias` best. An alias with a unit fits only that unit."""
        keys = _keys(column_from(0, alias), normalised(alias))
        return next(filter(None, map(self._by_key.get, keys)), [])


def _keys(column: Column, bare_name: str) -> list[tuple[object, ...]]:
    """The ways to be the same column, closest first."""
    return [
        ("as written", column.header),
        ("in any case", _squeezed(normalised(column.header))),
        ("without its unit", _squeezed(bare_name)),
        ("with its unit", _squeezed(column.name), column.unit),
    ]


def _squeezed(name: str) -> str:
    """So that "flyAsh" is "fly_ash", while "t1_1" stays apart from "t11"."""
    return re.sub(r"(?<!\d)_|_(?!\d)", "", name)
