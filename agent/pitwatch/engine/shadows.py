"""A model in shadow makes estimates and has no limits. Even its failures raise nothing."""

from collections.abc import Sequence

from pitwatch.engine.model_health import ModelHealth
from pitwatch.engine.point import Point
from pitwatch.models.manifest import Input
from pitwatch.words import Words


class Unheeded(ModelHealth):
    def __init__(self) -> None:
        pass

    @property
    def is_untroubled(self) -> bool:
        return True

    def fail(self, point: Point, reason: Words) -> None:
        pass

    def review(
        self,
        point: Point,
        inputs: Sequence[Input],
        values: Sequence[float],
        is_marginal: bool = False,
    ) -> None:
        pass
