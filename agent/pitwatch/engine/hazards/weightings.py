"""A face's periodic weighting: one alarm that names its supports, and each line's figures."""

from statistics import fmean

import msgspec

from pitwatch.engine.hazards.desk import Desk
from pitwatch.inputs.readings import GOOD, UNCERTAIN
from pitwatch.mining import face as analysis
from pitwatch.mining.pressure_scale import SLACK_MPA
from pitwatch.mining.weighting import Line
from pitwatch.site.hazards.parts import Face
from pitwatch.site.hazards.patterns import as_stretches
from pitwatch.words import Words

_SEVERE, _EASED = 0.9, 0.8  # a line's mean load, as a share of the rating
_INTERVALS_KEPT = 5
_SPREAD = 1.5  # the alarm is told anew when it covers this many times the supports
_LINES_ZH = {"lower": "下部", "middle": "中部", "upper": "上部"}


class Record(msgspec.Struct):
    """What is kept of past weightings, beyond what the analysis keeps."""

    severe: list[str] = []
    named: int = 0
    """How many supports the alarm last named."""
    start_ms: int | None = None
    intervals_m: list[float] = []
    line_starts: dict[str, tuple[int, int]] = {}
    """By line: the start of the last weighting that it took part in, and its own shear then."""
    line_intervals_m: dict[str, float] = {}


class Weightings:
    def __init__(self, face: Face, desk: Desk, record: Record) -> None:
        self._face, self._desk, self._record = face, desk.of(face.id), record
        self._numbers = {support.id: support.number for support in face.supports}

    def review(self, legs: analysis.Face, ts: int, quality: int, live_lines: set[str]) -> bool:
        """True if its state has changed. `live_lines` have a gauge that is being read."""
        face, desk, record = self._face, self._desk, self._record
        weighting, was_alarming = legs.weighting, desk.is_alarming("weighting")
        severe_before = record.severe
        record.severe = [line.name for line in legs.lines if self._is_severe(legs, line)]
        if weighting and weighting.start_ms != record.start_ms:
            record.start_ms = weighting.start_ms
            if weighting.interval_m:
                record.intervals_m = [*record.intervals_m, weighting.interval_m][-_INTERVALS_KEPT:]
        for line in legs.lines:
            self._report_line(line, ts, quality, line.name in live_lines)

        code = 2 if record.severe else int(weighting is not None)
        named = self._named(legs) if code else []
        # Before a line has learnt its ordinary load, that it finds no weighting proves nothing.
        loaded = (line for line in legs.lines if (line.load_mpa or 0) >= SLACK_MPA)
        if not code and any(line.threshold_mpa is None for line in loaded):
            quality |= UNCERTAIN
        note = self._describe(legs, code, named)
        desk.report_change("weighting", ts, code if code or live_lines else None, quality, note)
        if not was_alarming or record.severe != severe_before:
            record.named = 0
        if len(named) > _SPREAD * record.named:
            desk.amend("weighting", ts, code, quality, note)
            record.named = len(named)
        numbers = [self._numbers[id_] for id_ in named]
        desk.report_change("weighting_from", ts, min(numbers, default=None), GOOD)
        desk.report_change("weighting_to", ts, max(numbers, default=None), GOOD)
        if latest := weighting or legs.last_weighting:
            coefficient = round(latest.dynamic_coefficient, 2) or None
            desk.report_change("dynamic_coefficient", ts, coefficient, GOOD)
            desk.report_change("interval", ts, latest.interval_m, GOOD)
        mean_m = round(fmean(record.intervals_m), 1) if record.intervals_m else None
        desk.report_change("mean_interval", ts, mean_m or face.planned_interval_m, GOOD)
        return was_alarming != desk.is_alarming("weighting") or severe_before != record.severe

    def _is_severe(self, legs: analysis.Face, line: Line) -> bool:
        """This needs no learning, so it also guards a face's first shears."""
        load_mpa = line.load_mpa or 0
        if 2 * load_mpa * self._face.kn_per_mpa >= _EASED * self._face.rated_kn:
            load_mpa = max(load_mpa, legs.sound_load_mpa(line))
        share = load_mpa * self._face.kn_per_mpa / self._face.rated_kn
        if line.name in self._record.severe:
            return share >= _EASED or line.weighting
        return share >= _SEVERE

    def _named(self, legs: analysis.Face) -> list[str]:
        named = set(legs.weighting.supports if legs.weighting else ())
        heavy_mpa = _EASED * self._face.rated_kn / self._face.kn_per_mpa
        for line in self._record.severe:
            named.update(
                x for x in self._face.lines[line] if legs.supports[x].load_mpa >= heavy_mpa
            )
        return [id_ for id_ in self._numbers if id_ in named]

    def _report_line(self, line: Line, ts: int, quality: int, is_live: bool) -> None:
        record, face = self._record, self._face
        if line.weighting and record.start_ms is not None:
            start_ms, shear = record.line_starts.get(line.name, (None, line.shears))
            if start_ms != record.start_ms:
                record.line_starts[line.name] = record.start_ms, line.shears
                if line.shears > shear:
                    record.line_intervals_m[line.name] = round(
                        (line.shears - shear) * face.web_m, 2
                    )
        load, threshold, coefficient = line.load_mpa, line.threshold_mpa, line.dynamic_coefficient
        figures = {
            "load": load and round(load * face.kn_per_mpa, -1),
            "threshold": threshold and round(threshold * face.kn_per_mpa, -1),
            "weighting": None if threshold is None else int(line.weighting),
            "dynamic_coefficient": coefficient and round(coefficient, 2),
            "interval": record.line_intervals_m.get(line.name),
        }
        for name, value in figures.items():
            self._desk.report_change(f"{line.name}.{name}", ts, value if is_live else None, quality)

    def _describe(self, legs: analysis.Face, code: int, named: list[str]) -> Words:
        weighting, severe = legs.weighting, self._record.severe
        if code:
            heavy = {*severe, *(weighting.lines if weighting else ())}
            lines = [name for name in self._face.lines if name in heavy]
            supports = as_stretches(self._numbers[id_] for id_ in named)
            kind = "severe roof weighting" if severe else "roof weighting"
            en = f"{kind} ({', '.join(lines)}), supports {supports}"
            parts = "、".join(_LINES_ZH.get(name, name) for name in lines)
            zh = f"{'强烈' if severe else '周期'}来压（{parts}），支架 {supports}"
        else:
            en, zh, weighting = "the weighting is over", "来压结束", legs.last_weighting
        if weighting and weighting.dynamic_coefficient:
            en += f"; dynamic coefficient {weighting.dynamic_coefficient:.2f}"
            zh += f"；动载系数 {weighting.dynamic_coefficient:.2f}"
        if weighting and weighting.interval_m:
            en += f"; {weighting.interval_m:g} m after the last"
            zh += f"；来压步距 {weighting.interval_m:g} m"
        return Words(en, zh)
