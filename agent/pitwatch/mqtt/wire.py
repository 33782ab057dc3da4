"""PUBLISH and PUBACK packets, which are nearly all the traffic, a block at a time.

paho handles them one by one, at twenty times the cost. Every other packet is left to it, and the
tests hold this module against paho's own coding.
"""

from dataclasses import dataclass, field

MAX_PAYLOAD_BYTES = 1 << 20
RETAIN, DUPLICATE = 0x01, 0x08
OVERSIZED = 0x100
_PUBLISH, _PUBACK, _QOS_BITS = 0x30, 0x40, 0x06
_LONGEST_HEAD = 2 + 65535 + 2
_LARGEST_PACKET = MAX_PAYLOAD_BYTES + _LONGEST_HEAD

Message = tuple[bytes, bytes, int]
"""Topic, payload, and any of RETAIN, DUPLICATE and OVERSIZED (whose payload is dropped)."""


class ProtocolError(Exception):
    pass


@dataclass(slots=True)
class Framer:
    mqtt5: bool
    packet_ids: list[bytes] = field(default_factory=list)
    """Of the messages that have yet to be acknowledged."""
    pubacks: list[tuple[int, int]] = field(default_factory=list)
    """The broker's answers: packet id and reason code."""
    _rest: bytes = b""
    _to_skip: int = 0

    def feed(self, data: bytes) -> tuple[list[Message], bytes]:
        """The messages up to the first packet that is paho's, and that packet. Then feed b""."""
        if self._to_skip:
            data, self._to_skip = data[self._to_skip :], max(0, self._to_skip - len(data))
        try:
            return self._split(self._rest + data if self._rest else data)
        except IndexError:
            raise ProtocolError("a packet is shorter than its fields") from None

    def _split(self, data: bytes) -> tuple[list[Message], bytes]:
        messages: list[Message] = []
        mqtt5, packet_ids = self.mqtt5, self.packet_ids
        at, end, other = 0, len(data), b""
        while at + 2 <= end:
            header, size, start = data[at], data[at + 1], at + 2
            if size > 127:
                size, start = _read_length(data, at + 1)
                if start < 0:
                    break
                if size > _LARGEST_PACKET:
                    if end - start < _LONGEST_HEAD:
                        break
                    messages.append(self._refuse(header, data, start))
                    self._to_skip, at = max(0, start + size - end), min(end, start + size)
                    continue
            stop = start + size
            if stop > end:
                break
            if header & 0xF0 == _PUBLISH:
                body = start + 2 + (data[start] << 8 | data[start + 1])
                topic = data[start + 2 : body]
                if header & _QOS_BITS:
                    packet_ids.append(data[body : body + 2])
                    body += 2
                if mqtt5:
                    if data[body]:
                        length, body = _read_length(data, body)
                        body = body + length if body >= 0 else end + 1
                    else:
                        body += 1
                if body > stop:
                    raise IndexError
                if stop - body > MAX_PAYLOAD_BYTES:
                    messages.append((topic, b"", header & (RETAIN | DUPLICATE) | OVERSIZED))
                else:
                    messages.append((topic, data[body:stop], header & (RETAIN | DUPLICATE)))
            elif header == _PUBACK:
                reason = data[start + 2] if size > 2 else 0
                self.pubacks.append((data[start] << 8 | data[start + 1], reason))
            else:
                other, at = data[at:stop], stop
                break
            at = stop
        self._rest = data[at:]
        return messages, other

    def _refuse(self, header: int, data: bytes, start: int) -> Message:
        """An oversized message is passed over as it streams by, and never held in memory."""
        if header & 0xF0 != _PUBLISH:
            raise ProtocolError("a control packet is absurdly large")
        after_topic = start + 2 + (data[start] << 8 | data[start + 1])
        if header & _QOS_BITS:
            self.packet_ids.append(data[after_topic : after_topic + 2])
        return data[start + 2 : after_topic], b"", header & (RETAIN | DUPLICATE) | OVERSIZED


def encode_publish(
    topic: bytes, payload: bytes, packet_id: int, retain: bool, mqtt5: bool
) -> bytes:
    """QoS 1, or QoS 0 if the packet id is 0."""
    head = len(topic).to_bytes(2) + topic
    if packet_id:
        head += packet_id.to_bytes(2)
    if mqtt5:
        head += b"\0"
    size = len(head) + len(payload)
    fixed = [_PUBLISH | (2 if packet_id else 0) | retain]
    while size > 127:
        fixed.append(size & 127 | 128)
        size >>= 7
    fixed.append(size)
    return b"".join((bytes(fixed), head, payload))


def encode_pubacks(packet_ids: list[bytes]) -> bytes:
    return b"\x40\x02".join([b"", *packet_ids])


def _read_length(data: bytes, at: int) -> tuple[int, int]:
    """A variable byte integer and the offset after it, which is -1 if it has not all arrived."""
    length = 0
    for shift in (0, 7, 14, 21):
        if at >= len(data):
            return 0, -1
        length |= (data[at] & 127) << shift
        at += 1
        if data[at - 1] < 128:
            return length, at
    raise ProtocolError("a length runs to more than four bytes")
