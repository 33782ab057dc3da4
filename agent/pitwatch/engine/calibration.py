"""Calibration: readings are labelled and cannot clear an alarm. Nothing is hidden."""

from functools import partial

from pitwatch.alarms.board import Board
from pitwatch.alarms.events import Cause, Order
from pitwatch.engine.point import SensorPoint
from pitwatch.engine.sources import Source
from pitwatch.inputs.readings import CALIBRATION
from pitwatch.timeline import Timeline
from pitwatch.words import Words, spoken

LONGEST_MS = 4 * 3_600_000


class Calibrations:
    def __init__(self, board: Board, timeline: Timeline) -> None:
        self.ordered: dict[str, tuple[int, int]] = {}
        """Calibrations by command: each sensor's start and end, by the wall clock."""
        self.has_news = False
        self._board, self._timeline = board, timeline
        self._by_status: dict[SensorPoint, int] = {}

    def begin(self, point: SensorPoint, duration_ms: int, order: Order) -> None:
        wall = self._timeline.wall
        self.resume(point, wall, wall + duration_ms)
        en, zh = spoken(duration_ms)
        message = Words(f"in calibration for {en}", f"调校中，时长 {zh}").about(point.signal.title)
        event = self._board.announce("calibration_started", message, order, point.signal.id)
        event.until = self._board.local_time(wall + duration_ms)

    def resume(self, point: SensorPoint, since: int, until: int) -> None:
        wall = self._timeline.wall
        due = self._timeline.now + (max(until - wall, 0) if wall >= since else 0)
        self.ordered[point.signal.id] = since, until
        point.calibrating_until = due
        point.narrow_calm_band()
        self._timeline.at(due, partial(self._expire, point, due))

    def end(self, point: SensorPoint, order: Order | None = None) -> None:
        wall, skew = self._timeline.wall, self._timeline.skew
        since, until = self.ordered.pop(point.signal.id, (wall, wall))
        point.calibrated = since - skew, min(until, wall) - skew
        point.calibrating_until, self.has_news = 0, True
        message = Words("calibration is over", "调校结束").about(point.signal.title)
        self._board.announce("calibration_ended", message, order, point.signal.id)

    def note_status(self, point: SensorPoint, status: int, source: Source) -> None:
        """A sensor that says for hours that it is being calibrated has been forgotten."""
        if not status & CALIBRATION:
            if self._by_status:
                self._by_status.pop(point, None)
        elif (
            self._timeline.now - self._by_status.setdefault(point, self._timeline.now) > LONGEST_MS
        ):
            en, zh = spoken(LONGEST_MS)
            message = Words(f"it has been in calibration for over {en}", f"调校状态已持续超过 {zh}")
            source.report(point, Cause(message))

    def _expire(self, point: SensorPoint, due: int) -> None:
        if point.calibrating_until == due:
            self.end(point)
