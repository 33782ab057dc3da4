"""Which of a site's events have reached a subscriber, judged by their numbers."""

from bisect import bisect_right
from typing import NamedTuple

from pitwatch.store.numbering import RESERVE

GRACE_S = 4.0
"""A heartbeat goes out ahead of the events that it counts, so a gap is given time to fill."""
_MOST_GAPS = 1000


class Gap(NamedTuple):
    first: int
    last: int

    @property
    def size(self) -> int | None:
        """None if the numbers skipped ahead within it, so that they do not count events."""
        size = self.last - self.first + 1
        return size if size < RESERVE // 2 else None


class Gaps:
    def __init__(self) -> None:
        self._gaps: list[Gap] = []
        self._joined_at: int | None = None
        """Events up to this one were over before the subscriber came, and are not missed."""
        self._highest = self._claimed = self._overdue_to = self._doubted_to = self._backlog_at = 0
        self._doubted_since = 0.0

    @property
    def missed(self) -> list[Gap]:
        return [gap for gap in self._gaps if gap.last <= self._overdue_to]

    def note_heartbeat(self, seq: int, retained: bool = False) -> None:
        """A retained one is no starting point: events may have followed it before we came."""
        if self._joined_at is None or seq < self._claimed:  # it falls if the gateway is replaced
            if retained:
                return
            self._joined_at = self._highest = self._overdue_to = self._doubted_to = seq
            self._gaps, self._backlog_at = [], 0
        self._claimed = seq
        self._reach(seq)

    def note_event(self, seq: int, says_skipped: bool, now: float) -> bool:
        """False if it has been here before."""
        if self._joined_at is None:
            self._joined_at = self._highest = self._overdue_to = self._doubted_to = seq - 1
        if seq <= self._joined_at:  # a backlog, behind which the awaited events may be queued
            is_new, self._backlog_at = seq > self._backlog_at, max(seq, self._backlog_at)
            if is_new:
                self._doubted_since = now
            return is_new
        self._reach(seq)
        index = bisect_right(self._gaps, seq, key=lambda gap: gap.first) - 1
        if index < 0 or seq > self._gaps[index].last:
            return False
        first, last = self._gaps[index]
        parts = [gap for gap in (Gap(first, seq - 1), Gap(seq + 1, last)) if gap.first <= gap.last]
        self._gaps[index : index + 1] = parts
        is_next_in_line = not any(gap.last > self._overdue_to for gap in self._gaps[:index])
        if seq == first and is_next_in_line:
            self._doubted_since = now
        if says_skipped:
            self._excuse_skip(seq)
        return True

    def review(self, now: float) -> None:
        if now - self._doubted_since >= GRACE_S:
            self._overdue_to = self._doubted_to
        if not any(self._overdue_to < gap.last <= self._doubted_to for gap in self._gaps):
            self._doubted_to, self._doubted_since = self._highest, now

    def forget(self) -> None:
        """The operator has seen what was missed."""
        self._gaps = [gap for gap in self._gaps if gap.last > self._overdue_to]

    def _reach(self, seq: int) -> None:
        if seq > self._highest:
            self._gaps.append(Gap(self._highest + 1, seq))
            self._highest = seq
            del self._gaps[:-_MOST_GAPS]

    def _excuse_skip(self, seq: int) -> None:
        """The notice is among the first events of a run, but not always the very first."""
        if skipped := [gap for gap in self._gaps if gap.last < seq and gap.size is None]:
            self._gaps.remove(skipped[-1])
