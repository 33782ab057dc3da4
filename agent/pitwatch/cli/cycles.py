"""`pitwatch cycles`: the load cycles of hydraulic supports in a log, as the agent finds them."""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

from pitwatch.cli.file_options import add_file_options
from pitwatch.cli.site_logs import site_log_readings
from pitwatch.cli.terminal import warn
from pitwatch.csv_output import write_csv
from pitwatch.engine.core import Engine
from pitwatch.engine.hazards.faces import FaceWatch
from pitwatch.errors import UserError
from pitwatch.inputs.cells import listed
from pitwatch.inputs.readings import LATE, NO_VALUE
from pitwatch.mining.face import Weighting
from pitwatch.mining.leg_cycles import Cycle, Leg
from pitwatch.mining.pressure_scale import IMPOSSIBLE_MPA, MISREAD_SHARE, SLACK_MPA, PressureScale
from pitwatch.replay.player import Player, TimedReading
from pitwatch.site.description import Site
from pitwatch.site.hazards.face_signals import LISTS
from pitwatch.site.hazards.patterns import as_stretches
from pitwatch.site.load import load_site
from pitwatch.site.quantities import QUANTITIES
from pitwatch.units import Conversion, conversion

_CYCLE_COLUMNS = (
    *("face", "support", "gauge", "start", "end", "minutes"),
    *("setting_mpa", "end_mpa", "time_weighted_mpa", "peak_mpa"),
    *("setting_kn", "end_kn", "time_weighted_kn", "yields", "weighting", "has_gap"),
)
_WEIGHTING_COLUMNS = (
    *("face", "start", "end", "lines", "supports"),
    *("interval_m", "dynamic_coefficient", "peak_kn"),
)
_SAMPLED = 1000  # of each chunk
Row = tuple[object, ...]


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("site", type=Path, metavar="SITE", help="the site file")
    add("logs", type=Path, nargs="+", metavar="LOG", help="CSV or Excel logs of leg pressures")
    add("--weightings", action="store_true", help="write a row for each weighting instead")
    add("--out", type=Path, metavar="FILE.csv", help="default: standard output")
    add_file_options(parser)


def run(arguments: argparse.Namespace) -> int:
    site = replace(load_site(arguments.site), models=[])
    gauges = {each.id for each in site.sensors if each.quantity is QUANTITIES["leg_pressure"]}
    if not gauges:
        raise UserError(
            f"{site.path}: it has no leg pressures; describe the supports in a [[face]]"
        )
    if arguments.out and arguments.out.exists():
        for source in (arguments.site, *arguments.logs):
            if source.exists() and arguments.out.samefile(source):
                raise UserError(f"{arguments.out}: that is an input; give --out another name")
    with site_log_readings(site, arguments, "Finding cycles") as chunks:
        first = next(chunks)
        player = Player(site, {}, first[0][0])
        finder = _Finder(site, player.engine, gauges)
        scale = _Scale(site, gauges)

        def rows() -> Iterator[Row]:
            for chunk in chain([first], chunks):
                scale.note(chunk)
                player.play(chunk)
                found, finder.rows = finder.rows, []
                yield from () if arguments.weightings else found
            player.finish()
            if gauges.issubset(player.unheard()):
                raise UserError(
                    f"{arguments.logs[0]}: it has no readings of the site's legs, such as "
                    f"{min(gauges)}; give the [[face]] a tag that matches the log's headers"
                )
            scale.check(arguments.logs[0])
            yield from finder.weighting_rows() if arguments.weightings else ()

        columns = _WEIGHTING_COLUMNS if arguments.weightings else _CYCLE_COLUMNS
        write_csv(columns, rows(), arguments.out)
    if unheard := [id_ for id_ in player.unheard() if id_ in gauges]:
        warn(f"The log has no readings of: {listed(unheard, 20)}")
    finder.summarise()
    return 0


class _Scale:
    def __init__(self, site: Site, gauges: set[str]) -> None:
        self._site = site
        self._to_mpa = {
            index: conversion(sensor.unit, "MPa").scale
            for index, sensor in enumerate(site.sensors)
            if sensor.id in gauges
        }
        self._pressures = PressureScale()

    def note(self, chunk: Sequence[TimedReading]) -> None:
        to_mpa, some = self._to_mpa, chunk[:_SAMPLED]
        self._pressures.add(value * to_mpa[at] for _, at, value, _ in some if at in to_mpa)

    def check(self, log: Path) -> None:
        too_low, too_high = self._pressures.shares() or (0, 0)
        remedy = f"check the legs' unit in {self._site.path}"
        if too_high > 1 / 2:
            raise UserError(
                f"{log}: most pressures read as over {IMPOSSIBLE_MPA} MPa, "
                f"as bar do when taken for MPa; {remedy}"
            )
        if too_low >= MISREAD_SHARE:
            warn(
                f"{log}: most pressures read as under {SLACK_MPA} MPa, "
                f"as MPa do when taken for bar; {remedy}"
            )


class _Finder:
    def __init__(self, site: Site, engine: Engine, gauges: set[str]) -> None:
        self.rows: list[Row] = []
        self._engine, self._cycles = engine, 0
        self._weightings: dict[tuple[str, int], tuple[FaceWatch, Weighting]] = {}
        self._support_of = {
            gauge.signal: support
            for face in site.faces
            for support in face.supports
            for gauge in support.gauges
        }
        for watch in engine.hazards.faces:
            watch.tabulate(partial(self._add, watch), partial(self._note_weighting, watch))
        for id_ in gauges - self._support_of.keys():  # a [[sensor]] that belongs to no face
            point = engine.points[id_]
            to_mpa = conversion(point.signal.unit, "MPa")
            point.listeners += (partial(self._feed, Leg(id_), to_mpa),)

    def weighting_rows(self) -> Iterator[Row]:
        for watch, weighting in self._weightings.values():
            face, named = watch.face, set(weighting.supports)
            yield (
                face.id,
                self._time(weighting.start_ms),
                weighting.end_ms and self._time(weighting.end_ms),
                " ".join(weighting.lines),
                as_stretches(support.number for support in face.supports if support.id in named),
                weighting.interval_m,
                round(weighting.dynamic_coefficient, 2),
                round(weighting.peak_mpa * face.kn_per_mpa),
            )

    def summarise(self) -> None:
        warn(f"{self._cycles:,} cycles and {len(self._weightings):,} weightings")
        for watch in self._engine.hazards.faces:
            lists = {"leaking": watch.legs.leaking_legs(), "stuck": watch.legs.stuck_gauges()}
            for name, ids in lists.items():
                if ids:
                    warn(f"{watch.face.id}: {LISTS[name].en} at the end: {listed(ids, 20)}")

    def _note_weighting(self, watch: FaceWatch) -> None:
        if weighting := watch.legs.weighting or watch.legs.last_weighting:
            self._weightings[watch.face.id, weighting.start_ms] = watch, weighting

    def _feed(self, leg: Leg, to_mpa: Conversion, ts: int, value: float, quality: int) -> None:
        if not quality & (NO_VALUE | LATE) and (cycle := leg.feed(ts, to_mpa(value))):
            self._add(None, cycle)

    def _add(self, watch: FaceWatch | None, cycle: Cycle) -> None:
        pressures = (cycle.setting_mpa, cycle.end_mpa, cycle.time_weighted_mpa)
        support = self._support_of.get(cycle.leg)
        forces: list[float | None] = [None] * len(pressures)
        is_weighting = None
        if watch and support:
            forces = [mpa and round(mpa * watch.face.kn_per_mpa) for mpa in pressures]
            weighting = watch.legs.weighting
            is_weighting = weighting is not None and support.id in weighting.supports
        self._cycles += 1
        self.rows.append(
            (
                watch and watch.face.id,
                support and support.number,
                cycle.leg,
                self._time(cycle.start_ms),
                self._time(cycle.end_ms),
                round((cycle.end_ms - cycle.start_ms) / 60_000, 1),
                *(mpa and round(mpa, 2) for mpa in (*pressures, cycle.peak_mpa)),
                *forces,
                cycle.yields,
                is_weighting,
                cycle.has_gap,
            )
        )

    def _time(self, ts: int) -> str:
        return self._engine.board.local_time(ts - ts % 1000).replace(".000", "")
