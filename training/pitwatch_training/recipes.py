"""The published recipes with their papers' baselines, and the learners that `auto` adds."""

from typing import NamedTuple

from pitwatch.errors import UserError
from pitwatch.tasks import TASKS
from pitwatch_training.dataset import Dataset
from pitwatch_training.learners import bpnn, elm, linear, lssvm, svr, trees
from pitwatch_training.learners.base import Learner
from pitwatch_training.learners.gaussian_process import GaussianProcess

AUTO = "auto"
MEAN, STRAIGHT_LINE = "the mean", "straight line"
GAUSSIAN_PROCESS = "Gaussian process"

RECIPES: dict[str, Learner] = {
    "ga-bpnn": bpnn.GaBpnn(),
    "ga-svm": svr.GaSvm(),
    "random-forest": trees.RandomForest(),
    "pso-svr": svr.PsoSvr(),
    "rf-gwo-lssvm": lssvm.RfGwoLssvm(),
    "lr-gbrt": trees.LrGbrt(),
    "sapso-elm": elm.SapsoElm(),
}
_GOAF_PAPER = {name: RECIPES[name] for name in TASKS["goaf-temperature"].recipes}
# Multiple linear regression, a baseline in two papers, is the straight line of every report.
BASELINES: dict[str, dict[str, Learner]] = dict.fromkeys(_GOAF_PAPER, _GOAF_PAPER) | {
    "pso-svr": {"SVR (C 1, gamma 0.25)": svr.PlainSvr(C=1, gamma=0.25)},
    "rf-gwo-lssvm": {"GWO-LSSVM, all inputs": lssvm.GwoLssvm(), "PSO-LSSVM": lssvm.PsoLssvm()},
    "lr-gbrt": {
        "tree of depth 3": trees.SingleTree(),
        "elastic net": linear.ElasticNetLine(),
        "SVR (C 1000, gamma 0.2)": svr.PlainSvr(C=1000, gamma=0.2),
    },
    "sapso-elm": {"plain ELM": elm.PlainElm()},
}
SMALL_DATA_LEARNERS: dict[str, Learner] = {
    GAUSSIAN_PROCESS: GaussianProcess(),
    "Gaussian process, plain target": GaussianProcess(transform_target=False),
    "boosting": trees.Boosting(),
    "extra trees": trees.ExtraTrees(),
    "ridge": linear.Ridge(),
}
# A plain table has no paper of its own, and gets one kernel recipe and one tree recipe.
_RECIPES_FOR_ANY_TABLE = ("rf-gwo-lssvm", "lr-gbrt")


class Entrant(NamedTuple):
    name: str
    learner: Learner
    eligible: bool
    """False for a baseline, which is only shown."""
    published: bool = False
    """A paper's model of a source takes only the inputs that the paper gives it."""


def entrants(recipe: str, dataset: Dataset) -> list[Entrant]:
    rows = len(dataset.rows)
    if recipe == AUTO:
        task = TASKS.get(dataset.task)
        names = task.recipes if task else _RECIPES_FOR_ANY_TABLE
        field = [Entrant(name, learner, True) for name, learner in SMALL_DATA_LEARNERS.items()]
        field += [Entrant(name, RECIPES[name], True, published=True) for name in names]
        papers = task.recipes if task else ()
    elif rows > RECIPES[recipe].most_rows:
        raise UserError(
            f"{dataset.origin}: {recipe} takes up to {RECIPES[recipe].most_rows:,} rows, "
            f"and this has {rows:,}; use --recipe {AUTO}"
        )
    else:
        field, papers = [Entrant(recipe, RECIPES[recipe], True, published=True)], (recipe,)
    for paper in papers:
        field += [
            Entrant(name, learner, False, published=True)
            for name, learner in BASELINES[paper].items()
            if all(name != entrant.name for entrant in field)
        ]
    field += [
        Entrant(STRAIGHT_LINE, linear.StraightLine(), False),
        Entrant(MEAN, linear.Mean(), False),
    ]
    return [entrant for entrant in field if rows <= entrant.learner.most_rows]
