"""Where each sensor's readings come from.

If a tag turns up on two devices, one's clean air must not clear the other's alarm. So origins are
remembered, across restarts too, and a sensor that has several cannot clear until that is settled.
"""

from collections.abc import Callable, Iterable

import msgspec

from pitwatch.alarms.events import Cause
from pitwatch.engine.core import Engine
from pitwatch.engine.point import SensorPoint
from pitwatch.words import Words

OWN_TOPIC = ""
"""In place of a source's name, for the native format."""
_FACT = "origins"
_MOST_KEPT = 8
_FORGET_AFTER_STALE_PERIODS = 10

Origin = tuple[str, str]
"""A source's name, and a tag's whole address there."""
_Saved = dict[str, tuple[str, list[Origin]]]


class Origins:
    def __init__(self, engine: Engine, native: Iterable[str]) -> None:
        """`native` are the sensors that may also send to a topic of their own."""
        self.on_change: list[Callable[[], None]] = []
        """Called when a sensor's readings must take another way, so none may be remembered."""
        self._engine = engine
        self._tags = {id_: point.sensor.tag or id_ for id_, point in engine.sensors.items()}
        self._heard: dict[str, dict[Origin, int]] = {}
        self._contested: set[str] = set()
        self._has_news = False
        saved = msgspec.json.decode(engine.facts.get(_FACT, b"{}"), type=_Saved)
        reads = {(s.name, b.sensor) for s in engine.site.sources for b in s.bindings}
        reads |= {(OWN_TOPIC, sensor) for sensor in native}
        for sensor, (tag, origins) in saved.items():
            for origin in origins if self._tags.get(sensor) == tag else ():
                if (origin[0], sensor) in reads:
                    self.admit(sensor, origin)

    def of(self, sensor: str) -> list[Origin]:
        return list(self._heard.get(sensor, ()))

    def has_heard(self, sensor: str) -> bool:
        return sensor in self._heard

    def is_contested(self, sensor: str) -> bool:
        return sensor in self._contested

    def admit(self, sensor: str, origin: Origin) -> bool:
        """False if the sensor's tag is the whole address of another, which settles the matter."""
        heard, now = self._heard.setdefault(sensor, {}), self._engine.timeline.now
        if origin in heard:
            heard[origin] = now
            return True
        tag = self._tags[sensor]
        if origin[1] != tag and any(address == tag for _, address in heard):
            return False
        if len(heard) < _MOST_KEPT or origin[1] == tag:
            rivals = [other for other in heard if origin[1] != tag or other[1] == tag]
            self._heard[sensor] = dict.fromkeys([*rivals, origin], now)
            self._has_news = True
            if heard and not (rivals and sensor in self._contested):
                self._set_contested(sensor, bool(rivals))
        return True

    def report_contest(self, point: SensorPoint) -> None:
        found = ", ".join(address[-100:] for _, address in self.of(point.signal.id)[:3])
        message = Words(
            f"its tag comes from several places ({found}), so it cannot clear an alarm; "
            "name its device or source in the site file",
            f"其点号来自多处（{found}），不能用于解除报警；请在站点文件中指明设备或数据源",
        )
        self._engine.intake.source_of(point).report(point, Cause(message))

    def attend(self) -> None:
        """Forget rivals that have long been quiet, as after a renaming."""
        for sensor in [sensor for sensor in self._contested if self._forget_quiet(sensor)]:
            self._set_contested(sensor, False)
        if self._has_news:
            self._has_news = False
            saved = {sensor: (self._tags[sensor], self.of(sensor)) for sensor in self._heard}
            self._engine.save(_FACT, msgspec.json.encode(saved))

    def _set_contested(self, sensor: str, is_contested: bool) -> None:
        (self._contested.add if is_contested else self._contested.discard)(sensor)
        for forget in self.on_change:
            forget()

    def _forget_quiet(self, sensor: str) -> bool:
        point, heard = self._engine.sensors[sensor], self._heard[sensor]
        if any(watch.alarm.condition for watch in point.watches):
            return False  # the quiet one may be the one in gas
        since = max(heard.values()) - _FORGET_AFTER_STALE_PERIODS * point.stale_ms
        for origin in [origin for origin, at in heard.items() if at < since]:
            del heard[origin]
            self._has_news = True
        return len(heard) == 1
