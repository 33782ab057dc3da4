import os
from pathlib import Path

import pytest

import pitwatch  # noqa: F401  (turns onnxruntime's telemetry off before any test imports it)


@pytest.fixture(scope="session")
def measured_data():
    """The folder of other people's measurements, which may not be copied into this project."""
    folder = Path(os.environ.get("PITWATCH_MEASURED_DATA", "no folder given"))
    if not folder.is_dir():
        pytest.skip("set PITWATCH_MEASURED_DATA to the folder of measured data sets")
    return folder
