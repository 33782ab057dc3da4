"""Many faults with one cause, shown to the operator as one alarm that counts them."""

from collections import deque
from collections.abc import Callable, Iterable

from pitwatch.alarms.board import Board
from pitwatch.alarms.events import Cause, Kind
from pitwatch.site.description import Level
from pitwatch.timeline import Timeline
from pitwatch.words import Words

CROWD_SIZE = 5
_GATHER_MS = 500
_WAVE_MS = 60_000
_UPDATE_MS = 5_000
_NAMES_SHOWN = 8


class Crowd:
    def __init__(
        self,
        board: Board,
        timeline: Timeline,
        alarm_id: str,
        kind: Kind,
        level: Level,
        population: Iterable[str],
        headline: Words,
        alone: Callable[[str], None],
    ) -> None:
        """`headline` follows "12 of 200". `alone` raises one signal's own fault."""
        self.alarm = board.alarm(alarm_id, kind)
        self._population = set(population)
        self.members = {id_: None for id_ in self.alarm.members if id_ in self._population}
        self.announced_at = timeline.now
        self._board, self._timeline = board, timeline
        self._level, self._headline, self._alone = level, headline, alone
        self._waiting: dict[str, None] = {}
        self._raised_alone: deque[tuple[int, str]] = deque(maxlen=CROWD_SIZE)
        self._update_due = False
        self._last_left = timeline.now
        if self.alarm.condition and not self.members:
            board.retire(self.alarm)

    def add(self, signal_id: str) -> None:
        """Wait a moment to see whether this fault is alone."""
        if signal_id in self.members:
            return
        if len(self._population) < CROWD_SIZE:
            self._alone(signal_id)
        elif self.members and self._timeline.now - self.announced_at <= _WAVE_MS:
            self.join(signal_id)
        else:
            if not self._waiting:
                self._timeline.at(self._timeline.now + _GATHER_MS, self._decide)
            self._waiting[signal_id] = None

    def announce(self, signal_ids: Iterable[str]) -> None:
        """A new wave needs a new acknowledgement, even if the alarm already stands."""
        self.members.update(dict.fromkeys(signal_ids))
        self.announced_at = self._timeline.now
        if self.alarm.condition:
            self._board.worsen(self.alarm, self._cause())
        else:
            self._board.set_level(self.alarm, self._level, self._cause())

    def join(self, signal_id: str) -> None:
        """One more of the wave that the operator already knows of."""
        self.members[signal_id] = None
        self._update_soon()

    def leave(self, signal_id: str) -> None:
        self._waiting.pop(signal_id, None)
        if signal_id not in self.members:
            return
        del self.members[signal_id]
        self._last_left = self._timeline.now
        if not self.members:
            self._end(Words(f"No {self._headline.en} now", f"现已没有{self._headline.zh}"))
            return
        self._update_soon()
        if len(self.members) < CROWD_SIZE:
            self._timeline.at(self._last_left + _WAVE_MS, self._single_out_stragglers)

    def _decide(self) -> None:
        waiting, now = list(self._waiting), self._timeline.now
        self._waiting.clear()
        lately = {id_ for at, id_ in self._raised_alone if now - at <= _WAVE_MS}
        if waiting and len(lately.union(waiting)) >= CROWD_SIZE:
            self.announce(waiting)
            return
        for signal_id in waiting:
            self._raised_alone.append((now, signal_id))
            self._alone(signal_id)

    def _single_out_stragglers(self) -> None:
        """The common cause is over, so those that remain have faults of their own."""
        if 0 < len(self.members) < CROWD_SIZE and self._timeline.now - self._last_left >= _WAVE_MS:
            stragglers = list(self.members)
            self.members.clear()
            for signal_id in stragglers:
                self._alone(signal_id)
            names = ", ".join(stragglers)
            self._end(
                Words(
                    f"Most are back; these have faults of their own: {names}",
                    f"大部分已恢复；以下另有故障：{names}",
                )
            )

    def _end(self, message: Words) -> None:
        self.alarm.members = ()
        self._board.set_level(self.alarm, Level.NONE, Cause(message, value=0))

    def _update_soon(self) -> None:
        if not self._update_due:
            self._update_due = True
            self._timeline.at(self._timeline.now + _UPDATE_MS, self._update)

    def _update(self) -> None:
        self._update_due = False
        if self.members and tuple(self.members) != self.alarm.members:
            self._board.update(self.alarm, self._cause())

    def _cause(self) -> Cause:
        names = self.alarm.members = tuple(self.members)
        listed = ", ".join(names[:_NAMES_SHOWN]) + (", …" if len(names) > _NAMES_SHOWN else "")
        count, total, (en, zh) = len(names), len(self._population), self._headline
        message = Words(f"{count} of {total} {en}: {listed}", f"{count}/{total} 个{zh}：{listed}")
        return Cause(message, value=len(names))
