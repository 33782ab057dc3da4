"""Find what earlier runs told the control room that the store does not know.

The store is behind if it was lost, put back from a backup, or failing when the agent died.
"""

from collections.abc import Iterable
from contextlib import suppress

from pitwatch.alarms.board import Board
from pitwatch.alarms.events import Event, decode_event
from pitwatch.engine.adoption import is_news
from pitwatch.store.numbering import RESERVE
from pitwatch.words import Words

_HIGHEST_SEQ = 1 << 52  # beyond it, not every JSON reader keeps a number whole


class Recollection:
    def __init__(self, board: Board) -> None:
        self.news: dict[str, Event] = {}
        """States that the engine has yet to take up."""
        self._known = {alarm.id: alarm.last.seq for alarm in board.alarms.values() if alarm.last}
        self._first_seq = board.next_seq

    def hear_broker(self, retained: Iterable[tuple[bytes, bytes]], board: Board) -> None:
        states = []
        for alarm_id, payload in retained:
            with suppress(ValueError):
                state = decode_event(payload)
                if state.alarm == alarm_id.decode() and state.state and state.seq < _HIGHEST_SEQ:
                    states.append(state)
        self.hear(states, max((state.seq for state in states), default=0), board)

    def hear(self, states: Iterable[Event], last_seq: int, board: Board) -> None:
        for state in states:
            # A bridged broker may already hold what this run has sent to the other.
            is_own = self._first_seq <= state.seq < board.next_seq and _is_told(state, board)
            if state.alarm and not is_own and state.seq > self._known.get(state.alarm, 0):
                self._known[state.alarm] = state.seq
                self.news.pop(state.alarm, None)
                if is_news(state, board.alarms.get(state.alarm)):
                    self.news[state.alarm] = state
        if last_seq >= board.next_seq:
            board.next_seq = last_seq + RESERVE
            board.announce(
                "seq_skipped",
                Words(
                    "Event numbers skip ahead here, beyond those that an earlier run used",
                    "事件序号在此跳跃，以避开此前运行用过的序号",
                ),
            )


def _is_told(state: Event, board: Board) -> bool:
    alarm = board.alarms.get(state.alarm or "")
    return bool(alarm and alarm.last and alarm.last.seq >= state.seq)
