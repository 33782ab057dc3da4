import math
import struct

import pytest

from helpers.sites import sensor
from pitwatch.inputs.readings import OVER_RANGE, RETAINED


def float32(value):
    return struct.unpack("f", struct.pack("f", value))[0]


def one(limit, **options):
    return sensor(limits=f'[{{ level = "alarm", {limit} }}]', **options)


def test_each_level_has_its_own_hysteresis(rig):
    mine = rig()
    assert mine.send(0.99) == []
    assert mine.send(1.0) == ["raised T1.high alarm"]
    assert mine.send(1.5) == ["escalated T1.high critical"]
    assert "cut-off level reached" in mine.last.message
    assert mine.send(1.2) == []
    assert mine.send(1.19) == ["deescalated T1.high alarm"]
    assert mine.send(0.8) == []
    assert mine.send(0.79) == ["cleared T1.high alarm"]


def test_an_event_carries_the_reading_that_caused_it(rig):
    mine = rig()
    assert mine.send(1.62, age=2) == ["raised T1.high critical"]
    event = mine.last
    assert (event.seq, event.kind, event.signal, event.basis) == (1, "limit", "T1", "measured")
    assert (event.value, event.unit, event.limit, event.ts) == (1.62, "%", 1.5, mine.wall - 2000)
    assert event.time == "2027-01-15T16:00:01.000+08:00"


def test_noise_round_a_limit_gives_one_raise_and_one_clear(rig):
    mine = rig()
    events = [event for value in [0.97, 1.02] * 50 + [0.5] for event in mine.send(value)]
    assert events == ["raised T1.high alarm", "cleared T1.high alarm"]


@pytest.mark.parametrize(
    ("limit", "quantity", "unit", "value", "is_reached"),
    [
        ('at_or_above = "24 ppm"', "co", "%", 0.0024, True),
        ('at_or_above = "0.0024 %"', "co", "ppm", 0.0024 * 1e4, True),
        ("at_or_above = 0.7", "ch4", "%", float32(0.7), True),
        ("at_or_above = 0.7", "ch4", "%", 0.69999, False),
        ("above = 1.1", "ch4", "%", float32(1.1), False),
        ("above = 1.1", "ch4", "%", 1.10001, True),
        ("at_or_below = 19.1", "o2", "%", float32(19.1), True),
        ("below = 19.3", "o2", "%", float32(19.3), False),
        ('at_or_above = "30 °C"', "temperature", "°F", 86.0, True),
        ('at_or_above = "31.5 MPa"', "leg_pressure", "bar", 315.0, True),
        ('at_or_below = "0 °C"', "temperature", "K", float32(273.15), True),
    ],
)
def test_a_value_on_a_limit_is_on_it(rig, limit, quantity, unit, value, is_reached):
    assert bool(rig(one(limit, quantity=quantity, unit=unit)).send(value)) == is_reached


def test_a_value_on_the_clearing_level_does_not_clear(rig):
    mine = rig(one("at_or_above = 1.0, clear_below = 0.7"))
    mine.send(1.0)
    assert mine.send(float32(0.7)) == []


def test_high_and_low_are_separate_alarms(rig):
    limits = """[{ level = "alarm", below = 0.25, clear_above = 0.3 },
                 { level = "warning", above = 4 }]"""
    mine = rig(sensor("V", limits, "air_speed", "m/s"))
    assert mine.send(2, "V") == []
    assert mine.send(-1, "V") == ["raised V.low alarm"]
    assert mine.send(0.3, "V") == []
    assert mine.send(5, "V") == ["raised V.high warning", "cleared V.low alarm"]


def test_an_on_delay_expires_without_new_data(rig):
    mine = rig(one("at_or_above = 1, on_delay_s = 10"))
    assert mine.send(1.2) == []
    assert mine.wait(9.9) == []
    assert mine.wait(0.1) == ["raised T1.high alarm"]
    assert mine.last.value == 1.2


def test_only_a_fresh_low_reading_cancels_an_on_delay(rig):
    mine = rig(one("at_or_above = 1, on_delay_s = 10"))
    assert mine.send(1.2) + mine.send(0.2) + mine.wait(20) == []
    mine.send(1.2)
    mine.send(0.2, status=RETAINED)
    mine.send(math.nan)
    assert mine.wait(8) == ["raised T1.high alarm"]


def test_a_backlog_that_lasted_the_on_delay_raises_though_it_arrives_at_once(rig):
    mine = rig(one("at_or_above = 1, on_delay_s = 10"))
    events = [
        e for age, v in [(30, 1.2), (20, 1.3), (10, 0.1)] for e in mine.send(v, after=0, age=age)
    ]
    assert events == ["raised T1.high alarm", "cleared T1.high alarm"]


def test_an_off_delay_needs_a_reading_after_it(rig):
    mine = rig(one("at_or_above = 1, off_delay_s = 10"))
    mine.send(1.2)
    assert mine.send(0.2) + mine.wait(30) == []
    assert mine.send(0.2) == ["cleared T1.high alarm"]


@pytest.mark.parametrize("interruption", [1.2, math.nan])
def test_an_off_delay_starts_again_after_a_high_or_invalid_reading(rig, interruption):
    mine = rig(one("at_or_above = 1, off_delay_s = 10"))
    for value in (1.2, 0.2, interruption):
        mine.send(value)
    assert "cleared T1.high alarm" not in mine.send(0.2, after=20) + mine.send(0.2, after=9)
    assert mine.send(0.2) == ["cleared T1.high alarm"]


def test_a_stamp_from_the_near_future_does_not_shorten_an_off_delay(rig):
    mine = rig(one("at_or_above = 1, off_delay_s = 10"))
    mine.send(1.2)
    assert mine.send(0.2) + mine.send(0.2, age=-30) == []


def test_rate_of_rise(rig):
    mine = rig(one("rise = 0.3, within_s = 60, clear_below = 0.1"))
    assert [event for step in range(60) for event in mine.send(0.02 * step / 2, after=10)] == []
    assert mine.send(0.9, after=10) == ["raised T1.rise alarm"]
    assert "risen 0.36 % within 60 s" in mine.last.message
    assert [mine.send(0.9, after=10) for _ in range(6)] == [[]] * 5 + [["cleared T1.rise alarm"]]


def test_a_rise_is_seen_in_a_sensor_slower_than_the_window(rig):
    mine = rig(one("rise = 0.3, within_s = 60", more="stale_after_s = 600"))
    assert mine.send(0.1) + mine.send(0.5, after=120) == []
    assert mine.send(1.1, after=120) == ["raised T1.rise alarm"]


def test_a_rise_takes_a_difference_in_its_unit(rig):
    mine = rig(one('rise = "5 °C", within_s = 60', quantity="temperature", unit="°F"))
    assert mine.send(70) + mine.send(78.9) == []
    assert mine.send(79) == ["raised T1.rise alarm"]


def test_a_fall(rig):
    mine = rig(one("fall = 1, within_s = 3600", quantity="barometric_pressure", unit="hPa"))
    assert mine.send(1013.0) + mine.send(1015.0) == []
    assert mine.send(1014.0) == ["raised T1.fall alarm"]


@pytest.mark.parametrize(("value", "status"), [(4.2, 0), (math.nan, OVER_RANGE), (-9, OVER_RANGE)])
def test_gas_above_the_range_is_over_every_limit(rig, value, status):
    mine = rig(sensor(more="range = [0, 4]\nsentinels = [-9]"))
    assert mine.send(value, status=status) == ["raised T1.fault warning", "raised T1.high critical"]


def test_a_pressure_gauge_off_its_scale_is_only_a_fault(rig):
    mine = rig(one("above = 40", quantity="leg_pressure", unit="MPa", more="range = [0, 60]"))
    assert mine.send(61) == ["raised T1.fault warning"]


SUPPORT = (
    sensor("left", "[]", "leg_pressure", "MPa"),
    sensor("right", "[]", "leg_pressure", "bar"),
    '[[support]]\nid = "S1"\nlegs = ["left", "right"]\nbore_mm = 400\n'
    'limits = [{ level = "alarm", at_or_above = "7.9 MN" }]\n',
)


def test_support_resistance_alarms_in_kilonewtons(rig):
    mine = rig(*SUPPORT)
    assert mine.send_all({"left": 31.5, "right": 315}) == ["raised S1.high alarm"]
    assert (round(mine.last.value, 1), mine.last.unit, mine.last.basis) == (7916.8, "kN", "derived")


def test_half_a_sample_neither_raises_nor_clears(rig):
    mine = rig(*SUPPORT)
    assert mine.send_all({"left": 20, "right": 400}) == []
    assert mine.send_all({"left": 40, "right": 200}) == []
    assert mine.send_all({"left": 40, "right": 250}) == ["raised S1.high alarm"]
    assert mine.send_all({"left": 25, "right": 400}) + mine.wait(1) == []


def test_a_brief_peak_on_one_leg_is_not_lost(rig):
    mine = rig(*SUPPORT)
    mine.send_all({"left": 30, "right": 300})
    events = mine.send(40, "left") + mine.send(30, "left", after=0.001) + mine.wait(1)
    assert events == ["raised S1.high alarm"]
    assert mine.send(300, "right") + mine.wait(1) == ["cleared S1.high alarm"]


def test_a_dead_leg_does_not_clear_its_support(rig):
    mine = rig(*SUPPORT)
    mine.send_all({"left": 40, "right": 400})
    assert mine.send_all({"left": math.nan, "right": 10}) == ["raised left.fault warning"]
    assert mine.send(10, "right") + mine.wait(1) == []


def send_arrays(mine, left, right, apart=0):
    """Each leg's last few seconds in one message."""
    mine.send_all({"left": left[0], "right": 10 * right[0]})
    mine.wait(10)
    start, events = mine.wall - 1000 * len(left), []
    for leg, values in (("left", left), ("right", [10 * value for value in right])):
        for second, value in enumerate(values):
            events += mine.send(value, leg, after=0, ts=start + 1000 * second)
        events += mine.wait(apart)
    return events + mine.wait(1)


@pytest.mark.parametrize("apart", [0, 2])
def test_arrays_are_paired_by_time(rig, apart):
    events = send_arrays(rig(*SUPPORT), [20, 40, 40, 20], [20, 40, 40, 20], apart)
    assert events == ["raised S1.high alarm", "cleared S1.high alarm"]


def test_load_that_shifts_between_legs_within_arrays_clears_nothing(rig):
    assert send_arrays(rig(*SUPPORT), [40, 30, 22], [40, 50, 58]) == []


def test_two_late_legs_raise_together(rig):
    mine = rig(*SUPPORT)
    mine.send_all({"left": 20, "right": 200})
    events = mine.send(40, "left", age=20) + mine.send(400, "right", after=0, age=20)
    assert events == ["raised S1.high alarm"]


def test_a_leg_whose_clock_is_stuck_is_not_replaced_by_its_old_value(rig):
    mine, events = rig(*SUPPORT), []
    mine.send_all({"left": 20, "right": 200})
    for second in range(100):
        events += mine.send(45 + second / 100, "left", ts=0) + mine.send(200, "right")
    assert [event for event in events if "S1" in event] == ["raised S1.high alarm"]


def test_a_row_that_was_waiting_is_judged_after_a_restart(rig):
    mine = rig(*SUPPORT)
    mine.send_all({"left": 20, "right": 200})
    assert mine.send(50, "left") == []
    assert mine.restart(downtime=0.1) == ["raised S1.high alarm"]


def test_a_rise_is_seen_though_the_clock_is_stuck(rig):
    mine = rig(one("rise = 0.3, within_s = 60"))
    mine.send(0.1)
    events = [event for step in range(90) for event in mine.send(0.1 + step / 1e4, ts=0)]
    assert events + mine.send(0.6, ts=0) == ["raised T1.clock warning", "raised T1.rise alarm"]
