"""Any valid reading may raise an alarm, and only a fresh, valid one may clear it."""

import math
import random

import pytest

from helpers.sites import sensor
from pitwatch.inputs import readings as q
from pitwatch.inputs.native import Plain

HOUR, FIFTY_YEARS = 3600, 50 * 365 * 86400
DOUBTFUL = {
    "late": {"age": 30},
    "an hour old": {"age": HOUR},
    "from 1970": {"ts": 5000},
    "from the future": {"age": -FIFTY_YEARS},
    "beyond any date": {"ts": 10**30},
    "retained": {"status": q.RETAINED},
    "retained, unstamped": {"status": q.RETAINED, "ts": None},
    "queued, unstamped": {"status": q.QUEUED, "ts": None},
    "calibration": {"status": q.CALIBRATION},
    "uncertain": {"status": q.UNCERTAIN},
}


def limit_events(events):
    return [event for event in events if ".high" in event]


@pytest.mark.parametrize("doubt", DOUBTFUL.values(), ids=DOUBTFUL)
def test_a_doubtful_reading_raises_and_does_not_clear(rig, doubt):
    mine = rig()
    mine.send(0.1)
    assert limit_events(mine.send(1.1, **doubt)) == ["raised T1.high alarm"]
    assert limit_events(mine.send(0.2, **doubt)) == []
    assert limit_events(mine.send(0.3)) == ["cleared T1.high alarm"]


@pytest.mark.parametrize(
    ("value", "status"),
    [(math.nan, 0), (math.inf, 0), (-math.inf, 0), (-999999, 0), (-0.1, 0), (0.5, 0), (0, q.FAULT)],
)
def test_a_bad_value_is_a_fault_and_clears_nothing(rig, value, status):
    mine = rig(sensor(more="sentinels = [0.5]"))
    mine.send(1.1)
    assert mine.send(value, status=status) == ["raised T1.fault warning"]
    assert mine.send(0.1) == ["cleared T1.high alarm", "cleared T1.fault warning"]


def test_a_sentinel_is_caught_among_calm_readings(rig):
    mine = rig(sensor(more="sentinels = [0.5]"))
    assert mine.send(0.1) + mine.send(0.6) + mine.send(0.2) == []
    assert mine.send(0.5) == ["raised T1.fault warning"]


def test_history_is_kept_and_changes_nothing(rig):
    mine = rig()
    assert mine.send(2.0, status=q.HISTORY) + mine.send(math.nan, status=q.HISTORY) == []
    assert len(mine.journal) == 2 * q.RECORD.size


def test_an_older_reading_does_not_clear_what_a_retained_one_raised(rig):
    mine = rig()
    assert mine.send(1.1, status=q.RETAINED) == ["raised T1.high alarm"]
    assert mine.send(0.1, age=5, status=q.QUEUED) == []


def test_copies_neither_raise_nor_clear_and_are_journalled_once(rig):
    mine = rig()
    sent = [(mine.wall, 0.1), (mine.wall, 1.1), (mine.wall + 1, 0.2), (mine.wall + 2, 1.2)]
    assert len([event for ts, value in sent for event in mine.send(value, ts=ts)]) == 3
    for _ in range(2):
        assert [event for ts, value in sent for event in mine.send(value, ts=ts)] == []
        mine.restart()
    assert len(mine.journal) == 4 * q.RECORD.size


def test_a_retained_copy_is_known_long_after(rig):
    mine = rig()
    old = mine.wall
    mine.send(1.1, ts=old, status=q.RETAINED)
    for _ in range(3):
        for _ in range(20):
            mine.send(0.1)
        mine.collect(everything=True)
    mine.restart()
    assert mine.send(1.1, ts=old, status=q.RETAINED) == []


def test_silence_is_a_fault_and_the_alarm_stands(rig):
    mine = rig()
    mine.send(1.1)
    assert mine.wait(60) == []
    assert mine.wait(0.01) == ["raised T1.fault warning"]
    assert mine.wait(86400) == []
    assert mine.state() == "unacknowledged"
    assert mine.engine.blind_sensors() == 1


def test_a_sensor_never_heard_is_silent(rig):
    assert rig().wait(61) == ["raised T1.fault warning"]


def test_retained_readings_and_copies_do_not_keep_a_sensor_alive(rig):
    mine = rig()
    mine.send(0.1, after=0)
    first = mine.wall
    assert mine.send(0.2, after=30, status=q.RETAINED) + mine.send(0.1, after=20, ts=first) == []
    assert mine.wait(11) == ["raised T1.fault warning"]


def test_a_flickering_sensor_does_not_chatter(rig):
    mine = rig()
    events = [event for value in [math.nan, 0.1] * 200 for event in mine.send(value)]
    assert [event.split()[0] for event in events] == ["raised", "cleared", "raised"]
    assert [event for _ in range(60) for event in mine.send(0.1)] == ["cleared T1.fault warning"]


@pytest.mark.parametrize("lag", [HOUR, -HOUR, FIFTY_YEARS, -FIFTY_YEARS])
def test_a_wrong_clock_is_a_fault_and_is_allowed_for_once_steady(rig, lag):
    mine = rig()
    mine.send(1.1)
    assert mine.send(0.1, age=lag) == ["raised T1.clock warning"]
    assert [event for _ in range(29) for event in mine.send(0.1, age=lag)] == []
    assert mine.send(0.1, age=lag) == ["cleared T1.high alarm"]
    assert [event for _ in range(40) for event in mine.send(0.1)] == ["cleared T1.clock warning"]


def test_a_small_step_back_is_a_fault_too(rig):
    mine = rig(sensor(more="stale_after_s = 600"))
    mine.send(1.1)
    assert [event for _ in range(40) for event in mine.send(0.1, age=300)] == [
        "raised T1.clock warning",
        "cleared T1.high alarm",
        "cleared T1.clock warning",
    ]


def test_a_wrong_clock_that_sends_arrays_is_allowed_for(rig):
    mine = rig()
    mine.send(1.1)
    events = []
    for _ in range(5):
        events += mine.wait(40)
        events += [
            e for back in range(39, -1, -1) for e in mine.send(0.1, after=0, age=HOUR + back)
        ]
    assert events == ["raised T1.clock warning", "cleared T1.high alarm"]


def test_a_frozen_clock_is_never_allowed_for(rig):
    mine = rig()
    mine.send(1.1)
    frozen = mine.wall - HOUR * 1000
    assert limit_events([e for n in range(300) for e in mine.send(n / 1000, ts=frozen)]) == []


def test_a_backlog_is_not_taken_for_a_wrong_clock(rig):
    mine = rig()
    mine.send(1.1)
    assert limit_events([e for n in range(300) for e in mine.send(0.1, age=HOUR - 5 * n)]) == []


@pytest.mark.parametrize("step", [HOUR, -HOUR, FIFTY_YEARS, -FIFTY_YEARS])
@pytest.mark.parametrize("sensor_steps_too", [True, False])
def test_a_step_of_the_gateways_clock_changes_no_delay(rig, step, sensor_steps_too):
    limit = '[{ level = "alarm", at_or_above = 1, on_delay_s = 10, off_delay_s = 5 }]'
    mine = rig(sensor(limits=limit))
    mine.send(1.1)
    assert mine.step_gateway_clock(step) == ["raised gateway.clock warning"]
    age = 0 if sensor_steps_too else step
    assert [event for _ in range(9) for event in mine.send(1.1, age=age)] == []
    assert mine.wait(1) == ["raised T1.high alarm"]
    assert mine.last.clock_untrusted
    assert [mine.send(0.1, age=age) for _ in range(6)] == [[]] * 5 + [["cleared T1.high alarm"]]


def test_a_stepped_clock_is_trusted_again_after_ten_steady_minutes(rig):
    mine = rig(sensor(more="stale_after_s = 9999"))
    mine.step_gateway_clock(HOUR)
    assert mine.wait(600) == ["cleared gateway.clock warning"]
    assert not mine.last.clock_untrusted


@pytest.mark.parametrize("seed", range(40))
def test_the_engine_agrees_with_a_plain_reading_of_the_rules(rig, seed):
    """Against an oracle with no fast path, across restarts and checkpoints."""
    rng, mine = random.Random(seed), rig()
    seen, sent, accepted, reached = set(), [], 0, set()
    for _ in range(250):
        mine.wait(rng.choice([0, 0.001, 1, 1, 3]))
        if rng.random() < 0.03:
            mine.collect(everything=not sent[100:] and rng.random() < 0.1)
            mine.restart()
        value = rng.choice([0.1, 0.5, 0.79, 0.8, 0.9, 1.0, 1.19, 1.3, 1.5, 2.0, math.nan, -1.0])
        ts = mine.wall - rng.choice([0, 0, 0, 0, 2000, 10**7 + rng.randrange(10**9)])
        status = rng.choice([0] * 6 + [q.RETAINED, q.CALIBRATION, q.HISTORY, q.FAULT])
        if sent and rng.random() < 0.1:
            ts, value, status = rng.choice(sent[-5:])
        sent.append((ts, value, status))
        mine.send(value, after=0, ts=ts, status=status)
        content = (ts, repr(value), status & q.SENDER_BITS)
        if content not in seen and status != q.HISTORY:
            in_time = ts >= accepted and mine.wall - ts <= 60_000
            accepted = ts if in_time else accepted
            for level, limit, clear in [(2, 1.0, 0.8), (3, 1.5, 1.2)]:
                if value >= limit and status != q.FAULT:
                    reached.add(level)
                elif 0 <= value < clear and in_time and not status:
                    reached.discard(level)
        seen.add(content)
        assert mine.engine.board.alarms["T1.high"].level == max(reached, default=0)
    assert [event.seq for event in mine.events] == list(range(1, len(mine.events) + 1))
    assert len(mine.journal) == len(seen) * q.RECORD.size


@pytest.mark.parametrize("seed", range(20))
def test_an_array_is_taken_exactly_as_its_readings_one_by_one(rig, seed):
    rng, together, singly = random.Random(seed), rig(), rig()
    for _ in range(30):
        assert together.wait(pause := rng.choice([1, 20, 70])) == singly.wait(pause)
        ts, readings = together.wall - rng.choice([500, 60_003, -59_990]), []
        for _ in range(20):
            ts += rng.choice([1, 1, 1, 1, 0, -2])
            readings.append(Plain(ts, rng.choice([0.1, 0.2, 0.9] * 5 + [1.0, 1.6, -1.0])))
        together.engine.intake.take_many(together.engine.sensors["T1"], readings)
        together.collect()
        for reading in readings:
            singly.send(reading.value, after=0, ts=reading.ts)
    assert (together.events, together.journal) == (singly.events, singly.journal)
