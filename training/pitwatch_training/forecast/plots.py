"""The figures of a forecast's report."""

import numpy as np
from matplotlib.figure import Figure

from pitwatch.forecast.forecaster import Misses
from pitwatch_training.forecast.assessment import Forecasts, WarningStudy
from pitwatch_training.forecast.examples import Goal
from pitwatch_training.report.plots import BLUE, GREY, ORANGE, figure_of, safe_label

_HORIZONS_EITHER_SIDE = 20
_MOST_POINTS = 800


def busiest_stretch(forecasts: Forecasts, misses: Misses, goal: Goal) -> Figure:
    times, present, predicted, spread, peak = forecasts.known()
    offsets = times - times[np.argmax(peak - present)]
    near = np.flatnonzero(np.abs(offsets) <= _HORIZONS_EITHER_SIDE * goal.horizon_ms)
    near = near[:: -(-len(near) // _MOST_POINTS)]
    minutes = offsets[near] / 60_000
    figure, (axes,) = figure_of(1, across=1, height=3.6)
    low, high = ((predicted + side * spread)[near] for side in (misses.low, misses.high))
    axes.fill_between(minutes, low, high, color=ORANGE, alpha=0.15, lw=0, label="90 % interval")
    axes.plot(minutes, present[near], color=GREY, lw=1, label="reading")
    axes.plot(minutes, peak[near], color=BLUE, lw=1, label="highest that followed")
    axes.plot(minutes, predicted[near], color=ORANGE, label="forecast")
    if goal.limit is not None:
        axes.axhline(goal.limit, color=GREY, ls=":", lw=1)
    axes.set(xlabel="minutes from the sharpest held-out rise", ylabel=safe_label(goal.target))
    axes.legend(frameon=False)
    return figure


def trade_off(study: WarningStudy) -> Figure:
    figure, (axes,) = figure_of(1, across=1, height=3.6)
    for label, rules, style in (
        ("forecast", study.rules, {"color": ORANGE, "marker": "."}),
        ("plain threshold", study.plain_rules, {"color": BLUE, "marker": "s"}),
        ("chosen", [study.chosen], {"color": "black", "marker": "o", "mfc": "none", "ms": 11}),
    ):
        false = [rule.outcome.false_per_shift for rule in rules]
        foreseen = [rule.outcome.foreseen for rule in rules]
        axes.plot(false, foreseen, ls="", label=label, **style)
    axes.axvline(study.budget, color=GREY, ls=":", lw=1, label="budget")
    axes.set(xlabel="false warnings per shift", ylabel="exceedances foreseen")
    axes.legend(frameon=False, loc="lower right")
    return figure
