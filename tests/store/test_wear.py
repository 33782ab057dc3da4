"""What the store asks of a gateway's flash, and what a power cut may leave of a commit."""

import sqlite3

import pytest

from helpers.live import now_ms, until
from helpers.sites import sensor
from pitwatch.inputs.readings import RECORD
from pitwatch.store.database import Batch, Database

CATALOGUE = [("T1", "%")]


def test_an_alarm_and_its_event_are_synced_together_or_not_at_all(tmp_path):
    database = Database(tmp_path)
    assert database._sql.execute("PRAGMA synchronous").fetchone() == (2,)  # FULL
    with pytest.raises(sqlite3.IntegrityError):
        database.write(Batch(events=[(1, b"{}")], alarms={"T1.high": None}))
    assert Database(tmp_path).events_after(0, 10) == []


def test_calm_readings_share_a_commit_in_a_journal_with_no_index(broker, gateway, control_room):
    agent = gateway(broker, sensor(more="stale_after_s = 3600"))
    room, start = control_room(broker).await_agent(), now_ms() - 500
    agent.kill()  # so that they arrive together however slow the test is
    for number in range(500):
        sent = room.publish("sensors/T1", {"ts": start + number, "value": 0.1})
    sent.wait_for_publish()
    agent.start()
    until(lambda: room.status.get("journalled") == 500)
    agent.stop()
    database = Database(agent.data)
    assert 1 <= len(list(database.blocks())) <= 25
    assert database._sql.execute("PRAGMA index_list(journal)").fetchall() == []


def test_a_reader_part_way_through_the_journal_does_not_grow_the_log(tmp_path):
    database = Database(tmp_path)
    batch = Batch([(0, CATALOGUE, RECORD.pack(0, 1, 0.1, 0, 0) * 10_000)])
    database.write(batch)
    database.write(batch)
    reading = Database(tmp_path, read_only=True).blocks()
    next(reading)
    for _ in range(60):
        database.write(batch)
    log, whole = ((tmp_path / f"pitwatch.db{end}").stat().st_size for end in ("-wal", ""))
    assert log < 5 << 20 < whole / 2
