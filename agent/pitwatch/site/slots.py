"""A place for a model, filled or not: what it may take, and what measurement would prove it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pitwatch.inputs.readings import (
    BAD_TIME,
    CALIBRATION,
    EXTRAPOLATED,
    NO_VALUE,
    OFF_CLOCK,
    OVER_RANGE,
    RESTORED,
    UNCERTAIN,
    UNSYNCED,
)

SHADOW_SUFFIX = ".shadow"
FORECAST_TASK = "forecast"
NEAREST_LABEL_MS = 600_000
"""A measurement that is further than this from an estimate says nothing about it."""
UNSOUND = NO_VALUE | OVER_RANGE | CALIBRATION | UNCERTAIN | BAD_TIME | OFF_CLOCK | UNSYNCED
"""Nothing is learnt from such a reading, and no model is judged by it."""
UNSOUND_LABEL = UNSOUND | EXTRAPOLATED | RESTORED


class Label(NamedTuple):
    """The truth of an estimate: `signal` as it was `lag_s` before, or its peak in `ahead_s`."""

    signal: str
    lag_s: float = 0
    ahead_s: float = 0


@dataclass(kw_only=True)
class Slot:
    id: str
    task: str | None = None
    unit: str | None = None
    """The estimate's, once that is settled."""
    label: Label | None = None
    stated: str | None = None
    """The bundle that the site file names."""
    inputs: Mapping[str, str | float] = field(default_factory=dict)
    """Signal ids and constants, all of which a bundle must take."""
    offered: Mapping[str, str | float] = field(default_factory=dict)
    """Those that it may take."""
    tables: Sequence[Path] = ()
    alarms_at: float | None = None
    """The lowest of the limits that the estimate has, or will have."""
