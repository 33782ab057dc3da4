import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers.journal import START
from pitwatch.history.codec import DamagedBlockError, pack_readings, unpack_readings
from pitwatch.history.columns import DAY_MS, Readings
from pitwatch.history.reader import History, Series
from pitwatch.history.writer import add_readings
from pitwatch.inputs.readings import CALIBRATION, FAULT, LATE

ANY_BITS = st.integers(-(2**63), 2**63 - 1)
VALUES = st.floats() | st.integers(-999, 999).map(lambda number: number / 100)
VALUE_BITS = ANY_BITS | VALUES.map(lambda value: int(np.float64(value).view(np.int64)))


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.tuples(ANY_BITS, VALUE_BITS, st.integers(0, 2**32 - 1)), min_size=1))
def test_packing_keeps_every_bit(rows):
    ts, bits, quality = np.array(rows, np.int64).T.copy()
    readings = Readings(ts, bits.view(np.float64), quality)
    again = unpack_readings(pack_readings(readings))
    assert [column.tobytes() for column in again] == [column.tobytes() for column in readings]


def test_a_damaged_block_never_gives_wrong_readings():
    block = pack_readings(Readings(np.arange(50) ** 2, np.arange(50) % 7 / 10, np.zeros(50, int)))
    for place in range(len(block)):
        with pytest.raises(DamagedBlockError):
            unpack_readings(block[:place] + bytes([block[place] ^ 4]) + block[place + 1 :])


def test_overviews_agree_with_the_readings(store):
    random = np.random.default_rng(1)
    ts = START + np.concatenate((np.arange(40_000) * 997, DAY_MS + np.arange(900) * 30_000))
    values = random.normal(1, 0.3, len(ts)).round(2)
    quality = random.choice([0, FAULT, CALIBRATION], len(ts), p=[0.98, 0.01, 0.01])
    add_readings(store.folder, [{("T1", "%"): (ts[:-200], values[:-200], quality[:-200])}])
    store.write(zip(ts[-200:], values[-200:], quality[-200:], strict=True))
    for _ in range(30):
        start, end = sorted(START + random.integers(0, random.choice([1e5, 1e7, 1.2e8]), 2))
        found = store.ask("overview", "T1", int(start), int(end), int(random.integers(1, 30)))
        for index, count in enumerate(found.count):
            inside = (ts >= found.edges[index]) & (ts < found.edges[index + 1])
            assert found.flags[index] == np.bitwise_or.reduce(quality[inside])
            own = values[inside & (quality == 0)]
            assert count == len(own)
            if count:
                assert (found.min[index], found.max[index]) == (own.min(), own.max())
                assert found.max_ts[index] == ts[inside & (quality == 0)][own.argmax()]
                assert found.mean[index] == pytest.approx(own.mean())
            else:
                assert np.isnan(found.max[index])


def test_an_open_reader_follows_the_agent_and_compaction(store):
    with History(store.folder) as history:
        assert history.latest() == {}
        store.write([(START + 900 * DAY_MS, 9.0, 0)])
        for step in range(12):
            store.write([(START + step, step, 0), (START - 5, 7.0, LATE)])
            if step % 4 == 3:
                store.compact()
            assert history.latest() == {"T1": (START + step, step, 0)}
            assert history.readings("T1", START, START + 99).value.tolist() == [*range(step + 1)]


def test_readings_keep_the_unit_they_had(store):
    store.write([(START, 0.5, 0)])
    store.compact()
    store.write([(START + 1, 6000, 0)], unit="ppm")
    assert store.ask("as_received", ["T1"], 0, START + 9)[Series("T1", "%")].value == [0.5]
    assert store.ask("readings", "T1").value == pytest.approx([5000, 6000])


def test_events_are_found_before_and_after_indexing(store, monkeypatch):
    monkeypatch.setattr("pitwatch.history.retention.SPAN", 4)
    monkeypatch.setattr("pitwatch.history.events.SPAN", 3)
    for seq in range(1, 21):
        store.announce(seq, START + seq, f'Gas "{seq}"', "cleared" if seq % 2 else "raised")

    def seqs(*period, **wanted):
        return [event.seq for event in store.ask("events", *period, **wanted)]

    for _ in range(2):
        assert seqs(limit=None) == [*range(20, 0, -1)]
        assert seqs(START + 3, START + 7) == [6, 5, 4, 3]
        assert seqs(after_seq=5, before_seq=12, type="raised", alarm="T1.high") == [10, 8, 6]
        assert seqs(text='GAS "7"') == [7]
        assert seqs(text="瓦斯", limit=2) == [20, 19]
        assert seqs(text="message") == []
        store.compact()
