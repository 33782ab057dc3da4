"""Set forecasts beside what a mine would use without them: the present value, and a lower limit."""

from typing import NamedTuple

import numpy as np
from scipy import stats
from sklearn.metrics import average_precision_score

from pitwatch.alarms.limits import tolerance
from pitwatch.forecast.features import Floats, Times
from pitwatch.forecast.forecaster import Misses, clearing_chance
from pitwatch.forecast.scoring import Exceedances, Outcome
from pitwatch.forecast.windows import Series
from pitwatch.site.forecasts import EVEN_CHANCE
from pitwatch_training import scores

_FEWEST_EXCEEDANCES = 5
_CHANCES = np.concatenate([np.arange(1, 50) / 100, np.arange(50, 100, 2) / 100]).tolist()
_LEAST_CHANCE = 0.05
_PLAIN_THRESHOLDS = 40
_STRETCHES = 20


class Forecasts(NamedTuple):
    """Row after row, as they would have come live. `peak` is NaN where it never became known."""

    times: Times
    present: Floats
    predicted: Floats
    spread: Floats
    peak: Floats

    def known(self) -> "Forecasts":
        is_known = np.isfinite(self.peak)
        return Forecasts(*(part[is_known] for part in self))  # type: ignore[arg-type]


class Rule(NamedTuple):
    """Warn at this chance or, for a plain threshold, at this value."""

    warn_at: float
    outcome: Outcome


class Match(NamedTuple):
    """A plain threshold, and the forecast set to foresee at least as much, if it can."""

    plain: Rule
    forecast: Rule | None


def accuracy(forecasts: Forecasts, misses: Misses) -> dict[str, float | None]:
    _, present, predicted, spread, peak = forecasts.known()
    missed_by = (peak - predicted) / spread
    with np.errstate(divide="ignore", invalid="ignore"):  # a stretch may be quite level
        figures = scores.metrics(predicted, peak)
    return {
        **{name: _finite(figures[name]) for name in ("rmse", "mae", "r2")},
        "repeat_rmse": scores.rmse(present, peak),
        "repeat_mae": float(np.abs(present - peak).mean()),
        "coverage": float(np.mean((misses.low <= missed_by) & (missed_by <= misses.high))),
    }


def beats_repeating(forecasts: Forecasts) -> bool:
    """By more than luck. Neighbouring rows miss alike, so a long stretch counts once."""
    _, present, predicted, _, peak = forecasts.known()
    gains = (present - peak) ** 2 - (predicted - peak) ** 2
    by_stretch = np.array([each.mean() for each in np.array_split(gains, _STRETCHES)])
    return bool(by_stretch.mean() > stats.t.isf(0.05, _STRETCHES - 1) * stats.sem(by_stretch))


class Warnings:
    """What warning of one limit would have been worth."""

    def __init__(
        self, forecasts: Forecasts, misses: Misses, target: Series, limit: float, horizon_ms: int
    ) -> None:
        self._forecasts, self._limit = forecasts, limit
        self._reached_at = limit - tolerance(limit)
        self.chance = misses.chance(forecasts.predicted, forecasts.spread, limit)
        reached = target.times[target.values >= self._reached_at]
        self.exceedances = Exceedances(forecasts.times, reached, horizon_ms)

    def rule(self, chance: float) -> Rule:
        clear_below = clearing_chance(chance)
        return Rule(chance, self.exceedances.outcome_of_rule(self.chance, chance, clear_below))

    def rules(self) -> list[Rule]:
        return list(map(self.rule, _CHANCES))

    def plain_rules(self) -> list[Rule]:
        """Each with the hysteresis that suits it, and only those that no other one betters."""
        present = self._forecasts.present
        below = present[present < self._reached_at]
        if not len(below):
            return []
        shares = 1 - np.geomspace(1, 1e-4, _PLAIN_THRESHOLDS)
        levels = np.unique(np.quantile(below, shares, method="higher")).tolist()
        band = self._limit - float(np.median(below))
        rules = [
            Rule(level, self.exceedances.outcome_of_rule(present, level, level - share * band))
            for level in levels
            for share in (0, 0.1, 0.3)
        ]
        best: list[Rule] = []
        for rule in sorted(rules, key=lambda r: (r.outcome.false_warnings, -r.outcome.foreseen)):
            if rule.outcome.foreseen > (best[-1].outcome.foreseen if best else 0):
                best.append(rule)
        return best

    def below_the_limit(self) -> tuple[Floats, Floats, Floats]:
        """For rows not there yet: the chance, the present value, and 1 if the limit followed."""
        _, present, _, _, peak = self._forecasts
        rows = (present < self._reached_at) & np.isfinite(peak)
        return self.chance[rows], present[rows], (peak[rows] >= self._reached_at).astype(float)

    def figures(self, rule: Rule) -> dict[str, float | None]:
        chance, present, followed = self.below_the_limit()
        figures: dict[str, float | None] = dict(rule.outcome._asdict())
        for name, score in (("average_precision", chance), ("plain_average_precision", present)):
            figures[name] = average_precision_score(followed, score) if followed.any() else None
        return figures


class WarningStudy:
    """Chooses the chance to warn at, and holds the result against the plain thresholds."""

    def __init__(self, warnings: Warnings, budget: float) -> None:
        self.warnings, self.budget = warnings, budget
        self.rules, self.plain_rules = warnings.rules(), warnings.plain_rules()
        self.chosen = self.within(budget)

    def within(self, budget: float) -> Rule:
        """The rule that foresees most within the budget, or else the one nearest to it."""
        return min(
            (rule for rule in self.rules if rule.warn_at >= _LEAST_CHANCE),
            key=lambda rule: (
                max(rule.outcome.false_per_shift, budget),
                -rule.outcome.foreseen,
                rule.outcome.false_warnings,
                abs(rule.warn_at - EVEN_CHANCE),
            ),
        )

    @property
    def plain_false_per_shift(self) -> float | None:
        """What plain thresholds cost to foresee as much as the chosen rule; None if none can.

        An instrument's steps leave few thresholds, so this is the best mixture of two, or of one
        and no warning at all.
        """
        wanted = self.chosen.outcome.foreseen
        points = [
            (rule.outcome.foreseen, rule.outcome.false_per_shift) for rule in self.plain_rules
        ]
        return min(
            (
                float(np.interp(wanted, (fewer[0], more[0]), (fewer[1], more[1])))
                for fewer in [(0, 0.0), *points]
                for more in points
                if fewer[0] < wanted <= more[0]
            ),
            default=None,
        )

    def matches(self) -> list[Match]:
        return [
            Match(
                plain,
                min(
                    (r for r in self.rules if r.outcome.foreseen >= plain.outcome.foreseen),
                    key=lambda rule: (rule.outcome.false_warnings, -rule.outcome.foreseen),
                    default=None,
                ),
            )
            for plain in self.plain_rules
        ]

    def doubt(self) -> str | None:
        outcome, plain = self.chosen.outcome, self.plain_false_per_shift
        if outcome.exceedances < _FEWEST_EXCEEDANCES:
            return "the limit was reached too seldom to test its warning"
        if outcome.false_per_shift > self.budget:
            return "no threshold keeps its false warnings within the budget"
        if not outcome.foreseen:
            return "within the budget it foresaw no exceedance"
        if plain is not None and plain <= outcome.false_per_shift:
            return "a plain lower threshold foresaw as much with no more false warnings"
        return None


def _finite(value: float | None) -> float | None:
    return value if value is not None and np.isfinite(value) else None
