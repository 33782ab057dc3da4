"""Whether a sample can explode: Coward's triangle, with the Bureau of Mines method as a check."""

from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple

from pitwatch.mining.gas_sample import AIR_O2_PCT, GasSample


class Fuel(NamedTuple):
    """Limits in % of the mixture. `excess_n2` volumes of nitrogen make one volume inert."""

    lower: float
    upper: float
    nose: float
    excess_n2: float


# Methane's upper limit is often given as 14, which would call 14.5 % in air safe.
FUELS: Mapping[str, Fuel] = {
    "ch4": Fuel(5.0, 15.0, 5.9, 6.07),
    "co": Fuel(12.5, 74.2, 13.8, 4.13),
    "h2": Fuel(4.0, 74.2, 4.3, 16.59),
}
# Coward has no constants for these. Each counts as the hydrogen that is as near its lower limit,
# which errs towards "explosive", since hydrogen has the widest triangle.
_LOWER_LIMITS = {"c2h6": 3.0, "c2h4": 2.7, "c2h2": 2.5}
_ON_THE_EDGE = 1e-6  # a sample on the triangle's edge is inside it


class Zone(StrEnum):
    EXPLOSIVE = "explosive"
    EXPLOSIVE_IF_AIR_ADDED = "explosive-if-air-added"
    LEAN = "lean"
    INERT = "inert"


class Coward(NamedTuple):
    """The sample's zone, and its mixture's triangle on axes of total fuel against O2, in %."""

    zone: Zone
    fuel: float
    lower: float
    upper: float
    nose_fuel: float
    excess_n2: float
    nose_o2: float


class BureauOfMines(NamedTuple):
    """With less oxygen than `maximum_o2`, the mixture cannot explode."""

    excess_n2: float
    effective_inert: float
    effective_combustible: float
    methane_ratio: float
    maximum_o2: float


def coward(sample: GasSample, fuels: Mapping[str, Fuel] = FUELS) -> Coward | None:
    """None without both O2 and CH4. Other fuels count as none where they were not measured."""
    if sample.o2 is None or sample.ch4 is None:
        return None
    amounts = _fuel_amounts(sample, fuels)
    total = sum(amounts.values())
    shares = (
        [(amounts[gas] / total, fuels[gas]) for gas in amounts] if total else [(1, fuels["ch4"])]
    )
    lower = 1 / sum(share / fuel.lower for share, fuel in shares)
    upper = 1 / sum(share / fuel.upper for share, fuel in shares)
    nose = 1 / sum(share / fuel.nose for share, fuel in shares)
    excess_n2 = nose * sum(share * fuel.excess_n2 for share, fuel in shares)
    nose_o2 = _o2_in_air(excess_n2 + nose)

    def above(fuel: float, o2: float) -> float:
        """Positive if the sample is left of the line from the nose to this point."""
        assert sample.o2 is not None
        return (fuel - nose) * (sample.o2 - nose_o2) - (o2 - nose_o2) * (total - nose)

    rich_enough = above(lower, _o2_in_air(lower)) <= _ON_THE_EDGE
    airy_enough = above(upper, _o2_in_air(upper)) >= -_ON_THE_EDGE
    if rich_enough and airy_enough:
        zone = Zone.EXPLOSIVE
    elif total >= nose and above(0, AIR_O2_PCT) <= _ON_THE_EDGE:
        zone = Zone.EXPLOSIVE_IF_AIR_ADDED
    else:
        zone = Zone.LEAN if sample.o2 >= nose_o2 else Zone.INERT
    return Coward(zone, total, lower, upper, nose, excess_n2, nose_o2)


def with_worst_methane(sample: GasSample) -> GasSample:
    """For methane above its instrument's range: the most dangerous amount that the O2 allows."""
    room = 100 * (1 - (sample.o2 or 0) / AIR_O2_PCT)
    for ch4 in (min(FUELS["ch4"].nose, room), room):
        worst = sample._replace(ch4=max(ch4, sample.ch4 or 0))
        if (triangle := coward(worst)) and triangle.zone is Zone.EXPLOSIVE:
            break
    return worst


def bureau_of_mines(sample: GasSample) -> BureauOfMines | None:
    """None without O2, CH4, and N2 measured or by difference."""
    nitrogen = sample.nitrogen()
    if sample.o2 is None or sample.ch4 is None or nitrogen is None:
        return None
    amounts = _fuel_amounts(sample, FUELS)
    excess_n2 = nitrogen - 3.8 * sample.o2
    combustible = amounts["ch4"] + 1.25 * amounts["h2"] + 0.4 * amounts["co"]
    ratio = amounts["ch4"] / combustible if combustible else 1.0
    inert = excess_n2 + 1.5 * (sample.co2 or 0)
    return BureauOfMines(excess_n2, inert, combustible, ratio, 5 + 7 * ratio)


def methods_disagree(sample: GasSample, triangle: Coward, bureau: BureauOfMines) -> bool:
    """Whether one method finds oxygen enough for an explosion where the other does not."""
    o2 = sample.o2 or 0
    if triangle.zone is Zone.EXPLOSIVE:
        return o2 < bureau.maximum_o2
    methane = FUELS["ch4"]
    flammable = methane.lower <= bureau.effective_combustible <= methane.upper
    return flammable and bureau.maximum_o2 <= o2 < triangle.nose_o2


def _fuel_amounts(sample: GasSample, fuels: Mapping[str, Fuel]) -> dict[str, float]:
    amounts = {gas: max(getattr(sample, gas) or 0.0, 0.0) for gas in FUELS}
    for gas, lower in _LOWER_LIMITS.items():
        amounts["h2"] += max(getattr(sample, gas) or 0, 0) * fuels["h2"].lower / lower
    return amounts


def _o2_in_air(other_gases_pct: float) -> float:
    return AIR_O2_PCT * (1 - other_gases_pct / 100)
