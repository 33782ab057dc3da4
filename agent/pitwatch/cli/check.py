"""`pitwatch check`: every mistake in a site file, or else the limits that will apply."""

import argparse
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

from pitwatch.cli.site_checks import checked_bundles, note_credential_mistakes
from pitwatch.cli.terminal import show_table, warn
from pitwatch.inputs.cells import listed
from pitwatch.site.description import Limit, Signal, Site
from pitwatch.site.hazards.parts import Condition, Station
from pitwatch.site.load import draft_site
from pitwatch.site.quantities import QUANTITIES

_LONGEST_LIST = 6
_Rows = tuple[tuple[str, ...], ...]


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("site", type=Path, metavar="SITE", help="the site file")
    parser.add_argument("--all", action="store_true", help="do not merge signals that are alike")


def run(arguments: argparse.Namespace) -> int:
    document, site = draft_site(arguments.site)
    note_credential_mistakes(document, site)
    checked_bundles(document, site)
    document.raise_mistakes()
    alike = _alike(site)
    rows = []
    for limits, ids in alike.items():
        if len(ids) > _LONGEST_LIST and not arguments.all:
            ids = [f"{ids[0]} … {ids[-1]} ({len(ids)} alike)"]
        rows += [(id_, *limit) for id_ in ids for limit in limits]
    if rows:
        show_table(("Signal", "Level", "Raised", "Cleared", "Source", "Action"), rows)
    _warn_of_no_limits(site)
    for ids in alike.values():
        _warn_of_late_levels(site.signals[ids[0]].limits, ids)
    running = {model.output.id for model in site.models}
    if waiting := [id_ for id_ in site.slots if id_ in site.signals and id_ not in running]:
        warn(f"No estimate and no alarm until pitwatch retrain has a model: {', '.join(waiting)}")
    _warn_of_unpaired_co(site)
    for station in _distinct_plans(site):
        print()
        show_table((f"Stage of {station.id}", "Level", "Reached by"), _stage_rows(site, station))
    limited = sum(map(len, alike.values()))
    print(
        f"{site.path} is valid: {len(site.sensors)} sensors and {len(site.models)} models; "
        f"{limited} of {len(site.signals)} signals have limits"
    )
    return 0


def _alike(site: Site) -> dict[_Rows, list[str]]:
    """The signals that have each set of limits."""
    alike: dict[_Rows, list[str]] = {}
    by_identity: dict[int, list[str]] = {}  # sensors of one kind share their limits
    for signal in site.signals.values():
        if signal.limits:
            if (ids := by_identity.get(id(signal.limits))) is None:
                rows = tuple(_row(signal, limit) for limit in signal.limits)
                ids = by_identity[id(signal.limits)] = alike.setdefault(rows, [])
            ids.append(signal.id)
    return alike


def _warn_of_no_limits(site: Site) -> None:
    unlimited = [sensor for sensor in site.sensors if not sensor.limits]
    for sensor in unlimited:
        if sensor.location:
            warn(
                f"{sensor.id} has no limits: {site.regulation} sets none for "
                f'{sensor.quantity.label.en} at "{sensor.location}". Write the mine\'s own'
            )
    if idle := [
        sensor.id
        for sensor in unlimited
        if sensor.quantity.is_gas and not sensor.location and sensor.id not in site.inputs
    ]:
        warn(f"These gas sensors cannot alarm; give each a location or limits: {listed(idle)}")


def _warn_of_late_levels(limits: Sequence[Limit], ids: list[str]) -> None:
    """The site's limits are checked among themselves, but may cross the regulation's."""
    for own, graver in combinations(limits, 2):
        is_late = own.sign * own.value > own.sign * graver.value
        if is_late and own.direction == graver.direction and graver.clause and not own.clause:
            warn(
                f"{listed(ids, 5)}: the {own.level.word} at {own.value:g} gives no notice, since "
                f"{graver.clause} brings the {graver.level.word} level at {graver.value:g}"
            )
            return


def _warn_of_unpaired_co(site: Site) -> None:
    if site.regulation != "us-msha":
        return
    paired = {id_ for airway in site.airways for id_ in airway.co_sensors}
    unpaired = [
        sensor.id
        for sensor in site.sensors
        if sensor.quantity is QUANTITIES["co"] and sensor.location and sensor.id not in paired
    ]
    if len(unpaired) > 1:
        warn(
            "Two consecutive CO sensors in alert are an alarm (30 CFR 75.351(c)), but no "
            f"[[airway]] gives the order of: {', '.join(unpaired)}"
        )


def _distinct_plans(site: Site) -> list[Station]:
    """The first station to follow each plan."""
    first: dict[str, Station] = {}
    for station in site.stations:
        first.setdefault(repr(station.stages), station)
    return [station for station in first.values() if station.stages]


def _stage_rows(site: Site, station: Station) -> list[tuple[str, ...]]:
    def told(condition: Condition) -> str:
        of = condition.of
        unit = "°C" if of == "temperature" else site.signals[f"{station.id}.{of}"].unit
        return f"{of}: {condition.limit.condition(unit).en}"

    rows: list[tuple[str, ...]] = []
    for number, stage in enumerate(station.stages, 1):
        ways = [*map(told, stage.any_of), " and ".join(map(told, stage.all_of))]
        rows += [(f"{number} {stage.name.en}", stage.level.word, way) for way in ways if way]
    return rows


def _row(signal: Signal, limit: Limit) -> tuple[str, ...]:
    raised = limit.condition(signal.unit).en
    if limit.on_delay_s:
        raised += f" for {limit.on_delay_s:g} s"
    side = "above" if limit.direction == "low" else "below"
    if limit.clear is not None or limit.inclusive:
        cleared = f"{side} {limit.value if limit.clear is None else limit.clear:g} {signal.unit}"
    else:
        cleared = f"at or {side} {limit.value:g} {signal.unit}"
    cleared = cleared.rstrip()
    if limit.off_delay_s:
        cleared += f" for {limit.off_delay_s:g} s"
    if limit.latch:
        cleared += ", then reset"
    source = f"site file, tightening {limit.clause}" if limit.tightened else limit.clause
    return (
        limit.level.word,
        raised,
        cleared,
        source or ("default" if limit.is_default else "site file"),
        limit.action.en if limit.action else "",
    )
