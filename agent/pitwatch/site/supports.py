"""The [[support]] section: resistance, from leg pressures and bore."""

from functools import partial

from pitwatch.mining.supports import resistance_kn
from pitwatch.site.description import Formula, Signal
from pitwatch.site.draft import Draft
from pitwatch.site.entries import Place
from pitwatch.site.limits import read_limits
from pitwatch.site.quantities import QUANTITIES
from pitwatch.site.schema import SupportEntry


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
