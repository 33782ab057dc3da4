"""`pitwatch audit`: look for altered, missing, inserted or truncated events."""

import argparse
from pathlib import Path
from typing import Any

import msgspec

from pitwatch.cli.operator_options import add_operator_options, chosen_broker, chosen_settings
from pitwatch.errors import UserError
from pitwatch.mqtt.operator import OperatorLink
from pitwatch.reports.audit import HEAD_PATTERN, Head, Verdict, audit
from pitwatch.words import Words

FLAWED = 3
"""The exit status, which tells a flawed record from a mistake in the command."""
_SHOWN = 50
_READ_BYTES = 4 << 20


def configure(parser: argparse.ArgumentParser) -> None:
    add_operator_options(parser)
    parser.add_argument("--store", type=Path, metavar="DIR", help="a backup, instead of data_dir")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    add = parser.add_argument_group("heads that were kept elsewhere").add_argument
    many: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
    add("--head", type=_head, metavar="SEQ:HASH", help="as printed on a report", **many)
    add("--against", type=Path, metavar="FILE", help="an HTML report or a saved heartbeat", **many)
    add("--live", action="store_true", help="the running agent's, from its heartbeat")


def run(arguments: argparse.Namespace) -> int:
    site = chosen_settings(arguments)
    heads = [*arguments.head, *map(_head_in_file, arguments.against)]
    if arguments.live:
        with OperatorLink(site, chosen_broker(site, arguments)) as link:
            if not (head := _head_in_heartbeat(link.await_agent().heartbeat)):
                raise UserError(f"{site.path}: the agent has no store open; see pitwatch status")
        heads.append(head)
    verdict = audit(arguments.store or site.data_dir, heads)
    if arguments.json:
        result = {
            "intact": not verdict.findings,
            "events": verdict.events,
            "anchor": str(verdict.anchor),
            "head": str(verdict.head),
            "matched": [str(head) for head in verdict.matched],
            "findings": [
                {"flaw": flaw, "seq": seq, "message": words.in_language(site.language)}
                for flaw, seq, words in verdict.findings
            ],
        }
        print(msgspec.json.encode(result).decode())
    else:
        for line in _account(verdict):
            print(line.in_language(site.language))
    return FLAWED if verdict.findings else 0


def _account(verdict: Verdict) -> list[Words]:
    count, flaws, purged = verdict.events, len(verdict.findings), verdict.anchor.seq
    if flaws:
        lines = [
            Words(
                f"The audit FAILED. Findings in {count:,} events: {flaws:,}",
                f"审计未通过。{count:,} 条事件中发现 {flaws:,} 处问题",
            )
        ]
    else:
        lines = [Words(f"The chain of {count:,} events is intact", f"{count:,} 条事件的哈希链完整")]
    lines += [Words(f"  {en}", f"  {zh}") for _, _, (en, zh) in verdict.findings[:_SHOWN]]
    if flaws > _SHOWN:
        lines.append(Words("  … --json lists them all", "  … 用 --json 列出全部"))
    if purged:
        lines.append(
            Words(f"Events up to {purged} have been purged", f"事件 {purged} 及之前已清理")
        )
    lines.append(Words(f"Head: {verdict.head}", f"链头：{verdict.head}"))
    for seq, _ in verdict.matched:
        lines.append(Words(f"The head given for event {seq} matches", f"事件 {seq} 的链头相符"))
    if not verdict.matched and not flaws:
        lines.append(
            Words(
                "A chain that was rewritten whole would pass too: to rule that out, "
                "give a head that was kept elsewhere, with --head or --against",
                "整体重写的哈希链同样能通过：请用 --head 或 --against 核对另行保存的链头",
            )
        )
    return lines


def _head(text: str) -> Head:
    if not (match := HEAD_PATTERN.fullmatch("".join(text.split()))):
        raise argparse.ArgumentTypeError(
            "give the seq, a colon, and at least 16 digits of the hash"
        )
    return Head(int(match[1]), match[2])


def _head_in_file(path: Path) -> Head:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        text = file.read(_READ_BYTES)
    try:
        saved = msgspec.json.decode(text, type=dict[str, Any])
        head = _head_in_heartbeat(saved.get("status", saved))
    except (msgspec.DecodeError, RecursionError):
        match = HEAD_PATTERN.match(text.partition('<meta name="audit-head" content="')[2])
        head = _head(match[0]) if match else None
    if head is None:
        raise UserError(
            f"{path}: it holds no audit head; name an HTML report or a heartbeat in JSON, "
            "or copy the head into --head"
        )
    return head


def _head_in_heartbeat(heartbeat: Any) -> Head | None:
    try:
        return _head("{seq}:{hash}".format_map(heartbeat["audit"]))
    except (KeyError, TypeError, argparse.ArgumentTypeError):
        return None
