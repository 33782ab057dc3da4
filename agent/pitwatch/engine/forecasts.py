"""Live forecasts: keep each input's window, run the bundle, and warn on the chance of the limit."""

import math
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pitwatch.alarms.board import Board
from pitwatch.alarms.events import Cause
from pitwatch.alarms.limits import LimitWatch, tolerance
from pitwatch.alarms.wording import forecast_note
from pitwatch.engine.gather import Gatherer
from pitwatch.engine.model_health import ModelHealth, crash, no_reading_of
from pitwatch.engine.outputs import Outputs
from pitwatch.engine.point import Point
from pitwatch.forecast.features import Floats, moments_before
from pitwatch.forecast.forecaster import Forecaster, clearing_chance
from pitwatch.forecast.windows import State, Window
from pitwatch.inputs.readings import CALIBRATION, EXTRAPOLATED, LATE, UNAVAILABLE
from pitwatch.models.bundle import Bundle
from pitwatch.site.forecasts import ForecastModel
from pitwatch.timeline import Timeline, milliseconds
from pitwatch.words import Words, spoken

if TYPE_CHECKING:
    from pitwatch.engine.estimates import Batch

_CALIBRATING = Words("an input is being calibrated", "输入正在调校")


class _ChanceWatch(LimitWatch):
    """A limit that is reached, as far as the alarm goes, once it is likely enough to be."""

    __slots__ = ("_model", "_peak", "chance", "present")

    def __init__(self, model: ForecastModel, board: Board, timeline: Timeline) -> None:
        self._model = model
        self._peak = self.chance = self.present = math.nan
        super().__init__(model.output, model.output.limits, board, timeline)

    def judge(
        self, ts: int, value: float, quality: int, measured_at: int, note: Words | None = None
    ) -> None:
        warn_at, clear = self._model.warn_at_chance, self._model.output.limits[0].clear
        if self.alarm.condition:
            stands = self.chance >= clearing_chance(warn_at) or (
                clear is not None and value >= clear
            )
        else:
            stands = self.chance >= warn_at
        self._peak = value
        super().judge(ts, math.inf if stands else -math.inf, quality, measured_at)

    def _cause(
        self, step: Any, reached: bool, ts: int, _: float, worseness: float, quality: int, __: Any
    ) -> Cause:
        note = forecast_note(self._model, reached, self.present, self.chance)
        return super()._cause(step, reached, ts, self._peak, worseness, quality, note)


class _Forecast(NamedTuple):
    model: ForecastModel
    point: Point
    ends: list[Point]
    windows: list[Window]
    """They hold readings as sent, so that a retrained bundle can take them over."""
    scales: Floats
    offsets: Floats
    watch: _ChanceWatch | None


class _Row(NamedTuple):
    forecast: _Forecast
    ts: int
    present: list[float]
    quality: int
    past: list[Floats]
    """Empty if there can be no forecast."""
    trouble: Words | None


class ForecastBatch:
    def __init__(
        self,
        bundle: Bundle,
        waiting: list["Batch"],
        outputs: Outputs,
        health: ModelHealth,
        board: Board,
    ) -> None:
        self.rows: list[_Row] = []
        self._forecaster = Forecaster(bundle)
        self._spec = self._forecaster.spec
        self._waiting, self._outputs, self._health, self._board = waiting, outputs, health, board
        self._gatherers: dict[Point, Gatherer] = {}

    def add(self, model: ForecastModel, points: Mapping[str, Point], timeline: Timeline) -> None:
        point, watch = points[model.output.id], None
        if model.output.limits:
            watch = _ChanceWatch(model, self._board, timeline)
            point.watches = (watch,)
        windows = [Window(self._spec.step_ms, each.gap_ms) for each in self._spec.signals]
        for window, given in zip(windows, model.inputs, strict=True):
            source = points[given.signal]
            source.windows[model.output.id] = window
            source.listeners += (window.remember,)
        scales, offsets = np.array([given.conversion for given in model.inputs]).T[:, :, None]
        ends = [points[end.id] for end in model.parts.values()]
        forecast = _Forecast(model, point, ends, windows, scales, offsets, watch)
        queue = partial(self._queue, forecast)
        self._gatherers[point] = Gatherer(
            model.inputs, points, timeline, queue, milliseconds(model.every_s)
        )

    def run(self) -> int:
        rows, self.rows = self.rows, []
        ready = [row for row in rows if row.past]
        try:
            answers = iter(self._answers(ready) if ready else ())
        except Exception as error:  # whatever a model does, measured alarms go on
            for row in rows:
                self._fail(row, crash(error))
            return 0
        for row in rows:
            if row.past:
                self._report(row, *next(answers))
            else:
                self._fail(row, row.trouble)
        return len(ready)

    def _queue(self, forecast: _Forecast, ts: int, present: list[float], quality: int) -> None:
        if quality & LATE:  # its moment has passed
            return
        past, trouble = [], None
        states = [window.state(ts, self._spec.horizon_ms) for window in forecast.windows]
        if not present or quality & CALIBRATION:
            missing = self._gatherers[forecast.point].missing()
            trouble = no_reading_of(missing) if missing else _CALIBRATING
        elif any(states):
            trouble = self._unready(forecast, states)
        else:
            moments = moments_before(ts, self._spec.step_ms)
            past = [window.past(moments) for window in forecast.windows]
        if not self.rows:
            self._waiting.append(self)
        self.rows.append(_Row(forecast, ts, present, quality, past, trouble))

    def _unready(self, forecast: _Forecast, states: list[State]) -> Words | None:
        """None during a first warming up, which is no fault."""
        inputs = list(zip(forecast.model.inputs, forecast.windows, states, strict=True))
        if missing := [given.signal for given, _, state in inputs if state is State.NO_READING]:
            return no_reading_of(missing)
        if broken := [given.signal for given, window, state in inputs if state and window.had_gap]:
            ids, wait = ", ".join(broken), spoken(self._spec.horizon_ms)
            return Words(
                f"after a gap it needs {wait.en} of readings of {ids}",
                f"数据中断后需要 {ids} 连续 {wait.zh}的读数",
            )
        return None

    def _answers(self, rows: list[_Row]) -> list[tuple[float, float, float, bool, float]]:
        forecasts = [row.forecast for row in rows]
        past = np.array([row.past for row in rows])
        past = past * [each.scales for each in forecasts] + [each.offsets for each in forecasts]
        found = self._forecaster.run(np.array([row.present for row in rows]), past)
        limits = np.array([each.model.limit for each in forecasts])
        chance = self._forecaster.misses.chance(found.peak, found.spread, limits)
        columns = found.peak, found.low, found.high, found.in_range, chance
        return list(zip(*(column.tolist() for column in columns), strict=True))

    def _report(
        self, row: _Row, peak: float, low: float, high: float, in_range: bool, chance: float
    ) -> None:
        model, point, ends, _, _, _, watch = row.forecast
        in_site_unit = model.in_site_unit
        quality = row.quality if in_range else row.quality | EXTRAPOLATED
        if watch:
            watch.chance, watch.present = chance, in_site_unit(row.present[0])
        interval = in_site_unit(low), in_site_unit(high)
        self._outputs.report(point, row.ts, in_site_unit(peak), quality, None, *interval)
        for end, value in zip(ends, interval, strict=True):
            self._outputs.report(end, row.ts, value, quality)
        signals = self._spec.signals
        is_marginal = not self._health.is_untroubled and not all(
            each.low - tolerance(each.low) <= value <= each.high + tolerance(each.high)
            for each, value in zip(signals, row.present, strict=True)
        )
        self._health.review(point, signals, row.present, is_marginal)

    def _fail(self, row: _Row, reason: Words | None) -> None:
        for point in (row.forecast.point, *row.forecast.ends):
            self._outputs.report(point, row.ts, None, UNAVAILABLE)
        if reason:
            self._health.fail(row.forecast.point, reason)
