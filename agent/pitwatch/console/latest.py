"""Each signal's last stored value, and whether it is too old to stand for the present."""

import time
from collections.abc import Iterable
from typing import NamedTuple

import msgspec

from pitwatch.console.catalogue import Catalogue
from pitwatch.history.reader import History, Reading
from pitwatch.inputs.readings import (
    CALIBRATION,
    HISTORY,
    LATE,
    NO_VALUE,
    OFF_CLOCK,
    QUEUED,
    RETAINED,
    finite_or_none,
    quality_words,
)

_NOT_JUST_MEASURED = HISTORY | LATE | OFF_CLOCK | QUEUED | RETAINED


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
        self._has_looked = False
        self.in_calibration: list[str] = []
        """Signals whose last reading is labelled so."""

    def refresh(self) -> None:
        """It reads the disk. If it stalls or fails, the values grow old by themselves."""
        readings, seen = self._history.latest(), {}
        now, wall = time.monotonic(), time.time()
        for id_, reading in readings.items():
            before = self._seen.get(id_)
            if before and before.reading.ts == reading.ts:
                seen[id_] = _Seen(reading, before.at)
            elif self._has_looked and not reading.quality & _NOT_JUST_MEASURED:
                seen[id_] = _Seen(reading, now)
            else:
                seen[id_] = _Seen(reading, now - abs(wall - reading.ts / 1000))
        self._seen, self._has_looked = seen, True
        self.in_calibration = [id_ for id_, last in readings.items() if last.quality & CALIBRATION]

    def of(self, catalogue: Catalogue, ids: Iterable[str]) -> dict[str, Value]:
        seen, now, values = self._seen, time.monotonic(), {}
        for id_ in ids:
            if id_ not in seen:
                continue
            ts, value, quality = seen[id_].reading
            is_stale = not any(
                sensor.id in seen and now - seen[sensor.id].at <= sensor.stale_after_s
                for sensor in catalogue.witnesses.get(id_, ())
            )
            shown = None if quality & NO_VALUE else finite_or_none(value)
            values[id_] = Value(ts, shown, quality_words(quality), is_stale)
        return values
