"""The loop: read what is there, evaluate, commit once, publish, acknowledge."""

import gc
import time
from collections.abc import Collection

from pitwatch.alarms.events import Event, encode_event
from pitwatch.engine.core import Engine
from pitwatch.engine.estimates import Bundles
from pitwatch.mqtt.link import Link
from pitwatch.mqtt.outbox import Outbox, Retained
from pitwatch.mqtt.topics import Topics
from pitwatch.service.committer import Committer
from pitwatch.service.deliveries import Deliveries
from pitwatch.service.duties import Duty
from pitwatch.service.health import HEARTBEAT_MS, Health, offline_status
from pitwatch.service.housekeeping import Housekeeping
from pitwatch.service.listener import Listener
from pitwatch.service.model_guard import load_guarded
from pitwatch.service.receiver import Receiver
from pitwatch.service.recollection import Recollection
from pitwatch.service.reloading import Reloaded, Reloader
from pitwatch.service.report_schedule import ReportSchedule
from pitwatch.service.signals import publish_signals
from pitwatch.service.store_notices import announce_start
from pitwatch.service.watchdog import Watchdog
from pitwatch.site.description import Broker, Site
from pitwatch.store.store import Store

_CHORES_MS = 400
_FAREWELL_MS = 1_500


def _wall_ms() -> int:
    return time.time_ns() // 1_000_000


class Agent:
    def __init__(self, site: Site) -> None:
        self._topics = topics = Topics(site.id)
        store = Store(site.data_dir, [broker.section for broker in site.brokers], _wall_ms())
        bundles = load_guarded(site)
        self._listener = listener = Listener()
        self._now = listener.now
        self._retained: Retained = {
            topics.status.encode(): b"",
            **{
                f"{topics.alarms}{alarm.id}".encode(): encode_event(alarm.last)
                for alarm in sorted(store.memory.alarms, key=lambda alarm: -alarm.level)
                if alarm.last
            },
        }
        self._engine = engine = Engine(site, self._now(), bundles, store.memory)
        self._store, self._recollection = store, Recollection(engine.board)
        self._recollected_to = 0
        announce_start(engine.board, store)
        engine.clock.check_at_start()
        will = topics.status, offline_status(site, "its connection was lost")
        self._receiver = Receiver(engine, topics)
        self._links = [
            Link(
                broker,
                self._filters(broker),
                will,
                Outbox(topics, store.backlogs[broker.section], self._retained),
                listener.wake,
                topics.alarms,
            )
            for broker in site.brokers
        ]
        self._committer = Committer(engine, store, self._links, topics, self._retained)
        self._health = Health(self._links, self._committer, engine.timeline.now)
        self._reloader = Reloader(listener.wake)
        deliveries = Deliveries(engine, self._reloader)
        self._receiver.handlers[topics.models.encode()] = deliveries.take
        self._duties: list[Duty] = [Watchdog(), Housekeeping(), ReportSchedule(), deliveries]
        store.memory.blocks_before = store.memory.blocks_after = []
        self._chores_at = self._heartbeat_at = self._messages_seen = 0
        self._stopping = self._has_old_engine = False

    def stop(self) -> None:
        """Safe in a signal handler."""
        self._stopping = True
        self._listener.wake()

    def reload(self) -> None:
        """Safe in a signal handler."""
        self._reloader.ask()

    def run(self) -> None:
        gc.freeze()  # what start-up built lives for ever, and would only lengthen every pause
        while not self._stopping:
            self._turn()
        for duty in self._duties:
            duty.close()
        self._say_farewell()

    def _turn(self) -> None:
        now = self._listener.listen(
            self._links, self._committer, self._receiver.deliver, self._chores_at
        )
        is_inquiring = self._links[0].is_inquiring or self._links[-1].is_inquiring
        if is_inquiring or self._store.found or self._recollection.news:
            self._recollect(now)
        engine, committer = self._engine, self._committer
        engine.clock.observe(_wall_ms() - self._now())
        if now >= self._chores_at:
            self._do_chores(now)
        if engine.estimates.waiting:
            engine.settle()
        if self._reloader.result is None:
            committer.turn(now)
        else:
            self._finish_reload(now)
        for link in self._links:
            if link.has_just_connected():
                link.come_up(committer.last_seq)
                if not self._stopping:
                    self._beat(now)
            link.attend(now)
        if computed := engine.outputs.computed:
            publish_signals(computed, self._links, self._topics)
            computed.clear()
            for link in self._links:
                link.attend(now)

    def _do_chores(self, now: int) -> None:
        if self._has_old_engine:
            self._has_old_engine = False
            gc.unfreeze()
            gc.collect()
            gc.freeze()
            gc.enable()
        messages, self._messages_seen = self._messages_seen, self._receiver.messages
        self._listener.expect((self._messages_seen - messages) / _CHORES_MS)
        self._chores_at = now + _CHORES_MS
        for link in self._links:
            if link.connection:
                link.connection.keep_alive()
        engine, sensors_link = self._engine, self._links[0]
        self._receiver.attend(sensors_link.connection if sensors_link.is_up else None)
        while engine.commands.reloads:
            self._reloader.ask(engine.commands.reloads.pop(0))
        self._reloader.attend(engine.site, engine.bundles)
        if not self._stopping:
            for duty in self._duties:
                duty.attend(engine, now)
        self._health.review(now)
        if now >= self._heartbeat_at:
            self._beat(now)

    def _beat(self, now: int) -> None:
        self._heartbeat_at = now + HEARTBEAT_MS
        more = self._receiver.status() | {duty.name: duty.status() for duty in self._duties}
        more["accuracy"] = self._engine.accuracy.figures()
        self._set_status(self._health.status(now, more))

    def _finish_reload(self, now: int) -> None:
        self._committer.flush(now)
        if self._engine.has_changes:
            return  # a commit is still under way
        if isinstance(new := self._reloader.result, Reloaded):
            self._hand_over(new.site, new.bundles)
            for link in self._links:
                link.subscribe_to(self._filters(link.broker))
        self._reloader.answer(self._engine.board)
        self._committer.turn(now)

    def _recollect(self, now: int) -> None:
        """A broker's readings wait, and so does all that it is owed, until its states are in."""
        engine, committer, recollection = self._engine, self._committer, self._recollection
        answered = []
        for link in self._links:
            connection = link.connection
            if connection and (inquiry := connection.inquiry) and inquiry.is_over:
                recollection.hear_broker(inquiry.answers, engine.board)
                inquiry.answers.clear()
                answered.append(connection)
        if found := self._store.found:
            self._store.found = None
            recollection.hear(*found, engine.board)
            committer.save_everything()
        if news := recollection.news:
            committer.flush(now)
            if engine.has_changes:
                return  # a commit is still under way
            self._hand_over(engine.site, engine.bundles, news.values())
            self._recollected_to = self._engine.board.next_seq - 1
            news.clear()
        if committer.last_seq < self._recollected_to:
            committer.turn(now)
        if committer.last_seq >= self._recollected_to:
            for connection in answered:
                connection.end_inquiry(self._receiver.deliver)

    def _hand_over(self, site: Site, bundles: Bundles, news: Collection[Event] = ()) -> None:
        """Readings wait for this, so the old engine is freed later, in a pause of its own."""
        gc.disable()
        heir = self._engine.succeeded_by(site, bundles, news)
        heir.commands.reloads = self._engine.commands.reloads
        self._engine = self._committer.engine = heir
        self._receiver = Receiver(heir, self._topics, self._receiver)
        self._has_old_engine, self._chores_at = True, self._now() + _CHORES_MS

    def _filters(self, broker: Broker) -> dict[str, bool]:
        readings = self._receiver.filters if broker.section == "broker" else []
        orders = [self._topics.commands]
        if self._engine.site.delivery.trusted_keys:
            orders.append(f"{self._topics.models}#")
        return dict.fromkeys(readings, False) | dict.fromkeys(orders, True)

    def _set_status(self, status: bytes) -> None:
        topic = self._topics.status.encode()
        self._retained[topic] = status
        for link in self._links:
            link.outbox.restate([topic])

    def _say_farewell(self) -> None:
        """Finish what is in hand. Whatever the time does not allow is sent at the next start."""
        give_up_at = self._now() + _FAREWELL_MS
        self._heartbeat_at = give_up_at + HEARTBEAT_MS
        self._set_status(offline_status(self._engine.site, "it was stopped"))
        self._engine.accuracy.save()
        while (now := self._now()) < give_up_at:
            is_stored = self._committer.flush(now)
            for link in self._links:
                link.attend(now)
            if is_stored and all(link.outbox.is_idle for link in self._links if link.is_up):
                break
            self._chores_at = min(self._chores_at, now + 20)
            self._turn()
        for link in self._links:
            if link.connection and link.outbox.is_idle:
                link.connection.disconnect()
        self._committer.close(self._now())
