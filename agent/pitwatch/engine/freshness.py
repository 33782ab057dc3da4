"""Decide whether a reading's time is fresh, and learn the offset of a clock that is wrong."""

from pitwatch.engine.point import SensorPoint
from pitwatch.inputs.readings import GOOD, LATE, OFF_CLOCK
from pitwatch.timeline import Timeline

_SETTLE_MS = 30_000
_SETTLE_ARRIVALS = 3
_JITTER_MS = 10_000


class Drift:
    """An unbroken run of readings that were not fresh: perhaps a clock at a new offset."""

    __slots__ = ("arrivals", "now", "offset", "since", "ts")

    def __init__(self, ts: int, now: int) -> None:
        self.ts, self.now = ts, now
        self.offset, self.since, self.arrivals = ts - now, now, 0

    def is_steady(self, ts: int, now: int, stale_ms: int) -> bool:
        """A frozen clock never is, nor a backlog that arrives faster than it was measured."""
        if ts == self.ts:
            return False
        if now != self.now:
            # Judge each arrival by its newest reading, since one message may hold many.
            offset = self.ts - self.now
            slack = max(min(stale_ms // 4, _JITTER_MS), (self.now - self.since) // 10)
            if abs(offset - self.offset) > slack:
                self.offset, self.since, self.arrivals = offset, self.now, 0
            self.arrivals += 1
        self.ts, self.now = ts, now
        return (
            self.arrivals >= _SETTLE_ARRIVALS
            and now - self.since >= min(stale_ms, _SETTLE_MS)
            and abs(ts - now - self.offset) <= stale_ms
        )


def judge_time(point: SensorPoint, ts: int, timeline: Timeline, is_live: bool) -> int:
    """GOOD if it is fresh, LATE if a newer reading has been accepted, and otherwise OFF_CLOCK."""
    now, stale_ms = timeline.now, point.stale_ms
    in_order = ts >= point.ts
    near_own_clock = abs(ts - now - point.offset) <= stale_ms
    near_gateway = abs(ts - timeline.wall) <= stale_ms
    # The order is waived once for each step, and only if the last stamp is now out of the question.
    stepped_with_gateway = (
        not near_own_clock
        and not point.own_clock
        and point.offset != timeline.skew
        and point.ts - timeline.wall > stale_ms
    )
    if near_gateway and (in_order or stepped_with_gateway):
        if point.own_clock or not near_own_clock:
            point.offset, point.own_clock = timeline.skew, False
    elif not (near_own_clock and in_order):
        if not is_live or not _has_settled(point, ts, now):
            verdict = GOOD if near_own_clock else OFF_CLOCK
            return verdict if in_order else verdict | LATE
        assert point.drift
        point.own_clock = not near_gateway
        point.offset = point.drift.offset if point.own_clock else timeline.skew
    if is_live:
        point.drift = None
    return GOOD


def _has_settled(point: SensorPoint, ts: int, now: int) -> bool:
    if point.drift is None or ts < point.drift.ts:
        point.drift = Drift(ts, now)
        return False
    return point.drift.is_steady(ts, now, point.stale_ms)
