"""Delete from the agent's own database, in bites too small to hold up an alarm's commit."""

import sqlite3
import time
from collections.abc import Iterable

from pitwatch.store.database import AUDIT_ANCHOR

_BITE_ROWS = 200
_BITE_BYTES = 128 << 10
# SQLite has no queue for its lock: a waiting agent tries again after 1 ms, and then after 2 more.
# The pause also means that a bite starts with a fresh time slice, and ends before it is over.
_PAUSE_S = 0.004


def prepare(live: sqlite3.Connection) -> None:
    # A delete that a power cut undoes is simply done again, so it need not wait for the disk.
    live.execute("PRAGMA synchronous = NORMAL")
    live.execute("PRAGMA secure_delete = OFF")


def trim_journal(live: sqlite3.Connection, bookmark: int) -> None:
    """The bookmarked row stays, so ids are never reused; and so do the rows a restart reads."""
    (needless,) = live.execute("SELECT block_before FROM checkpoint").fetchone() or (0,)
    while last := _bite(live, "journal", "id", "records", min(needless, bookmark - 1)):
        live.execute("DELETE FROM journal WHERE id <= ?", (last,))


def purge_events(live: sqlite3.Connection, until_seq: int, brokers: Iterable[str]) -> int:
    """Except those that a broker is still owed, and the last, which the chain goes on from."""
    (head,) = live.execute("SELECT ifnull(max(seq), 0) FROM events").fetchone()
    until_seq, purged = min(until_seq, head - 1), 0
    for broker in brokers:
        fact = live.execute("SELECT value FROM facts WHERE name = ?", (f"delivered to {broker}",))
        (delivered,) = fact.fetchone() or (0,)
        until_seq = min(until_seq, delivered)
    while last := _bite(live, "events", "seq", "body", until_seq):
        with live:
            live.execute("BEGIN IMMEDIATE")
            live.execute(
                "REPLACE INTO facts SELECT ?, seq || ':' || lower(hex(link)) FROM events "
                "WHERE seq = ?",
                (AUDIT_ANCHOR, last),
            )
            purged += live.execute("DELETE FROM events WHERE seq <= ?", (last,)).rowcount
    return purged


def _bite(live: sqlite3.Connection, table: str, key: str, content: str, until: int) -> int:
    """The last key of the next bite, or 0. Reading it now spares the delete a wait for the disk."""
    last = size = 0
    rows = live.execute(
        f"SELECT {key}, {content} FROM {table} WHERE {key} <= ? ORDER BY {key} LIMIT ?",
        (until, _BITE_ROWS),
    )
    for row in rows:
        last, size = row[0], size + len(row[1])
        if size >= _BITE_BYTES:
            break
    rows.close()
    time.sleep(_PAUSE_S)
    return last
