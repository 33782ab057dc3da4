"""What a model bundle says about itself. Light enough to import while checking a site file."""

from pathlib import Path
from typing import Literal, Self
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from pitwatch.errors import UserError, suggest

MANIFEST_FILE = "manifest.json"
MODEL_FILE = "model.onnx"
REPORT_FILE = "report.html"
INPUT_TENSOR = "rows"
OUTPUT_TENSOR = "prediction"
SHIPPED_PREFIX = "shipped:"
LARGEST_MANIFEST_BYTES = 2**20
LARGEST_MODEL_BYTES = 64 * 2**20

Provenance = Literal["measured", "simulated"]


class BundleError(UserError):
    """A bundle is missing, damaged, or does not do what its manifest says."""


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class Target(_Record):
    name: str = Field(min_length=1)
    unit: str = ""


class Input(Target):
    """`low` and `high` are the range that the model was trained on."""

    low: float
    high: float

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.low > self.high:
            raise ValueError("low is above high")
        return self


class Interval(_Record):
    """The half width at each of the predictions `at`: linear between them, level beyond."""

    coverage: float = Field(gt=0, lt=1)
    residuals: int = Field(gt=0)
    at: tuple[float, ...] = Field(min_length=1)
    half_width: tuple[float, ...]

    @model_validator(mode="after")
    def _check_points(self) -> Self:
        if len(self.at) != len(self.half_width) or min(self.half_width) < 0:
            raise ValueError("each point needs one half width, of zero or more")
        if list(self.at) != sorted(self.at):
            raise ValueError("the points must ascend")
        return self


class ReplayPair(_Record):
    """`outputs` is the prediction, then each part."""

    inputs: tuple[float, ...]
    outputs: tuple[float, ...]


class Replay(_Record):
    tolerance: float = Field(ge=0)
    pairs: tuple[ReplayPair, ...] = Field(min_length=1, max_length=100)


class ForecastSignal(Input):
    tag: str | None = None
    """Its name in the logs' headers, if that is another."""
    gap_ms: int = Field(gt=0)
    """A longer silence is a gap, after which its past counts for nothing."""


class ForecastWarning(_Record):
    limit: float
    chance: float = Field(gt=0, lt=1)
    """Of reaching the limit, at which to warn."""


class Forecast(_Record):
    """How to turn a log into a forecast's inputs, and its outputs into an interval and a chance."""

    horizon_ms: int = Field(gt=0)
    step_ms: int = Field(ge=4)
    zone: ZoneInfo
    """Of a log's times that carry none."""
    signals: tuple[ForecastSignal, ...] = Field(min_length=1)
    """The target comes first."""
    resolution: float = Field(ge=0)
    misses: tuple[float, ...] = Field(min_length=2)
    """Held-out misses in units of the model's spread, ascending."""
    shares: tuple[float, ...]
    """The share of all misses that lay below each of those."""
    plain_misses: tuple[float, float]
    """The 90 % interval round the present value, for rows that the model cannot score."""
    warning: ForecastWarning | None
    recommended: bool

    @model_validator(mode="after")
    def _check_misses(self) -> Self:
        ascend = all(list(each) == sorted(each) for each in (self.misses, self.shares))
        if len(self.misses) != len(self.shares) or not ascend:
            raise ValueError("each miss needs one share, and both must ascend")
        return self


class Manifest(_Record):
    format_version: Literal[1]
    task: str
    recipe: str
    sha256: str = Field(pattern="^[0-9a-f]{64}$")
    provenance: Provenance
    inputs: tuple[Input, ...] = Field(min_length=1)
    target: Target
    parts: tuple[str, ...] = ()
    """Further outputs, in the target's unit: shares of the prediction, or a forecast's spread."""
    metrics: dict[str, float | None]
    interval: Interval | None
    """None where too few rows were held out to give one."""
    replay: Replay
    forecast: Forecast | None = None
    training: dict[str, str | int | float | bool | None] = {}
    """How the model was made, for people to read."""

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        if len({column.name for column in self.inputs}) != len(self.inputs):
            raise ValueError("two inputs have the same name")
        for pair in self.replay.pairs:
            if (len(pair.inputs), len(pair.outputs)) != (len(self.inputs), 1 + len(self.parts)):
                raise ValueError("a replay pair does not match the inputs and outputs")
        return self


def read_manifest(folder: Path) -> Manifest:
    text = read_bundle_file(folder, MANIFEST_FILE, LARGEST_MANIFEST_BYTES)
    try:
        return Manifest.model_validate_json(text)
    except ValidationError as invalid:
        first = invalid.errors()[0]
        place = ".".join(map(str, first["loc"]))
        remedy = (
            "Update pitwatch, or train the model again with this version"
            if place == "format_version"
            else "Copy the bundle again, or train it again"
        )
        raise BundleError(
            f"{folder / MANIFEST_FILE}: {place + ': ' if place else ''}{first['msg']}. {remedy}."
        ) from None


def read_bundle_file(folder: Path, name: str, largest_bytes: int) -> bytes:
    path = folder / name
    try:
        if not path.is_file():
            raise BundleError(
                f"{folder}: there is no {name} here. Name a folder that `pitwatch train` wrote, "
                f"or a shipped model such as {SHIPPED_PREFIX}goaf-temperature."
            )
        if path.stat().st_size > largest_bytes:
            raise BundleError(
                f"{path}: larger than the limit of {largest_bytes // 2**20} MiB. "
                "Train a smaller model."
            )
        return path.read_bytes()
    except OSError as error:
        raise BundleError(f"{path}: cannot be read: {error.strerror}") from None


def shipped_folder() -> Path:
    """Inside the package in a wheel, and at the top of a checkout."""
    package = Path(__file__).resolve().parents[1]
    in_wheel = package / "exported_models"
    return in_wheel if in_wheel.is_dir() else package.parents[1] / "exported_models"


def bundle_folder(reference: str, relative_to: Path) -> Path:
    """The folder that a path, or a name such as "shipped:goaf-temperature", stands for."""
    if not reference.startswith(SHIPPED_PREFIX):
        return relative_to / reference
    name = reference.removeprefix(SHIPPED_PREFIX)
    shipped = sorted(path.parent.name for path in shipped_folder().glob(f"*/{MANIFEST_FILE}"))
    if name not in shipped:
        raise BundleError(f'There is no shipped model "{name}": {suggest(name, shipped)}')
    return shipped_folder() / name
