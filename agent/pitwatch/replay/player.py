"""Play readings through the engine as if each arrived at its own time."""

from collections.abc import Iterable, Iterator, Sequence

from pitwatch.alarms.events import Event
from pitwatch.engine.core import Engine
from pitwatch.engine.estimates import Bundles
from pitwatch.inputs.readings import status_bits
from pitwatch.site.description import Site

_LAST_MOMENT_MS = 500  # long enough for rows and faults that are still being gathered

TimedReading = tuple[int, int, float, str]
"""Epoch ms, the index of one of the site's sensors, the value, and its status word."""


class Player:
    def __init__(self, site: Site, bundles: Bundles, start: int) -> None:
        self.engine = Engine(site, start, bundles)
        self.engine.is_stored = False
        self.start = start
        self.readings = 0
        self._points = list(self.engine.sensors.values())

    def play(self, readings: Sequence[TimedReading]) -> list[Event]:
        engine, points = self.engine, self._points
        take, now = engine.intake.take, engine.timeline.now
        for ts, index, value, status in readings:
            if ts != now:
                engine.advance(now := ts)
            if status and (bits := status_bits(status)):
                engine.intake.examine(points[index], ts, value, bits)
            else:
                take(points[index], ts, value)
        self.readings += len(readings)
        return self._events()

    def finish(self, until: int = 0) -> list[Event]:
        self.engine.advance(max(until, self.engine.timeline.now + _LAST_MOMENT_MS))
        return self._events()

    def play_all(self, chunks: Iterable[Sequence[TimedReading]]) -> Iterator[Event]:
        for chunk in chunks:
            yield from self.play(chunk)
        yield from self.finish()

    def unheard(self) -> list[str]:
        return [point.signal.id for point in self._points if point.ts < 0]

    def _events(self) -> list[Event]:
        self.engine.outputs.computed.clear()
        return self.engine.collect().events
