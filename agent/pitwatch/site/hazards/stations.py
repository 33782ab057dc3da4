"""The [[station]] section: one beam tube's sampling point, or a numbered row of them."""

from functools import partial
from typing import Literal

from pydantic import Field

from pitwatch.errors import suggest
from pitwatch.mining.gas_sample import GASES, TRACE_GASES
from pitwatch.site.description import Input, Limit
from pitwatch.site.draft import Draft
from pitwatch.site.entries import Place
from pitwatch.site.hazards import station_signals
from pitwatch.site.hazards.builder import Builder, ModelledEntry, Positive, SignalId
from pitwatch.site.hazards.parts import Goaf, Station
from pitwatch.site.hazards.patterns import Numbers, check_pattern, fill, read_numbers
from pitwatch.site.hazards.plans import read_plan
from pitwatch.site.quantities import QUANTITIES
from pitwatch.site.schema import Delay, Id, Period, Text
from pitwatch.site.slots import Label
from pitwatch.words import Words

_KNOWN_GASES = [gas for gas in GASES if gas in QUANTITIES]
_GAS_LIST = 'a list such as ["o2", "co2", "ch4", "co"]'
_MISSED_SAMPLES = 3
_LONGEST_WINDOW_S = 30  # more than one round of a polled system
_LEAST_STALE_S = 60
_THERMOCOUPLE_STALE_S = 600


class StationEntry(ModelledEntry):
    id: str = Field(min_length=1, description='an id such as "G3", or a pattern such as "G{n}"')
    numbers: Numbers | None = None
    goaf: Id | None = None
    side: Literal["intake", "return", "alternate"] | None = Field(
        None, description='"intake", "return", or "alternate" for odd numbers on the intake side'
    )
    gases: list[str] = Field(["o2", "co2", "ch4", "co"], min_length=1, description=_GAS_LIST)
    occasional_gases: list[str] = Field([], description=_GAS_LIST)
    units: dict[str, str] = Field({}, description='units by gas, such as { co = "%" }')
    tag: Text = None
    source: Id | None = None
    device: Text = None
    sample_every_s: Period
    occasional_every_s: Period = 86400
    sample_window_s: Delay | None = None
    tube_lag_s: Delay = 0
    argon_free: bool = Field(False, description="true or false")
    thermocouple: bool = Field(False, description="true or false")
    distance_m: float | list[float] | Literal["measured"] | None = Field(
        None, description='metres behind the face, a list with one for each number, or "measured"'
    )
    at_advance_m: float | None = Field(None, description="what the face's advance read, in metres")
    airflow: SignalId | None = None
    plan: Id | None = None
    disagreement_c: Positive = 15


def add_station(draft: Draft, place: Place, entry: StationEntry) -> None:
    numbers = [0] if entry.numbers is None else read_numbers(place, "numbers", entry.numbers)
    goaf = next((goaf for goaf in draft.site.goafs if goaf.id == entry.goaf), None)
    mistakes = len(place.document.mistakes)
    _check(draft, place, entry, goaf, len(numbers))
    for position, number in enumerate(numbers):
        if len(place.document.mistakes) > mistakes:
            return  # the rest would only say the same again
        _add_one(draft, place, entry, goaf, position, number)


def _check(draft: Draft, place: Place, entry: StationEntry, goaf: Goaf | None, count: int) -> None:
    numbered = ["n"] if entry.numbers is not None else []
    if not numbered and "{" in entry.id:
        place.wrong("numbers", 'a pattern needs it; add numbers = "1-8" or the like')
    else:
        check_pattern(place, "id", entry.id, numbered, numbered)
    address = entry.tag and f"{entry.device or ''}{entry.tag}"
    check_pattern(place, "tag", address, ["gas"], ["id", "gas", *numbered])
    gases = [*entry.gases, *entry.occasional_gases]
    for gas in gases:
        if gas not in _KNOWN_GASES:
            place.wrong("gases", f'"{gas}" is unknown; {suggest(gas, _KNOWN_GASES)}')
        elif gases.count(gas) > 1:
            place.wrong("gases", f'"{gas}" comes twice; give each gas once')
    for name in entry.units.keys() - {*gases, "thermocouple", "distance"}:
        place.wrong("units", f'the station has no "{name}"; {suggest(name, gases)}')
    if entry.goaf and not goaf and entry.goaf not in draft.rejected:
        known = [goaf.id for goaf in draft.site.goafs]
        place.wrong("goaf", f'there is no goaf "{entry.goaf}"; {suggest(entry.goaf, known)}')
    if isinstance(entry.distance_m, list) and count and len(entry.distance_m) != count:
        place.wrong("distance_m", f"give one for each of the {count} stations")
    follows = bool(goaf and goaf.advance) and isinstance(entry.distance_m, float | list)
    if follows and entry.at_advance_m is None:
        place.wrong("at_advance_m", "it is missing; add what the advance read at that distance")
    elif not follows and entry.at_advance_m is not None:
        place.wrong("at_advance_m", "it needs a distance_m in metres, and a goaf with an advance")
    if (entry.sample_window_s or 0) > entry.sample_every_s / 2:
        place.wrong("sample_window_s", "it would mix two samples; give half sample_every_s at most")


def _add_one(
    draft: Draft, place: Place, entry: StationEntry, goaf: Goaf | None, position: int, number: int
) -> None:
    station_id = fill(entry.id, {"n": number})
    name = entry.name and fill(entry.name, {"n": number})
    part = Builder(draft, place, station_id, name, entry)

    def sensor(what: str, quantity: str, usual_unit: str, stale_s: float) -> Input | None:
        blanks = {"id": station_id, "n": number, "gas": what}
        return part.sensor(
            f"{station_id}.{what}",
            QUANTITIES[quantity].unit or "",
            name=name,
            quantity=quantity,
            unit=entry.units.get(what, usual_unit),
            tag=entry.tag and fill(entry.tag, blanks),
            device=entry.device and fill(entry.device, blanks),
            source=entry.source,
            stale_after_s=stale_s,
            limits=part.limits_of(what),
        )

    stale_s = max(_MISSED_SAMPLES * entry.sample_every_s, _LEAST_STALE_S)
    gases = {}
    for gas in (*entry.gases, *entry.occasional_gases):
        silence_s = stale_s if gas in entry.gases else _MISSED_SAMPLES * entry.occasional_every_s
        if not (given := sensor(gas, gas, "ppm" if gas in TRACE_GASES else "%", silence_s)):
            return
        gases[gas] = given
    distance: Input | float | None = None
    if isinstance(entry.distance_m, str):
        distance = sensor("distance", "distance", "m", stale_s)
    elif entry.distance_m is not None:
        stated = entry.distance_m
        distance = (stated[position] if isinstance(stated, list) else stated) - (
            entry.at_advance_m or 0
        )
        part.signal("distance", "m", Words("distance behind the face", "距工作面距离"))
    thermocouple = None
    if entry.thermocouple:
        silence_s = max(stale_s, _THERMOCOUPLE_STALE_S)
        thermocouple = sensor("thermocouple", "temperature", "°C", silence_s)
    window_s = min(_LONGEST_WINDOW_S, entry.sample_every_s / 4)
    station = Station(
        id=station_id,
        name=name,
        goaf=goaf.id if goaf else None,
        side=("return", "intake")[number % 2] if entry.side == "alternate" else entry.side,
        gases=gases,
        occasional_gases=entry.occasional_gases,
        thermocouple=thermocouple,
        sample_every_s=entry.sample_every_s,
        tube_lag_s=entry.tube_lag_s,
        sample_window_s=window_s if entry.sample_window_s is None else entry.sample_window_s,
        argon_free=entry.argon_free,
        distance=distance,
        airflow=part.input("airflow", entry.airflow, "m3/s") if entry.airflow else None,
        stages=(),
    )
    station_signals.add_indices(part, station)
    offered = {gas: given.signal for gas, given in gases.items()}
    if distance is not None:
        offered["distance"] = f"{station_id}.distance"
    label = Label(thermocouple.signal, lag_s=entry.tube_lag_s) if thermocouple else None
    part.model("temperature", "°C", entry, "goaf-temperature", label, offered)
    stage = part.signal("stage", "", Words("stage", "预警阶段"))
    if stage.limits:
        place.wrong("limits", "the stages come from a plan; write a [[plan]] instead")
    draft.site.stations.append(station)
    if goaf:
        goaf.stations.append(station_id)
    # Its estimate may yet come from a [[model]], and those are read last.
    draft.afterwards.append(partial(_finish, part, station, entry))


def _finish(part: Builder, station: Station, entry: StationEntry) -> None:
    signals = part.draft.site.signals
    estimate = signals.get(f"{station.id}.temperature")
    if estimate and estimate.basis == "estimated":
        estimate.unit = estimate.unit or "°C"  # a bundle that cannot be read states none
        station.estimate = part.input("model", estimate.id, "°C")
        if station.thermocouple:
            station_signals.add_comparison(part, estimate, entry.disagreement_c)
    units = {
        name: signals[f"{station.id}.{name}"].unit
        for name in (*station.gases, *station_signals.INDICES, "explosibility")
        if f"{station.id}.{name}" in signals
    }
    if station.thermocouple or station.estimate:
        units["temperature"] = "°C"
    station.stages = read_plan(part.draft, part.place, entry.plan, units)
    if stage := signals.get(f"{station.id}.stage"):
        stage.limits = [
            Limit(direction="high", level=s.level, value=number, action=s.action, latch=s.latch)
            for number, s in enumerate(station.stages, 1)
        ]
        for limit in stage.limits:
            limit.is_default = entry.plan is None
