"""Follow a station's trigger plan: each condition by its own hysteresis, and then the stage."""

import math
from collections.abc import Sequence
from typing import Literal

import msgspec

from pitwatch.alarms.limits import tolerance
from pitwatch.alarms.trend import Rise
from pitwatch.inputs.readings import LATE
from pitwatch.site.hazards.parts import Condition, Stage
from pitwatch.timeline import milliseconds

_TREND_POINTS = 200
Source = Literal["measurement", "estimate", "stand-in"]
"""An estimate stands in where there is a sensor of the same thing, and that one is blind."""
Holds = Literal["no", "unknown", "estimated", "measured"]


class Verdict(msgspec.Struct, array_like=True):
    """One condition's state. `value` and `change` are those that last showed it to hold."""

    of: str
    holds: Holds = "no"
    value: float = math.nan
    change: float = math.nan
    trend: list[tuple[int, float]] = []


class _Trigger:
    def __init__(self, condition: Condition, verdict: Verdict) -> None:
        self.condition, self.verdict = condition, verdict
        limit = condition.limit
        self._sign = -1 if limit.direction in ("low", "fall") else 1
        slack = tolerance(limit.value)
        self._raise_at = limit.sign * limit.value + (-slack if limit.inclusive else slack)
        clear = math.inf if limit.clear is None else limit.sign * limit.clear - slack
        self._clear_at = min(self._raise_at, clear)
        self._window_ms = milliseconds(limit.within_s)
        self.start_trend(verdict.trend)

    @property
    def holds(self) -> bool:
        return self.verdict.holds in ("estimated", "measured")

    def start_trend(self, points: Sequence[tuple[int, float]]) -> None:
        self.rise = Rise(self._window_ms) if self._window_ms else None
        self._next_point = 0
        for ts, value in points if self.rise else ():
            assert self.rise
            self.rise.add(ts, value)

    def judge(self, ts: int, value: float, quality: int, source: Source) -> None:
        """Any value may make it hold. Only a good one ends that, and no stand-in a measured one."""
        worseness, verdict = self._sign * value, self.verdict
        is_outranked = source == "stand-in" and verdict.holds in ("measured", "unknown")
        may_clear = not quality and not is_outranked
        if self.rise and math.isfinite(value):
            # A diluted sample would dent the trend, and make the next sound one look like a rise.
            is_crowded = 0 < self._next_point - ts <= self._window_ms // _TREND_POINTS
            if quality or is_crowded:
                start = ts - self._window_ms
                past = (known for at, known in self.rise.points if start <= at <= ts)
                worseness, may_clear = worseness - min(past, default=worseness), False
            else:
                worseness = self.rise.add(ts, worseness)
                self._next_point = ts + self._window_ms // _TREND_POINTS
                may_clear = may_clear and self.rise.is_whole
        if worseness >= self._raise_at:
            if not (self.holds and (is_outranked or quality & LATE)):
                verdict.holds = "measured" if source == "measurement" else "estimated"
                verdict.value, verdict.change = value, worseness
        elif may_clear and worseness < self._clear_at:
            verdict.holds = "no"


class Triggers:
    def __init__(self, stages: Sequence[Stage], saved: dict[str, Verdict]) -> None:
        """If a condition that held has been reworded, its heir must be seen not to hold."""
        self._stages = stages
        self._triggers: dict[str, _Trigger] = {}
        suspects = {verdict.of for verdict in saved.values() if verdict.holds != "no"}
        trends = {_trend_key(key): verdict.trend for key, verdict in saved.items()}
        for stage in stages:
            for condition in (*stage.any_of, *stage.all_of):
                key = _key(condition)
                holds: Holds = "unknown" if condition.of in suspects else "no"
                fresh = Verdict(condition.of, holds, trend=trends.get(_trend_key(key), []))
                self._triggers[key] = _Trigger(condition, saved.get(key, fresh))
        self._by_stage = [
            [[self._triggers[_key(c)] for c in group] for group in (stage.any_of, stage.all_of)]
            for stage in stages
        ]
        self._by_name: dict[str, list[_Trigger]] = {}
        for trigger in self._triggers.values():
            self._by_name.setdefault(trigger.condition.of, []).append(trigger)

    def judge(
        self, of: str, ts: int, value: float, quality: int, source: Source = "measurement"
    ) -> bool:
        """True if any condition has changed."""
        changed = False
        for trigger in self._by_name.get(of, ()):
            if source != "stand-in" or not trigger.rise:  # its error would look like a rise
                before = trigger.verdict.holds
                trigger.judge(ts, value, quality, source)
                changed |= trigger.verdict.holds != before
        return changed

    def forget_trends(self) -> None:
        for trigger in self._triggers.values():
            trigger.start_trend(())

    @property
    def is_settled(self) -> bool:
        return all(trigger.verdict.holds != "unknown" for trigger in self._triggers.values())

    def stage(self) -> tuple[int, list[tuple[Condition, Verdict]]]:
        """The number of the highest stage reached, and the conditions that reach it."""
        for number in range(len(self._stages), 0, -1):
            any_of, all_of = self._by_stage[number - 1]
            reasons = [trigger for trigger in any_of if trigger.holds]
            if all(trigger.holds for trigger in all_of):
                reasons += all_of
            if reasons:
                return number, [(trigger.condition, trigger.verdict) for trigger in reasons]
        return 0, []

    def verdicts(self) -> dict[str, Verdict]:
        for trigger in self._triggers.values():
            trigger.verdict.trend = trigger.rise.points if trigger.rise else []
        return {key: trigger.verdict for key, trigger in self._triggers.items()}


def _key(condition: Condition) -> str:
    limit = condition.limit
    threshold = limit.value, limit.inclusive, limit.clear, limit.within_s
    return f"{condition.of} {limit.direction}|{threshold}"


def _trend_key(key: str) -> str:
    return key.partition("|")[0]
