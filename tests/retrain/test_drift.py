import math

import pytest

from helpers.bundles import AIR, ROCK, line, model
from helpers.commands import pitwatch
from helpers.rig import START, Rig
from helpers.sites import write_site
from pitwatch.engine.labels import FutureLabel
from pitwatch.inputs.readings import CALIBRATION
from pitwatch.site.slots import Label
from pitwatch.units import Conversion

DRIFT = "raised models.drift warning"


@pytest.fixture
def rig(tmp_path):
    line(tmp_path / "stated", high=40)
    return Rig(tmp_path, AIR, ROCK, model("stated"))


def hours(rig, count, air=20, rock=20):
    told = []
    for _ in range(count * 12):
        told += rig.send_all({"air": air, "rock": rock}, after=300)
    return [event for event in told if "drift" in event]


def figures(rig):
    return rig.engine.accuracy.figures()["heat"]


def test_a_lasting_error_asks_for_retraining_and_one_incident_does_not(rig):
    assert hours(rig, 24) + hours(rig, 4, rock=90) + hours(rig, 26) == []
    assert hours(rig, 26, rock=25) == [DRIFT]
    assert "heat is out by" in rig.last.message and "retrain" in rig.last.action
    assert (figures(rig).rmse, figures(rig).bias, figures(rig).drifting) == (5, -5, True)
    assert hours(rig, 26) == ["cleared models.drift warning"]


def test_the_record_and_the_notice_outlive_restarts(rig):
    told = []
    for _ in range(5):
        told += hours(rig, 5, rock=25) + rig.restart()
    assert [event for event in told if "drift" in event] == [DRIFT]
    assert rig.engine.board.is_active("models.drift") and figures(rig).compared > 200


def test_only_another_model_ends_the_notice_at_once(rig, tmp_path):
    hours(rig, 24, rock=25)
    assert rig.reload(AIR, ROCK, model("stated")) == []
    assert not [e for e in rig.restart(AIR, ROCK, model("missing")) if "drift" in e]
    line(tmp_path / "better", offset=5)
    assert "cleared models.drift warning" in rig.reload(AIR, ROCK, model("better"))


def test_a_model_with_no_label_drifts_by_leaving_its_range(tmp_path):
    line(tmp_path / "stated", high=40)
    rig = Rig(tmp_path, AIR, ROCK, model("stated", more=""))
    assert hours(rig, 26, air=45) == [DRIFT]
    assert (figures(rig).out_of_range_pct, figures(rig).rmse) == (100, None)


def test_an_estimate_is_judged_by_the_label_when_its_sample_was_drawn(tmp_path):
    line(tmp_path / "stated")
    rig = Rig(tmp_path, AIR, ROCK, model("stated", 'label = "rock"\nlabel_lag_s = 600'))
    for minute in range(100):
        rig.send_all({"air": 30 + 9 * math.sin(minute - 10), "rock": 30 + 9 * math.sin(minute)}, 60)
    assert figures(rig).compared == 90 and figures(rig).rmse < 1e-4


def test_a_label_under_calibration_judges_nothing(rig):
    for _ in range(10):
        rig.send(20, "air", after=60)
        rig.send(99, "rock", after=0, status=CALIBRATION)
    assert (figures(rig).estimates, figures(rig).compared) == (10, 0)


def test_a_peak_is_judged_by_what_followed_unless_a_gap_hid_it(rig):
    misses, point = [], rig.engine.points["rock"]
    label = FutureLabel(Label("rock", ahead_s=30), point, Conversion(), misses.append)
    for values, step_s in (((21, 29, 22, 50), 10), ((21, 22), 40)):
        label.take_estimate(rig.wall, 25)
        for value in values:
            rig.send(value, "rock", after=step_s)
    assert misses == [-4]


def test_replay_shows_the_notice(tmp_path):
    line(tmp_path / "stated")
    rows = "".join(f"{START + step * 300_000},20,26\n" for step in range(300))
    (log := tmp_path / "log.csv").write_text(f"time,air,rock\n{rows}")
    site = write_site(tmp_path, AIR, ROCK, model("stated"))
    assert '"alarm":"models.drift"' in pitwatch("replay", site, log, "--json").out
