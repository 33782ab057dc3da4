"""A thinned record of a signal's recent past, which outlives a restart."""

from bisect import bisect_left

from pitwatch.engine.point import Point, SensorPoint
from pitwatch.inputs.readings import LATE, NO_VALUE, OVER_RANGE
from pitwatch.site.description import Input

_POINTS = 180


class Past:
    """Listeners that are added to the point after this one find their reading already in it."""

    def __init__(self, point: Point, given: Input, name: str, span_ms: int) -> None:
        self.point = point
        self._convert = given.conversion
        self._span_ms, self._step_ms = span_ms, span_ms // _POINTS
        self._kept: list[tuple[int, float]] = []
        point.windows[name] = self
        point.listeners += (self.remember,)

    @property
    def is_blind(self) -> bool:
        return not self._kept or bool(self.point.quality & (NO_VALUE | OVER_RANGE))

    def remember(self, ts: int, value: float, quality: int) -> None:
        if quality & (NO_VALUE | OVER_RANGE | LATE):
            return
        kept = self._kept
        while kept and kept[-1][0] >= ts:  # the same moment again, or a clock that went back
            kept.pop()
        if len(kept) > 1 and kept[-1][0] - kept[-2][0] < self._step_ms:
            kept.pop()
        kept.append((ts, value))
        while len(kept) > 1 and kept[1][0] <= ts - self._span_ms:
            del kept[0]

    def recollect(self) -> list[tuple[int, float]]:
        return list(self._kept)

    def at(self, ts: int) -> float | None:
        """The value at that time, or the nearest that is known. None while the signal is blind."""
        if self.is_blind:
            return None
        kept = self._kept
        after = bisect_left(kept, (ts,))
        if not 0 < after < len(kept):
            return self._convert(kept[max(after - 1, 0)][1])
        (ts0, value0), (ts1, value1) = kept[after - 1], kept[after]
        return self._convert(value0 + (value1 - value0) * (ts - ts0) / (ts1 - ts0))

    def change(self, within_ms: int) -> tuple[float, float] | None:
        """How far it has lately moved, and the share of that time which is known."""
        if self.is_blind:
            return None
        end, point = self._kept[-1][0], self.point
        if isinstance(point, SensorPoint) and point.steady_until > point.heard:
            end = max(end, point.heard + point.offset)  # it has stood still since its last reading
        start = max(end - within_ms, self._kept[0][0])
        first, last = self.at(start), self.at(end)
        assert first is not None and last is not None
        return last - first, (end - start) / within_ms
