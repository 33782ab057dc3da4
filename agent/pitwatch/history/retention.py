"""Let go of what has been kept long enough, and of the oldest when the disk budget is spent.

How long a thing has been kept is told by the store's own age, never by its timestamp. So a jump
of the clock purges nothing, and an imported log is kept as long as any other readings.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator

from pitwatch.history.archive import WEEK_MS, Block
from pitwatch.history.columns import DAY_MS, HOUR_MS, joined, per_period, singly
from pitwatch.history.events import EVENT_MS, SPAN
from pitwatch.history.outcome import MB, Outcome
from pitwatch.history.writer import Writer
from pitwatch.site.history import HistoryEntry

_WARN_AT, _WARN_UNTIL, _SHED_TO = 0.90, 0.85, 0.95
_BLOCKS_A_TRANSACTION = 200
_UNSET_CLOCK_UNTIL = 10 * 365 * DAY_MS
_BLOCK_IDS = "SELECT id FROM blocks INDEXED BY blocks_in_time"


def index_events(writer: Writer, live: sqlite3.Connection) -> None:
    """Note the times that new events cover, and the store's age when they were first seen."""
    sql, age = writer.sql, writer.state.age
    last = sql.execute("SELECT first_seq, last_seq, count, age FROM event_spans ORDER BY 1 DESC")
    first_seq, after, count, span_age = last.fetchone() or (0, 0, SPAN, 0)
    last.close()
    if not live.execute("SELECT 1 FROM events WHERE seq > ? LIMIT 1", (after,)).fetchall():
        return
    if count < SPAN and span_age // DAY_MS == age // DAY_MS:
        after = first_seq - 1  # the day's span is made anew, and longer
    with writer.transaction():
        while True:
            span = live.execute(
                "SELECT min(seq), max(seq), count(*), ifnull(min(ms), 0), ifnull(max(ms), 0) FROM "
                f"(SELECT seq, iif(json_valid(body), {EVENT_MS}, NULL) AS ms FROM events "
                "WHERE seq > ? ORDER BY seq LIMIT ?)",
                (after, SPAN),
            ).fetchone()
            if not span[2]:
                return
            sql.execute("DELETE FROM event_spans WHERE first_seq > ?", (after,))
            sql.execute("INSERT INTO event_spans VALUES (?, ?, ?, ?, ?, ?)", (*span, age))
            after = span[1]


def last_expired_event(writer: Writer, settings: HistoryEntry) -> int:
    query = "SELECT ifnull(max(last_seq), 0) FROM event_spans WHERE age < ?"
    return int(
        writer.sql.execute(query, (_born_before(writer, settings.events_days),)).fetchone()[0]
    )


def expire_readings(writer: Writer, settings: HistoryEntry) -> int:
    sql, expired = writer.sql, 0
    old = sql.execute(
        f"{_BLOCK_IDS} WHERE age < ?", (_born_before(writer, settings.readings_days),)
    )
    for blocks in _in_lots(old.fetchall(), _BLOCKS_A_TRANSACTION):
        with writer.transaction():
            expired += _summarise(writer, blocks)
    with writer.transaction():
        sql.execute(
            "DELETE FROM summaries WHERE id IN "
            "(SELECT id FROM summaries INDEXED BY summaries_in_time WHERE age < ?)",
            (_born_before(writer, settings.summaries_days),),
        )
    return expired


def keep_to_budget(
    writer: Writer, settings: HistoryEntry, live_bytes: int, outcome: Outcome
) -> None:
    """Nothing is shed until an earlier compaction has said that the budget is nearly reached."""
    budget, state = int(settings.budget_mb * MB), writer.state
    if state.has_warned and live_bytes + bytes_in_use(writer.sql) > budget:
        _shed(writer, int(budget * _SHED_TO) - live_bytes, outcome)
    outcome.used_bytes, outcome.budget_bytes = live_bytes + bytes_in_use(writer.sql), budget
    share = _WARN_UNTIL if state.has_warned else _WARN_AT
    outcome.is_nearly_full = outcome.used_bytes >= budget * share
    if state.has_warned != outcome.is_nearly_full:
        with writer.transaction():
            state.has_warned = outcome.is_nearly_full


def bytes_in_use(sql: sqlite3.Connection) -> int:
    query = (
        "SELECT (page_count - freelist_count) * page_size "
        "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
    )
    return int(sql.execute(query).fetchone()[0])


def _shed(writer: Writer, room: int, outcome: Outcome) -> None:
    """The oldest readings first; then the oldest summaries, before the last day's readings."""
    sql = writer.sql
    # Readings stamped by a clock that was never set are not old, whatever they say.
    recent = f"(last_ts > {writer.state.wall - DAY_MS} OR last_ts < {_UNSET_CLOCK_UNTIL})"

    def shed_blocks(which: str) -> None:
        rows = sql.execute(f"{_BLOCK_IDS} WHERE {which}").fetchall()
        for blocks in _in_lots(rows, _BLOCKS_A_TRANSACTION):
            if bytes_in_use(sql) <= room:
                return
            with writer.transaction():
                for block in blocks:
                    if bytes_in_use(sql) > room:
                        outcome.shed_readings += _summarise(writer, [block])

    shed_blocks(f"NOT {recent} ORDER BY last_ts")
    with writer.transaction():
        for (row,) in sql.execute("SELECT id FROM summaries ORDER BY week").fetchall():
            if bytes_in_use(sql) <= room:
                break
            outcome.shed_summaries += sql.execute(
                "DELETE FROM summaries WHERE id = ?", (row,)
            ).rowcount
    shed_blocks(f"{recent} ORDER BY age, last_ts")


def _summarise(writer: Writer, block_ids: list[int]) -> int:
    """Put hourly summaries in the place of these blocks. Returns how many readings they held."""
    archive, readings = writer.archive, 0
    weeks, ages = defaultdict(list), defaultdict[tuple[int, int], int](int)
    for block_id in block_ids:
        series, count, age, *head = writer.sql.execute(
            "SELECT series, count, age, id, first_ts, last_ts, minutes FROM blocks WHERE id = ?",
            (block_id,),
        ).fetchone()
        block = Block(*head)
        fine = archive.block_minutes(block) or singly(archive.block_readings(block_id))
        if len(fine.n):
            key = series, block.first_ts // WEEK_MS
            weeks[key].append(per_period(fine, HOUR_MS))
            ages[key] = max(ages[key], age)
        writer.sql.execute("DELETE FROM blocks WHERE id = ?", (block_id,))
        readings += count
    for (series, week), parts in weeks.items():
        known = archive.hours(series, week * WEEK_MS, (week + 1) * WEEK_MS)
        hours = per_period(joined([*known, *parts]), HOUR_MS)
        writer.replace_hours(series, week, hours, ages[series, week])
    return readings


def _born_before(writer: Writer, days: float) -> int:
    return writer.state.age - int(days * DAY_MS)


def _in_lots(rows: list[tuple[int]], size: int) -> Iterator[list[int]]:
    for start in range(0, len(rows), size):
        yield [id_ for (id_,) in rows[start : start + size]]
