"""The heartbeat as its readers see it. Each part of the agent writes its own part of it."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from pitwatch.engine.accuracy import Figures

Count = Annotated[int, Meta(ge=0)]
Problem = Annotated[str | None, Meta(description="What is wrong, or null.")]


class AlarmCounts(Struct):
    active: Count
    unacknowledged: Count
    shelved: Annotated[Count, Meta(description="Shelved, or out of service.")]


class AuditHead(Struct):
    """The last stored event, and its link in the hash chain."""

    seq: int
    hash: str


class StoreHealth(Struct):
    problem: Problem
    unstored_readings: Count
    dropped_readings: Count
    dropped_events: Count


class LinkHealth(Struct):
    connected: bool
    problem: Problem
    disconnects: Count
    events_waiting: Count
    oldest_waiting: Annotated[str | None, Meta(description="The oldest waiting event's time.")]


class HistoryHealth(Struct):
    """The figures are null until the first compaction."""

    compacting: bool
    compacted_at: str | None
    problem: Problem
    readings: int | None
    oldest_ts: int | None
    used_bytes: int | None
    budget_bytes: int | None
    free_bytes: int | None


class ReportsHealth(Struct):
    problem: Problem
    latest: str | None


class WatchdogHealth(Struct):
    timeout_s: Annotated[float | None, Meta(description="Null if nothing restarts a hung agent.")]


class DeliveryHealth(Struct):
    trusted_keys: Count
    serial: Annotated[Count, Meta(description="A model order must bear a higher one.")]
    refused: Count


class SourceHealth(Struct):
    messages: Count
    sensors_heard: Count
    unknown_tags: Count
    unknown_tag_examples: list[str]
    nodes: Count = 0
    nodes_awaiting_birth: list[str] = []


class Heartbeat(Struct):
    """A running agent's health. Counts run from its start."""

    site: str
    online: Annotated[bool, Meta(extra_json_schema={"const": True})]
    state: Literal["online", "degraded"]
    ts: Annotated[int, Meta(description="The gateway's clock, in epoch milliseconds.")]
    time: str
    clock_untrusted: bool
    uptime_s: Count
    seq: Annotated[int, Meta(description="The last event's number.")]
    audit: AuditHead | None
    alarms: AlarmCounts
    sensors: Count
    blind_sensors: Annotated[Count, Meta(description="Sensors that are silent or faulty.")]
    calibrating: list[str]
    messages: Count
    journalled: Count
    copies: Count
    estimates: Count
    rejected: dict[str, Count]
    rejected_examples: dict[str, str]
    models: Annotated[dict[str, str], Meta(description='"running", or else why not, by id.')]
    store: StoreHealth
    links: dict[str, LinkHealth]
    history: HistoryHealth
    reports: ReportsHealth
    watchdog: WatchdogHealth
    delivery: DeliveryHealth | None = None
    accuracy: dict[str, Figures] = field(default_factory=dict)
    sources: dict[str, SourceHealth] = field(default_factory=dict)
    never_heard: Count = 0
    never_heard_examples: list[str] = []


class Offline(Struct):
    """The agent's farewell, or the will that the broker publishes for it."""

    site: str
    online: Annotated[bool, Meta(extra_json_schema={"const": False})]
    state: Literal["offline"]
    reason: str
