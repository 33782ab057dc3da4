"""`pitwatch train forecast`: logs in, a bundle and an account of it out."""

import argparse
import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryFile
from zoneinfo import ZoneInfo

from pitwatch.cli.file_options import file_options
from pitwatch.cli.terminal import warn
from pitwatch.errors import UserError, suggest
from pitwatch.forecast.log_series import LogSeries, Validity
from pitwatch.inputs.cells import listed, quoted
from pitwatch.inputs.logs import LogSensor, read_log_arrays, sensors_in
from pitwatch.inputs.sensor_names import SensorNames
from pitwatch.site.description import Sensor
from pitwatch.site.limits import amount_in
from pitwatch.site.load import load_site
from pitwatch.timeline import milliseconds
from pitwatch.units import UnitError, standard_spelling
from pitwatch_training.cli.common import progress_display
from pitwatch_training.export import check_destination, write_bundle
from pitwatch_training.forecast.examples import MOST_NEIGHBOURS, Goal
from pitwatch_training.forecast.families import RECIPES
from pitwatch_training.forecast.report import forecast_report, summary
from pitwatch_training.forecast.trainer import TASK, train_forecast

__all__ = ["RECIPES", "TASK"]

_OWN_ARGUMENTS = ("horizon", "limit", "false_warnings", "input", "site")
_LONGEST_HORIZON_S = 7 * 86400
_MOST_NAMED_NEIGHBOURS = 2 * MOST_NEIGHBOURS


def add_forecast_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(
        "forecasts", "DATA is a log, and --target the signal whose highest value is forecast."
    ).add_argument
    add("more_logs", type=Path, nargs="*", default=[], metavar="LOG", help="further logs")
    add("--horizon", type=float, metavar="SECONDS", help="how far to look ahead")
    add("--limit", metavar="VALUE", help='to warn of, such as 1.0 or "24 ppm"')
    add(
        "--false-warnings",
        type=float,
        metavar="N",
        help=f"the most to accept in a shift of 8 hours (default {Goal.false_warnings})",
    )
    add(
        "--input",
        action="append",
        metavar="SIGNAL",
        help="a neighbour to use; may be repeated (default: those of the log that help)",
    )
    add("--site", type=Path, metavar="SITE", help="for units, ranges, the zone and the limit")


def refuse_forecast_arguments(arguments: argparse.Namespace) -> None:
    if arguments.more_logs:
        raise UserError(f"{arguments.more_logs[0]}: only a forecast takes several files; give one")
    for name in _OWN_ARGUMENTS:
        if getattr(arguments, name) is not None:
            raise UserError(
                f"--{name.replace('_', '-')} is for pitwatch train {TASK}; leave it out"
            )


def train_on_logs(arguments: argparse.Namespace) -> list[str]:
    _check(arguments)
    check_destination(arguments.out)
    paths, options = [arguments.data, *arguments.more_logs], file_options(arguments)
    site = load_site(arguments.site) if arguments.site else None
    declared = {sensor.id: sensor for sensor in site.sensors} if site else {}
    sensors = [LogSensor(s.id, s.tag, s.name, s.unit) for s in declared.values()] or [
        sensor._replace(unit=standard_spelling(sensor.unit) or sensor.unit)
        for sensor in sensors_in(paths, options)
    ]
    place = str(arguments.site if declared else arguments.data)
    (target,) = _named([arguments.target], sensors, place)
    left_out = [target, *_named(arguments.ignore, sensors, place)]
    neighbours = _named(arguments.input, sensors, place) if arguments.input else sensors
    used = [target, *(sensor for sensor in neighbours if sensor not in left_out)]
    goal = Goal(
        target=target.id,
        horizon_ms=milliseconds(arguments.horizon),
        limit=_limit(arguments, target.unit, declared.get(target.id)),
        false_warnings=(
            Goal.false_warnings if arguments.false_warnings is None else arguments.false_warnings
        ),
        inputs=[sensor.id for sensor in used[1:]] if arguments.input else None,
        units={sensor.id: sensor.unit for sensor in used},
        tags={sensor.id: sensor.tag for sensor in declared.values() if sensor.tag},
        zone=site.zone if site else ZoneInfo("UTC"),
        recipe=arguments.recipe,
        provenance="simulated" if arguments.simulated else "measured",
        seed=arguments.seed,
    )
    validity = {sensor.id: _validity(declared.get(sensor.id)) for sensor in used}
    with progress_display() as on_progress, TemporaryFile() as file:
        arrays = read_log_arrays(
            paths,
            [*used, *(sensor for sensor in sensors if sensor.id not in validity)],
            goal.zone,
            options,
            warn,
            lambda share: on_progress("Reading, per cent", round(100 * share), 100),
        )
        log = LogSeries(arrays, validity, file)
        try:
            trained = train_forecast(log, goal, on_progress, warn)
        except UserError as problem:
            raise UserError(f"{', '.join(map(str, paths))}: {problem}") from None
    write_bundle(arguments.out, trained.manifest, trained.model, forecast_report(trained))
    return summary(trained)


def _check(arguments: argparse.Namespace) -> None:
    if arguments.target is None or arguments.horizon is None:
        raise UserError("Say what to forecast and how far ahead, such as --target T1 --horizon 180")
    if not 1 <= arguments.horizon <= _LONGEST_HORIZON_S:
        raise UserError(f"--horizon: give seconds, from 1 to {_LONGEST_HORIZON_S} (a week)")
    if arguments.false_warnings is not None and not 0 <= arguments.false_warnings < math.inf:
        raise UserError("--false-warnings: give a number for each shift, such as 2 or 0.5")
    if arguments.recipe not in ("auto", *RECIPES):
        raise UserError(
            f"--recipe: for a forecast, {suggest(arguments.recipe, ['auto', *RECIPES])}"
        )
    if arguments.group or arguments.stretches or arguments.augment == "wgan-gp":
        raise UserError(
            "A forecast learns from real rows, and is validated forward in time; "
            "leave out --group, --stretches and --augment"
        )
    if len(arguments.input or ()) > _MOST_NAMED_NEIGHBOURS:
        raise UserError(f"--input: name at most {_MOST_NAMED_NEIGHBOURS} neighbours")


def _named(names: Iterable[str], sensors: Sequence[LogSensor], place: str) -> list[LogSensor]:
    known, found = SensorNames(sensors), {}
    for name in names:
        matches = [sensors[index] for index in known.called(name)]
        if len(matches) > 1:
            ids = listed([sensor.id for sensor in matches])
            raise UserError(f"{place}: {quoted(name)} could be any of {ids}; give its id")
        if not matches:
            remedy = suggest(name, (sensor.id for sensor in sensors))
            raise UserError(f"{place}: there is no signal {quoted(name)}; {remedy}")
        found[matches[0].id] = matches[0]
    return list(found.values())


def _limit(arguments: argparse.Namespace, unit: str, sensor: Sensor | None) -> float | None:
    """As given, or else the first that the site file has the target reach."""
    if arguments.limit is None:
        limits = sensor.limits if sensor else ()
        limit = min((each.value for each in limits if each.direction == "high"), default=None)
        if limit is None and arguments.false_warnings is not None:
            raise UserError("--false-warnings needs a limit to warn of; add --limit")
        return limit
    try:
        limit = float(arguments.limit)
    except ValueError:
        try:
            return amount_in(unit, arguments.limit)
        except UnitError as error:
            raise UserError(
                f"--limit: {error}; a bare number is taken to be in {unit or 'the unit of the log'}"
            ) from None
    if not math.isfinite(limit):
        raise UserError("--limit: give a number, such as 1.0")
    return limit


def _validity(sensor: Sensor | None) -> Validity:
    return Validity(sensor.lowest, sensor.highest, sensor.sentinels) if sensor else Validity()
