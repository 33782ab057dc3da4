"""A short visit to a broker that only listens, under a client id of its own and with no will."""

import secrets
import ssl
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import msgspec
from paho.mqtt.client import Client, ConnectFlags, MQTTMessage, MQTTv5, MQTTv311
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from pitwatch.mqtt.credentials import apply_credentials
from pitwatch.mqtt.site_view import SILENT_AFTER_S
from pitwatch.mqtt.topics import Topics
from pitwatch.site.description import Broker, Site

_PATIENCE_S = 4
_KEEP_SESSION_S = 7 * 86400
_TRIAL_SESSION_S = 60
_DROPPED = "$SYS/broker/publish/messages/dropped"


class Refused(Exception):
    """The broker turned the login down."""


class NoAnswer(Exception):
    """Something listens there, and does not answer as this kind of MQTT broker."""


class SessionTaken(Exception):
    """The broker knows clients by their login, so two cannot share one."""


@dataclass
class Visit:
    window: int | None = None
    """The broker's Receive Maximum."""
    certificate_ends: float | None = None
    refused_filters: list[str] = field(default_factory=list)
    dropped: int | None = None
    status: bytes | None = None
    status_qos: int = 0
    heard_at: float | None = None
    """When a live status came, in epoch seconds; None if there was only a retained one."""
    has_readings: bool = False
    has_retained_command: bool = False
    admits_strangers: bool = False
    queues: bool | None = None
    """Whether it kept a heartbeat for a client that was away; None if that was not tried."""


class _Caller:
    def __init__(self, broker: Broker, client_id: str, clean: bool) -> None:
        self.answer: tuple[ConnectFlags, ReasonCode, Properties | None] | None = None
        self.client = client = Client(
            CallbackAPIVersion.VERSION2,
            client_id,
            clean_session=None if broker.mqtt5 else clean,
            protocol=MQTTv5 if broker.mqtt5 else MQTTv311,
            reconnect_on_failure=False,
            manual_ack=True,
        )
        client.on_connect = lambda _, __, *answer: setattr(self, "answer", answer)
        self.messages = 0
        client.on_message = lambda *_: setattr(self, "messages", self.messages + 1)
        client.connect_timeout = _PATIENCE_S
        apply_credentials(client, broker)
        session: dict[str, Any] = {}
        if broker.mqtt5:
            terms = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
            terms.SessionExpiryInterval = 0 if clean else _KEEP_SESSION_S
            session = {"clean_start": clean, "properties": terms}
        # paho allows a TLS handshake as long as the keepalive.
        client.connect(broker.host, broker.port, _PATIENCE_S, **session)
        self.listen_until(lambda: self.answer, _PATIENCE_S)
        if self.answer is None or "protocol" in str(self.answer[1]):
            client.disconnect()
            raise NoAnswer
        flags, reason, properties = self.answer
        if reason.is_failure:
            raise Refused(str(reason))
        self.has_session: bool = flags.session_present
        self.window: int | None = getattr(properties, "ReceiveMaximum", None)

    def listen_until(self, is_done: Callable[[], object], wait_s: float) -> None:
        give_up_at = time.monotonic() + wait_s
        while not is_done() and time.monotonic() < give_up_at and not self.client.loop(0.05):
            pass

    def subscribe(self, topic: str, options: SubscribeOptions) -> None:
        answers: list[object] = []
        self.client.on_subscribe = lambda *answer: answers.append(answer)
        self.client.subscribe(topic, options=options)
        self.listen_until(lambda: answers, _PATIENCE_S)

    def leave(self, session_s: int) -> None:
        terms = Properties(PacketTypes.DISCONNECT)  # type: ignore[no-untyped-call]
        terms.SessionExpiryInterval = session_s
        self.client.disconnect(ReasonCode(PacketTypes.DISCONNECT), terms)


def pay_visit(site: Site, broker: Broker, listen_s: float) -> Visit:
    client_id, status = f"pitwatch-doctor-{secrets.token_hex(6)}", Topics(site.id).status
    # A new id can have no session. If it has, the broker went by the login, and the session is the
    # agent's: so knock in a way that would leave it whole, before any clean start.
    knock = _Caller(broker, client_id, clean=False)
    if knock.has_session:
        knock.client.disconnect()
        raise SessionTaken
    if not broker.mqtt5:
        knock.client.disconnect()
        return _look_round(site, broker, client_id, listen_s)  # which ends the knock's session
    # The agent's own heartbeat shows whether the broker queues for a client that is away.
    live_only = SubscribeOptions(1, retainHandling=SubscribeOptions.RETAIN_DO_NOT_SEND)
    knock.subscribe(status, live_only)
    knock.leave(_TRIAL_SESSION_S)
    visit = _look_round(site, broker, f"{client_id}-2", listen_s)
    back = _Caller(broker, client_id, clean=False)
    if visit.heard_at and visit.status_qos:  # through a bridge it has QoS 0, which is never kept
        back.listen_until(lambda: back.messages, 0.3)
        visit.queues = back.has_session and back.messages > 0
    back.leave(0)
    return visit


def _look_round(site: Site, broker: Broker, client_id: str, listen_s: float) -> Visit:
    caller = _Caller(broker, client_id, clean=True)
    try:
        visit = Visit(window=caller.window)
        link = caller.client.socket()
        if isinstance(link, ssl.SSLSocket) and (certificate := link.getpeercert()):
            visit.certificate_ends = ssl.cert_time_to_seconds(str(certificate["notAfter"]))
        _listen(caller, visit, site, broker.section == "broker", listen_s)
    finally:
        caller.client.disconnect()
    has_login = broker.username or broker.cert_file
    visit.admits_strangers = not has_login or _admits_strangers(broker, client_id)
    return visit


def _listen(caller: _Caller, visit: Visit, site: Site, has_sensors: bool, listen_s: float) -> None:
    client, topics = caller.client, Topics(site.id)
    readings = [f"{topics.sensors}+", *(f for source in site.sources for f in source.filters)]
    readings = readings if has_sensors else []
    # The status comes last, so once it is here the other retained messages are too.
    filters = [_DROPPED, topics.commands, *readings, topics.status]

    def on_subscribe(_: Client, __: Any, ___: int, reasons: list[ReasonCode], ____: Any) -> None:
        answers = list(zip(filters, reasons, strict=False))[1:]  # $SYS is often kept private
        visit.refused_filters = [topic for topic, reason in answers if reason.is_failure]

    def on_message(_: Client, __: Any, message: MQTTMessage) -> None:
        if message.topic == topics.status:
            visit.status = bytes(message.payload)
            visit.status_qos = message.qos
            visit.heard_at = None if message.retain else time.time()
        elif message.topic == topics.commands:
            visit.has_retained_command |= message.retain
        elif message.topic == _DROPPED:
            visit.dropped = int(message.payload) if message.payload.isdigit() else None
        elif not message.retain and not visit.has_readings:
            visit.has_readings = True
            client.unsubscribe(readings)  # one is enough, and the broker has work to do

    client.on_subscribe, client.on_message = on_subscribe, on_message
    client.subscribe([(topic, int(topic == topics.status)) for topic in filters])
    caller.listen_until(lambda: visit.heard_at, listen_s)
    if says_online(visit.status):
        caller.listen_until(lambda: visit.heard_at, SILENT_AFTER_S - listen_s)


def says_online(status: bytes | None) -> bool:
    try:
        return msgspec.json.decode(status or b"", type=dict[str, Any]).get("online") is True
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return False


def _admits_strangers(broker: Broker, client_id: str) -> bool:
    try:
        stranger = _Caller(replace(broker, username=None, cert_file=None), client_id, clean=True)
    except (Refused, NoAnswer, OSError):
        return False
    stranger.client.disconnect()
    return True
