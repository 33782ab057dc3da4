import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from helpers.live import until
from helpers.sites import sensor
from pitwatch.reports import due
from pitwatch.reports.periods import DAY_MS
from pitwatch.service.duties import Errand
from pitwatch.service.report_schedule import FIRST_AFTER_MS, RETRY_MS, ReportSchedule

HOUR = 3_600_000
SENSOR = sensor(more="stale_after_s = 864000")
SETTINGS = '[reports]\nformats = ["html"]\ncatch_up_days = 3\n'


@pytest.fixture
def mine(make_mine):
    mine = make_mine(SENSOR, SETTINGS)
    mine.midnight = mine.wall
    mine.send(0.3)
    mine.store()
    return mine


def written(mine, hours):
    paths = due.write_due(mine.site, mine.midnight + round(hours * HOUR))
    return [path.name.removeprefix("test-2026-").removesuffix(".en.html") for path in paths]


def test_each_period_is_written_once_after_its_delay(mine):
    assert written(mine, 8.01) == []
    assert written(mine, 8.04) == ["03-02-night"]
    assert written(mine, 8.05) == []
    assert written(mine, 33) == ["03-02-morning", "03-02-evening", "03-02", "03-03-night"]
    for page in due.reports_folder(mine.site).iterdir():
        page.unlink()  # moved to an archive
    assert written(mine, 34) == []


def test_a_clock_that_steps_back_writes_nothing_twice(mine):
    assert written(mine, 8.5) == ["03-02-night"]
    assert written(mine, 7.5) + written(mine, 8.5) == []


def test_a_report_that_a_fast_clock_brought_hours_early_is_set_aside_and_written_again(mine):
    written(mine, 1)
    assert written(mine, 17) == ["03-02-night", "03-02-morning"]
    assert written(mine, 10) + written(mine, 11) == []
    assert written(mine, 17) + written(mine, 18) == ["03-02-morning"]
    assert (due.reports_folder(mine.site) / "test-2026-03-02-morning.en.early.html").exists()


def test_a_long_stop_or_a_leap_is_caught_up_within_bounds(mine):
    written(mine, 1)
    names = written(mine, 24 * 365 * 50)
    assert names[0] == "03-02-night"
    assert len(names) == len(set(names)) == 4 * (2 + 3)
    assert written(mine, 24 * 365 * 50 + 0.01) == []


@pytest.mark.parametrize("day", ["2026-03-28", "2026-10-24"])
def test_daylight_saving_neither_repeats_nor_skips_a_shift(make_mine, day):
    shifts = 'shifts = [{ name = "a", start = "14:00" }, { name = "b", start = "02:30" }]\n'
    mine = make_mine(SENSOR, SETTINGS + shifts)
    mine.site.zone = zone = ZoneInfo("Europe/Warsaw")
    mine.midnight = round(
        datetime.fromisoformat(f"{day} 15:00").replace(tzinfo=zone).timestamp() * 1000
    )
    names = [
        name for hours in (0, *(9 + n / 4 for n in range(24)), 26) for name in written(mine, hours)
    ]
    assert names == [f"{day[5:]}-a", f"{day[5:]}-b", day[5:]]


@pytest.mark.parametrize("files_before_the_kill", [1, 2, 3])
def test_a_run_that_is_cut_short_is_finished_by_the_next(mine, files_before_the_kill):
    mine.site.reports.languages = ["zh", "en"]
    run = due.write_due(mine.site, mine.midnight + 17 * HOUR)
    first = [next(run) for _ in range(files_before_the_kill)]
    run.close()
    rest = list(due.write_due(mine.site, mine.midnight + 17 * HOUR))
    assert sorted(first + rest) == sorted(due.reports_folder(mine.site).iterdir())
    assert len(first + rest) == 4


def test_two_runs_at_once_or_a_lost_ledger_write_nothing_twice(mine):
    with ThreadPoolExecutor() as pool:
        one, other = pool.map(written, [mine] * 2, [17] * 2)
    assert one + other == ["03-02-night", "03-02-morning"]
    (mine.site.data_dir / due.LEDGER_FILE).write_text("{")
    assert written(mine, 18) == []


def test_renamed_shifts_are_not_reported_again(mine):
    written(mine, 17)
    for shift in mine.site.reports.shifts:
        shift.name += "2"
    assert written(mine, 25) == ["03-02-evening2", "03-02"]


class Attendant:
    def __init__(self, mine, monkeypatch):
        self.mine, self.schedule, self.runs = mine, ReportSchedule(), 0
        start = Errand.start

        def counted(errand, *words):
            self.runs += 1
            start(errand, *words)

        monkeypatch.setattr(Errand, "start", counted)
        self.attend()

    def attend(self, after_ms=0):
        self.mine.wait(after_ms / 1000)
        self.schedule.attend(self.mine.engine, self.mine.engine.timeline.now)
        return self.mine.collect()


def test_a_failure_is_a_system_alarm_until_a_retry_works(mine, monkeypatch):
    obstacle = due.reports_folder(mine.site)
    obstacle.write_text("a file, where the folder should be")
    duty = Attendant(mine, monkeypatch)
    duty.attend(FIRST_AFTER_MS - 1)
    assert duty.runs == 0
    duty.attend(1)
    assert until(duty.attend) == ["raised reports.failing warning"]
    assert mine.last.kind == "system" and str(obstacle) in mine.last.message
    obstacle.unlink()
    duty.attend(RETRY_MS)
    assert until(duty.attend) == ["cleared reports.failing warning"]
    duty.schedule.close()


def test_the_calendar_rings_at_the_end_of_a_shift_and_is_rebuilt(make_mine, monkeypatch):
    monkeypatch.setattr(Errand, "_run", lambda errand, *_: setattr(errand, "is_running", False))
    mine = make_mine(SENSOR)
    duty = Attendant(mine, monkeypatch)
    duty.attend(FIRST_AFTER_MS)
    assert duty.runs == 1

    mine.step_gateway_clock(-DAY_MS / 1000)
    duty.attend(599_000)
    assert duty.runs == 1
    duty.attend(1_000)  # the clock is trusted again
    assert duty.runs == 2

    ended = datetime.now(mine.site.zone).replace(second=0, microsecond=0) - timedelta(minutes=1)
    shifts = f'[reports]\nshifts = [{{ name = "a", start = "{ended:%H:%M}" }}]\n'
    mine.reload(SENSOR, shifts)
    mine.site.reports.delay_s = time.time() - ended.timestamp() + 1.5
    duty.attend()
    assert duty.runs == 3
    until(lambda: duty.attend() or duty.runs == 4, "APScheduler's job")
    duty.schedule.close()
