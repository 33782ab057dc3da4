"""Measure forecasts: accuracy on the last fifth of a log, training a long log, and live cost.

python bench/forecast.py accuracy LOG.csv --target MM116 --horizon 180 --limit 1.0 --keep DIR
python bench/forecast.py scale LOG.csv --target MM116 --horizon 180 --limit 1.0 --rows 10000000
python bench/forecast.py live LOG.csv --bundle DIR

LOG.csv is wide and plain: ISO times in its first column, and no empty cells.
"""

import argparse
import resource
import subprocess
import sys
import time
from itertools import cycle, islice, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from pitwatch.engine.core import Engine
from pitwatch.forecast.forecaster import Forecaster
from pitwatch.forecast.windows import Series
from pitwatch.models.bundle import Bundle
from pitwatch.models.loading import load_bundles
from pitwatch.site.load import load_site
from pitwatch.timeline import epoch_ms

FORECASTS = 100
CHANCE_BANDS = (0, 0.05, 0.1, 0.2, 0.4, 1)


def read(path):
    header, *lines = path.read_text().splitlines()
    times = np.array([epoch_ms(line.partition(",")[0]) for line in lines])
    values = np.loadtxt([line.partition(",")[2] for line in lines], delimiter=",", ndmin=2)
    names = header.split(",")[1:]
    return {name: Series(times, values[:, at].copy()) for at, name in enumerate(names)}


def train(log, folder, arguments):
    options = [f"--{name}={getattr(arguments, name)}" for name in ("target", "horizon", "limit")]
    began = time.perf_counter()
    command = [sys.executable, "-m", "pitwatch", "train", "forecast", log, "--out", folder]
    subprocess.run([*command, *options], check=True)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(
        f"training: {time.perf_counter() - began:.0f} s, {used.ru_utime + used.ru_stime:.0f} s "
        f"of CPU, {used.ru_maxrss / 1024:.0f} MiB at most"
    )


def accuracy(arguments, scratch):
    from pitwatch_training.forecast.assessment import Warnings, WarningStudy
    from pitwatch_training.forecast.trainer import forecasts_on, score_forecast

    header, *lines = arguments.log.read_text().splitlines()
    cut, folder = len(lines) * 4 // 5, arguments.keep or scratch / "bundle"
    (scratch / "early.csv").write_text("\n".join([header, *lines[:cut]]))
    train(scratch / "early.csv", folder, arguments)
    log, forecaster = read(arguments.log), Forecaster(Bundle.load(folder))
    target = log[arguments.target]
    print(f"on the last {len(lines) - cut} rows:")
    for name, figure in score_forecast(forecaster, log, target.times[cut]).items():
        print(f"  {name}: {figure if figure is None else round(figure, 4)}")
    forecasts, spec = forecasts_on(forecaster, log, target.times[cut]), forecaster.spec
    warnings = Warnings(forecasts, forecaster.misses, target, arguments.limit, spec.horizon_ms)
    study = WarningStudy(warnings, 0)
    study.chosen = warnings.rule(spec.warning.chance)
    print(f"  plain thresholds at the same recall: {study.plain_false_per_shift} a shift")
    chance, _, followed = warnings.below_the_limit()
    for low, high in pairwise(CHANCE_BANDS):
        if len(band := followed[(low <= chance) & (chance < high)]):
            print(f"  stated {low:.0%} to {high:.0%}: {band.mean():.0%} of {len(band)} came true")
    print("each plain threshold, and the forecast set in hindsight to foresee as many:")
    for plain, ours in study.matches():
        print(f"  {plain}\n    {ours}")


def scale(arguments, scratch):
    """The log's rows over and over: this measures time and memory, and says nothing of accuracy."""
    header, *lines = arguments.log.read_text().splitlines()
    times = read(arguments.log)[arguments.target].times // 1000
    stamps = range(times[0], 2**40, times[1] - times[0])
    rows = zip(stamps, cycle(line.partition(",")[2] for line in lines))
    with (scratch / "long.csv").open("w") as file:
        file.write(header + "\n")
        file.writelines(f"{stamp},{rest}\n" for stamp, rest in islice(rows, arguments.rows))
    train(scratch / "long.csv", scratch / "bundle", arguments)


def live(arguments, scratch):
    """The engine's CPU for a hundred forecasts, less that for their sensors alone."""
    spec = Forecaster(Bundle.load(arguments.bundle)).spec
    names, log = [signal.name for signal in spec.signals], read(arguments.log)
    sensors = "".join(
        f'[[sensor]]\nid = "{n}.{name}"\nquantity = "other"\nunit = "{signal.unit or "x"}"\n'
        for n in range(FORECASTS)
        for name, signal in zip(names, spec.signals, strict=True)
    )
    models = "".join(
        f'[[model]]\nid = "{n}"\nbundle = "{arguments.bundle.resolve()}"\nallow_simulated = true\n'
        "inputs = { " + ", ".join(f'"{name}" = "{n}.{name}"' for name in names) + " }\n"
        for n in range(FORECASTS)
    )
    values = np.column_stack([log[name].values for name in names]).tolist()
    for label, apart_ms in (("arriving together", 0), ("each arriving alone", 10)):
        with_models, made = _play(scratch, sensors + models, values, spec, apart_ms)
        without, _ = _play(scratch, sensors, values, spec, apart_ms)
        each = (with_models - without) / made
        print(f"{label}: {1e6 * each:.0f} µs a forecast; 100 a second take {1e4 * each:.2f} %")


def _play(scratch, sections, values, spec, apart_ms, seconds=20):
    path = scratch / "site.toml"
    path.write_text(
        '[site]\nid = "bench"\ntimezone = "UTC"\nregulation = "none"\n'
        f'[broker]\nurl = "mqtt://127.0.0.1:1883"\n{sections}'
    )
    site, now = load_site(path), 1_800_000_000_000
    engine = Engine(site, now, load_bundles(site.bundle_folders))
    points, width = list(engine.sensors.values()), len(values[0])
    # Slow readings fill the windows; then each sensor reports once a second.
    for periods in ([spec.step_ms] * 64, [1000] * seconds):
        began, made = time.process_time(), engine.estimates.made
        for period in periods:
            now += period
            for n in range(FORECASTS):
                engine.advance(ts := now + n * apart_ms)
                row = values[(ts // spec.step_ms + 97 * n) % len(values)]
                for point, value in zip(points[n * width : (n + 1) * width], row, strict=True):
                    engine.intake.take(point, ts, value)
                if apart_ms or n == FORECASTS - 1:
                    engine.settle()
            engine.collect()
            engine.outputs.computed.clear()
    return time.process_time() - began, engine.estimates.made - made


def main():
    measures = {each.__name__: each for each in (accuracy, scale, live)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("measure", choices=measures)
    parser.add_argument("log", type=Path)
    parser.add_argument("--target")
    parser.add_argument("--horizon", type=float)
    parser.add_argument("--limit", type=float)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="where accuracy leaves its bundle")
    parser.add_argument("--bundle", type=Path, metavar="DIR")
    parser.add_argument("--rows", type=int, default=10_000_000)
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        measures[arguments.measure](arguments, Path(scratch))


if __name__ == "__main__":
    main()
