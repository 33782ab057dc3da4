import json
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from helpers.live import free_port, now_ms, pitwatch, until
from helpers.rig import START
from helpers.sites import sensor
from helpers.sources import metric, session, source, sparkplug
from pitwatch.drafting.survey import Survey
from pitwatch.drafting.survey_text import draft_from
from pitwatch.site.load import load_site

LOCAL = datetime.fromtimestamp(START / 1000, ZoneInfo("Asia/Shanghai")).strftime("%F %T")
VALUES = {"ts": START, "values": {"ch4": 0.1, "mode": "auto"}}
PLATFORM = {"csDataTime": LOCAL, "ssTransducerState": "0", "ssAnalogUnit": "%CH4"}
TRAFFIC = [
    ("v1/gateway/telemetry", {"LW1": [VALUES], "LW2": [VALUES]}),
    ("/neuron/a", {"timestamp": START, "node": "p", "group": "g", "values": {"ReturnCO": 3}}),
    ("kep", {"values": [{"id": "Ch1.Dev1.CH4", "v": 0.2, "q": True, "t": START}]}),
    (
        "telegraf",
        {"name": "air", "tags": {"host": "h"}, "fields": {"o2": 20.9}, "timestamp": START},
    ),
    ("lines", f"temperature,point=W1 value=21 {START}000000"),
    ("platform", {"data": [PLATFORM | {"ssTransducerName": "甲烷", "ssAnalogValue": "0.3"}]}),
    ("plant/a", {"time": datetime.fromtimestamp(START / 1000, UTC).isoformat(), "temp_f": 70}),
    ("plant/b", {"time": datetime.fromtimestamp(START / 1000, UTC).isoformat(), "temp_f": 71}),
    ("bare/T7", "0.7"),
    ("mine/test/sensors/ch4", "0.4"),
    ("spBv1.0/g/NBIRTH/n", sparkplug(START, 0, session(1), metric("Gas/CH4", 0.5, 1))),
]


def encoded(payload):
    text = json.dumps(payload) if isinstance(payload, dict) else payload
    return text.encode() if isinstance(text, str) else text


def test_the_draft_reads_all_that_it_was_drafted_from(mine):
    survey = Survey(ZoneInfo("Asia/Shanghai"))
    for topic, payload in [*TRAFFIC, ("camera", b"\xff\xd8")]:
        survey.hear(topic, encoded(payload), False, START / 1000)
    assert survey.unread == {"neither JSON nor line protocol": 1}
    pit = mine(draft_from(survey, "test").text())
    for topic, payload in TRAFFIC:
        pit.send(topic, payload, then_wait=0)
    found = {
        id_: (value, quality, signal.quantity.label.en, signal.unit)
        for id_, value, quality in pit.readings
        for signal in [pit.rig.site.signals[id_]]
    }
    assert found == {
        "LW1.ch4": (0.1, "good", "methane", "%"),
        "LW2.ch4": (0.1, "good", "methane", "%"),
        "ReturnCO": (3, "good", "CO", "ppm"),
        "Ch1.Dev1.CH4": (0.2, "good", "methane", "%"),
        "o2": (20.9, "good", "O2", "%"),
        "temperature.W1": (21, "good", "temperature", "°C"),
        "甲烷": (0.3, "good", "methane", "%"),
        "a.temp_f": (70, "good", "temperature", "°F"),
        "b.temp_f": (71, "good", "temperature", "°F"),
        "T7": (0.7, "good", "value", ""),
        "ch4": (0.4, "good", "methane", "%"),
        "Gas.CH4": (0.5, "good", "methane", "%"),
    }


def play_edge_node(room):
    """Sends a birth whenever it is asked for one, and returns the list of requests."""
    asked = []

    def answer(client, _, message):
        asked.append(message)
        birth = sparkplug(now_ms(), 0, session(1), metric("CH4", 0.42, 7))
        client.publish("spBv1.0/g/NBIRTH/n", birth)

    room.client.message_callback_add("spBv1.0/g/NCMD/n", answer)
    room.client.subscribe("spBv1.0/g/NCMD/n")
    return asked


def test_discover_publishes_only_when_asked(broker, control_room, tmp_path):
    room = control_room(broker)
    asked = play_edge_node(room)
    room.client.publish("gw/a", '{"ch4": 0.1}', retain=True)
    data = sparkplug(now_ms(), 9, metric(alias=7))
    room.client.publish("spBv1.0/g/NDATA/n", data, qos=1, retain=True).wait_for_publish()
    quiet = pitwatch("discover", broker.url, "--seconds", 0.3)
    assert (quiet.returncode, asked) == (0, [])
    assert 'topic = "gw/a"' in quiet.stdout
    assert "add --rebirth" in quiet.stderr
    out = tmp_path / "draft.toml"
    pitwatch("discover", broker.url, "--seconds", 1.5, "--rebirth", "--out", out)
    assert len(asked) == 1
    assert sorted(each.tag or each.id for each in load_site(out).sensors) == ["ch4", "g/n/CH4"]


def test_a_list_says_what_each_tag_is(broker, control_room, tmp_path):
    room, sheet, out = control_room(broker), tmp_path / "list.csv", tmp_path / "draft.toml"
    values = {"LW1": [{"a1": 0.4, "co": 3, "spare": 0}], "LW2": [{"co": 4}]}
    room.client.publish("v1/gateway/telemetry", json.dumps(values), 1, True).wait_for_publish()
    sheet.write_text(
        "id,tag,device,type,unit,place\nT1,A1,,Methane,%,Face\nT2,A2,,Methane,%,Face\n"
        "C2,co,LW2,CO,ppm,Face\n"
    )
    words = "--sensors", sheet, "--regulation", "cn-2025", "--out", out, "--seconds", 0.3
    result = pitwatch("discover", broker.url, *words)
    assert 'but not heard: "A2"' in result.stderr
    assert 'left out: "LW1/co", "LW1/spare"' in result.stderr
    sensors = load_site(out).sensors
    assert [(each.id, each.tag, each.source) for each in sensors] == [
        ("T1", "a1", "thingsboard"),
        ("T2", "A2", None),
        ("C2", "LW2/co", "thingsboard"),
    ]
    assert all(each.is_statutory_gas for each in sensors)


def test_no_broker_is_one_message():
    result = pitwatch("discover", f"127.0.0.1:{free_port()}")
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "cannot connect" in result.stderr


def test_the_agent_reads_sources_through_a_broker(broker, control_room, gateway):
    room = control_room(broker)
    asked = play_edge_node(room)
    sources = (
        source("sparkplug", "spBv1.0/g/+/n/#", id="edge"),
        source(),
        source(topic="gw/a", id="a"),
    )
    gateway(broker, *sources, sensor(more='tag = "CH4"'), sensor("T2"))
    until(lambda: asked, "a rebirth request")
    room.client.publish("spBv1.0/g/NDATA/n", sparkplug(now_ms(), 1, metric(value=1.1, alias=7)))
    room.client.publish("gw/a", '{"T2": 1.6, "T3": 0}', qos=1)
    room.client.publish("spBv1.0/g/NDEATH/n", sparkplug(0, 0, session(1)), qos=1)
    assert room.await_event("raised", "T1.high")["value"] == 1.1
    assert room.await_event("raised", "T2.high")["level"] == "critical"
    assert "offline" in room.await_event("raised", "T1.fault")["message"]
    assert until(lambda: room.status.get("rejected")) == {"unknown tag": 1}


def test_a_devices_bad_status_is_no_tag():
    survey = Survey(ZoneInfo("Asia/Shanghai"))
    survey.hear("plant", encoded({"ch4": 0.4, "status": "fault"}), False, START / 1000)
    text = draft_from(survey, "test").text()
    assert 'status_path = "status"' in text and text.count("[[sensor]]") == 1
    assert [len(stream.tags) for stream in survey.streams.values()] == [1]
