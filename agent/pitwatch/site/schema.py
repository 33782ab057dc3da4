"""The keys of a site file. A description completes the sentence "give …" in an error."""

from typing import Annotated, Any, Literal

from pydantic import Field

from pitwatch.site.entries import Entry

YEAR_S = 366 * 86400

# Ids become topic levels, so they hold no slash, wildcard, space or control character.
Id = Annotated[
    str,
    Field(
        pattern=r"^\w[\w.-]{0,99}$",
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
    data_dir: str = Field("data", min_length=1, description="a folder, in quotes")


class BrokerEntry(Entry):
    url: str = Field(description='an address such as "mqtt://127.0.0.1:1883"')
    protocol: Literal["5", "3.1.1"] = Field("5", description='"5" or "3.1.1", in quotes')
    client_id: Text = None
    keepalive_s: int = Field(5, ge=1, le=600, description="whole seconds, from 1 to 600")
    username: Text = None
    password_env: Text = None
    password_file: Text = None
    ca_file: Text = None
    cert_file: Text = None
    key_file: Text = None


class LimitEntry(Entry):
    level: LevelWord
    at_or_above: Amount = None
    above: Amount = None
    at_or_below: Amount = None
    below: Amount = None
    rise: Amount = None
    fall: Amount = None
    within_s: Period | None = None
    clear_below: Amount = None
    clear_above: Amount = None
    on_delay_s: Delay = 0
    off_delay_s: Delay = 0
    latch: bool = Field(False, description="true or false")
    action: Text = None


class SignalEntry(Entry):
    id: Id
    name: Text = None
    limits: Limits = []


class SensorEntry(SignalEntry):
    quantity: str = Field(description='what it measures, such as "ch4" or "leg_pressure"')
    unit: str = Field(description='the unit that it sends, such as "%" or "ppm"')
    tag: Text = None
    source: Id | None = None
    location: Text = None
    stale_after_s: Period = 60
    range: list[float] | None = Field(
        None, min_length=2, max_length=2, description="the instrument's range, such as [0, 4]"
    )
    sentinels: list[float] = Field([], description="a list of numbers, such as [9999]")
    ambient: float = Field(0, ge=0, description="the normal background, in the sensor's unit")


class SupportEntry(SignalEntry):
    legs: list[str] = Field(min_length=1, description="a list of its legs' sensor ids")
    bore_mm: float = Field(ge=50, le=1000, description="the leg's bore, from 50 to 1000 mm")
    tilt_deg: float = Field(0, ge=0, le=60, description="degrees from vertical, from 0 to 60")


class ModelEntry(SignalEntry):
    bundle: str = Field(description='a folder, or a name such as "shipped:goaf-temperature"')
    inputs: dict[str, str | float] = Field(
        description='a signal id or a constant for each input, such as { o2 = "G3.o2" }'
    )
    every_s: Delay = 0
    allow_simulated: bool = Field(False, description="true or false")
