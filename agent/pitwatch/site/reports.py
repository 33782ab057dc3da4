"""The [reports] section."""

from datetime import datetime, time
from typing import Literal

from pydantic import Field, field_validator

from pitwatch.site.entries import Entry
from pitwatch.words import Language


class Shift(Entry):
    name: str = Field(pattern=r"^\w[\w-]*$", max_length=40)
    """It goes into file names."""
    start: time

    @field_validator("start", mode="before")
    @classmethod
    def _read_clock_time(cls, start: object) -> object:
        if isinstance(start, str):
            return datetime.strptime(start, "%H:%M").time()  # noqa: DTZ007  (the site has the zone)
        return start


def _three_shifts() -> list[Shift]:
    starts = {"night": 0, "morning": 8, "evening": 16}
    return [Shift.model_construct(name=name, start=time(hour)) for name, hour in starts.items()]


class ReportsEntry(Entry):
    scheduled: bool = Field(True, description="true or false")
    folder: str | None = Field(None, min_length=1, description="a folder, in quotes")
    shifts: list[Shift] = Field(
        default_factory=_three_shifts,
        max_length=24,
        description="the shifts in the order of the day, each with a one-word name and a start of "
        'its own, such as [{ name = "day", start = "06:00" }, { name = "night", start = "18:00" }]',
    )
    formats: list[Literal["html", "xlsx"]] = Field(
        ["html", "xlsx"], min_length=1, description='["html"], ["xlsx"] or ["html", "xlsx"]'
    )
    languages: list[Language] = Field([], description='["en"], ["zh"] or ["zh", "en"]')
    points: list[str] = Field(["*"], description='ids or patterns, such as ["T*", "*.co"]')
    delay_s: float = Field(120, ge=0, le=21600, description="seconds, from 0 to 21600")
    catch_up_days: int = Field(31, ge=1, le=366, description="whole days, from 1 to 366")

    @field_validator("shifts")
    @classmethod
    def _go_once_round_the_clock(cls, shifts: list[Shift]) -> list[Shift]:
        starts = [shift.start for shift in shifts]
        midnights = sum(starts[index] <= starts[index - 1] for index in range(len(starts)))
        if midnights > 1 or len({shift.name.casefold() for shift in shifts}) < len(shifts):
            raise ValueError("out of order, or named twice")
        return shifts
