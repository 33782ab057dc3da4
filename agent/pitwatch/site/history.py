"""The [history] section."""

from typing import Annotated

from pydantic import Field

from pitwatch.site.entries import Entry

_Days = Annotated[float, Field(ge=1, le=36_600, description="days, from 1 to 36600")]


class HistoryEntry(Entry):
    readings_days: _Days = 90
    summaries_days: _Days = 730
    events_days: _Days = 730
    budget_mb: float = Field(8000, ge=1, le=1e9, description="megabytes, at least 1")
    low_disk_mb: float = Field(500, ge=0, le=1e9, description="megabytes, or 0 for no alarm")
    compact_every_s: float = Field(600, ge=1, le=86_400, description="seconds, from 1 to 86400")
