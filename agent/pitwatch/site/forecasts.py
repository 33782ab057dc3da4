"""What is particular to a [[model]] whose bundle is a forecast."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pitwatch.models.manifest import BundleError, Forecast
from pitwatch.site.description import Input, Level, Limit, Model, Signal
from pitwatch.units import Conversion

EVEN_CHANCE = 0.5


@dataclass(frozen=True, slots=True, kw_only=True)
class ForecastModel(Model):
    """Its output is in the unit of its target, which is its first input.

    Its parts are the ends of its interval, which history must keep to show it again.
    """

    inputs: Sequence[Input]
    spec: Forecast
    in_site_unit: Conversion
    limit: float
    """In the bundle's unit; NaN if the forecast warns of nothing."""
    warn_at_chance: float


def namesakes(spec: Forecast, signals: Mapping[str, Signal]) -> dict[str, Signal]:
    """The site's signals that a log's header could have meant by the forecast's names."""
    wanted = {each.name.casefold(): each.name for each in spec.signals}
    found: dict[str, Signal] = {}
    for key in ("id", "tag"):
        for signal in signals.values():
            if name := wanted.get((getattr(signal, key, None) or "").casefold()):
                found.setdefault(name, signal)
    return found


def trained_limits(spec: Forecast, in_site_unit: Conversion) -> list[Limit]:
    if spec.warning is None:
        return []
    value = float(f"{in_site_unit(spec.warning.limit):.12g}")
    return [Limit(direction="high", level=Level.WARNING, value=value)]


def check_limits(limits: Sequence[Limit]) -> None:
    if len(limits) > 1 or any(
        limit.level is not Level.WARNING or limit.direction != "high" or limit.on_delay_s
        for limit in limits
    ):
        raise BundleError(
            "limits: a forecast only warns, and at once; give it one limit such as "
            '{ level = "warning", at_or_above = 1.0 }, with no on_delay_s'
        )


def chance_to_warn_at(spec: Forecast, limit: float) -> float:
    """The trained threshold keeps to its budget only for the limit that it was chosen for."""
    if spec.warning and math.isclose(limit, spec.warning.limit, rel_tol=1e-6):
        return spec.warning.chance
    return EVEN_CHANCE
