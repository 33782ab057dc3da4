import random
from datetime import date, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest

from helpers.sites import make_site, sensor
from pitwatch.errors import UserError
from pitwatch.reports.periods import DAY_MS, day_of, next_due, periods_ending, periods_of

HOUR = 3_600_000


def site_with(folder, zone, *starts):
    shifts = ", ".join(f'{{ name = "s{i}", start = "{at}" }}' for i, at in enumerate(starts))
    site = make_site(folder, sensor(), f"[reports]\nshifts = [{shifts}]\n")
    site.zone = ZoneInfo(zone)
    return site


def hours(site, day):
    return [(period.end - period.start) / HOUR for period in periods_of(site, day)]


def test_daylight_saving_lengthens_or_shortens_the_night_shift(tmp_path):
    site = site_with(tmp_path, "Europe/Warsaw", "06:00", "14:00", "22:00")
    assert hours(site, date(2026, 3, 28)) == [8, 8, 7, 23]
    assert hours(site, date(2026, 10, 24)) == [8, 8, 9, 25]


@pytest.mark.parametrize("zone", ["Europe/Warsaw", "America/Santiago", "Australia/Lord_Howe"])
def test_shifts_and_days_tile_the_year(tmp_path, zone):
    chance = random.Random(zone)
    clocks = ["0:00", "0:30", "02:00", "02:30", "03:00", "14:00", "23:30"]
    for _ in range(4):
        starts = sorted(chance.sample(clocks, 3), key=clocks.index)
        turn = chance.randrange(3)
        site = site_with(tmp_path, zone, *starts[turn:], *starts[:turn])
        start = periods_of(site, date(2026, 1, 1))[-1].start
        periods = list(periods_ending(site, start, start + 365 * DAY_MS))
        assert len({period.key for period in periods}) == len(periods) > 4 * 360
        for are_shifts in (True, False):
            alike = [period for period in periods if bool(period.shift) == are_shifts]
            assert all(one.end == other.start for one, other in pairwise(alike))
        for period in periods:
            assert day_of(site, period.start) == day_of(site, period.end - 1) == period.day
            assert next_due(site, period.end + 119_999) == period.end + 120_000


def test_a_site_may_have_no_shifts(tmp_path):
    site = site_with(tmp_path, "UTC")
    (today,) = periods_of(site, date(1971, 1, 1) + timedelta(days=1))
    assert (today.key, today.start, today.end) == ("1971-01-02", 366 * DAY_MS, 367 * DAY_MS)


@pytest.mark.parametrize(
    "shifts",
    [
        '{ name = "a", start = "06:00" }, { name = "A", start = "18:00" }',
        '{ name = "a", start = "06:00" }, { name = "b", start = "06:00" }',
        '{name="a", start="6:00"}, {name="b", start="22:00"}, {name="c", start="14:00"}',
        '{ name = "../a", start = "06:00" }',
        '{ name = "a", start = "25:00" }',
        '{ name = "a", start = "99999999999999999999:00" }',
        '{ name = "a", start = 6 }',
        '{ name = "a" }',
    ],
)
def test_wrong_shifts_are_explained(tmp_path, shifts):
    with pytest.raises(UserError, match=r"site.toml:\d+: \[reports\], shifts: .* order of the day"):
        make_site(tmp_path, sensor(), f"[reports]\nshifts = [{shifts}]\n")
