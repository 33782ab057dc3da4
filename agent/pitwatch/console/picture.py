"""The live picture that is pushed to every page: made once, however many are open."""

import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from pitwatch.alarms.events import Event
from pitwatch.console.catalogue import Catalogue
from pitwatch.console.latest import Latest
from pitwatch.console.sessions import User
from pitwatch.console.stories import Stories
from pitwatch.mqtt.site_view import SiteView
from pitwatch.site.description import Site
from pitwatch.timeline import epoch_ms
from pitwatch.words import Words, spoken

_CLOCK_DOUBT = Words(
    "The gateway's clock is not trusted, so the times shown may be wrong",
    "网关时钟不可信，所示时间可能有误",
)


class _Part(msgspec.Struct):
    problem: str | None = None


class Heartbeat(msgspec.Struct):
    state: str = ""
    uptime_s: int = 0
    sensors: int = 0
    blind_sensors: int = 0
    clock_untrusted: bool = False
    calibrating: list[str] = []
    models: dict[str, str] = {}
    store: _Part = msgspec.field(default_factory=_Part)
    links: dict[str, _Part] = {}


class Row(msgspec.Struct):
    key: str
    site: str
    event: Event
    since: int
    called: int
    answer: Event | None
    clears: Words | None


class Picture(NamedTuple):
    summary: dict[str, Any]
    rows: dict[str, Row]

    def message(self, user: User, sent: "Picture | None") -> str:
        """Only the alarms that differ from those last sent."""
        before = sent.rows if sent else {}
        changes = {
            "user": user._asdict(),
            "isWhole": sent is None,
            "alarms": [row for key, row in self.rows.items() if before.get(key) != row],
            "gone": [key for key in before if key not in self.rows],
        }
        return msgspec.json.encode(self.summary | changes).decode()


def heartbeat_of(view: SiteView) -> Heartbeat:
    with suppress(msgspec.ValidationError):  # whatever is on the broker, the page goes on
        return msgspec.convert(view.heartbeat, Heartbeat)
    return Heartbeat()


def take_picture(
    catalogue: Catalogue,
    views: Sequence[SiteView],
    stories: Stories,
    latest: Latest,
    notices: Sequence[Words],
) -> Picture:
    site, now = catalogue.site, time.time_ns() // 1_000_000
    own = next(view for view in views if view.id == site.id)
    gateways = [_gateway(view, now) for view in sorted(views, key=lambda view: view is not own)]
    heartbeat = heartbeat_of(own)
    orders = {id_: stories.calibrations.get((site.id, id_)) for id_ in heartbeat.calibrating}
    labelled = [
        id_
        for id_, value in latest.of(catalogue, latest.in_calibration).items()
        if id_ in site.signals and site.signals[id_].basis == "measured" and not value.stale
    ]
    values = latest.of(catalogue, {alarm.signal for alarm in own.alarms if alarm.signal})
    summary = {
        "site": site.id,
        "version": catalogue.version,
        "now": now,
        "trouble": own.trouble,
        "heartbeat": gateways[0]["heartbeat"],
        "gateways": gateways,
        "calibrating": [
            {"sensor": id_, "order": order}
            for id_, order in (dict.fromkeys(labelled) | orders).items()
        ],
        "latest": msgspec.Raw(msgspec.json.encode(values)),
        "notices": [*notices, *own.losses, *[_CLOCK_DOUBT] * heartbeat.clock_untrusted],
    }
    rows = (_row(view.id, alarm, stories, now, site) for view in views for alarm in view.alarms)
    return Picture(summary, {row.key: row for row in rows if row.event.state})


def _gateway(view: SiteView, now: int) -> dict[str, object]:
    beat, age_s = heartbeat_of(view), view.heartbeat_age_s
    return {
        "site": view.id,
        "trouble": view.trouble,
        "losses": view.losses,
        "unseen": view.unseen_alarms,
        "heartbeat": {
            "heard": None if age_s is None else now - round(age_s * 1000),
            "state": beat.state,
            "uptime_s": beat.uptime_s,
            "sensors": beat.sensors,
            "blind_sensors": beat.blind_sensors,
            "problems": [
                part.problem for part in (beat.store, *beat.links.values()) if part.problem
            ],
        },
    }


def _row(site: str, alarm: Event, stories: Stories, now: int, own: Site) -> Row:
    story = stories.of(site, alarm.alarm or "")
    try:
        since = epoch_ms((story.began or story.called or alarm).time)
    except ValueError:
        since = now
    called = (story.called or alarm).seq
    clears = _how_it_clears(own, alarm) if site == own.id and alarm.active else None
    return Row(f"{site}/{alarm.alarm}", site, alarm, since, called, story.standing_answer, clears)


def _how_it_clears(site: Site, alarm: Event) -> Words | None:
    """It tells the operator why an alarm still stands when its value is back inside the limit."""
    signal = site.signals.get(alarm.signal or "")
    for limit in signal.limits if signal and alarm.kind == "limit" else ():
        if (limit.level.word, limit.value) != (alarm.level, alarm.limit) or limit.within_s:
            continue
        if limit.latch:
            return Words("latches until it is reset", "锁存，须人工复位")
        if limit.clear is None and not limit.off_delay_s:
            return None
        side = Words("above", "高于") if limit.direction == "low" else Words("below", "低于")
        value = limit.value if limit.clear is None else limit.clear
        amount = f"{value:g} {alarm.unit or ''}".rstrip()
        if not limit.off_delay_s:
            return Words(f"clears {side.en} {amount}", f"{side.zh} {amount} 解除")
        en, zh = spoken(limit.off_delay_s * 1000)
        return Words(f"clears after {en} {side.en} {amount}", f"{side.zh} {amount} 持续 {zh}后解除")
    return None
