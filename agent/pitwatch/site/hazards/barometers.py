"""The [[barometer]] section: a falling barometer draws gas out of the goaf."""

from pydantic import Field

from pitwatch.site.draft import Draft
from pitwatch.site.entries import Place
from pitwatch.site.hazards.builder import Builder, PartEntry, Positive, SignalId, limit
from pitwatch.site.hazards.parts import Barometer
from pitwatch.words import Words


class BarometerEntry(PartEntry):
    pressure: SignalId
    fall_hpa_h: Positive = 1.0
    over_s: float = Field(1800, ge=60, le=86400, description="seconds, from a minute to a day")
    void_m3: Positive | None = None


def add_barometer(draft: Draft, place: Place, entry: BarometerEntry) -> None:
    part = Builder(draft, place, entry.id, entry.name, entry)
    falling = limit(
        "warning",
        "Expect goaf gas: watch the return corner and the seals",
        "警惕采空区气体涌出：关注回风隅角与密闭",
        at_or_above=entry.fall_hpa_h,
        clear_below=entry.fall_hpa_h / 2,
        off_delay_s=entry.over_s,
    )
    part.signal("fall", "hPa/h", Words("fall of the barometer", "气压下降速率"), [falling])
    if entry.void_m3:
        part.signal("outflow", "m3/min", Words("outflow of goaf gas", "采空区气体涌出量"))
    draft.site.barometers.append(
        Barometer(
            id=entry.id,
            name=entry.name,
            pressure=part.input("pressure", entry.pressure, "hPa"),
            fall_hpa_h=entry.fall_hpa_h,
            over_s=entry.over_s,
            void_m3=entry.void_m3,
        )
    )
