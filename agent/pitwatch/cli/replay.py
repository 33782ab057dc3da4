"""`pitwatch replay`: what the agent would have raised on a log."""

import argparse
import sys
from itertools import chain
from pathlib import Path

from pitwatch.alarms.events import encode_event
from pitwatch.cli.file_options import add_file_options
from pitwatch.cli.site_logs import site_log_arrays
from pitwatch.cli.terminal import clock_time, show_event, show_table, warn
from pitwatch.inputs.cells import listed
from pitwatch.inputs.logs import as_tuples
from pitwatch.models.loading import load_bundles
from pitwatch.replay.forecasts import ForecastTally, forecast_tallies
from pitwatch.replay.player import Player
from pitwatch.replay.spacing import too_seldom
from pitwatch.replay.summary import AlarmTally
from pitwatch.site.load import load_site
from pitwatch.words import spoken

_EVENTS_SHOWN = 200
_FORECAST_HEADER = (
    "Forecast",
    "Of",
    "Exceedances",
    "Foreseen",
    "Median lead",
    "Raised",
    "False warnings",
    "Per 8 h shift",
)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("site", type=Path, metavar="SITE", help="the site file")
    parser.add_argument("logs", type=Path, nargs="+", metavar="LOG", help="CSV or Excel logs")
    parser.add_argument("--json", action="store_true", help="print every event, one a line")
    add_file_options(parser)


def run(arguments: argparse.Namespace) -> int:
    site = load_site(arguments.site)
    bundles = load_bundles(site.bundle_folders)
    tallies: dict[str, AlarmTally] = {}
    events = 0
    with site_log_arrays(site, arguments, "Replaying") as arrays:
        first = next(arrays)
        seldom = too_seldom(first[0], site.sensors)
        player = Player(site, bundles, int(first[0]["time"][0]))
        forecasts = forecast_tallies(player.engine)
        for events, event in enumerate(player.play_all(as_tuples(chain([first], arrays))), 1):
            if arguments.json:
                sys.stdout.write(encode_event(event).decode() + "\n")
                continue
            if events <= _EVENTS_SHOWN:
                show_event(event)
            if event.alarm:
                tallies.setdefault(event.alarm, AlarmTally(event.time)).note(event)
            if event.alarm in forecasts:
                forecasts[event.alarm].note(event)
    if unheard := player.unheard():
        warn(f"The log has no readings of: {listed(unheard, 20)}")
    if not arguments.json:
        if events > _EVENTS_SHOWN:
            print(f"… and {events - _EVENTS_SHOWN:,} more events; --json prints them all")
        _summarise(player, tallies, forecasts)
    if seldom:  # last, where a flood of faults has not pushed it off the screen
        sensor, gap_ms = seldom[0]
        warn(
            f"The log has {sensor.id} every {spoken(gap_ms).en}, beyond its stale_after_s of "
            f"{sensor.stale_after_s:g} s, so each gap is a fault. Export it more finely, or raise "
            f"stale_after_s in a copy of the site file for: {listed([s.id for s, _ in seldom], 5)}"
        )
    return 0


def _summarise(
    player: Player, tallies: dict[str, AlarmTally], forecasts: dict[str, ForecastTally]
) -> None:
    end, local_time = player.engine.timeline.now, player.engine.board.local_time
    if tallies:
        print()
        show_table(
            ("Alarm", "Worst", "Raised", "Cleared", "Time in alarm", "First", "At the end"),
            (
                (
                    alarm,
                    tally.worst.word,
                    tally.raised,
                    tally.cleared,
                    spoken(tally.active_ms(end)).en,
                    clock_time(tally.first),
                    "clear" if tally.active_since is None else "active",
                )
                for alarm, tally in sorted(tallies.items(), key=lambda item: -item[1].worst)
            ),
        )
        print()
    if forecasts:
        show_table(_FORECAST_HEADER, (_forecast_row(tally, end) for tally in forecasts.values()))
        print()
    raised = sum(tally.raised for tally in tallies.values())
    cleared = sum(tally.cleared for tally in tallies.values())
    print(
        f"{player.readings:,} readings from {clock_time(local_time(player.start))} to "
        f"{clock_time(local_time(end))}: {raised:,} raised, {cleared:,} cleared"
    )


def _forecast_row(tally: ForecastTally, end: int) -> tuple[object, ...]:
    outcome, signal = tally.outcome(end), tally.model.output
    return (
        signal.id + (" (simulated)" if signal.simulated else ""),
        f"{tally.model.inputs[0].signal} {signal.limits[0].condition(signal.unit).en}",
        outcome.exceedances,
        outcome.foreseen,
        "–" if outcome.median_lead_s is None else spoken(1000 * outcome.median_lead_s).en,
        outcome.raised,
        outcome.false_warnings,
        f"{outcome.false_per_shift:.1f}",
    )
