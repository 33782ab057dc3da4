"""Run the site's models, each bundle on a batch of rows."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from pitwatch.alarms.board import Board
from pitwatch.engine.faults import Faults
from pitwatch.engine.gather import Gatherer
from pitwatch.engine.model_health import ModelHealth, crash, no_reading_of
from pitwatch.engine.outputs import Outputs
from pitwatch.engine.point import Point
from pitwatch.engine.shadows import Unheeded
from pitwatch.inputs.readings import EXTRAPOLATED, LATE, UNAVAILABLE
from pitwatch.models.manifest import BundleError
from pitwatch.site.description import Model
from pitwatch.site.forecasts import ForecastModel
from pitwatch.timeline import Timeline, milliseconds
from pitwatch.words import Words

if TYPE_CHECKING:  # numpy and onnxruntime are loaded only by a site that has models
    from pitwatch.models.bundle import Bundle

Bundles = Mapping[Path, "Bundle | str"]
"""Each folder's bundle, or why it could not be loaded."""


class Batch(Protocol):
    """The models that share one bundle."""

    rows: list[Any]
    """Waiting to be run."""

    def add(self, model: Any, points: Mapping[str, Point], timeline: Timeline) -> None: ...

    def run(self) -> int:
        """Returns how many estimates it made."""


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
        shadows: Sequence[Model] = (),
    ) -> None:
        self.waiting: list[Batch] = []
        """A batch puts itself here with its first row."""
        self.made = 0
        own_points = {model.output.id: points[model.output.id] for model in models}
        self._health = ModelHealth(own_points, board, timeline, faults)
        self._add(models, self._health, bundles, points, board, timeline, outputs)
        self._add(shadows, Unheeded(), bundles, points, board, timeline, outputs)

    def _add(
        self,
        models: Sequence[Model],
        health: ModelHealth,
        bundles: Bundles,
        points: Mapping[str, Point],
        board: Board,
        timeline: Timeline,
        outputs: Outputs,
    ) -> None:
        batches: dict[Path, Batch] = {}
        for model in models:
            try:
                if isinstance(bundle := model.bundle_or_problem(bundles), str):
                    raise BundleError(bundle)
                if model.folder not in batches and isinstance(model, ForecastModel):
                    from pitwatch.engine.forecasts import ForecastBatch  # it needs numpy

                    batches[model.folder] = ForecastBatch(
                        bundle, self.waiting, outputs, health, board
                    )
                elif model.folder not in batches:
                    batches[model.folder] = _RowBatch(bundle, self.waiting, outputs, health)
                batches[model.folder].add(model, points, timeline)
            except BundleError as error:
                health.fail(points[model.output.id], Words.verbatim(str(error)))

    def states(self) -> dict[str, str]:
        return self._health.states()

    def run(self) -> None:
        while self.waiting:  # one model's estimate may be another's input
            self.made += self.waiting.pop(0).run()


class _RowBatch:
    """Models of their inputs' present values."""

    def __init__(
        self, bundle: "Bundle", waiting: list[Batch], outputs: Outputs, health: ModelHealth
    ) -> None:
        self.rows: list[tuple[Point, int, list[float], int]] = []
        self._bundle, self._waiting, self._outputs, self._health = bundle, waiting, outputs, health
        self._gatherers: dict[Point, Gatherer] = {}
        self._parts: dict[Point, dict[str, Point]] = {}

    def add(self, model: Model, points: Mapping[str, Point], timeline: Timeline) -> None:
        point = points[model.output.id]
        self._gatherers[point] = Gatherer(
            model.inputs, points, timeline, partial(self._queue, point), milliseconds(model.every_s)
        )
        if model.parts:
            self._parts[point] = {name: points[part.id] for name, part in model.parts.items()}

    def run(self) -> int:
        rows, self.rows = self.rows, []
        whole = [row[2] for row in rows if row[2]]
        try:
            found = self._bundle.predict(whole)
        except Exception as error:  # whatever a model does, measured alarms go on
            for point, ts, _, _ in rows:
                self._fail(point, ts, crash(error))
            return 0
        answers = enumerate(zip(*(column.tolist() for column in found[:4]), strict=True))
        report, parts, health = self._outputs.report, self._parts, self._health
        is_untroubled = health.is_untroubled
        for point, ts, values, quality in rows:
            if not values:
                self._fail(point, ts, no_reading_of(self._gatherers[point].missing()))
                is_untroubled = False
                continue
            row, (value, low, high, in_range) = next(answers)
            if not in_range:
                quality |= EXTRAPOLATED
            report(point, ts, value, quality, None, low, high)
            if parts and point in parts:
                for name, part in parts[point].items():
                    report(part, ts, float(found.parts[name][row]), quality)
            if (quality or not is_untroubled) and not quality & LATE:
                health.review(point, self._bundle.manifest.inputs, values)
                is_untroubled = False
        return len(whole)

    def _queue(self, point: Point, ts: int, values: list[float], quality: int) -> None:
        if not self.rows:
            self._waiting.append(self)
        self.rows.append((point, ts, values, quality))

    def _fail(self, point: Point, ts: int, reason: Words) -> None:
        for each in (point, *self._parts.get(point, {}).values()):
            self._outputs.report(each, ts, None, UNAVAILABLE)
        self._health.fail(point, reason)
