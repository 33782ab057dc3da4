"""A forecast for each row of a log, from that row and those before it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pitwatch.forecast.features import Floats, Times
from pitwatch.forecast.forecaster import ROWS_AT_ONCE, Forecaster, clearing_chance
from pitwatch.forecast.log_series import LogSeries
from pitwatch.forecast.scoring import standing
from pitwatch.forecast.windows import State, look_back


class Lines(NamedTuple):
    """A block of rows. One that is not ready has the best figure there is, and is not in range."""

    times: Times
    present: Floats
    prediction: Floats
    low: Floats
    high: Floats
    in_range: NDArray[np.bool_]
    chance: Floats
    warning: NDArray[np.bool_]
    state: NDArray[np.int64]


def forecast_lines(forecaster: Forecaster, log: LogSeries) -> Iterator[Lines]:
    spec, records = forecaster.spec, forecaster.records(log)
    line_of_reading = [log.lines(signal.name) for signal in spec.signals]
    warning = np.zeros(1, bool)
    for start in range(0, len(log.line_times), ROWS_AT_ONCE):
        times = log.line_times[start : start + ROWS_AT_ONCE]
        lines = np.arange(start, start + len(times), dtype=np.uint32)
        seen = [each.searchsorted(lines, "right") for each in line_of_reading]
        view = look_back(records, times, spec.step_ms, spec.horizon_ms, seen)
        found = forecaster.run(view.present, view.past)
        present, state = view.present[:, 0], view.state.max(axis=1)
        is_scored, is_ready = np.isfinite(found.peak), state == State.READY
        in_range = found.in_range & is_ready
        chance = np.full(len(times), np.nan)
        if spec.warning:
            chance = forecaster.misses.chance(found.peak, found.spread, spec.warning.limit)
            warn_at = spec.warning.chance
            # As it is live: only a ready row raises, and only one in range clears.
            counts = in_range | is_ready & (chance >= warn_at)
            score = np.append(warning[-1], np.where(counts, chance, np.nan))
            warning = standing(score, warn_at, clearing_chance(warn_at))[1:]
        yield Lines(
            times,
            present,
            np.where(is_scored, found.peak, present),
            np.where(is_scored, found.low, present + spec.plain_misses[0]),
            np.where(is_scored, found.high, present + spec.plain_misses[1]),
            in_range,
            chance,
            warning,
            state,
        )
