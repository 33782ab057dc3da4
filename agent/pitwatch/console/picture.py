"""The live picture that is pushed to every page: made once, however many are open."""

import time
from collections.abc import Sequence
from contextlib import suppress

import msgspec

from pitwatch.console.catalogue import Catalogue
from pitwatch.console.latest import Latest, Value
from pitwatch.console.rows import Rows
from pitwatch.console.sessions import User
from pitwatch.console.stories import Stories
from pitwatch.mqtt.site_view import SiteView
from pitwatch.words import Words

_FIRST_SCREEN = 30
"""So many of the most urgent alarms come with their values, unasked."""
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


class Picture:
    def __init__(self, summary: dict[str, object], rows: Rows) -> None:
        self._summary, self.rows = summary, rows
        self._changes: tuple[Rows | None, dict[str, object]] | None = None

    def message(self, user: User, sent: Rows | None, watched: dict[str, Value | None]) -> str:
        """Only the alarms that differ from those last sent, which are the same for most pages."""
        if self._changes is None or self._changes[0] is not sent:
            self._changes = sent, self._changes_since(sent)
        own = {"user": user._asdict(), "watched": watched}
        return msgspec.json.encode(self._summary | self._changes[1] | own).decode()

    def _changes_since(self, sent: Rows | None) -> dict[str, object]:
        before = sent or {}
        return {
            "isWhole": sent is None,
            "alarms": [row for key, row in self.rows.items() if before.get(key) is not row],
            "gone": [row.key for key, row in before.items() if key not in self.rows],
        }


def heartbeat_of(view: SiteView) -> Heartbeat:
    with suppress(msgspec.ValidationError):  # whatever is on the broker, the page goes on
        return msgspec.convert(view.heartbeat, Heartbeat)
    return Heartbeat()


def take_picture(
    catalogue: Catalogue,
    views: Sequence[SiteView],
    rows: Rows,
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
    values = latest.of(catalogue, (alarm.signal or "" for alarm in own.alarms[:_FIRST_SCREEN]))
    summary = {
        "site": site.id,
        "version": catalogue.version,
        "now": now,
        "steady": time.monotonic_ns() // 1_000_000,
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
    return Picture(summary, rows)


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
