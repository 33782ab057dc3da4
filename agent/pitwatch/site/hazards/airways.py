"""The [[airway]] section: two consecutive CO sensors in alert together are an alarm."""

from pydantic import Field

from pitwatch.site.description import Level, Limit
from pitwatch.site.draft import Draft
from pitwatch.site.entries import Place
from pitwatch.site.hazards.builder import Builder, PartEntry
from pitwatch.site.hazards.parts import Airway
from pitwatch.site.quantities import QUANTITIES
from pitwatch.words import Words

_CLAUSES = {"us-msha": "30 CFR 75.351(c)"}
_ACTION = Words("Follow the mine's evacuation and firefighting plan", "执行矿井撤离与灭火预案")


class AirwayEntry(PartEntry):
    co_sensors: list[str] = Field(
        min_length=2, description="the ids of at least two CO sensors, in the order of the airflow"
    )


def add_airway(draft: Draft, place: Place, entry: AirwayEntry) -> None:
    if len(set(entry.co_sensors)) < len(entry.co_sensors):
        place.wrong("co_sensors", "a sensor comes twice; give each once")
    for id_ in entry.co_sensors:
        sensor = draft.find(place, "co_sensors", id_)
        if sensor and sensor.quantity is not QUANTITIES["co"]:
            place.wrong("co_sensors", f"{id_} measures {sensor.quantity.label.en}; name CO sensors")
        elif sensor and not any(limit.direction == "high" for limit in sensor.limits):
            place.wrong("co_sensors", f"{id_} has no alert level; give it a location or a limit")
    part = Builder(draft, place, entry.id, entry.name, entry)
    pairs = part.signal("consecutive", "", Words("consecutive CO alerts", "相邻一氧化碳预警"))
    if pairs.limits:
        place.wrong("limits", "the alert levels are the sensors' own; write the limits on them")
    pairs.quantity = pairs.quantity._replace(is_gas=True)  # so that the law's alarm is not shelved
    clause = _CLAUSES.get(draft.site.regulation)
    pairs.limits = [
        Limit(direction="high", level=Level.ALARM, value=1, action=_ACTION, clause=clause)
    ]
    draft.site.airways.append(Airway(id=entry.id, name=entry.name, co_sensors=entry.co_sensors))
