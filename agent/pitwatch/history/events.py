"""Search the stored events, a short query at a time.

The agent keeps no index on them, to spare the flash. Compaction notes the times that each span of
events covers, so that a search by time can pass over the other spans.
"""

import sqlite3
from collections.abc import Collection, Iterator
from itertools import islice

import msgspec

from pitwatch.alarms.events import Event, decode_event

SPAN = 2_000
EVENT_MS = (
    "CAST(round((julianday(json_extract(body, '$.time')) - 2440587.5) * 86400000) AS INTEGER)"
)
LAST_SEQ = 2**63 - 1
_SEARCHED = ("message", "message_zh", "alarm", "signal", "by", "why")

Choice = str | Collection[str] | None
SeqRange = tuple[int, int]


def seq_ranges(
    spans: sqlite3.Connection, start_ms: int | None, end_ms: int | None
) -> list[SeqRange]:
    """Where events of that period may be, newest first."""
    (indexed,) = spans.execute("SELECT ifnull(max(last_seq), 0) FROM event_spans").fetchone()
    rows = spans.execute(
        "SELECT first_seq, last_seq FROM event_spans WHERE latest >= ifnull(?, latest) "
        "AND earliest < ifnull(?, earliest + 1) ORDER BY first_seq DESC",
        (start_ms, end_ms),
    )
    return [(indexed + 1, LAST_SEQ), *rows]


class EventSearch:
    def __init__(
        self, start_ms: int | None, end_ms: int | None, text: str | None, **fields: Choice
    ) -> None:
        # Looking in the text first is several times quicker than parsing every body.
        self._tests: list[str] = []
        self._values: list[str | int] = []
        for field, choice in fields.items():
            if choice is not None:
                words = [choice] if isinstance(choice, str) else list(choice)
                if len(words) == 1:
                    self._add("instr(body, ?)", f'"{field}":{_json(words[0])}')
                test = f"json_extract(body, '$.{field}') IN (SELECT value FROM json_each(?))"
                self._add(test, _json(words))
        if text:
            self._add("instr(lower(body), lower(?))", _json(text)[1:-1])
            texts = " || char(10) || ".join(
                f"ifnull(json_extract(body, '$.{field}'), '')" for field in _SEARCHED
            )
            self._add(f"instr(lower({texts}), lower(?))", text)
        if start_ms is not None:
            self._add(f"{EVENT_MS} >= ?", start_ms)
        if end_ms is not None:
            self._add(f"{EVENT_MS} < ?", end_ms)

    def run(
        self, live: sqlite3.Connection, ranges: list[SeqRange], limit: int | None
    ) -> list[Event]:
        return list(map(decode_event, islice(self._bodies(live, ranges, limit), limit)))

    def _bodies(
        self, live: sqlite3.Connection, ranges: list[SeqRange], limit: int | None
    ) -> Iterator[str]:
        where = " AND ".join(["seq BETWEEN ? AND ?", *self._tests])
        for first, last in ranges:
            while first <= last:
                (low,) = live.execute(
                    "SELECT seq FROM events WHERE seq BETWEEN ? AND ? "
                    "ORDER BY seq DESC LIMIT 1 OFFSET ?",
                    (first, last, SPAN),
                ).fetchone() or (first,)
                rows = live.execute(
                    f"SELECT body FROM events WHERE {where} ORDER BY seq DESC LIMIT ?",
                    (low, last, *self._values, limit or -1),
                ).fetchall()
                yield from (body for (body,) in rows)
                last = low - 1

    def _add(self, test: str, value: str | int) -> None:
        self._tests.append(test)
        self._values.append(value)


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
