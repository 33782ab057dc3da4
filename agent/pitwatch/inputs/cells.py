"""What a cell looks like, for telling a header or a footer from data."""

import re
import unicodedata
from collections.abc import Collection
from itertools import islice
from typing import Literal

MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    rf"\d{{1,4}}([-/.])\d\d?\1\d{{1,4}}(?!\d)|\d{{4}}年\d\d?月\d|\d{{8}}[T ]\d"
    rf"|(\w{{3,9}},? )?(\d\d?[-. /]*{MONTH}|{MONTH}\.? +\d\d?)[-., /]+\d",
    re.I,
)
_CLOCK = re.compile(r"\d[:时]\d")
_ONLY_CLOCK = re.compile(r"([上下]午 ?)?\d\d?[:时]\d")
_NUMBER = re.compile(r"([<>≤≥]=? ?)?[-+−]?[.,]?\d[\d.,' ]*(e[-+]?\d+)?( ?(%|ppm))?", re.I)
_NO_VALUE = re.compile(r"[-–—/?*]+|[-+]?(nan|inf|infinity)|null|none|n/?a|#[a-z/0]+[!?]?", re.I)
_SUMMARY = re.compile(
    r"((grand |sub)?totals?|sum|summe|suma|razem|average|avg|mean|max(imum)?|min(imum)?|count"
    r"|rows|records|średnia|итого|[合总小共]计|(平均|最大|最小)值?)\s*([:.(].*)?",
    re.I,
)


class StoredNumber(str):
    """A workbook's number as text. Its point is a decimal point, whatever the locale shows."""

    __slots__ = ()


def plain(text: str) -> str:
    """Without padding, full-width forms, or the marks that keep a cell text in a spreadsheet."""
    text = unicodedata.normalize("NFKC", text).strip().lstrip("\ufeff'")
    return text[2:-1].strip() if text.startswith('="') and text.endswith('"') else text


def kind_of(cell: str) -> str:
    """One of: empty, stamp (date and time), date, clock, number, no value, word."""
    text = plain(cell)
    if not text:
        return "empty"
    if _DATE.match(text):
        return "stamp" if _CLOCK.search(text) or len(text.partition("T")[2]) > 3 else "date"
    if _ONLY_CLOCK.match(text):
        return "stamp" if _DATE.search(text) else "clock"
    if _NUMBER.fullmatch(text):
        return "number"
    return "no value" if _NO_VALUE.fullmatch(text) else "word"


def is_data(cell: str) -> bool:
    return kind_of(cell) not in ("empty", "word", "no value")


def bound_of(cell: str) -> Literal["below", "above"] | None:
    """Which side of a number the cell says that its value is on, as "<1" and "≥1.5" do."""
    if kind_of(cell) != "number" or (sign := plain(cell)[0]) not in "<>≤≥":
        return None
    return "below" if sign in "<≤" else "above"


def is_summary(cell: str) -> bool:
    """Whether this labels a row of totals or statistics."""
    return bool(_SUMMARY.fullmatch(plain(cell)))


def quoted(text: str) -> str:
    """A user's text, made short and harmless enough for a message."""
    short = text if len(text) <= 60 else text[:59] + "…"
    return '"' + "".join(c if c.isprintable() else repr(c)[1:-1] for c in short) + '"'


def listed(texts: Collection[str], most: int = 20) -> str:
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(map(quoted, islice(texts, most))) + more
