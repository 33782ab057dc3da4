"""Measure pitwatch beside its peers in one run, and hold each ratio against its target."""

import json
import statistics
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
ROUNDS = 5
SUBJECTS = {
    "pitwatch": [sys.executable, "run_pitwatch.py"],
    "100 models": [sys.executable, "run_pitwatch.py", "--models", "100"],
    "node-red": ["peers/node-red/run.sh"],
    "textbook": [sys.executable, "peers/textbook.py"],
}
LOADS = {
    "saturated": [],
    "1000/s": ["--rate", "1000", "--alarm-share", "0.05", "--seconds", "6"],
    "batched": ["--batch", "100", "--backlog", "300", "--readings", "5000000", "--seconds", "2"],
}
# Load, figure (lower is better), and the most that pitwatch may take as a share of Node-RED's.
TARGETS = [
    ("saturated", "cpu_us_per_msg", 0.5),
    ("saturated", "peak_rss_mib", 0.4),
    ("saturated", "cold_start_s", 1.0),
    ("1000/s", "cpu_us_per_msg", 0.5),
    ("1000/s", "latency_p99_ms", 1.5),
    ("batched", "cpu_us_per_msg", 1.0),
]


def measure(subject: str, load: str) -> dict[str, float]:
    command = [sys.executable, "-m", "edgebench", "--runs", "1", *LOADS[load], "--"]
    command += SUBJECTS[subject]
    done = subprocess.run(command, cwd=HERE, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{done.stderr}{done.stdout}\n{subject} failed or lost data under load {load}")
    figures: dict[str, float] = json.loads(done.stdout)["median"]
    return figures


def main() -> int:
    # A shared machine's speed drifts by a third within minutes, so the subjects take turns.
    rounds = {
        load: [{name: measure(name, load) for name in SUBJECTS} for _ in range(ROUNDS)]
        for load in LOADS
    }
    print(f"{'':28}", *(f"{name:>10}" for name in SUBJECTS), end="")
    print(*(f"{name:>18}" for name in ("share (range)", "with models", "target")))
    missed = []
    for load, figure, target in TARGETS:
        label = f"{load} {figure}"
        trials = {name: [each[name][figure] for each in rounds[load]] for name in SUBJECTS}
        cells = [f"{statistics.median(values):10.2f}" for values in trials.values()]
        for name in ("pitwatch", "100 models"):
            shares = [a / b for a, b in zip(trials[name], trials["node-red"], strict=True)]
            share = statistics.median(shares)
            cells.append(f"  {share:.2f} ({min(shares):.2f}-{max(shares):.2f})")
            if share > target:
                missed.append(f"{name}, {label} {share:.2f} > {target}")
        print(f"{label:28}", *cells, f"{target:15.2f}")
    print("missed: " + "; ".join(missed) if missed else "every target met")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
