"""One leg's gauge, live: what each of its readings costs, and what each of its cycles gives."""

from collections.abc import Callable

from pitwatch.engine.hazards.desk import Desk
from pitwatch.inputs.readings import GOOD, LATE, NO_VALUE, OVER_RANGE, UNCERTAIN
from pitwatch.mining.leg_cycles import Cycle, Leg
from pitwatch.site.description import Input

_NEWS_MPA = 0.5
_FULL_SCALE = 0.995


class Gauge:
    __slots__ = (
        "_desk",
        "_high",
        "_low",
        "_on_cycle",
        "_on_move",
        "_scale",
        "_timeline",
        "leg",
        "on_next_reading",
        "point",
        "support",
    )

    def __init__(
        self,
        given: Input,
        leg: Leg,
        support: int,
        desk: Desk,
        on_move: Callable[["Gauge"], None],
        on_cycle: Callable[[Cycle], None],
    ) -> None:
        self.leg, self.support = leg, support
        self.point = point = desk.sensor(given.signal)
        self.on_next_reading: Callable[[], None] | None = None
        self._desk, self._timeline, self._scale = desk, desk.timeline, given.conversion.scale
        self._on_move, self._on_cycle = on_move, on_cycle
        self._low = self._high = 0.0
        point.listeners += (self._take,)
        point.windows["leg"] = self

    @property
    def mpa(self) -> float | None:
        """Not while it is blind or at full scale. A dropout's zero is not believed at once."""
        point, leg = self.point, self.leg
        is_pegged = self.sent_mpa >= _FULL_SCALE * leg.rules.full_scale_mpa
        is_blind = point.quality & (NO_VALUE | OVER_RANGE) or is_pegged
        return None if is_blind or not leg.has_reported else leg.mpa

    @property
    def sent_mpa(self) -> float:
        """The last reading, believable or not."""
        return self.point.value * self._scale

    def remember(self, ts: int, value: float, quality: int) -> None:
        """The journal brings the leg up from when it was saved. Those cycles are already stored."""
        if self.leg.ts < ts <= self._timeline.wall:
            self.leg.feed(ts, value * self._scale)

    def recollect(self) -> list[tuple[int, float]]:
        return []

    def _take(self, ts: int, value: float, quality: int) -> None:
        if self.on_next_reading:
            self.on_next_reading()
        ts += self._timeline.skew - self.point.offset  # legs are compared, so one clock for all
        mpa = value * self._scale
        if quality:
            self._take_doubtful(self._in_order(min(ts, self._timeline.wall)), mpa, quality)
            return
        if cycle := self.leg.feed(ts if ts >= self.leg.ts else self._in_order(ts), mpa):
            self._report(cycle, GOOD)
        if not self._low < mpa < self._high:
            is_believed = self.leg.mpa == mpa
            self._low, self._high = (mpa - _NEWS_MPA, mpa + _NEWS_MPA) if is_believed else (0, 0)
            self._on_move(self)

    def _in_order(self, ts: int) -> int:
        """After a clock is set back a little, the leg's time waits, and its pressure goes on."""
        leg = self.leg
        is_small = (leg.ts - ts) * leg.rules.time_scale <= 1000 * leg.rules.gap_s
        return max(ts, leg.ts) if is_small else ts

    def _take_doubtful(self, ts: int, mpa: float, quality: int) -> None:
        if quality & LATE:
            return  # out of order, it would look like an advance
        if quality & OVER_RANGE:
            mpa = self.leg.rules.full_scale_mpa  # the number beside that status may be anything
        if not quality & NO_VALUE and (cycle := self.leg.feed(ts, mpa)):
            self._report(cycle, quality)
        self._low = self._high = 0.0
        self._on_move(self)

    def _report(self, cycle: Cycle, quality: int) -> None:
        quality |= UNCERTAIN if cycle.has_gap else GOOD
        report, id_, ts = self._desk.report, cycle.leg, cycle.end_ms
        report(f"{id_}.setting", ts, cycle.setting_mpa, quality)
        report(f"{id_}.end", ts, cycle.end_mpa, quality)
        report(f"{id_}.mean", ts, round(cycle.time_weighted_mpa, 2), quality)
        report(f"{id_}.yields", ts, cycle.yields, quality)
        self._on_cycle(cycle)
