import csv
from itertools import pairwise

import pytest

from helpers.rig import Rig
from helpers.sites import make_site, sensor
from pitwatch.errors import UserError
from pitwatch.replay.player import Player
from pitwatch.site.quantities import QUANTITIES
from pitwatch.site.regulations import REGULATIONS, rules_of
from pitwatch.timeline import epoch_ms


def at(location, quantity="ch4", unit="%", limits="[]", more=""):
    return sensor("T1", limits, quantity, unit, f'location = "{location}"\n{more}')


def levels(tmp_path, regulation, *arguments, **options):
    [found] = make_site(tmp_path, at(*arguments, **options), regulation=regulation).sensors
    return found.limits


@pytest.mark.parametrize(
    ("locations", "alarm", "cut", "restore"),
    [
        ("face-corner face machine heading", 1.0, 1.5, 1.0),
        ("face-return heading-return district-return drainage-outlet", 1.0, 1.0, 1.0),
        ("outburst-intake series-intake heading-fan trolley-loading vehicle", 0.5, 0.5, 0.5),
        ("outburst-drilling", 1.5, 1.5, 1.0),
        ("main-return", 0.75, None, None),
        ("belt-return-shaft", 0.5, 0.75, 0.5),
        ("electrical-chamber refuge surface-pump-house", 0.5, None, None),
        ("bunker belt-gallery", 1.5, 1.5, 1.5),
        ("drainage-pump", 0.5, 1.0, 0.5),
    ],
)
def test_chinas_methane_table(tmp_path, locations, alarm, cut, restore):
    for location in locations.split():
        limits = levels(tmp_path, "cn-2025", location)
        assert [limit.value for limit in limits] == [alarm, cut][: 2 if cut else 1]
        assert limits[-1].clear == restore
        assert all(limit.inclusive and "art. 536" in limit.clause for limit in limits)


@pytest.mark.parametrize(
    ("regulation", "location", "quantity", "unit", "conditions"),
    [
        ("cn-2025", "face-return", "co", "%", ["at or above 0.0024 %"]),
        ("cn-2025", "belt-drum", "co", "ppm", ["at or above 10 ppm"]),
        ("cn-2025", "belt-road", "co", "ppm", ["above 24 ppm"]),
        ("cn-2025", "main-intake", "h2s", "ppm", ["above 6.6 ppm"]),
        ("cn-2025", "rock-heading", "ch4", "%", ["at or above 1 %", "at or above 1.5 %"]),
        ("cn-2025", "face-intake", "o2", "%", ["below 20 %"]),
        ("cn-2025", "face-intake", "co2", "%", ["above 0.5 %"]),
        ("cn-2025", "main-return", "co2", "%", ["at or above 0.75 %"]),
        ("cn-2025", "face-return", "co2", "%", ["at or above 1.5 %"]),
        ("cn-2025", "face", "h2s", "ppm", ["above 6.6 ppm"]),
        ("cn-2025", "face", "temperature", "°C", ["above 26 °C", "above 30 °C"]),
        ("cn-2025", "electrical-chamber", "temperature", "°C", ["above 30 °C", "above 34 °C"]),
        ("cn-2025", "face", "air_speed", "m/s", ["above 4 m/s", "below 0.25 m/s"]),
        ("cn-2025", "trolley-road", "air_speed", "m/s", ["above 8 m/s", "below 1 m/s"]),
        ("us-msha", "face", "ch4", "%", ["at or above 1 %", "at or above 1.5 %"]),
        ("us-msha", "bleeder", "ch4", "%", ["above 2 %"]),
        ("us-msha", "belt-road", "co", "ppm", ["at or above 5 ppm", "at or above 10 ppm"]),
        ("au-qld", "machine", "ch4", "%", ["above 1 %", "above 1.25 %", "above 2 %"]),
        ("au-qld", "intake-boundary", "ch4", "%", ["above 0.25 %", "above 0.5 %"]),
        ("au-qld", "face-return", "ch4", "%", ["above 2 %"]),
    ],
)
def test_other_limits(tmp_path, regulation, location, quantity, unit, conditions):
    limits = levels(tmp_path, regulation, location, quantity, unit)
    assert [limit.condition(unit).en for limit in limits] == conditions


@pytest.mark.parametrize("regulation", [name for name in REGULATIONS if name != "none"])
def test_every_rule_loads_with_an_action_in_both_languages_and_no_on_delay(tmp_path, regulation):
    places = [(x, rule["quantity"]) for rule in rules_of(regulation) for x in rule["locations"]]
    assert len(set(places)) == len(places)
    sensors = (
        sensor(f"S{n}", "[]", quantity, QUANTITIES[quantity].unit, f'location = "{location}"')
        for n, (location, quantity) in enumerate(places)
    )
    for found in make_site(tmp_path, *sensors, regulation=regulation).sensors:
        assert found.limits
        for limit in found.limits:
            assert limit.action.en != limit.action.zh and limit.off_delay_s and not limit.on_delay_s


@pytest.mark.parametrize(("regulation", "events"), [("cn-2025", 1), ("us-msha", 1), ("au-qld", 0)])
def test_a_value_on_the_limit(tmp_path, regulation, events):
    assert len(Rig(tmp_path, at("face"), regulation=regulation).send(1.0)) == events


@pytest.mark.parametrize(
    ("limit", "message"),
    [
        ('level = "alarm", at_or_above = 1.1', "may only tighten"),
        ('level = "alarm", above = 1.0', "may only tighten"),
        ('level = "critical", at_or_above = 1.4, clear_below = 1.2', "may only tighten"),
        ('level = "alarm", at_or_above = 0.8, on_delay_s = 5', "remove on_delay_s"),
    ],
)
def test_a_site_cannot_loosen_the_law(tmp_path, limit, message):
    with pytest.raises(UserError, match=message):
        levels(tmp_path, "cn-2025", "face", limits=f"[{{ {limit} }}]")


def test_a_tighter_cut_off_still_restores_as_the_law_says(tmp_path):
    tighter = '[{ level = "critical", at_or_above = 1.2 }]'
    critical = levels(tmp_path, "cn-2025", "face", limits=tighter)[-1]
    assert (critical.value, critical.clear, critical.tightened) == (1.2, 1.0, True)


def test_ambient_co_shifts_the_levels_within_reason(tmp_path):
    limits = levels(tmp_path, "us-msha", "belt-road", "co", "ppm", more="ambient = 3")
    assert [limit.value for limit in limits] == [8, 13]
    with pytest.raises(UserError, match="at most 15 ppm"):
        levels(tmp_path, "us-msha", "belt-road", "co", "%", more="ambient = 3")


def test_a_default_that_names_no_clause_can_be_replaced(tmp_path):
    assert [(x.value, x.clause) for x in levels(tmp_path, "us-msha", "face", "o2")] == [
        (19.5, None)
    ]
    own = '[{ level = "alarm", below = 19 }]'
    assert [x.value for x in levels(tmp_path, "us-msha", "face", "o2", limits=own)] == [19]


def test_a_preset_holds_through_the_dips_of_a_measured_log(tmp_path, measured_data):
    site = make_site(tmp_path, at("face", more="stale_after_s = 120"), regulation="cn-2025")
    with (measured_data / "methane/longwall.csv").open(encoding="utf-8") as file:
        rows = [(epoch_ms(x["time"]), 0, float(x["MM116"]), "") for x in csv.DictReader(file)]
    player, raised = Player(site, {}, rows[0][0]), []
    for row in rows:
        raised += [event.ts for event in player.play([row]) if event.type == "raised"]
        assert row[2] < 1.0 or player.engine.board.is_active("T1.high")
    assert len(raised) < 70
    assert min(b - a for a, b in pairwise(raised)) > 300_000
