"""The [[sensor]] section."""

from pydantic import Field

from pitwatch.errors import suggest
from pitwatch.site.description import Sensor, SensorKind
from pitwatch.site.draft import Draft
from pitwatch.site.entries import Place
from pitwatch.site.limits import read_limits
from pitwatch.site.quantities import QUANTITIES
from pitwatch.site.regulations import with_statutory_limits
from pitwatch.site.schema import Id, Period, SignalEntry, Text
from pitwatch.site.sources import Binding, Scale, check_scale
from pitwatch.units import DIMENSIONS, Conversion, UnitError, conversion, dimension_of
from pitwatch.units import standard_spelling as spell

_BINDING_KEYS = ("tag", "source", "device", "scale", "offset")


class SensorEntry(SignalEntry):
    quantity: str = Field(description='what it measures, such as "ch4" or "leg_pressure"')
    unit: str = Field(description='the unit that it sends, such as "%" or "ppm"')
    tag: Text = None
    source: Id | None = None
    device: Text = None
    scale: Scale = None
    offset: Scale = None
    location: Text = None
    stale_after_s: Period = 60
    range: list[float] | None = Field(
        None, min_length=2, max_length=2, description="the instrument's range, such as [0, 4]"
    )
    sentinels: list[float] = Field(
        default_factory=list, description="a list of numbers, such as [9999]"
    )
    ambient: float = Field(0, ge=0, description="the normal background, in the sensor's unit")


def add_sensor(draft: Draft, place: Place, entry: SensorEntry) -> None:
    # A mine has thousands of sensors of a few kinds, so each sound kind is worked out once.
    written = repr((entry.range, entry.limits))
    key = entry.quantity, entry.unit, entry.location, entry.ambient, written
    kind = draft.sensor_kinds.get(key)
    if kind is None:
        mistakes = len(place.document.mistakes)
        if (kind := _kind_of(draft, place, entry)) is None:
            return
        if len(place.document.mistakes) == mistakes:
            draft.sensor_kinds[key] = kind
    sensor = Sensor(
        id=entry.id,
        name=entry.name,
        unit=kind.unit,
        basis="measured",
        quantity=kind.quantity,
        limits=kind.limits,
        tag=f"{entry.device}/{entry.tag or entry.id}" if entry.device else entry.tag,
        source=entry.source,
        location=kind.location,
        stale_after_s=entry.stale_after_s,
        lowest=kind.lowest,
        highest=kind.highest,
        sentinels=entry.sentinels,
    )
    draft.add(place, sensor)
    if draft.site.sources or not entry.model_fields_set.isdisjoint(_BINDING_KEYS):
        _bind(draft, place, entry, sensor)


def _kind_of(draft: Draft, place: Place, entry: SensorEntry) -> SensorKind | None:
    unit = spell(entry.unit) or entry.unit
    limits = read_limits(place, entry.limits, unit)
    quantity = QUANTITIES.get(entry.quantity.casefold())
    if quantity is None:
        place.wrong(
            "quantity", f'"{entry.quantity}" is unknown; {suggest(entry.quantity, QUANTITIES)}'
        )
        return None
    try:
        convert = conversion(quantity.unit, unit) if quantity.unit else Conversion()
    except UnitError:
        units = ", ".join(DIMENSIONS[dimension_of(quantity.unit or "") or ""])
        place.wrong("unit", f'"{unit}" is no unit of {quantity.label.en}; use one of: {units}')
        return None
    lowest, highest = entry.range or (convert(quantity.lowest), convert(quantity.highest))
    if lowest >= highest:
        place.wrong("range", "give the lowest value first, such as [0, 4]")
        return None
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
    kind = SensorKind(quantity, unit, lowest, highest, entry.location, entry.ambient, tuple(limits))
    if entry.location:
        return kind._replace(limits=with_statutory_limits(place, draft.site.regulation, kind))
    return kind


def _bind(draft: Draft, place: Place, entry: SensorEntry, sensor: Sensor) -> None:
    """A sensor reads from the source that it names, or else from any that sends its tag."""
    sources = draft.site.sources
    named = [source for source in sources if source.id == entry.source] if entry.source else []
    tag = sensor.tag or sensor.id
    if named:
        # Two gateways may well use one tag.
        draft.claim(place, "tag", f"{tag} of {entry.source}")
    elif sensor.tag and tag.casefold() != sensor.id.casefold():
        draft.claim(place, "tag", tag)
    check_scale(place, entry.scale)
    if "source" not in place.document.tables:
        if entry.tag and {"/", "+", "#"} & set(entry.tag):
            place.wrong(
                "tag",
                'a topic\'s last level cannot hold "/", "+" or "#"; add the [[source]] that sends '
                "it or, if it is a log's heading, give it as the name",
            )
        for key in entry.model_fields_set & {"device", "scale", "offset"}:
            place.wrong(key, "only a [[source]] uses it; add one, or remove this key")
    after_scaling: dict[float, None] = {}
    for source in named or sources:
        scale = entry.scale or source.scale or 1
        offset = (source.offset or 0) if entry.offset is None else entry.offset
        if offset and not entry.range and sensor.lowest <= offset <= sensor.highest:
            place.wrong(
                "range",
                f"it is missing, so a dead loop would read as a valid {offset:g} {sensor.unit}; "
                "add the instrument's range",
            )
        sentinels = (*entry.sentinels, *source.sentinels)
        # A source's own choice of sentinels must not reach a sensor that may be sending elsewhere.
        if (scale, offset) == (1, 0) and (named or "sentinels" not in source.model_fields_set):
            after_scaling |= dict.fromkeys(sentinels)
            sentinels = ()
        elif (scale, offset) == (1, 0):
            after_scaling |= dict.fromkeys(entry.sentinels)
        source.bindings.append(Binding(sensor.id, tag, bool(named), scale, offset, sentinels))
    if sources:
        sensor.sentinels = list(after_scaling)  # a dead loop's 0 mA is not 0 % methane
