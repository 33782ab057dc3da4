"""How long training and prediction take.

    python bench/training_speed.py loops              each recipe against a plain loop, on one core
    python bench/training_speed.py train TASK ROWS [options of pitwatch train]
    python bench/training_speed.py predict BUNDLE...  a bundle's size, and its time for a row

`loops` and `train` use simulated tables. In `loops` both sides run the same optimiser with the same
seed, population and generations; the loop scores one candidate at a time, by refitting.
"""

import subprocess
import sys
import time
import timeit
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.linear_model import Lasso, Ridge
from sklearn.model_selection import GridSearchCV, LeaveOneOut
from sklearn.svm import SVR
from threadpoolctl import threadpool_limits

from pitwatch.models.bundle import Bundle
from pitwatch.models.manifest import bundle_folder
from pitwatch.simulation.tables import simulated_table
from pitwatch.tasks import TASKS
from pitwatch_training.learners import bpnn, elm, linear, lssvm, svr, trees
from pitwatch_training.learners.base import sigmoid, squared_distances
from pitwatch_training.recipes import PUBLISHED
from pitwatch_training.scores import rmse
from pitwatch_training.shipped import write_simulated_table


def one_at_a_time(cost):
    return lambda population: np.array([cost(candidate) for candidate in population])


class SvrLoop:
    def _fitness(self, rows, target, folds):
        def cost(point):
            machine = SVR(**self._settings(point))
            misses = [
                machine.fit(rows[a], target[a]).predict(rows[b]) - target[b] for a, b in folds
            ]
            return np.mean(np.concatenate(misses) ** 2)

        return one_at_a_time(cost)


class PsoSvrLoop(SvrLoop, svr.PsoSvr):
    pass


class GaSvmLoop(SvrLoop, svr.GaSvm):
    pass


class LssvmLoop(lssvm.RfGwoLssvm):
    def _fitness(self, rows, target):
        def cost(point):
            c, sigma = 10**point
            kernel = lssvm.rbf(squared_distances(rows, rows), sigma)
            estimates = []
            for a, b in LeaveOneOut().split(rows):
                weights, bias = lssvm.solve_lssvm(kernel[np.ix_(a, a)], target[a], c)
                estimates.append(kernel[b, a] @ weights + bias)
            return rmse(np.array(estimates), target)

        return one_at_a_time(cost)


class BpnnLoop(bpnn.GaBpnn):
    def _size_fitness(self, *arguments):
        make = super()._size_fitness
        return one_at_a_time(lambda size: make(*arguments)(size[None])[0])

    def _weight_fitness(self, *arguments):
        fitness = super()._weight_fitness(*arguments)
        return one_at_a_time(lambda genes: fitness(genes[None])[0])


class ElmLoop(elm.SapsoElm):
    def _fitness(self, components, target):
        def cost(genes):
            weights = genes.reshape(components.shape[1] + 1, -1)
            active = sigmoid(components @ weights[:-1] + weights[-1])
            design = np.column_stack([active, np.ones(len(target))])
            folds = LeaveOneOut().split(design)
            estimates = [design[b] @ np.linalg.pinv(design[a]) @ target[a] for a, b in folds]
            return np.mean((np.concatenate(estimates) - target) ** 2)

        return one_at_a_time(cost)


class LrGbrtLoop(trees.LrGbrt):
    def _paired_weights(self, rows, target, folds):
        def best(line, penalties, cv):
            search = GridSearchCV(
                line, {"alpha": penalties}, scoring="neg_mean_squared_error", cv=cv
            )
            return search.fit(rows, target).best_estimator_.coef_

        sparse = best(Lasso(), np.logspace(-4, -1, 100), folds)
        return sparse, best(Ridge(), linear.RIDGE_PENALTIES, LeaveOneOut())


# The loop, and the paper's task and number of training rows. The forest has no search.
LOOPS = {
    "ga-bpnn": (BpnnLoop, "goaf-temperature", 218),
    "ga-svm": (GaSvmLoop, "goaf-temperature", 218),
    "pso-svr": (PsoSvrLoop, "shaft-air-temperature", 50),
    "rf-gwo-lssvm": (LssvmLoop, "subsidence", 36),
    "lr-gbrt": (LrGbrtLoop, "support-resistance", 28),
    "sapso-elm": (ElmLoop, "gas-emission", 12),
}


def loops():
    warnings.simplefilter("ignore")
    for name, (loop, task, count) in LOOPS.items():
        table = simulated_table(task, count + 500, seed=1)
        rows = np.column_stack([table[v.name] for v in TASKS[task].inputs if not v.optional])
        target = np.array(table[TASKS[task].target.name])
        seconds, errors = [], []
        for learner in (PUBLISHED[name], loop()):
            with threadpool_limits(1):
                start = time.process_time()
                learner.fit(rows[:count], target[:count])
                seconds.append(time.process_time() - start)
            errors.append(rmse(learner.predict(rows[count:]), target[count:]))
        print(
            f"{name:13} {count:4} rows  {seconds[0]:5.2f} s, loop {seconds[1]:5.2f} s: "
            f"{seconds[1] / seconds[0]:4.1f}×   test RMSE {errors[0]:.4g}, loop {errors[1]:.4g}"
        )


def train(task, rows, *options):
    with TemporaryDirectory() as scratch:
        table = Path(scratch, "table.csv")
        write_simulated_table(task, int(rows), 1, table)
        command = [sys.executable, "-m", "pitwatch", "train", task, table, "--out", scratch]
        start = time.perf_counter()
        subprocess.run([*command, *options], check=True, stdout=sys.stderr)
        print(task, rows, *options, f"{time.perf_counter() - start:.1f} s")


def predict(*references):
    for reference in references:
        folder = bundle_folder(reference, Path())
        bundle = Bundle.load(folder)
        row = [bundle.manifest.replay.pairs[0].inputs]
        one, hundred = (
            np.median(timeit.repeat(lambda b=bundle, r=rows: b.predict(r), number=1, repeat=500))
            for rows in (row, row * 100)
        )
        size = sum(path.stat().st_size for path in folder.iterdir())
        print(
            f"{reference}: {size / 1e6:.2f} MB, {one * 1e6:.0f} µs, 100 rows {hundred * 1e6:.0f} µs"
        )


if __name__ == "__main__":
    commands = {"loops": loops, "train": train, "predict": predict}
    if len(sys.argv) < 2 or sys.argv[1] not in commands:
        sys.exit(__doc__)
    commands[sys.argv[1]](*sys.argv[2:])
