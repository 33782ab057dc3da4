"""How far a signal has risen within a sliding stretch of time."""

from collections import deque


class Rise:
    """Feed it values in time order. For a fall, feed it their negatives."""

    __slots__ = ("_edge", "_lows", "_points", "_unbroken_since", "window_ms")

    def __init__(self, window_ms: int) -> None:
        self.window_ms = window_ms
        self._points: deque[tuple[int, float]] = deque()
        self._lows: deque[tuple[int, float]] = deque()
        """The points that no later one undercuts; the first is the window's lowest."""
        self._edge: tuple[int, float] | None = None
        """The last point before the window."""
        self._unbroken_since: int | None = None

    @property
    def is_whole(self) -> bool:
        """Until the readings span the window, a small rise proves nothing."""
        since = self._unbroken_since
        return since is not None and self._points[-1][0] - since >= self.window_ms

    @property
    def points(self) -> list[tuple[int, float]]:
        return [*([self._edge] if self._edge else []), *self._points]

    @property
    def latest(self) -> tuple[int, float] | None:
        return self._points[-1] if self._points else None

    def interrupt(self) -> None:
        self._unbroken_since = None

    def add(self, ts: int, value: float) -> float:
        points, lows = self._points, self._lows
        if points and ts < points[-1][0]:
            ts = points[-1][0]  # the clock has gone back; lose no rise over it
        if self._unbroken_since is None:
            self._unbroken_since = ts
        point, start = (ts, value), ts - self.window_ms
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
