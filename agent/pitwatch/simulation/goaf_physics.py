"""The air and the temperature at one place in the goaf, for the live mine and its tables alike.

Air leaks in from the face. The further it goes, the more oxygen the broken coal has taken from it
and the more seam gas it has gathered. Hot coal takes oxygen faster and gives off its gases in the
known order: CO and ethane, then hydrogen and ethylene, and acetylene last.
"""

import math

STATIONS = 8
STATION_SPACING_M = 15.0
FARTHEST_STATION_M = 200.0
FRESH_AIR = {"o2": 20.93, "co2": 0.04}

_ROCK_C = 24.0


def is_on_return_side(station: int) -> bool:
    """Odd stations lie along the intake side, even ones along the return."""
    return station % 2 == 0


def normal_temperature_c(distance_m: float, return_side: bool) -> float:
    """Warmest where there is air enough to oxidise the coal, and too little to cool it."""
    warmest_at = 60 if return_side else 85
    reach = distance_m / warmest_at
    return _ROCK_C + (1 if return_side else 0) + 6 * reach**2 * math.exp(1 - reach**2)


def goaf_gases(
    distance_m: float, return_side: bool, temperature_c: float, leakage: float = 1.0
) -> dict[str, float]:
    """O2, CO2 and CH4 in %, the rest in ppm. `leakage` scales how far fresh air reaches."""
    age = distance_m / ((105 if return_side else 150) * leakage)
    methane = 0.15 + (3.2 if return_side else 1.4) * (1 - math.exp(-1.3 * age))
    air_o2 = FRESH_AIR["o2"] * (1 - methane / 100)
    slow_use = (air_o2 - 3) * (1 - math.exp(-(age**1.5)))

    excess_c = max(temperature_c - normal_temperature_c(distance_m, return_side), 0)
    oxidation = 0.13 * math.expm1(excess_c / 42)
    hot_use = (air_o2 - slow_use) * -math.expm1(-oxidation)
    used = slow_use + hot_use

    graham = min(0.018 * math.exp((temperature_c - _ROCK_C) / 13), 0.35 + excess_c / 70)
    return {
        "o2": air_o2 - used,
        "co2": FRESH_AIR["co2"] + 0.045 * slow_use + 0.3 * hot_use + 0.022 * excess_c,
        "ch4": methane * (1 + excess_c / 400),
        "co": 1 + 100 * graham * used,
        "h2": 1.5 + 0.035 * max(temperature_c - 55, 0) ** 2,
        "c2h4": 0.012 * max(temperature_c - 90, 0) ** 2,
        "c2h6": 9 * methane + 0.012 * excess_c**2,
        "c2h2": 0.002 * max(temperature_c - 200, 0) ** 2,
    }


def diluted(gases: dict[str, float], share: float, by: dict[str, float]) -> dict[str, float]:
    """The mixture with `share` of another one; what `by` does not name is nitrogen."""
    return {gas: value * (1 - share) + by.get(gas, 0) * share for gas, value in gases.items()}
