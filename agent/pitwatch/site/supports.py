"""The [[support]] section: resistance, from leg pressures and bore."""

from functools import partial

from pydantic import Field

from pitwatch.mining.supports import resistance_kn
from pitwatch.site.description import Formula, Signal
from pitwatch.site.draft import Draft
from pitwatch.site.entries import Place
from pitwatch.site.limits import read_limits
from pitwatch.site.quantities import QUANTITIES
from pitwatch.site.schema import SignalEntry


class SupportEntry(SignalEntry):
    legs: list[str] = Field(min_length=1, description="a list of its legs' sensor ids")
    bore_mm: float = Field(ge=50, le=1000, description="the leg's bore, from 50 to 1000 mm")
    tilt_deg: float = Field(0, ge=0, le=60, description="degrees from vertical, from 0 to 60")


def add_support(draft: Draft, place: Place, entry: SupportEntry) -> None:
    resistance = Signal(
        id=entry.id,
        name=entry.name,
        unit="kN",
        quantity=QUANTITIES["resistance"],
        limits=read_limits(place, entry.limits, "kN"),
    )
    legs = [draft.input(place, "legs", leg, "MPa") for leg in entry.legs]
    draft.add(place, resistance)
    compute = partial(resistance_kn, bore_mm=entry.bore_mm, tilt_deg=entry.tilt_deg)
    draft.site.formulas.append(Formula(resistance, legs, compute))
