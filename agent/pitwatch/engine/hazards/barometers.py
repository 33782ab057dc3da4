"""How fast the barometer falls, and the goaf gas that this draws out."""

import math
from itertools import pairwise

from pitwatch.engine.hazards.desk import Desk
from pitwatch.engine.hazards.past import Past
from pitwatch.inputs.readings import LATE, NO_VALUE, UNCERTAIN
from pitwatch.mining.emission import barometer_outflow_m3_min
from pitwatch.site.hazards.parts import Barometer
from pitwatch.timeline import milliseconds

_HOUR_MS = 3_600_000
_LONGEST_MS = 3 * _HOUR_MS
_STEPS = 3


class BarometerWatch:
    """Many barometers show whole hectopascals, and a flicker of the last digit is no storm.

    So the fall is taken over long enough for a warning to need three of the instrument's steps.
    """

    def __init__(self, barometer: Barometer, desk: Desk) -> None:
        self._barometer, self._desk = barometer, desk.of(barometer.id)
        point, self._over_ms = (
            desk.points[barometer.pressure.signal],
            milliseconds(barometer.over_s),
        )
        span_ms = max(self._over_ms, _LONGEST_MS)
        self._past = Past(point, barometer.pressure, f"barometer {barometer.id}", span_ms)
        self._step, self._last = math.inf, math.nan
        point.listeners += (self._take,)

    def _take(self, ts: int, value: float, quality: int) -> None:
        """Until the record spans the whole time, the fall so far is the least that it can be."""
        if quality & LATE:
            return
        barometer, fall, outflow = self._barometer, None, None
        within_ms = self._over_ms if quality & NO_VALUE else self._long_enough_ms(value)
        if change := self._past.change(within_ms):
            risen_hpa, share = change
            fall = round(-risen_hpa * _HOUR_MS / within_ms, 1) + 0.0  # never -0.0
            quality |= UNCERTAIN if share < 1 else 0
            if barometer.void_m3 and (hpa := barometer.pressure.conversion(value)) > 0:
                outflow = round(barometer_outflow_m3_min(barometer.void_m3, fall, hpa), 1)
        self._desk.report_change("fall", ts, fall, quality)
        self._desk.report_change("outflow", ts, outflow, quality)

    def _long_enough_ms(self, value: float) -> int:
        seen = [self._last, value]
        if math.isnan(self._last):
            seen = [known for _, known in self._past.recollect()]
        self._step = min([self._step, *(abs(b - a) for a, b in pairwise(seen) if a != b)])
        self._last = value
        if math.isinf(self._step):
            return self._over_ms
        step_hpa = self._step * self._barometer.pressure.conversion.scale
        needed_ms = round(_STEPS * step_hpa / self._barometer.fall_hpa_h * _HOUR_MS, -3)
        return max(self._over_ms, int(min(needed_ms, _LONGEST_MS)))
