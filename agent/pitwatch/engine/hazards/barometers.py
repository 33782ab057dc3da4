"""How fast the barometer falls, and the goaf gas that this draws out."""

from pitwatch.engine.hazards.desk import Desk
from pitwatch.engine.hazards.past import Past
from pitwatch.inputs.readings import LATE, UNCERTAIN
from pitwatch.mining.emission import barometer_outflow_m3_min
from pitwatch.site.hazards.parts import Barometer
from pitwatch.timeline import milliseconds


class BarometerWatch:
    def __init__(self, barometer: Barometer, desk: Desk) -> None:
        self._barometer, self._desk = barometer, desk.of(barometer.id)
        point, span_ms = desk.points[barometer.pressure.signal], milliseconds(barometer.over_s)
        self._past = Past(point, barometer.pressure, f"barometer {barometer.id}", span_ms)
        point.listeners += (self._take,)

    def _take(self, ts: int, value: float, quality: int) -> None:
        """Until the record spans the whole time, the fall so far is the least that it can be."""
        if quality & LATE:
            return
        barometer, fall, outflow = self._barometer, None, None
        if change := self._past.change():
            risen_hpa, share = change
            fall = round(-risen_hpa * 3600 / barometer.over_s, 1) + 0.0  # never -0.0
            quality |= UNCERTAIN if share < 1 else 0
            if barometer.void_m3 and (hpa := barometer.pressure.conversion(value)) > 0:
                outflow = round(barometer_outflow_m3_min(barometer.void_m3, fall, hpa), 1)
        self._desk.report_change("fall", ts, fall, quality)
        self._desk.report_change("outflow", ts, outflow, quality)
