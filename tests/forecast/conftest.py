import pytest

from helpers.commands import pitwatch
from helpers.forecasts import HORIZON_S, face, write_log


@pytest.fixture(scope="session")
def training(tmp_path_factory):
    """The bundle's folder, and what the command said. The log has an hour's gap."""
    folder = tmp_path_factory.mktemp("forecast")
    times, columns = face(1500, seed=1)
    times[700:] += 3_600_000
    log = write_log(folder / "log.csv", times, columns)
    options = ["--target", "t1", "--horizon", HORIZON_S, "--limit", "10000 ppm"]
    options += ["--false-warnings", 20, "--recipe", "linear+trees"]
    ran = pitwatch("train", "forecast", log, "--out", folder / "bundle", *options)
    assert ran.status == 0, ran.err
    return folder / "bundle", ran.out


@pytest.fixture
def bundle(training):
    return training[0]
