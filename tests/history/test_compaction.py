import multiprocessing
import os
import resource
import shutil
import signal
import sqlite3
from contextlib import closing
from itertools import count

import numpy as np
import pytest

from helpers.journal import START, Journaller
from pitwatch.errors import UserError
from pitwatch.history import compaction
from pitwatch.history.backup import back_up
from pitwatch.history.columns import DAY_MS, HOUR_MS
from pitwatch.history.writer import add_readings
from pitwatch.store.chain import next_link
from pitwatch.store.database import Batch


def fill(store, first, commits):
    sent = [(START + 1000 * n, n % 17 / 10, 0) for n in range(first, first + 10 * commits)]
    for start in range(0, len(sent), 10):
        store.write(sent[start : start + 10])
    return sent


def compact_until_killed(store, statements):
    connect, executed = sqlite3.connect, count()

    def traced(*words, **options):
        sql = connect(*words, **options)
        sql.set_trace_callback(
            lambda _: next(executed) == statements and os.kill(os.getpid(), signal.SIGKILL)
        )
        return sql

    sqlite3.connect = traced
    store.compact()


def test_a_kill_at_any_statement_loses_and_doubles_nothing(store, tmp_path, monkeypatch):
    monkeypatch.setattr(compaction, "READINGS_A_TRANSACTION", 20)
    monkeypatch.setattr("pitwatch.history.journal._BYTES_A_QUERY", 1)
    sent = fill(store, 0, 4)
    store.database.close()
    original = store.folder
    for statements in count():
        store.folder = shutil.copytree(original, tmp_path / str(statements))
        process = multiprocessing.get_context("fork").Process(
            target=compact_until_killed, args=(store, statements)
        )
        process.start()
        process.join()
        assert store.stored() == sent
        assert store.compact().readings == len(sent)
        assert store.stored() == sent
        if process.exitcode != -signal.SIGKILL:
            break
    assert (process.exitcode, statements > 40) == (0, True)


def compact_with_room_for(store, size):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
    try:
        store.compact()
    except UserError:
        os._exit(3)


def test_a_disk_that_fills_at_any_point_loses_and_doubles_nothing(store, tmp_path, monkeypatch):
    monkeypatch.setattr(compaction, "READINGS_A_TRANSACTION", 2000)
    monkeypatch.setattr("pitwatch.history.journal._BYTES_A_QUERY", 1)
    values = np.random.default_rng(1).random(8000).tolist()
    sent = [(START + n, value, 0) for n, value in enumerate(values)]
    for start in range(0, len(sent), 1000):
        store.write(sent[start : start + 1000])
    store.database.close()
    original = store.folder
    for size in count(0, 10_000):
        store.folder = shutil.copytree(original, tmp_path / str(size))
        process = multiprocessing.get_context("fork").Process(
            target=compact_with_room_for, args=(store, size)
        )
        process.start()
        process.join()
        assert store.stored() == sent
        outcome = store.compact()
        assert (outcome.readings, outcome.set_aside, store.stored()) == (len(sent), None, sent)
        if process.exitcode != 3:
            break
    assert (process.exitcode, size > 100_000) == (0, True)


def test_shrinking_hands_back_the_journals_space_and_loses_nothing(store):
    sent = [(START + n, 0.5, 0) for n in range(40_000)]
    store.write(sent)
    sent += fill(store, 100, 2)
    store.compact()
    compaction.shrink(store.folder)
    assert sum(path.stat().st_size for path in store.folder.glob("pitwatch.db*")) < 150_000
    sent += fill(store, 200, 2)
    assert store.compact().readings == len(sent)
    assert store.stored() == sent


def test_a_damaged_store_is_not_passed_off_as_a_backup(store, tmp_path):
    fill(store, 0, 3)
    store.compact()
    with (store.folder / "history.db").open("r+b") as file:
        file.seek(-2048, os.SEEK_END)
        file.write(b"\xff" * 2048)
    with pytest.raises(UserError, match="damaged"):
        back_up(store.folder, tmp_path / "copy")
    assert [path.name for path in tmp_path.iterdir()] == ["data"]


def test_the_journal_keeps_only_what_a_restart_reads(store):
    fill(store, 0, 9)
    before = store.database.recall()
    store.compact()
    assert store.database.recall() == before
    assert [row for row, *_ in store.database.blocks()] == [9]


def test_a_journal_restored_from_an_older_copy_doubles_nothing(store, tmp_path):
    sent = fill(store, 0, 3)
    back_up(store.folder, tmp_path / "copy")
    sent += fill(store, 30, 3)
    store.compact()
    store.database.close()
    shutil.copy(tmp_path / "copy/pitwatch.db", store.folder)
    restored = Journaller(store.folder)
    sent += fill(restored, 60, 5)
    restored.compact()
    assert restored.stored() == sent


def test_a_corrupt_history_file_is_set_aside(store):
    sent = fill(store, 0, 2)
    (store.folder / "history.db").write_bytes(b"rubbish" * 999)
    assert store.compact().set_aside == "corrupt-history-1.db"
    assert store.stored() == sent


def test_readings_give_way_to_summaries_by_age_and_never_by_a_clock_jump(store, clock):
    sent = fill(store, 0, 5)
    store.compact()
    for jump in (50 * 365, -100 * 365, 50 * 365):
        clock.wall += jump * DAY_MS
        store.compact()
    clock.boot = "second"
    clock.pass_days(900)
    store.compact()
    clock.pass_days(89)
    store.compact()
    assert store.stored() == sent
    clock.pass_days(2)
    assert store.compact().expired_readings == 50
    day = store.ask("overview", "T1", START, START + DAY_MS, 1)
    assert (store.stored(), day.count, day.max, day.max_ts) == ([], 50, 1.6, START + 16_000)
    clock.pass_days(640)
    store.compact()
    assert store.ask("overview", "T1", START, START + DAY_MS, 1).count == 0


def test_old_events_go_once_delivered_and_the_chain_can_still_be_checked(store, clock):
    for seq in range(1, 7):
        store.announce(seq, START)
    store.compact()
    clock.pass_days(731)
    assert store.compact().expired_events == 0
    store.database.write(Batch(facts={"delivered to broker": 4}))
    assert store.compact().expired_events == 4
    seq, link = store.database.audit_anchor()
    for _, body in store.database.events_after(0, 9):
        link = next_link(link, body)
    assert (seq, link) == (4, store.database.head[1])


def test_the_budget_warns_first_and_then_sheds_the_oldest(store, clock):
    ts = START - 30 * DAY_MS + np.arange(250_000) * 10_000
    add_readings(store.folder, [{("T1", "%"): (ts, np.random.default_rng(1).random(len(ts)), 0)}])
    first = store.compact(budget_mb=1)
    assert (first.is_nearly_full, first.shed_readings) == (True, 0)
    shed = store.compact(budget_mb=1).shed_readings
    assert 0 < shed < len(ts)
    assert np.array_equal(store.ask("readings", "T1").ts, ts[shed:])
    assert sum(path.stat().st_size for path in store.folder.glob("*.db")) <= 1_000_000
    assert store.ask("overview", "T1", int(ts[0]), START + HOUR_MS, 1).count == len(ts)


def test_the_live_file_stops_growing_without_being_shrunk(store):
    sizes = []
    for turn in range(12):
        for commit in range(5):
            first = START + 1000 * (5 * turn + commit)
            store.write([(first + n, 0.5, 0) for n in range(1000)])
        store.compact()
        with closing(sqlite3.connect(store.folder / "pitwatch.db")) as live:
            sizes += live.execute("PRAGMA page_count").fetchone()
    assert max(sizes[2:]) <= sizes[1] + 2
