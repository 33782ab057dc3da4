"""Time `pitwatch replay` on a made-up log."""

import argparse
import random
import resource
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

HEADER = """\
[site]
id = "bench"
timezone = "Asia/Shanghai"
regulation = "cn-2025"
[broker]
url = "mqtt://127.0.0.1:1883"
"""
SENSOR = '[[sensor]]\nid = "T{}"\nquantity = "ch4"\nunit = "%"\nlocation = "face"\n'


def write_log(path: Path, readings: int, sensors: int, is_wide: bool) -> None:
    """Each sensor wanders, and passes its limit now and then."""
    rng, start = random.Random(1), datetime(2026, 1, 1, tzinfo=UTC)
    levels = [0.5] * sensors
    with path.open("w") as log:
        ids = ",".join(f"T{number}" for number in range(sensors))
        log.write(f"time,{ids}\n" if is_wide else "time,sensor,value\n")
        for second in range(readings // sensors):
            stamp = f"{start + timedelta(seconds=second):%Y-%m-%d %H:%M:%S}"
            levels = [abs(v + 0.002 * (0.5 - v) + rng.gauss(0, 0.013)) for v in levels]
            if is_wide:
                log.write(",".join([stamp, *(f"{v:.2f}" for v in levels)]) + "\n")
            else:
                log.writelines(f"{stamp},T{number},{v:.2f}\n" for number, v in enumerate(levels))


def main(readings: int, sensors: int, wide: bool) -> None:
    with tempfile.TemporaryDirectory() as folder:
        site, log = Path(folder, "site.toml"), Path(folder, "log.csv")
        site.write_text(HEADER + "".join(map(SENSOR.format, range(sensors))))
        write_log(log, readings, sensors, wide)
        started = time.perf_counter()
        output = subprocess.check_output([sys.executable, "-m", "pitwatch", "replay", site, log])
        seconds = time.perf_counter() - started
    peak_mib = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    print(output.decode().splitlines()[-1])
    print(f"{seconds:.1f} s, {readings / seconds:,.0f} readings/s, {peak_mib:.0f} MiB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--readings", type=int, default=10_000_000)
    parser.add_argument("--sensors", type=int, default=200)
    parser.add_argument("--wide", action="store_true", help="a column for each sensor")
    main(**vars(parser.parse_args()))
