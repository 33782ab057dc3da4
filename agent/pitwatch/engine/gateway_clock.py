"""Notice a gateway clock that has stepped or was never set, and say so on every event."""

from pitwatch.alarms.board import Board
from pitwatch.alarms.events import Cause
from pitwatch.site.description import Level
from pitwatch.timeline import Timeline
from pitwatch.words import Words, spoken

STEP_MS = 2_000
_TRUSTED_AFTER_MS = 600_000
EARLIEST_PLAUSIBLE = 1_767_225_600_000  # 2026, before which pitwatch did not exist


class GatewayClock:
    def __init__(self, board: Board, timeline: Timeline) -> None:
        self._board, self._timeline = board, timeline
        self._alarm = board.alarm("gateway.clock", "system")
        self._doubted_at = timeline.now
        if self._alarm.condition:
            self._review_later()

    def check_at_start(self) -> None:
        if self._timeline.wall < EARLIEST_PLAUSIBLE:
            self._doubt(Words("has not been set", "尚未设置"))

    def observe(self, skew: int) -> None:
        """`skew` is the wall clock less the steady one, which only a step can change."""
        step = skew - self._timeline.skew
        if abs(step) >= STEP_MS:
            self._timeline.skew = skew
            en, zh = ("forward", "向前") if step > 0 else ("back", "向后")
            size = spoken(step)
            self._doubt(Words(f"stepped {en} by {size.en}", f"{zh}跳变 {size.zh}"))

    def _doubt(self, what: Words) -> None:
        self._review_later()
        cause = Cause(
            Words(
                f"The gateway's clock {what.en}; delays and the order of events are unaffected",
                f"网关时钟{what.zh}；延时和事件顺序不受影响",
            )
        )
        if self._alarm.condition:
            self._board.update(self._alarm, cause)
        else:
            self._board.set_level(self._alarm, Level.WARNING, cause)

    def _review_later(self) -> None:
        self._board.clock_untrusted = True
        self._doubted_at = self._timeline.now
        self._timeline.at(self._doubted_at + _TRUSTED_AFTER_MS, self._review)

    def _review(self) -> None:
        is_steady = self._timeline.now - self._doubted_at >= _TRUSTED_AFTER_MS
        if is_steady and self._timeline.wall >= EARLIEST_PLAUSIBLE:
            self._board.clock_untrusted = False
            self._board.set_level(
                self._alarm,
                Level.NONE,
                Cause(Words("The gateway's clock is steady again", "网关时钟已恢复稳定")),
            )
