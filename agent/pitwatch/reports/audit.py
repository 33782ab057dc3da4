"""Walk the hash chain of stored events, and say where it breaks and how."""

import re
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from pitwatch.errors import UserError
from pitwatch.mqtt.gaps import Gap
from pitwatch.store.chain import FIRST_LINK, next_link
from pitwatch.store.database import DATABASE_FILE, Database, connect
from pitwatch.words import Words

HEAD_PATTERN = re.compile(r"(\d{1,18}):([0-9a-fA-F]{16,64})")
Flaw = Literal["altered", "missing", "inserted", "truncated", "differs", "unchecked"]


class Head(NamedTuple):
    """An event's seq and its link, which vouches for every event up to it."""

    seq: int
    digest: str
    """In hex. Its start will do, since it may be copied from paper."""

    def __str__(self) -> str:
        return f"{self.seq}:{self.digest}"


class Finding(NamedTuple):
    flaw: Flaw
    seq: int
    words: Words


@dataclass
class Verdict:
    anchor: Head
    """The last purged event, where the stored chain starts."""
    head: Head
    events: int = 0
    findings: list[Finding] = field(default_factory=list)
    matched: list[Head] = field(default_factory=list)

    def note(self, flaw: Flaw, seq: int, en: str, zh: str) -> None:
        self.findings.append(Finding(flaw, seq, Words(en, zh)))


class _Stub(msgspec.Struct):
    seq: int = -1
    type: str = ""


class _Alarm(msgspec.Struct):
    last: _Stub | None = None


_decode_stub = msgspec.json.Decoder(_Stub).decode


def audit(folder: Path, heads: Sequence[Head] = ()) -> Verdict:
    """`heads` were kept elsewhere. Without one, a chain that was written anew cannot be told."""
    path = folder / DATABASE_FILE
    if not path.is_file():
        raise UserError(f"{path}: there is no store here; check data_dir, or run the agent first")
    try:
        while True:
            with (
                closing(Database(folder, read_only=True)) as database,
                closing(connect(path, "ro")) as sql,
            ):
                seq, link = database.audit_anchor()
                sql.execute("BEGIN")  # one snapshot, whatever the agent adds meanwhile
                verdict = _audit(sql, Head(seq, link.hex()), heads)
                if database.audit_anchor() == (seq, link):  # else a purge has overtaken it
                    return verdict
    except (sqlite3.Error, ValueError) as error:
        raise UserError(f"{path}: it cannot be read ({error}); audit a backup instead") from None


def _audit(sql: sqlite3.Connection, anchor: Head, heads: Sequence[Head]) -> Verdict:
    verdict = Verdict(anchor, head=anchor)
    rows = sql.execute("SELECT seq, CAST(body AS BLOB), CAST(link AS BLOB) FROM events ORDER BY 1")
    _walk(verdict, rows)
    if (known := _last_seq_known(sql, verdict)) > verdict.head.seq:
        last = verdict.head.seq
        verdict.note(
            "truncated",
            known,
            f"the record ends at event {last}, yet the store shows that it once reached {known}",
            f"记录止于事件 {last}，但存储显示曾有事件 {known}",
        )
    for head in heads:
        row = sql.execute("SELECT CAST(link AS BLOB) FROM events WHERE seq = ?", (head.seq,))
        _compare(verdict, head, next((stored.hex() for (stored,) in row), None))
    verdict.findings.sort(key=lambda finding: finding.seq)
    return verdict


def _walk(verdict: Verdict, rows: Iterable[tuple[int, bytes, bytes]]) -> None:
    last, link = verdict.anchor.seq, bytes.fromhex(verdict.anchor.digest)
    before_last = (0, b"")
    due_link = link
    """What the last link should have been, so that one damaged link is one finding."""
    is_last_flawed = False
    skips: list[Gap] = []
    for seq, body, stored in rows:
        verdict.events += 1
        stub, computed = _stub_of(body), next_link(link, body)
        is_chained = stored == computed or stored == next_link(due_link, body)
        gap = Gap(last + 1, seq - 1) if last and seq > last + 1 else None
        flaws = len(verdict.findings)
        if not is_chained and stored == next_link(before_last[1], body):
            del verdict.findings[flaws - is_last_flawed :]
            skips = [skip for skip in skips if skip.last != last - 1]
            verdict.note("inserted", last, f"event {last} was inserted", f"事件 {last} 系插入")
        elif stub.seq != seq or not (is_chained or gap or not last):
            verdict.note("altered", seq, f"event {seq} has been altered", f"事件 {seq} 已被改动")
        elif not is_chained:
            between = f"between {last} and {seq}" if last else f"before {seq}"
            verdict.note(
                "missing",
                seq,
                f"events are missing {between}"
                + ("" if gap and gap.size else f", or event {seq} has been altered"),
                f"事件 {seq} 之前有记录缺失" + ("" if gap and gap.size else "，或该事件已被改动"),
            )
        elif gap:
            skips.append(gap)
        if stub.type == "seq_skipped" and skips and skips[-1].size is None:
            skips.pop()
        is_last_flawed = len(verdict.findings) > flaws
        before_last, last, link, due_link = (last, link), seq, stored, computed
    verdict.head = Head(last, link.hex())
    for first, final in skips:
        verdict.note(
            "missing",
            first,
            f"events {first} to {final} are missing, though the chain joins across them: the "
            "disk failed before they were stored, or they were removed and the chain rewritten",
            f"事件 {first} 至 {final} 缺失，但哈希链连续：保存前磁盘故障，或被删除后重写了哈希链",
        )


def _stub_of(body: bytes) -> _Stub:
    try:
        return _decode_stub(body)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return _Stub()


def _last_seq_known(sql: sqlite3.Connection, verdict: Verdict) -> int:
    """The alarms' states and the delivery marks outlive events that are cut off the end."""
    states = sql.execute("SELECT state FROM alarms")
    lasts = (msgspec.json.decode(state, type=_Alarm).last for (state,) in states)
    seqs = [last.seq for last in lasts if last]
    # A new store's marks stand just before its first event, and so prove nothing.
    marks = sql.execute(
        "SELECT value FROM facts WHERE name LIKE 'delivered to %' AND typeof(value) = 'integer'"
    )
    seqs += [mark for (mark,) in marks if verdict.head.seq]
    return max(seqs, default=0)


def _compare(verdict: Verdict, head: Head, stored: str | None) -> None:
    if head.seq == verdict.anchor.seq:
        stored = verdict.anchor.digest
    elif head.seq == 0:  # of a store that had no events yet
        stored = FIRST_LINK.hex()
    seq = head.seq
    if stored and stored.startswith(head.digest.lower()):
        verdict.matched.append(head)
    elif stored:
        verdict.note(
            "differs",
            seq,
            f"the chain at event {seq} is not the one that was published: it has been rewritten",
            f"事件 {seq} 处的哈希与已发布的不符：记录已被重写",
        )
    elif seq < verdict.anchor.seq:
        verdict.note(
            "unchecked",
            seq,
            f"event {seq} has been purged, so its head cannot be checked; use a later head",
            f"事件 {seq} 已被清理，无法核对；请使用较新的链头",
        )
    else:
        verdict.note(
            "truncated" if seq > verdict.head.seq else "missing",
            seq,
            f"event {seq}, whose head was published, is not in the store",
            f"已发布链头的事件 {seq} 不在存储中",
        )
