"""What each alarm did over a replay."""

from dataclasses import dataclass

from pitwatch.alarms.events import Event
from pitwatch.site.description import Level
from pitwatch.timeline import epoch_ms


@dataclass
class AlarmTally:
    first: str
    raised: int = 0
    cleared: int = 0
    worst: Level = Level.NONE
    active_since: int | None = None
    _active_ms: int = 0

    def note(self, event: Event) -> None:
        self.worst = max(self.worst, Level[(event.level or "none").upper()])
        if event.active and self.active_since is None:
            self.raised += 1
            self.active_since = epoch_ms(event.time)
        elif not event.active and self.active_since is not None:
            self.cleared += 1
            self._active_ms += epoch_ms(event.time) - self.active_since
            self.active_since = None

    def active_ms(self, end: int) -> int:
        return self._active_ms + (0 if self.active_since is None else end - self.active_since)
