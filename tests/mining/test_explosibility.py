from random import Random

import pytest
from pytest import approx

from pitwatch.mining.explosibility import FUELS, Zone, bureau_of_mines, coward, methods_disagree
from pitwatch.mining.gas_sample import GasSample

TEXTBOOK = {**FUELS, "ch4": FUELS["ch4"]._replace(upper=14)}
METHANE = (5, 14, 5.9, 35.81, 12.20)


@pytest.mark.parametrize(
    ("gases", "triangle", "zone"),
    [
        ((8, 5, 3, 6), (5.82, 23.56, 6.62, 49.25, 9.24), Zone.EXPLOSIVE_IF_AIR_ADDED),
        ((3, 3, 1, 8), (6.42, 26.10, 7.30, 49.24, 9.10), Zone.INERT),
        ((9, 0, 0, 18), METHANE, Zone.EXPLOSIVE),
        ((7, 0, 0, 12), METHANE, Zone.EXPLOSIVE_IF_AIR_ADDED),
        ((30, 0, 0, 5), METHANE, Zone.EXPLOSIVE_IF_AIR_ADDED),
        ((2, 0, 0, 20), METHANE, Zone.LEAN),
        ((3, 0, 0, 5), METHANE, Zone.INERT),
    ],
)
def test_coward(gases, triangle, zone):
    sample = GasSample(**dict(zip(("ch4", "co", "h2", "o2"), gases, strict=True)))
    assert coward(sample, TEXTBOOK)[2:] == approx(triangle, abs=0.0051)
    assert coward(sample, TEXTBOOK).zone is coward(sample).zone is zone


@pytest.mark.parametrize(("gas", "nose_o2"), [("ch4", 12.20), ("co", 6.11), ("h2", 5.10)])
def test_each_fuel_alone_gives_back_its_nose(gas, nose_o2):
    assert coward(GasSample(o2=10, **{"ch4": 0, gas: 5})).nose_o2 == approx(nose_o2, abs=0.005)


@pytest.mark.parametrize("ch4", [5, 9.5, 14.5, 15])
def test_methane_in_air_is_explosive_up_to_and_on_its_limits(ch4):
    assert coward(GasSample(ch4=ch4, o2=0.2093 * (100 - ch4))).zone is Zone.EXPLOSIVE


def test_an_analyser_that_reads_oxygen_high_does_not_hide_an_explosive_mixture():
    assert coward(GasSample(ch4=9, o2=20.9)).zone is Zone.EXPLOSIVE


def test_ethane_counts_as_fuel():
    assert coward(GasSample(ch4=4, o2=19.8)).zone is Zone.LEAN
    assert coward(GasSample(ch4=4, c2h6=1, o2=19.8)).zone is Zone.EXPLOSIVE


def test_unmeasured_methane_is_not_no_methane():
    assert coward(GasSample(o2=18, co=0.01)) is None
    assert coward(GasSample(o2=20.9, ch4=0)).zone is Zone.LEAN


def test_bureau_of_mines():
    sample = GasSample(n2=73, o2=8, co2=12, ch4=3, h2=1, co=3)
    assert bureau_of_mines(sample) == approx((42.6, 60.6, 5.45, 0.55, 8.85), abs=0.005)
    assert not methods_disagree(sample, coward(sample), bureau_of_mines(sample))
    between = sample._replace(o2=9, n2=72)
    assert methods_disagree(between, coward(between), bureau_of_mines(between))


def test_adding_air_passes_through_the_triangle_only_where_the_zone_says_so():
    random = Random(1)
    for _ in range(150):
        ch4, co, h2 = (most * random.random() ** 2 for most in (30, 6, 3))
        o2 = random.uniform(0, 0.2093 * (100 - ch4 - co - h2))
        zones = [
            coward(GasSample(ch4=ch4 * k, co=co * k, h2=h2 * k, o2=20.93 + (o2 - 20.93) * k)).zone
            for k in (1 - step / 300 for step in range(300))
        ]
        dangerous = zones[0] in (Zone.EXPLOSIVE, Zone.EXPLOSIVE_IF_AIR_ADDED)
        assert (Zone.EXPLOSIVE in zones) == dangerous
