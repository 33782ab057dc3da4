"""Turn the broker's view of each site into samples, at each scrape."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import msgspec
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from pitwatch.metrics.families import OF_ALARM, OF_HEARTBEAT, OF_LINK, OF_SITE, Family
from pitwatch.mqtt.overview import Overview
from pitwatch.schemas.heartbeat import Heartbeat


class SiteCollector(Collector):
    """Prometheus takes a series that has gone for an alert that is over, so when an agent or the
    broker is lost, alarms keep their last known level."""

    def __init__(self, overview: Overview) -> None:
        self._overview = overview

    def collect(self) -> Iterator[Metric]:
        sites = self._overview.sites()
        heartbeats: dict[str, Heartbeat] = {}
        unreadable = GaugeMetricFamily(
            "pitwatch_heartbeat_unreadable",
            "1 if the heartbeat is not of this version of pitwatch.",
            labels=["site"],
        )
        for site in sites:
            try:
                heartbeats[site.id] = msgspec.convert(site.heartbeat, Heartbeat)
            except msgspec.ValidationError:
                unreadable.add_metric([site.id], bool(site.heartbeat))
            else:
                unreadable.add_metric([site.id], 0)
        yield unreadable
        yield GaugeMetricFamily(
            "pitwatch_broker_up",
            "1 unless the exporter has lost the broker.",
            self._overview.broker_problem is None,
        )
        yield from _metrics(OF_SITE, ["site"], {(site.id,): site for site in sites})
        yield from _metrics(OF_HEARTBEAT, ["site"], {(id_,): h for id_, h in heartbeats.items()})
        links = {(id_, name): h.links[name] for id_, h in heartbeats.items() for name in h.links}
        yield from _metrics(OF_LINK, ["site", "link"], links)
        alarms = {
            (site.id, a.alarm or "", a.kind, a.basis or "", str(a.simulated).lower()): a
            for site in sites
            for a in site.alarms
        }
        yield from _metrics(OF_ALARM, ["site", "alarm", "kind", "basis", "simulated"], alarms)


def _metrics(
    families: Sequence[Family[Any]], labels: list[str], subjects: Mapping[Any, object]
) -> Iterator[Metric]:
    """`subjects` are keyed by the values of their labels."""
    for name, help_, read, label in families:
        kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
        metric = kind(f"pitwatch_{name}", help_, labels=[*labels, label] if label else labels)
        for values, subject in subjects.items():
            found = read(subject)
            if isinstance(found, Mapping):
                for key, value in found.items():
                    metric.add_metric([*values, key], value)
            elif found is not None:
                metric.add_metric(values, found)
        yield metric
