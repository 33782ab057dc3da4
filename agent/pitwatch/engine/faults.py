"""A signal's own fault alarms, which must not chatter when a sensor flickers."""

from pitwatch.alarms.board import Board
from pitwatch.alarms.events import Cause
from pitwatch.site.description import Level, Signal
from pitwatch.timeline import Timeline
from pitwatch.words import Words

FLICKER_MS = 60_000


class Faults:
    """A fault clears on the first good reading, unless it came back within a minute of clearing.

    Then it needs a minute of good readings.
    """

    def __init__(self, board: Board, timeline: Timeline) -> None:
        self._board, self._timeline = board, timeline
        self._cleared_at: dict[str, int] = {}
        self._held_until: dict[str, int] = {}

    def is_active(self, signal: Signal, family: str) -> bool:
        return self._board.is_active(f"{signal.id}.{family}")

    def report(self, signal: Signal, family: str, cause: Cause, is_news: bool = False) -> None:
        """`is_news`: tell the operator even if the fault already stands."""
        alarm = self._board.alarm(f"{signal.id}.{family}", "fault", signal)
        now = self._timeline.now
        flickers = alarm.id in self._cleared_at and now - self._cleared_at[alarm.id] < FLICKER_MS
        if alarm.id in self._held_until or (flickers and not alarm.condition):
            self._held_until[alarm.id] = now + FLICKER_MS
        cause.message = cause.message.about(signal.title)
        if not alarm.condition:
            level = Level.ALARM if signal.is_statutory_gas else Level.WARNING
            self._board.set_level(alarm, level, cause)
        elif is_news and alarm.cause and alarm.cause.message != cause.message:
            self._board.update(alarm, cause)

    def recover(self, signal: Signal, family: str, ts: int, value: float, words: Words) -> bool:
        """True if the fault is over, or never stood."""
        alarm = self._board.alarms.get(f"{signal.id}.{family}")
        if alarm is None or not alarm.condition:
            return True
        now = self._timeline.now
        if now < self._held_until.get(alarm.id, now):
            return False
        self._held_until.pop(alarm.id, None)
        self._cleared_at[alarm.id] = now
        self._board.set_level(alarm, Level.NONE, Cause(words.about(signal.title), ts, value))
        return True
