"""A sender's time as epoch ms. Its unit and zone are configured, never guessed from its size."""

from collections.abc import Callable
from datetime import datetime, tzinfo
from typing import Any

from pitwatch.inputs.payloads.samples import number

UNREADABLE = -1
"""Before 1970, so the engine labels the reading's time as bad."""
NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}

StampReader = Callable[[Any], int]


def epoch_reader(unit: str) -> StampReader:
    nanoseconds = NANOSECONDS[unit]

    def read(stamp: Any) -> int:
        if type(stamp) is int:
            return stamp * nanoseconds // 1_000_000
        try:
            return round(number(stamp) * (nanoseconds / 1e6))
        except (ValueError, OverflowError):
            return UNREADABLE

    return read


class CalendarReader:
    """Reads "iso" times, or those of a strptime pattern. `zone` is for times that carry none."""

    def __init__(self, pattern: str, zone: tzinfo) -> None:
        self._pattern, self._zone = pattern, zone
        self._last_text: object = None
        self._last_answer = UNREADABLE
        self._last_ts = 0

    def __call__(self, stamp: Any) -> int:
        if stamp != self._last_text:
            self._last_text = stamp
            try:
                self._last_answer = self._last_ts = self._read(str(stamp).strip())
            except (ValueError, OverflowError, RecursionError):
                self._last_answer = UNREADABLE
        return self._last_answer

    def _read(self, text: str) -> int:
        if self._pattern == "iso":
            moment = datetime.fromisoformat(text)
        else:
            moment = datetime.strptime(text, self._pattern)  # noqa: DTZ007
        if moment.tzinfo:
            return round(moment.timestamp() * 1000)
        # In the hour that daylight saving repeats, it is the pass nearer to the time before.
        first = round(moment.replace(tzinfo=self._zone).timestamp() * 1000)
        second = round(moment.replace(tzinfo=self._zone, fold=1).timestamp() * 1000)
        return second if abs(second - self._last_ts) < abs(first - self._last_ts) else first
