"""What the engine carries over a restart, and how it takes it up again.

Alarms are saved as they change. Sensors' last readings change far too often for that, so they
are saved now and then as a checkpoint, and brought up to date from the journal.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import msgspec

from pitwatch.alarms.alarm import Alarm
from pitwatch.engine.copies import KEPT_PER_SENSOR, Copies
from pitwatch.engine.point import Point, SensorPoint
from pitwatch.inputs.readings import (
    BAD_TIME,
    GOOD,
    HISTORY,
    LATE,
    NO_VALUE,
    OFF_CLOCK,
    OVER_RANGE,
    RECORD,
)

Catalogue = Sequence[tuple[str, str]]
"""Each signal's id and unit, in the order of the numbers in journal records."""


class Orders(msgspec.Struct):
    answered: list[str] = []
    calibrations: dict[str, tuple[int, int]] = {}


class _SignalMemory(msgspec.Struct, array_like=True, gc=False):
    unit: str
    ts: int
    value: float
    quality: int
    windows: dict[str, list[tuple[int, float]]]
    recent: list[tuple[int, float]] = []
    retained: tuple[int, float] | None = None


@dataclass
class Memory:
    next_seq: int = 1
    alarms: list[Alarm] = field(default_factory=list)
    facts: dict[str, bytes] = field(default_factory=dict)
    """Small pieces of state, each under its owner's name."""
    checkpoint: bytes | None = None
    blocks_before: list[tuple[Catalogue, bytes]] = field(default_factory=list)
    """The journal's last generation before the checkpoint, for knowing copies."""
    blocks_after: list[tuple[Catalogue, bytes]] = field(default_factory=list)


def take_checkpoint(points: Iterable[Point]) -> bytes:
    saved = {}
    for point in points:
        if not point.windows and not isinstance(point, SensorPoint):
            continue  # a derived value is made anew
        windows = {name: window.recollect() for name, window in point.windows.items()}
        memory = _SignalMemory(point.signal.unit, point.ts, point.value, point.quality, windows)
        if isinstance(point, SensorPoint):
            last = slice(-KEPT_PER_SENSOR, None)
            memory.recent = list(zip(point.times[last], point.values[last], strict=True))
            memory.retained = point.retained
        # Encoded one by one, since thousands at once would leave megabytes of the heap in use.
        saved[point.signal.id] = msgspec.Raw(msgspec.msgpack.encode(memory))
    return msgspec.msgpack.encode(saved)


def recall(memory: Memory, points: Mapping[str, Point], copies: Copies) -> None:
    _replay_journal(memory.blocks_before, points, copies, is_current=False)
    if memory.checkpoint:
        saved = msgspec.msgpack.decode(memory.checkpoint, type=dict[str, _SignalMemory])
        for signal_id, was in saved.items():
            point = points.get(signal_id)
            if point and point.signal.unit == was.unit:
                _recall_signal(point, was)
    _replay_journal(memory.blocks_after, points, copies, is_current=True)


def _recall_signal(point: Point, was: _SignalMemory) -> None:
    for name, window in point.windows.items():
        for ts, value in was.windows.get(name, ()):
            window.remember(ts, value, GOOD)
    if isinstance(point, SensorPoint):
        point.ts, point.value, point.quality = was.ts, was.value, was.quality
        point.retained = was.retained
        first_known = point.times[0] if point.times else math.inf
        for ts, value in reversed(was.recent):
            if ts < first_known:
                point.times.insert(0, ts)
                point.values.insert(0, value)


def _replay_journal(
    blocks: Iterable[tuple[Catalogue, bytes]],
    points: Mapping[str, Point],
    copies: Copies,
    is_current: bool,
) -> None:
    numbered: list[Point | None] = []
    numbered_by = None
    for catalogue, block in blocks:
        if catalogue is not numbered_by:
            numbered_by = catalogue
            numbered = [
                points[id_] if id_ in points and points[id_].signal.unit == unit else None
                for id_, unit in catalogue
            ]
        for number, ts, value, sent, quality in RECORD.iter_unpack(block):
            point = numbered[number]
            if point is None:
                continue
            if isinstance(point, SensorPoint):
                copies.remember(point, ts, value, sent, quality)
                if is_current and not quality & (HISTORY | LATE):
                    point.value, point.quality = value, quality
                    if not quality & (OFF_CLOCK | BAD_TIME):
                        point.ts = ts
                        if point.times and ts < point.times[-1]:
                            copies.start_over(point)
            if is_current and not quality & (HISTORY | LATE | NO_VALUE | OVER_RANGE):
                for window in point.windows.values():
                    window.remember(ts, value, quality)
