"""Test error and coverage of `auto`, beside each published recipe with and without the GAN.

    python bench/training_accuracy.py TABLE.csv TEST-ROWS.txt [--rows 50] [--splits 0 1]

TABLE's last column is the target. Each line of TEST-ROWS holds one split's zero-based test rows.
`auto` runs through `pitwatch train` and `pitwatch predict`. The recipes are fitted directly, which
gives the model that `pitwatch train --recipe` exports without paying for its report.
"""

import argparse
import csv
import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from pitwatch.tasks import Variable
from pitwatch_training.augmentation import STEPS, augment
from pitwatch_training.recipes import PUBLISHED
from pitwatch_training.scores import rmse


def pitwatch(*words):
    command = [sys.executable, "-m", "pitwatch", *map(str, words)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def score_auto(header, train, test, options):
    with TemporaryDirectory() as scratch:
        paths = [Path(scratch, name) for name in ("train.csv", "test.csv")]
        for path, rows in zip(paths, (train, test), strict=True):
            np.savetxt(path, rows, "%.10g", ",", header=header, comments="")
        pitwatch("train", "table", paths[0], "--out", scratch, *options)
        lines = list(csv.DictReader(pitwatch("predict", scratch, paths[1]).splitlines()))
        manifest = json.loads(Path(scratch, "manifest.json").read_text())
    value, low, high = (
        np.array([float(line[name]) for line in lines]) for name in ("prediction", "low", "high")
    )
    print("  kept", manifest["training"]["kept"], file=sys.stderr)
    return {
        "auto": rmse(value, test[:, -1]),
        "auto, as reported": manifest["metrics"]["rmse"],
        "coverage": float(np.mean((low <= test[:, -1]) & (test[:, -1] <= high))),
    }


def score_recipes(header, train, test):
    train, inputs = train.copy(), test[:, :-1].astype(np.float32)
    train[:, :-1] = train[:, :-1].astype(np.float32)
    (generated,) = augment([train], list(map(Variable, header.split(","))), STEPS, seed=0)
    both = np.vstack([train, generated.rows])
    copies = np.unique(train, axis=0, return_inverse=True)[1]
    scores = {"Spearman gap": generated.spearman_gap}
    for name, recipe in PUBLISHED.items():
        recipe.fit(train[:, :-1], train[:, -1], copies)
        scores[name] = rmse(recipe.predict(inputs), test[:, -1])
        augmented = recipe.retrained(both[:, :-1], both[:, -1])
        scores[f"{name} + GAN"] = rmse(augmented.predict(inputs), test[:, -1])
    return scores


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("test_rows", type=Path)
    parser.add_argument("--rows", type=int, help="train on a random subset of this many rows")
    parser.add_argument("--splits", type=int, nargs="+", help="default: all")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--augment", default="auto", help="for `auto`; none is much quicker")
    arguments = parser.parse_args()
    options = ["--jobs", arguments.jobs, "--augment", arguments.augment]
    header = arguments.table.read_text().splitlines()[0]
    table = np.loadtxt(arguments.table, delimiter=",", skiprows=1)
    lines = arguments.test_rows.read_text().splitlines()
    results = []
    for split in arguments.splits or range(len(lines)):
        held = np.array(lines[split].replace(",", " ").split(), int)
        train = np.delete(table, held, axis=0)
        if arguments.rows:
            train = np.random.default_rng(split).permutation(train)[: arguments.rows]
        scores = score_auto(header, train, table[held], options)
        if arguments.rows:
            scores |= score_recipes(header, train, table[held])
        results.append(scores)
        print(json.dumps({"split": split} | scores), flush=True)
    print(json.dumps({"split": "mean"} | {k: np.mean([r[k] for r in results]) for k in scores}))


if __name__ == "__main__":
    main()
