"""`pitwatch discover`: listen to a broker, show what it carries, and draft a site file."""

import argparse
import math
import sys
import time
from collections.abc import Iterator
from contextlib import closing, redirect_stdout, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console

from pitwatch.cli.list_options import add_list_options, read_list
from pitwatch.cli.terminal import show_table, warn
from pitwatch.drafting.listening import Listener
from pitwatch.drafting.options import DEFAULT_SITE_ID, add_site_options, broker_url, chosen_timezone
from pitwatch.drafting.site_text import (
    Header,
    as_id,
    checked,
    checked_header,
    refuse_existing,
    section,
    write_new,
)
from pitwatch.drafting.survey import Survey
from pitwatch.drafting.survey_text import INTRODUCTION, Draft, draft_from, measure_of
from pitwatch.errors import UserError
from pitwatch.inputs.payloads.filters import is_filter
from pitwatch.inputs.readings import quality_words
from pitwatch.site.description import Broker
from pitwatch.words import spoken

if TYPE_CHECKING:
    from pitwatch.drafting.list_text import ListedSite

_FILES = ("password_file", "ca_file", "cert_file", "key_file")
_ROWS_SHOWN = 60
_LAG_WORTH_A_WORD_S = 60


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("broker", metavar="BROKER", help="such as mqtt://10.0.0.5:1883, or mqtts://… for TLS")
    add("--seconds", type=float, default=30, help="how long to listen (default: 30)")
    add("--topic", action="append", metavar="FILTER", help="listen only here; may be repeated")
    add("--out", type=Path, metavar="SITE", help="write the draft here, not to standard output")
    add(
        "--rebirth",
        action="store_true",
        help="ask Sparkplug nodes for their births; without this, nothing is published",
    )
    add_site_options(parser)
    add = parser.add_argument_group("signing in").add_argument
    add("--protocol", choices=("5", "3.1.1"), help="of MQTT (default: 5)")
    add("--username")
    add("--password-env", metavar="NAME", help="the environment variable that holds the password")
    for key in _FILES:
        add(f"--{key.replace('_', '-')}", type=Path, metavar="FILE")
    add_list_options(parser)


def run(arguments: argparse.Namespace) -> int:
    filters = arguments.topic or ["#"]
    if wrong := [each for each in filters if not is_filter(each)]:
        raise UserError(
            f'--topic {wrong[0]!r}: "+" stands alone in a level, and "#" only in the last'
        )
    if not 0 < arguments.seconds < math.inf:
        raise UserError("--seconds: give a time above 0")
    if arguments.out:
        refuse_existing(arguments.out)
    header = _header(arguments)
    site = checked_header(header)
    if listed := arguments.sensors and read_list(arguments):
        any_source = section("[[source]]", {"format": "json", "topic": "any"})
        listed.text(header.text() + any_source)  # its mistakes, before the wait
    survey = Survey(site.zone)
    _listen(site.brokers[0], filters, survey, arguments)
    heard_ids = [id_ for id_, _ in survey.site_ids.most_common() if id_ == as_id(id_)]
    header = replace(header, id=arguments.id or next(iter(heard_ids), DEFAULT_SITE_ID))
    draft = draft_from(survey, header.id)
    with redirect_stdout(sys.stdout if arguments.out else sys.stderr):
        _show(survey, draft, with_guesses=not listed)
    for remark in _remarks(survey, draft, header.id, arguments.rebirth):
        warn(remark)
    if not draft.sensors:
        raise UserError(
            f"{site.brokers[0].address}: no readings were heard; listen for longer with "
            "--seconds, and check that this user may read the sensors' topics"
        )
    text = _listed_text(header, draft, listed) if listed else _guessed_text(header, draft)
    if arguments.out:
        write_new(arguments.out, text)
        to_do = "Read it" if listed else "Check its units, and add locations or limits"
        print(f"Wrote {arguments.out}. {to_do}, then: pitwatch check {arguments.out}")
    else:
        print(text, end="")
    return 0


def _guessed_text(header: Header, draft: Draft) -> str:
    text = "\n".join([INTRODUCTION, header.text(), draft.text()])
    for line, mistake in checked(text)[1][:10]:
        warn(f"Mend line {line} of the draft: {mistake}")
    return text


def _listed_text(header: Header, draft: Draft, listed: "ListedSite") -> str:
    from pitwatch.drafting.matching import give_addresses  # it needs the file reader

    remarks = give_addresses(listed.sensors, draft.sensors)
    text, site = listed.text("\n".join([header.text(), *draft.sources]))
    for remark in (*remarks, *listed.remarks(site)):
        warn(remark)
    return text


def _header(arguments: argparse.Namespace) -> Header:
    broker = {"url": broker_url(arguments.broker)}
    broker |= {key: vars(arguments)[key] for key in ("protocol", "username", "password_env")}
    broker |= {key: str(path.absolute()) for key in _FILES if (path := vars(arguments)[key])}
    site_id, regulation = arguments.id or DEFAULT_SITE_ID, arguments.regulation or "none"
    return Header(site_id, chosen_timezone(arguments), regulation, arguments.language, broker)


def _listen(
    broker: Broker, filters: list[str], survey: Survey, arguments: argparse.Namespace
) -> None:
    asked: set[str] = set()
    with (
        closing(Listener(broker, filters, survey.hear)) as listener,
        suppress(KeyboardInterrupt),  # what has been heard so far is still worth a draft
    ):
        warn(f"Listening to {broker.address} for {arguments.seconds:g} s; Ctrl-C ends it sooner")
        stop_at, review_at = time.monotonic() + arguments.seconds, 0.0
        with Console(stderr=True).status("") as progress:
            while (now := time.monotonic()) < stop_at:
                if not listener.listen():
                    warn("The broker closed the connection; this is what was heard until then")
                    return
                if now >= review_at:
                    review_at = now + 0.2
                    progress.update(f"{survey.messages:,} messages; {stop_at - now:.0f} s to go")
                    if arguments.rebirth:
                        _ask_for_births(listener, survey, filters, asked)


def _ask_for_births(
    listener: Listener, survey: Survey, filters: list[str], asked: set[str]
) -> None:
    """Once each: the nodes that have been heard without a birth, and those that --topic names."""
    from pitwatch.inputs.payloads.sparkplug_metrics import rebirth_request
    from pitwatch.inputs.payloads.sparkplug_nodes import command_topic, node_named_by

    for node in {*survey.nodes_without_birth(), *filter(None, map(node_named_by, filters))} - asked:
        asked.add(node)
        listener.publish(command_topic(node), rebirth_request(time.time_ns() // 1_000_000))


def _show(survey: Survey, draft: Draft, with_guesses: bool) -> None:
    rows = [
        (
            sensor.id,
            sensor.source or "native",
            sensor.qualified,
            sensor.tag.count,
            f"{sensor.tag.value:g}",
            quality_words(sensor.tag.bits),
            *(measure_of(sensor)[:2] if with_guesses else ()),
        )
        for sensor in draft.sensors[:_ROWS_SHOWN]
    ]
    if rows:
        headings = ("Sensor", "Source", "Tag", "Readings", "Last", "Quality", "Quantity", "Unit")
        show_table(headings[: len(rows[0])], rows)
    if len(draft.sensors) > len(rows):
        print(f"… and {len(draft.sensors) - len(rows):,} more")
    print(f"{survey.messages:,} messages; {len(draft.sensors):,} sensors")


def _remarks(survey: Survey, draft: Draft, site_id: str, has_asked: bool) -> Iterator[str]:
    for reason, count in survey.unread.items():
        yield f"Not read ({reason}): {count:,}, on {', '.join(survey.unread_topics[reason])}"
    drafted = {id(sensor.tag) for sensor in draft.sensors}
    tags = [tag for stream in survey.streams.values() for tag in stream.tags.values()]
    if left := [(tag.name or tag.topic)[:60] for tag in tags if id(tag) not in drafted]:
        yield (
            f"Left out, as no numbers or no usable names: {len(left):,} tags, such as "
            + ", ".join(list(dict.fromkeys(left))[:8])
        )
    if others := [other for other in survey.site_ids if other != site_id]:
        yield f"Sensors of another site were heard too; draft it with --id {others[0]}"
    if nodes := survey.nodes_without_birth():
        remedy = "they did not answer" if has_asked else "add --rebirth to ask for one"
        yield f"No birth, which lists its tags, came from {', '.join(nodes[:8])}; {remedy}"
    late = [s for s in draft.sensors if abs(s.tag.lag_s or 0) > _LAG_WORTH_A_WORD_S]
    if late:
        lag_s = late[0].tag.lag_s or 0
        yield (
            f"{len(late):,} sensors are stamped far from this computer's time, such as "
            f"{late[0].id}, {spoken(lag_s * 1000).en} {'behind' if lag_s > 0 else 'ahead'}; "
            "check their clocks and --timezone"
        )
