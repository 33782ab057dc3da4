"""Have the journal compacted now and then, in another process, and tell of what that finds."""

import msgspec

from pitwatch.alarms.board import Board
from pitwatch.alarms.events import Cause
from pitwatch.engine.core import Engine
from pitwatch.history.concerns import conditions, incidents
from pitwatch.history.outcome import Outcome
from pitwatch.service import duties
from pitwatch.site.description import Level
from pitwatch.words import Words

SETTLING_MS = 180_000
"""After a start there is a backlog to take in, which should have the gateway to itself."""
READINGS_BETWEEN = 1_000_000
RETRY_MS = 60_000
PATIENCE_MS = 3_600_000
_FAILURES_TO_ALARM = 2
_STUCK = "it has been running for over an hour"


class Housekeeping:
    name = "history"

    def __init__(self) -> None:
        self._errand = duties.Errand()
        self._not_before: int | None = None
        self._started_at: int | None = None
        self._readings_then = self._failures = 0
        self._outcome: Outcome | None = None
        self._compacted_at: str | None = None
        self._problem: str | None = None

    def attend(self, engine: Engine, now: int) -> None:
        if self._not_before is None:
            self._not_before = now + SETTLING_MS
        if ended := self._errand.outcome():
            self._conclude(engine, ended, now)
        elif self._errand.is_running:
            if now - (self._started_at or now) >= PATIENCE_MS and self._problem != _STUCK:
                self._problem = _STUCK
                self._raise_failing(engine.board)
        elif now >= self._not_before and self._is_due(engine, now):
            self._started_at, self._readings_then = now, engine.readings
            self._errand.start(engine.site, "compact", "--json")

    def status(self) -> object:
        status: dict[str, object] = {
            "compacting": self._errand.is_running,
            "compacted_at": self._compacted_at,
            "problem": self._problem,
        }
        for field in ("readings", "oldest_ts", "used_bytes", "budget_bytes", "free_bytes"):
            status[field] = getattr(self._outcome, field, None)
        return status

    def close(self) -> None:
        self._errand.cancel()

    def _is_due(self, engine: Engine, now: int) -> bool:
        return (
            self._started_at is None
            or self._failures > 0
            or now - self._started_at >= engine.site.history.compact_every_s * 1000
            or engine.readings - self._readings_then >= READINGS_BETWEEN
        )

    def _conclude(self, engine: Engine, ended: duties.Outcome, now: int) -> None:
        board = engine.board
        try:
            self._outcome = outcome = msgspec.json.decode(ended.output, type=Outcome)
        except msgspec.DecodeError:
            self._problem, self._not_before = ended.last_error_line, now + RETRY_MS
            self._failures += 1
            if self._failures >= _FAILURES_TO_ALARM:
                self._raise_failing(board)
            return
        self._problem, self._failures = None, 0
        self._compacted_at = board.local_time(engine.timeline.wall)
        relief = Words("The journal is being compacted again", "日志压缩已恢复")
        for alarm, level, message in ("history.failing", Level.NONE, relief), *conditions(outcome):
            board.set_level(board.alarm(alarm, "system"), level, Cause(message))
        for incident in incidents(outcome):
            board.notice(*incident)

    def _raise_failing(self, board: Board) -> None:
        message = Words(
            f"The journal cannot be compacted ({self._problem}). No reading is lost yet, but the "
            "store grows fast and nothing is purged",
            f"日志无法压缩（{self._problem}）。读数尚未丢失，但存储将快速增长且不会被清理",
        )
        board.set_level(board.alarm("history.failing", "system"), Level.ALARM, Cause(message))
