"""Leaking legs and stuck gauges, told by comparing a support's legs with each other."""

from msgspec import Struct

from pitwatch.mining.leg_cycles import Cycle, Leg

_CYCLES_OF_PROOF = 3
_CYCLES_OF_REPAIR = 8  # a slow leak does not show in short cycles
# Shares of the setting load that are left at the end of a cycle.
_HOLDS, _LEAKS, _LEAKS_ALONE = 0.85, 0.7, 0.5
_BEHIND_TWIN = 0.25
_SAME_ADVANCE_S = 600


class LegHealth(Struct, array_like=True):
    leaking: bool = False
    frozen: bool = False  # unmoved while its twin went through several cycles

    _leaky_cycles: int = 0
    _judged_cycles: int = 0
    _last_mpa: float = -1.0
    _twin_cycles_then: int = 0

    def review(self, leg: Leg, twin: Leg | None) -> None:
        if twin is not None:
            if leg.mpa != self._last_mpa or leg.cycles != self._judged_cycles:
                self._last_mpa, self._twin_cycles_then = leg.mpa, twin.cycles
            reporting = leg.has_reported and not _far_apart(leg, leg.ts, twin.ts)
            self.frozen = (self.frozen or reporting) and (
                twin.cycles - self._twin_cycles_then >= _CYCLES_OF_PROOF
            )
        cycle = leg.last_cycle
        if cycle is None or leg.cycles == self._judged_cycles:
            return
        beside = twin.last_cycle if twin else None
        if beside and _far_apart(leg, cycle.end_ms, beside.end_ms):
            if not _far_apart(leg, cycle.end_ms, leg.ts):
                return  # the twin's cycle may be about to close
            beside = None
        self._judged_cycles = leg.cycles
        self._judge(_kept_share(cycle), _kept_share(beside))

    def _judge(self, kept: float | None, twin_kept: float | None) -> None:
        """A cycle in which both legs lose pressure speaks of the roof, and proves nothing."""
        if kept is None:
            return
        if twin_kept is None:
            leaky = kept < _LEAKS_ALONE
        else:
            leaky = kept < min(_LEAKS, twin_kept - _BEHIND_TWIN) and twin_kept >= _HOLDS
        if leaky:
            self._leaky_cycles = min(self._leaky_cycles + 1, _CYCLES_OF_REPAIR)
        elif kept >= _HOLDS:
            self._leaky_cycles = max(self._leaky_cycles - 1, 0)
        if self._leaky_cycles in (0, _CYCLES_OF_PROOF):
            self.leaking = self._leaky_cycles > 0


def _far_apart(leg: Leg, one_ms: int, other_ms: int) -> bool:
    return abs(one_ms - other_ms) * leg.rules.time_scale > _SAME_ADVANCE_S * 1000


def _kept_share(cycle: Cycle | None) -> float | None:
    return cycle.end_mpa / cycle.setting_mpa if cycle and cycle.setting_mpa else None
