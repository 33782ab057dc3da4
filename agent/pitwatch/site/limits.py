"""Turn a signal's written limits into limits in its own unit, and check that they can work."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from pydantic import Field

from pitwatch.site.description import Direction, Level, Limit
from pitwatch.site.entries import Entry, Place
from pitwatch.site.schema import Amount, Delay, LevelWord, Period, Text
from pitwatch.units import UnitError, conversion
from pitwatch.words import Words

# Each way to state a limit: its direction, and whether a value exactly on it has reached it.
COMPARISONS: dict[str, tuple[Direction, bool]] = {
    "at_or_above": ("high", True),
    "above": ("high", False),
    "at_or_below": ("low", True),
    "below": ("low", False),
    "rise": ("rise", True),
    "fall": ("fall", True),
}
_AMOUNT = re.compile(r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*([^\d\s,.].*?)\s*")


class LimitEntry(Entry):
    level: LevelWord
    at_or_above: Amount = None
    above: Amount = None
    at_or_below: Amount = None
    below: Amount = None
    rise: Amount = None
    fall: Amount = None
    within_s: Period | None = None
    clear_below: Amount = None
    clear_above: Amount = None
    on_delay_s: Delay = 0
    off_delay_s: Delay = 0
    latch: bool = Field(False, description="true or false")
    action: Text = None
    action_zh: Text = None


def amount_in(unit: str, written: float | str, is_difference: bool = False) -> float:
    """A bare number is in `unit` already; text such as "24 ppm" is converted to it."""
    if not isinstance(written, str):
        return written
    match = _AMOUNT.fullmatch(written)
    if not match or not math.isfinite(number := float(match[1])):
        raise UnitError(f'"{written}" is not a number with a unit, such as "24 ppm"')
    convert = conversion(match[2], unit)
    # Twelve digits drop the conversion's rounding error, which operators would otherwise see.
    return float(f"{number * convert.scale if is_difference else convert(number):.12g}")


def read_limits(place: Place, tables: Sequence[Any], unit: str) -> list[Limit]:
    limits = []
    for number, table in enumerate(tables, 1):
        limit_place = place.within("limits", f"limit {number}")
        entry = limit_place.parse(LimitEntry, table)
        if entry and (limit := read_limit(limit_place, entry, unit)):
            limits.append(limit)
    limits.sort(key=lambda limit: (limit.direction, limit.level))
    for lower, higher in pairwise(limits):
        if lower.direction == higher.direction and (conflict := _conflict(lower, higher, unit)):
            place.wrong("limits", conflict)
    return limits


def read_limit(place: Place, entry: LimitEntry, unit: str) -> Limit | None:
    stated = [key for key in COMPARISONS if getattr(entry, key) is not None]
    if len(stated) != 1:
        place.wrong("", f"give exactly one of: {', '.join(COMPARISONS)}")
        return None
    direction, inclusive = COMPARISONS[stated[0]]
    is_trend = direction in ("rise", "fall")
    if is_trend != (entry.within_s is not None):
        place.wrong("within_s", "a rise or a fall needs it, and no other limit takes it")
        return None
    clear_key, other_key = "clear_below", "clear_above"
    if direction == "low":
        clear_key, other_key = other_key, clear_key
    if getattr(entry, other_key) is not None:
        place.wrong(other_key, f"a limit with {stated[0]} takes {clear_key} instead")
    written_clear = getattr(entry, clear_key)
    try:
        value = amount_in(unit, getattr(entry, stated[0]), is_trend)
        clear = None if written_clear is None else amount_in(unit, written_clear, is_trend)
    except UnitError as error:
        place.wrong("", f"{error}; a bare number is taken to be in {unit or 'its own unit'}")
        return None
    action = entry.action or entry.action_zh
    limit = Limit(
        direction=direction,
        level=Level[entry.level.upper()],
        value=value,
        inclusive=inclusive,
        clear=clear,
        within_s=entry.within_s or 0,
        on_delay_s=entry.on_delay_s,
        off_delay_s=entry.off_delay_s,
        latch=entry.latch,
        action=Words(action, entry.action_zh or action) if action else None,
    )
    if is_trend and (value <= 0 or (clear is not None and clear <= 0)):
        place.wrong(stated[0], f"give the size of the {direction}, and of {clear_key}, above 0")
    if clear is not None and limit.sign * clear > limit.sign * value:
        side = "at least" if direction == "low" else "at most"
        place.wrong(clear_key, f"{clear:g} would clear it while in alarm; give {side} {value:g}")
    return limit


def _conflict(lower: Limit, higher: Limit, unit: str) -> str | None:
    if lower.level == higher.level:
        return f"two {lower.direction} limits have the level {lower.level.word}; keep one"
    if lower.within_s != higher.within_s:
        return f"its {lower.direction} limits share one alarm; give them the same within_s"
    if lower.sign * higher.value < lower.sign * lower.value:
        return (
            f"{higher.level.word} ({higher.condition(unit).en}) would come before "
            f"{lower.level.word} ({lower.condition(unit).en}); swap their levels"
        )
    return None
