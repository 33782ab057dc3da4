"""The engine that the service, replay and rule tests all drive.

A driver repeats: `advance` the time, hand over readings and commands, `settle`, and `collect`.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import partial

from pitwatch.alarms.alarm import Alarm
from pitwatch.alarms.board import Board
from pitwatch.alarms.events import Event
from pitwatch.engine.calibration import Calibrations
from pitwatch.engine.commands import Commands
from pitwatch.engine.estimates import Bundles, Estimates
from pitwatch.engine.faults import Faults
from pitwatch.engine.gateway_clock import GatewayClock
from pitwatch.engine.gather import Gatherer
from pitwatch.engine.intake import Intake
from pitwatch.engine.memory import Catalogue, Memory, Orders, recall, take_checkpoint
from pitwatch.engine.outputs import Outputs
from pitwatch.engine.point import Point, SensorPoint
from pitwatch.engine.sources import DEFAULT_SOURCE, Source
from pitwatch.inputs.readings import RECORD, UNAVAILABLE
from pitwatch.site.description import Formula, Sensor, Site
from pitwatch.timeline import Timeline

GENERATION = 100_000
"""Readings between checkpoints. Copies are known among at least this many."""


@dataclass(slots=True)
class Changes:
    """All that has happened since the last collection. It must be stored whole or not at all."""

    events: list[Event]
    alarms: list[Alarm]
    journal: bytes
    orders: Orders | None
    checkpoint: bytes | None


class Engine:
    def __init__(
        self, site: Site, now: int, bundles: Bundles | None = None, memory: Memory | None = None
    ) -> None:
        memory = memory or Memory()
        self.timeline = timeline = Timeline(now)
        self.board = board = Board(timeline, site.zone, memory.next_seq, memory.alarms)
        self.journal = bytearray()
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
        recall(memory, self.points, self.intake.copies)
        for formula in site.formulas:
            compute = partial(self._compute, formula, self.points[formula.output.id])
            Gatherer(formula.inputs, self.points, timeline, compute)
        self.estimates = Estimates(
            site.models, bundles or {}, self.points, board, timeline, faults, self.outputs
        )
        self._checkpoint_at = GENERATION - sum(
            len(block) // RECORD.size for _, block in memory.blocks_after
        )
        self._resume(site, memory)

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
        alarms = board.changed.values()
        if everything:
            alarms = {id_: a for id_, a in board.alarms.items() if a.last or a.pending}.values()
        changes = Changes(board.events, list(alarms), bytes(self.journal), None, None)
        board.events, board.changed = [], {}
        self.journal.clear()
        self.readings += len(changes.journal) // RECORD.size
        if everything or any(event.command or event.alarm is None for event in changes.events):
            changes.orders = Orders(list(self.commands.answered), dict(self.calibrations.ordered))
        if everything or self.readings >= self._checkpoint_at:
            self._checkpoint_at = self.readings + GENERATION
            self.intake.copies.forget_oldest(self.sensors.values())
            changes.checkpoint = take_checkpoint(self.points.values())
        return changes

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

    def _resume(self, site: Site, memory: Memory) -> None:
        self.commands.answered = dict.fromkeys(memory.orders.answered)
        for sensor_id, period in memory.orders.calibrations.items():
            if sensor_id in self.sensors:
                self.calibrations.resume(self.sensors[sensor_id], *period)
        for point in self.sensors.values():
            point.quality |= UNAVAILABLE  # what it last read proves nothing about the present
        unloaded = {model.output.id for model in site.models if model.problem}
        for alarm in memory.alarms:
            # Limits and groups claim their alarms at the start; faults only when they are raised.
            if alarm.kind == "limit" or alarm.members:
                is_gone = alarm.id not in self.board.claimed and alarm.signal not in unloaded
            else:
                is_gone = alarm.signal is not None and alarm.signal not in self.points
            if is_gone:
                self.board.retire(alarm)
            self.board.arm_expiry(alarm)
