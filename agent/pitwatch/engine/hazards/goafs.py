"""A goaf's oxidation zone, from its stations' oxygen, and the advance that outruns it."""

from pitwatch.engine.hazards.desk import Desk
from pitwatch.engine.hazards.past import Past
from pitwatch.inputs.readings import GOOD, RESTORED, UNCERTAIN
from pitwatch.mining.goaf_zones import OxidationZone, least_safe_advance_m_d, oxidation_zone
from pitwatch.site.hazards.parts import Goaf, Station
from pitwatch.timeline import milliseconds
from pitwatch.words import Words

_DAY_S = 86400
_LEAST_SHARE_KNOWN = 1 / 3  # a face stands for hours every day, so a short record says nothing


class GoafWatch:
    def __init__(self, goaf: Goaf, stations: int, desk: Desk) -> None:
        """`stations`: how many of its stations can say how far behind the face they are."""
        self._goaf, self._stations, self._desk = goaf, stations, desk.of(goaf.id)
        self._sides: dict[str | None, dict[str, tuple[float, float]]] = {}
        self._sound: set[str] = set()
        self._advance = None
        if given := goaf.advance:
            span_ms = milliseconds(goaf.advance_over_s)
            self._advance = Past(desk.points[given.signal], given, f"goaf {goaf.id}", span_ms)

    def take(
        self, station: Station, ts: int, place: tuple[float, float] | None, quality: int
    ) -> None:
        """A station whose sample is in doubt keeps its last sound place in the profile."""
        side = self._sides.setdefault(station.side, {})
        self._sound.discard(station.id)
        if place is None:
            side.pop(station.id, None)
        elif not quality:
            side[station.id] = place
            self._sound.add(station.id)
        self._report(ts, GOOD if len(self._sound) == self._stations else UNCERTAIN)

    def _report(self, ts: int, quality: int) -> None:
        goaf, desk = self._goaf, self._desk
        profiles = [list(side.values()) for side in self._sides.values() if side]
        edges = goaf.cooling_above_pct, goaf.suffocation_below_pct
        zones = [oxidation_zone(profile, *edges) for profile in profiles]
        near_m = min((zone.near_m for zone in zones if zone.near_m is not None), default=None)
        # Where no station has reached the far edge, it is at least as far as the last of them.
        far_m = max(
            (zone.far_m or max(profile)[0] for zone, profile in zip(zones, profiles, strict=True)),
            default=None,
        )
        if any(zone.far_m is None for zone in zones):
            quality |= UNCERTAIN
        if near_m is None:
            far_m = None
        desk.report_change("oxidation_from", ts, near_m and round(near_m, 0), quality)
        desk.report_change("oxidation_to", ts, far_m and round(far_m, 0), quality)
        least = None
        if goaf.incubation_days:
            least = least_safe_advance_m_d(OxidationZone(near_m, far_m), goaf.incubation_days).value
            desk.report_change("least_advance", ts, least and round(least, 1), quality)
        if self._advance:
            self._report_advance(self._advance, ts, least, quality)

    def _report_advance(self, advance: Past, ts: int, least: float | None, quality: int) -> None:
        moved_m, share = advance.change(milliseconds(self._goaf.advance_over_s)) or (0, 0)
        rate = None
        if share >= _LEAST_SHARE_KNOWN and moved_m >= 0:
            rate = round(moved_m * _DAY_S / (share * self._goaf.advance_over_s), 1)
        doubt = advance.point.quality & ~RESTORED
        self._desk.report_change("advance_rate", ts, rate, doubt)
        if rate is None or least is None:
            self._desk.report_change("advance_margin", ts, None, quality)
            return
        note = Words(
            f"the face advances {rate:g} m/d, and the least safe rate is {least:.1f} m/d",
            f"工作面推进 {rate:g} m/d，最小安全推进速度为 {least:.1f} m/d",
        )
        self._desk.report_change(
            "advance_margin", ts, round(rate - least, 1), quality | doubt, note
        )
