import numpy as np
import pytest

from pitwatch.forecast.features import LAGS, NAMES, features, moments_before
from pitwatch.forecast.windows import Record, Series, State, Window, look_back
from pitwatch.inputs.readings import FAULT, GOOD

STEP, GAP, WARM_UP = 1000, 5000, 6000


def ragged(seed):
    """Bursts, repeated stamps, failed readings, and silences either side of a gap's length."""
    random = np.random.default_rng(seed)
    pauses = [0, 40, 300, 1000, GAP - 100, GAP, GAP + 1]
    times = 10**12 + random.choice(pauses, 800, p=[0.05, 0.3, 0.3, 0.3, 0.02, 0.02, 0.01]).cumsum()
    return Series(times, np.where(random.random(800) < 0.03, np.nan, random.normal(size=800)))


@pytest.mark.parametrize("seed", range(8))
def test_a_live_window_sees_what_a_whole_log_does_even_if_rebuilt(seed):
    series = ragged(seed)
    seen = [np.arange(1, 801)]
    whole = look_back([Record(series, GAP)], series.times, STEP, WARM_UP, seen)
    window = Window(STEP, GAP)
    for row, (ts, value) in enumerate(zip(*map(np.ndarray.tolist, series), strict=True)):
        window.remember(ts, value, FAULT if np.isnan(value) else GOOD)
        if row % 7 == 0:
            kept, window = window.recollect(), Window(STEP, GAP)
            for reading in kept:
                window.remember(*reading, GOOD)
        if np.isnan(value):
            assert whole.state[row, 0] == State.NO_READING
        else:
            assert window.state(ts, WARM_UP) == whole.state[row, 0]
            assert window.past(moments_before(ts, STEP)).tolist() == whole.past[row, 0].tolist()
    assert set(whole.state[:, 0]) == set(State)


def test_a_fast_sensor_does_not_fill_a_window():
    window = Window(STEP, GAP)
    for ts in range(0, 200_000, 10):
        window.remember(ts, 1.0, GOOD)
    assert len(window.recollect()) < 140


def test_a_clock_set_back_starts_the_window_again():
    window = Window(STEP, GAP)
    for ts in (*range(50_000, 60_000, 1000), 20_000):
        window.remember(ts, 1.0, GOOD)
    assert window.recollect() == [(20_000, 1.0)]


def test_lags_are_in_time_whatever_the_rate_or_jitter():
    times = np.arange(0, 100_000, STEP)
    jitter = np.random.default_rng(0).integers(-100, 100, len(times))
    steady = Record(Series(times + jitter, times / STEP), GAP)
    fast = Record(Series(np.arange(100_000), np.arange(100_000) // STEP * 1.0), GAP)
    view = look_back([steady, fast], np.array([90_100]), STEP, WARM_UP)
    assert view.past[0].tolist() == [(90 - LAGS).tolist()] * 2


def test_the_features_of_a_steady_rise():
    found = dict(zip(NAMES, features(np.array([[90.0]]), 90.0 - LAGS[None, None])[0], strict=True))
    assert found["now"] == 90
    assert found["change over 4 steps"] == 4
    assert found["above the mean of 6 steps"] == 3
    assert found["above the lowest of 60 steps"] == 60
    assert found["below the highest of 12 steps"] == 0
    assert found["unrest of 12 steps"] == 1
