"""Each signal's last stored value, and whether it is too old to stand for the present."""

import math
import time
from collections.abc import Iterable
from typing import NamedTuple

import msgspec

from pitwatch.console.catalogue import Catalogue
from pitwatch.history.columns import has_number
from pitwatch.history.reader import History, Reading
from pitwatch.inputs.readings import (
    CALIBRATION,
    FROM_A_LOG,
    LATE,
    OFF_CLOCK,
    QUEUED,
    RETAINED,
    finite_or_none,
    quality_words,
)

_NOT_JUST_MEASURED = FROM_A_LOG | LATE | OFF_CLOCK | QUEUED | RETAINED


class Value(msgspec.Struct):
    ts: int
    value: float | None
    quality: str
    stale: bool


class _Look(NamedTuple):
    """A look at the store, on the steady clock, since a sensor's own may run at any offset."""

    previous: float
    at: float
    wall: float

    def arrival_of(self, reading: Reading) -> float:
        """For one that was new at this look."""
        by_its_stamp = self.at - abs(self.wall - reading.ts / 1000)
        if reading.quality & _NOT_JUST_MEASURED:
            return by_its_stamp
        return max(by_its_stamp, self.previous)  # which is long ago if the disk has stalled


class Latest:
    def __init__(self, history: History) -> None:
        self._history = history
        self._known: tuple[dict[str, Reading], dict[str, _Look]] = {}, {}
        """Each last reading, and the look that first found it. One pair, for other threads."""
        self._looked_at = -math.inf
        self.in_calibration: list[str] = []
        """Signals whose last reading is labelled so."""

    def refresh(self) -> None:
        """It reads the disk. If it stalls or fails, the values grow old by themselves."""
        started = time.monotonic()
        readings, (before, found_by) = self._history.latest(), self._known
        look = _Look(self._looked_at, time.monotonic(), time.time())
        looks = {
            id_: found_by[id_] if (old := before.get(id_)) and old.ts == reading.ts else look
            for id_, reading in readings.items()
        }
        self._known, self._looked_at = (readings, looks), started
        self.in_calibration = [id_ for id_, last in readings.items() if last.quality & CALIBRATION]

    def of(self, catalogue: Catalogue, ids: Iterable[str]) -> dict[str, Value]:
        (readings, looks), now, values = self._known, time.monotonic(), {}

        def age_s(id_: str) -> float:
            return now - looks[id_].arrival_of(readings[id_]) if id_ in readings else math.inf

        for id_ in ids:
            if id_ not in readings or id_ not in catalogue.witnesses:
                continue
            ts, value, quality = readings[id_]
            is_stale = age_s(id_) > catalogue.renewed_within_s(id_) or all(
                age_s(sensor.id) > sensor.stale_after_s for sensor in catalogue.witnesses[id_]
            )
            shown = finite_or_none(value) if not quality or has_number(value, quality) else None
            values[id_] = Value(ts, shown, quality_words(quality), is_stale)
        return values

    def doubtful(self, catalogue: Catalogue) -> list[str]:
        """The sensors with no good, fresh reading."""
        ids = [sensor.id for sensor in catalogue.site.sensors]
        values = self.of(catalogue, ids)
        good = {id_ for id_, last in values.items() if last.quality == "good" and not last.stale}
        return [id_ for id_ in ids if id_ not in good]
