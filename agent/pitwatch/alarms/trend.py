"""How far a signal has risen within a sliding stretch of time."""

from collections import deque


class Rise:
    """Feed it values in time order. For a fall, feed it their negatives."""

    __slots__ = ("_edge", "_lows", "_points", "_window_ms")

    def __init__(self, window_ms: int) -> None:
        self._window_ms = window_ms
        self._points: deque[tuple[int, float]] = deque()
        self._lows: deque[tuple[int, float]] = deque()
        """The points that no later one undercuts; the first is the window's lowest."""
        self._edge: tuple[int, float] | None = None
        """The last point before the window."""

    @property
    def is_whole(self) -> bool:
        """Until the readings span the window, a small rise proves nothing."""
        return self._edge is not None

    @property
    def points(self) -> list[tuple[int, float]]:
        return [*([self._edge] if self._edge else []), *self._points]

    def forget(self) -> None:
        self._points.clear()
        self._lows.clear()
        self._edge = None

    def add(self, ts: int, value: float) -> float:
        points, lows = self._points, self._lows
        if points and ts < points[-1][0]:
            # The clock has stepped back. Move the past with it, so that no rise is lost.
            step, earlier = ts - points[-1][0], self.points
            self.forget()
            for old_ts, old_value in earlier:
                self.add(old_ts + step, old_value)
        point, start = (ts, value), ts - self._window_ms
        points.append(point)
        while lows and lows[-1][1] >= value:
            lows.pop()
        lows.append(point)
        while points[0][0] <= start:
            self._edge = points.popleft()
        while lows[0][0] <= start:
            lows.popleft()
        lowest = lows[0][1]
        if self._edge:
            # Interpolate at the window's start: a sensor may send less often than the window.
            (ts0, value0), (ts1, value1) = self._edge, points[0]
            lowest = min(lowest, value0 + (value1 - value0) * (start - ts0) / (ts1 - ts0))
        return value - lowest

    def peek(self, ts: int, value: float) -> float:
        """The rise to a reading that came out of order, which is not kept."""
        if self._lows and ts - self._window_ms <= self._lows[0][0] <= ts:
            return value - self._lows[0][1]
        return 0.0
