"""The heartbeat, and the system alarms that say what the agent itself cannot do."""

from collections.abc import Sequence
from typing import Any

import msgspec

from pitwatch.alarms.events import Cause
from pitwatch.alarms.lifecycle import AWAITING_STATES, QUIET_STATES
from pitwatch.engine.core import Engine
from pitwatch.mqtt.link import Link
from pitwatch.service.committer import Committer
from pitwatch.site.description import Level, Site
from pitwatch.words import Words

HEARTBEAT_MS = 2_000
_LINK_PATIENCE_MS = 5_000
_STORE_STEADY_MS = 5_000


def offline_status(site: Site, reason: str) -> bytes:
    return msgspec.json.encode(
        {"site": site.id, "online": False, "state": "offline", "reason": reason}
    )


class Health:
    def __init__(self, links: Sequence[Link], committer: Committer, now: int) -> None:
        self._links, self._committer = links, committer
        self._started = self._store_failed_at = now
        self._link_sound_at = dict.fromkeys(links, now)

    @property
    def _engine(self) -> Engine:
        return self._committer.engine

    def review(self, now: int) -> None:
        for link in self._links:
            self._review_link(link, now)
        committer, board = self._committer, self._engine.board
        alarm = board.alarm("store.failing", "system")
        if committer.trouble:
            self._store_failed_at = now
            message = Words(
                f"The store cannot be written ({committer.trouble}). Alarms go on from memory; "
                "readings and events since now would be lost in a restart",
                f"存储无法写入（{committer.trouble}）。"
                "报警继续在内存中进行；此后的读数和事件在重启时会丢失",
            )
            board.set_level(alarm, Level.ALARM, Cause(message))
        elif alarm.condition and now - self._store_failed_at >= _STORE_STEADY_MS:
            message = Words(
                f"The store is working again. Since the agent started, {committer.dropped_readings}"
                f" readings and {committer.dropped_events} events could not be kept",
                f"存储已恢复。启动以来有 {committer.dropped_readings} 条读数和 "
                f"{committer.dropped_events} 条事件未能保存",
            )
            board.set_level(alarm, Level.NONE, Cause(message))

    def status(self, now: int, more: dict[str, object]) -> bytes:
        engine, committer = self._engine, self._committer
        links = {link.broker.section: self._link_status(link, now) for link in self._links}
        is_degraded = committer.trouble or any(link["problem"] for link in links.values())
        return msgspec.json.encode(
            {
                "site": engine.site.id,
                "online": True,
                "state": "degraded" if is_degraded else "online",
                "ts": engine.timeline.wall,
                "time": engine.board.local_time(engine.timeline.wall),
                "clock_untrusted": engine.board.clock_untrusted,
                "uptime_s": (now - self._started) // 1000,
                "seq": committer.last_seq,
                "audit": committer.audit_head,
                "alarms": self._alarm_counts(),
                "sensors": len(engine.sensors),
                "blind_sensors": engine.blind_sensors(),
                "calibrating": list(engine.calibrations.ordered),
                "journalled": engine.readings,
                "copies": engine.intake.copies_dropped,
                "estimates": engine.estimates.made,
                "models": engine.estimates.states(),
                "store": {
                    "problem": committer.trouble,
                    "unstored_readings": committer.unstored_readings,
                    "dropped_readings": committer.dropped_readings,
                    "dropped_events": committer.dropped_events,
                },
                "links": links,
                **more,
            }
        )

    def _review_link(self, link: Link, now: int) -> None:
        board, broker = self._engine.board, link.broker
        alarm = board.alarm(f"{broker.section}.link", "system")
        en, zh = (
            f"The link to the {broker.section} at {broker.address}",
            f"到 {broker.address} 的链路",
        )
        if (problem := link.problem(now)) is None:
            self._link_sound_at[link] = now
            if alarm.condition:
                board.set_level(
                    alarm, Level.NONE, Cause(Words(f"{en} is working again", f"{zh}已恢复"))
                )
        elif now - self._link_sound_at[link] >= _LINK_PATIENCE_MS:
            board.set_level(
                alarm,
                Level.ALARM,
                Cause(Words(f"{en} is failing: {problem}", f"{zh}故障：{problem}")),
            )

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
