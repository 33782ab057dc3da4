"""The [[shaft]] section: how warm the intake air is, from the collar to the foot."""

from pydantic import Field

from pitwatch.mining.shaft_air import autocompression_c
from pitwatch.site.description import Input
from pitwatch.site.draft import Draft
from pitwatch.site.entries import Place
from pitwatch.site.hazards.builder import Builder, ModelledEntry, SignalId, limit
from pitwatch.site.hazards.parts import Shaft
from pitwatch.site.slots import Label
from pitwatch.words import Words

_MODEL_EVERY_S = 10
_CALM_S = 600
_COOL = ("Cool the intake air, or shorten working hours", "对进风降温，或缩短工作时间")
_HEAT = ("Heat the intake air, and look for ice in the shaft", "加热进风，检查井筒结冰")
_HOT = (
    limit("warning", *_COOL, above=26, clear_below=25, off_delay_s=_CALM_S),
    limit("alarm", *_COOL, above=30, clear_below=29, off_delay_s=_CALM_S),
)
_FROSTY = limit("warning", *_HEAT, below=2, clear_above=3, off_delay_s=_CALM_S)
_FREEZING = limit("alarm", *_HEAT, below=2, clear_above=3, off_delay_s=_CALM_S)
_HUMID = limit("warning", *_COOL, at_or_above=27, clear_below=26, off_delay_s=_CALM_S)


class ShaftEntry(ModelledEntry):
    depth_m: float = Field(gt=0, le=4000, description="metres, above 0 and up to 4000")
    surface_temperature: SignalId
    humidity: SignalId | None = None
    pressure: SignalId | None = None
    collar_temperature: SignalId | None = None
    foot_temperature: SignalId | None = None


def add_shaft(draft: Draft, place: Place, entry: ShaftEntry) -> None:
    part = Builder(draft, place, entry.id, entry.name, entry)
    surface = part.input("surface_temperature", entry.surface_temperature, "°C")
    collar = surface  # unless the air is heated on its way in
    if entry.collar_temperature:
        collar = part.input("collar_temperature", entry.collar_temperature, "°C")
    weather = {"humidity": entry.humidity, "pressure": entry.pressure}
    offered: dict[str, str | float] = {name: id_ for name, id_ in weather.items() if id_}
    offered |= {"surface_temperature": entry.surface_temperature, "depth": entry.depth_m}
    # The model knows nothing of heaters, so behind them its cold is no warning.
    expected = [*_HOT] if entry.collar_temperature else [*_HOT, _FROSTY]
    truth = Label(entry.foot_temperature) if entry.foot_temperature else None
    part.model(
        "predicted", "°C", entry, "shaft-air-temperature", truth, offered, expected, _MODEL_EVERY_S
    )

    is_best_known = not entry.names_a_bundle and not entry.foot_temperature
    label = Words("air at the foot by autocompression", "按自压缩计算的井底风温")
    warming = autocompression_c(entry.depth_m)
    foot = Input(collar.signal, collar.conversion._replace(offset=collar.conversion(0) + warming))
    part.formula(part.signal("baseline", "°C", label, _HOT if is_best_known else ()), [foot], float)
    if entry.foot_temperature:
        foot = part.input("foot_temperature", entry.foot_temperature, "°C")
        label = Words("air at the foot", "井底风温")
        part.formula(part.signal("foot", "°C", label, _HOT), [foot], float)
    # From the collar alone: a dead thermometer at the foot must not hide a frost at the top.
    label = Words("air at the collar", "井口风温")
    part.formula(part.signal("coldest", "°C", label, [_FREEZING]), [collar], float)
    if entry.humidity and entry.pressure:
        from pitwatch.mining.wet_bulb import wet_bulb_below_c  # only a site with a shaft loads it

        air = [part.input("humidity", entry.humidity, "%")]
        air += [part.input("pressure", entry.pressure, "hPa")]
        part.formula(
            part.signal("wet_bulb", "°C", Words("wet bulb at the foot", "井底湿球温度"), [_HUMID]),
            [surface, *air, foot, entry.depth_m],
            wet_bulb_below_c,
        )
    draft.site.shafts.append(Shaft(id=entry.id, name=entry.name, depth_m=entry.depth_m))
