"""Kinds of value in a site file. A description completes the sentence "give …" in an error."""

from typing import Annotated, Any, Literal

from pydantic import Field

from pitwatch.site.entries import Entry

YEAR_S = 366 * 86400

# Ids become topic levels, so they hold no slash, wildcard, space or control character.
Id = Annotated[
    str,
    Field(
        pattern=r"^\w[\w.-]*$",
        max_length=100,  # counted in the pattern, it would compile to 10 MiB
        description='an id of letters, digits, ".", "-" and "_", in quotes, such as "T1"',
    ),
]
Text = Annotated[
    str | None,
    Field(pattern=r"^[^\x00-\x1f\x7f-\x9f]{1,300}$", description="one line of text, in quotes"),
]
Amount = Annotated[float | str | None, Field(description='a number, or text such as "24 ppm"')]
Delay = Annotated[float, Field(ge=0, le=YEAR_S, description="seconds, from 0 to a year")]
Period = Annotated[float, Field(gt=0, le=YEAR_S, description="seconds, above 0 and up to a year")]
Limits = Annotated[
    list[Any], Field(description='a list such as [{ level = "alarm", at_or_above = 1.0 }]')
]
LevelWord = Annotated[
    Literal["warning", "alarm", "critical"], Field(description='"warning", "alarm" or "critical"')
]


class SiteEntry(Entry):
    id: Id
    timezone: str = Field(description='a time zone such as "Asia/Shanghai"')
    regulation: str = Field(description='"cn-2025", "us-msha", "au-qld" or "none"')
    language: Literal["en", "zh"] = Field("en", description='"en" or "zh"')
    data_dir: str = Field("data", min_length=1, description="a folder, in quotes")
    simulated: bool = Field(False, description="true if its readings are not measurements")


class SignalEntry(Entry):
    id: Id
    name: Text = None
    limits: Limits = Field(default_factory=list)  # a plain default would be deep-copied each time
