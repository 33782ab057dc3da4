from helpers.sites import sensor
from pitwatch.inputs.readings import FAULT

IDS = [f"s{number}" for number in range(200)]
MANY = [sensor(id_) for id_ in IDS]


def patrol(mine, ids, cycles, period=20, **options):
    """Poll the sensors in turn, as a substation does."""
    step = period / len(ids)
    return [
        e for _ in range(cycles) for id_ in ids for e in mine.send(0.1, id_, after=step, **options)
    ]


def announced(events):
    return [event for event in events if not event.startswith("updated")]


def test_a_quiet_source_is_one_alarm_that_counts_its_sensors(rig):
    mine = rig(*MANY)
    assert patrol(mine, IDS, 3) == []
    assert announced(mine.wait(120)) == ["raised sensors.silent alarm"]
    assert mine.last.value == mine.engine.blind_sensors() == 200
    assert mine.last.message.startswith("200 of 200 sensors are silent: s0, s1")
    assert announced(patrol(mine, IDS, 5)) == ["cleared sensors.silent alarm"]


def test_one_dead_sensor_among_many_has_its_own_fault(rig):
    mine = rig(*MANY)
    assert patrol(mine, IDS[1:], 4, period=40) == ["raised s0.fault warning"]


def test_a_standing_group_does_not_hide_a_later_loss(rig):
    mine = rig(*MANY)
    assert patrol(mine, IDS[10:], 5) == ["raised sensors.silent alarm"]
    mine.order("acknowledge", "sensors.silent")
    assert patrol(mine, IDS[11:], 5) == ["raised s10.fault warning"]
    assert announced(patrol(mine, IDS[50:], 5)) == ["escalated sensors.silent alarm"]
    assert mine.state("sensors.silent") == "unacknowledged"


def test_sensors_that_do_not_come_back_with_the_rest_get_their_own_faults(rig):
    mine = rig(*MANY)
    mine.wait(61)
    assert announced(patrol(mine, IDS[1:], 5)) == [
        "raised s0.fault warning",
        "cleared sensors.silent alarm",
    ]


def test_a_named_source_is_grouped_however_small(rig):
    mine = rig(sensor("a", more='source = "plc1"'), sensor("b", more='source = "plc1"'), sensor())
    assert patrol(mine, ["T1"], 4) == ["raised plc1.silent alarm"]
    assert mine.last.message == "2 of 2 sensors of plc1 are silent: a, b"


def test_a_group_outlives_a_restart(rig):
    mine = rig(*MANY)
    mine.wait(61)
    assert mine.restart() + mine.wait(120) == []
    assert announced(patrol(mine, IDS, 1)) == ["cleared sensors.silent alarm"]


def test_many_wrong_clocks_are_one_alarm(rig):
    mine = rig(*MANY)
    assert announced(patrol(mine, IDS, 10, age=3600)) == ["raised sensors.clocks warning"]
    assert announced(patrol(mine, IDS, 2)) == ["cleared sensors.clocks warning"]


def test_a_source_that_marks_every_tag_bad_is_no_flood(rig):
    mine = rig(*MANY)
    events = announced(patrol(mine, IDS, 6, status=FAULT))
    assert events == [f"raised s{n}.fault warning" for n in range(10)] + [
        "raised sensors.faults alarm"
    ]
    assert mine.engine.blind_sensors() == 200
    assert mine.restart() == []
    assert (
        announced(patrol(mine, IDS[:-1], 1) + mine.send(0.1, IDS[-1]))[-1]
        == "cleared sensors.faults alarm"
    )
    assert mine.engine.blind_sensors() == 0
