"""The agent is killed, doubled, or let down by its model."""

import json
import shutil
import signal
import time
from pathlib import Path

from campaign.trial import Trial
from helpers.live import now_ms, until
from helpers.sites import sensor
from pitwatch.models.manifest import bundle_folder

KILLS_A_ROUND = 50
_GOAF = {"distance": 80.0, "o2": 12.0, "co2": 1.5, "ch4": 1.0}
_MODEL = """
[[model]]
id = "G"
bundle = "bundle"
allow_simulated = true
inputs = { distance = "distance", o2 = "o2", co2 = "co2", ch4 = "ch4" }
limits = [{ level = "warning", at_or_above = 1 }]
"""
# The agent as it is, but with a model that crashes for as long as a file exists.
_WITH_CRASHES = """
import os, sys
from pitwatch.cli.main import main
from pitwatch.models.bundle import Bundle
predict = Bundle.predict
Bundle.predict = lambda *given: 1 / 0 if os.path.exists(os.environ["CRASH"]) else predict(*given)
sys.exit(main())
"""


def kills(trial: Trial) -> None:
    """While it starts, while it takes in its backlog, and at work."""
    trial.set_up()
    trial.begin()
    count = 4 if trial.is_short else KILLS_A_ROUND
    start_s, was_online = 0.5, True
    for number in range(count):
        wills = trial.room.wills
        trial.kill()
        began = now_ms()
        trial.agent.start()
        if was_online:
            until(lambda wills=wills: trial.room.wills > wills, "the will")
        if was_online := number % 4 != 2:
            trial.await_status(lambda status, began=began: status["ts"] > began)
            start_s = (now_ms() - began) / 1000
            time.sleep(trial.random.uniform(0, trial.random.choice((0.05, 0.5))))
        else:
            time.sleep(trial.random.uniform(0.5, 1) * start_s)
    trial.result.notes.append(f"{count} kills")
    trial.finish()


def second_agent(trial: Trial) -> None:
    trial.set_up()
    trial.begin()
    second = trial.agent.run("run")
    assert second.returncode == 1 and "another pitwatch agent" in second.stderr, second.stderr
    trial.finish()
    assert not trial.room.wills, "the first agent lost its connection"


def failing_model(trial: Trial) -> None:
    """It crashes, loses an input, and has its file damaged. Its own alarm stands throughout."""
    bundle, crash = trial.folder / "bundle", trial.folder / "crash"
    shutil.copytree(bundle_folder("shipped:goaf-temperature", Path()), bundle)
    inputs = (sensor(id_, "[]", id_, "m" if id_ == "distance" else "%") for id_ in _GOAF)
    trial.set_up(*inputs, _MODEL, env={"CRASH": str(crash)})
    trial.begin(("-c", _WITH_CRASHES))

    def sample(**changes: float | None) -> None:
        ts = now_ms()
        for id_, value in (_GOAF | changes).items():
            trial.mine.publish(f"sensors/{id_}", json.dumps({"ts": ts, "value": value}).encode())

    with trial.announced("G.high"):
        sample()
    with trial.announced("G.fault"):
        crash.touch()
        sample()
    trial.go_on(2)
    with trial.announced("G.fault", "cleared"):
        crash.unlink()
        sample()
    with trial.announced("site.reload"):
        (bundle / "model.onnx").write_bytes(trial.random.randbytes(1000))
        trial.agent.process.send_signal(signal.SIGHUP)
    with trial.announced("G.fault"):
        trial.restart()
        sample()
    with trial.announced("o2.fault"):
        sample(o2=None)
    trial.finish()
    assert trial.room.alarms["G.high"]["active"], "a failing model cleared its alarm"
