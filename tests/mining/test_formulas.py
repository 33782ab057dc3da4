from pytest import approx

from pitwatch.mining import emission, supports
from pitwatch.mining.shaft_air import autocompression_c
from pitwatch.mining.subsidence import trough
from pitwatch.mining.weighting import weighting_record
from pitwatch.mining.wet_bulb import wet_bulb_c


def test_resistance():
    assert supports.resistance_kn([31.5, 31.5], 400) == approx(7916.8, abs=0.05)
    assert supports.resistance_kn([25.2, 25.2], 400) == approx(6333.5, abs=0.05)
    assert supports.resistance_kn([31.5, 31.5], 400, tilt_deg=60) == approx(3958.4, abs=0.05)
    assert supports.leg_pressure_mpa(12_000, 2, 400) == approx(47.75, abs=0.005)


def test_required_support():
    assert supports.required_support_kpa(3.2) == approx(627.2)
    assert supports.required_resistance_kn(627.2, 7.6) == approx(4766.7, abs=0.05)


def test_weighting_record():
    record = weighting_record([28, 29, 27, 30, 38, 40, 29, 28, 30, 39])
    assert record[:3] == approx((31.8, 4.812, 36.61), abs=0.005)
    assert record.cycles == [4, 5, 9]
    assert record.dynamic_coefficient == approx(1.358, abs=5e-4)
    assert weighting_record([30, 30]).dynamic_coefficient is None


def test_emission_by_source():
    mined = emission.mined_seam_m3_t(
        10, 5, wall_rock_factor=1.3, lost_coal_factor=1.010, predrainage_factor=0.860
    )
    assert mined == approx(5.6459, abs=5e-5)
    assert emission.predrainage_factor(200, 14) == approx(0.86)
    seams = [emission.AdjacentSeam(8.96, 0, 0.25, 0.83), emission.AdjacentSeam(8.96, 0, 0.33, 0.8)]
    assert emission.adjacent_seams_m3_t(seams, 5.7) == approx(0.741, abs=5e-4)
    assert emission.relative_to_absolute_m3_min(6.59, 6500) == approx(29.7, abs=0.05)


def test_heading_emission():
    advance = 0.001852
    wall = emission.heading_wall_m3_min(7, advance, 0.042092, 540_000 * advance)
    assert wall == approx(0.8014, abs=5e-5)
    assert emission.heading_cut_coal_m3_min(8, advance, 1.46, 3) == approx(0.0649, abs=5e-5)


def test_air_and_emission():
    assert emission.air_required_m3_min(10.3, 1.8, limit_pct=0.8) == approx(2318, abs=0.51)
    assert emission.air_required_m3_min(10.3, 1.8) == approx(1854)
    assert emission.absolute_emission_m3_min(emission.airflow_m3_min(2.5, 10), 0.6) == approx(9)
    assert emission.absolute_emission_m3_min(1500, 0.7, 0.1, drainage_m3_min=4) == approx(13)
    assert emission.barometer_outflow_m3_min(500_000, 2, 1013) == approx(16.5, abs=0.05)


def test_subsidence_trough():
    basin = trough(0.8, 3, dip_deg=10, depth_m=400)
    assert basin == approx((2363.5, 200, 11.82, 0.0898, 709, 5.39), rel=5e-4)
    assert [basin.profile_mm(x) for x in (-100, 0, 100)] == approx(
        [248.3, 1181.8, 2115.3], abs=0.05
    )


def test_shaft_air():
    assert autocompression_c(100) == approx(0.976, abs=5e-4)
    assert autocompression_c(800) == approx(7.81, abs=0.005)
    assert wet_bulb_c(20, 50, 1013.25) == approx(13.78, abs=0.005)
    assert wet_bulb_c(30, 80, 1013.25) == approx(27.09, abs=0.005)
    assert wet_bulb_c(30, 80, 1100) == approx(27.15, abs=0.005)
    assert wet_bulb_c(30, 101, 1100) == approx(30, abs=0.005)
    assert wet_bulb_c(30, -5, 1100) is None
