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


class _Seen(NamedTuple):
    reading: Reading
    at: float
    """On the steady clock, since a sensor's own may run at any offset."""


class Latest:
    def __init__(self, history: History) -> None:
        self._history = history
        self._seen: dict[str, _Seen] = {}
        self._looked_at = -math.inf
        self.in_calibration: list[str] = []
        """Signals whose last reading is labelled so."""

    def refresh(self) -> None:
        """It reads the disk. If it stalls or fails, the values grow old by themselves."""
        looked_at = time.monotonic()
        readings, seen = self._history.latest(), {}
        now, wall = time.monotonic(), time.time()
        for id_, reading in readings.items():
            before, by_its_stamp = self._seen.get(id_), now - abs(wall - reading.ts / 1000)
            if before and before.reading.ts == reading.ts:
                seen[id_] = _Seen(reading, before.at)
            elif reading.quality & _NOT_JUST_MEASURED:
                seen[id_] = _Seen(reading, by_its_stamp)
            else:  # it came since the last look, which is long ago if the disk has stalled
                seen[id_] = _Seen(reading, max(by_its_stamp, self._looked_at))
        self._seen, self._looked_at = seen, looked_at
        self.in_calibration = [id_ for id_, last in readings.items() if last.quality & CALIBRATION]

    def of(self, catalogue: Catalogue, ids: Iterable[str]) -> dict[str, Value]:
        seen, now, values = self._seen, time.monotonic(), {}
        for id_ in ids:
            if id_ not in seen:
                continue
            ts, value, quality = seen[id_].reading
            is_stale = now - seen[id_].at > catalogue.renewed_within_s(id_) or not any(
                sensor.id in seen and now - seen[sensor.id].at <= sensor.stale_after_s
                for sensor in catalogue.witnesses.get(id_, ())
            )
            shown = finite_or_none(value) if not quality or has_number(value, quality) else None
            values[id_] = Value(ts, shown, quality_words(quality), is_stale)
        return values
