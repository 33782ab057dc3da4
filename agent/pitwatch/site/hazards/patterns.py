"""Many things in one line: ranges of numbers, and ids and tags that follow a pattern."""

import re
from collections.abc import Iterable, Mapping
from typing import Annotated

from pydantic import Field

from pitwatch.site.entries import Place

MOST_NUMBERS = 2000
_BRIDGED = 4
_RANGE = re.compile(r"\s*(\d{1,6})\s*(?:[-–~]\s*(\d{1,6})\s*)?")
_BLANK = re.compile(r"\{(\w*)(?::0(\d))?\}")

Numbers = Annotated[
    int | str, Field(description='a count such as 150, or ranges such as "1-40, 42-150"')
]


def read_numbers(place: Place, key: str, written: int | str) -> list[int]:
    """In the order written, so that "150-1" runs backwards. Empty after a mistake."""
    if isinstance(written, int) and written < 1:
        place.wrong(key, "give a count of at least 1")
        return []
    numbers: list[int] = []
    for part in re.split("[,，、]", written if isinstance(written, str) else f"1-{written}"):
        if not (match := _RANGE.fullmatch(part)):
            place.wrong(key, f'"{part.strip()}" is no number or range; write it as "1-40, 42-150"')
            return []
        first, last = int(match[1]), int(match[2] or match[1])
        if len(numbers) + abs(last - first) >= MOST_NUMBERS:
            place.wrong(key, f"that is more than {MOST_NUMBERS}; divide them between sections")
            return []
        step = 1 if last >= first else -1
        numbers += range(first, last + step, step)
    if len(set(numbers)) < len(numbers):
        place.wrong(key, "a number comes twice; give each once")
        return []
    return numbers


def check_pattern(
    place: Place, key: str, pattern: str | None, needed: Iterable[str], allowed: Iterable[str]
) -> bool:
    """Without each of the `needed` blanks, a pattern would give two things one name."""
    if pattern is None:
        return True
    blanks, allowed = {match[1] for match in _BLANK.finditer(pattern)}, list(allowed)
    if unknown := blanks.difference(allowed):
        choices = ", ".join(f"{{{name}}}" for name in allowed)
        place.wrong(key, f"{{{min(unknown)}}} stands for nothing here; use {choices}")
        return False
    if missing := set(needed) - blanks:
        place.wrong(key, f"put {{{min(missing)}}} in it, so that each gets its own")
        return False
    return True


def fill(pattern: str, blanks: Mapping[str, object]) -> str:
    """ "S{n:03}" gives "S007"."""

    def filled(match: re.Match[str]) -> str:
        return str(blanks.get(match[1], match[0])).zfill(int(match[2] or 0))

    return _BLANK.sub(filled, pattern)


def as_stretches(numbers: Iterable[int]) -> str:
    """Such as "3, 12–40". Small gaps are bridged: a few light supports do not part a weighting."""
    spans: list[list[int]] = []
    for number in sorted(numbers):
        if spans and number - spans[-1][1] <= _BRIDGED + 1:
            spans[-1][1] = number
        else:
            spans.append([number, number])
    return ", ".join(f"{first}–{last}" if last > first else str(first) for first, last in spans)
