"""The [[face]] section: a line of hydraulic supports."""

from pydantic import Field

from pitwatch.mining.face import thirds
from pitwatch.mining.leg_cycles import LegRules
from pitwatch.mining.supports import resistance_kn
from pitwatch.site.description import Input, Signal
from pitwatch.site.draft import Draft
from pitwatch.site.entries import Place
from pitwatch.site.hazards import face_signals
from pitwatch.site.hazards.builder import Builder, ModelledEntry, Positive
from pitwatch.site.hazards.parts import Face, Support
from pitwatch.site.hazards.patterns import Numbers, check_pattern, fill, read_numbers
from pitwatch.site.quantities import QUANTITIES
from pitwatch.site.schema import Id, Period, Text
from pitwatch.units import UnitError, conversion

_LEAST_SETTING = 0.8  # of the rated setting pressure
_ZERO_DRIFT_MPA = 1.0


class FaceEntry(ModelledEntry):
    supports: Numbers
    support_id: Text = None
    gauges: list[Id] = Field([], max_length=4, description='up to four names: ["left", "right"]')
    tag: Text = None
    source: Id | None = None
    device: Text = None
    scale: Positive | None = None
    unit: str = Field(description='the unit that the gauges send, such as "MPa" or "bar"')
    stale_after_s: Period = 600
    sentinels: list[float] = Field([], description="a list of numbers, such as [9999]")
    legs: int = Field(2, ge=1, le=6, description="the legs of one support, from 1 to 6")
    bore_mm: float = Field(ge=50, le=1000, description="the leg's bore, from 50 to 1000 mm")
    tilt_deg: float = Field(0, ge=0, le=60, description="degrees from vertical, from 0 to 60")
    rated_kn: float = Field(gt=0, description="one support's rated resistance, in kN")
    yield_mpa: Positive | None = None
    setting_mpa: Positive = 31.5
    full_scale_mpa: Positive = 60
    web_m: Positive = 0.8
    interval_m: Positive | None = None
    lines: dict[str, Numbers] | None = Field(
        None, description='supports by line, such as { lower = "1-50", upper = "51-100" }'
    )
    time_scale: float = Field(1, ge=1, le=3600, description="1, unless the face is simulated")


def add_face(draft: Draft, place: Place, entry: FaceEntry) -> None:
    kn_per_mpa = resistance_kn([entry.legs], entry.bore_mm, entry.tilt_deg)
    yield_mpa = entry.yield_mpa or entry.rated_kn / resistance_kn([entry.legs], entry.bore_mm)
    mistakes = len(place.document.mistakes)
    numbers = read_numbers(place, "supports", entry.supports)
    _check(place, entry, yield_mpa)
    part = Builder(draft, place, entry.id, entry.name, entry)
    supports = []
    for number in numbers:
        if len(place.document.mistakes) > mistakes:
            break  # the rest would only say the same again
        supports.append(_add_support(part, entry, number))
    face = Face(
        id=entry.id,
        name=entry.name,
        supports=supports,
        lines=_read_lines(place, entry, supports) if len(supports) == len(numbers) else {},
        kn_per_mpa=kn_per_mpa,
        rated_kn=entry.rated_kn,
        low_set_mpa=_LEAST_SETTING * entry.setting_mpa,
        web_m=entry.web_m,
        planned_interval_m=entry.interval_m,
        leg_rules=LegRules(
            yield_mpa=yield_mpa, full_scale_mpa=entry.full_scale_mpa, time_scale=entry.time_scale
        ),
    )
    face_signals.add_signals(part, face, entry)
    draft.site.faces.append(face)


def _check(place: Place, entry: FaceEntry, yield_mpa: float) -> None:
    check_pattern(place, "support_id", entry.support_id, ["n"], ["n"])
    needed = ["n", "gauge"] if len(entry.gauges) > 1 else ["n"]
    allowed = ["n", "gauge"] if entry.gauges else ["n"]
    check_pattern(place, "tag", entry.tag and f"{entry.device or ''}{entry.tag}", needed, allowed)
    if len(set(entry.gauges)) < len(entry.gauges):
        place.wrong("gauges", "a name comes twice; give each gauge its own")
    try:
        conversion(entry.unit, "MPa")
    except UnitError:
        place.wrong("unit", f'"{entry.unit}" is no unit of pressure; give "MPa", "bar" or "psi"')
    if not 10 <= yield_mpa < entry.full_scale_mpa:
        place.wrong(
            "yield_mpa" if entry.yield_mpa else "rated_kn",
            f"the legs would yield at {yield_mpa:.3g} MPa, on gauges of {entry.full_scale_mpa:g} "
            "MPa; check rated_kn, legs, bore_mm and full_scale_mpa",
        )
    if entry.model and not (entry.interval_m or "weighting_interval" in entry.model_inputs):
        place.wrong("interval_m", "it is missing; add the planned weighting interval for the model")


def _add_support(part: Builder, entry: FaceEntry, number: int) -> Support:
    support_id = fill(entry.support_id or f"{entry.id}.{{n}}", {"n": number})
    in_unit = conversion("MPa", entry.unit)
    gauges: list[Input] = []
    for name in entry.gauges or [""]:
        blanks = {"n": number, "gauge": name}
        gauge = part.sensor(
            f"{support_id}.{name}" if name else support_id,
            "MPa",
            quantity="leg_pressure",
            unit=entry.unit,
            name=None if entry.tag or name else f"{number}#",  # as vendors' logs head it
            tag=entry.tag and fill(entry.tag, blanks),
            device=entry.device and fill(entry.device, blanks),
            scale=entry.scale,
            source=entry.source,
            stale_after_s=entry.stale_after_s,
            sentinels=entry.sentinels,
            range=[in_unit(-_ZERO_DRIFT_MPA), in_unit(1.1 * entry.full_scale_mpa)],
        )
        if gauge:
            gauges.append(gauge)
            for what, (unit, quantity) in face_signals.OF_GAUGES.items():
                signal = Signal(id=f"{gauge.signal}.{what}", unit=unit, quantity=quantity)
                part.draft.add(part.place, signal)
    resistance = Signal(id=f"{support_id}.resistance", unit="kN", quantity=QUANTITIES["resistance"])
    part.draft.add(part.place, resistance)
    return Support(number, support_id, gauges)


def _read_lines(place: Place, entry: FaceEntry, supports: list[Support]) -> dict[str, list[str]]:
    ids = {support.number: support.id for support in supports}
    if not entry.lines:
        return thirds(list(ids.values()))
    lines = {}
    for name, written in entry.lines.items():
        if not name.isalnum():
            place.wrong("lines", f'"{name}" will not do as a name; use letters and digits')
        lines[name] = [ids[n] for n in read_numbers(place, "lines", str(written)) if n in ids]
        if not lines[name]:
            place.wrong("lines", f"the {name} line has none of the face's supports")
    return lines
