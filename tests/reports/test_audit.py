import json
import sqlite3
from contextlib import closing

import pytest

from helpers.live import until
from helpers.sites import sensor
from pitwatch.alarms.events import encode_event
from pitwatch.reports.audit import Head, audit
from pitwatch.store.chain import FIRST_LINK, next_link
from pitwatch.words import Words

LAST = 12


@pytest.fixture
def mine(make_mine):
    mine = make_mine(sensor(more="stale_after_s = 864000"))
    for _ in range(LAST // 2):
        mine.send(1.1)
        mine.send(0.1)
    mine.store()
    assert mine.last.seq == LAST
    return mine


def tamper(mine, statement, *values):
    with closing(sqlite3.connect(mine.site.data_dir / "pitwatch.db")) as sql, sql:
        return sql.execute(statement, values).fetchall()


def rewrite_chain(mine):
    link = FIRST_LINK
    for seq, body in tamper(mine, "SELECT seq, body FROM events ORDER BY seq"):
        link = next_link(link, body.encode())
        tamper(mine, "UPDATE events SET link = ? WHERE seq = ?", link, seq)


def flaws(mine, *heads):
    return [(found.flaw, found.seq) for found in audit(mine.site.data_dir, heads).findings]


def head_at(mine, seq):
    return Head(*tamper(mine, "SELECT seq, lower(hex(link)) FROM events WHERE seq = ?", seq)[0])


def test_an_untouched_record_passes(mine):
    assert flaws(mine, head_at(mine, 5), head_at(mine, LAST), Head(0, "0" * 64)) == []


@pytest.mark.parametrize("seq", [2, 7, LAST])
@pytest.mark.parametrize(
    "change",
    ["body = replace(body, 'T1', 'T2')", "body = 'x'", "body = x'ff'", "link = 7", "link = x''"],
)
def test_an_altered_event_is_named(mine, change, seq):
    tamper(mine, f"UPDATE events SET {change} WHERE seq = ?", seq)
    assert flaws(mine) == [("altered", seq)]


@pytest.mark.parametrize(
    ("removed", "found"),
    [
        ("seq = 1", [("missing", 2)]),
        ("seq BETWEEN 4 AND 6", [("missing", 7)]),
        ("seq IN (4, 6)", [("missing", 5), ("missing", 7)]),
        ("seq > 10", [("truncated", LAST)]),
        ("seq > 0", [("truncated", LAST)]),
    ],
)
def test_removed_events_are_found(mine, removed, found):
    tamper(mine, f"DELETE FROM events WHERE {removed}")
    assert flaws(mine) == found


@pytest.mark.parametrize("is_well_linked", [True, False])
def test_skipped_numbers_pass_and_an_event_inserted_among_them_does_not(mine, is_well_linked):
    board = mine.engine.board
    board.next_seq = 5_000_000
    board.announce("settings_changed", Words("", ""))
    board.announce("seq_skipped", Words("", ""))
    mine.collect()
    mine.store()
    assert flaws(mine) == []
    mine.last.seq, mine.last.type = LAST + 1, "acknowledged"
    body = encode_event(mine.last)
    link = next_link(bytes.fromhex(head_at(mine, LAST).digest) if is_well_linked else b"", body)
    tamper(mine, "INSERT INTO events VALUES (?, ?, ?)", LAST + 1, body.decode(), link)
    assert flaws(mine) == [("inserted", LAST + 1)]


def test_a_removal_shows_in_the_numbers_even_if_the_chain_is_rewritten(mine):
    tamper(mine, "DELETE FROM events WHERE seq = 5")
    rewrite_chain(mine)
    assert flaws(mine) == [("missing", 5)]


def test_only_a_head_kept_elsewhere_exposes_a_thorough_forgery(mine):
    early, late = head_at(mine, 8), head_at(mine, LAST)
    tamper(mine, "UPDATE events SET body = replace(body, '1.1', '1.0') WHERE seq = 3")
    tamper(mine, "DELETE FROM events WHERE seq > 10")
    tamper(mine, "DELETE FROM alarms")
    rewrite_chain(mine)
    assert flaws(mine) == []
    assert flaws(mine, early, late) == [("differs", 8), ("truncated", LAST)]


def test_a_purged_record_is_checked_from_its_anchor(mine):
    purged, anchor = head_at(mine, 3), head_at(mine, 6)
    tamper(mine, "DELETE FROM events WHERE seq <= 6")
    tamper(mine, "INSERT INTO facts VALUES ('audit anchor', ?)", str(anchor))
    assert flaws(mine, anchor) == []
    assert flaws(mine, purged) == [("unchecked", 3)]
    tamper(mine, "DELETE FROM events WHERE seq = 7")
    assert flaws(mine) == [("missing", 8)]


def test_the_command_checks_against_a_report(mine, command, tmp_path):
    page, site = tmp_path / "day.html", mine.site.path
    command("report", site, "--day", "2026-03-02", "--out", page)
    status, out, _ = command("audit", site, "--against", page, "--head", str(head_at(mine, 4))[:18])
    assert (status, out.count("matches")) == (0, 2)
    tamper(mine, "UPDATE events SET body = replace(body, '1.1', '1.0') WHERE seq = 3")
    rewrite_chain(mine)
    status, out, _ = command("audit", site, "--against", page, "--json")
    assert (status, json.loads(out)["findings"][0]["flaw"]) == (3, "differs")
    assert "holds no audit head" in command("audit", site, "--against", site)[2]
    (mine.site.data_dir / "pitwatch.db").write_text("not a database" * 100)
    assert "cannot be read" in command("audit", site)[2]


def test_a_real_agent_keeps_its_chain_across_a_kill(broker, gateway, control_room, command):
    room, agent = control_room(broker), gateway(broker)
    room.await_agent().send(1.1)
    room.await_event("raised")
    agent.kill()
    until(lambda: not room.status["online"])
    agent.start()
    room.await_agent().send(0.1)
    last = room.await_event("cleared")["seq"]
    until(lambda: room.status["audit"]["seq"] == last)
    saved = agent.data / "heartbeat.json"
    saved.write_text(json.dumps(room.status))
    status, out, _ = command("audit", agent.site, "--live", "--against", saved)
    assert (status, out.count(f"event {last} matches")) == (0, 2)
