"""From history to labelled rows: each model's inputs, beside what was measured."""

import numpy as np
from numpy.typing import NDArray

from pitwatch.errors import UserError
from pitwatch.forecast.features import Floats, Times
from pitwatch.forecast.windows import Series
from pitwatch.site.hazards.parts import NITROGEN, Station
from pitwatch.site.slots import NEAREST_LABEL_MS, Label
from pitwatch.tasks import Variable
from pitwatch.timeline import milliseconds
from pitwatch.units import UnitError, conversion
from pitwatch_training.dataset import plausible_range
from pitwatch_training.retrain.families import Family, Member
from pitwatch_training.retrain.past import Past, evenly, nearest
from pitwatch_training.retrain.rows import Rows

_MOST_ROWS = 20_000
_HIGHEST_ROWS = 500


def labelled_rows(past: Past, family: Family, member: Member) -> tuple[Rows, int]:
    """And how many were left out as unsound."""
    label, target = member.slot.label, family.target
    assert label
    given = [member.given[variable.name] for variable in family.inputs]
    live = [each for each in given if isinstance(each, str)]
    for signal_id in (*live, label.signal):
        if not past.is_measured(signal_id):
            raise UserError(f"{signal_id} is an estimate, and models learn only from measurements")
    measured = past.series(label.signal)
    at = np.unique(_moments(past, member, label, live, measured))
    truth = _in_unit(past, label.signal, _truth(measured, label, at), target)
    if len(at) > _MOST_ROWS:
        highest = np.argsort(-truth)[:_HIGHEST_ROWS]
        kept = np.union1d(evenly(len(at), _MOST_ROWS), highest)
        at, truth = at[kept], truth[kept]
    columns = [
        _in_unit(past, each, _input(past, member.station, each, at), variable)
        if isinstance(each, str)
        else np.full(len(at), each)
        for variable, each in zip(family.inputs, given, strict=True)
    ]
    is_sound = np.ones(len(at), bool)
    for variable, values in zip((*family.inputs, target), (*columns, truth), strict=True):
        low, high = plausible_range(variable)
        is_sound &= (values >= low) & (values <= high)
    if member.station:
        is_sound &= ~_is_diluted(past, member.station, at)
    rows = Rows.of_history(at, np.column_stack(columns), truth)
    return rows.where(is_sound), int((~is_sound).sum())


def _moments(past: Past, member: Member, label: Label, live: list[str], measured: Series) -> Times:
    """A row for each estimate, or for each measurement if those are fewer."""
    if station := member.station:
        gases = [
            g.signal for gas, g in station.gases.items() if gas not in station.occasional_gases
        ]
        live = [signal_id for signal_id in live if signal_id in gases] or live
    times = past.series(max(live, key=past.count)).times
    if station or label.ahead_s or len(times) <= len(measured.times):
        return times
    return measured.times + milliseconds(label.lag_s)


def _truth(measured: Series, label: Label, at: Times) -> Floats:
    if not label.ahead_s:
        return nearest(measured, at - milliseconds(label.lag_s), NEAREST_LABEL_MS)
    (times, values), ahead_ms = measured.good(), milliseconds(label.ahead_s)
    first, stop = times.searchsorted(at, "right"), times.searchsorted(at + ahead_ms, "right")
    is_over = at + ahead_ms <= times.max(initial=0)
    peaks = [values[a:b].max() if a < b else np.nan for a, b in zip(first, stop, strict=True)]
    return np.where(is_over, peaks, np.nan)


def _input(past: Past, station: Station | None, signal_id: str, at: Times) -> Floats:
    if station is None:
        return past.standing(signal_id, at)
    window_ms = milliseconds(station.sample_window_s)
    if any(signal_id == gas.signal for gas in station.gases.values()):
        return nearest(past.series(signal_id), at, window_ms)
    if signal_id != f"{station.id}.distance" or not isinstance(station.distance, float | int):
        return past.standing(signal_id, at, window_ms)
    # What the agent made of it then, if it was running; an imported log has only the advance.
    stored = nearest(past.series(signal_id), at, window_ms)
    advance = next((goaf.advance for goaf in past.site.goafs if goaf.id == station.goaf), None)
    metres = np.full(len(at), float(station.distance))
    if advance:
        advanced = past.standing(advance.signal, at - milliseconds(station.tube_lag_s))
        metres += advanced * advance.conversion.scale
    return np.where(np.isnan(stored), metres, stored)


def _is_diluted(past: Past, station: Station, at: Times) -> NDArray[np.bool_]:
    """By a leak in the tube or by injected nitrogen. The agent stores its verdicts."""
    diluted = np.zeros(len(at), bool)
    within_ms = milliseconds(station.sample_window_s)
    for name, least in (("tube_leak", 1), ("nitrogen", NITROGEN.index("diluted"))):
        diluted |= past.verdicts(f"{station.id}.{name}", at + within_ms) >= least
    return diluted


def _in_unit(past: Past, signal_id: str, values: Floats, variable: Variable) -> Floats:
    unit = past.site.signals[signal_id].unit
    try:
        scale, offset = conversion(unit, variable.unit or unit)
    except UnitError:
        raise UserError(
            f'"{variable.name}" takes {variable.unit}, but {signal_id} is in {unit}; '
            "name another signal in the site file"
        ) from None
    return values * scale + offset
