"""A report as titled tables of typed cells, which the page and the spreadsheet both show."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo

from pitwatch.reports.audit import Head
from pitwatch.reports.periods import Period
from pitwatch.words import Words


class Moment(NamedTuple):
    ms: int

    def local(self, zone: ZoneInfo) -> datetime:
        return datetime.fromtimestamp(self.ms // 1000, zone)


class Share(NamedTuple):
    fraction: float


class Trend(NamedTuple):
    """The highest and lowest value in each slice of the period, or NaN."""

    highs: Sequence[float]
    lows: Sequence[float]


class Mean(float):
    """Its later digits mean nothing, and a page leaves them out."""


Cell = Words | str | int | float | Moment | timedelta | Share | Trend | None


class Column(NamedTuple):
    title: Words
    holds: Literal["word", "number", "time", "text", "trend"] = "word"


class Row(NamedTuple):
    cells: Sequence[Cell]
    level: str | None = None
    """Marks the row as abnormal."""


@dataclass
class Table:
    title: Words
    """At most 31 characters, since it names a sheet."""
    columns: Sequence[Column]
    rows: list[Row]
    note: Words | None = None


@dataclass
class Report:
    site_id: str
    zone: ZoneInfo
    period: Period
    title: Words
    head: Head
    particulars: list[tuple[Words, Cell]]
    summary: list[tuple[Words, Cell]]
    caveats: list[Words]
    signatories: list[Words]
    tables: list[Table] = field(default_factory=list)


SIGN_OFF = Words("Sign-off", "签字")
SIGN_OFF_BLANKS = (Words("Name", "姓名"), Words("Signature", "签名"), Words("Date", "日期"))
REMARKS = Words("Remarks and actions taken", "备注及处理措施")
AUDIT_HEAD = Words("Audit head", "审计链头")
ADVISORY = Words(
    "pitwatch is advisory. It records that a level was reached, and not that power was cut.",
    "pitwatch 仅供参考：记录的是达到某一级别，并不表示已经断电。",
)
NOTHING = Words("None", "无")


def joined(parts: Iterable[Words | None], en: str = "; ", zh: str = "；") -> Words:
    kept = [part for part in parts if part]
    return Words(en.join(part.en for part in kept), zh.join(part.zh for part in kept))
