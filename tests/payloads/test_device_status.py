"""A status that stands for a whole device, and comes without its values."""

import pytest

from helpers.sites import sensor
from helpers.sources import source

CODES = 'status_codes = { 0 = "good", 5 = "over_range", 7 = "fault" }\n'
SHARED = f'status_path = "state"\n{CODES}'
POINTS = 'device_path = "$.dev"\ntag_path = "p"\nvalue_path = "v"\n'


def points(fields):
    return [{"p": name, "v": value} for name, value in fields.items() if name != "state"]


def lines(device, fields, now):
    return f"gas,dev={device} " + ",".join(f"{name}={value}" for name, value in fields.items())


SHAPES = {
    "thingsboard": (SHARED, lambda dev, fields, now: {dev: [{"ts": now, "values": fields}]}),
    "neuron": (SHARED, lambda dev, fields, now: {"timestamp": now, "node": dev, "values": fields}),
    "telegraf": (
        SHARED,
        lambda dev, fields, now: {"tags": {"dev": dev}, "fields": fields, "timestamp": now / 1000},
    ),
    "influx": (SHARED, lines),
    "json fields": (f'device_path = "dev"\n{SHARED}', lambda dev, fields, _: {"dev": dev} | fields),
    "json records": (
        f'records_path = "data"\n{POINTS}status_path = "$.state"\n{CODES}',
        lambda dev, fields, _: {"dev": dev, "state": fields["state"], "data": points(fields)},
    ),
    "json record": (
        POINTS + SHARED,
        lambda dev, fields, _: {"dev": dev, "state": fields["state"]} | [*points(fields), {}][0],
    ),
}


@pytest.fixture(params=SHAPES)
def pit(request, mine):
    """T1 has only a tag, T2 names the same device, and T3 is on another."""
    more, shape = SHAPES[request.param]
    sensors = sensor("T1"), sensor("T2", more='device = "A"'), sensor("T3", more='device = "B"')
    made = mine(source(request.param.split()[0], more=f'{more}ignore = ["battery"]'), *sensors)
    made.tell = lambda device, **fields: made.send("gw/x", shape(device, fields, made.now))
    made.tell("A", T1=0.4, state=0), made.tell("B", T3=0.4, state=0)
    return made


@pytest.mark.parametrize("has_restarted", [False, True])
def test_over_range_reaches_the_devices_sensors_at_once(pit, has_restarted):
    if has_restarted:
        pit.restart()
    events = pit.tell("A", state=5)
    assert {event for event in events if ".high" in event} == {
        "raised T1.high critical",
        "raised T2.high critical",
    }
    assert not pit.rejected


def test_a_fault_reaches_them_and_a_good_status_is_no_reading(pit):
    assert pit.tell("B", state=7) == ["raised T3.fault warning"]
    assert pit.tell("B", state=0) == []
    assert pit.tell("B", T3=0.4, state=0) == ["cleared T3.fault warning"]


def test_a_status_that_a_value_has_carried_is_not_told_twice(pit):
    before = len(pit.readings)
    assert pit.tell("A", T1=0.4, state=7) == ["raised T1.fault warning"]
    assert pit.readings[before:] == [("T1", 0.4, "fault")]


def test_a_strangers_status_is_counted(pit):
    assert pit.tell("C", state=5) == []
    assert pit.rejected == {"status of no known sensor": 1}


def test_a_value_that_is_no_sensors_does_not_absorb_it(mine):
    pit = mine(source(more=f'{SHARED}ignore = ["battery"]'), sensor())
    pit.send("gw/x", {"T1": 0.4, "state": 0})
    assert "raised T1.high critical" in pit.send("gw/x", {"battery": 3.3, "state": 5})


def test_a_device_that_is_itself_the_sensor_need_not_have_been_heard(mine):
    pit = mine(source("influx", more=SHARED), sensor())
    assert "raised T1.high critical" in pit.send("gw/x", "gas,point=T1 state=5i")
