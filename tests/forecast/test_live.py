import json
import math
import re

import numpy as np
import pytest

from helpers.commands import pitwatch
from helpers.forecasts import PERIOD_S, SENSORS, face, model, write_log
from helpers.live import now_ms, until
from helpers.rig import Rig
from helpers.sites import sensor, write_site
from pitwatch.forecast.forecaster import Forecaster
from pitwatch.forecast.windows import Series
from pitwatch.inputs.readings import CALIBRATION, OVER_RANGE, RETAINED
from pitwatch.models.bundle import Bundle
from pitwatch.models.loading import load_bundles
from pitwatch.replay.player import Player
from pitwatch.simulation.demo_script import demo_longwall
from pitwatch.site.load import load_site
from pitwatch_training.forecast.trainer import forecasts_on

QUIET, CUTTING = {"T1": 0.5, "cutting": 0}, {"T1": 0.8, "cutting": 1}


@pytest.fixture
def mine(bundle, tmp_path):
    return Rig(tmp_path, *SENSORS, model(bundle))


def hold(mine, readings, rows):
    return [event for _ in range(rows) for event in mine.send_all(readings, after=PERIOD_S)]


def warned(mine):
    assert hold(mine, QUIET, 10) == []
    assert hold(mine, CUTTING, 2) == ["raised ahead.high warning"]
    return mine


def listen(engine):
    heard = {}
    engine.points["ahead"].listeners += (lambda ts, value, _: heard.update({ts: value}),)
    return heard


def test_training_predict_replay_and_the_agent_agree(
    bundle, tmp_path, broker, gateway, control_room
):
    times, columns = face(150, seed=4, jitter_s=9)
    times[70:] += 600_000
    times += now_ms() // 1000 * 1000 - times[-1]
    lines = pitwatch("predict", bundle, write_log(tmp_path / "log.csv", times, columns)).rows
    predicted = {
        ts: float(np.float32(line["prediction"]))
        for ts, line in zip(times.tolist(), lines, strict=True)
        if line["state"] == "ready"
    }
    assert len(predicted) > 130

    log = {name: Series(times, values) for name, values in columns.items()}
    in_training = forecasts_on(Forecaster(Bundle.load(bundle)), log, 0)
    assert dict(zip(in_training.times, in_training.predicted, strict=True)) == pytest.approx(
        predicted, abs=2e-7
    )

    readings = [
        (ts, index, float(columns[name][row]), "")
        for row, ts in enumerate(times.tolist())
        for index, name in enumerate(("T1", "cutting"))
    ]
    site = load_site(write_site(tmp_path, *SENSORS, model(bundle)))
    player = Player(site, load_bundles(site.bundle_folders), int(times[0]))
    replayed = listen(player.engine)
    list(player.play_all([readings]))
    assert {ts: v for ts, v in replayed.items() if v == v} == pytest.approx(predicted, abs=2e-7)

    room = control_room(broker)
    gateway(broker, *(each.replace("= 90", "= 9000") for each in SENSORS), model(bundle))
    room.await_agent()
    for ts, index, value, _ in readings:
        room.send(value, ("T1", "cutting")[index], ts)
    until(lambda: room.signals.get("ahead", {}).get("ts") == times[-1], "the last forecast")
    assert room.signals["ahead"]["value"] == pytest.approx(predicted[times[-1]], abs=2e-7)


def test_it_warns_before_the_limit_and_says_what_it_is(mine):
    event = warned(mine).last
    assert (event.basis, event.limit, event.unit) == ("forecast", 1.0, "%")
    assert re.match(r"ahead: T1 likely to reach 1.0 % within 2 min \(chance \d+ %\)", event.message)
    low, peak, high = (mine.engine.points[f"ahead{end}"].value for end in (".low", "", ".high"))
    assert 0.8 < event.value < 1.5 and low < peak < high
    assert hold(mine, QUIET, 10) == ["cleared ahead.high warning"]


def test_after_a_gap_it_is_unavailable_for_a_horizon_and_clears_nothing(mine):
    warned(mine)
    assert "raised ahead.fault warning" in mine.wait(600)
    assert not any("cleared ahead" in event for event in hold(mine, QUIET, 6))
    assert "after a gap it needs 2 min of readings" in mine.engine.estimates.states()["ahead"]
    assert hold(mine, QUIET, 1) == ["cleared ahead.high warning", "cleared ahead.fault warning"]


def test_a_failed_or_strange_input_clears_nothing(mine):
    warned(mine)
    assert "raised ahead.fault warning" in hold(mine, QUIET | {"cutting": math.nan}, 2)
    assert "raised ahead.range warning" in hold(mine, QUIET | {"T1": 0.01}, 12)
    assert mine.state("ahead.high") == "unacknowledged"


@pytest.mark.parametrize(
    "doubt",
    [{"status": bit} for bit in (RETAINED, CALIBRATION, OVER_RANGE)] + [{"age": 3600}],
)
@pytest.mark.parametrize("doubted", QUIET)
def test_only_fresh_readings_of_every_input_clear_it(mine, doubted, doubt):
    warned(mine)
    for row in range(10):
        mine.wait(PERIOD_S)
        # An old stamp that keeps pace would be a clock running steadily at another offset.
        how = {"age": doubt["age"] * (row + 1)} if "age" in doubt else doubt
        for name, value in QUIET.items():
            mine.send(value, name, after=0, **(how if name == doubted else {}))
    assert mine.engine.board.is_active("ahead.high")
    assert "cleared ahead.high warning" in hold(mine, QUIET, 20)


def test_a_neighbour_does_not_clear_it_while_the_target_is_silent_and_not_yet_stale(mine):
    warned(mine)
    for _ in range(4):
        assert "cleared ahead.high warning" not in hold(mine, {"cutting": 0}, 1) + mine.wait(0.3)
    assert "cleared ahead.high warning" in hold(mine, QUIET, 10)


def test_a_changed_chance_goes_on_the_record(mine, bundle):
    assert mine.reload(*SENSORS, model(bundle, "warn_at_chance = 0.9")) == ["settings_changed"]
    assert mine.last.message.endswith("warn_at_chance 0.9")


def test_it_never_says_no_longer_likely_of_what_is_still_likely(bundle, tmp_path):
    log = write_log(tmp_path / "log.csv", *face(1500, seed=5, level=0.51))
    site = write_site(tmp_path, *SENSORS, model(bundle, "warn_at_chance = 0.95"))
    said = pitwatch("replay", site, log, "--json").out
    chances = [int(each) for each in re.findall(r"no longer likely[^(]*\(chance (\d+)", said)]
    assert len(chances) > 10 and max(chances) <= 50


def test_a_surge_beyond_the_trained_range_warns(mine):
    hold(mine, QUIET, 10)
    events = hold(mine, {"T1": 3.0, "cutting": 1}, 2)
    assert {"raised ahead.high warning", "raised ahead.range warning"} <= set(events)


def test_noise_round_the_edge_of_the_trained_range_is_not_announced_again_and_again(mine, bundle):
    trained = Bundle.load(bundle).manifest.forecast.signals[0]
    edge, span = trained.low, trained.high - trained.low

    def notices(*values):
        events = [event for value in values for event in hold(mine, QUIET | {"T1": value}, 8)]
        return [event.split()[0] for event in events if "ahead.range" in event]

    just_past, far_past = edge - 0.05 * span, edge - 0.15 * span
    assert notices(edge, just_past, edge, just_past) == []
    assert notices(far_past, just_past, far_past, just_past) == ["raised"]
    assert notices(edge) == ["cleared"]


@pytest.mark.parametrize("checkpoint_at", [None, 40])
@pytest.mark.parametrize("interruption", ["restart", "reload"])
def test_windows_outlive_an_interruption(bundle, tmp_path, interruption, checkpoint_at):
    """Calibration gas gets into them neither live nor from the journal."""
    _, columns = face(80, seed=4)
    sections, courses = (*SENSORS, model(bundle)), []
    for is_interrupted in (False, True):
        mine = Rig(tmp_path, *sections)
        for row in range(80):
            if row == checkpoint_at:
                mine.collect(everything=True)
            if row == 70:
                if is_interrupted and interruption == "restart":
                    mine.restart(downtime=0)
                elif is_interrupted:
                    mine.reload(*sections)
                courses.append(listen(mine.engine))
            mine.send(float(columns["cutting"][row]), "cutting", after=PERIOD_S)
            if row == 62:
                mine.send(2.0, after=0, status=CALIBRATION)
            else:
                mine.send(float(columns["T1"][row]), after=0)
    assert courses[0] == courses[1] and len(courses[0]) == 10
    assert all(0.4 < value < 1.5 for value in courses[0].values())


def test_other_names_and_units_change_nothing(bundle, tmp_path, mine):
    warned(mine)
    in_ppm = sensor("face", "[]", unit="ppm")
    other = Rig(tmp_path, in_ppm, SENSORS[1], model(bundle, 'inputs = { T1 = "face" }'))
    hold(other, {"face": 5000, "cutting": 0}, 10)
    hold(other, {"face": 8000, "cutting": 1}, 2)
    assert "face likely to reach 10000 ppm" in other.last.message
    assert other.last.value == pytest.approx(1e4 * mine.last.value)


@pytest.mark.parametrize(
    "setting", ['limits = [{ level = "warning", at_or_above = 1.9 }]', "limits = []"]
)
def test_the_site_file_may_set_another_limit_or_none(bundle, tmp_path, setting):
    mine = Rig(tmp_path, *SENSORS, model(bundle, setting))
    assert hold(mine, QUIET, 10) + hold(mine, CUTTING, 2) == []
    assert mine.engine.points["ahead"].value > 0.8


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ('limits = [{ level = "critical", at_or_above = 1 }]', "a forecast only warns"),
        ("inputs = { T1 = 'T1', cutting = 1 }", "give each its own signal"),
        ("inputs = { T2 = 'T1' }", 'the model has no input "T2"'),
    ],
)
def test_check_names_a_wrong_setting(bundle, tmp_path, setting, message):
    ran = pitwatch("check", write_site(tmp_path, *SENSORS, model(bundle, setting)))
    assert ran.status == 1 and message in ran.err


def test_a_forecast_that_fails_leaves_measured_alarms_running(bundle, tmp_path, monkeypatch):
    mine = Rig(tmp_path, sensor("T1"), SENSORS[1], model(bundle))
    hold(mine, QUIET, 10)
    monkeypatch.setattr(Bundle, "predict", lambda *_: 1 / 0)
    assert hold(mine, QUIET | {"T1": 1.1}, 1) == [
        "raised T1.high alarm",
        "raised ahead.fault warning",
    ]


def test_replay_says_what_the_warnings_were_worth(bundle, tmp_path):
    times, columns = face(500, seed=5, level=0.51)
    log = write_log(tmp_path / "log.csv", times, columns)
    site = write_site(tmp_path, *SENSORS, model(bundle))
    events = map(json.loads, pitwatch("replay", site, log, "--json").out.splitlines())
    raised = [e["ts"] for e in events if (e["type"], e["alarm"]) == ("raised", "ahead.high")]
    warning = np.array(
        [line["warning"] == "true" for line in pitwatch("predict", bundle, log).rows]
    )
    assert raised == times[1:][warning[1:] & ~warning[:-1]].tolist()
    reached = times[columns["T1"] >= 1]
    bursts = 1 + np.count_nonzero(np.diff(reached) > 120_000)
    row = rf"ahead +T1 at or above 1 % +{bursts} +[1-9]\d* +[\d.]+ (s|min) +{len(raised)} +\d"
    assert bursts > 3 and re.search(row, pitwatch("replay", site, log).out)


def test_the_demos_forecast_foresees_its_surge_and_says_that_it_is_simulated(tmp_path):
    shipped = model("shipped:methane-forecast", "allow_simulated = true")
    mine, wall = Rig(tmp_path, sensor("T1"), sensor("T2", "[]"), shipped), demo_longwall(supports=4)
    events = []
    for _ in range(100):
        readings = dict(wall.step())
        events += mine.send_all({name: readings[name] for name in ("T1", "T2")})
    assert events[:2] == ["raised ahead.high warning", "raised T1.high alarm"]
    assert [event for event in events if "ahead" in event][1:] == ["cleared ahead.high warning"]
    assert mine.events[0].simulated and "simulated" in mine.events[0].message
