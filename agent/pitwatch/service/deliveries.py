"""Take model deliveries, and have the engine swapped when the installed bundles change.

The loop only passes messages to a thread, which checks, unpacks and writes. That thread also
watches the ledger, so a bundle that `pitwatch models` installs on the gateway goes the same way.
"""

import logging
import queue
import threading
from collections import deque
from contextlib import suppress
from typing import TYPE_CHECKING

from pitwatch.alarms.events import Order
from pitwatch.delivery.wording import told
from pitwatch.engine.core import Engine
from pitwatch.mqtt.topics import Topics
from pitwatch.mqtt.wire import RETAIN
from pitwatch.service.reloading import Reloader
from pitwatch.site.description import Site
from pitwatch.site.ledger import SIMULATED_MARK, Ledger, ledger_state, read_ledger
from pitwatch.words import Words

if TYPE_CHECKING:
    from pitwatch.delivery.inbox import Inbox, Refusal

log = logging.getLogger(__name__)
_TOLD = "deliveries"
_LOOK_EVERY_S = 1.0
_MOST_WAITING_BYTES = 16 << 20
_BYTES_A_MESSAGE = 256
_UNSIGNED_A_MINUTE = 10


class Deliveries:
    name = "delivery"

    def __init__(self, engine: Engine, reloader: Reloader) -> None:
        self._site, self._wall, self._reloader = engine.site, engine.timeline.wall, reloader
        self._prefix = len(Topics(engine.site.id).models.encode())
        self._messages: queue.SimpleQueue[tuple[bytes, bytes] | None] = queue.SimpleQueue()
        self._bytes_in = self._bytes_out = 0  # each is written by one thread
        self._inbox: Inbox | None = None
        self._refused = 0
        self._unsigned_at: deque[int] = deque(maxlen=_UNSIGNED_A_MINUTE)
        self._announced: Site | None = None
        threading.Thread(target=self._work, name="deliveries", daemon=True).start()

    def take(self, topic: bytes, payload: bytes, flags: int) -> None:
        """A retained message would come again with every connection."""
        has_room = self._bytes_in - self._bytes_out < _MOST_WAITING_BYTES
        if has_room and not flags & RETAIN:
            self._bytes_in += len(topic) + len(payload) + _BYTES_A_MESSAGE
            self._messages.put((topic, payload))

    def attend(self, engine: Engine, now: int) -> None:
        self._site, self._wall = engine.site, engine.timeline.wall
        if engine.site is not self._announced:
            self._announced = engine.site
            _announce_changes(engine)
        while self._inbox and self._inbox.refusals:
            self._announce_refusal(engine, self._inbox.refusals.pop(0), now)

    def status(self) -> object:
        site = self._site
        return {
            "trusted_keys": len(site.delivery.trusted_keys),
            "serial": site.ledger.serial if isinstance(site.ledger, Ledger) else 0,
            "refused": self._refused,
        }

    def close(self) -> None:
        self._messages.put(None)

    def _announce_refusal(self, engine: Engine, refusal: "Refusal", now: int) -> None:
        self._refused += 1
        reason, order, is_signed = refusal
        if not is_signed:  # anyone may send these, and must not flood the control room
            if len(self._unsigned_at) == _UNSIGNED_A_MINUTE and now - self._unsigned_at[0] < 60_000:
                return
            self._unsigned_at.append(now)
        who = None
        if order:
            who = Order(order.id, order.by, order.why) if is_signed else Order(order.id, "", "")
        message = Words(
            f"A change of models was refused, and the present ones go on: {reason[:1000]}",
            f"模型变更被拒绝，现有模型继续运行：{reason[:1000]}",
        )
        engine.board.announce("refused", message, who)

    def _work(self) -> None:
        seen, written, marked = self._site.ledger, None, False
        while True:
            with suppress(queue.Empty):
                if (message := self._messages.get(timeout=_LOOK_EVERY_S)) is None:
                    return
                self._receive(self._site, *message)
            site = self._site
            if self._inbox:
                self._inbox.attend(self._wall)
            if site.simulated and not marked:
                with suppress(OSError):
                    (site.data_dir / SIMULATED_MARK).touch()
                    marked = True
            if (state := ledger_state(site.data_dir)) != written:
                was, seen, written = seen, read_ledger(site.data_dir), state
                if seen != was:
                    self._reloader.ask_for_models()

    def _receive(self, site: Site, topic: bytes, payload: bytes) -> None:
        try:
            if self._inbox is None:
                from pitwatch.delivery.inbox import Inbox

                self._inbox = Inbox()
            self._inbox.take(
                site, topic[self._prefix :].decode(errors="replace"), payload, self._wall
            )
        except Exception:
            log.exception("A model delivery could not be handled")
        self._bytes_out += len(topic) + len(payload) + _BYTES_A_MESSAGE


def _announce_changes(engine: Engine) -> None:
    """Once they are in force, so also those that were made while the agent was stopped."""
    if isinstance(ledger := engine.site.ledger, str) or not ledger.changes:
        return
    ids = [change.id.encode() for change in ledger.changes]
    last = engine.facts.get(_TOLD, b"")
    for change in ledger.changes[ids.index(last) + 1 if last in ids else 0 :]:
        signal = change.models[0] if len(change.models) == 1 else None
        order = Order(change.id, change.by, change.why)
        engine.board.announce("model_changed", told(change), order, signal)
    engine.save(_TOLD, ids[-1])
