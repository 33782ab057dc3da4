"""Every metric: its name, its meaning, and where a site's view holds it."""

from collections.abc import Callable, Mapping
from typing import Any, Generic, NamedTuple, TypeVar

from pitwatch.alarms.events import Event
from pitwatch.alarms.lifecycle import AWAITING_STATES, QUIET_STATES
from pitwatch.mqtt.site_view import Presence, SiteView, rank_of
from pitwatch.schemas.heartbeat import Heartbeat, LinkHealth

Subject = TypeVar("Subject")


class Family(NamedTuple, Generic[Subject]):
    name: str
    """After "pitwatch_". A counter's ends in "_total"."""
    help: str
    read: Callable[[Subject], float | Mapping[str, Any] | None]
    """None leaves the sample out."""
    label: str | None = None
    """What the keys are, if `read` gives a mapping."""


OF_SITE: list[Family[SiteView]] = [
    Family(
        "agent_up",
        "1 while heartbeats arrive. At 0 the site's other metrics are the last known.",
        lambda site: site.presence is Presence.ONLINE,
    ),
    Family("heartbeat_age_seconds", "Since the last heartbeat.", lambda site: site.heartbeat_age_s),
    Family(
        "unseen_alarms",
        "Active alarms that the broker has not passed on to the exporter.",
        lambda site: site.unseen_alarms,
    ),
    Family("event_gaps", "Runs of events that the exporter missed.", lambda site: len(site.missed)),
]
OF_HEARTBEAT: list[Family[Heartbeat]] = [
    Family("agent_degraded", "1 if the store or a link is failing.", lambda h: h.state != "online"),
    Family("agent_uptime_seconds", "Since the agent started.", lambda h: h.uptime_s),
    Family("clock_untrusted", "1 if the gateway's clock is in doubt.", lambda h: h.clock_untrusted),
    Family("active_alarms", "Alarms at which a level stands.", lambda h: h.alarms.active),
    Family("sensors", "Sensors in the site file.", lambda h: h.sensors),
    Family("blind_sensors", "Sensors that are silent or faulty.", lambda h: h.blind_sensors),
    Family("calibrating_sensors", "Sensors in calibration.", lambda h: len(h.calibrating)),
    Family("messages_total", "MQTT messages received.", lambda h: h.messages),
    Family("journalled_total", "Readings and values journalled.", lambda h: h.journalled),
    Family("copies_total", "Readings dropped as copies.", lambda h: h.copies),
    Family("rejected_total", "Messages and tags that were no use.", lambda h: h.rejected, "reason"),
    Family("estimates_total", "Estimates made.", lambda h: h.estimates),
    Family(
        "model_running",
        "1 if the model is estimating, within its trained range.",
        lambda h: {model: state == "running" for model, state in h.models.items()},
        "model",
    ),
    Family(
        "model_drifting",
        "1 if the model no longer fits the mine.",
        lambda h: {model: figures.drifting for model, figures in h.accuracy.items()},
        "model",
    ),
    Family(
        "source_messages_total",
        "Messages from a source.",
        lambda h: {name: source.messages for name, source in h.sources.items()},
        "source",
    ),
    Family("store_failing", "1 if the store cannot be written.", lambda h: bool(h.store.problem)),
    Family("unstored_readings", "Readings only in memory.", lambda h: h.store.unstored_readings),
    Family("dropped_readings_total", "Readings never stored.", lambda h: h.store.dropped_readings),
    Family("dropped_events_total", "Events never stored.", lambda h: h.store.dropped_events),
    Family("store_used_bytes", "The store's size.", lambda h: h.history.used_bytes),
    Family("store_budget_bytes", "The store's budget.", lambda h: h.history.budget_bytes),
    Family("disk_free_bytes", "Room on the store's disk.", lambda h: h.history.free_bytes),
    Family("compaction_failing", "1 if compaction fails.", lambda h: bool(h.history.problem)),
    Family("reports_failing", "1 if reports cannot be made.", lambda h: bool(h.reports.problem)),
]
OF_LINK: list[Family[LinkHealth]] = [
    Family("link_up", "1 if the link works.", lambda link: link.connected and not link.problem),
    Family("link_disconnects_total", "Connections lost.", lambda link: link.disconnects),
    Family("link_events_waiting", "Events yet to be accepted.", lambda link: link.events_waiting),
]
OF_ALARM: list[Family[Event]] = [
    Family(
        "alarm_level",
        "1 warning, 2 alarm, 3 critical; 0 once it is over but not yet normal.",
        lambda alarm: rank_of(alarm.level) if alarm.active else 0,
    ),
    Family(
        "alarm_unacknowledged",
        "1 while it awaits an operator.",
        lambda alarm: alarm.state in AWAITING_STATES,
    ),
    Family("alarm_quiet", "1 if shelved or out of service.", lambda a: a.state in QUIET_STATES),
]
