import math
from random import Random

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from pitwatch.mining.leg_cycles import Leg

MINUTE = 60_000
CLIMB = [20, 24, 26, 27, 27.5, 28, 28, 28, 28, 28]


def cycles_of(pressures, period_ms=MINUTE, leg=None):
    leg = leg or Leg("leg")
    return [cycle for n, mpa in enumerate(pressures) if (cycle := leg.feed(n * period_ms, mpa))]


def test_a_cycles_figures():
    leg = Leg("leg")
    readings = [(-1, 0), (0, 25), (10, 28), (30, 30), (60, 38), (61, 1), (62, 25)]
    (cycle,) = filter(None, (leg.feed((minute + 1) * MINUTE, mpa) for minute, mpa in readings))
    assert (cycle.start_ms, cycle.end_ms) == (MINUTE, 61 * MINUTE)
    assert (cycle.setting_mpa, cycle.end_mpa, cycle.peak_mpa) == (25, 38, 38)
    assert cycle.time_weighted_mpa == approx(31.083, abs=5e-4)
    assert not cycle.has_gap


@pytest.mark.parametrize(
    "pattern",
    [
        pytest.param([0, *CLIMB], id="release seen"),
        pytest.param([14, *CLIMB], id="caught while being pumped"),
        pytest.param([14, *CLIMB, 33, 38], id="sharp rise before the release"),
        pytest.param([5, 18, 4, *CLIMB], id="moved twice"),
        pytest.param([round(28 * math.exp(-n / 8), 1) for n in range(40)], id="leaking"),
        pytest.param([28 - n / 2 for n in range(20)], id="end below the setting"),
    ],
)
def test_one_cycle_for_each_advance(pattern):
    cycles = cycles_of((pattern * 7)[: 6 * len(pattern) + 8])
    assert len(cycles) == 6
    assert all(cycle.end_mpa == approx(pattern[-1], abs=0.4) for cycle in cycles)


def test_the_setting_of_a_cycle_whose_start_was_not_seen_is_unknown():
    assert [cycle.setting_mpa for cycle in cycles_of([*CLIMB, 0] * 3)] == [None, 26]


def test_a_deep_drop_that_holds_is_an_advance():
    assert [cycle.end_mpa for cycle in cycles_of([36] * 20 + [24] * 20 + [15] * 20)] == [36, 24]


def test_a_long_flattening_climb_is_one_cycle():
    climb = [round(32 - 27 * math.exp(-n / 7), 1) for n in range(40)]
    assert len(cycles_of(climb * 4 + climb[:3])) == 4


@pytest.mark.parametrize("period_ms", [1000, MINUTE])
def test_dropouts_are_not_cycles(period_ms):
    random, leg = Random(1), Leg("leg")
    flicker = [random.choice([0, 0, 27.3]) for _ in range(400)]
    assert cycles_of([27.3, *flicker, 27.3], period_ms, leg) == []
    assert leg.dropouts > 50
    assert leg.is_dropping_out(leg.ts)


def test_a_gauge_at_full_scale_is_stuck_and_not_a_load():
    leg = Leg("leg")
    assert cycles_of([28] * 10 + [60] * 540, leg=leg) == []
    assert leg.pegged
    assert leg.load_mpa == 28
    leg.feed(550 * MINUTE, 28)
    assert not leg.pegged


def test_the_relief_valve_is_counted_and_is_no_advance():
    saw_tooth = [38, 39, 40, 37.3] * 5
    (cycle,) = cycles_of([0, *CLIMB, *range(29, 38), *saw_tooth, 38, 12, 24])
    assert cycle.yields == 5


def test_a_noisy_gauge_makes_no_cycles():
    random = Random(2)
    assert cycles_of([round(random.gauss(22, 0.3), 1) for _ in range(20_000)], 1000) == []


def test_a_gap_is_marked_and_a_late_reading_is_no_release():
    leg = Leg("leg")
    readings = [(0, 0), (1, 25), (9, 28), (2, 12), (10, 28), (700, 29), (701, 10), (702, 25)]
    (cycle,) = filter(None, (leg.feed(minute * MINUTE, mpa) for minute, mpa in readings))
    assert cycle.has_gap
    assert cycle.end_mpa == 29


def test_one_stamp_from_the_far_future_does_not_blind_the_leg():
    leg = Leg("leg")
    leg.feed(10**13, 28)
    assert len(cycles_of([14, *CLIMB] * 4, leg=leg)) == 3


steps = st.sampled_from([0, 1000, MINUTE, 5 * MINUTE, 600 * MINUTE, -MINUTE, -600 * MINUTE])
pressures = st.sampled_from([0, -1, 60, math.nan, math.inf]) | st.integers(0, 45).map(float)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(steps, pressures), min_size=20, max_size=80))
def test_any_log_gives_sound_cycles_and_the_same_ones_after_a_restart(readings):
    leg, restarted, ts = Leg("leg"), Leg("leg"), 10**12
    for step, mpa in readings:
        ts += step
        restarted = msgspec.json.decode(msgspec.json.encode(restarted), type=Leg)
        cycle = leg.feed(ts, mpa)
        assert restarted.feed(ts, mpa) == cycle
        if cycle:
            assert cycle.start_ms < cycle.end_ms <= ts
            assert -1 <= cycle.time_weighted_mpa <= 45
            assert cycle.end_mpa <= cycle.peak_mpa <= 45
