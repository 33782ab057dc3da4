import math
from zoneinfo import ZoneInfo

import pytest

from pitwatch.inputs.logs import LogSensor, as_tuples, read_log_arrays
from pitwatch.inputs.options import FileOptions

SENSORS = [
    LogSensor("T1", "001A01", "15101 face", "%"),
    LogSensor("CO1", None, None, "ppm"),
    LogSensor("leg1", "1#", None, "MPa"),
    LogSensor("air", "2", "温度", "°C"),
]


@pytest.fixture(scope="session")
def save(tmp_path_factory):
    """Writes text or bytes to a file. Session-wide, so that property tests can use it too."""
    folder = tmp_path_factory.mktemp("files")

    def save(content, name="log.csv", encoding="utf-8"):
        path = folder / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return save


@pytest.fixture(scope="session")
def read(save):
    """Reads logs, given as paths or text, into (ms, sensor id, value or None, status)."""

    def read(*logs, zone="Asia/Shanghai", warnings=None, sensors=SENSORS, **options):
        paths = [
            save(log, f"log{n or ''}.csv") if isinstance(log, str | bytes) else log
            for n, log in enumerate(logs)
        ]
        warn = ([] if warnings is None else warnings).append
        chunks = as_tuples(
            read_log_arrays(paths, sensors, ZoneInfo(zone), FileOptions(**options), warn, float)
        )
        return [
            (ms, sensors[index].id, None if math.isnan(value) else value, status)
            for chunk in chunks
            for ms, index, value, status in chunk
        ]

    return read
