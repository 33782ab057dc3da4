"""Tell the operator when a model cannot be trusted, and when it can again."""

from collections.abc import Callable, Sequence
from functools import partial

from pitwatch.alarms.board import Board
from pitwatch.alarms.crowd import Crowd
from pitwatch.alarms.events import Cause
from pitwatch.engine.faults import Faults
from pitwatch.engine.point import Point
from pitwatch.inputs.readings import EXTRAPOLATED, UNAVAILABLE
from pitwatch.models.manifest import Input
from pitwatch.site.description import Level
from pitwatch.timeline import Timeline
from pitwatch.words import Words

_TOLD_BEFORE = Words("see its earlier event", "见此前的事件")


class _Trouble:
    """One kind of fault that models can have, grouped when many have it at once."""

    def __init__(
        self, family: str, crowd: Callable[..., Crowd], points: dict[str, Point], faults: Faults
    ) -> None:
        self._family, self._points, self._faults = family, points, faults
        self._crowd = crowd(alone=self._report)
        self.causes: dict[str, Words] = {
            id_: _TOLD_BEFORE
            for id_, point in points.items()
            if id_ in self._crowd.members or faults.is_active(point.signal, family)
        }

    def begin(self, model_id: str, message: Words) -> None:
        self.causes[model_id] = message
        if self._faults.is_active(self._points[model_id].signal, self._family):
            self._report(model_id)
        else:
            self._crowd.add(model_id)

    def end(self, point: Point, words: Words) -> None:
        self._crowd.leave(point.signal.id)
        if self._faults.recover(point.signal, self._family, point.ts, point.value, words):
            del self.causes[point.signal.id]

    def _report(self, model_id: str) -> None:
        cause = Cause(self.causes[model_id])
        self._faults.report(self._points[model_id].signal, self._family, cause)


class ModelHealth:
    def __init__(
        self, points: dict[str, Point], board: Board, timeline: Timeline, faults: Faults
    ) -> None:
        self._points = points
        crowd = partial(
            Crowd, board, timeline, kind="fault", level=Level.WARNING, population=points
        )
        unavailable = Words("models are unavailable", "模型不可用")
        outside = Words("models are outside their trained range", "模型超出训练范围")
        self._unavailable = _Trouble(
            "fault", partial(crowd, "models.unavailable", headline=unavailable), points, faults
        )
        self._extrapolating = _Trouble(
            "range", partial(crowd, "models.ranges", headline=outside), points, faults
        )

    @property
    def is_untroubled(self) -> bool:
        """If so, an estimate of good quality needs no review."""
        return not (self._unavailable.causes or self._extrapolating.causes)

    def states(self) -> dict[str, str]:
        troubles = self._extrapolating.causes | self._unavailable.causes
        return {
            id_: troubles[id_].en
            if id_ in troubles
            else ("waiting for inputs" if point.quality & UNAVAILABLE else "running")
            for id_, point in self._points.items()
        }

    def fail(self, point: Point, reason: Words) -> None:
        message = Words(f"model unavailable: {reason.en}", f"模型不可用：{reason.zh}")
        self._unavailable.begin(point.signal.id, message)

    def review(
        self,
        point: Point,
        inputs: Sequence[Input],
        values: Sequence[float],
        is_marginal: bool = False,
    ) -> None:
        """After each estimate from these values. Marginal ones leave a range notice as it is."""
        model_id = point.signal.id
        if point.quality & UNAVAILABLE:
            self.fail(point, Words("it gave no number", "未给出数值"))
            return
        if model_id in self._unavailable.causes and not point.quality & ~EXTRAPOLATED:
            self._unavailable.end(point, Words("the model is running again", "模型已恢复运行"))
        if point.quality & EXTRAPOLATED:
            told = self._extrapolating.causes.get(model_id, _TOLD_BEFORE)
            cause = _outside_range(inputs, values) if told is _TOLD_BEFORE else told
            self._extrapolating.begin(model_id, cause)
        elif model_id in self._extrapolating.causes and not (point.quality or is_marginal):
            self._extrapolating.end(
                point,
                Words("its inputs are inside the trained range again", "输入已回到训练范围内"),
            )


def no_reading_of(signals: Sequence[str]) -> Words:
    missing = ", ".join(signals) or "…"
    return Words(f"no good reading of {missing}", f"{missing} 没有有效读数")


def crash(error: Exception) -> Words:
    return Words.verbatim(str(error)[:200])


def _outside_range(inputs: Sequence[Input], values: Sequence[float]) -> Words:
    strays = ", ".join(
        f"{column.name} {value:g} ({column.low:g} … {column.high:g})"
        for column, value in zip(inputs, values, strict=True)
        if not column.low <= value <= column.high
    )
    return Words(
        f"outside the trained range: {strays or 'an estimated input'}. "
        "The estimate may be too low, and a real incident looks like this",
        f"超出训练范围：{strays or '某个估计的输入'}。估计值可能偏低，真实事故正是这种表现",
    )
