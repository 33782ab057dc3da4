"""What sensors measure, and which values are physically possible."""

import math
from typing import NamedTuple

from pitwatch.words import Words


class Quantity(NamedTuple):
    label: Words
    unit: str | None
    """The unit of `lowest` and `highest`; any unit of its dimension may be declared."""
    lowest: float = -math.inf
    highest: float = math.inf
    is_gas: bool = False

    @property
    def over_range_is_danger(self) -> bool:
        """A gas head or a thermocouple goes off its scale exactly when things are worst."""
        return self.is_gas or self.unit == "°C"


def _gas(en: str, zh: str) -> Quantity:
    return Quantity(Words(en, zh), "%", 0, 100, is_gas=True)


QUANTITIES = {
    "ch4": _gas("methane", "甲烷"),
    "co": _gas("CO", "一氧化碳"),
    "co2": _gas("CO2", "二氧化碳"),
    "o2": _gas("O2", "氧气"),
    "n2": _gas("N2", "氮气"),
    "h2": _gas("H2", "氢气"),
    "h2s": _gas("H2S", "硫化氢"),
    "so2": _gas("SO2", "二氧化硫"),
    "no2": _gas("NO2", "二氧化氮"),
    "nh3": _gas("NH3", "氨气"),
    "c2h2": _gas("C2H2", "乙炔"),
    "c2h4": _gas("C2H4", "乙烯"),
    "c2h6": _gas("C2H6", "乙烷"),
    "temperature": Quantity(Words("temperature", "温度"), "°C", -70, 1400),
    "humidity": Quantity(Words("humidity", "湿度"), "%", 0, 100),
    "leg_pressure": Quantity(Words("leg pressure", "立柱压力"), "MPa", 0, 100),
    "barometric_pressure": Quantity(Words("barometric pressure", "大气压力"), "hPa", 500, 1400),
    "pressure": Quantity(Words("pressure", "压力"), "kPa"),
    "resistance": Quantity(Words("support resistance", "支架工作阻力"), "kN", 0, 100_000),
    "air_speed": Quantity(
        Words("air speed", "风速"), "m/s", -50, 50
    ),  # negative when the air has reversed
    "airflow": Quantity(Words("airflow", "风量"), "m3/min"),
    "gas_flow": Quantity(Words("gas flow", "瓦斯流量"), "m3/min"),
    "distance": Quantity(Words("distance", "距离"), "m"),
    "other": Quantity(Words("value", "数值"), None),
}


def quantity_of_target(name: str) -> Quantity:
    """What a model estimates. It has no bounds, and is never a gas reading that cuts power."""
    known = {"shaft_temperature": "temperature", "emission": "gas_flow"}.get(name, name)
    label = QUANTITIES[known].label if known in QUANTITIES else Words.verbatim(name)
    return Quantity(label, None)
