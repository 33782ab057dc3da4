"""Sort a station's readings into samples by their times, so that no two samples are mixed."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from pitwatch.engine.gather import GATHER_MS
from pitwatch.engine.hazards.desk import Desk
from pitwatch.engine.intake import judge_value
from pitwatch.engine.point import Point
from pitwatch.inputs.readings import GOOD, LATE, NO_VALUE, OVER_RANGE, UNAVAILABLE, UNCERTAIN
from pitwatch.mining.gas_sample import GasSample
from pitwatch.site.hazards.parts import Station
from pitwatch.timeline import milliseconds

_MOST_OPEN = 500  # a backlog may bring each gas's readings apart from the others'


@dataclass(slots=True, eq=False)
class Sample:
    """`readings` are as received, with their quality; `gases` has the usable ones, in %."""

    number: int
    ts: int
    readings: dict[str, tuple[float, int]] = field(default_factory=dict)
    gases: GasSample = field(default_factory=GasSample)
    quality: int = GOOD
    is_routine: bool = False
    """It has some of the gases that every sample has, and not only occasional ones."""
    strays: list[str] = field(default_factory=list)
    """Gases that it lacks, although their sensors have lately sent something."""
    due: int | None = None


class Sampler:
    """A sample goes out once it is whole. One that stays partial goes out as uncertain."""

    def __init__(
        self,
        station: Station,
        desk: Desk,
        on_sample: Callable[[Sample], None],
        on_silence: Callable[[int], None],
    ) -> None:
        self._station, self._timeline = station, desk.timeline
        self._on_sample, self._on_silence = on_sample, on_silence
        self._window_ms = milliseconds(station.sample_window_s)
        self._sensors = {gas: desk.sensor(given.signal) for gas, given in station.gases.items()}
        self._routine = station.gases.keys() - station.occasional_gases
        self._open: deque[Sample] = deque(maxlen=_MOST_OPEN)
        self._opened = self._newest_out = 0
        self.twins: dict[str, Point] = {}
        """What models and formulas listen to in place of each gas's sensor: whole samples only."""
        for gas, sensor in self._sensors.items():
            sensor.listeners += (partial(self._take, gas),)
            signal = replace(sensor.signal, limits=())
            twin = self.twins[signal.id] = Point(sensor.number, signal, desk.board, desk.timeline)
            twin.windows = sensor.windows

    def relay(self, sample: Sample, quality: int) -> None:
        for gas in self._sensors:
            value, own_quality = sample.readings.get(gas, (math.nan, UNAVAILABLE))
            self._tell_twin(gas, sample.ts, value, own_quality | quality)

    def _tell_twin(self, gas: str, ts: int, value: float, quality: int) -> None:
        twin = self.twins[self._sensors[gas].signal.id]
        twin.ts, twin.value, twin.quality = ts, value, quality
        for listener in twin.listeners:
            listener(ts, value, quality)

    def _take(self, gas: str, ts: int, value: float, quality: int) -> None:
        if quality & UNAVAILABLE:
            self._tell_twin(gas, ts, value, quality)
            if all(self._sensors[each].silent for each in self._routine):
                self._on_silence(ts)
            return
        sample = self._sample_for(gas, ts)
        sample.readings[gas] = value, quality
        if len(sample.readings) == len(self._sensors):
            self._open.remove(sample)
            self._send(sample)
            return
        only_occasional_left = sample.readings.keys() >= self._routine
        due = self._timeline.now + GATHER_MS + (0 if only_occasional_left else self._window_ms)
        if sample.due is None or due < sample.due:
            sample.due = due
            self._timeline.at(due, partial(self._send_if_due, sample))

    def _sample_for(self, gas: str, ts: int) -> Sample:
        """One that went out partial stays open, since the rest of it may only be delayed."""
        near = (s for s in self._open if abs(s.ts - ts) <= self._window_ms)
        sample = min(reversed(list(near)), key=lambda s: abs(s.ts - ts), default=None)
        if sample is None or gas in sample.readings:
            self._opened += 1
            self._open.append(sample := Sample(self._opened, ts))
        return sample

    def _send_if_due(self, sample: Sample) -> None:
        if sample.due is not None and sample.due <= self._timeline.now:
            self._send(sample)

    def _send(self, sample: Sample) -> None:
        sample.due, sample.quality = None, GOOD
        sample.is_routine = not self._routine.isdisjoint(sample.readings)
        if sample.is_routine:
            self._add_unchanged(sample)
        percent: dict[str, float] = {}
        for gas, (value, quality) in sample.readings.items():
            sample.quality |= quality & ~(NO_VALUE | OVER_RANGE)
            if quality & (NO_VALUE | OVER_RANGE):
                sample.quality |= UNCERTAIN
            if (known := self._percent(gas, value, quality)) is not None:
                percent[gas] = known
        sample.gases = GasSample(**percent, argon_free=self._station.argon_free)
        wanted = self._routine if sample.is_routine else self._station.occasional_gases
        if not all(gas in sample.readings for gas in wanted):
            sample.quality |= UNCERTAIN
        if sample.is_routine:
            lately = self._timeline.now - milliseconds(self._station.sample_every_s)
            sample.strays = [
                gas
                for gas, sensor in self._sensors.items()
                if gas in self._routine and gas not in sample.readings and sensor.heard > lately
            ]
            if sample.number < self._newest_out:
                sample.quality |= LATE
            elif not sample.quality & LATE:
                self._newest_out = sample.number
        self._on_sample(sample)

    def _add_unchanged(self, sample: Sample) -> None:
        """A sender that reports only changes leaves out the gases that read as they did before."""
        for gas in self._routine - sample.readings.keys():
            sensor = self._sensors[gas]
            if sensor.steady_until >= self._timeline.now and sensor.ts <= sample.ts:
                sample.readings[gas] = sensor.value, sensor.quality

    def _percent(self, gas: str, value: float, quality: int) -> float | None:
        """Above an instrument's range, there is at least as much as the top of that range."""
        convert = self._station.gases[gas].conversion
        if not quality & OVER_RANGE:
            return None if quality & NO_VALUE else convert(value)
        point = self._sensors[gas]
        if (top := convert(point.sensor.highest)) < 100:
            return top
        # Its range is not stated, but reaches at least as far as what it has shown.
        shown = [*point.values] if judge_value(point, value, GOOD) else [*point.values, value]
        return convert(max(shown)) if shown else None
