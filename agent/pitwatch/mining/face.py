"""A face of supports: its legs, their health, and the weighting of its roof.

Feed each reading to its `Leg`, and call `Face.review` as time passes. The whole face is plain
data, which msgspec saves and restores.
"""

from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct

from pitwatch.mining.leg_cycles import UNLOADED_MPA, Leg, LegRules
from pitwatch.mining.leg_health import LegHealth
from pitwatch.mining.weighting import Line, WeightingRules

LINE_NAMES = ("lower", "middle", "upper")
REVIEW_S = 30
_LEG_RULES = LegRules()
_WEIGHTING_RULES = WeightingRules()


def thirds(supports: list[str]) -> dict[str, list[str]]:
    """The usual three lines. A face of one or two supports has fewer."""
    count = len(supports)
    lines = {
        name: supports[round(third * count / 3) : round((third + 1) * count / 3)]
        for third, name in enumerate(LINE_NAMES)
    }
    return {name: members for name, members in lines.items() if members}


class Support(Struct, array_like=True):
    legs: list[Leg]
    health: list[LegHealth]

    @property
    def leg_ids(self) -> list[str]:
        return [leg.id for leg in self.legs]

    @property
    def load_mpa(self) -> float:
        """The mean over the legs that have reported."""
        loads = [leg.load_mpa for leg in self.legs if leg.has_reported]
        return sum(loads) / len(loads) if loads else 0.0


class Weighting(Struct):
    """One weighting of the face, however many of its lines take part.

    `peak_mpa` is the greatest mean leg pressure of any one support. The dynamic coefficient is the
    weighting lines' mean load over their ordinary one. The interval runs from the previous start.
    """

    start_ms: int
    first_shear: int
    interval_shears: int | None
    interval_m: float | None
    end_ms: int | None = None
    lines: list[str] = []
    supports: list[str] = []
    peak_mpa: float = 0.0
    dynamic_coefficient: float = 0.0
    _samples: int = 0


class Face(Struct):
    supports: dict[str, Support]
    lines: list[Line]
    web_m: float
    leg_rules: LegRules
    weighting_rules: WeightingRules
    weighting: Weighting | None = None  # the one under way
    last_weighting: Weighting | None = None  # the last to have ended
    _reviewed_ms: int | None = None

    @classmethod
    def of(
        cls,
        supports: Mapping[str, Sequence[str]],
        leg_rules: LegRules = _LEG_RULES,
        weighting_rules: WeightingRules = _WEIGHTING_RULES,
        *,
        web_m: float = 0.8,
        lines: Mapping[str, Sequence[str]] | None = None,
    ) -> "Face":
        """`supports` gives each support's leg ids, from the lower end of the face to the upper.

        `lines` gives each line's supports; by default they are the thirds of the face.
        """
        if lines is None:
            lines = thirds(list(supports))
        return cls(
            supports={
                id_: Support([Leg(leg, leg_rules) for leg in legs], [LegHealth() for _ in legs])
                for id_, legs in supports.items()
            },
            lines=[Line(name, list(members)) for name, members in lines.items() if members],
            web_m=web_m,
            leg_rules=leg_rules,
            weighting_rules=weighting_rules,
        )

    def resumed_from(self, saved: "Face") -> "Face":
        """This face, with the past of each support and line that `saved` has too."""
        for id_, support in saved.supports.items():
            if id_ in self.supports and support.leg_ids == self.supports[id_].leg_ids:
                self.supports[id_] = support
        for leg in self.legs():
            leg.rules = self.leg_rules
        old_lines = {line.name: line for line in saved.lines}
        for position, line in enumerate(self.lines):
            if (old := old_lines.get(line.name)) and not set(old.supports).isdisjoint(
                line.supports
            ):
                if saved._legs_of(old) != self._legs_of(line):
                    old.regroup(line.supports, self._legs_of(line))
                self.lines[position] = old
                self.weighting, self.last_weighting = saved.weighting, saved.last_weighting
        return self

    def legs(self) -> Iterator[Leg]:
        return (leg for support in self.supports.values() for leg in support.legs)

    def leaking_legs(self) -> list[str]:
        return [leg.id for leg, health in self._with_health() if health.leaking]

    def stuck_gauges(self) -> list[str]:
        return [leg.id for leg, health in self._with_health() if leg.pegged or health.frozen]

    def flickering_gauges(self, now_ms: int) -> list[str]:
        return [leg.id for leg in self.legs() if leg.is_dropping_out(now_ms)]

    def yielding_legs(self) -> list[str]:
        """Those whose relief valve opened in their last cycle."""
        return [leg.id for leg in self.legs() if leg.last_cycle and leg.last_cycle.yields]

    def low_set_legs(self, least_mpa: float) -> list[str]:
        """Those whose last cycle was set below `least_mpa`."""
        settings = ((leg.id, leg.last_cycle.setting_mpa) for leg in self.legs() if leg.last_cycle)
        return [leg for leg, setting in settings if setting is not None and setting < least_mpa]

    def sound_load_mpa(self, line: Line) -> float:
        """The line's mean without its faulty legs and empty gauges, which hide a heavy roof."""
        loads = [
            load
            for id_ in line.supports
            for leg, health in zip(self.supports[id_].legs, self.supports[id_].health, strict=True)
            if (load := leg.load_mpa) >= UNLOADED_MPA
            and not (health.leaking or health.frozen or leg.pegged)
        ]
        return sum(loads) / len(loads) if loads else 0.0

    def review(self, now_ms: int) -> bool:
        """Bring health, lines and weighting up to date, or return False if it is too soon.

        Call it as often as you like, and at least once in every cycle.
        """
        second_ms = 1000 / self.leg_rules.time_scale
        if self._reviewed_ms is not None and 0 <= now_ms - self._reviewed_ms < REVIEW_S * second_ms:
            return False
        self._reviewed_ms = now_ms
        for support in self.supports.values():
            legs = support.legs
            for position, health in enumerate(support.health):
                # Of four legs, the front two are twins, and so are the rear two.
                twin = position ^ 1
                health.review(legs[position], legs[twin] if twin < len(legs) else None)
        fresh_since_ms = now_ms - self.leg_rules.gap_s * second_ms
        for line in self.lines:
            line.review(self._legs_of(line), fresh_since_ms, self.weighting_rules)

        if heavy := [line for line in self.lines if line.weighting]:
            self.weighting = self.weighting or self._new_weighting(now_ms)
            self._add_to(self.weighting, heavy)
        elif self.weighting:
            self.weighting.end_ms = now_ms
            self.last_weighting, self.weighting = self.weighting, None
        return True

    def _new_weighting(self, now_ms: int) -> Weighting:
        shear = max(line.shears for line in self.lines)
        if self.last_weighting is None:
            return Weighting(now_ms, shear, None, None)
        interval = shear - self.last_weighting.first_shear
        return Weighting(now_ms, shear, interval, round(interval * self.web_m, 2))

    def _add_to(self, weighting: Weighting, heavy: list[Line]) -> None:
        named = set(weighting.supports)
        for line in heavy:
            if line.name not in weighting.lines:
                weighting.lines.append(line.name)
            for id_ in line.supports:
                load = self.supports[id_].load_mpa
                weighting.peak_mpa = max(weighting.peak_mpa, load)
                if line.threshold_mpa is not None and load > line.threshold_mpa:
                    named.add(id_)
            if (coefficient := line.dynamic_coefficient) and line.is_heavy(line.load_mpa or 0):
                weighting._samples += 1
                shortfall = coefficient - weighting.dynamic_coefficient
                weighting.dynamic_coefficient += shortfall / weighting._samples
        weighting.supports = [id_ for id_ in self.supports if id_ in named]

    def _with_health(self) -> Iterator[tuple[Leg, LegHealth]]:
        for support in self.supports.values():
            yield from zip(support.legs, support.health, strict=True)

    def _legs_of(self, line: Line) -> list[Leg]:
        return [leg for id_ in line.supports for leg in self.supports[id_].legs]
