"""From a log's series to rows that can be learnt from, and their folds in time."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from pitwatch.errors import UserError
from pitwatch.forecast.features import NAMES, STEPS_A_HORIZON, Floats, Times, features
from pitwatch.forecast.forecaster import ROWS_AT_ONCE
from pitwatch.forecast.windows import Record, Series, State, look_back
from pitwatch.inputs.cells import listed, quoted
from pitwatch.models.manifest import Provenance
from pitwatch.words import spoken

FOLDS = 5
MOST_NEIGHBOURS = 6
_FIRST_FOLD_AT = 0.25
_FEWEST_EXAMPLES = 200
_FEWEST_HORIZONS = 20
_MOST_EXAMPLES = 50_000
_SCREENING_EXAMPLES = 5000
_LEAST_COVERAGE = 0.85


@dataclass(frozen=True, kw_only=True)
class Goal:
    target: str
    horizon_ms: int
    limit: float | None = None
    false_warnings: float = 3
    """The budget, for a shift of eight hours."""
    inputs: Sequence[str] | None = None
    """The neighbours to use. None: whichever of the log's help."""
    units: Mapping[str, str] = field(default_factory=dict)
    tags: Mapping[str, str] = field(default_factory=dict)
    zone: ZoneInfo = field(default_factory=lambda: ZoneInfo("UTC"))
    """With the units and tags, this is how `predict` will read a log."""
    recipe: str = "auto"
    provenance: Provenance = "measured"
    seed: int = 0


class Examples(NamedTuple):
    """`rows` are features, as float32 holds them. `peak` is the highest value that followed."""

    times: Times
    rows: Floats
    peak: Floats

    @property
    def present(self) -> Floats:
        return self.rows[:, 0]

    def where(self, chosen: slice | Times) -> "Examples":
        return Examples(*(part[chosen] for part in self))  # type: ignore[arg-type]

    def of_signals(self, signals: Sequence[int]) -> "Examples":
        by_signal = self.rows.reshape(len(self.rows), -1, len(NAMES))
        return self._replace(rows=by_signal[:, signals].reshape(len(self.rows), -1))


class Fold(NamedTuple):
    """Learn from the rows before `learn_until`, and be scored from `start` to before `end`."""

    learn_until: int
    start: int
    end: int


class Signals:
    """The target, first, and its neighbours."""

    def __init__(self, records: dict[str, Record], horizon_ms: int, step_ms: int) -> None:
        self.records, self.horizon_ms, self.step_ms = records, horizon_ms, step_ms
        self.target = next(iter(records.values()))

    def only(self, names: Sequence[str]) -> "Signals":
        return Signals({name: self.records[name] for name in names}, self.horizon_ms, self.step_ms)

    def moments(self) -> Times:
        """The times of the target's readings."""
        times = self.target.good.times
        return times[np.diff(times, append=times[-1:] + 1) > 0]

    def examples(self, at: Times) -> Iterator[Examples]:
        """In blocks, for those of the times that a live forecast would have been ready at."""
        records = list(self.records.values())
        for start in range(0, len(at), ROWS_AT_ONCE):
            times = at[start : start + ROWS_AT_ONCE]
            view = look_back(records, times, self.step_ms, self.horizon_ms)
            is_ready = view.state.max(axis=1) == State.READY
            if is_ready.any():
                rows = features(view.present[is_ready], view.past[is_ready]).astype(np.float32)
                times = times[is_ready]
                yield Examples(times, rows.astype(np.float64), self._peaks(times))

    def sample(self, most: int = _MOST_EXAMPLES) -> Examples:
        """Spread over the whole log, and each with its peak known."""
        moments = self.moments()
        if len(moments) > most:  # at random, since a stride could fall in step with a work cycle
            moments = moments[np.unique(np.random.default_rng(0).integers(len(moments), size=most))]
        blocks = list(self.examples(moments))
        if not blocks:
            return Examples(moments[:0], np.empty((0, len(self.records) * len(NAMES))), np.empty(0))
        examples = Examples(*map(np.concatenate, zip(*blocks, strict=True)))
        return examples.where(np.flatnonzero(np.isfinite(examples.peak)))

    def _peaks(self, at: Times) -> Floats:
        """NaN where a gap, or the end of the log, hides part of the horizon."""
        times, values = self.target.good
        first = times.searchsorted(at, "right")
        stop = times.searchsorted(at + self.horizon_ms, "right")
        _, last_of_stretch = self.target.stretch(first - 1)
        is_known = (stop > first) & (times[last_of_stretch] >= at + self.horizon_ms)
        near = np.append(values[first[0] : stop[-1]], np.nan)
        bounds = np.column_stack([first, stop]).ravel() - first[0]
        return np.where(is_known, np.maximum.reduceat(near, bounds)[::2], np.nan)


def gather_signals(log: Mapping[str, Series], goal: Goal, warn: Callable[[str], None]) -> Signals:
    target = _record(log[goal.target], goal.horizon_ms)
    period_ms = float(np.median(_intervals(target.good)))
    if period_ms > goal.horizon_ms:
        raise UserError(
            f"{quoted(goal.target)} is read about every {spoken(period_ms).en}, so no reading "
            f"would fall within the horizon; give --horizon {period_ms / 1000:g} or more"
        )
    step_ms = max(round(period_ms), goal.horizon_ms // STEPS_A_HORIZON, 4)
    signals = Signals({goal.target: target}, goal.horizon_ms, step_ms)
    own = signals.sample(_SCREENING_EXAMPLES)
    require_enough(own, signals)
    if not np.ptp(own.peak):
        raise UserError(f"{quoted(goal.target)} never changes; choose a log in which it does")
    names = goal.inputs
    if names is None:
        names = _likeliest_neighbours(log, goal, own, step_ms, warn)
    signals.records |= {name: _record(log[name], goal.horizon_ms) for name in names}
    return signals


def require_enough(examples: Examples, signals: Signals) -> None:
    times, needed_ms = examples.times, _FEWEST_HORIZONS * signals.horizon_ms
    if len(times) < _FEWEST_EXAMPLES or times[-1] - times[len(times) // 4] < needed_ms * 3 // 4:
        raise UserError(
            f"{len(times):,} rows have good readings of {listed(signals.records)} for a horizon "
            f"before and after them. A forecast needs {_FEWEST_EXAMPLES}, over at least "
            f"{spoken(needed_ms).en}; give a longer log or a shorter --horizon"
        )


def forward_folds(times: Times, horizon_ms: int) -> list[Fold]:
    """A horizon lies between, so no peak that was learnt from is one that is scored."""
    starts = times[(np.linspace(_FIRST_FOLD_AT, 1, FOLDS + 1)[:-1] * len(times)).astype(int)]
    ends = [*starts[1:].tolist(), int(times[-1]) + 1]
    return [
        Fold(start - horizon_ms, start, end)
        for start, end in zip(starts.tolist(), ends, strict=True)
        if times.searchsorted(start - horizon_ms) >= _FEWEST_EXAMPLES // 10
    ]


def _intervals(series: Series) -> Times:
    intervals = np.diff(series.times)
    return intervals[intervals > 0] if intervals.any() else np.ones(1, np.int64)


def _record(series: Series, horizon_ms: int) -> Record:
    """A gap is a silence far longer than the signal's usual ones, and than half the horizon."""
    usual_ms = np.quantile(_intervals(series.good()), 0.95)
    return Record(series, max(round(3 * usual_ms), horizon_ms // 2))


def _likeliest_neighbours(
    log: Mapping[str, Series], goal: Goal, own: Examples, step_ms: int, warn: Callable[[str], None]
) -> list[str]:
    """Those whose changes go most with the target's coming rise. One is in memory at a time."""
    rise = own.peak - own.present
    rise -= rise.mean()
    found, patchy = [], []
    for name in log:
        if name == goal.target:
            continue
        record = _record(log[name], goal.horizon_ms)
        view = look_back([record], own.times, step_ms, goal.horizon_ms)
        is_ready = view.state[:, 0] == State.READY
        if is_ready.mean() < _LEAST_COVERAGE:
            patchy.append(name)
            continue
        rows = features(view.present[is_ready], view.past[is_ready])
        if len(varied := np.flatnonzero(np.ptp(rows, axis=0))):
            rows = rows[:, varied] - rows[:, varied].mean(axis=0)
            relevance = np.abs(rise[is_ready] @ rows / np.linalg.norm(rows, axis=0)).max()
            found.append((relevance, name, is_ready))
    chosen, covered = [], np.ones(len(rise), bool)
    for _, name, is_ready in sorted(found, key=lambda each: -each[0])[:MOST_NEIGHBOURS]:
        if (covered & is_ready).mean() < _LEAST_COVERAGE:
            patchy.append(name)
        else:
            chosen.append(name)
            covered &= is_ready
    if patchy:
        warn(f"Left out, as their gaps would often stop the forecast: {listed(patchy)}")
    return chosen
