import pytest

from helpers.sites import make_site, sensor
from helpers.sources import source
from pitwatch.errors import UserError
from pitwatch.mqtt.wire import OVERSIZED, RETAIN
from pitwatch.service import feed

GAS = sensor(more='tag = "ch4"')


def on(device, id="T1", more=""):
    return sensor(id, more=f'tag = "ch4"\ndevice = "{device}"\n{more}')


def of(source_id, id):
    return sensor(id, more=f'tag = "ch4"\nsource = "{source_id}"')


def test_one_tag_on_several_devices(mine):
    pit = mine(source(), on("LW1"), sensor("T2", more='tag = "lw2/CH4"'), sensor("ch4"))
    pit.send("gw/x", {"LW1": [{"ch4": 0.1}], "LW2": [{"ch4": 0.2}], "LW10": [{"ch4": 0.3}]})
    assert pit.readings == [("T1", 0.1, "good"), ("T2", 0.2, "good"), ("ch4", 0.3, "good")]


def test_the_topic_can_be_the_device_and_its_order_counts(mine):
    pit = mine(source("json"), on("1/unit/2"), on("2/unit/1", "T2"))
    pit.send("gw/2/unit/1", {"ch4": 0.2})
    assert pit.readings == [("T2", 0.2, "good")]


@pytest.mark.parametrize("between", ["nothing", "restart", "reload"])
def test_another_devices_clean_air_does_not_clear_the_alarm(mine, between):
    pit = mine(source(), GAS)
    assert pit.send("gw/x", {"LW1": [{"ch4": 1.1}]}) == ["raised T1.high alarm"]
    {"nothing": list, "restart": pit.restart, "reload": lambda: pit.reload(source(), GAS)}[
        between
    ]()
    assert pit.send("gw/x", {"LW2": [{"ch4": 0.1}]}) == ["raised T1.fault warning"]
    assert "gw/x/LW1/ch4, gw/x/LW2/ch4" in pit.rig.last.message
    for _ in range(15):
        assert pit.send("gw/x", {"LW2": [{"ch4": 0.1}]}, then_wait=50) == []
    assert pit.send("gw/x", {"LW2": [{"ch4": 1.6}]}) == ["escalated T1.high critical"]
    pit.reload(source(), on("LW1"))
    assert "cleared T1.high" in " ".join(pit.send("gw/x", {"LW1": [{"ch4": 0.1}]}))


def test_a_renamed_device_is_accepted_in_time(mine):
    pit = mine(source(), GAS)
    pit.send("gw/x", {"old": [{"ch4": 0.1}]})
    for _ in range(15):
        pit.send("gw/x", {"new": [{"ch4": 0.1}]}, then_wait=50)
    assert (pit.readings[1][2], pit.readings[-1][2]) == ("uncertain", "good")


def test_a_gateways_tag_cannot_clear_a_native_sensor_of_that_name(mine):
    pit = mine(source(), sensor())
    for value in (0.1, 1.1):
        pit.send("mine/test/sensors/T1", {"ts": pit.now, "value": value})
    assert pit.send("gw/x", {"T1": 0.1}) == ["raised T1.fault warning"]


def test_a_whole_address_settles_a_contest(mine):
    pit = mine(source("json"), on("gw/a"))
    pit.send("gw/a", {"ch4": 0.1})
    pit.send("gw/a/spare", {"ch4": 0.2})
    assert (pit.readings, pit.rejected) == ([("T1", 0.1, "good")], {"unknown tag": 1})


def test_sources_may_share_a_tag(mine):
    pit = mine(source(topic="a", id="a"), source(topic="b", id="b"), of("a", "T1"), of("b", "T2"))
    pit.send("b", {"ch4": 0.2})
    pit.send("mine/test/sensors/T1", "0.1")
    assert (pit.readings, pit.rejected) == ([("T2", 0.2, "good")], {"unknown sensor": 1})


def test_overlapping_filters_give_each_sensor_one_reading(mine):
    wide, narrow = source(id="wide"), source(topic="gw/gas", id="narrow")
    pit = mine(wide, narrow, of("wide", "T1"), sensor("T2"))
    for _ in ("wide", "narrow"):
        pit.send("gw/gas", {"ch4": 0.1, "T2": 0.2}, then_wait=0)
    assert sorted(pit.readings) == [("T1", 0.1, "good"), ("T2", 0.2, "good")]


@pytest.mark.parametrize("how", [{"flags": RETAIN}, {"queued": True}])
def test_an_old_message_raises_and_never_clears(mine, how):
    pit = mine(source(), GAS)
    assert pit.send("gw/x", {"ch4": 1.1}, **how) == ["raised T1.high alarm"]
    assert pit.send("gw/x", {"ch4": 0.1}, **how) == []


def test_a_tag_that_matches_nothing_is_not_missed_in_silence(mine):
    pit = mine(source(more='ignore = ["batt*"]'), sensor(more='tag = "ch_4"'))
    events = pit.send("gw/x", {"ch4": 1.1, "battery": 80}, then_wait=61)
    status = pit.receiver.status()
    assert events == ["raised T1.fault warning"]
    assert status["never_heard_examples"] == ["T1"]
    assert status["sources"]["plc"]["unknown_tag_examples"] == ["gw/x/ch4"]
    assert pit.rejected == {"unknown tag": 1}


@pytest.mark.parametrize(
    ("payload", "flags", "reason"),
    [
        (b"", OVERSIZED, "too large"),
        ("[" + "1," * 50_000 + "1]", 0, "too large"),
        ('{"a":' * 33 + "1" + "}" * 33, 0, "nested too deeply"),
        ("[" * 500_000, 0, "nested too deeply"),
        (b"\xff\x00", 0, "not JSON"),
    ],
    ids=range(5),
)
def test_limits(mine, payload, flags, reason):
    pit = mine(source("json"), GAS)
    pit.send("gw/x", payload, flags)
    assert pit.rejected == {reason: 1}
    assert pit.send("gw/x", {"ch4": 1.1}) == ["raised T1.high alarm"]


def test_a_flood_of_unknown_tags_crowds_out_no_sensor(mine, monkeypatch):
    monkeypatch.setattr(feed, "MAX_UNKNOWN_TAGS", 10)
    pit = mine(source(), GAS)
    flood = {f"x{number}": 0 for number in range(25)}
    assert pit.send("gw/x", flood | {"ch4": 1.1}) == ["raised T1.high alarm"]
    assert pit.rejected == {"unknown tag": 25, "too many unknown tags": 15}
    assert pit.receiver.status()["sources"]["plc"]["unknown_tags"] == 10


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ([source(topic="#")], "the agent's own topics"),
        ([source(topic="gw/#/x")], "no topic filter"),
        ([source("sparkplug", "spBv1.0/g/DDATA/#")], "all must be heard"),
        ([source("neuron", more='tag_path = "a"')], "does not take it"),
        ([source("json", more='time_path = "t"')], "never guessed"),
        ([source("json", more='tag_path = "a["\nvalue_path = "v"')], "no path"),
        ([source(more='time_format = "%H:%M"')], "a whole pattern"),
        ([source(more='time_format = "iso"\ntimezone = "Mars"')], "no time zone"),
        ([source(more='status_codes = { 1 = "fault" }')], "status_path: it is missing"),
        ([source(more="scale = 0")], "every reading the same"),
        ([source(more='encoding = "hex"')], "no encoding"),
        ([source(), source(topic="b")], "another source"),
        ([sensor("T2", more="scale = 2")], "only a"),
        ([source(), on("a", "T2"), on("A", "T3")], "already used"),
        ([source(), sensor("W", "[]", "temperature", "°C", "offset = -25")], "a dead loop"),
    ],
)
def test_mistakes(tmp_path, sections, message):
    with pytest.raises(UserError, match=message):
        make_site(tmp_path, *sections, sensor())


def test_a_source_that_nothing_reads_is_a_mistake(tmp_path):
    with pytest.raises(UserError, match="no sensor reads from it"):
        make_site(tmp_path, source(), source(topic="b", id="b"), of("b", "T1"))
