"""When to write reports. Which ones are owed is for `pitwatch report --due` to say, so a run too
many does no harm, and a run that was missed is made good by the next."""

import threading
import time
from datetime import UTC, datetime
from typing import Any

from pitwatch.alarms.events import Cause
from pitwatch.engine.core import Engine
from pitwatch.reports.periods import next_due
from pitwatch.service.duties import Errand
from pitwatch.site.description import Level, Site
from pitwatch.words import Words

FIRST_AFTER_MS = 60_000
"""The first minute belongs to the readings that have waited at the broker."""
RETRY_MS = 300_000
LONGEST_MS = 3_600_000
_ALARM = "reports.failing"


class ReportSchedule:
    name = "reports"

    def __init__(self) -> None:
        self._errand = Errand()
        self._calendar: _Calendar | None = None
        self._begin_at: int | None = None
        self._retry_at: int | None = None
        self._give_up_at = 0
        self._problem: str | None = None
        self._latest: str | None = None

    def attend(self, engine: Engine, now: int) -> None:
        site, board = engine.site, engine.board
        alarm = board.alarm(_ALARM, "system")
        if self._begin_at is None:
            self._begin_at = now + FIRST_AFTER_MS
        if outcome := self._errand.outcome():
            self._latest = outcome.output.strip().rpartition("/")[2] or self._latest
            self._problem = None if outcome.succeeded else outcome.last_error_line[:300]
            self._retry_at = None if outcome.succeeded else now + RETRY_MS
            if outcome.succeeded and alarm.condition:
                message = Words("Reports are being written again", "报表已恢复生成")
                board.set_level(alarm, Level.NONE, Cause(message))
        elif self._errand.is_running and now >= self._give_up_at:
            self._errand.cancel()
        calendar = self._calendar
        if calendar and not calendar.suits(engine):
            calendar.close()
            calendar = self._calendar = None
        if not site.reports.scheduled:
            self._problem = None
            if alarm.condition:
                board.retire(alarm)
            return
        if problem := self._problem or (calendar and calendar.problem):
            message = Words(f"Reports cannot be written: {problem}", f"报表无法生成：{problem}")
            board.set_level(alarm, Level.WARNING, Cause(message))
        # A clock that has just stepped may step back, and a report cannot be taken back.
        if now < self._begin_at or board.clock_untrusted:
            return
        if calendar is None:
            calendar = self._calendar = _Calendar(site, engine.timeline.skew)
        is_retry = self._retry_at is not None and now >= self._retry_at
        if (calendar.is_due or is_retry) and not self._errand.is_running:
            calendar.is_due, self._retry_at, self._give_up_at = False, None, now + LONGEST_MS
            self._errand.start(site, "report", "--due")

    def status(self) -> object:
        return {"problem": self._problem, "latest": self._latest}

    def close(self) -> None:
        if self._calendar:
            self._calendar.close()
        self._errand.cancel()


class _Calendar:
    """APScheduler, which sleeps by the wall clock, and so is replaced when that clock steps.

    It holds one dated job at a time. A cron job would fire twice or too early around daylight
    saving, and after a long step forward would count through every run that it had missed.
    """

    def __init__(self, site: Site, skew: int) -> None:
        self.is_due = True  # whatever fell due while there was no calendar
        self.problem: str | None = None
        self._site, self._skew = site, skew
        self._closed = threading.Event()
        threading.Thread(target=self._run, name="calendar", daemon=True).start()

    def suits(self, engine: Engine) -> bool:
        return engine.site is self._site and engine.timeline.skew == self._skew

    def close(self) -> None:
        self._closed.set()

    def _run(self) -> None:
        try:
            # On this thread, since importing reads the disk.
            from apscheduler.schedulers.background import BackgroundScheduler

            scheduler = BackgroundScheduler(timezone=UTC)
            self._book(scheduler)
            scheduler.start()
        except Exception as error:  # on a thread, it would otherwise end reports unnoticed
            self.problem = repr(error)
            return
        self._closed.wait()
        scheduler.shutdown(wait=False)

    def _book(self, scheduler: Any) -> None:
        due = next_due(self._site, time.time_ns() // 1_000_000)
        when = datetime.fromtimestamp(due / 1000, UTC)
        scheduler.add_job(self._ring, "date", [scheduler], run_date=when, misfire_grace_time=None)

    def _ring(self, scheduler: Any) -> None:
        self.is_due = True
        self._book(scheduler)
