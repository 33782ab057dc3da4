"""Measure pitwatch beside its peers in one run, and hold each ratio against its target."""

import json
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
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
    command = [sys.executable, "-m", "edgebench", *LOADS[load], "--", *SUBJECTS[subject]]
    done = subprocess.run(command, cwd=HERE, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{done.stderr}{done.stdout}\n{subject} failed or lost data under load {load}")
    medians: dict[str, float] = json.loads(done.stdout)["median"]
    return medians


def main() -> int:
    figures = {(name, load): measure(name, load) for load in LOADS for name in SUBJECTS}
    print(f"{'':28}", *(f"{name:>10}" for name in [*SUBJECTS, "ratio", "with models", "target"]))
    missed = []
    for load, figure, target in TARGETS:
        row = {name: figures[name, load][figure] for name in SUBJECTS}
        ratios = {name: row[name] / row["node-red"] for name in ("pitwatch", "100 models")}
        label = f"{load} {figure}"
        cells = [*row.values(), *ratios.values(), target]
        print(f"{label:28}", *(f"{value:10.2f}" for value in cells))
        missed += [
            f"{name}, {label} {ratio:.2f} > {target}"
            for name, ratio in ratios.items()
            if ratio > target
        ]
    print("missed: " + "; ".join(missed) if missed else "every target met")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
