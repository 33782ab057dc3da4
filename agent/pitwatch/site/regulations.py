"""Statutory limits by location, from the data files in presets/. A site may only tighten them."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import tomli

from pitwatch.errors import suggest
from pitwatch.site.description import Limit, SensorKind
from pitwatch.site.entries import Place
from pitwatch.site.limits import LimitEntry, amount_in, read_limit
from pitwatch.site.quantities import QUANTITIES

PRESETS = Path(__file__).with_name("presets")
_MOST_AMBIENT = "15 ppm"
REGULATIONS = ("cn-2025", "us-msha", "au-qld", "none")


@cache
def rules_of(regulation: str) -> list[dict[str, Any]]:
    text = (PRESETS / f"{regulation}.toml").read_text(encoding="utf-8")
    rules: list[dict[str, Any]] = tomli.loads(text)["rule"]
    return rules


@cache
def _rules_by_location(regulation: str) -> dict[str, list[dict[str, Any]]]:
    by_location: dict[str, list[dict[str, Any]]] = {}
    for rule in rules_of(regulation):
        for location in rule["locations"]:
            by_location.setdefault(location, []).append(rule)
    return by_location


def with_statutory_limits(place: Place, regulation: str, sensor: SensorKind) -> tuple[Limit, ...]:
    """The sensor's own limits, and those that its location brings."""
    merged = {(limit.direction, limit.level): limit for limit in sensor.limits}
    if regulation == "none":
        if not merged:
            place.wrong(
                "location",
                'under regulation = "none" a location brings no limits; '
                "choose a regulation, or write the sensor's limits",
            )
        return tuple(merged.values())
    by_location = _rules_by_location(regulation)
    if not (here := by_location.get(sensor.location or "", [])):
        remedy = suggest(sensor.location or "", by_location)
        place.wrong("location", f'{regulation} has no location "{sensor.location}"; {remedy}')
    for rule in here:
        if QUANTITIES[rule["quantity"]] is not sensor.quantity:
            continue
        for law in _limits_of(place, rule, sensor.unit):
            if rule.get("above_ambient"):
                law = replace(law, value=law.value + _ambient(place, sensor))
            own = merged.setdefault((law.direction, law.level), law)
            if own is not law and law.clause:
                merged[law.direction, law.level] = _tighten(place, sensor, law, own)
    return tuple(merged[key] for key in sorted(merged))


def _limits_of(place: Place, rule: dict[str, Any], unit: str) -> list[Limit]:
    """Read once for each unit, and shared by the thousands of sensors that are alike."""
    by_unit: dict[str, list[Limit]] = rule.setdefault("limits_by_unit", {})
    if unit not in by_unit:
        laws = (read_limit(place, LimitEntry(**table), unit) for table in rule["limits"])
        clause = rule.get("clause")
        by_unit[unit] = [_cited(law, clause) for law in laws]
    return by_unit[unit]


def _cited(law: Limit | None, clause: str | None) -> Limit:
    assert law is not None  # the presets are tested
    return replace(law, clause=clause, is_default=clause is None)


def _ambient(place: Place, sensor: SensorKind) -> float:
    """It raises the statutory levels, so a slip of the pen or of the unit must not pass."""
    if sensor.ambient > amount_in(sensor.unit, _MOST_AMBIENT):
        place.wrong(
            "ambient",
            f"{sensor.ambient:g} {sensor.unit} is no normal background, and would loosen the "
            f"statutory levels; give the approved value, of at most {_MOST_AMBIENT}",
        )
    return sensor.ambient


def _tighten(place: Place, sensor: SensorKind, law: Limit, own: Limit) -> Limit:
    sign, unit = law.sign, sensor.unit
    source = f"the {law.level.word} level in {law.clause}"
    restore = law.value if law.clear is None else law.clear
    if (sign * own.value, not own.inclusive) > (sign * law.value, not law.inclusive):
        place.wrong(
            "limits",
            f"{own.condition(unit).en} is looser than {source}, {law.condition(unit).en}; "
            "a site may only tighten it",
        )
    elif own.clear is not None and sign * own.clear > sign * restore:
        place.wrong(
            "limits",
            f"clearing at {own.clear:g} {unit} is looser than {source}, "
            f"which clears at {restore:g} {unit}; a site may only tighten it",
        )
    if own.on_delay_s and sensor.quantity.is_gas:
        place.wrong("limits", f"{source} is a statutory gas alarm; remove on_delay_s")
    clear = own.clear
    if clear is None and sign * own.value > sign * restore:
        clear = restore
    return replace(
        own, clear=clear, action=own.action or law.action, clause=law.clause, tightened=True
    )
