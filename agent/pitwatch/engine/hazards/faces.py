"""A face of supports, live. A reading only feeds its leg; the rest is done twice a minute."""

from collections.abc import Callable

import msgspec

from pitwatch.engine.gather import GATHER_MS
from pitwatch.engine.hazards.desk import Desk
from pitwatch.engine.hazards.gauge_units import review_unit
from pitwatch.engine.hazards.gauges import Gauge
from pitwatch.engine.hazards.leg_lists import OVERLOADED, LegLists
from pitwatch.engine.hazards.weightings import Record, Weightings
from pitwatch.inputs.readings import GOOD, NO_VALUE, RESTORED, UNCERTAIN
from pitwatch.mining import face as analysis
from pitwatch.mining.leg_cycles import Cycle
from pitwatch.site.hazards.parts import Face

_SAVE_MS = 600_000


class _State(msgspec.Struct):
    legs: analysis.Face
    lists: dict[str, list[str]] = {}
    record: Record = msgspec.field(default_factory=Record)


class FaceWatch:
    def __init__(self, face: Face, desk: Desk) -> None:
        self.face = face
        self._on_cycle: Callable[[Cycle], None] | None = None
        self._on_review: Callable[[], None] | None = None
        self._site_desk, self._desk, self._timeline = desk, desk.of(face.id), desk.timeline
        self.legs = analysis.Face.of(
            {support.id: [g.signal for g in support.gauges] for support in face.supports},
            face.leg_rules,
            web_m=face.web_m,
            lines=face.lines,
        )
        self._state = state = self._desk.recall("face", _State) or _State(self.legs)
        self.legs = state.legs = self.legs.resumed_from(state.legs)
        self._supports = [
            [
                Gauge(given, leg, position, desk, self._note_move, self._note_cycle)
                for given, leg in zip(each.gauges, self.legs.supports[each.id].legs, strict=True)
            ]
            for position, each in enumerate(face.supports)
        ]
        self._gauges = [gauge for support in self._supports for gauge in support]
        by_id = {support.id: self._supports[at] for at, support in enumerate(face.supports)}
        self._lines = {
            name: [gauge for id_ in ids for gauge in by_id[id_]] for name, ids in face.lines.items()
        }
        self._lists = LegLists(face, self._gauges, desk, state.lists)
        self._weightings = Weightings(face, desk, state.record)
        self._review_ms = round(1000 * analysis.REVIEW_S / face.leg_rules.time_scale)
        self._overload_mpa = OVERLOADED * face.leg_rules.yield_mpa
        self._moved: set[int] = set()
        self._saved_at, self._reviewed_at = desk.timeline.now, -self._review_ms
        self._await_reading()

    def save(self) -> None:
        self._saved_at = self._timeline.now
        self._desk.save("face", self._state)

    def tabulate(self, on_cycle: Callable[[Cycle], None], on_review: Callable[[], None]) -> None:
        """For a table of cycles and weightings, in place of the face's signals and alarms."""
        self._on_cycle, self._on_review = on_cycle, on_review

    def _await_reading(self) -> None:
        """Reviews follow readings, so that time alone ends nothing and a gap costs nothing."""
        plan_review = self._plan_review
        for gauge in self._gauges:
            gauge.on_next_reading = plan_review

    def _plan_review(self) -> None:
        for gauge in self._gauges:
            gauge.on_next_reading = None
        due = max(self._timeline.now + GATHER_MS, self._reviewed_at + self._review_ms)
        self._timeline.at(due, self._review)

    def _note_cycle(self, cycle: Cycle) -> None:
        if self._on_cycle:
            self._on_cycle(cycle)

    def _note_move(self, gauge: Gauge) -> None:
        if self._on_cycle:
            return
        if not self._moved:
            self._timeline.at(self._timeline.now + GATHER_MS, self._report_resistances)
        self._moved.add(gauge.support)
        if gauge.leg.mpa > self._overload_mpa and self._lists.review_overloads(gauge.leg.ts):
            self.save()

    def _report_resistances(self) -> None:
        for position in sorted(self._moved):
            gauges, quality = self._supports[position], GOOD
            pressures = [mpa for gauge in gauges if (mpa := gauge.mpa) is not None]
            kn, ts = None, self._timeline.wall
            if len(pressures) == len(gauges):
                kn = round(sum(pressures) / len(pressures) * self.face.kn_per_mpa)
                ts = max(gauge.leg.ts for gauge in gauges)
                for gauge in gauges:
                    quality |= gauge.point.quality
            name = f"{self.face.supports[position].id}.resistance"
            self._site_desk.report_change(name, ts, kn, quality & ~RESTORED)
        self._moved.clear()

    def _review(self) -> None:
        self._reviewed_at = self._timeline.now
        self._await_reading()
        self.legs.review(self._timeline.wall)
        if self._on_review:
            self._on_review()
            return
        read = [gauge for gauge in self._gauges if not gauge.point.quality & NO_VALUE]
        ts = max((gauge.leg.ts for gauge in read), default=0) or self._timeline.wall
        is_misread = review_unit(self._desk, self._gauges, self._lines, self._timeline.wall)
        # One doubtful reading among hundreds may be the very one that made the load look light.
        quality = UNCERTAIN if is_misread or any(gauge.point.quality for gauge in read) else GOOD
        live_lines = {
            name
            for name, gauges in self._lines.items()
            if any(not gauge.point.quality & NO_VALUE for gauge in gauges)
        }
        changed = self._weightings.review(self.legs, ts, quality, live_lines)
        changed |= self._lists.review(self.legs, ts, is_blind=not read, is_misread=is_misread)
        peak_kn = share = None
        if read:
            peak_mpa = max(support.load_mpa for support in self.legs.supports.values())
            peak_kn = round(peak_mpa * self.face.kn_per_mpa, -1)
            share = round(100 * peak_kn / self.face.rated_kn)
        self._desk.report("peak_resistance", ts, peak_kn, quality)
        self._desk.report_change("of_rating", ts, share, quality)
        if changed or self._timeline.now - self._saved_at >= _SAVE_MS:
            self.save()
