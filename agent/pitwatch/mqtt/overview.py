"""A live view of one site or all, from the broker alone. It reconnects by itself."""

import secrets
import sys
import threading
import time
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, Self

import msgspec
from paho.mqtt.client import Client, MQTTMessage, MQTTv5, MQTTv311
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from pitwatch.alarms.events import Event, decode_event
from pitwatch.engine.commands import Action, Command
from pitwatch.errors import UserError
from pitwatch.mqtt.credentials import CredentialError, apply_credentials
from pitwatch.mqtt.site_view import Presence, SiteTracker, SiteView
from pitwatch.mqtt.topics import Topics
from pitwatch.site.description import Broker
from pitwatch.words import Words

ANSWER_WITHIN_S = 6.0
COMMAND_LIFE_S = 30
_KEEPALIVE_S = 3
_REVIEW_S = 0.25


class Change(NamedTuple):
    what: Literal["alarm", "event", "heartbeat", "condition", "broker"]
    """An alarm's new state; an event, each once; a heartbeat; a site's presence or losses;
    or `broker_problem`."""
    site: str | None = None
    event: Event | None = None


class CommandError(UserError):
    """A command was not sent, or not answered."""

    def __init__(self, words: Words) -> None:
        super().__init__(words.en)
        self.words = words


class Overview:
    def __init__(
        self,
        broker: Broker,
        site_id: str | None = None,
        on_change: Callable[[Change], None] = lambda _: None,
        *,
        every_site: bool = False,
        alarms: str = "#",
    ) -> None:
        """Follows `site_id`, and all the others too if it is None or `every_site` is set.

        `on_change` is called in order, from other threads, and must not block: give it a queue's
        `put`. `alarms` is the one alarm whose state is wanted, or "#" for all.
        """
        self.broker_problem: Words | None = None
        self._broker, self._on_change = broker, on_change
        topics = Topics("+" if every_site or site_id is None else site_id)
        # The status comes last, so once it is here the retained alarms are too. States have QoS 0
        # since a broker drops QoS 1 messages beyond its queue of a thousand or so.
        self._filters = {topics.events: 1, topics.alarms + alarms: 0, topics.status: 0}
        self._sites = {site_id: SiteTracker(site_id, time.monotonic())} if site_id else {}
        self._conditions: dict[str, object] = {}
        self._answers: dict[str, Event | None] = {}
        self._denied: dict[int, ReasonCode] = {}
        self._was_accepted = False
        self._changed = threading.Condition()
        self._closing = threading.Event()
        self._client = client = Client(
            CallbackAPIVersion.VERSION2,
            f"pitwatch-operator-{secrets.token_hex(6)}",
            protocol=MQTTv5 if broker.mqtt5 else MQTTv311,
        )
        client.on_connect, client.on_connect_fail = self._on_connect, self._on_connect_fail
        client.on_disconnect, client.on_subscribe = self._on_disconnect, self._on_subscribe
        client.on_message, client.on_publish = self._on_message, self._on_publish
        client.reconnect_delay_set(1, 2)
        try:
            apply_credentials(client, broker)
        except CredentialError as error:
            raise UserError(f"The broker at {broker.address}: {error}") from None

    def __enter__(self) -> Self:
        broker, window = self._broker, None
        if broker.mqtt5:
            window = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
            window.ReceiveMaximum = 65535  # or a flood of events overflows the broker's queue
        self._client.connect_async(broker.host, broker.port, _KEEPALIVE_S, properties=window)
        self._client.loop_start()
        threading.Thread(target=self._keep_reviewing, name="overview", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._client.disconnect()
        if not self.broker_problem:  # else it is waiting to retry, and ends by itself
            self._client.loop_stop()

    def site(self, site_id: str) -> SiteView:
        with self._changed:
            return self._sites[site_id].view(time.monotonic(), self.broker_problem)

    def sites(self) -> list[SiteView]:
        with self._changed:
            return [self.site(site_id) for site_id in sorted(self._sites)]

    def forget_missed(self, site_id: str) -> None:
        """The operator has seen that events were missed."""
        with self._changed:
            self._sites[site_id].gaps.forget()
            self._review()

    def wait_until(self, is_done: Callable[[], object], wait_s: float) -> bool:
        with self._changed:
            return bool(self._changed.wait_for(is_done, max(wait_s, 0)))

    def command(self, site_id: str, action: Action, by: str, why: str, **details: Any) -> Event:
        """Send a command, and return its answer, which may be of the type "refused".

        `details` are its other fields: `alarm`, `event`, `sensor` and `duration_s`.
        """
        with self._changed:
            if site_id not in self._sites:
                raise CommandError(Words(f"There is no site {site_id}", f"没有站点 {site_id}"))
            view = self.site(site_id)
            if view.trouble:
                en, zh = view.trouble
                raise CommandError(Words(f"Not sent: {en}", f"未发送：{zh}"))
            # By the gateway's clock, which may be wrong.
            life_s = (view.heartbeat_age_s or 0) + COMMAND_LIFE_S
            expires = view.heartbeat.get("ts", 0) + round(life_s * 1000)
            command = Command(secrets.token_hex(8), action, by, why, expires, **details)
            self._answers[command.id] = None
        sent = self._client.publish(Topics(site_id).commands, msgspec.json.encode(command), qos=1)
        self.wait_until(
            lambda: self._answers[command.id] or sent.mid in self._denied, ANSWER_WITHIN_S
        )
        with self._changed:
            answer, denial = self._answers.pop(command.id), self._denied.pop(sent.mid, None)
        if answer:
            return answer
        if denial is not None:
            raise CommandError(
                Words(
                    f"The broker refused the command ({denial}); check the username and its rights",
                    f"消息服务器拒绝了该命令（{denial}）；请检查用户名及其权限",
                )
            )
        raise CommandError(
            Words(
                f"The agent has not answered in {ANSWER_WITHIN_S:g} s. It may yet act within "
                f"{COMMAND_LIFE_S} s; look at the alarm, and check your right to send commands",
                f"网关在 {ANSWER_WITHIN_S:g} 秒内未答复。命令仍可能在 {COMMAND_LIFE_S} 秒内执行；"
                "请查看报警状态，并检查发送命令的权限",
            )
        )

    def _on_message(self, _: Client, __: Any, message: MQTTMessage) -> None:
        _root, site_id, branch, *_rest = message.topic.split("/")
        with self._changed:
            now = time.monotonic()
            site = self._sites.get(site_id) or SiteTracker(site_id, now)
            try:
                changes = self._take(site, branch, message, now)
            except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
                return  # not an agent's: someone has cleared a retained topic, say
            self._sites[site_id] = site
            for change in changes:
                self._on_change(change)
            if branch == "status":
                self._review()
            self._changed.notify_all()

    def _take(
        self, site: SiteTracker, branch: str, message: MQTTMessage, now: float
    ) -> list[Change]:
        if branch == "status":
            site.take_status(bytes(message.payload), message.retain, now, time.time())
            return [Change("heartbeat", site.id)]
        event, changes = decode_event(message.payload), []
        if site.take_state(event, is_present=branch == "alarms" and not message.retain):
            changes.append(Change("alarm", site.id, event))
        if branch == "events" and site.gaps.note_event(event.seq, event.type == "seq_skipped", now):
            changes.append(Change("event", site.id, event))
        if event.command in self._answers:
            self._answers[event.command] = self._answers[event.command] or event
        return changes

    def _keep_reviewing(self) -> None:
        while not self._closing.wait(_REVIEW_S):
            with self._changed:
                self._review()

    def _review(self) -> None:
        now = time.monotonic()
        for site in self._sites.values():
            presence = site.presence(now, self.broker_problem)
            site.gaps.review(now)
            condition = presence, site.gaps.missed, site.unseen_alarms
            if condition != self._conditions.get(site.id, (Presence.WAITING, [], 0)):
                self._conditions[site.id] = condition
                self._on_change(Change("condition", site.id))
        self._changed.notify_all()

    def _set_problem(self, problem: Words | None) -> None:
        with self._changed:
            if problem != self.broker_problem and not self._closing.is_set():
                self.broker_problem = problem
                self._on_change(Change("broker"))
                self._review()

    def _fail(self, en: str, zh: str) -> None:
        address = self._broker.address
        self._set_problem(Words(f"the broker at {address} {en}", f"消息服务器 {address} {zh}"))

    def _refused(self, what: Words, reason: ReasonCode) -> None:
        self._fail(
            f"refused the {what.en} ({reason}); check the username and its rights",
            f"拒绝了{what.zh}（{reason}）；请检查用户名及其权限",
        )

    def _on_connect(self, client: Client, _: Any, __: Any, reason: ReasonCode, ___: Any) -> None:
        if reason.is_failure:
            self._refused(Words("connection", "连接"), reason)
            return
        with self._changed:
            for site in self._sites.values():
                site.listen_afresh(time.monotonic())
        self._was_accepted = True
        self._set_problem(None)
        for topic, qos in self._filters.items():
            client.subscribe(topic, qos)

    def _on_connect_fail(self, *_: Any) -> None:
        why = sys.exception()  # paho calls this while it handles the error, and passes none
        self._fail(f"cannot be reached ({why})", f"无法连接（{why}）")

    def _on_disconnect(self, *_: Any) -> None:
        if self.broker_problem:
            return
        if self._was_accepted:
            self._fail("has been lost", "连接已中断")
        else:
            self._fail(
                "has not accepted the connection; check its port, TLS and version of MQTT",
                "未接受连接；请检查端口、TLS 和 MQTT 版本",
            )

    def _on_subscribe(self, _: Client, __: Any, ___: int, reasons: Any, ____: Any) -> None:
        if reasons[0].is_failure:
            self._refused(Words("subscription", "订阅"), reasons[0])

    def _on_publish(self, _: Client, __: Any, mid: int, reason: ReasonCode, ___: Any) -> None:
        if reason.is_failure:
            with self._changed:
                self._denied[mid] = reason
                self._changed.notify_all()
