"""`pitwatch status`: the agent's health, and every alarm that is not normal."""

import argparse
from collections.abc import Iterator
from typing import Any

import msgspec

from pitwatch.alarms.vocabulary import term
from pitwatch.cli.operator_options import add_operator_options, chosen_broker, chosen_settings
from pitwatch.cli.terminal import ALARM_HEADER, alarm_row, clock_time, plain, show_table, warn
from pitwatch.mqtt.operator import OperatorLink
from pitwatch.words import Words, spoken

_INCOMPLETE = Words(
    "The broker did not send every active alarm; raise its max_queued_messages",
    "消息服务器未发送全部活动报警；请调大其 max_queued_messages",
)
_STORE_COUNTS = {
    "unstored_readings": "条读数未保存",
    "dropped_readings": "条读数已丢弃",
    "dropped_events": "条事件已丢弃",
}


def configure(parser: argparse.ArgumentParser) -> None:
    add_operator_options(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(arguments: argparse.Namespace) -> int:
    site = chosen_settings(arguments)
    language = site.language
    with OperatorLink(site, chosen_broker(site, arguments)) as link:
        link.await_agent()
        if not link.await_every_alarm():
            warn(_INCOMPLETE.in_language(language))
        view = link.await_agent()
    if arguments.json:
        print(msgspec.json.encode({"status": view.heartbeat, "alarms": view.alarms}).decode())
        return 0
    for line in _health(view.heartbeat):
        print(plain(line.in_language(language)))
    print()
    if view.alarms:
        header = [title.in_language(language) for title in ALARM_HEADER]
        show_table(header, (alarm_row(alarm, language) for alarm in view.alarms))
    else:
        print(Words("No alarms", "无报警").in_language(language))
    return 0


def _health(status: dict[str, Any]) -> Iterator[Words]:
    state, up = term(status["state"]), spoken(status["uptime_s"] * 1000)
    site, time = status["site"], clock_time(status["time"])
    yield Words(
        f"Site {site} is {state.en} at {time}, up {up.en}",
        f"站点 {site} {state.zh}，时间 {time}，已运行 {up.zh}",
    )
    yield Words(
        "Sensors: {sensors}, of which {blind_sensors} blind; "
        "{messages:,} messages, {copies:,} copies dropped".format_map(status),
        "传感器 {sensors} 个，其中 {blind_sensors} 个无有效读数；"
        "消息 {messages:,} 条，丢弃重复 {copies:,} 条".format_map(status),
    )
    if calibrating := ", ".join(status["calibrating"]):
        yield Words(f"In calibration: {calibrating}", f"调校中：{calibrating}")
    for reason, count in status["rejected"].items():
        example = status["rejected_examples"][reason]
        yield Words(
            f"Rejected, {reason}: {count:,}, such as {example}",
            f"已拒收（{reason}）{count:,} 条，例如 {example}",
        )
    if unheard := status.get("never_heard"):
        names = ", ".join(status["never_heard_examples"])
        yield Words(
            f"Never heard: {unheard:,}, such as {names}", f"从未收到 {unheard:,} 个，例如 {names}"
        )
    yield from (_source(name, source) for name, source in status.get("sources", {}).items())
    if models := status["models"]:
        unwell = {id_: state for id_, state in models.items() if state != "running"}
        well, total = len(models) - len(unwell), len(models)
        yield Words(f"Models: {well} of {total} sound", f"模型 {total} 个，{well} 个正常")
        yield from (Words.verbatim(f"  {id_}: {state}") for id_, state in unwell.items())
    yield _store(status["store"])
    for name, link in status["links"].items():
        yield _link(name, link)
    if reports := status.get("reports"):
        problem, latest = reports["problem"], reports["latest"]
        yield Words(
            f"Reports: {problem or 'working'}" + (f"; the latest is {latest}" if latest else ""),
            f"报表：{problem or '正常'}" + (f"；最近一份为 {latest}" if latest else ""),
        )


def _source(name: str, source: dict[str, Any]) -> Words:
    messages, heard = source["messages"], source["sensors_heard"]
    en = f"Source {name}: {messages:,} messages, {heard:,} sensors heard"
    zh = f"数据源 {name}：消息 {messages:,} 条，收到 {heard:,} 个传感器"
    if unknown := source["unknown_tags"]:
        names = ", ".join(source["unknown_tag_examples"])
        en += f"; {unknown:,} unknown tags, such as {names}"
        zh += f"；未知测点 {unknown:,} 个，例如 {names}"
    if unborn := ", ".join(source.get("nodes_awaiting_birth", ())):
        en, zh = f"{en}; nodes awaiting a birth: {unborn}", f"{zh}；等待上线报文的节点：{unborn}"
    return Words(en, zh)


def _store(store: dict[str, Any]) -> Words:
    en, zh = f"Store: {store['problem'] or 'working'}", f"存储：{store['problem'] or '正常'}"
    for name, chinese in _STORE_COUNTS.items():
        if count := store[name]:
            en, zh = f"{en}; {count:,} {name.replace('_', ' ')}", f"{zh}；{count:,} {chinese}"
    return Words(en, zh)


def _link(name: str, link: dict[str, Any]) -> Words:
    problem, breaks, waiting = link["problem"], link["disconnects"], link["events_waiting"]
    oldest = clock_time(link["oldest_waiting"] or "")
    return Words(
        f"Link to the {name}: {problem or 'working'}; {breaks} disconnects; "
        f"{waiting:,} events waiting" + (f", the oldest from {oldest}" if oldest else ""),
        f"链路 {name}：{problem or '正常'}；断开 {breaks} 次；待发事件 {waiting:,} 条"
        + (f"，最早的在 {oldest}" if oldest else ""),
    )
