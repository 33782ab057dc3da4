"""What a tag or a sensor list's word for a quantity means."""

import re
import unicodedata

from pitwatch.site.quantities import QUANTITIES
from pitwatch.units import UnitError, conversion

_METHANE_HEADS = ("激光", "红外", "催化", "低浓度", "高浓度", "高低浓度", "全量程")
_OTHER_NAMES = {
    "ch4": ("瓦斯", "firedamp", *(f"{kind}甲烷" for kind in _METHANE_HEADS)),
    "co": ("carbon monoxide",),
    "co2": ("carbon dioxide",),
    "o2": ("oxygen",),
    "n2": ("nitrogen",),
    "h2": ("hydrogen",),
    "h2s": ("hydrogen sulfide", "hydrogen sulphide"),
    "so2": ("sulfur dioxide", "sulphur dioxide"),
    "no2": ("nitrogen dioxide",),
    "nh3": ("ammonia",),
    "c2h2": ("acetylene",),
    "c2h4": ("ethylene",),
    "c2h6": ("ethane",),
    "temperature": ("temp", "thermocouple", "热电偶", "环境温度"),
    "leg_pressure": ("support pressure", "支架压力", "支架立柱压力"),
    "humidity": ("rh",),
    "barometric_pressure": ("baro", "barometer"),
    "pressure": ("负压", "风压"),
    "air_speed": ("air velocity", "wind speed", "velocity", "airspeed"),
    "airflow": ("air flow",),
    "other": ("on/off", "switch", "smoke", "开停", "开关量", "风门", "风筒", "馈电", "烟雾"),
}
_USUAL_IN_PPM = ("co", "h2", "h2s", "so2", "no2", "nh3", "c2h2", "c2h4", "c2h6")


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold()))


_BY_NAME = {
    _words(name): key
    for key, quantity in QUANTITIES.items()
    for name in (key, *quantity.label, *_OTHER_NAMES.get(key, ()))
}


def quantity_called(word: str) -> str | None:
    return _BY_NAME.get(
        re.sub(r" ?(传感器|浓度|sensor|head|detector|transmitter)$", "", _words(word))
    )


def quantity_in(tag: str) -> str | None:
    """A guess from a tag such as "LW1_ReturnCH4". Of several names, the longest counts."""
    spaced = f" {_words(re.sub(r'(?<=[a-z])(?=[A-Z])', ' ', tag))} "
    found = [
        name
        for name, key in _BY_NAME.items()
        if key != "other" and (f" {name} " if name.isascii() else name) in spaced
    ]
    return _BY_NAME[max(found, key=len)] if found else None


def without_quantity(name: str, quantity: str) -> str:
    """What "Goaf 1 oxygen" and "Goaf 1 CO" have in common."""
    spaced = re.sub(r"(?<=[^ -~])(?=[!-~])|(?<=[!-~])(?=[^ -~])", " ", _words(name))
    own = sorted((word for word, key in _BY_NAME.items() if key == quantity), key=len, reverse=True)
    pattern = "|".join(rf"\b{word}\b" if word.isascii() else word for word in own)
    return re.sub(rf"{pattern}|传感器|浓度| ", "", spaced)


def usual_unit(quantity: str) -> str:
    return "ppm" if quantity in _USUAL_IN_PPM else QUANTITIES[quantity].unit or ""


def is_unit_of(quantity: str, unit: str) -> bool:
    try:
        conversion(QUANTITIES[quantity].unit or unit, unit)
    except UnitError:
        return False
    return True
