"""The alarm list's rows. Of thousands, only the few that have changed are made again."""

import time
from collections.abc import Iterable

import msgspec

from pitwatch.alarms.events import Event
from pitwatch.console.stories import Stories
from pitwatch.mqtt.site_view import SiteView
from pitwatch.site.description import Site
from pitwatch.timeline import epoch_ms
from pitwatch.words import Words, spoken


class Row(msgspec.Struct, gc=False):
    key: str
    site: str
    event: Event
    since: int
    called: int
    answer: Event | None
    clears: Words | None


Rows = dict[tuple[str, str | None], Row]
"""By site and alarm."""


def renewed_rows(before: Rows, views: Iterable[SiteView], stories: Stories, own: Site) -> Rows:
    rows, retold = {}, stories.take_changed()
    for view in views:
        for alarm in view.alarms:
            row = before.get(key := (view.id, alarm.alarm))
            if row and row.event is alarm and key not in retold:
                rows[key] = row
            elif alarm.state:
                rows[key] = _row(view.id, alarm, stories, own)
    return rows


def _row(site: str, alarm: Event, stories: Stories, own: Site) -> Row:
    story = stories.of(site, alarm.alarm or "")
    try:
        since = epoch_ms((story.began or story.called or alarm).time)
    except ValueError:
        since = time.time_ns() // 1_000_000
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
