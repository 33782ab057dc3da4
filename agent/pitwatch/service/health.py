"""The heartbeat, and the system alarms that say what the agent itself cannot do."""

from collections.abc import Sequence
from typing import Any

import msgspec

from pitwatch.alarms.events import Cause
from pitwatch.alarms.lifecycle import AWAITING_STATES, QUIET_STATES
from pitwatch.engine.core import Engine
from pitwatch.mqtt.link import Link
from pitwatch.service.committer import Committer
from pitwatch.service.receiver import Receiver
from pitwatch.site.description import Level, Site

HEARTBEAT_MS = 2_000
_LINK_PATIENCE_MS = 5_000
_STORE_STEADY_MS = 5_000


def offline_status(site: Site, reason: str) -> bytes:
    return msgspec.json.encode(
        {"site": site.id, "online": False, "state": "offline", "reason": reason}
    )


class Health:
    def __init__(
        self,
        site: Site,
        engine: Engine,
        links: Sequence[Link],
        committer: Committer,
        receiver: Receiver,
    ) -> None:
        self._site, self._engine, self._links = site, engine, links
        self._committer, self._receiver = committer, receiver
        self._started = self._store_failed_at = engine.timeline.now
        self._link_sound_at = dict.fromkeys(links, engine.timeline.now)

    def review(self, now: int) -> None:
        for link in self._links:
            self._review_link(link, now)
        committer, board = self._committer, self._engine.board
        alarm = board.alarm("store.failing", "system")
        if committer.trouble:
            self._store_failed_at = now
            message = (
                f"The store cannot be written ({committer.trouble}). Alarms go on from memory; "
                "readings and events since now would be lost in a restart"
            )
            board.set_level(alarm, Level.ALARM, Cause(message))
        elif alarm.condition and now - self._store_failed_at >= _STORE_STEADY_MS:
            message = (
                f"The store is working again. Since the agent started, {committer.dropped_readings}"
                f" readings and {committer.dropped_events} events could not be kept"
            )
            board.set_level(alarm, Level.NONE, Cause(message))

    def status(self, now: int) -> bytes:
        engine, committer, receiver = self._engine, self._committer, self._receiver
        links = {link.broker.section: self._link_status(link, now) for link in self._links}
        is_degraded = committer.trouble or any(link["problem"] for link in links.values())
        return msgspec.json.encode(
            {
                "site": self._site.id,
                "online": True,
                "state": "degraded" if is_degraded else "online",
                "ts": engine.timeline.wall,
                "time": engine.board.local_time(engine.timeline.wall),
                "clock_untrusted": engine.board.clock_untrusted,
                "uptime_s": (now - self._started) // 1000,
                "seq": committer.last_seq,
                "alarms": self._alarm_counts(),
                "sensors": len(engine.sensors),
                "blind_sensors": engine.blind_sensors(),
                "calibrating": list(engine.calibrations.ordered),
                "messages": receiver.messages,
                "journalled": engine.readings,
                "copies": engine.intake.copies_dropped,
                "rejected": receiver.rejected,
                "rejected_examples": receiver.examples,
                "estimates": engine.estimates.made,
                "models": engine.estimates.states(),
                "store": {
                    "problem": committer.trouble,
                    "unstored_readings": committer.unstored_readings,
                    "dropped_readings": committer.dropped_readings,
                    "dropped_events": committer.dropped_events,
                },
                "links": links,
            }
        )

    def _review_link(self, link: Link, now: int) -> None:
        board, broker = self._engine.board, link.broker
        alarm = board.alarm(f"{broker.section}.link", "system")
        name = f"The link to the {broker.section} at {broker.address}"
        if (problem := link.problem(now)) is None:
            self._link_sound_at[link] = now
            if alarm.condition:
                board.set_level(alarm, Level.NONE, Cause(f"{name} is working again"))
        elif now - self._link_sound_at[link] >= _LINK_PATIENCE_MS:
            board.set_level(alarm, Level.ALARM, Cause(f"{name} is failing: {problem}"))

    def _alarm_counts(self) -> dict[str, int]:
        active = awaiting = quiet = 0
        for alarm in self._engine.board.alarms.values():
            if alarm.last:
                active += bool(alarm.last.active)
                awaiting += alarm.state in AWAITING_STATES
                quiet += alarm.state in QUIET_STATES
        return {"active": active, "unacknowledged": awaiting, "shelved": quiet}

    @staticmethod
    def _link_status(link: Link, now: int) -> dict[str, Any]:
        return {
            "connected": link.is_up,
            "problem": link.problem(now),
            "disconnects": link.disconnects,
            "events_waiting": link.outbox.waiting,
            "oldest_waiting": link.outbox.oldest_time,
        }
