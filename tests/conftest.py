import os
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

import pitwatch  # noqa: F401  (turns onnxruntime's telemetry off before any test imports it)
from helpers.live import PROGRAM, ControlRoom, Gateway, Mosquitto


def pytest_runtest_setup(item):
    if PROGRAM and item.get_closest_marker("mosquitto_2_0_20"):
        usage = subprocess.run([PROGRAM, "-h"], capture_output=True, text=True).stdout
        if "version 2.0.20" not in usage:
            pytest.skip("set $MOSQUITTO to version 2.0.20, which conda-forge has")


@pytest.fixture(scope="session")
def measured_data():
    """The folder of other people's measurements, which may not be copied into this project."""
    folder = Path(os.environ.get("PITWATCH_MEASURED_DATA", "no folder given"))
    if not folder.is_dir():
        pytest.skip("set PITWATCH_MEASURED_DATA to the folder of measured data sets")
    return folder


@pytest.fixture
def mosquitto(tmp_path):
    """Starts brokers of the test's own, on free loopback ports."""
    if not PROGRAM:
        message = "mosquitto is needed: apt-get install mosquitto, or name it in $MOSQUITTO"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(message)
    with ExitStack() as stack:
        yield lambda *settings, **options: stack.enter_context(
            Mosquitto(tmp_path, *settings, **options)
        )


@pytest.fixture
def broker(mosquitto):
    return mosquitto()


@pytest.fixture
def control_room():
    """Connects a client that hears everything the agent says, and can play the sensors."""
    with ExitStack() as stack:
        yield lambda broker, **options: stack.enter_context(ControlRoom(broker, **options))


@pytest.fixture
def gateway(tmp_path):
    """Makes `pitwatch run` processes, which are killed when the test ends."""
    with ExitStack() as stack:
        yield lambda broker, *sections, **options: stack.enter_context(
            Gateway(tmp_path, broker, *sections, **options)
        )
