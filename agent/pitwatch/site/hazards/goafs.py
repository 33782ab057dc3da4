"""The [[goaf]] section: what the stations behind one face tell together."""

from pydantic import Field

from pitwatch.mining.goaf_zones import COOLING_ABOVE_PCT, SUFFOCATION_BELOW_PCT
from pitwatch.site.draft import Draft
from pitwatch.site.entries import Place
from pitwatch.site.hazards.builder import Builder, PartEntry, Positive, SignalId, limit
from pitwatch.site.hazards.parts import Goaf
from pitwatch.site.schema import Period
from pitwatch.words import Words

_OXYGEN = "oxygen in %, above 0 and below 20.9"
_TOO_SLOW = limit(
    "warning",
    "Advance faster, or inert the goaf",
    "加快推进，或对采空区注氮",
    below=0,
    clear_above=0.5,
)


class GoafEntry(PartEntry):
    advance: SignalId | None = None
    incubation_days: Positive | None = None
    advance_over_s: Period = 3 * 86400
    cooling_above: float = Field(COOLING_ABOVE_PCT, gt=0, lt=20.9, description=_OXYGEN)
    suffocation_below: float = Field(SUFFOCATION_BELOW_PCT, gt=0, lt=20.9, description=_OXYGEN)


def add_goaf(draft: Draft, place: Place, entry: GoafEntry) -> None:
    if entry.suffocation_below >= entry.cooling_above:
        place.wrong("suffocation_below", f"give less than cooling_above, {entry.cooling_above:g}")
    part = Builder(draft, place, entry.id, entry.name, entry)
    part.signal("oxidation_from", "m", Words("near edge of the oxidation zone", "氧化带起点"))
    part.signal("oxidation_to", "m", Words("far edge of the oxidation zone", "氧化带终点"))
    if entry.incubation_days:
        part.signal("least_advance", "m/d", Words("least safe advance", "最小安全推进速度"))
    if entry.advance:
        part.signal("advance_rate", "m/d", Words("advance", "推进速度"))
    if entry.advance and entry.incubation_days:
        part.signal("advance_margin", "m/d", Words("advance to spare", "推进裕量"), [_TOO_SLOW])
    draft.site.goafs.append(
        Goaf(
            id=entry.id,
            name=entry.name,
            advance=part.input("advance", entry.advance, "m") if entry.advance else None,
            cooling_above_pct=entry.cooling_above,
            suffocation_below_pct=entry.suffocation_below,
            incubation_days=entry.incubation_days,
            advance_over_s=entry.advance_over_s,
        )
    )
