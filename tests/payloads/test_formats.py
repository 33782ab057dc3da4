import json
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from helpers.rig import START
from helpers.sites import sensor
from helpers.sources import source
from pitwatch.inputs.payloads.stamps import CalendarReader

SENT = START - 2000
GAS = sensor(more='tag = "ch4"')
LOCAL = datetime.fromtimestamp(SENT / 1000, ZoneInfo("Asia/Shanghai")).strftime("%F %T")
NEURON = {"timestamp": SENT, "node": "plc1", "group": "gas"}
PLATFORM = """
records_path = "data"
tag_path = "name"
value_path = "value"
time_path = "time"
time_format = "iso"
status_path = "state"
"""


@pytest.mark.parametrize(
    ("format", "more", "payload"),
    [
        ("thingsboard", "", {"LW1": [{"ts": SENT, "values": {"ch4": 1.1}}]}),
        ("thingsboard", "", {"ts": SENT, "values": {"ch4": "1.1"}}),
        ("thingsboard", "", [{"ts": SENT, "values": {"ch4": 1.1}}]),
        ("neuron", "", NEURON | {"values": {"ch4": 1.1}, "errors": {}, "metas": {}}),
        ("neuron", "", NEURON | {"tags": [{"name": "ch4", "value": 1.1}]}),
        (
            "kepware",
            "",
            {"timestamp": 1, "values": [{"id": "CH4", "v": 1.1, "q": True, "t": SENT}]},
        ),
        ("telegraf", "", {"name": "gas", "fields": {"ch4": 1.1}, "timestamp": SENT // 1000}),
        (
            "telegraf",
            'time_unit = "ms"',
            {"metrics": [{"name": "gas", "tags": {}, "fields": {"ch4": 1.1}, "timestamp": SENT}]},
        ),
        ("influx", "", f"# note\r\ngas,point=T1 ch4=1.1 {SENT}000000\r\n"),
        ("influx", 'ignore = ["note"]', rf'a\ b,p=x\,y note="a \"b\", ch4=0",ch4=1.1 {SENT}000000'),
        ("influx", 'time_unit = "s"\nscale = 0.01', f"gas ch4=110i {SENT // 1000}"),
        (
            "json",
            PLATFORM,
            {"data": [{"name": "ch4", "value": "1.1", "time": LOCAL, "state": "0"}]},
        ),
        ("json", 'time_path = "at.t"\ntime_unit = "s"', {"at": {"t": SENT / 1000}, "ch4": 1.1}),
        (
            "json",
            'records_path = "points.*"\nvalue_path = "v[1]"\ntime_path = "$.t"\ntime_unit = "us"',
            {"t": str(SENT * 1000), "points": {"ch4": {"v": [0, 1.1]}}},
        ),
        (
            "json",
            'time_path = \'["a.b"]\'\ntime_format = "%Y-%m-%d %H:%M:%S"\ntimezone = "UTC+8"',
            {"a.b": LOCAL, "ch4": 1.1},
        ),
    ],
)
def test_each_shape_gives_the_same_reading(mine, format, more, payload):
    pit = mine(source(format, more=more), GAS)
    assert pit.send("gw/x", payload) == ["raised T1.high alarm"]
    assert (pit.readings, pit.times, pit.rejected) == ([("T1", 1.1, "good")], [SENT], {})


def test_a_value_alone_is_named_by_its_topic_or_series(mine):
    pit = mine(source("json"), source("influx", "lines", id="lines"), sensor(), sensor("T2"))
    pit.send("gw/T1", "0.5")
    pit.send("gw/T1/battery", "0.9")
    pit.send("lines", "ch4,point=T2 value=0.6")
    assert pit.readings == [("T1", 0.5, "good"), ("T2", 0.6, "good")]


def test_unstamped_readings_of_a_message_share_one_time(mine):
    pit = mine(source(), sensor(), sensor("T2"))
    pit.send("gw/x", {"T1": 0.1, "T2": 0.2})
    assert pit.times == [START, START]


@pytest.mark.parametrize(
    ("format", "payload", "quality"),
    [
        ("neuron", NEURON | {"values": {"ch4": 0}, "errors": {"ch4": 2014}}, "fault"),
        ("neuron", NEURON | {"tags": [{"name": "ch4", "error": 2014}]}, "fault"),
        ("kepware", {"values": [{"id": "ch4", "v": 0, "q": False, "t": SENT}]}, "fault"),
        ("kepware", {"values": [{"id": "ch4", "v": 0, "q": 64, "t": SENT}]}, "uncertain"),
        ("kepware", {"values": [{"id": "ch4", "v": 0, "t": SENT}]}, "uncertain"),
        ("thingsboard", {"ch4": -999999}, "fault"),
        ("thingsboard", {"ch4": False}, "invalid"),
        ("thingsboard", '{"ch4": NaN}', "invalid"),
        ("thingsboard", {"time": 5, "values": {"ch4": 0}}, "bad_time"),
        ("thingsboard", {"ts": SENT // 1000, "values": {"ch4": 0}}, "off_clock"),
        ("influx", "gas ch4=f", "invalid"),
    ],
)
def test_the_senders_doubts_become_the_quality(mine, format, payload, quality):
    pit = mine(source(format), GAS)
    assert "raised T1." in pit.send("gw/x", payload)[0]
    assert [reading[2] for reading in pit.readings] == [quality]


@pytest.mark.parametrize(
    ("meanings", "state", "quality"),
    [
        ('status_codes = { 5 = "over_range", 0x90 = "fault" }', "144", "fault"),
        ('status_codes = { 5 = "over_range" }', 5.0, "over_range"),
        ('status_codes = { 5 = "over_range" }', 6, "uncertain"),
        ('status_codes = { 5 = "over_range" }', None, "uncertain"),
        ('status_codes = { "" = "good" }', None, "good"),
        ('status_codes = { 192 = "good" }', 0, "uncertain"),
        ('status_codes = { true = "good" }', True, "good"),
        ('status_bits = { 0 = "good", 2 = "calibrating" }', 5, "calibration"),
        ('status_bits = { 0 = "good", 2 = "calibrating" }', 3, "uncertain"),
        ("", "调校", "calibration"),
    ],
)
def test_status_codes(mine, meanings, state, quality):
    pit = mine(source("json", more=PLATFORM + meanings), GAS)
    pit.send("gw/x", {"data": [{"name": "ch4", "value": 0.1, "time": LOCAL, "state": state}]})
    assert pit.readings == [("T1", 0.1, quality)]


@pytest.mark.parametrize("scale", ["", "scale = 0.5"])
def test_over_range_wins_over_a_sentinel(mine, scale):
    more = f'{PLATFORM}status_codes = {{ 5 = "over_range" }}\nencoding = "gbk"\n{scale}'
    pit = mine(source("json", more=more), sensor(more='tag = "甲烷"'))
    record = {"name": "甲烷", "value": "-999999", "time": LOCAL, "state": "5"}
    payload = json.dumps({"data": [record]}, ensure_ascii=False).encode("gbk")
    assert "raised T1.high critical" in pit.send("gw/x", payload)


@pytest.mark.parametrize(("path", "field"), [("status", "status"), ("{tag}_s", "ch4_s")])
def test_a_status_beside_the_value(mine, path, field):
    more = f'status_path = "{path}"\nstatus_codes = {{ 2 = "calibrating" }}'
    pit = mine(source("influx", more=more), GAS)
    pit.send("gw/x", f"gas ch4=0.4,{field}=0i")
    pit.send("gw/x", f"gas {field}=2i,ch4=0.5")
    assert pit.readings == [("T1", 0.4, "good"), ("T1", 0.5, "calibration")]
    assert pit.rejected == {}


def test_a_status_needs_no_value_to_say_over_range(mine):
    more = 'status_path = "{tag}_s"\nstatus_codes = { 5 = "over_range" }'
    pit = mine(source("influx", more=more), GAS)
    assert pit.send("gw/x", "gas ch4_s=0i") == []
    assert "raised T1.high critical" in pit.send("gw/x", "gas ch4_s=5i")


def test_a_current_loop_scales_without_noise(mine):
    loop = 'tag = "ch4"\nscale = 0.25\noffset = -1\nrange = [0, 4]\nsentinels = [0]'
    pit = mine(source(), sensor(more=loop))
    for milliamps in (5.68, 4.0001, 4, 8, 0, 2, 22):
        pit.send("gw/x", {"ch4": milliamps})
    assert [reading[1:] for reading in pit.readings] == [
        (0.42, "good"),
        (0.000025, "good"),
        (0, "good"),
        (1, "good"),
        (0, "fault"),
        (-0.5, "out_of_range"),
        (4.5, "over_range"),
    ]


def test_one_bad_line_hides_no_other_and_is_not_half_read(mine):
    pit = mine(source("influx"), GAS)
    assert pit.send("gw/x", f"gas ch4=0,5 {SENT}000000\ngas ch4=1.1") == ["raised T1.high alarm"]
    assert (pit.readings, pit.rejected) == ([("T1", 1.1, "good")], {"partly unreadable": 1})


def test_time_runs_on_through_the_hour_that_daylight_saving_repeats():
    read = CalendarReader("iso", ZoneInfo("Europe/Warsaw"))
    times = [read(f"2026-10-25 {clock}") for clock in ("01:59", "02:00", "02:20", "02:40", "02:59")]
    times += [read(f"2026-10-25 {clock}") for clock in ("02:00", "02:20", "02:40", "03:00")]
    assert times == sorted(times)
    assert times[-1] - times[0] == 121 * 60_000
