"""The engine that the service, replay and rule tests all drive.

A driver repeats: `advance` the time, hand over readings and commands, `settle`, and `collect`.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

import msgspec

from pitwatch.alarms.alarm import Alarm
from pitwatch.alarms.board import Board
from pitwatch.alarms.events import Event
from pitwatch.engine import adoption, lineage, site_changes
from pitwatch.engine.accuracy import Accuracy
from pitwatch.engine.calibration import Calibrations
from pitwatch.engine.commands import Commands
from pitwatch.engine.estimates import Bundles, Estimates
from pitwatch.engine.faults import Faults
from pitwatch.engine.gateway_clock import GatewayClock
from pitwatch.engine.gather import Gatherer
from pitwatch.engine.hazards.desk import Desk
from pitwatch.engine.hazards.watches import Watches
from pitwatch.engine.intake import Intake, judge_value
from pitwatch.engine.memory import Catalogue, Memory, Orders, recall, take_checkpoint
from pitwatch.engine.outputs import Outputs
from pitwatch.engine.point import Point, SensorPoint
from pitwatch.engine.sources import DEFAULT_SOURCE, Source
from pitwatch.inputs.readings import GOOD, NO_VALUE, RECORD, RESTORED
from pitwatch.site.description import Formula, Sensor, Site
from pitwatch.site.sources import Binding
from pitwatch.timeline import Timeline

GENERATION = 100_000
"""Readings between checkpoints. Copies are known among at least this many."""


@dataclass(slots=True)
class Changes:
    """All that has happened since the last collection. It must be stored whole or not at all."""

    events: list[Event]
    alarms: list[Alarm]
    journal: bytes
    facts: dict[str, bytes]
    checkpoint: bytes | None


class Engine:
    def __init__(
        self,
        site: Site,
        now: int,
        bundles: Bundles | None = None,
        memory: Memory | None = None,
        skew: int = 0,
    ) -> None:
        memory = memory or Memory()
        self.site, self.bundles = site, bundles or {}
        self.timeline = timeline = Timeline(now, skew)
        self.board = board = Board(timeline, site.zone, memory.next_seq, memory.alarms)
        self.journal = bytearray()
        self.is_stored = True
        """A driver that stores nothing turns this off, and is spared the checkpoints."""
        self.readings = 0
        """How many readings and computed values have been collected."""
        self.points: dict[str, Point] = {
            signal.id: SensorPoint(number, signal, board, timeline)
            if isinstance(signal, Sensor)
            else Point(number, signal, board, timeline)
            for number, signal in enumerate(site.signals.values())
        }
        self.sensors = {id_: p for id_, p in self.points.items() if isinstance(p, SensorPoint)}
        self.catalogue: Catalogue = [(signal.id, signal.unit) for signal in site.signals.values()]
        self.clock = GatewayClock(board, timeline)
        self.outputs = Outputs(timeline, self.journal)
        self.calibrations = Calibrations(board, timeline)
        self.commands = Commands(board, timeline, self.points, self.calibrations)
        faults = Faults(board, timeline)
        self._sources = self._group_by_source(faults)
        self.intake = Intake(timeline, self.journal, self._sources, self.calibrations)
        self.facts = dict(memory.facts)
        """As last collected."""
        self._new_facts: dict[str, bytes] = {}
        lineage.retire_modelless(site, self.points, board)
        desk = Desk(self.points, board, timeline, self.outputs, self.facts, self.save)
        self.hazards = Watches(site, desk)
        inputs = self.points | self.hazards.sampled_points()
        for formula in site.formulas:
            compute = partial(self._compute, formula, self.points[formula.output.id])
            Gatherer(formula.inputs, inputs, timeline, compute)
        self.estimates = Estimates(
            site.models, self.bundles, inputs, board, timeline, faults, self.outputs, site.shadows
        )
        lineage.await_sensors(site, self.points, timeline)
        self.accuracy = Accuracy(
            site, self.bundles, self.points, board, timeline, self.facts, self.save
        )
        self._checkpoint_at = GENERATION - sum(
            len(block) // RECORD.size for _, block in memory.blocks_after
        )
        self._resume(memory)

    def advance(self, now: int) -> None:
        """Move the steady clock on. Rows that a timer gathers are run at that timer's time."""
        timeline = self.timeline
        if self.estimates.waiting:
            self.settle()
        while timeline.next_due <= now:
            timeline.advance(int(timeline.next_due))
            self.settle()
        if now > timeline.now:
            timeline.now = now

    def settle(self) -> None:
        """Run the models whose inputs have changed."""
        self.estimates.run()

    def collect(self, everything: bool = False) -> Changes:
        """`everything`: the store is new, so unchanged state is wanted too."""
        board = self.board
        self.readings += len(self.journal) // RECORD.size
        ends_generation = everything or self.readings >= self._checkpoint_at
        takes_checkpoint = everything or (ends_generation and self.is_stored)
        if takes_checkpoint:
            self.hazards.save()  # the journal after the checkpoint then brings it up to date
            self.accuracy.save()
        alarms = board.changed.values()
        if everything:
            alarms = {id_: a for id_, a in board.alarms.items() if a.last or a.pending}.values()
        changes = Changes(board.events, list(alarms), bytes(self.journal), self._new_facts, None)
        self._new_facts = {}
        board.events, board.changed = [], {}
        self.journal.clear()
        if everything or self.commands.has_news or self.calibrations.has_news:
            self.commands.has_news = self.calibrations.has_news = False
            orders = Orders(list(self.commands.answered), self.calibrations.ordered)
            changes.facts["orders"] = msgspec.json.encode(orders)
        if changes.facts:
            self.facts |= changes.facts
        if everything:
            changes.facts = dict(self.facts)
        if ends_generation:
            self._checkpoint_at = self.readings + GENERATION
            self.intake.copies.forget_oldest(self.sensors.values())
        if takes_checkpoint:
            changes.checkpoint = take_checkpoint(self.points.values())
        return changes

    @property
    def has_changes(self) -> bool:
        return bool(self.journal or self.board.events or self.board.changed or self._new_facts)

    def save(self, name: str, fact: bytes) -> None:
        """Have a small piece of state stored; the next engine finds it in `facts`."""
        if self.facts.get(name) != fact or name in self._new_facts:
            self._new_facts[name] = fact

    def succeeded_by(self, site: Site, bundles: Bundles, news: Collection[Event] = ()) -> "Engine":
        """The engine of a reloaded site. All of this one's changes must have been collected.

        `news` are alarm states from an earlier run, which the store had lost.
        """
        saved = self.collect(everything=True)
        alarms = adoption.merged(saved.alarms, news, site)
        memory = Memory(self.board.next_seq, alarms, saved.facts, saved.checkpoint)
        heir = Engine(site, self.timeline.now, bundles, memory, self.timeline.skew)
        heir.readings = heir._checkpoint_at = self.readings
        heir.estimates.made = self.estimates.made
        heir.intake.copies_dropped = self.intake.copies_dropped
        known = [*heir.catalogue]
        rebound = {binding.sensor for binding, _ in _bindings(self.site) - _bindings(site)}
        for id_, point in heir.sensors.items():
            if (old := self.sensors.get(id_)) and old.signal.unit == point.signal.unit:
                is_void = id_ in rebound or _is_disowned(old, point)
                heir._sources[point].inherit(point, old, is_void)
                if is_void:  # sent again, its reading is news
                    known[point.number], point.retained = ("", ""), None
                    heir.intake.copies.start_over(point)
        heir.intake.copies.inherit(self.intake.copies, self.catalogue, known)
        adoption.announce(news, heir.board, heir.sensors, heir.timeline.wall)
        return heir

    def blind_sensors(self) -> int:
        return sum(source.blind() for source in set(self._sources.values()))

    def _compute(
        self, formula: Formula, point: Point, ts: int, values: list[float], quality: int
    ) -> None:
        self.outputs.report(point, ts, formula.compute(values) if values else None, quality)

    def _group_by_source(self, faults: Faults) -> dict[SensorPoint, Source]:
        members = defaultdict(list)
        for point in self.sensors.values():
            members[point.sensor.source or DEFAULT_SOURCE].append(point)
        sources = {}
        for name, points in members.items():
            source = Source(name, points, self.board, self.timeline, faults)
            sources.update(dict.fromkeys(points, source))
        return sources

    def _resume(self, memory: Memory) -> None:
        site = self.site
        recall(memory, self.points, self.intake.copies)
        for point in self.sensors.values():
            point.quality |= RESTORED
        orders = msgspec.json.decode(memory.facts.get("orders", b"{}"), type=Orders)
        self.commands.answered = dict.fromkeys(orders.answered)
        for sensor_id, (since, until) in orders.calibrations.items():
            if sensor_id in self.sensors:
                self.calibrations.resume(self.sensors[sensor_id], since, until)
        settings = memory.facts.get(site_changes.FACT)
        self.save(
            site_changes.FACT, site_changes.record_changes(site, self.bundles, settings, self.board)
        )
        for signal_id, value in site.constants.items():
            self.outputs.report(self.points[signal_id], self.timeline.wall, value, GOOD)
        unloaded = {model.output.id for model in site.models if model.problem}
        watched = self.points.keys() - (site.slots.keys() - {m.output.id for m in site.models})
        for alarm in memory.alarms:
            # Limits and groups claim their alarms at the start; faults only when they are raised.
            if alarm.kind == "limit" or alarm.members:
                is_gone = alarm.id not in self.board.claimed and alarm.signal not in unloaded
            else:
                is_gone = alarm.signal is not None and alarm.signal not in watched
            if is_gone:
                self.board.retire(alarm)
            self.board.arm_expiry(alarm)


def _bindings(site: Site) -> set[tuple[Binding, str | None]]:
    return {
        (binding, source.id if binding.is_named else None)
        for source in site.sources
        for binding in source.bindings
    }


def _is_disowned(old: SensorPoint, new: SensorPoint) -> bool:
    """By the new site file, its last reading was of something else, or was no reading."""
    is_refused = not old.quality & NO_VALUE and judge_value(new, old.value, old.quality) & NO_VALUE
    return bool(is_refused) or old.sensor.quantity is not new.sensor.quantity
