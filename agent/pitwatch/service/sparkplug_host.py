"""What a Sparkplug B host must do for its sensors: know whose silence is steady, and ask again.

A value is steady, and not stale, from its device's birth until a death, a lost link or a gap in
the node's numbering. No reading is made up for it, so time alone never clears an alarm.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from pitwatch.engine.core import Engine
from pitwatch.engine.point import SensorPoint
from pitwatch.inputs.native import Undecodable
from pitwatch.inputs.payloads.filters import overlap
from pitwatch.inputs.payloads.samples import FLAW
from pitwatch.inputs.payloads.sparkplug_metrics import Device, rebirth_request
from pitwatch.inputs.payloads.sparkplug_nodes import (
    Node,
    Nodes,
    address_of,
    command_topic,
    node_named_by,
)
from pitwatch.inputs.readings import GOOD, HISTORY, UNCERTAIN, UNSYNCED
from pitwatch.mqtt.connection import Connection
from pitwatch.service.feed import Feed
from pitwatch.service.origins import Origins
from pitwatch.service.rejections import Rejections
from pitwatch.timeline import milliseconds
from pitwatch.words import Words

REORDER_MS = 2_000
ANSWER_MS = 3_000
_FIRST_WAIT_MS, _LONGEST_WAIT_MS = 5_000, 60_000
_CALLS_TO_THE_UNHEARD = 3
_REVIEW_MS = 1_000
_DATA = ("NDATA", "DDATA")
_NO_TOPIC = b""  # a device's path says all that its topics do

_DIED = Words("its Sparkplug node or device has gone offline", "所属 Sparkplug 节点或设备已离线")
_CUT_OFF = Words("unknown since the link to the broker was lost", "与消息代理的链路中断，状态未知")
_GAP = Words("unknown, since messages of its node were lost", "所属节点的消息丢失，状态未知")
_MUTE = Words("its Sparkplug node has stopped answering", "所属 Sparkplug 节点无应答")


@dataclass(slots=True)
class _Request:
    at: int
    wait_ms: int


class SparkplugHost:
    def __init__(
        self,
        feed: Feed,
        engine: Engine,
        origins: Origins,
        rejections: Rejections,
        before: "SparkplugHost | None",
    ) -> None:
        self.feed = feed
        self._engine, self._origins, self._rejections = engine, origins, rejections
        self._source = feed.source
        self._timeout_ms = milliseconds(feed.source.node_timeout_s)
        self._nodes: Nodes = before._nodes if before else Nodes()
        self._connection: Connection | None = before._connection if before else None
        self._requests: dict[str, _Request] = before._requests if before else {}
        self._steady: dict[str, dict[str, list[SensorPoint]]] = {}
        """By node and device, the sensors whose silence means that nothing has changed."""
        self._in_other_units: dict[str, set[str]] = {}
        self._last_reading: dict[str, tuple[int, int]] = {}
        self._to_call = dict.fromkeys(self._likely_nodes(), _CALLS_TO_THE_UNHEARD)
        self._review_at = 0
        stale_ms = [engine.sensors[binding.sensor].stale_ms for binding in feed.source.bindings]
        self._review_ms = min(_REVIEW_MS, min(stale_ms) // 4)
        if before:
            self._inherit(before)

    def read(self, topic: bytes, payload: bytes | None, came: int, is_second: bool) -> None:
        """`payload` is None if it was too large to keep."""
        if (address := address_of(topic)) is None:
            return
        nodes, now = self._nodes, self._engine.timeline.now
        kind, node, device = address
        if payload is None:
            nodes.note_loss(address, now)
            raise Undecodable("too large")
        is_usual = not came and kind in _DATA and device not in self._in_other_units
        if is_usual and (samples := nodes.read_data(node, device, payload, now)) is not None:
            self.feed.deliver(_NO_TOPIC, samples, came, is_second)
            return
        samples = nodes.read(address, payload, not came, now)
        if nodes.unknown_aliases:
            self._rejections.add("unknown alias", topic, node, now, nodes.unknown_aliases)
        if nodes.newborn:
            self._check_units(nodes.newborn)
        if doubted := self._in_other_units.get(device):
            samples = [(*s[:4], s[4] | UNCERTAIN) if s[1] in doubted else s for s in samples]
        self.feed.deliver(_NO_TOPIC, samples, came, is_second)
        if nodes.has_died:
            self._lose(node, _DIED, device if kind == "DDEATH" else None)
        elif kind in ("NBIRTH", "DBIRTH") and not came:
            if kind == "NBIRTH":
                self._steady[node] = {}
                self._to_call.pop(node, None)
            self._steady.setdefault(node, {})[device] = [
                point
                for sample in samples
                if sample is not FLAW and not sample[4] & HISTORY
                for point in self.feed.points_of(_NO_TOPIC, device, sample[1])
            ]

    def attend(self, connection: Connection | None) -> None:
        now = self._engine.timeline.now
        if connection is not self._connection:
            if self._connection is not None:
                self._start_afresh()
            self._connection = connection
        if connection is None or not connection.is_live:
            return
        is_review = now >= self._review_at
        if is_review:
            self._review_at = now + self._review_ms
        for name, node in self._nodes.nodes.items():
            wants_birth = self._check_order(name, node, now)
            if is_review and node.is_born and name in self._steady and not node.missing:
                wants_birth |= self._keep_steady(name, node, now)
            if wants_birth:
                self._ask_rebirth(connection, name, now)
        for name, calls_left in list(self._to_call.items()):
            if not calls_left:
                del self._to_call[name]
            elif self._ask_rebirth(connection, name, now):
                self._to_call[name] -= 1

    def status(self) -> dict[str, object]:
        nodes = self._nodes.nodes
        waiting = [name for name, n in nodes.items() if not n.is_born or n.lacks_birth or n.missing]
        return {"nodes": len(nodes), "nodes_awaiting_birth": waiting[:10]}

    def _check_units(self, device: Device) -> None:
        """CO that a node sends in %, and the site takes for ppm, would never reach its limit."""
        self._in_other_units.pop(device.path, None)
        if names := self.feed.in_other_units(_NO_TOPIC, device.path, device.units):
            self._in_other_units[device.path] = names

    def _check_order(self, name: str, node: Node, now: int) -> bool:
        """True if only a new birth can say how things stand."""
        if node.gap_since is None:
            return node.lacks_birth
        if now - node.gap_since >= REORDER_MS + (ANSWER_MS if self._source.rebirth else 0):
            if self._steady.get(name):
                self._rejections.add("sequence gap", _NO_TOPIC, name, now)
                self._lose(name, _GAP)
            self._steady.pop(name, None)
        return node.lacks_birth or now - node.gap_since >= REORDER_MS

    def _keep_steady(self, name: str, node: Node, now: int) -> bool:
        """True if a birth is wanted: to prove that the node lives, or to end an off-delay."""
        if not self._source.report_by_exception:
            return False
        quiet_ms = now - node.heard
        if quiet_ms > self._timeout_ms + (ANSWER_MS if self._source.rebirth else 0):
            self._lose(name, _MUTE)
            node.lacks_birth = True
            return True
        wants_birth, source_of = quiet_ms > self._timeout_ms, self._engine.intake.source_of
        for device, points in self._steady[name].items():
            for point in points:
                source_of(point).vouch_for(point)
                if point.calm_low == point.calm_high:
                    wants_birth |= self._awaits_reading(point, now)
                    self._stay_rival(point, device)
        return wants_birth

    def _awaits_reading(self, point: SensorPoint, now: int) -> bool:
        """A value that stands still can end neither an off-delay nor a fault that flickered."""
        is_waiting = point.troubled or any(watch.alarm.condition for watch in point.watches)
        if point.quality not in (GOOD, UNSYNCED) or point.own_clock or not is_waiting:
            return False
        ts, since = self._last_reading.get(point.signal.id, (-1, now))
        if ts != point.ts:
            self._last_reading[point.signal.id] = point.ts, now
            return False
        return now - since >= _LONGEST_WAIT_MS

    def _stay_rival(self, point: SensorPoint, device: str) -> None:
        if self._origins.is_contested(sensor := point.signal.id):
            for source, address in self._origins.of(sensor):
                if source == self.feed.name and address.startswith(f"{device}/"):
                    self._origins.admit(sensor, (source, address))

    def _ask_rebirth(self, connection: Connection, name: str, now: int) -> bool:
        last = self._requests.get(name)
        if not self._source.rebirth or (last and now - last.at < last.wait_ms):
            return False
        is_repeat = last is not None and now - last.at < 2 * _LONGEST_WAIT_MS
        wait_ms = min(2 * last.wait_ms, _LONGEST_WAIT_MS) if last and is_repeat else _FIRST_WAIT_MS
        self._requests[name] = _Request(now, wait_ms)
        request = rebirth_request(self._engine.timeline.wall)
        connection.publish_once(command_topic(name).encode(), request)
        return True

    def _lose(self, node: str, why: Words, device: str | None = None) -> None:
        devices = self._steady.get(node, {})
        lost = [devices.pop(device, [])] if device else self._steady.pop(node, {}).values()
        self._blind((point for points in lost for point in points), why)

    def _blind(self, points: Iterable[SensorPoint], why: Words) -> None:
        by_source = defaultdict(list)
        for point in dict.fromkeys(points):
            by_source[self._engine.intake.source_of(point)].append(point)
        for source, its_points in by_source.items():
            source.lose(its_points, why)

    def _start_afresh(self) -> None:
        """As with a clean session: births and deaths may have passed unheard."""
        devices = (points for node in self._steady.values() for points in node.values())
        self._blind((point for points in devices for point in points), _CUT_OFF)
        nodes = [*self._nodes.nodes, *self._likely_nodes()]
        self._to_call = dict.fromkeys(nodes, _CALLS_TO_THE_UNHEARD)
        self._nodes, self._steady = Nodes(), {}
        for request in self._requests.values():
            request.wait_ms = _FIRST_WAIT_MS

    def _inherit(self, before: "SparkplugHost") -> None:
        """Across a reload. A sensor that is new, or bound anew, has no value until a birth."""
        old_sensors, sensors = before._engine.sensors, self._engine.sensors
        kept = {
            binding.sensor
            for binding in set(before._source.bindings).intersection(self._source.bindings)
            if old_sensors[binding.sensor].signal.unit == sensors[binding.sensor].signal.unit
        }
        self._steady = {
            node: {
                device: [sensors[point.signal.id] for point in points if point.signal.id in kept]
                for device, points in devices.items()
            }
            for node, devices in before._steady.items()
        }
        for node in self._nodes.nodes.values():
            for device in node.devices.values():
                self._check_units(device)
        if len(kept) == len(self._source.bindings):
            self._to_call = before._to_call
        else:
            self._to_call |= dict.fromkeys(self._nodes.nodes, _CALLS_TO_THE_UNHEARD)

    def _likely_nodes(self) -> list[str]:
        """A steady node says nothing until it is asked, so it must be known by other means."""
        filters = self._source.filters
        paths = [f"{node}/" for node in map(node_named_by, filters) if node]
        for binding in self._source.bindings:
            origins = self._origins.of(binding.sensor)
            paths += [at for name, at in origins if name == self.feed.name] or [binding.tag]
        nodes = dict.fromkeys(
            "/".join(path.split("/")[:2]) for path in paths if path.count("/") > 1
        )
        return [
            node
            for node in nodes
            if not {"+", "#"} & set(node) and any(overlap(f, command_topic(node)) for f in filters)
        ]
