"""What each forecast's warnings were worth over a replay."""

from array import array

import numpy as np

from pitwatch.alarms.events import Event
from pitwatch.alarms.limits import tolerance
from pitwatch.engine.core import Engine
from pitwatch.forecast.scoring import Exceedances, Outcome
from pitwatch.inputs.readings import CALIBRATION, NO_VALUE, OVER_RANGE
from pitwatch.site.forecasts import ForecastModel
from pitwatch.timeline import epoch_ms


class ForecastTally:
    def __init__(self, model: ForecastModel) -> None:
        self.model = model
        limit = model.output.limits[0]
        self._reached_at = limit.value + tolerance(limit.value) * (-1 if limit.inclusive else 1)
        self._watched, self._reached = array("q"), array("q")
        self._turns: list[int] = []
        """When the warning was raised, cleared, raised again, and so on."""

    def hear(self, ts: int, value: float, quality: int) -> None:
        """A reading of the target."""
        is_over_range = quality & OVER_RANGE
        if quality & CALIBRATION or (quality & NO_VALUE and not is_over_range):
            return
        self._watched.append(ts)
        if is_over_range or value >= self._reached_at:
            self._reached.append(ts)

    def note(self, event: Event) -> None:
        if bool(event.active) != len(self._turns) % 2:
            self._turns.append(event.ts or epoch_ms(event.time))

    def outcome(self, end: int) -> Outcome:
        turns = np.array(self._turns + [end] * (len(self._turns) % 2), np.int64)
        watched, reached = np.sort(self._watched), np.sort(self._reached)
        exceedances = Exceedances(watched, reached, self.model.spec.horizon_ms)
        return exceedances.outcome(turns[::2], turns[1::2])


def forecast_tallies(engine: Engine) -> dict[str, ForecastTally]:
    """For each forecast that warns, by its alarm's id. They listen to the engine from now on."""
    tallies = {}
    for model in engine.site.models:
        if isinstance(model, ForecastModel):
            for watch in engine.points[model.output.id].watches:
                tallies[watch.alarm.id] = tally = ForecastTally(model)
                engine.points[model.inputs[0].signal].listeners += (tally.hear,)
    return tallies
