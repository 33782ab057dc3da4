import io
import math
import random
import sqlite3
from contextlib import closing
from datetime import datetime, timedelta

import numpy as np
import openpyxl
import pytest

from helpers.live import pitwatch
from helpers.sites import sensor
from pitwatch.history.columns import Readings
from pitwatch.history.writer import add_readings
from pitwatch.inputs.readings import CALIBRATION, FAULT, OVER_RANGE
from pitwatch.reports.document import Moment, Share
from pitwatch.reports.page import as_page
from pitwatch.reports.points import availability
from pitwatch.reports.workbook import as_workbook
from pitwatch.words import Words

PATIENT = "stale_after_s = 864000"


def rows(report, title):
    def plain(cell):
        if isinstance(cell, Moment):
            return f"{cell.local(report.zone):%d %H:%M}"
        return cell.en if isinstance(cell, Words) else cell

    (table,) = (table for table in report.tables if table.title.en == title)
    titles = [column.title.en for column in table.columns]
    return [dict(zip(titles, map(plain, row.cells), strict=True)) for row in table.rows]


def pick(row, *titles):
    return tuple(row[title] for title in titles)


def caveats(report):
    return " ".join(caveat.en for caveat in report.caveats)


@pytest.fixture
def mine(make_mine):
    return make_mine(sensor(more=PATIENT))


def send_at(mine, hours, value, sensor="T1", **options):
    mine.until(hours)
    mine.send(value, sensor, after=0, **options)


def test_an_exceedance_has_its_times_its_peak_and_who_answered(mine):
    for hours, value in [(8.5, 0.5), (9, 1.1), (9.25, 1.6), (9.5, 1.9), (9.75, 1.7)]:
        send_at(mine, hours, value)
    mine.order("acknowledge", by="dispatcher", why="people withdrawn")
    send_at(mine, 10, 0.4)
    mine.until(17)
    report = mine.report("morning")
    (row,) = rows(report, "Exceedances")
    assert pick(row, "Level", "Start", "End", "Peak", "At", "Limit") == (
        *("critical", "02 09:00", "02 10:00", 1.9, "02 09:30", 1.5),
    )
    assert row["Lasted"] == timedelta(hours=1)
    assert "09:45:00 acknowledged, dispatcher: people withdrawn" in row["Response"]
    (point,) = rows(report, "Points")
    assert pick(point, "Greatest", "At", "Least", "Readings") == (1.9, "02 09:30", 0.4, 6)
    assert point["Mean"] == pytest.approx(1.2)
    assert point["Available"] == Share(7.5 / 8)
    assert not report.caveats
    assert not rows(mine.report("night"), "Exceedances")


def test_an_alarm_is_in_every_period_that_it_stood_in(mine):
    send_at(mine, 7, 1.1)
    send_at(mine, 50, 0.3)
    mine.until(51)
    mine.order("acknowledge", why="next week")
    mine.until(80)
    for report in mine.report("night"), mine.report("morning"), mine.report(day=3):
        (row,) = rows(report, "Exceedances")
        assert pick(row, "Start", "End", "Peak") == ("02 07:00", "04 02:00", 1.1)
        assert "2026-03-04 03:00:00 acknowledged" in row["Response"]
        assert rows(report, "Open at the end")[0]["State"] == "unacknowledged"
    load = {row["Measure"]: row["This period"] for row in rows(report, "Alarm load")}
    assert pick(load, "Standing for over 24 h", "Calls for attention") == ("1: T1.high", 0)
    assert not rows(mine.report(day=4), "Open at the end")
    assert not rows(mine.report("morning", day=4), "Exceedances")


def test_an_escalation_that_nobody_answered_is_not_acknowledged(mine):
    send_at(mine, 1, 1.1)
    mine.order("acknowledge")
    send_at(mine, 2, 1.6)
    report = mine.report()
    (row,) = rows(report, "Exceedances")
    assert row["End"] == "not over"
    assert row["Response"].endswith("escalated, critical\nNOT ACKNOWLEDGED")
    assert "Provisional" in caveats(report)


def test_a_late_alarm_is_reported_when_it_happened_and_when_it_came(mine):
    send_at(mine, 9, 1.3, age=7200)
    send_at(mine, 9.5, 0.1)
    mine.until(17)
    for shift in ("night", "morning"):
        (row,) = rows(mine.report(shift), "Exceedances")
        assert pick(row, "Start", "Peak", "At") == ("02 07:00", 1.3, "02 07:00")


def test_the_peak_of_a_low_alarm_is_its_least_and_over_range_outranks_any_value(make_mine):
    low = '[{ level = "alarm", at_or_below = 19 }]'
    mine = make_mine(sensor(more=PATIENT), sensor("O2", low, "o2", more=PATIENT))
    for value in (20.8, 18.9, 17.5, 18.2, 20.8):
        mine.send(value, "O2", after=60)
    mine.send(1.2)
    mine.send(math.nan, status=OVER_RANGE)
    mine.send(3.0)
    mine.until(9)
    report = mine.report("night")
    assert [row["Peak"] for row in rows(report, "Exceedances")] == ["over range", 17.5]
    assert "over range" in rows(report, "Points")[0]["Remarks"]


def test_faults_calibrations_shelvings_changes_and_refusals(make_mine):
    mine = make_mine(sensor(more=PATIENT))
    send_at(mine, 1, 0.3)
    send_at(mine, 2, 9.9, status=FAULT)
    send_at(mine, 3, 0.3)
    mine.until(7.5)
    mine.order("calibrate", None, sensor="T1", duration_s=3600, by="fitter", why="span gas")
    send_at(mine, 8.25, 0.9)
    send_at(mine, 9, 0.2)
    send_at(mine, 10, 0.8, status=CALIBRATION)
    send_at(mine, 10.5, 0.2)
    mine.order("shelve", "T1.fault", duration_s=1800, why="loose plug")
    mine.order("reset")
    mine.reload(sensor(limits='[{ level = "alarm", at_or_above = 0.95 }]', more=PATIENT))
    mine.until(17)
    night, morning = mine.report("night"), mine.report("morning")
    assert pick(rows(night, "Sensor faults")[0], "Start", "End") == ("02 02:00", "02 03:00")
    assert "changed since" in caveats(night)
    ordered, by_status = rows(morning, "Calibrations")
    assert pick(ordered, "Start", "End") == ("02 07:30", "02 08:30")
    assert "fitter: span gas" in ordered["Response"]
    assert pick(by_status, "Start", "Response") == ("02 10:00", "reported by the sensor")
    assert rows(morning, "Points")[0]["Greatest"] == 0.2
    assert rows(morning, "Shelved and out of service")[0]["End"] == "02 11:00"
    assert (
        "is now unit %, alarm ≥ 0.95"
        in rows(morning, "Limit and model changes")[0]["What happened"]
    )
    assert rows(morning, "Refusals and other events")[0]["Event"] == "refused"


def test_a_narrowed_table_of_points_keeps_those_that_alarmed(make_mine):
    sensors = (sensor(id_, more=PATIENT) for id_ in ("T1", "leg1", "leg2"))
    mine = make_mine(*sensors, '[reports]\npoints = ["T*"]\n')
    mine.send_all({"T1": 0.1, "leg1": 0.1, "leg2": 1.1})
    mine.until(9)
    assert [row["Point"] for row in rows(mine.report(), "Points")] == ["T1", "leg2"]


def test_floods_and_chatter(mine):
    for hours, times in [(1, 11), (1 + 1 / 6, 5), (1 + 2 / 6, 4), (3, 10)]:
        mine.until(hours)
        for _ in range(times):
            mine.send(1.1, after=5)
            mine.send(0.1, after=5)
    mine.order("acknowledge", why="all at once")
    mine.until(9)
    report = mine.report("night")
    assert [pick(row, "Start", "End", "Times") for row in rows(report, "Floods")] == [
        ("02 01:00", "02 01:20", 16)
    ]
    load = {row["Measure"]: row["This period"] for row in rows(report, "Alarm load")}
    assert pick(load, "Mean in 10 min", "Most in 10 min") == (0.62, 11)
    assert load["Time in flood"] == Share(2 / 48)
    assert load["Chattering: 3 times in 60 s"] == "1: T1.high"
    assert ["all at once" in row["Response"] for row in rows(report, "Exceedances")] == [True] * 30


def test_imported_readings_over_a_limit_are_not_passed_off_as_quiet(mine):
    add_readings(mine.site.data_dir, [{("T1", "%"): ([mine.wall + 5], [1.4], 0)}])
    mine.until(17)
    assert "no alarm on record" in rows(mine.report("night"), "Points")[0]["Remarks"]
    assert "no alarm on record: T1" in caveats(mine.report("night"))
    assert "No valid reading" in caveats(mine.report("morning"))


def test_a_logs_exceedances_are_listed_beside_those_on_record(make_mine, command, tmp_path):
    mine, log = make_mine(sensor(more=PATIENT)), tmp_path / "log.csv"
    send_at(mine, 9, 1.1)
    send_at(mine, 10, 0.1)
    mine.until(25)
    logged = {"01:00": 0.2, "02:00": 1.2, "02:30": 1.7, "03:00": 0.2, "09:30": 1.3}
    log.write_text("time,T1\n" + "".join(f"2026-03-02 {t},{v}\n" for t, v in logged.items()))
    assert command("import", mine.site.path, log)[0] == 0
    report = mine.report()
    found = rows(report, "Exceedances")
    assert [pick(row, "Level", "Start", "End", "Peak") for row in found] == [
        ("critical", "02 02:00", "02 03:00", 1.7),
        ("alarm", "02 09:00", "02 10:00", 1.3),
    ]
    assert ["from a log" in row["Response"] for row in found] == [True, False]
    summary = {name.en: value for name, value in report.summary}
    assert pick(summary, "Exceedances", "of them critical", "Not acknowledged") == (2, 1, 1)
    assert "imported logs" in caveats(report)


def test_over_range_with_no_number_and_a_long_silence_are_told_at_the_top(make_mine):
    mine = make_mine(sensor(), '[reports]\npoints = ["none"]\n')
    readings = [mine.wall + 5, mine.wall + 10], [0.1, math.nan], [0, OVER_RANGE]
    add_readings(mine.site.data_dir, [{("T1", "%"): readings}])
    mine.until(9)
    report = mine.report("night")
    assert "no alarm on record: T1" in caveats(report)
    assert "gone unseen: T1" in caveats(report)


def test_an_alarm_that_outlives_its_purged_events_is_still_reported(mine):
    send_at(mine, 1, 1.1)
    mine.until(17)
    mine.store()
    with closing(sqlite3.connect(mine.site.data_dir / "pitwatch.db")) as sql, sql:
        seq, link = sql.execute("DELETE FROM events RETURNING seq, link").fetchall()[-1]
        sql.execute("INSERT INTO facts VALUES ('audit anchor', ?)", (f"{seq}:{link.hex()}",))
    mine.events.clear()
    report = mine.report("morning")
    assert rows(report, "Exceedances")[0]["Start"] == "02 01:00"
    assert "purged" in caveats(report)
    assert report.head == (seq, link.hex())


def test_estimates_from_simulated_data_are_labelled(mine):
    mine.site.signals["T1"].simulated = True
    mine.send(1.1)
    mine.until(9)
    report = mine.report()
    assert "simulated" in rows(report, "Points")[0]["Remarks"]
    assert "simulated" in rows(report, "Exceedances")[0]["What happened"]
    assert "simulated" in caveats(report)


def test_availability_agrees_with_looking_at_every_instant():
    chance = random.Random(1)
    for _ in range(100):
        ts = sorted(chance.choices(range(-30, 100), k=chance.randrange(12)))
        quality = chance.choices([0, 0, FAULT, CALIBRATION], k=len(ts))
        covered = 0
        for instant in range(100):
            earlier = [(t, q) for t, q in zip(ts, quality, strict=True) if t <= instant]
            covered += bool(earlier) and earlier[-1][1] == 0 and instant - earlier[-1][0] < 20
        readings = Readings(np.array(ts, int), np.ones(len(ts)), np.array(quality, int))
        assert availability(readings, 20, 0, 100) == covered / 100


@pytest.mark.parametrize(
    "text", ["=1+1", "<script>alert(1)</script>", "<r><t>&</r>", "http://a/\x07"]
)
def test_what_users_wrote_stays_text(make_mine, text):
    mine = make_mine(sensor(more=PATIENT))
    mine.send(1.1)
    mine.order("reset", by=text, why=text)
    mine.order("acknowledge", by=text, why=text)
    mine.until(9)
    report = mine.report()
    page = as_page(report, "en").decode()
    assert "<script" not in page and "<r>" not in page
    book = openpyxl.load_workbook(io.BytesIO(as_workbook(report, "en")))
    cell = book["Refusals and other events"]["D2"]
    assert (cell.data_type, cell.value) == ("s", text.replace("\x07", "_x0007_"))
    assert not cell.hyperlink


def test_the_command_writes_a_page_and_a_workbook_in_either_language(mine, tmp_path):
    send_at(mine, 9, 1.25)
    mine.until(25)
    mine.store()
    page, book = tmp_path / "day.html", tmp_path / "shift.XLSX"
    pitwatch("report", mine.site.path, "--day", "2026-03-02", "--out", page, check=True)
    assert "Daily report: test, 2026-03-02" in page.read_text()
    assert "methane 1.25 % is at or above 1 %" in page.read_text()
    words = ["--day", "2026/3/2", "--shift", "Morning", "--language", "zh", "--out", book]
    pitwatch("report", mine.site.path, *words, check=True)
    titles, values = openpyxl.load_workbook(book)["超限记录"].values
    row = dict(zip(titles, values, strict=True))
    assert pick(row, "峰值", "开始") == (1.25, datetime.fromisoformat("2026-03-02 09:00"))


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--day", "03/02/2026"], "write the year first"),
        (["--day", "2026-02-30"], "is no date"),
        (["--day", "2999-01-01"], "has not begun"),
        (["--shift", "nigth"], 'did you mean "night"'),
        (["--out", "site.toml"], ".html or .xlsx"),
        ([], "there is no store yet"),
    ],
)
def test_mistakes_get_one_message(mine, command, words, said):
    status, out, errors = command("report", mine.site.path, *words)
    assert (status, out, errors.count("\n")) == (1, "", 1)
    assert said in errors


@pytest.mark.parametrize("count", [3, 3000])  # the longer is read from its minutes' summaries
def test_a_filler_beside_over_range_is_in_no_mean_and_is_not_given_as_the_greatest(mine, count):
    ts, value, quality = mine.wall + 1000 * np.arange(count), np.full(count, 0.5), np.zeros(count)
    value[1], quality[1] = 9999, OVER_RANGE
    add_readings(mine.site.data_dir, [{("T1", "%"): (ts, value, quality)}])
    mine.until(9)
    (row,) = rows(mine.report("night"), "Points")
    assert pick(row, "Greatest", "Mean", "Least", "Readings") == ("over range", 0.5, 0.5, count - 1)


def test_calibration_gas_over_the_range_is_no_exceedance(mine):
    readings = [mine.wall + 5, mine.wall + 10], [0.1, 9999], [0, OVER_RANGE | CALIBRATION]
    add_readings(mine.site.data_dir, [{("T1", "%"): readings}])
    mine.until(9)
    assert rows(mine.report("night"), "Points")[0]["Greatest"] == 0.1


def test_a_simulated_site_says_so(mine):
    mine.site.simulated = True
    mine.until(9)
    assert "A simulated mine" in caveats(mine.report("night"))
