"""Whether a new model may take the present one's place, and why."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from pitwatch.forecast.features import Floats
from pitwatch.site.description import Limit, Site
from pitwatch_training import scores
from pitwatch_training.retrain.families import Member

LEAST_GAIN = 0.02
_HOT_LEEWAY = 1.1
_CHANCE = 0.05
_STRETCHES = 10


class NotYet(Exception):
    """History has too little to learn from, or to test on. That is nobody's mistake."""


class Contest(NamedTuple):
    """Rows in time order, as each side saw them."""

    new: Floats
    present: Floats
    measured: Floats

    def errors(self) -> tuple[float, float]:
        return scores.rmse(self.new, self.measured), scores.rmse(self.present, self.measured)


@dataclass
class Verdict:
    """`rival` is what the new model is held against, such as "the present model"."""

    models: list[str]
    rival: str
    unit: str
    findings: list[str] = field(default_factory=list)
    objections: list[str] = field(default_factory=list)

    def amount(self, value: float) -> str:
        return (
            f"{value:.3g} {self.unit}".rstrip() if abs(value) < 1e3 else f"{value:,.0f} {self.unit}"
        )

    def weigh_latest(self, contest: Contest, since: str) -> None:
        new, present = contest.errors()
        count = len(contest.measured)
        self.findings.append(
            f"On the latest {count:,} rows, from {since}, which neither has seen: "
            f"RMSE {self.amount(new)}, against {self.amount(present)} for {self.rival}."
        )
        # Neighbouring rows miss alike, so a stretch counts once. Large misses count most.
        stretches = np.arange(count) * _STRETCHES // count
        squares = [(side - contest.measured) ** 2 for side in (contest.new, contest.present)]
        if not new < (1 - LEAST_GAIN) * present:
            self.objections.append(f"it is not at least {LEAST_GAIN:.0%} better than {self.rival}")
        elif not (
            scores.beats(contest.new, contest.present, contest.measured, stretches, _CHANCE)
            or scores.beats(squares[0], squares[1], np.zeros(count), stretches, _CHANCE)
        ):
            self.objections.append("its lead is no more than chance could give")

    def weigh_high(self, contest: Contest, level: float, allowed: float = 0) -> None:
        """`allowed`: an error that passes anyway, as the present model may have seen the rows."""
        if not len(contest.measured):
            return
        new, present = contest.errors()
        self.findings.append(
            f"On {len(contest.measured):,} high rows, from {self.amount(level)} up, that it did "
            f"not learn from: RMSE {self.amount(new)}, against {self.amount(present)}."
        )
        if not new <= _HOT_LEEWAY * max(present, allowed):
            self.objections.append(f"it is worse than {self.rival} on the high rows")

    def weigh_misses(self, new: int, present: int, of: int, what: str) -> None:
        if of:
            self.findings.append(f"Of {of:,} {what}, it misses {new:,}, against {present:,}.")
            if new > present + of // 10:
                self.objections.append(f"it misses more {what} than {self.rival}")

    def weigh_reach(self, highest: float, present_reach: float, alarm_level: float | None) -> None:
        """A quiet month must not teach a model that nothing happens."""
        if alarm_level is None or highest >= alarm_level:
            return
        seen = (
            f"it has seen nothing above {self.amount(highest)}, and alarms start at "
            f"{self.amount(alarm_level)}"
        )
        if present_reach >= alarm_level:
            self.objections.append(
                f"{seen}, which {self.rival} can reach; "
                "give it such cases, from a table or an old log"
            )
        else:
            self.findings.append(f"Mind that {seen}: do not count on it to raise one.")


def alarm_level(site: Site, members: Iterable[Member]) -> float | None:
    """The lowest value at which one of these estimates raises an alarm."""
    levels: list[float] = []
    for slot, station, _, _ in members:
        limits: list[Limit] = list(site.signals[slot.id].limits if slot.id in site.signals else ())
        for stage in station.stages if station else ():
            limits += [c.limit for c in (*stage.any_of, *stage.all_of) if c.of == "temperature"]
        levels += [limit.value for limit in limits if limit.direction == "high"]
        levels += [] if slot.alarms_at is None else [slot.alarms_at]
    return min(levels, default=None)
