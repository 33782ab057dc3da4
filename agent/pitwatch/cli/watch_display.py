"""The two faces of `pitwatch watch`: a screen that is redrawn, or a line for each change."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime

from rich.console import Group
from rich.live import Live
from rich.text import Text

from pitwatch.alarms.events import Event
from pitwatch.alarms.lifecycle import AWAITING_STATES, QUIET_STATES, State
from pitwatch.alarms.vocabulary import term
from pitwatch.cli import terminal
from pitwatch.cli.terminal import console, plain
from pitwatch.mqtt.overview import Change, Overview
from pitwatch.mqtt.site_view import SILENT_AFTER_S, Presence, SiteView, urgency
from pitwatch.words import Language, Words

FRAME_S = 0.25
_BELL_S = 5.0
_REMEMBERED = 50_000
_LOUD = "bold white on red"
_NO_SITES = Words("no site has been heard on this broker", "此消息服务器上未发现任何站点")
_OWN_ALARM = Words("WATCH ALARM", "监视报警")


def show_lines(
    overview: Overview, batches: Iterator[list[Change]], language: Language, rings: bool
) -> None:
    printed: dict[tuple[str | None, int], None] = {}
    """An alarm's event comes twice: as its state, and in the stream of events."""
    alarming: set[tuple[str | None, str | None]] = set()
    said: dict[object, Words] = {}
    presences: dict[str, Presence] = {}
    started = time.monotonic()

    def say(line: str, is_alarming: bool) -> None:
        print(plain(line) + ("\a" if rings and is_alarming else ""), flush=True)

    for batch in batches:
        for what, site_id, event in batch:
            if not event or (site_id, event.seq) in printed:
                continue
            if event.state is not State.NORMAL:
                alarming.add((site_id, event.alarm))
            elif what == "alarm" and (site_id, event.alarm) not in alarming:
                continue  # long over, and merely retained
            printed[site_id, event.seq] = None
            if len(printed) > _REMEMBERED:
                printed = dict.fromkeys(list(printed)[_REMEMBERED // 2 :])
            line = f"{site_id}  {terminal.event_line(event, language)}"
            say(line, event.state is State.UNACKNOWLEDGED)
        if batch and all(change.event for change in batch):
            continue
        sites = overview.sites()
        warnings = _warnings(overview, sites, started)
        for key, warning in warnings.items():
            if key not in said:
                text = f"{_OWN_ALARM.in_language(language)}  {warning.in_language(language)}"
                say(f"{_now(sites)}  {text}", True)
        for site in sites:
            if site.presence is Presence.ONLINE and presences.get(site.id) is not Presence.ONLINE:
                say(f"{site.id}  {_now([site])}  {_summary(site).in_language(language)}", False)
        said, presences = warnings, {site.id: site.presence for site in sites}


def show_screen(
    overview: Overview, batches: Iterator[list[Change]], language: Language, rings: bool
) -> None:
    signal.signal(signal.SIGTTIN, signal.SIG_IGN)  # or reading would stop a background job
    threading.Thread(target=_forget_on_enter, args=[overview], daemon=True).start()
    started = ring_at = time.monotonic()
    with Live(console=console, screen=True, auto_refresh=False) as live:
        for batch in batches:
            sites = overview.sites()
            warnings = list(_warnings(overview, sites, started).values())
            live.update(Group(*frame(sites, warnings, language, console.height)), refresh=True)
            awaits = any(a.state in AWAITING_STATES for site in sites for a in site.alarms)
            if rings and (warnings or awaits) and time.monotonic() >= ring_at:
                ring_at = time.monotonic() + _BELL_S
                console.bell()
            if batch:
                time.sleep(FRAME_S / 2)  # or a flood would redraw the screen for every event


def frame(
    sites: list[SiteView], warnings: list[Words], language: Language, height: int
) -> list[Text]:
    """The most urgent things that fit, and a count of those that do not."""

    def line(words: Words, style: str = "") -> Text:
        text = plain(words.in_language(language))
        return Text(text, style=style, no_wrap=True, overflow="ellipsis")

    def more(count: int) -> list[Text]:
        return [line(Words(f"… and {count} more", f"… 另有 {count} 项"), "bold")] * (count > 0)

    heading = [line(warning.about(_OWN_ALARM.in_language(language)), _LOUD) for warning in warnings]
    if any(site.missed for site in sites):
        heading.append(line(Words("Enter dismisses missed events", "按回车键确认漏收提示")))
    heading += [
        line(_summary(site).about(site.id))
        for site in sites
        if site.presence in (Presence.ONLINE, Presence.WAITING)
    ]
    room = max(height // 3, 2)
    lines = [line(Words.verbatim(f"pitwatch  {_now(sites)}"), "bold"), *heading[:room]]
    lines += [*more(len(heading) - room), Text()]
    count = sum(len(site.alarms) for site in sites)
    if not count:
        is_known = sites and not warnings and not any(site.trouble for site in sites)
        unknown = Words("The state of the alarms is not known", "报警状态未知")
        return [*lines, line(Words("No alarms", "无报警") if is_known else unknown)]
    fits = max(height - len(lines) - 2, 1)
    foremost = [(site, alarm) for site in sites for alarm in site.alarms[:fits]]
    shown = sorted(foremost, key=lambda pair: urgency(pair[1]))[:fits]
    # The event's number and the date give way to the message, which a narrow screen would cut.
    alarm_id, level, state, _, clock, told = terminal.ALARM_HEADER
    titles = [Words("Site", "站点"), alarm_id, level, state, clock, told]
    header, *rows = terminal.table_lines(
        [title.in_language(language) for title in titles],
        (_row(site, alarm, language) for site, alarm in shown),
    )
    lines.append(line(Words.verbatim(header), "underline"))
    for row, (site, alarm) in zip(rows, shown, strict=True):
        lines.append(line(Words.verbatim(row), _style(site, alarm)))
    return lines + more(count - len(shown))


def _row(site: SiteView, alarm: Event, language: Language) -> tuple[object, ...]:
    alarm_id, level, state, _, _, told = terminal.alarm_row(alarm, language)
    doubt = Words(" (last known)", "（最后已知）").in_language(language) if site.trouble else ""
    is_today = alarm.time[:10] == str(site.heartbeat.get("time"))[:10]
    clock = alarm.time[11:19] if is_today else terminal.clock_time(alarm.time)[5:16]
    return site.id + doubt, alarm_id, level, state, clock, told


def _style(site: SiteView, alarm: Event) -> str:
    if site.trouble or alarm.state in QUIET_STATES:
        return "dim"
    if alarm.active and alarm.state in AWAITING_STATES:
        return terminal.LEVEL_STYLES.get(alarm.level or "", "")
    return ""


def _warnings(overview: Overview, sites: list[SiteView], started: float) -> dict[object, Words]:
    """The watcher's own alarms, each under a key that stays the same while it lasts."""
    warnings: dict[object, Words] = {}
    if overview.broker_problem:
        warnings["broker"] = overview.broker_problem
    elif not sites and time.monotonic() - started >= SILENT_AFTER_S:
        warnings["sites"] = _NO_SITES
    for site in sites:
        if site.trouble and site.presence in (Presence.SILENT, Presence.OFFLINE):
            warnings[site.id, site.presence] = site.trouble.about(site.id)
        warnings |= {(site.id, loss): loss.about(site.id) for loss in site.losses}
    return warnings


def _summary(site: SiteView) -> Words:
    if site.trouble:
        return site.trouble
    state, blind = term(str(site.heartbeat.get("state"))), site.heartbeat.get("blind_sensors")
    active = sum(bool(alarm.active) for alarm in site.alarms)
    awaiting = sum(alarm.state in AWAITING_STATES for alarm in site.alarms)
    quiet = sum(alarm.state in QUIET_STATES for alarm in site.alarms)
    return Words(
        f"{state.en}; {active} active, {awaiting} unacknowledged, {quiet} shelved; "
        f"blind sensors: {blind}",
        f"{state.zh}；活动 {active}，未确认 {awaiting}，搁置 {quiet}；无有效读数的传感器 {blind}",
    )


def _forget_on_enter(overview: Overview) -> None:
    # Unbuffered, since Python cannot exit while a thread holds the lock of a buffered stdin.
    with suppress(OSError):
        while os.read(0, 1024):
            for site in overview.sites():
                overview.forget_missed(site.id)


def _now(sites: list[SiteView]) -> str:
    """This machine's clock, in the zone that the events beside it are written in."""
    zone = None
    with suppress(IndexError, ValueError):
        zone = datetime.fromisoformat(str(sites[0].heartbeat.get("time"))).tzinfo
    return datetime.now(UTC).astimezone(zone).isoformat(" ", "seconds")
