import random

from pitwatch.mqtt.gaps import GRACE_S, Gaps


class Subscriber:
    def __init__(self, joined_at=100):
        self.gaps, self.now = Gaps(), 0.0
        self.gaps.note_heartbeat(joined_at)

    def hear(self, *seqs, skipped=None):
        return [self.gaps.note_event(seq, seq == skipped, self.now) for seq in seqs]

    def wait(self, seconds=3 * GRACE_S):
        for _ in range(round(seconds * 4)):
            self.now += 0.25
            self.gaps.review(self.now)
        return self.gaps.missed


def test_a_gap_between_events_or_behind_the_heartbeat_is_missed_after_a_while():
    room = Subscriber()
    room.hear(101, 104)
    room.gaps.note_heartbeat(106)
    assert room.wait(1) == []
    assert room.wait() == [(102, 103), (105, 106)]
    room.hear(102, 103)
    assert room.gaps.missed == [(105, 106)]
    room.gaps.forget()
    assert room.wait() == []


def test_a_steady_flow_of_events_does_not_hide_a_gap():
    room = Subscriber()
    for seq in range(102, 130):
        room.gaps.note_heartbeat(seq)
        room.wait(0.5)
        room.hear(seq)
    assert room.gaps.missed == [(101, 101)]


def test_a_long_backlog_is_not_missed_while_it_is_being_replayed():
    room = Subscriber()
    room.gaps.note_heartbeat(160)
    for seq in range(60, 161):
        assert room.hear(seq, seq) == [True, False]
        assert room.wait(1) == []


def test_numbers_that_the_agent_says_it_skipped_are_not_missed():
    for heartbeat in (None, 4_999_999, 5_000_001):
        room = Subscriber()
        room.gaps.note_heartbeat(102)
        if heartbeat:
            room.gaps.note_heartbeat(heartbeat)
        room.hear(5_000_000, 5_000_001, 5_000_001, skipped=5_000_001)
        assert room.wait() == [(101, 102)]


def test_a_skip_whose_notice_was_missed_has_no_size():
    room = Subscriber()
    room.hear(5_000_002)
    assert [gap.size for gap in room.wait()] == [None]


def test_a_retained_heartbeat_neither_starts_nor_restarts_the_count():
    room = Subscriber()
    room.gaps = Gaps()
    room.gaps.note_heartbeat(90, retained=True)
    room.gaps.note_heartbeat(100)
    room.hear(101)
    room.gaps.note_heartbeat(95, retained=True)  # from a broker that has restarted
    room.hear(102)
    assert room.wait() == []


def test_a_replaced_gateway_starts_the_count_afresh():
    room = Subscriber()
    room.gaps.note_heartbeat(7)
    assert room.hear(8, 10) == [True, True]
    assert room.wait() == [(9, 9)]


def test_exactly_the_lost_events_are_missed():
    chance = random.Random(1)
    for _ in range(200):
        room, lost, new = Subscriber(), [], []
        for seq in range(101, 140):
            if chance.random() < 0.3:
                room.gaps.note_heartbeat(seq)
            if chance.random() < 0.15:
                lost.append(seq)
                continue
            resent = range(max(seq - chance.choice((0, 0, 4)), 101), seq)
            heard = [s for s in (*resent, seq) if s not in lost]
            new += [s for s, is_new in zip(heard, room.hear(*heard), strict=True) if is_new]
            room.wait(chance.choice((0, 0, 0.5, 5)))
        room.gaps.note_heartbeat(139)
        assert [seq for first, last in room.wait() for seq in range(first, last + 1)] == lost
        assert sorted(new + lost) == list(range(101, 140))
