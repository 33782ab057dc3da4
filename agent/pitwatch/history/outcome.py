"""What a compaction tells the agent. This is all of the package that the agent imports."""

import msgspec

MB = 1_000_000


class Outcome(msgspec.Struct):
    compacted: int = 0
    expired_readings: int = 0
    expired_events: int = 0
    shed_readings: int = 0
    shed_summaries: int = 0
    """Each is a week of one signal."""
    damaged_blocks: int = 0
    set_aside: str | None = None
    """The name that a corrupt history file was given."""
    readings: int = 0
    oldest_ts: int | None = None
    used_bytes: int = 0
    budget_bytes: int = 0
    is_nearly_full: bool = False
    free_bytes: int = 0
    is_disk_low: bool = False
