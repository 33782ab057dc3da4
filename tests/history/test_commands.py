import math
from datetime import datetime
from functools import partial
from random import Random
from zoneinfo import ZoneInfo

import pyarrow.parquet
import pytest

from helpers.journal import START
from helpers.live import now_ms, pitwatch, until
from helpers.rig import Rig
from helpers.sites import sensor, write_site
from pitwatch.csv_output import write_csv
from pitwatch.errors import UserError
from pitwatch.history.columns import DAY_MS
from pitwatch.history.export import csv_lines, pieces
from pitwatch.history.reader import END_OF_TIME, History
from pitwatch.history.writer import add_readings, locked
from pitwatch.inputs.readings import FAULT, RECORD
from pitwatch.service.housekeeping import PATIENCE_MS, RETRY_MS, SETTLING_MS, Housekeeping
from pitwatch.store.database import Batch
from pitwatch.store.store import Store


def test_import_twice_then_export(tmp_path):
    site, log = write_site(tmp_path), tmp_path / "log.csv"
    log.write_text("time,T1\n2020-01-01 08:00,2.5\n2020-01-02 08:00,-50\n2020-01-03 08:00,0.1\n")
    assert "3 added" in pitwatch("import", site, log).stdout
    assert " 0 added" in pitwatch("import", site, log).stdout
    assert pitwatch("export", site, "--signal", "T*", "--to", "2020-01-02").stdout.split() == [
        "time,signal,value,quality",
        "2020-01-01T08:00:00.000+08:00,T1,2.5,good",
        "2020-01-02T08:00:00.000+08:00,T1,-50.0,out_of_range",
    ]
    pitwatch("export", site, "--out", tmp_path / "all.parquet")
    table = pyarrow.parquet.read_table(tmp_path / "all.parquet")
    assert table["value"].to_pylist() == [2.5, -50, 0.1]


def test_an_export_in_pieces_is_whole_and_in_order(tmp_path, monkeypatch):
    monkeypatch.setattr("pitwatch.history.export.READINGS_A_PIECE", 7)
    times = {"A": [0, *range(START, START + 50), END_OF_TIME - 1], "B": [START + 3] * 20}
    add_readings(tmp_path, [{(id_, "%"): (ts, range(len(ts)), 0) for id_, ts in times.items()}])
    with History(tmp_path) as history:
        table = pieces(history, ["A", "B"], 0, END_OF_TIME)
        assert [t for p in table for t in p.readings.ts] == sorted(times["A"] + times["B"])


def test_compaction_and_backup_beside_the_running_agent(broker, gateway, control_room, tmp_path):
    room, agent = control_room(broker), gateway(broker)
    room.await_agent()
    start = now_ms()
    for step, words in enumerate([["compact"], ["backup", "--out", tmp_path / "copy"]]):
        room.send(2.0 - 1.9 * step, ts=start + step)
        room.await_event(["raised", "cleared"][step], "T1.high")
        assert agent.run(*words).returncode == 0
    with History(tmp_path / "copy") as copy:
        assert copy.readings("T1").value == pytest.approx([2.0, 0.1])
        assert [event.type for event in copy.events(alarm="T1.high")] == ["cleared", "raised"]


def test_housekeeping_waits_and_turns_outcomes_into_alarms(tmp_path):
    rig, duty = Rig(tmp_path, sensor(), "[history]\nlow_disk_mb = 1e9\n"), Housekeeping()

    def is_busy(now):
        duty.attend(rig.engine, now)
        return duty.status()["compacting"]

    def run_at(now):
        assert is_busy(now)
        until(lambda: not is_busy(now))
        return rig.collect()

    assert not is_busy(0)
    assert not is_busy(SETTLING_MS - 1)
    (tmp_path / "data").write_text("not a folder")
    assert run_at(SETTLING_MS) == []
    assert run_at(SETTLING_MS + RETRY_MS) == ["raised history.failing alarm"]
    (tmp_path / "data").unlink()
    cleared, raised = run_at(SETTLING_MS + 2 * RETRY_MS)
    assert cleared.startswith("cleared history.failing")
    assert raised == "raised history.disk alarm"


def test_housekeeping_keeps_to_the_agents_folder_whatever_the_file_says_by_now(tmp_path):
    rig, duty = Rig(tmp_path, sensor()), Housekeeping()
    path = rig.engine.site.path
    path.write_text(path.read_text().replace('"data"', '"elsewhere"'))
    duty.attend(rig.engine, 0)
    until(lambda: duty.attend(rig.engine, SETTLING_MS) or duty.status()["compacted_at"])
    assert (tmp_path / "data/history.db").exists()
    assert not (tmp_path / "elsewhere").exists()


def test_a_compaction_that_hangs_after_one_failure_alarms(tmp_path):
    rig, duty = Rig(tmp_path, sensor()), Housekeeping()
    (tmp_path / "data").write_text("not a folder")
    duty.attend(rig.engine, 0)
    until(lambda: duty.attend(rig.engine, SETTLING_MS) or duty.status()["problem"])
    (tmp_path / "data").unlink()
    with locked(tmp_path / "data"):
        for waited in (0, PATIENCE_MS):
            duty.attend(rig.engine, SETTLING_MS + RETRY_MS + waited)
        assert rig.collect() == ["raised history.failing alarm"]
    until(lambda: duty.attend(rig.engine, PATIENCE_MS) or not duty.status()["problem"])


@pytest.mark.parametrize(
    "damage",
    [
        Batch(checkpoint=b"\xc1"),
        Batch(facts={"orders": b"{"}),
        Batch(facts={"settings": b"\xc1"}),
        Batch([(START, [("T1", "%")], b"short")]),
        Batch([(START, [("T1", "%")], RECORD.pack(1, START, 0, 0, 0))]),
        Batch(events=[(1, b"{")], facts={"delivered to broker": 0}),
    ],
)
def test_a_store_with_damaged_contents_is_set_aside(store, damage):
    store.database.write(damage)
    store.database.close()
    assert Store(store.folder, ["broker"], START).set_aside.name == "corrupt-1.db"


def test_an_export_of_many_signals_spells_each_cell_as_any_csv_does(tmp_path, monkeypatch):
    monkeypatch.setattr("pitwatch.history.export.READINGS_A_PIECE", 40)
    monkeypatch.setattr("pitwatch.history.export._SIGNALS_A_PIECE", 2)
    random, zone = Random(4), ZoneInfo("Europe/Warsaw")
    values = [0.1, -0.0, 0.0, 1e-7, 1 / 3, math.nan, -math.inf]
    units = ["%", 'a "b", c', "=1+1"]
    rows = [
        (ts, f"T{random.randrange(6)}", random.choice(values), random.choice([0, FAULT]))
        for ts in sorted(random.sample(range(START, START + 200 * DAY_MS), 500))
    ]
    add_readings(
        tmp_path, ({(id_, units[int(id_[1]) % 3]): ([ts], [v], q)} for ts, id_, v, q in rows)
    )
    expected = [
        (
            datetime.fromtimestamp(ts / 1000, zone).isoformat(timespec="milliseconds"),
            *(id_, value, "fault" if quality else "good", units[int(id_[1]) % 3]),
        )
        for ts, id_, value, quality in rows
    ]
    write_csv(expected[0], expected[1:], tmp_path / "by-rows.csv")
    with History(tmp_path) as history:
        table = pieces(history, list(history.signals()), 0, END_OF_TIME)
        assert "".join(csv_lines(table, zone, True)) == (tmp_path / "by-rows.csv").read_text()


def test_a_site_with_a_model_can_import_and_report_a_log(tmp_path):
    model = (
        '[[model]]\nid = "G"\nbundle = "shipped:goaf-temperature"\nallow_simulated = true\n'
        'inputs = { distance = 60, o2 = 15, co2 = 1, ch4 = "T1" }\n'
    )
    site = write_site(tmp_path, sensor(), sensor("T2", more="sentinels = [7]"), model)
    log, page = tmp_path / "log.csv", tmp_path / "day.html"
    log.write_text("time,T1,T2\n2020-01-01 08:00,2.5,7\n2020-01-01 08:01,101,0\n")
    assert "4 added" in pitwatch("import", site, log).stdout
    qualities = [line.split(",")[3] for line in pitwatch("export", site).stdout.split()[1:]]
    assert qualities == ["good", "fault", "over_range", "good"]
    assert pitwatch("report", site, "--day", "2020-01-01", "--out", page).returncode == 0
    assert "from a log" in page.read_text(encoding="utf-8")


def test_a_half_edited_sensor_does_not_stop_compaction_but_a_misspelt_section_does(tmp_path):
    assert pitwatch("compact", write_site(tmp_path, sensor(unit="furlong"))).returncode == 0
    done = pitwatch("compact", write_site(tmp_path, sensor(), "[histroy]\nreadings_days = 900"))
    assert done.returncode == 1 and 'did you mean "history"' in done.stderr


def test_an_export_says_where_it_ran_out_of_room(tmp_path, monkeypatch):
    monkeypatch.setattr("pitwatch.history.export.READINGS_A_PIECE", 2)
    monkeypatch.setattr("pitwatch.history.export._SIGNALS_A_PIECE", 1)
    monkeypatch.setattr("pitwatch.history.export.TemporaryFile", partial(open, "/dev/full", "r+b"))
    add_readings(tmp_path, [{("A", "%"): (range(START, START + 9), range(9), 0)}])
    with History(tmp_path) as history, pytest.raises(UserError, match="set TMPDIR"):
        list(pieces(history, ["A"], 0, END_OF_TIME))
