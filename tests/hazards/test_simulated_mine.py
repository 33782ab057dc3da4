"""The demo mine at its true pace."""

import csv
import io
import math
import random
from datetime import UTC, datetime

import pytest

from helpers.live import pitwatch
from helpers.rig import Rig
from helpers.sites import sensor, write_site
from pitwatch.demo.site_file import site_text
from pitwatch.inputs.readings import CALIBRATION, FAULT, OVER_RANGE, RETAINED, UNCERTAIN
from pitwatch.models.loading import load_bundles
from pitwatch.replay.player import Player
from pitwatch.simulation import incidents
from pitwatch.simulation.demo_script import demo_longwall
from pitwatch.simulation.incidents import DAY, HOUR
from pitwatch.simulation.layout import Pace
from pitwatch.simulation.leg_log import LegLog
from pitwatch.simulation.legs import EVERY_TRAIT, Legs
from pitwatch.simulation.longwall import Longwall
from pitwatch.site.load import load_site

START = 1_800_000_000_000


def raised(tmp_path, seconds, period_s, *script):
    mine = Longwall(5, 6, script, Pace(sample_s=period_s))
    (tmp_path / "site.toml").write_text(site_text(mine, 1883), encoding="utf-8")
    site = load_site(tmp_path / "site.toml")
    number = {sensor.id: index for index, sensor in enumerate(site.sensors)}
    steps = (
        [(START + 1000 * at, number[id_], value, "") for id_, value in mine.step(period_s)]
        for at in range(0, int(seconds), period_s)
    )
    events = Player(site, load_bundles(site.bundle_folders), START).play_all(steps)
    return [event.alarm for event in events if event.type == "raised"]


def test_a_quiet_week_raises_nothing(tmp_path):
    assert raised(tmp_path, 7 * DAY, 300) == []


@pytest.mark.parametrize(
    ("incident", "hours", "alarm"),
    [
        (incidents.MethaneSurge(start_s=HOUR), 2, "T1.high"),
        (incidents.BeltFire(start_s=HOUR), 2, "belt.consecutive.high"),
        (incidents.GoafHeating(start_s=HOUR, rise_s=DAY), 16, "G3.stage.high"),
        (incidents.RoofWeighting(start_s=HOUR), 6, "face.weighting.high"),
        (incidents.FallingBarometer(start_s=HOUR), 3, "barometer.fall.high"),
        (incidents.ShaftFreezing(start_s=HOUR), 9, "intake.coldest.low"),
        (incidents.TubeLeak(start_s=HOUR), 4, "G6.tube_leak.high"),
        (incidents.NitrogenInjection(start_s=HOUR), 5, "G3.nitrogen.high"),
        (incidents.DeadSensor(start_s=HOUR, sensor="G2.o2"), 4, "G2.o2.fault"),
    ],
)
def test_each_incident_is_caught_once(tmp_path, incident, hours, alarm):
    assert raised(tmp_path, hours * HOUR, 120, incident).count(alarm) == 1


def demo_rig(tmp_path, mine):
    text = site_text(mine, 1883)
    sections = text[text.index("[[sensor]]") :]
    return Rig(tmp_path, sections, regulation="cn-2025"), sections


WILD = (0, -1, 0.001, 20.93, 100, 1399, 1e6, 1e300, -1e300, 1.7e308, -1.7e308, math.nan, math.inf)


@pytest.mark.parametrize("seed", [4, 8])
def test_no_reading_stops_the_engine(tmp_path, seed):
    mine, dice = demo_longwall(seed, 4), random.Random(seed)
    rig, sections = demo_rig(tmp_path, mine)
    for _ in range(100):
        rig.wait(dice.choice((1, 1, 1, 1, 60, 5000)))
        for id_, value in mine.step():
            how = {}
            if dice.random() < 0.03:
                how = dice.choice(({"age": dice.uniform(-9e3, 9e3)}, {"ts": None}, {"age": 1}))
            if dice.random() < 0.03:
                how |= {"status": dice.choice((CALIBRATION, FAULT, OVER_RANGE, RETAINED))}
            rig.send(dice.choice(WILD) if dice.random() < 0.08 else value, id_, after=0, **how)
        if dice.random() < 0.04:
            dice.choice((rig.restart, rig.reload))(sections, regulation="cn-2025")
    assert any(event.alarm.endswith("stage.high") for event in rig.events if event.alarm)


@pytest.mark.parametrize("status", [RETAINED, UNCERTAIN, CALIBRATION, FAULT])
def test_no_alarm_of_the_mine_is_lowered_without_good_readings(tmp_path, status):
    mine = demo_longwall(1, 6)
    rig, sections = demo_rig(tmp_path, mine)
    for _ in range(65):
        rig.send_all(dict(mine.step()))
    assert {"G3.stage.high", "face.weighting.high"} <= {event.alarm for event in rig.events}
    rig.wait(0.9)
    told = len(rig.events)
    for second in range(90):
        if second in (30, 60):
            (rig.restart, rig.reload)[second // 60](sections, regulation="cn-2025")
        rig.wait(1)
        for id_, value in mine.step():
            rig.send(value, id_, after=0, status=status)
    lowered = ("cleared", "deescalated", "retired")
    assert not [e.alarm for e in rig.events[told:] if e.kind == "limit" and e.type in lowered]


@pytest.fixture(scope="module")
def vendor_log(tmp_path_factory):
    legs = Legs(3, 30, EVERY_TRAIT, Pace(), keep_cycles=True)
    path = tmp_path_factory.mktemp("legs") / "legs.csv"
    with path.open("w", encoding="gbk", newline="") as file:
        log = LegLog(legs, 3, 2 * DAY, 60, repeated_stamps=True)
        csv.writer(file).writerows(log.export(datetime(2024, 9, 1, tzinfo=UTC), unit_per_mpa=10))
    return path, legs


FACE = (
    '[[face]]\nid = "F"\nsupports = 30\ntag = "{n}#"\nunit = "bar"\nbore_mm = 400\nrated_kn = 1e4'
)


def table(*words):
    done = pitwatch("cycles", *words)
    assert done.returncode == 0, done.stderr
    return list(csv.DictReader(io.StringIO(done.stdout)))


def test_cycles_reads_a_vendors_export(tmp_path, vendor_log):
    path, legs = vendor_log
    site = write_site(tmp_path, FACE)
    rows = table(site, path)
    logged = {2 * (int(row["support"]) - 1) for row in rows}
    true = [cycle for cycle in legs.cycles if cycle.leg in logged]
    assert len(logged) == 29 and 0.9 < len(rows) / len(true) < 1.03
    row = rows[-1]
    assert float(row["end_kn"]) == pytest.approx(float(row["end_mpa"]) * 251.3, abs=2)
    assert row["start"].startswith("2024-09-02T") and row["start"].endswith(":00+08:00")
    assert any(row["dynamic_coefficient"] > "1.1" for row in table(site, path, "--weightings"))


def test_cycles_takes_a_lone_leg_and_says_when_there_is_none(tmp_path, vendor_log):
    path, _ = vendor_log
    leg = sensor("L", "[]", "leg_pressure", "bar", 'name = "2#"')
    assert {row["gauge"] for row in table(write_site(tmp_path, leg), path)} == {"L"}
    refused = pitwatch("cycles", write_site(tmp_path), path)
    assert refused.returncode == 1 and "describe the supports in a [[face]]" in refused.stderr


@pytest.mark.parametrize(("unit", "status"), [("MPa", 1), ("psi", 0)])
def test_cycles_says_when_the_unit_cannot_be_right(tmp_path, vendor_log, unit, status):
    site, out = write_site(tmp_path, FACE.replace("bar", unit)), tmp_path / "cycles.csv"
    done = pitwatch("cycles", site, vendor_log[0], "--out", out)
    assert done.returncode == status and "check the legs' unit" in done.stderr
    assert out.exists() != status
