"""What tracking a model's accuracy costs the engine, and how long a live swap holds the loop.

python bench/retraining.py BUNDLE [--models N]    (a bundle of a table task)
"""

import argparse
import tempfile
import time
from pathlib import Path

from pitwatch.engine.core import Engine
from pitwatch.models.loading import load_bundles
from pitwatch.models.manifest import read_manifest
from pitwatch.site.load import load_site

START = 1_800_000_000_000
ESTIMATES = 200_000
HEADER = """[site]
id = "bench"
timezone = "UTC"
regulation = "none"
simulated = true
[broker]
url = "mqtt://127.0.0.1:1883"
"""


def engine_for(bundle: Path, count: int, is_labelled: bool, folder: Path) -> Engine:
    manifest = read_manifest(bundle)
    first, *others = manifest.inputs
    constants = "".join(f', "{each.name}" = {each.low}' for each in others)
    text = HEADER
    for n in range(count):
        for id_, unit in ((f"in{n}", first.unit), (f"truth{n}", manifest.target.unit)):
            text += f'[[sensor]]\nid = "{id_}"\nquantity = "other"\nunit = "{unit or 1}"\n'
        text += f'[[model]]\nid = "m{n}"\nbundle = "{bundle.resolve()}"\n'
        text += f'inputs = {{ "{first.name}" = "in{n}"{constants} }}\n'
        text += f'label = "truth{n}"\n' * is_labelled
    (path := folder / "site.toml").write_text(text, encoding="utf-8")
    site = load_site(path)
    return Engine(site, START, load_bundles(site.bundle_folders))


def microseconds_an_estimate(engine: Engine, value: float) -> float:
    """Each with a reading of its input and one of its label. The best of five runs."""
    count, best = len(engine.site.models), float("inf")
    rounds = max(ESTIMATES // count // 5, 1)
    for _ in range(5):
        began = time.process_time()
        for _ in range(rounds):
            engine.advance(now := engine.timeline.now + 1000)
            for point in engine.sensors.values():
                engine.intake.take(point, now, value)
            engine.settle()
            engine.collect()
            engine.outputs.computed.clear()
        best = min(best, time.process_time() - began)
    return best / rounds / count * 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", type=Path)
    parser.add_argument("--models", type=int, default=200)
    arguments = parser.parse_args()
    first = read_manifest(arguments.bundle).inputs[0]
    for case in ("untracked", "no label", "labelled"):
        with tempfile.TemporaryDirectory() as folder:
            engine = engine_for(
                arguments.bundle, arguments.models, case == "labelled", Path(folder)
            )
        if case == "untracked":
            for model in engine.site.models:
                engine.points[model.output.id].listeners = ()
        cost = microseconds_an_estimate(engine, (first.low + first.high) / 2)
        began = time.process_time()
        engine.accuracy.figures()
        beat = time.process_time()
        engine.succeeded_by(engine.site, engine.bundles)
        print(
            f"{case}: {cost:.2f} µs an estimate, {1000 * (beat - began):.2f} ms a heartbeat, "
            f"{1000 * (time.process_time() - beat):.0f} ms a swap"
        )


if __name__ == "__main__":
    main()
