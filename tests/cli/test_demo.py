import os
import signal
import subprocess
import sys

import pytest

from pitwatch.demo.site_file import site_text
from pitwatch.models.loading import load_bundles
from pitwatch.replay.player import Player
from pitwatch.simulation.demo_script import demo_longwall
from pitwatch.site.load import load_site

START = 1_800_000_000_000


def test_the_demo_shows_an_alarm_and_ctrl_c_leaves_nothing(tmp_path):
    with subprocess.Popen(
        [sys.executable, "-m", "pitwatch", "demo", "--seconds", "60"],
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        start_new_session=True,
    ) as demo:
        assert any("T1" in line and "raised" in line for line in demo.stdout)
        demo.send_signal(signal.SIGINT)
        assert demo.wait(30) == 0
    assert not list(tmp_path.iterdir())
    with pytest.raises(ProcessLookupError):
        os.killpg(demo.pid, 0)


@pytest.mark.parametrize("seed", [1, 2])
def test_the_demos_four_incidents_are_raised_within_two_minutes(tmp_path, seed):
    mine = demo_longwall(seed)
    (tmp_path / "site.toml").write_text(site_text(mine, 1883), encoding="utf-8")
    site = load_site(tmp_path / "site.toml")
    player = Player(site, load_bundles(site.bundle_folders), START)
    number = {sensor.id: index for index, sensor in enumerate(site.sensors)}
    steps = (
        [(START + 1000 * second, number[id_], value, "") for id_, value in mine.step()]
        for second in range(120)
    )
    raised = {event.alarm: event for event in player.play_all(steps) if event.type == "raised"}
    assert raised.keys() == {
        *(
            "T1.high",
            "T1.forecast.high",
            "G3.stage.high",
            "G3.temperature.high",
            "T0.fault",
            "face.weighting.high",
        )
    }
    assert raised["G3.temperature.high"].basis == "estimated"
    assert "supports 4" in raised["face.weighting.high"].message
