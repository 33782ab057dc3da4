"""The [[sensor]] section."""

from pydantic import Field

from pitwatch.errors import suggest
from pitwatch.site.description import Sensor
from pitwatch.site.draft import Draft
from pitwatch.site.entries import Place
from pitwatch.site.limits import read_limits
from pitwatch.site.quantities import QUANTITIES
from pitwatch.site.regulations import with_statutory_limits
from pitwatch.site.schema import Id, Period, SignalEntry, Text
from pitwatch.units import DIMENSIONS, Conversion, UnitError, conversion, dimension_of
from pitwatch.units import standard_spelling as spell


class SensorEntry(SignalEntry):
    quantity: str = Field(description='what it measures, such as "ch4" or "leg_pressure"')
    unit: str = Field(description='the unit that it sends, such as "%" or "ppm"')
    tag: Text = None
    source: Id | None = None
    location: Text = None
    stale_after_s: Period = 60
    range: list[float] | None = Field(
        None, min_length=2, max_length=2, description="the instrument's range, such as [0, 4]"
    )
    sentinels: list[float] = Field([], description="a list of numbers, such as [9999]")
    ambient: float = Field(0, ge=0, description="the normal background, in the sensor's unit")


def add_sensor(draft: Draft, place: Place, entry: SensorEntry) -> None:
    unit = spell(entry.unit) or entry.unit
    limits = read_limits(place, entry.limits, unit)
    quantity = QUANTITIES.get(entry.quantity.casefold())
    if quantity is None:
        place.wrong(
            "quantity", f'"{entry.quantity}" is unknown; {suggest(entry.quantity, QUANTITIES)}'
        )
        return
    try:
        convert = conversion(quantity.unit, unit) if quantity.unit else Conversion()
    except UnitError:
        units = ", ".join(DIMENSIONS[dimension_of(quantity.unit or "") or ""])
        place.wrong("unit", f'"{unit}" is no unit of {quantity.label.en}; use one of: {units}')
        return
    lowest, highest = entry.range or (convert(quantity.lowest), convert(quantity.highest))
    if lowest >= highest:
        place.wrong("range", "give the lowest value first, such as [0, 4]")
        return
    for limit in limits:
        if limit.within_s:
            continue
        clear = limit.value if limit.clear is None else limit.clear
        if not lowest <= limit.value <= highest:
            place.wrong(
                "limits",
                f"{limit.condition(unit).en} lies outside the sensor's range, {lowest:g} to "
                f"{highest:g} {unit}; check the limit's unit",
            )
        elif limit.clear is not None and clear == (highest if limit.sign < 0 else lowest):
            place.wrong("limits", f"no valid reading passes {clear:g}, so it would never clear")
    sensor = Sensor(
        id=entry.id,
        name=entry.name,
        unit=unit,
        basis="measured",
        quantity=quantity,
        limits=limits,
        tag=entry.tag,
        source=entry.source,
        location=entry.location,
        stale_after_s=entry.stale_after_s,
        lowest=lowest,
        highest=highest,
        sentinels=entry.sentinels,
        ambient=entry.ambient,
    )
    if entry.location:
        sensor.limits = with_statutory_limits(
            place, draft.site.regulation, entry.quantity.casefold(), sensor
        )
    draft.add(place, sensor)
    if entry.tag and entry.tag.casefold() != entry.id.casefold():
        draft.claim(place, "tag", entry.tag)
