"""Two consecutive CO sensors in alert together."""

import math
from functools import partial
from itertools import pairwise

from pitwatch.engine.hazards.desk import Desk
from pitwatch.inputs.readings import CALIBRATION, GOOD, NO_VALUE, RESTORED, UNAVAILABLE
from pitwatch.site.hazards.parts import Airway
from pitwatch.words import Words

_FAULTY = NO_VALUE & ~UNAVAILABLE  # one that is yet to be heard is not blind


class AirwayWatch:
    """It goes by the sensors' own alarms, which only a fresh, valid reading can clear."""

    def __init__(self, airway: Airway, desk: Desk) -> None:
        self._desk = desk.of(airway.id)
        self._points = [desk.sensor(id_) for id_ in airway.co_sensors]
        self._alarms = [desk.board.alarms[f"{id_}.high"] for id_ in airway.co_sensors]
        self._pairs: list[tuple[int, int]] | None = None
        for point in self._points:
            point.listeners += (self._take,)
        if not self._desk.is_alarming("consecutive"):
            # A reload may put sensors in alert, with no new reading.
            timeline = desk.timeline
            timeline.at(timeline.now, partial(self._take, timeline.wall, math.nan, RESTORED))

    def _take(self, ts: int, value: float, quality: int) -> None:
        points, alarms, desk = self._points, self._alarms, self._desk
        # A blind sensor does not part its neighbours, nor a doubtful one while their alarm stands.
        is_standing = desk.is_alarming("consecutive")
        chain = [
            at
            for at, point in enumerate(points)
            if alarms[at].condition
            or not (point.silent or point.quality & (~GOOD if is_standing else _FAULTY))
        ]
        pairs = [
            (first, second)
            for first, second in pairwise(chain)
            if alarms[first].condition and alarms[second].condition
        ]
        if pairs == self._pairs or (quality and not pairs):
            return
        in_alert = [points[at] for at in dict.fromkeys(at for pair in pairs for at in pair)]
        names = ", ".join(point.signal.id for point in in_alert)
        note = Words(
            "no two consecutive CO sensors are in alert now", "已无相邻一氧化碳传感器同时预警"
        )
        if pairs:
            note = Words(
                f"consecutive CO sensors are in alert together: {names}",
                f"相邻一氧化碳传感器同时预警：{names}",
            )
        label = CALIBRATION if any(point.quality & CALIBRATION for point in in_alert) else GOOD
        has_spread = self._pairs is not None and len(pairs) > len(self._pairs)
        self._pairs = pairs
        desk.report("consecutive", ts, len(pairs), label, note)
        desk.amend("consecutive", ts, len(pairs), label, note, is_worse=has_spread)
