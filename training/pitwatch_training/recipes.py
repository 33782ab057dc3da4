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

PUBLISHED: dict[str, Learner] = {
    "ga-bpnn": bpnn.GaBpnn(),
    "ga-svm": svr.GaSvm(),
    "random-forest": trees.RandomForest(),
    "pso-svr": svr.PsoSvr(),
    "rf-gwo-lssvm": lssvm.RfGwoLssvm(),
    "lr-gbrt": trees.LrGbrt(),
    "sapso-elm": elm.SapsoElm(),
}
_GOAF_PAPER = {name: PUBLISHED[name] for name in TASKS["goaf-temperature"].recipes}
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
# What `auto` leans on when the rows are too few to tell its learners apart.
FAVOURITES: dict[str, Learner] = {
    "gaussian-process": GaussianProcess(),
    "gaussian-process-plain": GaussianProcess(transform_target=False),
}
SMALL_DATA_LEARNERS: dict[str, Learner] = FAVOURITES | {
    "boosting": trees.Boosting(),
    "extra-trees": trees.ExtraTrees(),
    "ridge": linear.Ridge(),
}
RECIPES = PUBLISHED | SMALL_DATA_LEARNERS
# A plain table has no paper of its own, and gets one kernel recipe and one tree recipe.
_RECIPES_FOR_ANY_TABLE = ("rf-gwo-lssvm", "lr-gbrt")


class Entrant(NamedTuple):
    name: str
    learner: Learner
    eligible: bool
    """False for a baseline, which is only shown."""

    @property
    def published(self) -> bool:
        """A paper's model of a source takes only the inputs that the paper gives it."""
        return self.name not in (*SMALL_DATA_LEARNERS, STRAIGHT_LINE)


def entrants(recipe: str, dataset: Dataset, with_gan: bool) -> list[Entrant]:
    rows = len(dataset.rows) * (2 if with_gan else 1)
    task = TASKS.get(dataset.task)
    if recipe == AUTO:
        papers = task.recipes if task else ()
        eligible = [*SMALL_DATA_LEARNERS, *(papers or _RECIPES_FOR_ANY_TABLE)]
    elif rows <= RECIPES[recipe].most_rows:
        papers, eligible = (recipe,), [recipe]
    else:
        raise UserError(
            f"{dataset.origin}: {recipe} takes up to {RECIPES[recipe].most_rows:,} rows, "
            f"and would have to learn from {rows:,}; use --recipe {AUTO}"
        )
    field = {name: RECIPES[name] for name in eligible}
    for paper in papers:
        field |= BASELINES.get(paper, {})
    field |= {STRAIGHT_LINE: linear.StraightLine(), MEAN: linear.Mean()}
    return [
        Entrant(name, learner, name in eligible)
        for name, learner in field.items()
        if rows <= learner.most_rows
    ]
