import gzip

import pytest

from helpers.sites import sensor
from helpers.sources import TYPES, Payload, metric, session, source, sparkplug, tahu
from pitwatch.inputs.payloads.sparkplug_metrics import Device, parse
from pitwatch.mqtt.wire import RETAIN

GAS = sensor(more='tag = "CH4"')
FAULT, RAISED = ["raised T1.fault warning"], ["raised T1.high alarm"]


def host(more=""):
    return source("sparkplug", "spBv1.0/#", more)


class EdgeNode:
    def __init__(self, pit, name="n1"):
        self.pit, self.name, self.seq = pit, name, 0

    def send(self, kind, *metrics, **how):
        topic = f"spBv1.0/g/{kind}/{self.name}" + ("/d" if kind[0] == "D" else "")
        payload = sparkplug(self.pit.now, self.seq % 256, *metrics)
        self.seq += kind != "NDEATH"
        return self.pit.send(topic, payload, **how)

    def birth(self, value=0.1, number=1, alias=7):
        self.seq = 0
        events = self.send("NBIRTH", session(number), then_wait=0)
        return events + self.send("DBIRTH", metric("CH4", value, alias, ts=1000))

    def data(self, value, **how):
        return self.send("DDATA", metric(value=value, alias=7), **how)


@pytest.fixture
def node(mine):
    def make(*sections):
        return EdgeNode(mine(*(sections or (host(), GAS))))

    return make


def has_cleared(events):
    return any(event.startswith("cleared T1.high") for event in events)


def test_known_bytes():
    body = parse(bytes.fromhex("0880d095ffbc31120e0a0343483410012009650000003f1800"))
    assert Device("g/n").read_birth(body) == [("g/n", "CH4", 1_700_000_000_000, 0.5, 0)]


def test_aliases_carry_values_as_they_were_written(node):
    edge = node()
    assert edge.birth(0.42) + edge.data(1.1) == RAISED
    assert edge.pit.readings == [("T1", 0.42, "good"), ("T1", 1.1, "good")]
    assert (edge.pit.rejected, edge.pit.wire.sent) == ({}, [])


@pytest.mark.parametrize(
    ("type", "fields", "value"),
    [
        (TYPES.Int8, {"int_value": 169}, -87),
        (TYPES.Int16, {"int_value": 65449}, -87),
        (TYPES.Int16, {"int_value": 4294967209}, -87),
        (TYPES.Int32, {"long_value": 2**64 - 87}, -87),
        (TYPES.Int64, {"long_value": 2**64 - 87}, -87),
        (TYPES.UInt16, {"int_value": 65449}, 65449),
        (TYPES.UInt32, {"long_value": 4294967209}, 4294967209),
    ],
)
def test_integers_take_their_type_from_the_birth(type, fields, value):
    device = Device("g/n")
    device.read_birth(parse(sparkplug(1, 0, metric("t", 0, 0, type))))
    [sample] = device.read(parse(sparkplug(2, 1, metric(alias=0, **fields))), 0)
    assert sample[3] == value


@pytest.mark.parametrize(
    ("fields", "quality"),
    [
        ({"is_null": True}, "invalid"),
        ({"is_historical": True}, "history"),
        ({"quality": 0}, "fault"),
        ({"quality": 500}, "uncertain"),
        ({"boolean_value": False}, "invalid"),
    ],
)
def test_flags_clear_nothing(node, fields, quality):
    edge = node()
    edge.birth(1.1)
    assert not has_cleared(edge.send("DDATA", metric(alias=7, **fields)))
    assert edge.pit.readings[-1][2] == quality
    assert has_cleared(edge.send("DDATA", metric(alias=7, value=0.1, quality=192)))


def test_templates_and_compression(node):
    edge = node(host(), sensor(more='tag = "Head 1/CH4"'))
    body = Payload(timestamp=edge.pit.now, seq=0)
    tahu.initTemplateMetric(body, "Head 1", 3, "GasHead").metrics.append(metric("CH4", 1.1))
    packed = Payload(uuid="SPBV1.0_COMPRESSED", body=gzip.compress(body.SerializeToString()))
    assert edge.pit.send("spBv1.0/g/NBIRTH/n1", packed.SerializeToString()) == RAISED
    edge.seq = 1
    assert edge.send("NDATA", metric(alias=3, is_null=True)) == FAULT
    packed.body = gzip.compress(bytes(2 << 20))
    edge.pit.send("spBv1.0/g/NDATA/n1", packed.SerializeToString())
    assert edge.pit.rejected == {"too large": 1}


def test_joining_mid_session_guesses_nothing_and_asks_politely(node):
    edge = node()
    for _ in range(30):
        edge.data(1.1)
    assert (edge.pit.readings, edge.pit.rejected) == ([], {"unknown alias": 30})
    assert [topic for topic, _ in edge.pit.wire.sent] == ["spBv1.0/g/NCMD/n1"] * 3
    [request] = Payload.FromString(edge.pit.wire.sent[0][1]).metrics
    assert (request.name, request.datatype, request.boolean_value) == (
        "Node Control/Rebirth",
        TYPES.Boolean,
        True,
    )
    assert edge.send("DDATA", metric("CH4", 1.1)) == RAISED


def test_rebirth_can_be_forbidden(node):
    edge = node(host("rebirth = false"), GAS)
    edge.data(1.1, then_wait=10)
    assert edge.pit.wire.sent == []


def test_aliases_belong_to_one_node_and_one_session(node):
    first = node(host(), sensor(more='tag = "n1/CH4"'), sensor("T2", more='tag = "n2/CH4"'))
    second = EdgeNode(first.pit, "n2")
    first.birth(alias=7), second.birth(alias=7), first.birth(alias=8, number=2)
    assert first.data(1.1) + second.data(1.1) == ["raised T2.high alarm"]


def test_255_to_0_is_no_gap_nor_is_a_swap(node):
    edge = node()
    edge.birth()
    for _ in range(260):
        edge.data(0.2, then_wait=0)
    for edge.seq in (7, 6, 8):
        edge.data(0.3, then_wait=0)
    assert (edge.pit.wait(120), edge.pit.wire.sent) == ([], [])


def test_a_gap_asks_for_a_birth_and_then_is_unknown(node):
    edge = node()
    edge.birth(1.1)
    edge.seq += 1
    assert (edge.data(0.1), edge.pit.wire.sent) == ([], [])
    assert edge.data(1.6) == ["escalated T1.high critical"]
    assert len(edge.pit.wire.sent) == 1
    assert edge.pit.wait(4) == FAULT
    assert not has_cleared(edge.data(0.1))
    assert has_cleared(edge.birth(0.1))


def test_a_message_that_cannot_be_read_is_a_gap(node):
    edge = node()
    edge.birth()
    assert edge.pit.send("spBv1.0/g/DDATA/n1/d", b"\xff", then_wait=6) == FAULT


def test_steady_is_not_stale_until_the_node_stops_answering(node):
    edge = node()
    edge.birth()
    assert (edge.pit.wait(595), len(edge.pit.readings), edge.pit.wire.sent) == ([], 1, [])
    assert edge.pit.wait(10) == FAULT
    assert edge.pit.wire.sent


def test_steady_is_stale_where_nodes_report_at_a_rate(node):
    edge = node(host("report_by_exception = false"), GAS)
    assert edge.birth() + edge.pit.wait(61) == FAULT


def test_an_off_delay_ends_only_with_a_reading(node):
    limits = '[{ level = "alarm", at_or_above = 1, off_delay_s = 10 }]'
    edge = node(host(), sensor(limits=limits, more='tag = "CH4"'))
    edge.birth(1.1)
    assert edge.data(0.1, then_wait=62) == []
    assert edge.pit.wire.sent
    assert has_cleared(edge.birth(0.1))


def test_only_its_own_sessions_death_counts(node):
    edge = node()
    edge.birth(1.1, number=2)
    assert edge.send("NDEATH", session(1), then_wait=90) == []
    assert edge.send("NDEATH", session(2), then_wait=0) == FAULT
    assert not has_cleared(edge.data(0.1))
    assert edge.pit.rig.state() == "unacknowledged"


def test_a_devices_death_spares_the_nodes_own_metrics(node):
    edge = node(host(), GAS, sensor("T2"))
    edge.send("NBIRTH", session(1), metric("T2", 0.1))
    edge.send("DBIRTH", metric("CH4", 0.1))
    assert edge.send("DDEATH", then_wait=90) == FAULT


def test_after_a_reconnect_nothing_is_known_until_a_birth(node):
    edge = node()
    edge.birth(1.1)
    assert edge.pit.reconnect() == FAULT
    assert len(edge.pit.wire.sent) == 1
    assert edge.data(0.1) == []
    assert has_cleared(edge.birth(0.1))


@pytest.mark.parametrize("how", [{"flags": RETAIN}, {"queued": True}])
def test_an_old_birth_raises_and_vouches_for_nothing(node, how):
    edge = node()
    assert edge.send("NBIRTH", metric("CH4", 1.1, 7), **how) == RAISED
    assert edge.send("NDATA", metric(value=0.1, alias=7), then_wait=61) == FAULT


def test_a_restart_calls_the_nodes_that_it_knew(node):
    edge = node()
    edge.birth()
    edge.pit.restart()
    assert [topic for topic, _ in edge.pit.wire.sent] == ["spBv1.0/g/NCMD/n1"]


def test_a_reload_keeps_the_session_and_asks_only_for_new_sensors(node):
    edge = node()
    edge.birth()
    edge.pit.reload(host(), GAS)
    assert (edge.pit.wait(90), edge.data(1.1), edge.pit.wire.sent) == ([], RAISED, [])
    edge.pit.reload(host(), GAS, sensor("T2"))
    assert edge.pit.wire.sent
    assert edge.pit.wait(61) == ["raised T2.fault warning"]


def test_a_steady_input_still_counts_in_what_is_derived_from_it(node):
    legs = [sensor(id, "[]", "leg_pressure", "MPa") for id in "AB"]
    limits = '[{ level = "alarm", at_or_above = 9000 }]'
    support = f'[[support]]\nid = "S"\nlegs = ["A", "B"]\nbore_mm = 400\nlimits = {limits}\n'
    edge = node(host(), *legs, support)
    assert edge.send("NBIRTH", metric("A", 30), metric("B", 30), then_wait=200) == []
    assert [event.split()[0] for event in edge.send("NDATA", metric("A", 45))] == ["raised"]
    assert [event.split()[0] for event in edge.send("NDATA", metric("A", 30))] == ["cleared"]


def test_a_tightened_limit_meets_a_steady_value_and_a_loosened_one_clears_nothing(node):
    edge = node()
    edge.birth(0.9), edge.pit.wait(200)
    for limit, is_new in ((0.8, True), (0.8, False), (2, False)):
        told, limits = len(edge.pit.rig.events), f'[{{ level = "alarm", at_or_above = {limit} }}]'
        edge.pit.reload(host(), sensor(limits=limits, more='tag = "CH4"'))
        found = [event.type for event in edge.pit.rig.events[told:] if event.kind == "limit"]
        assert found == ["raised"] * is_new


@pytest.mark.parametrize("steady_s", [30, 200])
def test_a_steady_input_still_counts_after_a_reload(node, steady_s):
    legs = [sensor(id, "[]", "leg_pressure", "MPa") for id in "AB"]
    limits = '[{ level = "alarm", at_or_above = 9000 }]'
    support = f'[[support]]\nid = "S"\nlegs = ["A", "B"]\nbore_mm = 400\nlimits = {limits}\n'
    edge = node(host(), *legs, support)
    edge.send("NBIRTH", metric("A", 30), metric("B", 30), then_wait=steady_s)
    edge.pit.reload(host(), *legs, support)
    assert edge.pit.wait(100) + edge.send("NDATA", metric("A", 45)) == ["raised S.high alarm"]


@pytest.mark.parametrize(
    ("unit", "more", "quality"),
    [
        ("ppm", "", "uncertain"),
        ("%CH4", "", "good"),
        ("parts", "", "good"),
        ("ppm", "scale = 1e-4", "good"),
    ],
)
def test_a_birth_that_states_another_unit_is_a_fault(node, unit, more, quality):
    sections = host(), sensor(more=f'tag = "CH4"\n{more}')
    edge, declared = node(*sections), metric("CH4", 0.1, 7)
    declared.properties.keys.append("engUnit")
    declared.properties.values.add(type=TYPES.String, string_value=unit)
    events = edge.send("NBIRTH", session(1)) + edge.send("DBIRTH", declared)
    edge.pit.reload(*sections)
    assert events + edge.data(0.2) == (FAULT if quality == "uncertain" else [])
    assert [reading[2] for reading in edge.pit.readings] == [quality] * 2
    edge.birth()
    assert edge.pit.readings[-1][2] == "good"


def test_a_station_gets_whole_samples_from_a_node_that_sends_changes(node):
    edge = node(host(), '[[station]]\nid = "G"\nsample_every_s = 20\ntag = "{gas}"')
    gases = {"o2": 17.5, "co2": 1.2, "ch4": 1.8, "co": 20}
    edge.send("NBIRTH", session(1), *(metric(*gas) for gas in gases.items()), then_wait=100)
    assert edge.send("NDATA", metric("co", 400), then_wait=6) == ["raised G.stage.high alarm"]
