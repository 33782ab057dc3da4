"""One site as a subscriber knows it. Times are seconds on the steady clock."""

from bisect import bisect_left, insort
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Any

import msgspec

from pitwatch.alarms.events import Event
from pitwatch.alarms.lifecycle import AWAITING_STATES, QUIET_STATES, State
from pitwatch.mqtt.gaps import Gap, Gaps
from pitwatch.site.description import Level
from pitwatch.words import Words, spoken

SILENT_AFTER_S = 6.0
"""Three heartbeats."""
_CATCHING_UP = 1.02
"""Two clocks never run quite alike, and the difference must not add up to a delay."""
_RANKS = {level.word: level for level in Level}


class Presence(StrEnum):
    WAITING = auto()
    """Just connected, and not yet known."""
    ONLINE = auto()
    SILENT = auto()
    OFFLINE = auto()
    BROKER_LOST = auto()


def rank_of(level: str | None) -> Level:
    return _RANKS.get(level or "", Level.NONE)


def urgency(alarm: Event) -> tuple[bool, bool, int, bool, float]:
    """Sorts the most urgent first: not quietened, active, by level, unacknowledged, newest."""
    return (
        alarm.state in QUIET_STATES,
        not alarm.active,
        -rank_of(alarm.level),
        alarm.state not in AWAITING_STATES,
        -alarm.seq,
    )


@dataclass(frozen=True)
class SiteView:
    """A snapshot, which any thread may keep."""

    id: str
    presence: Presence
    trouble: Words | None
    """Why nothing here can be trusted to be current."""
    heartbeat: dict[str, Any]
    """The last one from a running agent; empty if there has been none."""
    heartbeat_age_s: float | None
    alarms: list[Event]
    """Every alarm that is not normal, the most urgent first."""
    unseen_alarms: int
    """Active alarms that the heartbeat counts, and whose state has not arrived."""
    missed: list[Gap]

    @property
    def losses(self) -> list[Words]:
        """What this subscriber is known not to have been told."""
        losses = []
        if self.missed:
            sizes = [gap.size for gap in self.missed]
            count = "?" if None in sizes else f"{sum(filter(None, sizes)):,}"
            span = f"{self.missed[0].first}–{self.missed[-1].last}"
            losses.append(
                Words(
                    f"events missed here: {count} (seq {span}); the gateway's store has them",
                    f"此处漏收事件 {count} 条（序号 {span}）；请查阅网关的记录",
                )
            )
        if self.unseen_alarms:
            losses.append(
                Words(
                    f"active alarms that the broker has not passed on: {self.unseen_alarms}",
                    f"有 {self.unseen_alarms} 条活动报警未从消息服务器收到",
                )
            )
        return losses


class _Counts(msgspec.Struct):
    active: int = 0


class _Status(msgspec.Struct):
    online: bool
    ts: int = 0
    uptime_s: int = 0
    seq: int = 0
    reason: str = ""
    alarms: _Counts = msgspec.field(default_factory=_Counts)


class SiteTracker:
    def __init__(self, site_id: str, now: float) -> None:
        self.id = site_id
        self.states: dict[str, Event] = {}
        """Each alarm's latest event, normal ones too."""
        self.gaps = Gaps()
        self.unseen_alarms = 0
        self._abnormal: list[Event] = []
        """Kept in order of urgency, since thousands may stand while a few change."""
        self._active = 0
        self._status: _Status | None = None
        self._last_beat: tuple[_Status, float] | None = None
        """The last heartbeat in an unbroken run of them, and when it was sent."""
        self._heartbeat: dict[str, Any] = {}
        self._heard_at: float | None = None
        self._listening_since = now
        self._shortfall = 0

    def listen_afresh(self, now: float) -> None:
        self._listening_since, self._last_beat = now, None

    def take_status(self, payload: bytes, retained: bool, now: float, wall_s: float) -> None:
        status = msgspec.json.decode(payload, type=_Status)
        heartbeat = msgspec.json.decode(payload, type=dict[str, Any])
        self._status = status
        if not status.online:
            self._last_beat = None
            return
        is_repeat, self._heartbeat = heartbeat == self._heartbeat, heartbeat
        if not retained:
            self._heard_at = self._sent_at(status, now)
            self._last_beat = status, self._heard_at
        # A retained "online" may be left over from a crash, so it counts only if it is recent.
        elif abs(age_s := wall_s - status.ts / 1000) < SILENT_AFTER_S and not is_repeat:
            self._heard_at = now - max(age_s, 0)
        self.gaps.note_heartbeat(status.seq, retained)
        # States and heartbeats overtake one another, so only a lasting shortfall counts.
        shortfall = self.shortfall()
        self.unseen_alarms, self._shortfall = min(shortfall, self._shortfall), shortfall

    def take_state(self, event: Event, is_present: bool) -> bool:
        """`is_present`: the agent has just stated it. Anything else may be out of date."""
        if event.alarm is None:
            return False
        known = self.states.get(event.alarm)
        if known and (event.seq == known.seq or (event.seq < known.seq and not is_present)):
            return False
        self.states[event.alarm] = event
        if known and known.state is not State.NORMAL:
            start = bisect_left(self._abnormal, urgency(known), key=urgency)
            del self._abnormal[self._abnormal.index(known, start)]
        if event.state is not State.NORMAL:
            insort(self._abnormal, event, key=urgency)
        self._active += bool(event.active) - bool(known and known.active)
        return True

    def shortfall(self) -> int:
        counted = self._status.alarms.active if self._status else 0
        return max(0, counted - self._active)

    def presence(self, now: float, broker_problem: Words | None) -> Presence:
        if broker_problem:
            return Presence.BROKER_LOST
        if self._status and not self._status.online:
            return Presence.OFFLINE
        if self._heard_at is not None and now - self._heard_at < SILENT_AFTER_S:
            return Presence.ONLINE
        return Presence.WAITING if now - self._listening_since < SILENT_AFTER_S else Presence.SILENT

    def view(self, now: float, broker_problem: Words | None) -> SiteView:
        presence = self.presence(now, broker_problem)
        age_s = None if self._heard_at is None else now - self._heard_at
        return SiteView(
            self.id,
            presence,
            broker_problem or self._trouble(presence, age_s),
            self._heartbeat,
            age_s,
            list(self._abnormal),
            self.unseen_alarms,
            self.gaps.missed,
        )

    def _sent_at(self, status: _Status, now: float) -> float:
        """One that has waited in a queue is old news, as is every alarm queued with it."""
        if self._last_beat is None or status.ts <= self._last_beat[0].ts:
            return now
        before, sent_at = self._last_beat
        # The gateway's clock may have been put back meanwhile; its uptime is in whole seconds.
        passed_s = max((status.ts - before.ts) / 1000, status.uptime_s - before.uptime_s - 1)
        return min(now, sent_at + passed_s * _CATCHING_UP)

    def _trouble(self, presence: Presence, age_s: float | None) -> Words | None:
        if presence is Presence.ONLINE:
            return None
        if presence is Presence.WAITING:
            return Words("waiting for the agent's heartbeat", "正在等待网关心跳")
        if self._status is None:
            return Words(
                "no agent has been heard; start it with pitwatch run",
                "未收到网关的任何消息；请用 pitwatch run 启动",
            )
        if presence is Presence.OFFLINE:
            reason = self._status.reason
            zh = {"it was stopped": "已被停止", "its connection was lost": "连接中断"}
            return Words(f"the agent is offline: {reason}", f"网关离线：{zh.get(reason, reason)}")
        if age_s is None:
            since = str(self._heartbeat.get("time"))[:19].replace("T", " ")
            return Words(f"the agent has been silent since {since}", f"网关自 {since} 起无心跳")
        en, zh_age = spoken(round(age_s) * 1000)
        return Words(f"the agent has been silent for {en}", f"网关已 {zh_age}无心跳")
