import json
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pitwatch.inputs import readings as q
from pitwatch.inputs.native import NOT_PLAIN, Undecodable, decode_any, decode_plain


@pytest.mark.parametrize(
    ("payload", "reading"),
    [
        (b"0.42", (None, 0.42, q.GOOD)),
        (b'{"value": 1}', (None, 1.0, q.GOOD)),
        (b'{"ts": 5.0, "value": 1, "battery": 80}', (5, 1.0, q.GOOD)),
        (b'{"ts": 5, "value": "1.6"}', (5, 1.6, q.UNCERTAIN)),
        (b'{"ts": 5, "value": 1, "status": "Calibrating"}', (5, 1.0, q.CALIBRATION)),
        (b'{"ts": 5, "value": 1, "status": "over-range"}', (5, 1.0, q.OVER_RANGE)),
        (b'{"ts": 5, "value": 1, "quality": "bad"}', (5, 1.0, q.FAULT)),
        (b'{"ts": 5, "value": 1, "status": 7}', (5, 1.0, q.UNCERTAIN)),
        (b'{"ts": 5, "value": 1, "history": true}', (5, 1.0, q.HISTORY)),
        (b'{"ts": true, "value": 1}', (None, 1.0, q.BAD_TIME)),
        (b'{"timestamp": 5, "value": 1}', (None, 1.0, q.BAD_TIME)),
    ],
)
def test_readings(payload, reading):
    assert decode_any(payload) == [reading]


@pytest.mark.parametrize("value", ["NaN", "null", "true", "1e999", '"nan"', "[0.1]", "{}"])
def test_what_is_no_number_never_becomes_one(value):
    payload = f'[{{"ts": 5, "value": {value}}}, {{"ts": 6, "value": 1.6}}]'.encode()
    with pytest.raises(NOT_PLAIN):
        decode_plain(payload)
    bad, good = decode_any(payload)
    assert not math.isfinite(bad[1])
    assert good == (6, 1.6, q.GOOD)


keys = st.sampled_from(["ts", "value", "status", "history", "x"])
leaves = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5)
documents = st.recursive(leaves, lambda inner: st.lists(inner) | st.dictionaries(keys, inner))


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.binary(max_size=20) | documents.map(lambda body: json.dumps(body).encode()))
def test_any_payload_gives_journallable_readings_or_a_refusal(payload):
    try:
        readings = decode_any(payload)
    except Undecodable:
        return
    for ts, value, status in readings:
        assert len(q.RECORD.pack(0, ts or 0, value, status, status)) == q.RECORD.size
