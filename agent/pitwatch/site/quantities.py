"""What sensors measure, and which values are physically possible."""

import math
from typing import NamedTuple


class Quantity(NamedTuple):
    label: str
    unit: str | None
    """The unit of `lowest` and `highest`; any unit of its dimension may be declared."""
    lowest: float = -math.inf
    highest: float = math.inf
    is_gas: bool = False

    @property
    def over_range_is_danger(self) -> bool:
        """A gas head or a thermocouple goes off its scale exactly when things are worst."""
        return self.is_gas or self.unit == "°C"


def _gas(label: str) -> Quantity:
    return Quantity(label, "%", 0, 100, is_gas=True)


QUANTITIES = {
    "ch4": _gas("methane"),
    "co": _gas("CO"),
    "co2": _gas("CO2"),
    "o2": _gas("O2"),
    "n2": _gas("N2"),
    "h2": _gas("H2"),
    "h2s": _gas("H2S"),
    "so2": _gas("SO2"),
    "no2": _gas("NO2"),
    "nh3": _gas("NH3"),
    "c2h2": _gas("C2H2"),
    "c2h4": _gas("C2H4"),
    "c2h6": _gas("C2H6"),
    "temperature": Quantity("temperature", "°C", -70, 1400),
    "humidity": Quantity("humidity", "%", 0, 100),
    "leg_pressure": Quantity("leg pressure", "MPa", 0, 100),
    "barometric_pressure": Quantity("barometric pressure", "hPa", 500, 1400),
    "pressure": Quantity("pressure", "kPa"),
    "resistance": Quantity("support resistance", "kN", 0, 100_000),
    "air_speed": Quantity("air speed", "m/s", -50, 50),  # negative when the air has reversed
    "airflow": Quantity("airflow", "m3/min"),
    "gas_flow": Quantity("gas flow", "m3/min"),
    "distance": Quantity("distance", "m"),
    "other": Quantity("value", None),
}
