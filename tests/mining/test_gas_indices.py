import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from pitwatch.mining import gas_indices as indices
from pitwatch.mining.gas_sample import GASES, PPM, GasSample
from pitwatch.mining.goaf_zones import goaf_zone, least_safe_advance_m_d, oxidation_zone
from pitwatch.mining.tube_checks import added_nitrogen_share, leaked_air_share

HEATING = GasSample(o2=17.5, n2=79.48, co2=1.2, ch4=1.8, co=150 * PPM, h2=50 * PPM)
AIR = GasSample(o2=20.93, n2=79.03, co2=0.04)


def mixed(sample, other, share=0.5):
    return GasSample(
        **{
            gas: getattr(sample, gas) * (1 - share) + (getattr(other, gas) or 0) * share
            for gas in GASES
            if getattr(sample, gas) is not None
        }
    )


def test_stated_nitrogen_is_used_though_the_gases_add_up_to_101():
    sample = GasSample(o2=15.2, n2=70.4, co2=15.4, co=100 * PPM)
    assert indices.oxygen_deficiency(sample).value == approx(3.456)
    assert indices.graham(sample).value == approx(0.289, abs=5e-4)
    assert sample.flaw() is None
    assert sample.imbalance() is None
    assert "1.6" in indices.jones_trickett(sample).reason


def test_differential_graham_is_flagged_when_little_oxygen_was_used():
    intake, outlet = GasSample(o2=20.78, co=10 * PPM), GasSample(o2=20.52, co=80 * PPM)
    value, reason = indices.differential_graham(intake, outlet)
    assert value == approx(2.69, abs=0.005)
    assert "unreliable" in reason
    assert indices.differential_graham(intake, intake).value is None


@pytest.mark.parametrize("sample", [HEATING, HEATING._replace(n2=None)])
def test_every_index_of_a_heating(sample):
    assert indices.oxygen_deficiency(sample) == (approx(3.5622), "")
    assert indices.graham(sample) == (approx(0.4211, abs=5e-5), "")
    assert indices.young(sample).value == approx(0.3369, abs=5e-5)
    assert indices.jones_trickett(sample).value == approx(0.3397, abs=5e-5)
    assert indices.co_co2(sample).value == approx(0.0125)
    assert indices.air_free(150, sample.o2).value == approx(915.3, abs=0.05)


def test_seam_methane_does_not_hide_a_heating():
    assert indices.graham(mixed(HEATING, GasSample(ch4=100))) == (approx(0.4211, abs=5e-5), "")


def test_nitrogen_hides_a_heating_and_is_flagged():
    value, reason = indices.graham(mixed(HEATING, GasSample(n2=100)))
    assert value == approx(0.0499, abs=5e-5)
    assert "nitrogen" in reason


def test_near_fresh_air_there_is_no_ratio():
    sample = GasSample(o2=20.8, n2=79.1, co2=0.04, co=5 * PPM)
    assert indices.oxygen_deficiency(sample).value == approx(0.1615)
    for ratio in (indices.graham, indices.young, indices.jones_trickett):
        assert ratio(sample) == (None, "the O2 deficiency is under 0.3 %")
    assert indices.air_free(5, 20.8).value is None


def test_a_deficiency_of_exactly_the_least_counts():
    assert indices.graham(GasSample(o2=20.635, n2=79, co=30 * PPM)).value == approx(1)


def test_argon_free_nitrogen():
    air = GasSample(o2=20.95, n2=78.08)
    assert indices.oxygen_deficiency(air).value == approx(-0.26, abs=0.005)
    for told in (air._replace(argon_free=True), air._replace(ar=0.93)):
        assert indices.oxygen_deficiency(told).value == approx(0, abs=0.03)
    by_difference = HEATING._replace(n2=None, argon_free=True)
    assert indices.oxygen_deficiency(by_difference).value == approx(3.5622)


def test_nitrogen_is_not_inferred_without_methane():
    assert indices.graham(HEATING._replace(n2=None, ch4=None)).value is None


def test_co_make():
    assert indices.co_make_l_min(8, 45).value == approx(21.6)
    assert indices.co_make_l_min(8, 45, intake_co_ppm=1).value == approx(18.9)
    assert indices.co_make_l_min(8, 0).value is None


def test_ethylene_to_ethane():
    assert indices.c2h4_c2h6(GasSample(c2h4=2 * PPM, c2h6=8 * PPM)).value == approx(0.25)
    assert indices.c2h4_c2h6(GasSample(c2h4=2 * PPM, c2h6=0)).value is None


@settings(derandomize=True, deadline=None)
@given(st.tuples(*[st.none() | st.integers(0, 2500).map(lambda n: n / 100)] * len(GASES)))
def test_an_index_has_a_value_or_a_reason(gases):
    for ratio in (indices.graham, indices.young, indices.jones_trickett, indices.co_co2):
        value, reason = ratio(GasSample(*gases))
        assert reason if value is None else 0 <= value < float("inf")


def test_goaf_zones():
    assert [goaf_zone(o2) for o2 in (18.1, 18, 8, 7.9)] == [
        "cooling",
        "oxidation",
        "oxidation",
        "suffocation",
    ]
    zone = oxidation_zone([(250, 7), (24, 19), (40, 17), (200, 9)])
    assert zone == approx((32, 225))
    assert least_safe_advance_m_d(zone, 35).value == approx(6.4, abs=0.05)


def test_the_far_edge_is_unknown_while_the_farthest_station_has_oxygen():
    zone = oxidation_zone([(30, 17), (90, 7), (120, 11)])
    assert zone.far_m is None
    assert least_safe_advance_m_d(zone, 35).value is None


def test_air_and_nitrogen_are_told_from_each_other_and_from_a_cooling_goaf():
    leaking, inerted = mixed(HEATING, AIR, 0.6), mixed(HEATING, GasSample(n2=100))
    assert leaked_air_share(HEATING, leaking) == approx(0.6)
    assert added_nitrogen_share(HEATING, inerted) == approx(0.5)
    cooled = HEATING._replace(o2=19.2, co2=0.6, co=20 * PPM, h2=5 * PPM)
    for other in (HEATING, inerted, cooled):
        assert leaked_air_share(HEATING, other) is None
    for other in (HEATING, leaking, cooled):
        assert added_nitrogen_share(HEATING, other) is None


def test_fractions_are_no_inert_sample():
    assert "add up to 1.0 %" in GasSample(o2=0.18, n2=0.72, co2=0.01, ch4=0.09).flaw()
