"""`pitwatch check`: every mistake in a site file, or else the limits that will apply."""

import argparse
from collections import defaultdict
from pathlib import Path

from pitwatch.cli.site_checks import checked_bundles, note_credential_mistakes
from pitwatch.cli.terminal import show_table, warn
from pitwatch.site.description import Limit, Signal
from pitwatch.site.load import draft_site

_LONGEST_LIST = 6


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("site", type=Path, metavar="SITE", help="the site file")
    parser.add_argument("--all", action="store_true", help="do not merge signals that are alike")


def run(arguments: argparse.Namespace) -> int:
    document, site = draft_site(arguments.site)
    note_credential_mistakes(document, site)
    checked_bundles(document, site)
    document.raise_mistakes()
    alike = defaultdict(list)
    for signal in site.signals.values():
        if signal.limits:
            alike[tuple(_row(signal, limit) for limit in signal.limits)].append(signal.id)
    rows = []
    for limits, ids in alike.items():
        if len(ids) > _LONGEST_LIST and not arguments.all:
            ids = [f"{ids[0]} … {ids[-1]} ({len(ids)} alike)"]
        rows += [(id_, *limit) for id_ in ids for limit in limits]
    if rows:
        show_table(("Signal", "Level", "Raised", "Cleared", "Source", "Action"), rows)
    for sensor in site.sensors:
        if sensor.location and not sensor.limits:
            warn(
                f"{sensor.id} has no limits: {site.regulation} sets none for "
                f'{sensor.quantity.label.en} at "{sensor.location}". Write the mine\'s own'
            )
    limited = sum(map(len, alike.values()))
    print(
        f"{site.path} is valid: {len(site.sensors)} sensors and {len(site.models)} models; "
        f"{limited} of {len(site.signals)} signals have limits"
    )
    return 0


def _row(signal: Signal, limit: Limit) -> tuple[str, ...]:
    raised = limit.condition(signal.unit).en
    if limit.on_delay_s:
        raised += f" for {limit.on_delay_s:g} s"
    side = "above" if limit.direction == "low" else "below"
    if limit.clear is not None or limit.inclusive:
        cleared = f"{side} {limit.value if limit.clear is None else limit.clear:g} {signal.unit}"
    else:
        cleared = f"at or {side} {limit.value:g} {signal.unit}"
    if limit.off_delay_s:
        cleared += f" for {limit.off_delay_s:g} s"
    if limit.latch:
        cleared += ", then reset"
    source = f"site file, tightening {limit.clause}" if limit.tightened else limit.clause
    return (
        limit.level.word,
        raised,
        cleared,
        source or "site file",
        limit.action.en if limit.action else "",
    )
