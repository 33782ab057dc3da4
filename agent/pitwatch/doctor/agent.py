"""What the running agent says of itself. Only its own publishing can prove its rights."""

from collections.abc import Iterator

import msgspec

from pitwatch.doctor.findings import Finding
from pitwatch.doctor.visit import Visit, says_online
from pitwatch.mqtt.topics import Topics
from pitwatch.schemas.heartbeat import Heartbeat
from pitwatch.site.description import Broker, Site

_BACKLOG = 100
_CLOCKS_APART_S = 5
_LOG = "journalctl -u pitwatch-agent"


def examine_agent(site: Site, visits: dict[Broker, Visit]) -> Iterator[Finding]:
    heard = [visit for visit in visits.values() if visit.heard_at and says_online(visit.status)]
    for broker, visit in visits.items():
        if visit not in heard:
            yield from _absence(site, broker, visit, is_running=bool(heard))
    if not heard:
        return
    try:
        heartbeat = msgspec.json.decode(heard[0].status or b"", type=Heartbeat)
    except msgspec.DecodeError as error:
        found = f"its heartbeat is not of this version of pitwatch ({error})"
        yield Finding("warn", "agent", found, "restart it, to run the installed version")
        return
    yield Finding("ok", "agent", f"it has been running for {heartbeat.uptime_s:,} s")
    if heartbeat.watchdog.timeout_s is None:
        found = "nothing would restart it if it hung"
        yield Finding("warn", "agent", found, "run it as pitwatch-agent.service")
    yield from _sensors(site, heartbeat)
    yield from _links(heartbeat)
    yield from _store(heartbeat)
    yield from _clock(heartbeat, heard[0].heard_at or 0)
    for model, state in heartbeat.models.items():
        if state != "running":
            remedy = "look at its inputs' sensors, and at its alarms in pitwatch status"
            yield Finding("warn", "models", f"{model}: {state}", remedy)
    for model, figures in heartbeat.accuracy.items():
        if figures.drifting:
            yield Finding("warn", "models", f"{model} has drifted", "run pitwatch retrain")


def _absence(site: Site, broker: Broker, visit: Visit, is_running: bool) -> Iterator[Finding]:
    rights = f"let its login read and write {Topics(site.id).status}, in the broker's ACL"
    if is_running:
        yield Finding("fail", "agent", f"it runs, but is not heard at {broker.address}", rights)
    elif says_online(visit.status):
        found = f"its heartbeat at {broker.address} has stopped"
        yield Finding("fail", "agent", found, f"read {_LOG}, and restart it")
    else:
        found = f"it is {'offline' if visit.status else 'not heard'} at {broker.address}"
        remedy = "start it, with systemctl start pitwatch-agent or pitwatch run"
        remedy += f"; if it runs, read {_LOG}" if visit.status else f"; if it runs, {rights}"
        yield Finding("fail", "agent", found, remedy)
    if broker.section == "broker":
        if visit.has_readings:
            yield Finding("ok", "sensors", "readings are arriving at the broker")
        else:
            yield Finding("warn", "sensors", "no reading came just now", _reading_remedy(site))


def _reading_remedy(site: Site) -> str:
    return (
        f"check that sensors publish to {Topics(site.id).sensors}<id> or a [[source]]'s topic, "
        "and that the broker's ACL lets them write there and the agent read"
    )


def _sensors(site: Site, heartbeat: Heartbeat) -> Iterator[Finding]:
    blind, count = heartbeat.blind_sensors, heartbeat.sensors
    if not heartbeat.messages:
        found = "the agent has had no message since it started"
        yield Finding("fail" if blind else "warn", "sensors", found, _reading_remedy(site))
    elif blind:
        found = f"{blind:,} of {count:,} are silent or faulty"
        yield Finding("fail", "sensors", found, "pitwatch status names them")
    elif unheard := heartbeat.never_heard:
        names = ", ".join(heartbeat.never_heard_examples)
        found = f"{unheard:,} of {count:,} have never been heard, such as {names}"
        remedy = "unless they are slow, check their tags against what pitwatch discover hears"
        yield Finding("warn", "sensors", found, remedy)
    else:
        yield Finding("ok", "sensors", f"none of {count:,} is silent or faulty")
    if count != len(site.sensors):
        found = f"the agent watches {count:,}, and the site file has {len(site.sensors):,}"
        yield Finding("warn", "sensors", found, "have it read the file again: pitwatch reload")
    for reason, number in heartbeat.rejected.items():
        found = f"{number:,} rejected ({reason}), such as {heartbeat.rejected_examples.get(reason)}"
        yield Finding("warn", "sensors", found, "mend the sender, or describe it in the site file")


def _links(heartbeat: Heartbeat) -> Iterator[Finding]:
    for name, link in heartbeat.links.items():
        if link.problem:
            is_denied = "refuse" in link.problem
            remedy = "in the broker's ACL, give its login the rights that the shipped one does"
            yield Finding(
                "fail",
                "permissions" if is_denied else name,
                f"the agent's link to the {name}: {link.problem}",
                remedy if is_denied else f"mend the link; {_LOG} has its history",
            )
        found = f"{link.events_waiting:,} events wait for the {name}"
        if link.events_waiting >= _BACKLOG or (link.events_waiting and link.problem):
            remedy = "they are kept, and go as soon as the link takes them"
            yield Finding("warn", "queue", f"{found}, since {link.oldest_waiting}", remedy)
        else:
            yield Finding("ok", "queue", found)


def _store(heartbeat: Heartbeat) -> Iterator[Finding]:
    store = heartbeat.store
    if store.problem:
        found = f"the agent cannot write its store ({store.problem})"
        remedy = "mend the disk before any restart, which would lose what is held in memory"
        yield Finding("fail", "disk", found, remedy)
    if store.dropped_readings or store.dropped_events:
        found = f"{store.dropped_readings:,} readings and {store.dropped_events:,} events were lost"
        yield Finding("warn", "disk", found, "the disk has failed or stalled; think of a new one")
    if problem := heartbeat.history.problem:
        found = f"compaction fails ({problem})"
        yield Finding("fail", "disk", found, "run pitwatch compact as the agent's user to see why")
    if problem := heartbeat.reports.problem:
        found = f"reports are not being made ({problem})"
        yield Finding("warn", "disk", found, "let the agent write to the folder under [reports]")


def _clock(heartbeat: Heartbeat, heard_at: float) -> Iterator[Finding]:
    if heartbeat.clock_untrusted:
        found = "the gateway's clock has stepped lately, or was never set"
        yield Finding("warn", "clock", found, "give it a time server and a battery-backed clock")
    if abs(apart_s := heartbeat.ts / 1000 - heard_at) > _CLOCKS_APART_S:
        found = f"the gateway's clock differs from this machine's by {apart_s:+,.0f} s"
        yield Finding("warn", "clock", found, "give both the same time server")
