"""The [[emission]] section: the methane that a district gives off, and the air that it needs."""

from typing import Any

from pydantic import Field

from pitwatch.mining import emission as formulas
from pitwatch.mining.gas_indices import co_make_l_min
from pitwatch.site.description import Input, Signal
from pitwatch.site.draft import Draft
from pitwatch.site.entries import Entry, Place
from pitwatch.site.hazards.builder import (
    Builder,
    ModelledEntry,
    Positive,
    SignalId,
    limit,
    percent,
)
from pitwatch.site.hazards.parts import Emission
from pitwatch.site.slots import Label
from pitwatch.units import Conversion
from pitwatch.words import Words

_FLOW = "m3/min"
_MODEL_EVERY_S = 10
# Emission swings with every cut, so only a lasting excess is worth an alarm.
_LASTING = {"on_delay_s": 300, "off_delay_s": 600}
_SHORT_OF_AIR = limit(
    "warning",
    "Supply more air, drain more gas, or cut more slowly",
    "增加风量、加强抽采或降低割煤速度",
    below=100,
    clear_above=110,
    **_LASTING,
)
_ABOVE_EXPECTED = limit(
    "warning",
    "Find where the extra gas comes from",
    "查明瓦斯异常涌出的来源",
    at_or_above=150,
    clear_below=130,
    **_LASTING,
)


class EmissionEntry(ModelledEntry):
    methane: SignalId
    intake_methane: SignalId | float = 0
    face_methane: SignalId | None = None
    airflow: SignalId | None = None
    air_speed: SignalId | None = None
    area_m2: Positive | None = None
    drainage: SignalId | float = 0
    co: SignalId | None = None
    intake_co: SignalId | float = 0
    limit_pct: float = Field(1.0, gt=0, le=2.5, description="the return's methane limit, in %")
    unevenness: float = Field(1.2, ge=1, le=5, description="peak over mean emission, from 1 to 5")
    baseline: dict[str, Any] | None = Field(None, description="an [emission.baseline] table")


class BaselineEntry(Entry):
    output_t_day: Positive
    gas_content_m3_t: Positive
    residual_m3_t: Positive
    cut_height_m: Positive
    seam_thickness_m: Positive | None = None
    face_length_m: Positive
    drained_width_m: float = Field(0, ge=0, description="metres, from 0")
    recovery_pct: float = Field(95, gt=0, le=100, description="a percentage, above 0")
    wall_rock_factor: Positive = 1.3
    adjacent: list[Any] = Field([], description="a list of the seams above and below")


class SeamEntry(Entry):
    gas_content_m3_t: Positive
    residual_m3_t: Positive
    thickness_m: Positive
    released_fraction: float = Field(ge=0, le=1, description="a share, from 0 to 1")


def add_emission(draft: Draft, place: Place, entry: EmissionEntry) -> None:
    part = Builder(draft, place, entry.id, entry.name, entry)

    def given(key: str, unit: str) -> Input | float:
        written: str | float = getattr(entry, key)
        return part.input(key, written, unit) if isinstance(written, str) else written

    supply = part.signal("airflow", _FLOW, Words("airflow", "风量"))
    # Each formula reads the air's own sensor, so that it sees the gas of the same moment.
    airflow = Input(supply.id, Conversion())
    if entry.airflow and not entry.air_speed:
        airflow = part.input("airflow", entry.airflow, _FLOW)
    elif entry.air_speed and entry.area_m2 and not entry.airflow:
        speed = part.input("air_speed", entry.air_speed, "m/s")
        scale = formulas.airflow_m3_min(speed.conversion.scale, entry.area_m2)
        airflow = Input(speed.signal, Conversion(scale))
    else:
        place.wrong("", "give either airflow, or air_speed and area_m2")
    part.formula(supply, [airflow], float)
    in_air = [airflow, given("methane", "%"), given("intake_methane", "%")]

    def required(air: float, methane: float, intake: float) -> float | None:
        carried = _emission(air, methane, intake, 0)
        room_pct = entry.limit_pct - intake
        if carried is None or room_pct <= 0:
            return None
        return formulas.air_required_m3_min(carried, entry.unevenness, room_pct)

    def supplied(air: float, methane: float, intake: float) -> float | None:
        """No gas needs no air, so the share is capped; and air that stands or turns is none."""
        needed = required(air, methane, intake)
        return 0 if needed is None else 100 / max(needed / air, 0.1)

    emission = part.formula(
        part.signal("emission", _FLOW, Words("gas emission", "绝对瓦斯涌出量")),
        [*in_air, given("drainage", _FLOW)],
        _emission,
    )
    part.formula(
        part.signal("air_required", _FLOW, Words("air required", "需风量")), in_air, required
    )
    label = Words("air supplied against air required", "供风量与需风量之比")
    part.formula(part.signal("air_supplied", "%", label, [_SHORT_OF_AIR]), in_air, supplied)
    if entry.co:
        part.formula(
            part.signal("co_make", "L/min", Words("CO make", "一氧化碳生成量")),
            [given("co", "ppm"), airflow, given("intake_co", "ppm")],
            lambda co, air, intake: co_make_l_min(co, air / 60, intake).value,
        )
    offered = {"air_supply": supply.id}
    truth = Label(emission.signal)
    predicted = part.model(
        "predicted", _FLOW, entry, "gas-emission", truth, offered, every_s=_MODEL_EVERY_S
    )
    if predicted:
        label = Words("emission against the prediction", "涌出量与预测值之比")
        part.formula(
            part.signal("of_predicted", "%", label, [_ABOVE_EXPECTED], like=predicted),
            [emission, part.input("model", predicted.id, _FLOW)],
            percent,
        )
    if entry.face_methane:
        heads = [*in_air, given("drainage", _FLOW), given("face_methane", "%")]
        _add_sources(part, heads, predicted)
    by_source = {} if entry.baseline is None else _read_baseline(place, entry.baseline)
    if by_source:
        _add_baseline(part, by_source, emission, alarms=not entry.names_a_bundle)
    draft.site.emissions.append(Emission(id=entry.id, name=entry.name))


def _emission(airflow: float, methane: float, intake: float, drainage: float) -> float | None:
    """When the air stands or has turned, the return's head says nothing of what is given off."""
    if airflow <= 0:
        return None
    return formulas.absolute_emission_m3_min(airflow, max(methane, intake), intake, drainage)


def _from_face(
    airflow: float, methane: float, intake: float, _drainage: float, face: float
) -> float | None:
    return _emission(airflow, min(face, methane), intake, 0)


def _from_goaf(
    airflow: float, methane: float, intake: float, drainage: float, face: float
) -> float | None:
    return _emission(airflow, methane, max(face, intake), drainage)


def _add_sources(part: Builder, heads: list[Input | float], predicted: Signal | None) -> None:
    """A head at the face's end, ahead of the corner where the goaf breathes out, parts the two.

    Gas of adjacent seams comes through the goaf and the drainage, so no head can tell it apart.
    """
    signals = part.draft.site.signals
    for name, (en, zh), compute, sources in (
        ("face", ("the face", "工作面"), _from_face, ("mined_seam",)),
        ("goaf", ("goaf and adjacent seams", "采空区及邻近层"), _from_goaf, ("goaf", "adjacent")),
    ):
        label = Words(f"emission of {en}", f"{zh}瓦斯涌出量")
        measured = part.formula(part.signal(f"from_{name}", _FLOW, label), heads, compute)
        estimates = [f"{part.id}.predicted.{source}_emission" for source in sources]
        if all(id_ in signals for id_ in estimates):
            label = Words(f"{label.en} against the prediction", f"{label.zh}与预测值之比")
            part.formula(
                part.signal(f"of_predicted.{name}", "%", label, like=predicted),
                [measured, *(part.input("model", id_, _FLOW) for id_ in estimates)],
                lambda flow, *expected: percent(flow, sum(expected)),
            )


def _add_baseline(
    part: Builder, by_source: dict[str, float], emission: Input, alarms: bool
) -> None:
    total = sum(by_source.values())
    labels = {
        "baseline": Words("emission by AQ 1018", "分源预测涌出量"),
        "baseline.mined_seam": Words("emission of the mined seam", "开采层瓦斯涌出量"),
        "baseline.adjacent": Words("emission of adjacent seams", "邻近层瓦斯涌出量"),
    }
    for name, value in {"baseline": total, **by_source}.items():
        part.draft.site.constants[part.signal(name, _FLOW, labels[name]).id] = value
    label = Words("emission against AQ 1018", "涌出量与分源预测值之比")
    against = part.signal("of_baseline", "%", label, [_ABOVE_EXPECTED] if alarms else [])
    part.formula(against, [emission, total], percent)


def _read_baseline(place: Place, table: dict[str, Any]) -> dict[str, float]:
    place = place.within("baseline", "baseline")
    if not (entry := place.parse(BaselineEntry, table)):
        return {}
    seams = [seam for each in entry.adjacent if (seam := place.parse(SeamEntry, each))]
    every_seam: list[BaselineEntry | SeamEntry] = [entry, *seams]
    if any(each.residual_m3_t >= each.gas_content_m3_t for each in every_seam):
        place.wrong("residual_m3_t", "give less than the seam's gas content")
    if 2 * entry.drained_width_m >= entry.face_length_m:
        place.wrong("drained_width_m", "give less than half the face's length")
    mined = formulas.mined_seam_m3_t(
        entry.gas_content_m3_t,
        entry.residual_m3_t,
        wall_rock_factor=entry.wall_rock_factor,
        lost_coal_factor=100 / entry.recovery_pct,
        predrainage_factor=formulas.predrainage_factor(entry.face_length_m, entry.drained_width_m),
        seam_to_cut_ratio=(entry.seam_thickness_m or entry.cut_height_m) / entry.cut_height_m,
    )
    adjacent = formulas.adjacent_seams_m3_t(
        (formulas.AdjacentSeam(**seam.model_dump()) for seam in seams), entry.cut_height_m
    )
    return {
        "baseline.mined_seam": formulas.relative_to_absolute_m3_min(mined, entry.output_t_day),
        "baseline.adjacent": formulas.relative_to_absolute_m3_min(adjacent, entry.output_t_day),
    }
