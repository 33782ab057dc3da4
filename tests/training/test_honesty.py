"""Nothing about a held-out row may reach the model that is scored on it."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pitwatch.tasks import Variable
from pitwatch_training import scores
from pitwatch_training.dataset import Dataset
from pitwatch_training.folds import deal
from pitwatch_training.selection import Variant, choose
from pitwatch_training.study import Plan, run_study

QUICK = Plan(folds=3, gan_steps=100)


def dataset_of(rows, target, groups=None):
    return Dataset(
        origin="made up",
        task="table",
        inputs=tuple(Variable(f"x{number}") for number in range(rows.shape[1])),
        target=Variable("y"),
        sources=(),
        lines=np.arange(len(rows)),
        rows=rows,
        parts=target[:, None],
        groups=np.arange(len(rows)) if groups is None else groups,
        held_out_by="row",
        provenance="simulated",
    )


def r2(study):
    return scores.metrics(study.held_out, study.dataset.measured)["r2"]


@pytest.fixture(scope="module")
def on_noise():
    random = np.random.default_rng(0)
    return run_study(dataset_of(random.random((45, 6)), random.normal(size=45)), QUICK)


def test_auto_finds_nothing_in_noise(on_noise):
    assert Variant("boosting", augmented=True) in on_noise.rivals
    assert r2(on_noise) < 0.05


def test_nor_does_a_model_that_must_use_the_gan(on_noise):
    study = run_study(on_noise.dataset, QUICK._replace(recipe="extra-trees", augment="wgan-gp"))
    assert list(study.weights) == [Variant("extra-trees", augmented=True)]
    assert r2(study) < 0.05


def test_a_rows_prediction_is_the_same_whatever_else_its_fold_holds(on_noise):
    """So scaling, search, the GAN and the choice of learner never saw that fold."""
    fold = np.flatnonzero(on_noise.fold_of_row == 0)
    rows, parts = on_noise.dataset.rows.copy(), on_noise.dataset.parts.copy()
    rows[fold[3:]] *= 7
    parts[fold] = 100 * rows[fold, :1]
    altered = run_study(replace(on_noise.dataset, rows=rows, parts=parts), QUICK)
    assert altered.held_out[fold[:3]] == pytest.approx(on_noise.held_out[fold[:3]], abs=1e-12)
    assert altered.weights != on_noise.weights


def test_the_interval_narrows_only_while_more_rows_still_help(on_noise):
    random = np.random.default_rng(0)
    rows, plan = random.random((120, 4)), QUICK._replace(recipe="gaussian-process")
    still_learning = run_study(dataset_of(rows, np.sin(3 * rows).prod(axis=1)), plan)
    only_noise = run_study(dataset_of(rows, random.normal(size=120)), plan)
    assert 0.85 < still_learning.narrowing < 0.95 < only_noise.narrowing <= on_noise.narrowing == 1


def test_holding_out_whole_stations_exposes_a_model_that_only_knows_them_by_heart():
    random = np.random.default_rng(0)
    station = np.repeat(np.arange(15), 6)
    rows = random.random((15, 3))[station] + random.normal(0, 0.002, (90, 3))
    target = random.normal(size=15)[station]
    plan = Plan("gaussian-process", augment="none")
    assert r2(run_study(dataset_of(rows, target), plan)) > 0.9
    assert r2(run_study(dataset_of(rows, target, station), plan)) < 0.1


@settings(derandomize=True)
@given(st.lists(st.integers(0, 12), min_size=1), st.integers(2, 10))
def test_a_group_lies_in_one_fold_and_no_fold_is_wasted(groups, folds):
    fold_of_row = deal(np.array(groups), folds, np.random.default_rng(0))
    assert len(set(zip(groups, fold_of_row, strict=True))) == len(set(groups))
    assert len(set(fold_of_row)) == min(folds, len(set(groups)))


@pytest.mark.parametrize(("gan_error", "kept"), [(0.5, True), (0.97, False), (2, False)])
def test_the_gan_is_kept_only_where_it_clearly_wins(gan_error, kept):
    plain, other = np.random.default_rng(0).normal(size=(2, 100))
    other *= gan_error * plain.std() / other.std()
    predictions = {Variant("a"): plain, Variant("a", True): other}
    assert choose(predictions, np.zeros(100), np.arange(100), ()) == {Variant("a", kept): 1}


def test_enough_rows_overrule_the_favourite():
    misses = np.random.default_rng(0).normal(size=(3, 2000)) * [[10], [1], [1]]
    predictions = dict(zip(map(Variant, "abc"), misses, strict=True))
    weights = choose(predictions, np.zeros(2000), np.arange(2000), favourites=["a"])
    assert weights == pytest.approx({Variant("b"): 0.5, Variant("c"): 0.5}, abs=0.05)


@pytest.mark.parametrize("rows", [9, 18, 60, 300])
def test_the_interval_covers_nine_new_rows_in_ten(rows):
    random, covered = np.random.default_rng(0), []
    for _ in range(200):
        predicted = random.uniform(1, 10, rows + 50)
        misses = predicted * random.standard_t(4, rows + 50)
        interval = scores.interval(predicted[:rows], (predicted + misses)[:rows])
        half_width = np.interp(predicted[rows:], interval.at, interval.half_width)
        covered.append(np.mean(np.abs(misses[rows:]) <= half_width))
    assert 0.88 <= np.mean(covered) <= 0.96
    assert rows < 300 or interval.half_width[-1] > 3 * interval.half_width[0]
