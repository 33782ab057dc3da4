"""Run the site's models in batches, and tell the operator when one cannot be trusted."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from pitwatch.alarms.board import Board
from pitwatch.alarms.crowd import Crowd
from pitwatch.alarms.events import Cause
from pitwatch.engine.faults import Faults
from pitwatch.engine.gather import Gatherer
from pitwatch.engine.outputs import Outputs
from pitwatch.engine.point import Point
from pitwatch.inputs.readings import EXTRAPOLATED, LATE, UNAVAILABLE
from pitwatch.site.description import Level, Model
from pitwatch.timeline import Timeline, milliseconds
from pitwatch.words import Words

if TYPE_CHECKING:  # numpy and onnxruntime are loaded only by a site that has models
    from pitwatch.models.bundle import Bundle

Bundles = Mapping[Path, "Bundle | str"]
"""Each folder's bundle, or why it could not be loaded."""


class _Trouble:
    """One kind of fault that models can have, grouped when many have it at once."""

    def __init__(
        self, family: str, crowd: Callable[..., Crowd], points: dict[str, Point], faults: Faults
    ) -> None:
        self._family, self._points, self._faults = family, points, faults
        self._crowd = crowd(alone=self._report)
        self.causes: dict[str, Words] = {
            id_: Words("see its earlier event", "见此前的事件")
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


class Estimates:
    def __init__(
        self,
        models: Sequence[Model],
        bundles: Bundles,
        points: Mapping[str, Point],
        board: Board,
        timeline: Timeline,
        faults: Faults,
        outputs: Outputs,
    ) -> None:
        self.waiting: dict[Bundle, list[tuple[Point, int, list[float], int]]] = {}
        self.made = 0
        self._outputs = outputs
        self._points = {model.output.id: points[model.output.id] for model in models}
        self._gatherers: dict[Point, Gatherer] = {}
        crowd = partial(
            Crowd, board, timeline, kind="fault", level=Level.WARNING, population=self._points
        )
        self._unavailable = _Trouble(
            "fault",
            partial(
                crowd, "models.unavailable", headline=Words("models are unavailable", "模型不可用")
            ),
            self._points,
            faults,
        )
        self._extrapolating = _Trouble(
            "range",
            partial(
                crowd,
                "models.ranges",
                headline=Words("models are outside their trained range", "模型超出训练范围"),
            ),
            self._points,
            faults,
        )
        for model in models:
            point = self._points[model.output.id]
            bundle = model.problem or bundles[model.folder]
            if isinstance(bundle, str):
                self._unavailable.begin(model.output.id, _unavailable(Words.verbatim(bundle)))
                continue
            self._gatherers[point] = Gatherer(
                model.inputs,
                points,
                timeline,
                partial(self._queue, bundle, point),
                milliseconds(model.every_s),
            )

    def states(self) -> dict[str, str]:
        troubles = self._extrapolating.causes | self._unavailable.causes
        return {
            id_: troubles[id_].en
            if id_ in troubles
            else ("waiting for inputs" if point.quality & UNAVAILABLE else "running")
            for id_, point in self._points.items()
        }

    def run(self) -> None:
        while self.waiting:  # one model's estimate may be another's input
            batches, self.waiting = self.waiting, {}
            for bundle, rows in batches.items():
                self._run_batch(bundle, rows)

    def _queue(
        self, bundle: "Bundle", point: Point, ts: int, values: list[float], quality: int
    ) -> None:
        self.waiting.setdefault(bundle, []).append((point, ts, values, quality))

    def _run_batch(self, bundle: "Bundle", rows: list[tuple[Point, int, list[float], int]]) -> None:
        whole = [values for _, _, values, _ in rows if values]
        results: list[tuple[float, float, float, bool]] = []
        try:
            if whole:
                found = bundle.predict(whole)
                columns = found.value, found.low, found.high, found.in_range
                results = list(zip(*(column.tolist() for column in columns), strict=True))
        except Exception as error:  # whatever a model does, measured alarms go on
            for point, ts, _, _ in rows:
                self._fail(point, ts, Words.verbatim(str(error)[:200]))
            return
        answers = iter(results)
        for point, ts, values, quality in rows:
            if not values:
                missing = ", ".join(self._gatherers[point].missing()) or "…"
                self._fail(
                    point, ts, Words(f"no good reading of {missing}", f"{missing} 没有有效读数")
                )
                continue
            value, low, high, in_range = next(answers)
            if not in_range:
                quality |= EXTRAPOLATED
            self._outputs.report(point, ts, value, quality, None, low, high)
            self.made += 1
            if not quality & LATE:
                self._review(bundle, point, values)

    def _review(self, bundle: "Bundle", point: Point, values: list[float]) -> None:
        model_id = point.signal.id
        if point.quality & UNAVAILABLE:
            self._unavailable.begin(
                model_id, Words("model unavailable: it gave no number", "模型不可用：未给出数值")
            )
            return
        if model_id in self._unavailable.causes and not point.quality & ~EXTRAPOLATED:
            self._unavailable.end(point, Words("the model is running again", "模型已恢复运行"))
        if point.quality & EXTRAPOLATED:
            told = self._extrapolating.causes.get(model_id)
            self._extrapolating.begin(model_id, told or _outside_range(bundle, values))
        elif model_id in self._extrapolating.causes and not point.quality:
            self._extrapolating.end(
                point,
                Words("its inputs are inside the trained range again", "输入已回到训练范围内"),
            )

    def _fail(self, point: Point, ts: int, reason: Words) -> None:
        self._outputs.report(point, ts, None, UNAVAILABLE)
        self._unavailable.begin(point.signal.id, _unavailable(reason))


def _unavailable(reason: Words) -> Words:
    return Words(f"model unavailable: {reason.en}", f"模型不可用：{reason.zh}")


def _outside_range(bundle: "Bundle", values: list[float]) -> Words:
    strays = ", ".join(
        f"{column.name} {value:g} ({column.low:g} … {column.high:g})"
        for column, value in zip(bundle.manifest.inputs, values, strict=True)
        if not column.low <= value <= column.high
    )
    return Words(
        f"outside the trained range: {strays or 'an estimated input'}. "
        "The estimate may be too low, and a real incident looks like this",
        f"超出训练范围：{strays or '某个估计的输入'}。估计值可能偏低，真实事故正是这种表现",
    )
