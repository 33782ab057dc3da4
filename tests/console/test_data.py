"""What the pages are given to draw."""

import time
from types import SimpleNamespace

import numpy as np
import pytest

from helpers.live import pitwatch
from helpers.sites import make_site, sensor
from pitwatch.console import models
from pitwatch.console.catalogue import Catalogue
from pitwatch.console.latest import Latest
from pitwatch.console.places import heat_map
from pitwatch.console.refusal import Refusal
from pitwatch.console.trends import trend
from pitwatch.history.reader import History, Reading
from pitwatch.history.writer import add_readings
from pitwatch.inputs.readings import CALIBRATION, FAULT, OVER_RANGE
from pitwatch.models.bundle import Bundle

START, HOUR = 1_800_000_000_000, 3_600_000
FACE = """
[[face]]
id = "face"
supports = 3
support_id = "S{n}"
gauges = ["left", "right"]
unit = "MPa"
bore_mm = 400
rated_kn = 10000
"""
MODEL = """
[[model]]
id = "goaf"
bundle = "shipped:goaf-temperature"
allow_simulated = true
inputs = { distance = 50, o2 = 15, co2 = 0.3, ch4 = "T1" }
"""


def stored(site, readings):
    add_readings(site.data_dir, [readings])
    return History(site.data_dir)


def drawn(site, readings, signal, span):
    found = trend(
        stored(site, readings), Catalogue(site), site.signals[signal], START, START + span
    )
    return found | {name: np.array(found[name]) for name in ("ts", "low", "high")}


@pytest.mark.parametrize("seed", range(6))
def test_a_trend_keeps_every_peak_and_breaks_only_at_a_silence(tmp_path, seed):
    random = np.random.default_rng(seed)
    span = HOUR * int(random.choice([1, 8, 24]))
    ts = np.arange(START, START + span, random.choice([1000, 5000, 50_000]))
    silent_from = START + int(random.integers(span // 10, span // 2))
    ts = ts[(ts < silent_from) | (ts > silent_from + span // 10)]
    values = random.uniform(0.2, 0.4, len(ts))
    peak, dip = random.choice(len(ts), 2, replace=False)
    values[peak], values[dip] = 4.5, 0.01
    site = make_site(tmp_path, sensor(more="stale_after_s = 60"))
    found = drawn(site, {("T1", "%"): (ts, values, 0)}, "T1", span)
    assert (np.nanmin(found["low"]), np.nanmax(found["high"])) == (0.01, 4.5)
    assert found["ts"][np.nanargmax(found["high"])] == ts[peak]
    (gap,) = np.isnan(found["high"]).nonzero()[0]
    assert found["ts"][gap - 1] < silent_from < found["ts"][gap + 1]
    assert (np.diff(found["ts"]) > 0).all()


def test_a_fault_is_a_gap_calibration_is_marked_and_an_old_unit_is_converted(tmp_path):
    readings = (START + 1000 * np.arange(4), [3000, -9999, 20000, 4000], [0, FAULT, CALIBRATION, 0])
    found = drawn(make_site(tmp_path), {("T1", "ppm"): readings}, "T1", HOUR)
    np.testing.assert_allclose(found["high"], [0.3, np.nan, 2, 0.4])
    assert found["marks"] == [(START + 1000, "fault"), (START + 2000, "calibration")]


@pytest.mark.parametrize("filler", [0, -9999])
def test_a_filler_beside_over_range_is_not_shown_as_clean_air(tmp_path, filler):
    site = make_site(tmp_path)
    readings = (START + 1000 * np.arange(3), [0.9, 4, filler], [0, OVER_RANGE, OVER_RANGE])
    found = drawn(site, {("T1", "%"): readings}, "T1", HOUR)
    np.testing.assert_allclose(found["low"], [0.9, 4, np.nan])
    history = History(site.data_dir)
    assert history.overview("T1", START, START + HOUR, 1).min == 0.9
    latest = Latest(history)
    latest.refresh()
    shown = latest.of(Catalogue(site), ["T1"])["T1"]
    assert (shown.value, shown.quality) == (None, "over_range")


def test_a_derived_value_stands_only_while_its_sensors_read(tmp_path):
    site = make_site(tmp_path, FACE)
    heard = START + 1000 * np.r_[0:600, 3000:3600]
    readings = {
        ("S1.left", "MPa"): (heard, np.full(len(heard), 30.0), 0),
        ("S1.resistance", "kN"): ([START - 5 * HOUR, START + 300_500], [7000, 7500], 0),
    }
    found = drawn(site, readings, "S1.resistance", HOUR)
    assert found["high"][[0, 300, 301, -1]].tolist() == [7000, 7000, 7500, 7500]
    assert found["ts"][np.isnan(found["high"])].tolist() == [heard[599] + 1]


def test_an_estimate_is_drawn_with_the_interval_that_its_bundle_gives(tmp_path):
    site = make_site(tmp_path, sensor(), MODEL)
    said = Bundle.load(site.models[0].folder).predict([[50, 15, 0.3, 1], [90, 9, 2, 3]])
    found = drawn(site, {("goaf", "°C"): ([START, START + 1000], said.value, 0)}, "goaf", HOUR)
    np.testing.assert_allclose(found["interval"]["low"], said.low)
    np.testing.assert_allclose(found["interval"]["high"], said.high)


def test_the_heat_map_shows_the_heavier_legs_peak_and_leaves_silence_blank(tmp_path):
    site, ts = make_site(tmp_path, FACE), START + 1000 * np.arange(1800)
    spiked = np.where(ts == START + 100_000, 44.0, 20.0)
    readings = {("S1.left", "MPa"): (ts, spiked, 0), ("S1.right", "MPa"): (ts, ts * 0 + 25, 0)}
    found = heat_map(stored(site, readings), site, site.faces[0], START, START + HOUR)
    first, second, _ = (np.array(support["mpa"]) for support in found["supports"])
    assert first[5:8].tolist() == [25, 44, 25]
    assert np.isnan(first[-1]) and np.isnan(second).all()
    assert found["rated_mpa"] == pytest.approx(39.8, abs=0.05)


def test_a_latest_value_is_old_after_its_sensors_silence_or_if_stamped_far_ahead(tmp_path):
    site, now = make_site(tmp_path, *map(sensor, "ABCD")), int(time.time() * 1000)
    ages = {"A": 0, "B": HOUR, "C": -HOUR}
    readings = {(id_, "%"): ([now - age], [0.5], 0) for id_, age in ages.items()}
    latest = Latest(stored(site, readings))
    latest.refresh()
    values = latest.of(Catalogue(site), "ABCD")
    assert {id_: value.stale for id_, value in values.items()} == {"A": False, "B": True, "C": True}


def test_an_imported_log_is_never_live_and_is_a_line_however_coarse(tmp_path):
    site, log = make_site(tmp_path, sensor(more="stale_after_s = 60")), tmp_path / "log.csv"
    minutes = [*range(0, 25, 5), *range(50, 60, 5)]
    log.write_text("time,T1\n" + "".join(f"2020-01-01T00:{n:02}:00Z,0.5\n" for n in minutes))
    history, catalogue, start = History(site.data_dir), Catalogue(site), 1_577_836_800_000
    latest = Latest(history)
    latest.refresh()
    assert pitwatch("import", site.path, log).returncode == 0
    latest.refresh()
    assert latest.of(catalogue, ["T1"])["T1"].stale
    found = trend(history, catalogue, site.signals["T1"], start, start + HOUR)
    assert np.isnan(found["high"]).nonzero()[0].tolist() == [5]


def test_what_came_during_a_stall_is_as_old_as_it_may_be(tmp_path, monkeypatch):
    catalogue = Catalogue(make_site(tmp_path, sensor(more="stale_after_s = 60")))
    clock, readings = SimpleNamespace(now=START / 1000), {}
    clock.time = clock.monotonic = lambda: clock.now
    monkeypatch.setattr("pitwatch.console.latest.time", clock)
    latest = Latest(SimpleNamespace(latest=readings.copy))
    latest.refresh()
    # Then a reading that has just come, from a sensor whose clock is an hour slow.
    for pause_s, ts, is_stale in [(3600, START, True), (1, START + 1000, False)]:
        clock.now += pause_s
        readings["T1"] = Reading(ts, 0.5, 0)
        latest.refresh()
        assert latest.of(catalogue, ["T1"])["T1"].stale == is_stale


@pytest.mark.parametrize("age", [0, HOUR])
def test_a_stopped_models_last_estimate_is_old_although_its_sensors_read(tmp_path, age):
    site, now = make_site(tmp_path, sensor(), MODEL), int(time.time() * 1000)
    readings = {("T1", "%"): ([now], [0.5], 0), ("goaf", "°C"): ([now - age], [25], 0)}
    latest = Latest(stored(site, readings))
    latest.refresh()
    assert latest.of(Catalogue(site), ["goaf"])["goaf"].stale == bool(age)


def test_the_subsidence_calculator(tmp_path):
    site = make_site(tmp_path)
    forms = models.calculator_forms(site)["forms"]
    assert [form["card"]["task"] for form in forms] == list(models.CALCULATORS)
    form = forms[1]
    inputs = dict(zip((each["name"] for each in form["inputs"]), form["example"], strict=True))

    def ask(allow_simulated=True, **changes):
        question = models.Question(form["bundle"], inputs | changes, allow_simulated)
        return models.calculate(site, question)

    answer = ask(thickness=3, dip=0, depth=300)
    assert answer["low"] < answer["value"] < answer["high"]
    assert answer["trough"]["subsidence_mm"] == pytest.approx(3000 * answer["value"])
    assert answer["trough"]["radius_m"] == 150
    assert [name.zh for name in ask(depth=2500)["outside"]] == ["平均采深"]
    with pytest.raises(Refusal, match="simulated"):
        ask(allow_simulated=False)
    with pytest.raises(Refusal, match=r"Mining thickness: give a number within 0\.2–40 m"):
        ask(thickness=3000)
