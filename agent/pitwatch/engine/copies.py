"""Know a reading that has been journalled before, by its content."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence

from pitwatch.engine.point import SensorPoint
from pitwatch.inputs.readings import RECORD, RETAINED, SENDER_BITS

KEPT_PER_SENSOR = 8
_MAX_DOUBTED = 25_000
_MAX_TIES = 1_000


class Copies:
    """Good readings are kept on their sensor, where that is cheapest; all others are kept here.

    Both are forgotten a generation at a time, so that memory stays bounded.
    """

    def __init__(self) -> None:
        self._doubted: set[bytes] = set()
        self._doubted_before: set[bytes] = set()
        self._older: dict[int, int] = {}
        """How many of each sensor's readings belong to the generation before."""

    def is_copy(self, point: SensorPoint, ts: int, value: float, status: int) -> bool:
        times = point.times
        if not status & SENDER_BITS and times and ts <= times[-1]:
            first = bisect_left(times, ts)
            for index in range(first, min(len(times), first + _MAX_TIES)):
                if times[index] != ts:
                    break
                if point.values[index] == value:
                    return True
        if status & RETAINED and point.retained == (ts, value):
            return True
        if not self._doubted and not self._doubted_before:
            return False
        content = _content(point, ts, value, status)
        return content in self._doubted or content in self._doubted_before

    def remember(self, point: SensorPoint, ts: int, value: float, sent: int, quality: int) -> None:
        if quality & RETAINED:
            point.retained = ts, value  # the broker sends it again at every connection
        if quality:
            if len(self._doubted) >= _MAX_DOUBTED:
                self._doubted_before, self._doubted = self._doubted, set()
            self._doubted.add(_content(point, ts, value, sent))
            return
        if point.times and ts < point.times[-1]:
            self.start_over(point)
        point.times.append(ts)
        point.values.append(value)

    def start_over(self, point: SensorPoint) -> None:
        """Its clock has gone back, and `times` must stay in order."""
        del point.times[:], point.values[:]
        self._older.pop(point.number, None)

    def inherit(
        self, old: "Copies", old_signals: Sequence[object], signals: Sequence[object]
    ) -> None:
        """Across a reload, in which signals may have been renumbered."""
        numbers = {signal: number for number, signal in enumerate(signals)}
        for content in old._doubted | old._doubted_before:
            number, *rest = RECORD.unpack(content)
            if old_signals[number] in numbers:
                self._doubted_before.add(RECORD.pack(numbers[old_signals[number]], *rest))

    def forget_oldest(self, points: Iterable[SensorPoint]) -> None:
        for point in points:
            surplus = min(self._older.get(point.number, 0), len(point.times) - KEPT_PER_SENSOR)
            if surplus > 0:
                del point.times[:surplus], point.values[:surplus]
            self._older[point.number] = len(point.times)


def _content(point: SensorPoint, ts: int, value: float, status: int) -> bytes:
    return RECORD.pack(point.number, ts, value, status & SENDER_BITS, 0)
