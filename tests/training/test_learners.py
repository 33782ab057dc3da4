from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import check_estimator

from pitwatch.models.bundle import open_session
from pitwatch_training.graph import trace
from pitwatch_training.learners import elm, gaussian_process, linear, lssvm, trees
from pitwatch_training.learners.base import sigmoid, squared_distances
from pitwatch_training.learners.power import Power
from pitwatch_training.recipes import BASELINES, RECIPES

EVERY_LEARNER = RECIPES | {name: b for paper in BASELINES.values() for name, b in paper.items()}
every_learner = pytest.mark.parametrize("learner", EVERY_LEARNER.values(), ids=EVERY_LEARNER)


def awkward_table(rows, seed=0):
    """A barometer far from zero, a permeability near it, and a target with a large offset."""
    unit = np.random.default_rng(seed).random((rows, 3)).round(2)
    unit[:, 1] = (unit[:, 0] + unit[:, 1]) / 2  # related inputs, as the methods with PCA assume
    inputs = (unit * [500, 1e-12, 40] + [101_325, 0, -20]).astype(np.float32).astype(float)
    return inputs, 9000 + 30 * unit[:, 0] + 40 * unit[:, 1] ** 2


def assert_onnx_agrees(learner, rows):
    model = trace(lambda tensor: {"prediction": learner.forward(tensor)}, rows.shape[1])
    (found,) = open_session(model).run(None, {"rows": rows.astype(np.float32)})
    expected = learner.predict(rows)
    assert np.isfinite(expected).all()
    assert found[:, 0] == pytest.approx(expected, rel=2e-7, abs=1e-5 * (expected.std() or 1))


@every_learner
def test_learns_repeats_itself_and_exports(learner):
    (rows, target), (new_rows, new_target) = awkward_table(50), awkward_table(300, seed=1)
    fitted = clone(learner).fit(rows, target)
    assert fitted.score(new_rows, new_target) > 0.7
    before = fitted.predict(new_rows).tolist()
    assert clone(learner).fit(rows, target).predict(new_rows).tolist() == before
    assert fitted.retrained(new_rows, new_target).predict(new_rows).tolist() != before
    assert fitted.predict(new_rows).tolist() == before
    assert_onnx_agrees(
        fitted, np.vstack([new_rows, 3 * rows, -rows]).astype(np.float32).astype(float)
    )


@every_learner
@pytest.mark.parametrize("flat", ["inputs", "target"])
def test_survives_a_fold_in_which_nothing_varies(learner, flat):
    rows, target = awkward_table(3)
    same = (np.ones_like(rows), target) if flat == "inputs" else (rows, np.zeros(3))
    assert_onnx_agrees(clone(learner).fit(*same), rows)


def test_the_base_class_keeps_scikit_learns_conventions():
    check_estimator(linear.Ridge(), on_skip=None)
    assert cross_val_score(RECIPES["rf-gwo-lssvm"], *awkward_table(40), cv=2).min() > 0.9


def test_large_tables_take_the_paths_that_scale(monkeypatch):
    monkeypatch.setattr(gaussian_process, "MOST_CENTRES", 100)
    monkeypatch.setattr(gaussian_process.GaussianProcess, "most_search_rows", 100)
    rows, target = awkward_table(2100)
    # Splits fall halfway between even hundredths, which is just where the odd ones lie.
    rows[:, 2] = (np.arange(2100) % 50 * 0.02).astype(np.float32)
    between = np.column_stack(
        [rows[:, :2], (np.arange(2100) % 50 * 0.02 + 0.01).astype(np.float32)]
    )
    for name in ("gaussian-process", "boosting"):
        fitted = clone(RECIPES[name]).fit(rows, target + 50 * rows[:, 2])
        assert fitted.score(between, target + 50 * between[:, 2]) > 0.99
        assert_onnx_agrees(fitted, between)


def test_the_gaussian_process_is_not_bent_by_a_typo():
    rows = np.linspace(1, 2, 60)[:, None]
    truth = np.sin(6 * rows[:, 0])
    written = truth + np.random.default_rng(0).normal(0, 0.02, 60) + 3 * (np.arange(60) == 30)
    fitted = clone(RECIPES["gaussian-process-plain"]).fit(rows, written)
    assert fitted.predict(rows)[30] == pytest.approx(truth[30], abs=0.1)


def test_the_gaussian_process_gradient_is_right():
    random = np.random.default_rng(0)
    rows, target, packed = random.random((25, 3)), random.random(25), random.normal(0, 0.5, 16)
    evidence = partial(gaussian_process.negative_evidence, doubt=1 + random.random(25))
    numeric = approx_fprime(packed, lambda point: evidence(point, rows, target)[0], 1e-6)
    assert evidence(packed, rows, target)[1] == pytest.approx(numeric, rel=2e-3, abs=2e-3)


@settings(derandomize=True, max_examples=50)
@given(st.floats(-1.5, 2.5), st.floats(1e-3, 0.9))
def test_a_power_is_undone_within_its_range_and_keeps_rising_beyond_it(exponent, least):
    values = np.linspace(least, 1, 20)
    power = Power.of(values, np.array(exponent))
    assert power.undo(power.apply(values)) == pytest.approx(values, rel=1e-5)
    wide = np.linspace(-50, 50, 999)
    assert (np.diff(power.apply(wide)) > 0).all()
    assert (np.diff(power.undo(wide)) > 0).all()


def test_lssvm_solves_the_papers_system_and_leaves_one_out_in_closed_form():
    random = np.random.default_rng(0)
    rows, target = random.random((12, 2)), random.random(12)
    kernel = lssvm.rbf(squared_distances(rows, rows), 0.4)
    system = np.block([[0, np.ones(12)], [np.ones((12, 1)), kernel + np.eye(12) / 30]])
    weights, bias = lssvm.solve_lssvm(kernel, target, 30)
    assert system @ [bias, *weights] == pytest.approx([0, *target], abs=1e-10)
    for row, residual in enumerate(lssvm.leave_one_out_residuals(kernel, target, 30)):
        rest = np.delete(np.arange(12), row)
        weights, bias = lssvm.solve_lssvm(kernel[np.ix_(rest, rest)], target[rest], 30)
        assert residual == pytest.approx(target[row] - kernel[row, rest] @ weights - bias)


def test_the_forest_ranking_drops_an_input_that_does_not_matter():
    assert lssvm.RfGwoLssvm().fit(*awkward_table(100)).kept_.tolist() == [0, 1]


def test_the_elm_fitness_is_the_leave_one_out_error():
    random = np.random.default_rng(0)
    components, target, weights = (
        random.normal(size=(15, 2)),
        random.random(15),
        random.random((3, 2)),
    )
    design = np.column_stack([sigmoid(components @ weights[:-1] + weights[-1]), np.ones(15)])
    estimates = [
        design[row] @ np.linalg.pinv(np.delete(design, row, 0)) @ np.delete(target, row)
        for row in range(15)
    ]
    found = elm.SapsoElm()._fitness(components, target)(weights.reshape(1, -1))
    assert found[0] == pytest.approx(np.mean((estimates - target) ** 2), rel=1e-4)


def test_rotated_loadings_show_which_inputs_go_together():
    random = np.random.default_rng(0)
    causes = random.normal(size=(300, 2))
    rows = causes[:, [0, 0, 0, 1, 1, 1]] + random.normal(0, 0.6, (300, 6))
    findings = elm.PlainElm().fit(rows, causes.sum(axis=1)).findings_
    strong = {tuple(np.flatnonzero(each > 0.5)) for each in findings.by_input.values()}
    assert strong == {(0, 1, 2), (3, 4, 5)}
    assert findings.settings["variance kept"] == pytest.approx(0.8, abs=0.05)


def test_l1_weights_are_shared_with_zeroed_inputs_of_like_l2_weight():
    sparse, dense = np.array([0.9, 0, 0, 0, -0.4]), np.array([1.0, 0.7, 0.6, 0.1, -0.8])
    assert trees.share_weights(sparse, dense) == pytest.approx([0.3, 0.3, 0.3, 0, -0.4])
