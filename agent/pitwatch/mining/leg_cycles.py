"""One leg's load cycles, found one reading at a time.

A cycle runs from one advance of the support to the next. At a sample a second the leg is seen to
empty. At a sample a minute it seldom is, so an advance is known by any of these:

- an abrupt drop, and then a climb: the leg was caught while being pumped up;
- a deep drop to a pressure that then holds;
- a steep rise from a low or sagging pressure, unless a release follows it.

A leak only falls, the relief valve drops little and only from the top, and a dropout returns from
zero to the value that it left: none of those is an advance.
"""

import math
from typing import Literal

from msgspec import Struct

_BAND_MPA = 0.3  # a smaller change is only added to the mean
UNLOADED_MPA = 3.0
_LEAST_DROP_MPA = 1.1  # more than the last digit of a gauge that shows whole MPa
_LEAST_CLIMB_MPA = 1.0
_LEAST_STEP_MPA = 3.0
_LEAST_YIELD_MPA = 1.0
_DROP, _DROP_NEAR_YIELD, _DEEP_DROP = 0.08, 0.15, 0.2  # shares of the pressure before
_NEAR_YIELD = 0.75  # wide, since a relief valve may open well below its rating
_STEP = 1.3  # a multiple of the pressure before

_DROP_S = 30  # a drop is abrupt if it takes no longer, or just one sample
_STEP_S = 150
_CLIMB_S = 360  # how long a drop waits for the climb that proves it
_QUICKEST_ADVANCE_S = 4
_FLICKER_S = 1800


class LegRules(Struct, frozen=True, array_like=True):
    """What the analysis takes as given. None of the defaults is a statutory figure."""

    yield_mpa: float = 40.0
    full_scale_mpa: float = 60.0
    setting_s: float = 120  # the setting load is the highest pressure this soon after setting
    shortest_cycle_s: float = 240  # moves closer together are one advance
    gap_s: float = 1800
    stuck_after_s: float = 600
    time_scale: float = 1  # above 1 only for a simulated face that runs fast


class Cycle(Struct, frozen=True, array_like=True):
    """`setting_mpa` is None if the start was not seen. `has_gap`: readings were missing."""

    leg: str
    start_ms: int
    end_ms: int
    setting_mpa: float | None
    end_mpa: float
    time_weighted_mpa: float
    peak_mpa: float
    yields: int
    has_gap: bool


class _Mark(Struct, frozen=True, array_like=True):
    """A reading, with the leg's running totals at that moment."""

    ts: int = 0
    mpa: float = 0.0
    area: float = 0.0
    yields: int = 0


class _Advance(Struct, array_like=True):
    """A suspected advance. `turn` is a drop's lowest point, or the first reading after a step."""

    sign: Literal["drop", "zero", "step", "second-move"]
    end: _Mark
    turn: _Mark
    highest_mpa: float = 0.0


class Leg(Struct, array_like=True):
    """Plain data throughout: msgspec saves and restores it."""

    id: str
    rules: LegRules = LegRules()

    ts: int = 0  # of the last believable reading
    mpa: float = 0.0
    cycles: int = 0
    last_cycle: Cycle | None = None
    yields: int = 0
    dropouts: int = 0
    pegged: bool = False  # at full scale for longer than `stuck_after_s`

    # A reading between these pressures, by this time, needs no closer look.
    _low: float = 1.0
    _high: float = 0.0
    _due_ms: int = 0

    _area: float = 0.0  # twice the integral of MPa over ms
    _start: _Mark | None = None
    _setting_mpa: float | None = None
    _peak_mpa: float = 0.0
    _crest_mpa: float = 0.0
    _gap_ms: int | None = None
    _top: _Mark = _Mark()
    _bottom: _Mark = _Mark()
    _earlier_climb_mpa: float = 0.0
    _last_change_mpa: float = 0.0
    _reversals: int = 0
    _jitter_mpa: float = 0.0
    _advance: _Advance | None = None
    _zero_ms: int | None = None
    _dropout_ms: int | None = None
    _full_scale_ms: int | None = None

    def feed(self, ts: int, mpa: float) -> Cycle | None:
        """Take a reading, and return the cycle that it shows to have ended, if any."""
        if self._low <= mpa <= self._high and self.ts <= ts <= self._due_ms:
            self._area += (mpa + self.mpa) * (ts - self.ts)
            self.ts = ts
            self.mpa = mpa
            return None
        return self._screen(ts, mpa)

    @property
    def has_reported(self) -> bool:
        return self._start is not None

    @property
    def load_mpa(self) -> float:
        """What the roof asks of the leg: an advance does not lower it, a lighter cycle does."""
        return max(self.mpa, self.last_cycle.end_mpa) if self.last_cycle else self.mpa

    def is_dropping_out(self, now_ms: int) -> bool:
        return self._dropout_ms is not None and self._age(self._dropout_ms, now_ms) < _FLICKER_S

    def _age(self, since_ms: int, now_ms: int) -> float:
        return (now_ms - since_ms) * self.rules.time_scale / 1000

    def _here(self) -> _Mark:
        return _Mark(self.ts, self.mpa, self._area, self.yields)

    def _screen(self, ts: int, mpa: float) -> Cycle | None:
        """Set aside what the gauge says of itself rather than of the leg."""
        if not math.isfinite(mpa):
            return None
        if ts < self.ts:
            if self._age(ts, self.ts) <= self.rules.gap_s:
                return None  # late: out of order, it would look like a drop
            self._start = self._advance = None  # the clock was set back
            self._zero_ms = self._dropout_ms = self._full_scale_ms = None
        self._low, self._high = 1.0, 0.0
        if mpa >= 0.995 * self.rules.full_scale_mpa:
            if self._full_scale_ms is None:
                self._full_scale_ms = ts
            self.pegged |= self._age(self._full_scale_ms, ts) >= self.rules.stuck_after_s
            return None
        self._full_scale_ms, self.pegged = None, False
        if self._start is None:
            self.ts, self.mpa = ts, mpa
            self._begin(self._here(), setting_mpa=None)
            return None
        if mpa <= 0 and self.mpa >= UNLOADED_MPA:
            if self._zero_ms is None:
                self._zero_ms = ts
            return None
        cycle = None if self._zero_ms is None else self._explain_zero(self._zero_ms, ts, mpa)
        return self._follow(ts, mpa) or cycle

    def _explain_zero(self, zero_ms: int, ts: int, mpa: float) -> Cycle | None:
        """The reading after a run of zeros tells a release from a dropout."""
        self._zero_ms = None
        change = abs(mpa - self.mpa)
        too_brief = 0 < self._age(self.ts, ts) < _QUICKEST_ADVANCE_S
        if change == 0 or too_brief or self.is_dropping_out(ts):
            if self._advance and self._advance.sign == "zero":
                self._advance = None
        elif change > _LEAST_CLIMB_MPA:
            return self._follow(min(zero_ms, ts), 0.0)
        elif self._advance is None and not self._is_settling(ts):
            # Either is possible. A leg that was set anew goes on climbing.
            here = self._here()
            self._advance = _Advance(
                "zero", here, _Mark(ts, mpa, self._area_at(ts, mpa), here.yields)
            )
        if mpa >= UNLOADED_MPA:
            self.dropouts += 1
            self._dropout_ms = ts
        return None

    def _area_at(self, ts: int, mpa: float) -> float:
        return self._area + (mpa + self.mpa) * (ts - self.ts)

    def _follow(self, ts: int, mpa: float) -> Cycle | None:
        before = self._here()
        if before.mpa >= self._top.mpa - _BAND_MPA or self._age(self._top.ts, ts) > _DROP_S:
            self._top = before
        if before.mpa <= self._bottom.mpa + _BAND_MPA or self._age(self._bottom.ts, ts) > _STEP_S:
            self._earlier_climb_mpa = before.mpa - self._bottom.mpa
            self._bottom = before
        self._learn_jitter(mpa - before.mpa)
        self._area = self._area_at(ts, mpa)
        self.ts, self.mpa = ts, mpa

        cycle = self._weigh(self._advance, before) if self._advance else None
        if self._advance is None:
            self._watch(before)
        if self._age(before.ts, ts) > self.rules.gap_s and self._gap_ms is None:
            self._gap_ms = before.ts

        steady = self._advance is None and not self._is_settling(ts)
        band = _BAND_MPA + self._jitter_mpa / 2
        self._low, self._high = max(mpa - band, min(mpa, 0.01)), mpa + band
        quiet_s = min(600 if steady else 20, self.rules.gap_s)
        self._due_ms = ts + int(quiet_s * 1000 / self.rules.time_scale)
        return cycle

    def _learn_jitter(self, change: float) -> None:
        """Small changes that keep turning back are the gauge's noise, and raise every threshold."""
        if abs(change) < _BAND_MPA:
            return
        last, self._last_change_mpa = self._last_change_mpa, change
        turned_back = change * last < 0 and max(abs(change), abs(last)) < _LEAST_STEP_MPA
        self._reversals = self._reversals + 1 if turned_back else 0
        wobble = min(abs(change), abs(last)) if self._reversals > 1 else 0
        self._jitter_mpa += (wobble - self._jitter_mpa) / 10

    def _is_settling(self, ts: int) -> bool:
        if self._start is None or self._setting_mpa is None:
            return False
        return self._age(self._start.ts, ts) < self.rules.shortest_cycle_s

    def _watch(self, before: _Mark) -> None:
        """Under load: keep the cycle's figures, and look for the first sign of an advance."""
        assert self._start is not None
        mpa, top, bottom, rules = self.mpa, self._top, self._bottom, self.rules
        if self._setting_mpa is not None:
            for ts, seen in ((before.ts, before.mpa), (self.ts, mpa)):
                if 0 <= self._age(self._start.ts, ts) <= rules.setting_s:
                    self._setting_mpa = max(self._setting_mpa, seen)

        settling = self._is_settling(self.ts)
        share = _DROP_NEAR_YIELD if top.mpa >= _NEAR_YIELD * rules.yield_mpa else _DROP
        if self._has_dropped(2 * _DEEP_DROP if settling else share):
            self._advance = _Advance("second-move" if settling else "drop", top, self._here())
            return
        if not settling and self._has_stepped_up(self._start):
            self._advance = _Advance("step", bottom, self._here(), mpa)
            return

        self._peak_mpa = max(self._peak_mpa, mpa)
        relieved = self._crest_mpa - mpa >= _LEAST_YIELD_MPA + 2 * self._jitter_mpa
        if mpa > before.mpa:
            self._crest_mpa = max(self._crest_mpa, mpa)
        elif relieved and self._crest_mpa >= 0.9 * rules.yield_mpa:
            self.yields += 1
            self._crest_mpa = 0.0

    def _has_dropped(self, share: float) -> bool:
        # A leak's last steps down to nothing are small, though a large share of what was left.
        least = UNLOADED_MPA if self.mpa < UNLOADED_MPA else _LEAST_DROP_MPA
        drop = self._top.mpa - self.mpa - 4 * self._jitter_mpa
        return drop >= max(least, share * self._top.mpa)

    def _has_stepped_up(self, start: _Mark) -> bool:
        mpa, bottom, noise = self.mpa, self._bottom, 4 * self._jitter_mpa
        least = min(_LEAST_STEP_MPA, max(_LEAST_STEP_MPA / 2, 0.2 * bottom.mpa)) + noise
        # The climb after setting can be as steep, but it only flattens.
        if mpa - bottom.mpa < max(least, 1.2 * self._earlier_climb_mpa) or mpa < UNLOADED_MPA:
            return False
        if bottom.ts <= start.ts and bottom.mpa >= UNLOADED_MPA:
            return False  # first seen on its way up, with no earlier climb to compare
        sagged = self._peak_mpa - bottom.mpa > 2 * _BAND_MPA + noise
        if sagged and bottom.mpa < _NEAR_YIELD * self.rules.yield_mpa:
            return True
        # Over a long wait, the roof alone can add as much as a step.
        return mpa >= bottom.mpa * (_STEP if self._age(bottom.ts, self.ts) <= _CLIMB_S else 2)

    def _weigh(self, advance: _Advance, before: _Mark) -> Cycle | None:
        """Confirm the suspected advance, dismiss it, or go on waiting."""
        if advance.sign == "step":
            return self._weigh_step(advance)
        mpa, turn, end = self.mpa, advance.turn, advance.end
        waited_s = self._age(turn.ts, self.ts)
        emptied = turn.mpa < UNLOADED_MPA
        deep = end.mpa - turn.mpa >= max(_DEEP_DROP * end.mpa, _LEAST_STEP_MPA)
        if mpa >= turn.mpa + _LEAST_CLIMB_MPA + 3 * self._jitter_mpa and mpa >= UNLOADED_MPA:
            if not (deep or emptied or waited_s <= _CLIMB_S):
                self._advance = None
                return None
            if advance.sign == "zero":
                self.dropouts -= 1
                self._dropout_ms = None
            return self._confirm(advance, self._here() if emptied else turn, mpa)
        if mpa < turn.mpa - _BAND_MPA - 3 * self._jitter_mpa:
            if emptied or self._age(end.ts, self.ts) <= _DROP_S or advance.sign == "second-move":
                advance.turn = self._here()
            elif deep and before.mpa - mpa >= _DEEP_DROP * before.mpa and waited_s <= _STEP_S:
                advance.turn = self._here()  # lowered slowly, or in stages
            else:
                self._advance = None  # still falling: a leak
        elif waited_s > _CLIMB_S and not emptied:
            if deep:
                return self._confirm(advance, turn, turn.mpa)
            self._advance = None
        return None

    def _weigh_step(self, advance: _Advance) -> Cycle | None:
        waited_s = self._age(advance.turn.ts, self.ts)
        if waited_s >= self.rules.shortest_cycle_s:
            return self._confirm(advance, advance.turn, advance.highest_mpa)
        if self._has_dropped(_DEEP_DROP):
            # That was the neighbour's load coming on, and this is the release.
            self._advance = _Advance("drop", self._top, self._here())
        elif waited_s <= self.rules.setting_s:
            advance.highest_mpa = max(advance.highest_mpa, self.mpa)
        return None

    def _confirm(self, advance: _Advance, next_start: _Mark, setting_mpa: float) -> Cycle | None:
        assert self._start is not None
        start, end, gap_ms = self._start, advance.end, self._gap_ms
        peak_mpa = max(self._peak_mpa, end.mpa)
        cycle = None
        lasted = self._age(start.ts, end.ts) >= self.rules.shortest_cycle_s / 2
        if advance.sign != "second-move" and lasted and peak_mpa >= UNLOADED_MPA:
            cycle = self.last_cycle = Cycle(
                leg=self.id,
                start_ms=start.ts,
                end_ms=end.ts,
                setting_mpa=self._setting_mpa,
                end_mpa=end.mpa,
                time_weighted_mpa=(end.area - start.area) / (2 * (end.ts - start.ts)),
                peak_mpa=peak_mpa,
                yields=max(end.yields - start.yields, 0),
                has_gap=gap_ms is not None and gap_ms <= end.ts,
            )
            self.cycles += 1
        unseen = gap_ms is not None and self._age(end.ts, advance.turn.ts) > self.rules.gap_s
        self._begin(
            next_start, None if unseen and advance.turn.mpa >= UNLOADED_MPA else setting_mpa
        )
        return cycle

    def _begin(self, start: _Mark, setting_mpa: float | None) -> None:
        self._start, self._setting_mpa = start, setting_mpa
        self._peak_mpa = start.mpa if setting_mpa is None else setting_mpa
        self._crest_mpa = 0.0
        self._advance = self._gap_ms = None
        if start.ts >= self._top.ts or self._top.ts > self.ts:
            self._top = start
        self._bottom = self._here()
        self._earlier_climb_mpa = 0.0
