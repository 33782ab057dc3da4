"""A face's lists of legs that need attention: one signal for each list, and never one a leg."""

from collections.abc import Sequence
from functools import partial

from pitwatch.engine.gather import GATHER_MS
from pitwatch.engine.hazards.desk import Desk
from pitwatch.engine.hazards.gauges import Gauge
from pitwatch.engine.lineage import heard
from pitwatch.inputs.readings import GOOD, NO_VALUE, UNCERTAIN
from pitwatch.mining import face as analysis
from pitwatch.site.hazards.face_signals import LISTS
from pitwatch.site.hazards.parts import Face, LegFlag
from pitwatch.words import Words

# Shares of the yield pressure. A relief valve opens a little above its rating.
OVERLOADED, _RELIEVED = 1.1, 1.0
_NAMES_SHOWN = 12


class LegLists:
    def __init__(
        self, face: Face, gauges: Sequence[Gauge], desk: Desk, members: dict[str, list[str]]
    ) -> None:
        """`members` is the saved state, and is kept up to date."""
        self._face, self._members = face, members
        self._gauges = {gauge.leg.id: gauge for gauge in gauges}
        self._site_desk, self._desk = desk, desk.of(face.id)
        self._conditions: dict[str, int] = {}
        self._told: dict[str, set[str]] = {}
        for name in LISTS:
            point = self._desk.point(name)
            for watch in point.watches if point else ():
                watch.heard = partial(self._heard, name)

    def review(self, legs: analysis.Face, ts: int, is_blind: bool, is_misread: bool) -> bool:
        """True if a list that can alarm has changed."""
        found = {
            "leaking": legs.leaking_legs(),
            "low_set": legs.low_set_legs(self._face.low_set_mpa),
            "stuck": legs.stuck_gauges(),
            "flickering": legs.flickering_gauges(ts),
            "yielding": legs.yielding_legs(),
            "overloaded": self._overloaded(),
        }
        changed = False
        conditions = dict.fromkeys(self._gauges, 0)
        for name, ids in found.items():
            changed |= self._report(name, set(ids), ts, is_blind, UNCERTAIN if is_misread else GOOD)
            flag = int(LegFlag[name.upper()])
            for id_ in self._members[name]:
                conditions[id_] |= flag
        for id_, condition in conditions.items():
            if condition != self._conditions.get(id_) and self._gauges[id_].leg.has_reported:
                self._conditions[id_] = condition
                self._site_desk.report(f"{id_}.condition", ts, condition, GOOD)
        return changed

    def review_overloads(self, ts: int) -> bool:
        """The first overload is told at once. Further ones can wait for the next review."""
        if self._members.get("overloaded"):
            return False
        return self._report("overloaded", set(self._overloaded()), ts, is_blind=False)

    def _heard(self, name: str) -> tuple[float, float]:
        """Other gauges' readings must not run out the off-delay of those that were named."""
        named = self._gauges.keys() & self._told.get(name, ())
        witnesses = [(self._gauges[id_].point, GATHER_MS) for id_ in named]
        return heard(witnesses, self._desk.timeline)

    def _overloaded(self) -> list[str]:
        yield_mpa, listed = self._face.leg_rules.yield_mpa, set(self._members.get("overloaded", ()))
        return [
            id_
            for id_, gauge in self._gauges.items()
            if (gauge.leg.mpa > yield_mpa * (_RELIEVED if id_ in listed else OVERLOADED))
        ]

    def _report(
        self, name: str, found: set[str], ts: int, is_blind: bool, quality: int = GOOD
    ) -> bool:
        """Only a good reading of its own takes a gauge off a list."""
        before, gauges = self._members.get(name, []), self._gauges
        found.update(id_ for id_ in before if id_ in gauges and gauges[id_].point.quality)
        members = self._members[name] = [id_ for id_ in gauges if id_ in found] if found else []
        for id_ in members:
            quality |= UNCERTAIN if gauges[id_].point.quality & ~NO_VALUE else GOOD
        count, note = len(members), _listing(LISTS[name], members)
        self._desk.report_change(name, ts, None if is_blind and not count else count, quality, note)
        if not self._desk.is_alarming(name):
            self._told[name] = set()
            return False
        told = self._told.setdefault(name, set(before))
        if not told.issuperset(members):  # one that comes and goes is news only once
            told.update(members)
            self._desk.amend(name, ts, count, quality, note)
        return members != before


def _listing(label: Words, ids: list[str]) -> Words:
    if not ids:
        return Words(f"no {label.en} now", f"现已没有{label.zh}")
    names = ", ".join(ids[:_NAMES_SHOWN]) + (", …" if len(ids) > _NAMES_SHOWN else "")
    return Words(f"{label.en} ({len(ids)}): {names}", f"{label.zh}（{len(ids)}）：{names}")
