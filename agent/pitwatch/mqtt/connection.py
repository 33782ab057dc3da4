"""One connection to a broker, driven by the agent's loop.

Each connection has a paho client of its own, so nothing queued or acknowledged on an old one can
leak into the next. paho does the handshake, TLS, subscription and keepalive. This module alone
uses its private `_sock_recv`, `_sock_send` and `_packet_queue`, so its minor version is pinned.
"""

import select
import socket
import ssl
import struct
import time
from collections.abc import Callable, Mapping
from typing import Any

from paho.mqtt.client import PUBACK, Client, MQTTv5, MQTTv311
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from pitwatch.mqtt.backlog import PING, PING_ANSWER, Backlog
from pitwatch.mqtt.credentials import apply_credentials
from pitwatch.mqtt.inquiry import Inquiry
from pitwatch.mqtt.window import Window
from pitwatch.mqtt.wire import Framer, Message, ProtocolError, encode_pubacks, encode_publish
from pitwatch.site.description import Broker

READ_BYTES = 1 << 16
_SESSION_EXPIRY_S = 7 * 86400
_CONNECT_TIMEOUT_S = 3
_READ_WAIT = struct.pack("ll", 0, 10_000)  # a timeval: 10 ms
_MOST_UNSENT_BYTES = 4096
_DISCONNECT, _HANG_UP_S = b"\xe0\x00", 0.5
_MOST_IN_FLIGHT = 1000
_MOST_IN_FLIGHT_MQTT311 = 100
_FIRST_PACKET_ID = 30_000  # paho numbers its own packets from 1

Deliver = Callable[[list[Message], bool], None]
"""Is given messages, and whether they had been waiting at the broker."""


class _Paho(Client):
    inbox = b""
    blocking_socket: socket.socket | None = None

    def _sock_send(self, buf: bytes | bytearray) -> int:
        if self.blocking_socket:
            return self.blocking_socket.send(buf, socket.MSG_DONTWAIT)
        return super()._sock_send(buf)

    def _sock_recv(self, bufsize: int) -> bytes:
        if not self.inbox:
            raise BlockingIOError
        data, self.inbox = self.inbox[:bufsize], self.inbox[bufsize:]
        return data

    def send(self, packets: bytes) -> None:
        """Queued as a PUBACK, for which paho does nothing but write the bytes."""
        self._packet_queue(PUBACK, packets, 0, 1)


class Connection:
    def __init__(
        self, broker: Broker, filters: Mapping[str, bool], will: tuple[str, bytes]
    ) -> None:
        """Blocks, so it is not for the loop's thread.

        `filters` says, for each, whether a live message must show that its sender retained it.
        """
        self.is_accepted = self.is_subscribed = False
        self._received_at_last_look = 0
        self.has_answered = False
        """The broker has answered a message of ours since the last `keep_alive`."""
        self.is_live = False
        """What arrives from now on has not been waiting at the broker."""
        self.inquiry: Inquiry | None = None
        """Set before anything is received. Until `end_inquiry`, no message is delivered."""
        self._inquiry_end: int | None = None
        self._backlog: Backlog | None = None
        self._taken = self._acknowledged = 0
        self.refused_filters: list[str] = []
        self.most_in_flight = _MOST_IN_FLIGHT if broker.mqtt5 else _MOST_IN_FLIGHT_MQTT311
        """Of the messages that we publish."""
        self.window = Window()
        self.largest_packet: int = 1 << 28
        self.framer = Framer(broker.mqtt5)
        self._filters, self._mqtt5, self._tls = filters, broker.mqtt5, broker.tls
        self._asked: dict[int | None, list[str]] = {}
        self._problem: str | None = None
        self._packet_id = _FIRST_PACKET_ID
        self._output: list[bytes] = []
        self._paho = paho = _Paho(
            CallbackAPIVersion.VERSION2,
            broker.client_id,
            clean_session=None if broker.mqtt5 else False,
            protocol=MQTTv5 if broker.mqtt5 else MQTTv311,
            reconnect_on_failure=False,
        )
        paho.on_connect, paho.on_subscribe = self._on_connack, self._on_suback
        paho.on_unsubscribe, paho.on_disconnect = self._on_unsuback, self._on_disconnect
        paho.connect_timeout = _CONNECT_TIMEOUT_S
        apply_credentials(paho, broker)
        paho.will_set(*will, qos=1, retain=True)
        session: dict[str, Any] = {}
        if broker.mqtt5:
            properties = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
            properties.SessionExpiryInterval = _SESSION_EXPIRY_S
            # Readings are acknowledged late, after their commit; a small window would lose bursts.
            properties.ReceiveMaximum = 65535
            session = {"clean_start": False, "properties": properties}
        paho.connect(broker.host, broker.port, broker.keepalive_s, **session)
        opened = paho.socket()
        if not isinstance(opened, socket.socket):
            raise ConnectionError("the broker closed the connection")
        opened.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if broker.section == "uplink":
            # On a narrow link the kernel would queue a minute of signals ahead of the next alarm.
            opened.setsockopt(socket.IPPROTO_TCP, socket.TCP_NOTSENT_LOWAT, _MOST_UNSENT_BYTES)
        self.socket = opened
        self.read_can_wait = not broker.tls  # Python's TLS reads ignore the socket's own timeout
        if self.read_can_wait:
            opened.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, _READ_WAIT)
            opened.setblocking(True)
            paho.blocking_socket = opened

    @property
    def problem(self) -> str | None:
        """Why the connection is over, once it is."""
        if self._problem is None and self._paho.socket() is None:
            self._problem = "the connection was lost"
        return self._problem

    @property
    def is_congested(self) -> bool:
        return self._paho.want_write()

    def read(self) -> bytes:
        """With `read_can_wait`, it waits a moment if nothing is there."""
        data = b""
        try:
            data = more = self.socket.recv(READ_BYTES)
            while self._tls and more and len(data) < READ_BYTES:  # TLS gives one record a call
                more = self.socket.recv(READ_BYTES)
                data += more
            if not more:
                self._problem = self._problem or "the broker closed the connection"
        except (BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError):
            pass
        except OSError as error:
            self._problem = self._problem or str(error)
        return data

    def take(self, data: bytes, deliver: Deliver) -> bool:
        """True if there were only messages, and neither side waits: nothing else needs doing."""
        framer, is_plain = self.framer, 0 < len(data) < READ_BYTES
        try:
            while True:
                messages, other = framer.feed(data)
                if self.inquiry:
                    self.inquiry.take(messages, not self.is_live)
                    self.inquiry.packet_ids += self.take_packet_ids()
                elif messages:
                    deliver(messages, not self.is_live)
                if not other:
                    return (
                        is_plain and not self._problem and len(framer.packet_ids) < self.window.size
                    )
                is_plain = False
                if self._backlog and other == PING_ANSWER:
                    self._watch_backlog(self._backlog.is_over(self._received))
                self._paho.inbox, data = other, b""
                self._paho.loop_read()
        except ProtocolError as error:
            self._problem = f"the broker does not speak MQTT properly: {error}"
            return False

    def end_inquiry(self, deliver: Deliver) -> None:
        if inquiry := self.inquiry:
            self.inquiry = None
            for messages, were_queued in inquiry.waiting:
                deliver(messages, were_queued)
            self.framer.packet_ids = inquiry.packet_ids
            self._taken -= len(inquiry.packet_ids)

    def subscribe_to(self, filters: Mapping[str, bool]) -> None:
        if self.is_accepted:
            if added := {topic: filters[topic] for topic in filters.keys() - self._filters}:
                self._subscribe(added)
            if dropped := list(self._filters.keys() - filters):
                self._paho.unsubscribe(dropped)
            self.refused_filters = [topic for topic in self.refused_filters if topic in filters]
        self._filters = filters

    def take_packet_ids(self) -> list[bytes]:
        packet_ids, self.framer.packet_ids = self.framer.packet_ids, []
        self._taken += len(packet_ids)
        return packet_ids

    def acknowledge(self, packet_ids: list[bytes]) -> None:
        self._output.append(encode_pubacks(packet_ids))
        self._acknowledged += len(packet_ids)
        if self._backlog:
            self._watch_backlog(is_over=False)

    def publish(self, topic: bytes, payload: bytes, retain: bool = False) -> int:
        """QoS 1. The broker's answer will carry the packet id that this returns."""
        self._packet_id = self._packet_id + 1 if self._packet_id < 65535 else _FIRST_PACKET_ID
        self._output.append(encode_publish(topic, payload, self._packet_id, retain, self._mqtt5))
        return self._packet_id

    def publish_once(self, topic: bytes, payload: bytes) -> None:
        self._output.append(encode_publish(topic, payload, 0, False, self._mqtt5))

    def flush(self) -> None:
        if self._output:
            self._paho.send(b"".join(self._output))
            self._output.clear()

    def resume_writing(self) -> None:
        self._paho.loop_write()

    def keep_alive(self) -> None:
        if self.has_answered or self._received != self._received_at_last_look:
            # These prove the broker alive, and a ping or its answer may be far behind them.
            self.has_answered, self._received_at_last_look = False, self._received
            self._paho.inbox = PING_ANSWER
            self._paho.loop_read()
        self._paho.loop_misc()
        if self._backlog:
            self._watch_backlog(self._backlog.is_overdue)

    def disconnect(self) -> None:
        """A farewell, so that the broker does not publish the will.

        The broker hangs up first: to close on unread messages is a reset, which loses the farewell.
        """
        self._paho.send(_DISCONNECT)
        give_up_at = time.monotonic() + _HANG_UP_S
        while not self.problem and (left_s := give_up_at - time.monotonic()) > 0:
            if select.select([self.socket], (), (), left_s)[0]:
                self.read()

    def close(self) -> None:
        self.socket.close()

    @property
    def _received(self) -> int:
        return self._taken + len(self.framer.packet_ids)

    def _watch_backlog(self, is_over: bool) -> None:
        if is_over:
            self.is_live, self._backlog = True, None
        elif self._backlog and self._backlog.wants_ping(self._acknowledged):
            self._output.append(PING)
            self.flush()

    def _on_connack(
        self, paho: Client, _: Any, flags: Any, reason: ReasonCode, properties: Properties | None
    ) -> None:
        if reason.is_failure:
            self._problem = f"the broker refused the connection: {reason}"
            return
        self.is_accepted = True
        self.largest_packet = getattr(properties, "MaximumPacketSize", self.largest_packet)
        self.most_in_flight = min(self.most_in_flight, getattr(properties, "ReceiveMaximum", 65535))
        # Always, since a broker that has lost its state has lost the subscriptions too.
        self._subscribe(self._filters)

    def _subscribe(self, filters: Mapping[str, bool]) -> None:
        if self._mqtt5:
            options = {
                topic: SubscribeOptions(1, retainAsPublished=a) for topic, a in filters.items()
            }
            _, mid = self._paho.subscribe(list(options.items()))
        else:
            _, mid = self._paho.subscribe([(topic, 1) for topic in filters])
        self._asked[mid] = list(filters)

    def _on_suback(
        self, paho: Client, _: Any, mid: int, reasons: list[ReasonCode], __: Any
    ) -> None:
        if not self.is_subscribed:
            self.is_subscribed, self.is_live = True, not self._received
            if self._received:
                self._backlog = Backlog(max(1, self._received - self._acknowledged))
                self._watch_backlog(is_over=False)
            if self.inquiry:
                # Only now, when no backlog is in the way. At QoS 0 no window holds the answers up,
                # so they all come before the reply to the second request.
                paho.subscribe(self.inquiry.filter, qos=0)
                _, self._inquiry_end = paho.unsubscribe(self.inquiry.filter)
        answers = zip(self._asked.pop(mid, []), reasons, strict=False)
        self.refused_filters += [topic for topic, reason in answers if reason.is_failure]

    def _on_unsuback(self, paho: Client, _: Any, mid: int, *__: Any) -> None:
        if self.inquiry and mid == self._inquiry_end:
            self.inquiry.is_answered = True

    def _on_disconnect(self, paho: Client, _: Any, flags: Any, reason: ReasonCode, __: Any) -> None:
        if reason.is_failure and str(reason) != "Unspecified error":
            self._problem = self._problem or f"the connection ended: {reason}"
