"""Indices of spontaneous combustion. Each gives a value, or the reason that there is none."""

from typing import NamedTuple

from pitwatch.mining.gas_sample import AIR_O2_PCT, PPM, GasSample

LEAST_DEFICIENCY_PCT = 0.3  # below it, analyser error swamps the ratios
_LEAST_CO2_RISE_PCT = 0.01
_LEAST_AIR_FREE_SHARE = 0.05
_NITROGEN_CAUTION = "nitrogen-rich: if nitrogen is being injected, the ratios read low"


class Index(NamedTuple):
    """Without a value, `reason` says why. With one, it is a caution, or empty."""

    value: float | None
    reason: str = ""


def oxygen_deficiency(sample: GasSample) -> Index:
    """The oxygen, in %, that came in with the sample's nitrogen and has been used."""
    if sample.o2 is None:
        return _unmeasured("o2")
    nitrogen = sample.nitrogen()
    if nitrogen is None:
        return Index(None, "N2 was not measured, and without CO2 and CH4 it cannot be inferred")
    return Index(sample.o2_in_air_per_n2() * nitrogen - sample.o2)


def graham(sample: GasSample) -> Index:
    if sample.co is None:
        return _unmeasured("co")
    return _per_oxygen_used(100 * sample.co, sample)


def young(sample: GasSample) -> Index:
    if sample.co2 is None:
        return _unmeasured("co2")
    return _per_oxygen_used(sample.co2, sample)


def jones_trickett(sample: GasSample) -> Index:
    """H2 counts as none where it was not measured."""
    if sample.co2 is None or sample.co is None:
        return _unmeasured("co2" if sample.co2 is None else "co")
    index = _per_oxygen_used(sample.co2 + 0.75 * sample.co - 0.25 * (sample.h2 or 0), sample)
    if index.value is not None and index.value > 1.6:
        return Index(index.value, "no fire gives a Jones-Trickett ratio above 1.6")
    return index


def differential_graham(intake: GasSample, outlet: GasSample) -> Index:
    """Graham's ratio of what the air gained and lost between two places."""
    if intake.o2 is None or outlet.o2 is None:
        return _unmeasured("o2")
    if intake.co is None or outlet.co is None:
        return _unmeasured("co")
    used = round(intake.o2 - outlet.o2, 9)
    if used <= 0:
        return Index(None, "no oxygen was used between the two places")
    caution = f"unreliable: O2 fell by only {used:.2f} %" if used < LEAST_DEFICIENCY_PCT else ""
    return Index(100 * max(outlet.co - intake.co, 0) / used, caution)


def co_co2(sample: GasSample, intake_co_pct: float = 0, intake_co2_pct: float = 0) -> Index:
    if sample.co is None or sample.co2 is None:
        return _unmeasured("co" if sample.co is None else "co2")
    co2_rise = round(sample.co2 - intake_co2_pct, 9)
    if co2_rise < _LEAST_CO2_RISE_PCT:
        return Index(None, "there is too little CO2 to divide by")
    return Index(max(sample.co - intake_co_pct, 0) / co2_rise)


def c2h4_c2h6(sample: GasSample) -> Index:
    if sample.c2h4 is None or sample.c2h6 is None:
        return _unmeasured("c2h4" if sample.c2h4 is None else "c2h6")
    if sample.c2h6 <= 0:
        return Index(None, "there is no C2H6 to divide by")
    return Index(max(sample.c2h4, 0) / sample.c2h6)


def air_free(gas: float, o2_pct: float) -> Index:
    """A gas, in its own unit, as it would be with all fresh air taken out of the sample."""
    share = 1 - o2_pct / AIR_O2_PCT
    if share < _LEAST_AIR_FREE_SHARE:
        return Index(None, "the sample is too near fresh air for air-free values")
    return Index(max(gas, 0) / share)


def co_make_l_min(co_ppm: float, airflow_m3_s: float, intake_co_ppm: float = 0) -> Index:
    if airflow_m3_s <= 0:
        return Index(None, "CO make needs a forward airflow")
    return Index(max(co_ppm - intake_co_ppm, 0) * PPM / 100 * airflow_m3_s * 60_000)


def all_indices(sample: GasSample, airflow_m3_s: float | None = None) -> dict[str, Index]:
    """Air-free CO is in ppm, air-free methane in %, and CO make in L/min."""
    o2, ch4, co_ppm = sample.o2, sample.ch4, None if sample.co is None else sample.co / PPM
    indices = {
        "o2_deficiency": oxygen_deficiency(sample),
        "graham": graham(sample),
        "young": young(sample),
        "jones_trickett": jones_trickett(sample),
        "co_co2": co_co2(sample),
        "c2h4_c2h6": c2h4_c2h6(sample),
    }
    for gas, amount in (("co", co_ppm), ("ch4", ch4)):
        unmeasured = _unmeasured("o2" if o2 is None else gas)
        known = o2 is not None and amount is not None
        indices[f"{gas}_air_free"] = air_free(amount or 0, o2 or 0) if known else unmeasured
    if co_ppm is None or airflow_m3_s is None:
        indices["co_make"] = Index(None, "CO make needs CO and an airflow")
    else:
        indices["co_make"] = co_make_l_min(co_ppm, airflow_m3_s)
    return indices


def is_nitrogen_rich(sample: GasSample) -> bool:
    """Much oxygen is missing, with few carbon oxides to show for it.

    Injected nitrogen does this. So does old goaf, and one sample cannot tell the two apart.
    """
    nitrogen, deficiency = sample.nitrogen(), oxygen_deficiency(sample).value
    if nitrogen is None or deficiency is None:
        return False
    in_air = 100 / (1 + sample.o2_in_air_per_n2())
    seam_gas_free = 100 * nitrogen / max(100 - (sample.ch4 or 0), 1)
    return seam_gas_free > in_air + 5 and (sample.co2 or 0) + (sample.co or 0) < 0.2 * deficiency


def _per_oxygen_used(product: float, sample: GasSample) -> Index:
    deficiency = oxygen_deficiency(sample)
    if deficiency.value is None:
        return deficiency
    if round(deficiency.value, 9) < LEAST_DEFICIENCY_PCT:
        return Index(None, f"the O2 deficiency is under {LEAST_DEFICIENCY_PCT} %")
    caution = _NITROGEN_CAUTION if is_nitrogen_rich(sample) else ""
    return Index(max(product, 0) / deficiency.value, caution)


def _unmeasured(gas: str) -> Index:
    return Index(None, f"{gas.upper()} was not measured")
