"""A checked site file, with every limit and input already in its signal's unit."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields
from enum import IntEnum
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple
from zoneinfo import ZoneInfo

from pitwatch.site.console import ConsoleEntry
from pitwatch.site.delivery import DeliveryEntry
from pitwatch.site.entries import Place
from pitwatch.site.hazards.parts import Airway, Barometer, Emission, Face, Goaf, Shaft, Station
from pitwatch.site.history import HistoryEntry
from pitwatch.site.ledger import Ledger
from pitwatch.site.quantities import QUANTITIES, Quantity
from pitwatch.site.reports import ReportsEntry
from pitwatch.site.slots import Slot
from pitwatch.site.sources import SourceEntry
from pitwatch.units import Conversion
from pitwatch.words import Language, Words

if TYPE_CHECKING:  # numpy and onnxruntime are loaded only by a site that has models
    from pitwatch.models.bundle import Bundle

Basis = Literal["measured", "derived", "estimated", "forecast"]
Direction = Literal["high", "low", "rise", "fall"]


class Level(IntEnum):
    NONE = 0
    WARNING = 1
    ALARM = 2
    CRITICAL = 3

    @property
    def word(self) -> str:
        return _LEVEL_WORDS[self]


_LEVEL_WORDS = tuple(level.name.lower() for level in Level)


@dataclass(slots=True, kw_only=True)
class Limit:
    direction: Direction
    level: Level
    value: float
    inclusive: bool = True
    clear: float | None = None
    """Without one, the level clears as soon as the limit is no longer reached."""
    within_s: float = 0
    on_delay_s: float = 0
    off_delay_s: float = 0
    latch: bool = False
    action: Words | None = None
    clause: str | None = None
    """The law that sets this limit, or the one that it tightens."""
    tightened: bool = False
    is_default: bool = False
    """Neither the law nor the site file sets it."""

    @property
    def sign(self) -> int:
        """Multiply by this, and greater is worse."""
        return -1 if self.direction == "low" else 1

    def condition(self, unit: str) -> Words:
        """Such as "at or above 1 %"."""
        amount = f"{self.value:g} {unit}".rstrip()
        if self.within_s:
            verb = "上升" if self.direction == "rise" else "下降"
            return Words(
                f"a {self.direction} of {amount} within {self.within_s:g} s",
                f"{self.within_s:g} 秒内{verb} {amount}",
            )
        en, zh = ("above", "超过") if self.direction == "high" else ("below", "低于")
        if self.inclusive:
            return Words(f"at or {en} {amount}", f"达到或{zh} {amount}")
        return Words(f"{en} {amount}", f"{zh} {amount}")


@dataclass(slots=True, kw_only=True)
class Signal:
    id: str
    unit: str
    basis: Basis = "derived"
    name: str | None = None
    quantity: Quantity = QUANTITIES["other"]
    limits: Sequence[Limit] = ()
    simulated: bool = False

    @property
    def title(self) -> str:
        return f"{self.id} ({self.name})" if self.name else self.id

    @property
    def is_statutory_gas(self) -> bool:
        return self.quantity.is_gas and any(limit.clause for limit in self.limits)


@dataclass(slots=True, kw_only=True)
class Sensor(Signal):
    tag: str | None
    source: str | None
    location: str | None
    stale_after_s: float
    lowest: float
    highest: float
    sentinels: Sequence[float]


class SensorKind(NamedTuple):
    """What sensors that are alike share."""

    quantity: Quantity
    unit: str
    lowest: float
    highest: float
    location: str | None
    ambient: float
    """The normal background, for limits that a regulation sets above it."""
    limits: tuple[Limit, ...]


@dataclass(frozen=True, slots=True)
class Input:
    """A signal, and how to express it in the unit that a formula or a model takes."""

    signal: str
    conversion: Conversion


@dataclass(frozen=True, slots=True)
class Formula:
    """A signal that follows from the present values of others. None: it cannot be computed."""

    output: Signal
    inputs: Sequence[Input | float]
    compute: Callable[[Sequence[float]], float | None]


@dataclass(frozen=True, slots=True)
class Model:
    output: Signal
    inputs: Sequence[Input | float]
    folder: Path
    every_s: float
    problem: str | None = None
    """Why it cannot run. The agent starts all the same, since measured alarms must go on."""
    parts: Mapping[str, Signal] = field(default_factory=dict)
    """The signals that take the bundle's further outputs, by their names in its manifest."""
    place: Place | None = None
    """Where the site file asks for it, unless that is a [[model]] of its own."""

    def bundle_or_problem(self, bundles: Mapping[Path, "Bundle | str"]) -> "Bundle | str":
        """A model that the site file already rules out has no entry in `bundles`."""
        return self.problem or bundles[self.folder]


@dataclass(frozen=True, slots=True, kw_only=True)
class Broker:
    section: str
    host: str
    port: int
    tls: bool
    mqtt5: bool
    client_id: str
    keepalive_s: int
    username: str | None
    password_env: str | None
    password_file: Path | None
    ca_file: Path | None
    cert_file: Path | None
    key_file: Path | None

    @property
    def address(self) -> str:
        return f"{self.host}:{self.port}"


@dataclass(kw_only=True)
class Site:
    path: Path
    id: str
    zone: ZoneInfo
    regulation: str
    language: Language
    data_dir: Path
    history: HistoryEntry
    reports: ReportsEntry
    console: ConsoleEntry
    delivery: DeliveryEntry
    simulated: bool = False
    text: str = ""
    """The file as it was read. A change of models must not bring in an unfinished edit of it."""
    ledger: Ledger | str = field(default_factory=Ledger)
    """The installed bundles, or why they are not known."""
    slots: dict[str, Slot] = field(default_factory=dict)
    shadows: list[Model] = field(default_factory=list)
    brokers: list[Broker] = field(default_factory=list)
    """The sensors' broker, then the control room's if there is one."""
    sources: list[SourceEntry] = field(default_factory=list)
    signals: dict[str, Signal] = field(default_factory=dict)
    inputs: set[str] = field(default_factory=set)
    """The signals that a formula, a model or one of the mine's parts reads."""
    formulas: list[Formula] = field(default_factory=list)
    models: list[Model] = field(default_factory=list)
    constants: dict[str, float] = field(default_factory=dict)
    """The values of signals that follow from the site file alone."""
    goafs: list[Goaf] = field(default_factory=list)
    stations: list[Station] = field(default_factory=list)
    faces: list[Face] = field(default_factory=list)
    emissions: list[Emission] = field(default_factory=list)
    shafts: list[Shaft] = field(default_factory=list)
    barometers: list[Barometer] = field(default_factory=list)
    airways: list[Airway] = field(default_factory=list)

    @property
    def sensors(self) -> list[Sensor]:
        return [signal for signal in self.signals.values() if isinstance(signal, Sensor)]

    def of_sensors(self, sensors: Iterable[Sensor]) -> "Site":
        """These with their own limits, and nothing that is derived from them."""
        settings = {
            f.name: getattr(self, f.name) for f in fields(self) if f.default_factory is MISSING
        }
        return Site(**settings, signals={sensor.id: sensor for sensor in sensors})

    @property
    def bundle_folders(self) -> set[Path]:
        return {model.folder for model in (*self.models, *self.shadows) if not model.problem}
