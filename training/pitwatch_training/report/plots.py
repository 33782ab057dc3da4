"""The figures, from plain arrays."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pitwatch.models.bundle import Floats
from pitwatch.models.manifest import Interval

BLUE, ORANGE, GREY = "#1f66a8", "#d97706", "#6b7280"
_MOST_POINTS = 1500


def agreement(predicted: Floats, measured: Floats, interval: Interval | None, name: str) -> Figure:
    """Predicted against measured, and the residuals within their interval."""
    figure, (left, right) = figure_of(2, across=2, height=4.2)
    sample = np.random.default_rng(0).permutation(len(measured))[:_MOST_POINTS]
    predicted, measured = predicted[sample], measured[sample]
    dots = {"ls": "", "marker": "o", "ms": 4, "mew": 0, "alpha": 0.6, "color": BLUE}
    ends = [measured.min(), measured.max()]
    left.plot(ends, ends, color=GREY, lw=1)
    left.plot(measured, predicted, **dots)  # type: ignore[arg-type]
    left.set(xlabel=safe_label(f"{name}, in the table"), ylabel="predicted")
    right.axhline(0, color=GREY, lw=1)
    right.plot(predicted, measured - predicted, **dots)  # type: ignore[arg-type]
    right.set(xlabel="predicted", ylabel="residual (table − predicted)")
    if interval:
        along = np.linspace(predicted.min(), predicted.max(), 20)
        half = np.interp(along, interval.at, interval.half_width)
        right.fill_between(along, -half, half, color=ORANGE, alpha=0.15)
        right.set_title("shaded: the 90 % interval", fontsize=10)
    return figure


def bars_with_spread(by_fold: Mapping[str, Floats], lengths: Sequence[float], label: str) -> Figure:
    """A bar for each name, with a dot for each fold."""
    figure, (axes,) = figure_of(1, across=1, height=1 + 0.28 * len(by_fold))
    axes.barh(range(len(by_fold)), lengths, color=BLUE, alpha=0.35)
    for position, values in enumerate(by_fold.values()):
        axes.plot(values, [position] * len(values), "o", ms=3, color=BLUE)
    axes.set_yticks(range(len(by_fold)), map(safe_label, by_fold))
    axes.set(xlabel=safe_label(label), ylim=(len(by_fold) - 0.4, -0.6))
    return figure


def curves(by_name: Mapping[str, Floats], step: str) -> Figure:
    figure, panels = figure_of(len(by_name), across=2, height=2.6)
    for axes, (name, curve) in zip(panels, by_name.items(), strict=True):
        axes.plot(np.arange(1, len(curve) + 1), curve, color=BLUE)
        axes.set_title(name, fontsize=10)
        axes.set_xlabel(step)
    return figure


def distributions(real: Floats, generated: Floats, names: Sequence[str]) -> Figure:
    figure, panels = figure_of(len(names), across=3, height=2.1)
    for axes, name, known, made in zip(panels, names, real.T, generated.T, strict=True):
        edges = np.histogram_bin_edges(np.concatenate([known, made]), 16)
        for label, values, colour in (("real", known, BLUE), ("generated", made, ORANGE)):
            shares = np.histogram(values, edges)[0] / max(len(values), 1)
            axes.stairs(shares, edges, fill=True, alpha=0.45, color=colour, label=label)
        axes.set(xlabel=safe_label(name), yticks=[])
    panels[0].legend(frameon=False)
    return figure


def correlations(by_title: Mapping[str, Floats], names: Sequence[str]) -> Figure:
    figure, panels = figure_of(len(by_title), across=2, height=4.2)
    labels = list(map(safe_label, names))
    for axes, (title, matrix) in zip(panels, by_title.items(), strict=True):
        image = axes.imshow(matrix, vmin=-1, vmax=1, cmap="RdBu_r", interpolation="none")
        axes.set_title(title, fontsize=10)
        axes.set_xticks(range(len(names)), labels, rotation=90, fontsize=8)
        axes.set_yticks(range(len(names)), labels if axes is panels[0] else [], fontsize=8)
    figure.colorbar(image, ax=panels, shrink=0.8)
    return figure


def figure_of(count: int, across: int, height: float) -> tuple[Figure, list[Axes]]:
    down = -(-count // across)
    figure = Figure(figsize=(9, height * down), layout="constrained")
    panels = [figure.add_subplot(down, across, number + 1) for number in range(count)]
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
    return figure, panels


def safe_label(text: str) -> str:
    """A user's heading: short, legal in XML, and not taken for mathematics."""
    short = text if len(text) <= 48 else text[:47] + "…"
    return "".join(c if c.isprintable() else " " for c in short).replace("$", r"\$")
