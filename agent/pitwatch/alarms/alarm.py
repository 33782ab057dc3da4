"""One alarm's state: everything about it that must outlive a restart."""

import msgspec

from pitwatch.alarms.events import Cause, Event, Kind
from pitwatch.alarms.lifecycle import State
from pitwatch.site.description import Level


class Quiet(msgspec.Struct):
    """A shelving or a time out of service, by the wall clock."""

    since: int
    until: int
    level: Level
    """A shelving covers this level, and no higher one."""


class Alarm(msgspec.Struct, omit_defaults=True, gc=False):
    id: str
    kind: Kind
    signal: str | None = None
    unit: str | None = None
    basis: str | None = None
    simulated: bool = False
    statutory: bool = False
    state: State = State.NORMAL
    condition: Level = Level.NONE
    held: Level = Level.NONE
    """The highest latching level since the last reset."""
    announced: int = 0
    """The event that last called for an acknowledgement. No older one can be answered."""
    quiet: Quiet | None = None
    cause: Cause | None = None
    last: Event | None = None
    reached: tuple[Level, ...] = ()
    """A limit alarm's levels that have been reached and have not cleared."""
    pending: tuple[tuple[Level, int, Cause], ...] = ()
    """A limit alarm's on-delays: the level, the wall time at which it began, and why."""
    members: tuple[str, ...] = ()
    """The signals that a grouped alarm stands for."""

    @property
    def level(self) -> Level:
        return self.held if self.held > self.condition else self.condition
