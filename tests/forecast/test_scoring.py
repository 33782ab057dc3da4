import numpy as np

from pitwatch.forecast.scoring import Exceedances, standing


def outcome(warnings, reached, watched=range(0, 1000, 10)):
    raised, cleared = np.array(warnings, np.int64).reshape(-1, 2).T
    return Exceedances(np.array(watched), np.array(reached, np.int64), 100).outcome(raised, cleared)


def test_a_value_that_hovers_at_the_limit_is_one_exceedance():
    assert outcome([], [200, 210, 290, 380, 600]).exceedances == 2


def test_a_warning_must_come_before_the_limit_and_within_the_horizon():
    found = outcome([(170, 220), (400, 450), (600, 620)], [200, 600])
    assert (found.foreseen, found.median_lead_s, found.false_warnings) == (1, 0.03, 1)


def test_a_warning_that_never_clears_pays_for_every_horizon():
    found = outcome([(0, 990)], [550])
    assert (found.foreseen, found.median_lead_s, found.false_warnings) == (1, 0.1, 9)


def test_nothing_is_counted_in_a_gap():
    watched = [*range(0, 200, 10), *range(5000, 5200, 10)]
    found = outcome([(150, 4900)], [5000], watched)
    assert (found.exceedances, found.false_warnings) == (0, 1)


def test_hysteresis():
    score = np.array([0.3, 0.5, 0.3, np.nan, 0.1, 0.3])
    assert standing(score, 0.5, 0.25).tolist() == [False, True, True, True, False, False]
