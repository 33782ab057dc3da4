"""No input crashes the agent or reads as a safe value."""

import json
import struct

import msgspec
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from paho.mqtt.client import topic_matches_sub

from helpers.rig import START
from helpers.sites import sensor
from helpers.sources import TYPES, metric, source, sparkplug
from pitwatch.drafting.site_text import Header, checked
from pitwatch.drafting.survey import Survey
from pitwatch.drafting.survey_text import draft_from
from pitwatch.inputs.payloads.filters import overlap
from pitwatch.inputs.payloads.json_paths import PathDecoder, Paths
from pitwatch.inputs.payloads.line_protocol import decode_lines
from pitwatch.inputs.payloads.scaling import scaler
from pitwatch.inputs.payloads.sparkplug_metrics import Device, parse
from pitwatch.inputs.payloads.stamps import epoch_reader
from pitwatch.inputs.payloads.statuses import StatusMap

quick = settings(
    derandomize=True, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
PATHS = 'records_path = "data"\ntag_path = "id"\nvalue_path = "v"\nstatus_path = "q"'
SHAPES = {
    "thingsboard": ("", lambda v, t: {"LW1": [{"ts": t, "values": {"T1": v}}]}),
    "neuron": ("", lambda v, t: {"timestamp": t, "tags": [{"name": "T1", "value": v}]}),
    "kepware": ("", lambda v, t: {"values": [{"id": "T1", "v": v, "q": True, "t": t}]}),
    "telegraf": ('time_unit = "ms"', lambda v, t: {"fields": {"T1": v}, "timestamp": t}),
    "json": (
        PATHS + '\ntime_path = "$.t"\ntime_unit = "ms"',
        lambda v, t: {"t": t, "data": [{"id": "T1", "v": v, "q": 192}]},
    ),
}
EVERY_SOURCE = [
    *(source(name, "gw/+", more, name) for name, (more, _) in SHAPES.items()),
    source("json", "gw/+", 'time_path = "t"\ntime_format = "iso"\nscale = 2', "fields"),
    source("influx", "gw/+", 'status_path = "q"', "influx"),
    source("sparkplug", "spBv1.0/#", id="sparkplug"),
]
KEYS = "ts t timestamp values errors tags fields metrics name node group id v value q data T1"
words = st.sampled_from([*KEYS.split(), "", "\ud800", "a.b", "0001-01-01", "+", "\n"])
leaves = st.none() | st.booleans() | st.floats() | st.sampled_from([0, START, 10**400]) | words
documents = st.recursive(
    leaves, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=4)
)
not_numbers = st.sampled_from(
    [None, True, False, "", " ", "nan", "0,1", "0_1", "０", "0.1%", [], [0], {}, {"value": 0}]
) | st.sampled_from([float("nan"), float("-inf"), -(10**400), "-1e999"])
pieces = ["gas", "T1", "q", " ", ",", "=", "\\", '"', "\n", "0", "1i", "e9", str(START)]
lines = st.lists(st.sampled_from(pieces), max_size=14).map("".join)
metrics = st.builds(
    metric,
    st.sampled_from([None, "T1", "bdSeq"]),
    st.floats(width=32),
    st.sampled_from([None, 0, 2**64 - 1]),
    ts=st.sampled_from([0, START, 2**64 - 1]),
    datatype=st.integers(0, 40),
    is_null=st.booleans(),
)
kinds = ["NBIRTH/n", "DBIRTH/n/d", "NDATA/n", "DDATA/n/d", "NDEATH/n", "DDEATH/n/d", "NCMD/n", "x"]
births = st.builds(
    lambda seq, each: sparkplug(START, seq, *each), st.integers(0, 3), st.lists(metrics, max_size=3)
)
messages = st.one_of(
    st.tuples(st.just("gw/x"), documents.map(json.dumps).map(str.encode)),
    st.tuples(st.just("gw/x"), lines.map(str.encode) | st.binary(max_size=12)),
    st.tuples(st.sampled_from(kinds).map("spBv1.0/g/".__add__), births | st.binary(max_size=12)),
)


@settings(quick, max_examples=100)
@given(st.lists(messages, min_size=3, max_size=8))
def test_nothing_crashes_the_agent(mine, sent):
    pit = mine(*EVERY_SOURCE, sensor())
    for topic, payload in sent:
        pit.send(topic, payload)
    assert msgspec.json.decode(msgspec.json.encode(pit.receiver.status()))["messages"] == len(sent)


@quick
@given(st.lists(messages, min_size=3, max_size=8))
def test_whatever_is_heard_the_draft_is_valid(sent):
    header = Header("test", "UTC", "none", "en", {"url": "mqtt://127.0.0.1"}).text()
    survey = Survey(checked(header)[0].zone)
    for topic, payload in [*sent, ("mine/test/sensors/T9", b"1")]:
        survey.hear(topic, payload, False, START / 1000)
    assert checked(header + draft_from(survey, "test").text())[1] == []


@pytest.mark.parametrize("format", SHAPES)
@settings(quick, max_examples=25)
@given(not_numbers)
def test_what_is_no_number_or_no_time_clears_nothing(mine, format, junk):
    more, shape = SHAPES[format]
    pit = mine(source(format, more=more), sensor())
    assert pit.send("gw/x", shape(1.1, pit.now)) == ["raised T1.high alarm"]
    pit.send("gw/x", shape(junk, pit.now))
    pit.send("gw/x", shape(0.1, junk))
    assert all(quality != "good" for _, _, quality in pit.readings[1:])
    assert pit.rig.engine.board.is_active("T1.high")


@quick
@given(st.text(" ,=\\\"'tfeiuna-+_.", max_size=5))
def test_a_field_without_digits_clears_nothing(mine, junk):
    pit = mine(source("influx"), sensor())
    pit.send("gw/x", "gas T1=1.1")
    pit.send("gw/x", f"gas T1={junk} {pit.now}000000")
    assert pit.rig.engine.board.is_active("T1.high")


names = st.text('ab甲 ,="', min_size=1, max_size=5)


@quick
@given(names, names, names, st.floats(allow_nan=False), st.integers(0, 2**63))
def test_escaped_lines_come_back(key, point, field, value, stamp):
    def escaped(text):
        return "".join(f"\\{each}" if each in " ,=" else each for each in text)

    line = f"gas,{escaped(key)}={escaped(point)} {escaped(field)}={value!r} {stamp}"
    assert decode_lines(int, line.encode()) == [(f"gas/{key}={point}", field, stamp, value, 0)]


@settings(quick, max_examples=200)
@given(st.floats(width=32, allow_nan=False), st.integers(-99_999, 99_999), st.integers(0, 5))
def test_a_float32_keeps_its_value_and_loses_its_noise(single, digits, places):
    written = float(f"{digits}e-{places}")
    body = parse(sparkplug(1, 0, metric("a", single), metric("b", written)))
    first, second = Device("g/n").read(body, 0)
    assert struct.pack("f", first[3] + 0.0) == struct.pack("f", single + 0.0)
    assert second[3] == written


oddities = [{"is_null": True}, {"is_historical": True}, {"quality": 0}, {"name": "c"}, {"ts": 0}]
oddities += [{"alias": 9}, {"alias": None}, {"int_value": 1}, {"is_null": False}]
oddities += [{"name": "a"}, {"name": "b", "alias": 0}, {"name": "d", "int_value": 200}]
KINDS = [{}, {"double_value": 0.3}, {"int_value": 65_535}, {"long_value": 2**64 - 2}]
KINDS += [{"boolean_value": True}, {"string_value": "0.4"}]


@settings(quick, max_examples=300)
@given(
    st.lists(
        st.tuples(st.integers(0, 1), st.sampled_from(KINDS), st.sampled_from([{}] * 20 + oddities)),
        max_size=4,
    ),
    st.booleans(),
)
def test_reading_by_columns_agrees_with_reading_each_metric(rows, is_named):
    device = Device("g/n")
    born = metric("a", alias=0), metric("b", 0, 1, TYPES.Int16), metric("d", datatype=0)
    device.read_birth(parse(sparkplug(1, 0, *born)))
    made = []
    for number, (alias, kind, oddity) in enumerate(rows):
        known = {"name": "ab"[alias]} if is_named else {"alias": alias}
        made.append(metric(**known | {"value": 0.1 * number, "ts": 7 + number} | kind | oddity))
    payload = sparkplug(5, 1, *made * 16)
    columns = device.read_columns(parse(payload), payload)
    is_odd = any(oddity for *_, oddity in rows)
    assert columns == device.read(parse(payload), 0) or (columns is None and is_odd)


FIELDS = st.sampled_from([0, 1, 1.0, True, None, "0", "x", 0.42, [], 10**30])


@settings(quick, max_examples=200)
@given(
    st.lists(
        st.fixed_dictionaries({"p": st.just("T1") | FIELDS}, optional=dict.fromkeys("vts", FIELDS)),
        max_size=3,
    )
)
def test_flat_records_read_as_any_others(records):
    def read(path):
        paths = Paths(
            records="data", tag=path("p"), value=path("v"), time=path("t"), status=path("s")
        )
        decode = PathDecoder(paths, epoch_reader("ms"), StatusMap({"1": "fault"}, {}, "s"))
        return decode(json.dumps({"data": records}).encode())

    assert read(str) == read(lambda key: f'["{key}"]')


@settings(quick, max_examples=200)
@given(*[st.decimals(-1000, 1000, places=places) for places in (3, 4, 2)])
def test_scaling_gives_the_decimal_answer(raw, scale, offset):
    assert scaler(float(scale), float(offset))(float(raw)) == float(raw * scale + offset)


@quick
@given(
    st.sampled_from([(TYPES.Int8, 8), (TYPES.Int16, 16), (TYPES.Int32, 32), (TYPES.Int64, 64)]),
    st.data(),
)
def test_signed_integers_come_back(kind, data):
    type, bits = kind
    value = data.draw(st.integers(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1))
    assert (
        Device("g/n").read(parse(sparkplug(1, 0, metric("a", value, type=type))), 0)[0][3] == value
    )


@settings(quick, max_examples=200)
@given(
    st.lists(st.sampled_from(["a", "+", "", "$b"]), min_size=1, max_size=3),
    st.booleans(),
    st.lists(st.sampled_from(["a", "", "$b"]), min_size=1, max_size=3).map("/".join),
)
def test_filters_match_as_pahos_do(levels, is_open, topic):
    topic_filter = "/".join(levels + ["#"] * is_open)
    assert overlap(topic_filter, topic) == topic_matches_sub(topic_filter, topic)
