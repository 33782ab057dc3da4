"""The block codec, held against paho's own."""

import contextlib

import paho.mqtt.client as mqtt
from hypothesis import given, settings
from hypothesis import strategies as st

from pitwatch.mqtt import wire

seeded = settings(derandomize=True, deadline=None, max_examples=150)
topics = st.text("abc/采煤", min_size=1, max_size=60)
payloads = st.one_of(st.binary(max_size=200), st.integers(16000, 17000).map(bytes))


class Wiretap(mqtt.Client):
    """A paho client whose socket is two byte strings."""

    def __init__(self, mqtt5):
        protocol = mqtt.MQTTv5 if mqtt5 else mqtt.MQTTv311
        super().__init__(mqtt.CallbackAPIVersion.VERSION2, "t", protocol=protocol, manual_ack=True)
        self._sock, self.written, self.unread, self.messages = self, b"", b"", []
        self.on_message = lambda _, __, message: self.messages.append(message)

    def send(self, data):
        self.written += bytes(data)
        return len(data)

    def recv(self, size):
        data, self.unread = self.unread[:size], self.unread[size:]
        return data

    def close(self):
        pass

    def parse(self, stream):
        self.unread = stream
        while self.unread:
            self._packet_read()
        return self.messages


def split(framer, stream, size):
    messages, others = [], []
    for start in range(0, len(stream), size):
        data = stream[start : start + size]
        while True:
            found, other = framer.feed(data)
            messages, data = messages + found, b""
            if not other:
                break
            others.append(other)
    return messages, others


@seeded
@given(
    st.booleans(),
    st.lists(
        st.tuples(topics, payloads, st.integers(0, 1), st.booleans(), st.integers(0, 200)),
        max_size=8,
    ),
    st.integers(1, 5000),
)
def test_it_reads_what_paho_reads_however_the_stream_is_cut(mqtt5, publishes, size):
    sender = Wiretap(mqtt5)
    for topic, payload, qos, retain, note in publishes:
        properties = mqtt.Properties(mqtt.PacketTypes.PUBLISH)
        if note % 2:
            properties.UserProperty = ("note", "x" * note)
        sender.publish(topic, payload, qos, retain, properties if mqtt5 else None)
        sender.written += b"\xd0\x00"  # PINGRESP
    framer = wire.Framer(mqtt5)
    messages, others = split(framer, sender.written, size)
    expected = Wiretap(mqtt5).parse(sender.written)
    assert messages == [(m.topic.encode(), m.payload, m.retain) for m in expected]
    assert framer.packet_ids == [m.mid.to_bytes(2) for m in expected if m.qos]
    assert others == [b"\xd0\x00"] * len(publishes)


@seeded
@given(st.booleans(), topics, payloads, st.integers(0, 1), st.booleans())
def test_it_writes_what_paho_writes(mqtt5, topic, payload, qos, retain):
    paho = Wiretap(mqtt5)
    packet_id = paho.publish(topic, payload, qos, retain).mid * qos
    paho.ack(513, 1)
    packets = wire.encode_publish(topic.encode(), payload, packet_id, retain, mqtt5)
    assert packets + wire.encode_pubacks([b"\x02\x01"]) == paho.written


def test_puback_reason_codes():
    framer = wire.Framer(mqtt5=True)
    framer.feed(b"\x40\x02\x00\x10" + b"\x40\x03\x00\x11\x87" + b"\x40\x04\x01\x00\x10\x00")
    assert framer.pubacks == [(16, 0), (17, 0x87), (256, 0x10)]


def test_an_oversized_message_is_acknowledged_and_passed_over():
    framer = wire.Framer(mqtt5=True)
    sizes = [wire.MAX_PAYLOAD_BYTES + extra for extra in (9_000_000, 1, 0)]
    stream = b"".join(wire.encode_publish(b"t", bytes(size), 7, False, True) for size in sizes)
    messages, _ = split(framer, stream, 65536)
    assert [(len(payload), flags) for _, payload, flags in messages] == [
        (0, wire.OVERSIZED),
        (0, wire.OVERSIZED),
        (wire.MAX_PAYLOAD_BYTES, 0),
    ]
    assert len(framer.packet_ids) == 3


@seeded
@given(st.booleans(), st.binary(max_size=40))
def test_noise_is_at_worst_a_protocol_error(mqtt5, noise):
    with contextlib.suppress(wire.ProtocolError):
        messages, others = split(wire.Framer(mqtt5), b"\x32" + noise, 7)
        assert sum(len(topic) + len(payload) for topic, payload, _ in messages) <= len(noise)
        assert all(other in noise for other in others)
