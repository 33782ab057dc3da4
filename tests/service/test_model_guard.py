import os
import signal

import pytest

from helpers.live import until
from helpers.sites import sensor

MODEL = """
[[model]]
id = "G.temperature"
bundle = "shipped:goaf-temperature"
allow_simulated = true
inputs = { distance = 50, o2 = 15, co2 = 0.5, ch4 = "T1" }
"""


@pytest.mark.parametrize(
    ("failure", "reason"),
    [
        ("import os; os.kill(os.getpid(), 11)", "Segmentation fault"),
        ("import os; os.write(2, b'out of memory'); os._exit(1)", "out of memory"),
        ("raise ImportError('no libstdc++')", "no libstdc++"),
    ],
)
def test_measured_alarms_outlive_a_broken_runtime(
    tmp_path, broker, gateway, control_room, failure, reason
):
    broken = tmp_path / "broken/onnxruntime.py"
    broken.parent.mkdir()
    broken.write_text(failure)
    path = os.pathsep.join(filter(None, [str(broken.parent), os.environ.get("PYTHONPATH")]))
    agent = gateway(broker, sensor(), MODEL, env={"PYTHONPATH": path})
    if "raise" not in failure:
        assert agent.process.wait() in (-signal.SIGSEGV, 1)
        agent.start()
    room = control_room(broker).await_agent()
    room.send(1.1)
    room.await_event("raised", "T1.high")
    assert reason in until(lambda: room.alarms.get("G.temperature.fault"))["message"]

    broken.unlink()
    agent.process.send_signal(signal.SIGHUP)
    room.await_event("reloaded")
    room.send(0.3)
    room.await_event("cleared", "G.temperature.fault")
    assert not (agent.data / "loading-models").exists()


# Each row seems to cost this process 5 s, and a real run of one would never end.
_SLOW = """
import sys, time, pitwatch, pitwatch.cli.main, pitwatch.models.bundle as bundle
run, spent = bundle.Bundle._run, [0]
def slowly(self, features):
    if features[0, 0] == 50 and features[0, 1] == 15:
        time.sleep(3600)
    spent[0] += 5 * len(features)
    return run(self, features)
bundle.Bundle._run, time.thread_time = slowly, lambda: spent[0]
sys.exit(pitwatch.cli.main.main())
"""


def test_a_model_too_slow_for_the_gateway_is_not_waited_for(broker, gateway, control_room):
    gateway(broker, sensor(), MODEL, started=False).start(("-c", _SLOW))
    room = control_room(broker).await_agent()
    room.send(1.1)
    room.await_event("raised", "T1.high")
    assert "too slow" in room.await_event("raised", "G.temperature.fault")["message"]
    assert room.status["links"]["broker"]["disconnects"] == 0
