"""One goaf station, live: each sample's indices, its temperature, and its stage."""

import math
from collections.abc import Callable
from typing import Any

import msgspec

from pitwatch.engine.hazards import station_words as words
from pitwatch.engine.hazards.desk import Desk
from pitwatch.engine.hazards.past import Past
from pitwatch.engine.hazards.samples import Sample, Sampler
from pitwatch.engine.hazards.triggers import Source, Triggers, Verdict
from pitwatch.engine.lineage import NO_MODEL
from pitwatch.inputs.readings import GOOD, LATE, NO_VALUE, OVER_RANGE, RESTORED, UNCERTAIN
from pitwatch.mining import explosibility, gas_indices
from pitwatch.mining.gas_sample import GasSample
from pitwatch.mining.goaf_zones import goaf_zone
from pitwatch.mining.tube_checks import Dilution
from pitwatch.site.description import Input
from pitwatch.site.hazards.parts import EXPLOSIBILITY, ZONES, Goaf, Station
from pitwatch.site.hazards.station_signals import INDICES, MOST_UNUSABLE, TRIANGLE
from pitwatch.timeline import milliseconds

_RELAID_M = 10  # a station that comes this much nearer the face has been laid anew
_SPARE_MS = 60_000
_LEAN = EXPLOSIBILITY.index(explosibility.Zone.LEAN)

OnProfile = Callable[[Station, int, tuple[float, float] | None, int], None]
"""Is given a sample's time, its distance and O2 if they are to be believed, and its quality."""


class _State(msgspec.Struct):
    verdicts: dict[str, Verdict] = {}
    dilution: Dilution = msgspec.field(default_factory=Dilution)
    distance_m: float | None = None
    stage: int = 0
    unusable: int = 0
    occasional: dict[str, float] = {}
    """The last that is known of each occasional gas, in %."""


class StationWatch:
    def __init__(
        self, station: Station, goaf: Goaf | None, desk: Desk, on_profile: OnProfile | None
    ) -> None:
        self._station, self._goaf, self._on_profile = station, goaf, on_profile
        self._desk = desk = desk.of(station.id)
        self._state = desk.recall("station", _State) or _State()
        self._triggers = Triggers(station.stages, self._state.verdicts)
        if not (station.estimate or station.thermocouple):
            self._drop_estimated_conditions()
        self._lag_ms = milliseconds(station.tube_lag_s)
        self._awaits_sample = desk.is_alarming("stage")
        """A plan may have changed meanwhile, and no thermocouple can speak for the gases."""
        self._advance = self._past_of(goaf.advance if goaf else None)
        self._airflow = self._past_of(station.airflow)
        self._thermocouple = self._past_of(station.thermocouple)
        self.sampler = Sampler(station, desk, self._take_sample, self._go_blind)
        if station.thermocouple:
            desk.points[station.thermocouple.signal].listeners += (self._take_thermocouple,)
        if station.estimate:
            desk.points[station.estimate.signal].listeners += (self._take_estimate,)

    def save(self) -> None:
        self._state.verdicts = self._triggers.verdicts()
        self._desk.save("station", self._state)

    def _drop_estimated_conditions(self) -> None:
        """With its model gone, and no thermocouple, nothing could show them to have ended."""
        state, desk = self._state, self._desk
        kept = {key: each for key, each in state.verdicts.items() if each.of != "temperature"}
        was_estimated = any(each.holds == "estimated" for each in state.verdicts.values())
        self._triggers = triggers = Triggers(self._station.stages, kept)
        stage, (number, _) = desk.point("stage"), triggers.stage()
        for watch in stage.watches if stage and was_estimated and number < state.stage else ():
            if (number or watch.alarm.held or not triggers.is_settled) and watch.alarm.cause:
                message = words.GASES_ALONE.about(self._station.id)
                cause = msgspec.structs.replace(watch.alarm.cause, message=message)
                desk.board.update(watch.alarm, cause)
            else:
                watch.retire(NO_MODEL)
                state.stage = 0
        if was_estimated:
            self.save()

    def _past_of(self, given: Input | None) -> Past | None:
        """A sample is set beside other signals as they were when it entered the tube."""
        if given is None:
            return None
        point, name = self._desk.points[given.signal], f"station {self._station.id}"
        return Past(point, given, name, self._lag_ms + _SPARE_MS)

    def _take_sample(self, sample: Sample) -> None:
        ts, gases, quality = sample.ts, sample.gases, sample.quality
        is_possible = gases.flaw() is None
        if not is_possible or gases.imbalance():
            quality |= UNCERTAIN
        if not is_possible:
            gases = GasSample()
        self._note_occasional(gases, quality)
        if sample.is_routine:
            self._count_unusable(sample, is_possible)
            distance_m = self._locate(ts, quality)
            quality |= self._check_dilution(ts, gases, quality)
            self._place_in_goaf(ts, distance_m, gases.o2, quality)
            self._judge_explosibility(sample, gases, quality)
            if not quality & LATE:
                self.sampler.relay(sample, quality)
        self._judge_indices(sample, gases, quality)
        for gas, (value, own_quality) in sample.readings.items():
            if own_quality & OVER_RANGE:
                self._triggers.judge(gas, ts, math.inf, quality)
            elif not own_quality & NO_VALUE:
                self._triggers.judge(gas, ts, value, quality)
        self._awaits_sample &= bool(quality) or not sample.is_routine
        self._report_stage(ts, quality)

    def _count_unusable(self, sample: Sample, is_possible: bool) -> None:
        """Every sensor may look healthy while no index can be made of what they send."""
        state, quality = self._state, sample.quality
        if is_possible and not sample.strays:
            if not quality:
                state.unusable = 0
        else:
            state.unusable = min(state.unusable + 1, MOST_UNUSABLE)
        note = words.unusable(sample, self._station) if state.unusable else words.USABLE
        self._desk.report_change("unusable", sample.ts, state.unusable, quality & ~LATE, note)

    def _locate(self, ts: int, quality: int) -> float | None:
        distance, state = self._station.distance, self._state
        if isinstance(distance, Input):
            sensor = self._desk.points[distance.signal]
            metres = None if sensor.quality & NO_VALUE else distance.conversion(sensor.value)
        else:
            advance = self._advance.at(ts - self._lag_ms) if self._advance else 0
            metres = None if distance is None or advance is None else distance + advance
            self._desk.report("distance", ts, metres, quality)
        if metres is not None and not quality & LATE:
            if state.distance_m is not None and metres < state.distance_m - _RELAID_M:
                state.dilution.start_over()
                self._triggers.forget_trends()
            state.distance_m = metres
        return metres

    def _check_dilution(self, ts: int, gases: GasSample, quality: int) -> int:
        """A diluted sample makes everything look better than it is, so it can clear nothing."""
        dilution, desk = self._state.dilution, self._desk
        if not quality:
            dilution.review(gases)
        if not quality & LATE:
            is_known = gases.o2 is not None
            leak = round(100 * dilution.air_share, -1)
            desk.report_change(
                "tube_leak", ts, leak if is_known else None, quality, words.leak(leak)
            )
            code = 2 if dilution.nitrogen_share else int(gas_indices.is_nitrogen_rich(gases))
            note = words.NITROGEN[code]
            desk.report_change("nitrogen", ts, code if is_known else None, quality, note)
        return UNCERTAIN if dilution.air_share or dilution.nitrogen_share else GOOD

    def _place_in_goaf(
        self, ts: int, distance_m: float | None, o2: float | None, quality: int
    ) -> None:
        if quality & LATE:
            return
        goaf = self._goaf
        edges = (goaf.cooling_above_pct, goaf.suffocation_below_pct) if goaf else ()
        zone = None if o2 is None else ZONES.index(goaf_zone(o2, *edges))
        self._desk.report_change("zone", ts, zone, quality)
        if self._on_profile:
            place = None if distance_m is None or o2 is None else (distance_m, o2)
            self._on_profile(self._station, ts, place, quality)

    def _note_occasional(self, gases: GasSample, quality: int) -> None:
        """A doubtful analysis may show that there is more of a gas, but not that there is less."""
        known = self._state.occasional
        for gas in self._station.occasional_gases:
            if (percent := getattr(gases, gas)) is not None:
                known[gas] = max(percent, known.get(gas, 0)) if quality else percent

    def _may_hide_fuel(self, gases: GasSample, code: int) -> bool:
        """Hydrogen has not gone just because this sample did not go to the chromatograph."""
        known = self._state.occasional
        unmeasured: dict[str, Any] = {
            gas: known.get(gas)
            for gas in self._station.occasional_gases
            if getattr(gases, gas) is None
        }
        triangle = explosibility.coward(gases._replace(**unmeasured)) if unmeasured else None
        return triangle is not None and EXPLOSIBILITY.index(triangle.zone) > max(code, _LEAN)

    def _judge_explosibility(self, sample: Sample, gases: GasSample, quality: int) -> None:
        ts, desk = sample.ts, self._desk
        is_off_scale = bool(sample.readings.get("ch4", (0, GOOD))[1] & OVER_RANGE)
        if is_off_scale:
            gases = explosibility.with_worst_methane(gases)
        triangle = explosibility.coward(gases)
        if triangle is None or gases.o2 is None:
            for name in ("explosibility", *TRIANGLE):
                desk.report(name, ts, None, quality)
            return
        bureau = explosibility.bureau_of_mines(gases)
        if bureau and explosibility.methods_disagree(gases, triangle, bureau):
            quality |= UNCERTAIN
        code = EXPLOSIBILITY.index(triangle.zone)
        if self._may_hide_fuel(gases, code):
            quality |= UNCERTAIN
        corners = (
            triangle.fuel,
            triangle.lower,
            triangle.upper,
            triangle.nose_fuel,
            triangle.nose_o2,
        )
        for name, value in zip(TRIANGLE, corners, strict=True):
            desk.report(name, ts, None if is_off_scale else value, quality)
        note = words.explosibility(triangle, gases.o2, is_off_scale)
        desk.report("explosibility", ts, code, quality, note)
        self._triggers.judge("explosibility", ts, code, quality)

    def _judge_indices(self, sample: Sample, gases: GasSample, quality: int) -> None:
        airflow = self._airflow.at(sample.ts - self._lag_ms) if self._airflow else None
        absent = set(self._station.occasional_gases if sample.is_routine else self._station.gases)
        absent -= sample.readings.keys()
        if sample.is_routine:
            absent.discard("n2")  # between its analyses, it is taken by difference
        for name, index in gas_indices.all_indices(gases, airflow).items():
            if absent.isdisjoint(INDICES[name][2]):
                doubt = self._airflow.point.quality if name == "co_make" and self._airflow else GOOD
                self._desk.report(name, sample.ts, index.value, quality | doubt & ~RESTORED)
                if index.value is not None:
                    self._triggers.judge(name, sample.ts, index.value, quality | doubt & ~RESTORED)

    def _go_blind(self, ts: int) -> None:
        for name in (*INDICES, *TRIANGLE, "explosibility", "zone", "nitrogen", "tube_leak"):
            self._desk.report_change(name, ts, None, GOOD)
        if not self._state.stage:
            self._desk.report_change("stage", ts, None, GOOD)
        if self._on_profile:
            self._on_profile(self._station, ts, None, UNCERTAIN)

    def _take_thermocouple(self, ts: int, value: float, quality: int) -> None:
        assert self._station.thermocouple
        if quality & OVER_RANGE:
            value = math.inf
        elif quality & NO_VALUE:
            if (estimate := self._desk.point("temperature")) and self._station.estimate:
                self._take_estimate(ts, estimate.value, estimate.quality | quality & LATE)
            return
        if not quality & LATE:
            self._desk.report_change("stand_in", ts, 0, GOOD)
        celsius = self._station.thermocouple.conversion(value)
        if self._triggers.judge("temperature", ts, celsius, quality):
            self._report_stage(ts, quality)

    def _take_estimate(self, ts: int, value: float, quality: int) -> None:
        assert self._station.estimate
        desk, thermocouple = self._desk, self._thermocouple
        is_made = not quality & NO_VALUE
        celsius = self._station.estimate.conversion(value)
        measured = thermocouple.at(ts - self._lag_ms) if thermocouple else None
        if thermocouple and measured is not None:
            difference = celsius - measured if is_made else None
            quality |= thermocouple.point.quality
            desk.report(
                "disagreement", ts, difference, quality, words.disagreement(celsius, measured)
            )
            return
        desk.report("disagreement", ts, None, quality)
        desk.report_change("stand_in", ts, int(is_made), quality & LATE)
        source: Source = "stand-in" if thermocouple else "estimate"
        if is_made and self._triggers.judge("temperature", ts, celsius, quality, source):
            self._report_stage(ts, quality)

    def _report_stage(self, ts: int, quality: int) -> None:
        number, reasons = self._triggers.stage()
        desk, before = self._desk, self._state.stage
        if self._awaits_sample or not self._triggers.is_settled:
            quality |= UNCERTAIN
        if alarm := desk.board.alarms.get(f"{desk.prefix}stage.high"):
            estimate = desk.point("temperature")
            is_estimated = any(verdict.holds == "estimated" for _, verdict in reasons)
            alarm.basis = "estimated" if is_estimated else "derived"
            alarm.simulated = is_estimated and estimate is not None and estimate.signal.simulated
        note = words.stage(self._station, desk, number, reasons)
        desk.report_change("stage", ts, number, quality, note)
        if number > before or (number < before and not quality):
            # Two stages may share a level, and the limits see only levels.
            desk.amend("stage", ts, number, quality, note, is_worse=number > before)
            self._state.stage = number
        self.save()
