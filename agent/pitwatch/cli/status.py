"""`pitwatch status`: the agent's health, and every alarm that is not normal."""

import argparse
from collections.abc import Iterator
from typing import Any

import msgspec

from pitwatch.alarms.events import Event
from pitwatch.alarms.lifecycle import AWAITING_STATES, State
from pitwatch.cli.operator_options import add_operator_options, chosen_broker
from pitwatch.cli.terminal import clock_time, plain, show_table, warn
from pitwatch.mqtt.operator import OperatorLink
from pitwatch.site.description import Level
from pitwatch.site.load import load_site
from pitwatch.words import spoken


def configure(parser: argparse.ArgumentParser) -> None:
    add_operator_options(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(arguments: argparse.Namespace) -> int:
    site = load_site(arguments.site)
    with OperatorLink(site, chosen_broker(site, arguments)) as link:
        link.await_agent()

        def has_every_alarm() -> bool:
            active = sum(bool(alarm.active) for alarm in link.alarms.values())
            return bool(active >= link.status.get("alarms", {}).get("active", 0))

        if not has_every_alarm() and not link.listen_until(has_every_alarm):
            warn("The broker did not send every active alarm; raise its max_queued_messages")
        link.await_agent()
    alarms = sorted(
        (alarm for alarm in link.alarms.values() if alarm.state is not State.NORMAL), key=_urgency
    )
    if arguments.json:
        print(msgspec.json.encode({"status": link.status, "alarms": alarms}).decode())
        return 0
    for line in _health(link.status):
        print(plain(line))
    print()
    if alarms:
        show_table(("Alarm", "Level", "State", "Event", "Time", "Message"), map(_row, alarms))
    else:
        print("No alarms")
    return 0


def _urgency(alarm: Event) -> tuple[bool, int, bool, int]:
    level = Level[(alarm.level or "none").upper()]
    return not alarm.active, -level, alarm.state not in AWAITING_STATES, -alarm.seq


def _row(alarm: Event) -> tuple[object, ...]:
    state = str(alarm.state).replace("_", " ")
    if alarm.until:
        state += f" until {clock_time(alarm.until)}"
    message = alarm.message + (f" [{alarm.by}: {alarm.why}]" if alarm.by else "")
    return alarm.alarm, alarm.level or "", state, alarm.seq, clock_time(alarm.time), message


def _health(status: dict[str, Any]) -> Iterator[str]:
    yield (
        f"Site {status['site']} is {status['state']} at {clock_time(status['time'])}, "
        f"up {spoken(status['uptime_s'] * 1000).en}"
    )
    yield (
        f"Sensors: {status['sensors']}, of which {status['blind_sensors']} blind; "
        f"{status['messages']:,} messages, {status['copies']:,} copies dropped"
    )
    if status["calibrating"]:
        yield f"In calibration: {', '.join(status['calibrating'])}"
    for reason, count in status["rejected"].items():
        yield f"Rejected, {reason}: {count:,}, such as {status['rejected_examples'][reason]}"
    if models := status["models"]:
        unwell = {id_: state for id_, state in models.items() if state != "running"}
        yield f"Models: {len(models) - len(unwell)} of {len(models)} running"
        yield from (f"  {id_}: {state}" for id_, state in unwell.items())
    store = status["store"]
    yield f"Store: {store['problem'] or 'working'}" + "".join(
        f"; {count:,} {name.replace('_', ' ')}"
        for name, count in store.items()
        if name != "problem" and count
    )
    for name, link in status["links"].items():
        oldest = f", the oldest from {clock_time(link['oldest_waiting'] or '')}"
        yield (
            f"Link to the {name}: {link['problem'] or 'working'}; {link['disconnects']} "
            f"disconnects; {link['events_waiting']:,} events waiting"
            + (oldest if link["oldest_waiting"] else "")
        )
