"""The parts of a mine as the site file describes them, and the signals that each part gives.

A part's signals are named `<its id>.<name>`. One that the part lacks the inputs for is absent from
`Site.signals`. A value that cannot be computed is NaN, of quality "unavailable"; one that may
raise an alarm but not clear it is "uncertain". Flags, counts and per-cycle values are journalled
when they change, so the last one stored stands however old it is.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntFlag
from typing import TYPE_CHECKING

from pitwatch.words import Words

if TYPE_CHECKING:
    from pitwatch.mining.leg_cycles import LegRules
    from pitwatch.site.description import Input, Level, Limit

# A coded signal's value is a position in one of these.
ZONES = ("cooling", "oxidation", "suffocation")
EXPLOSIBILITY = ("inert", "lean", "explosive-if-air-added", "explosive")
NITROGEN = ("normal", "rich", "diluted")
WEIGHTING = ("none", "weighting", "severe")


class LegFlag(IntFlag):
    """The bits of `<gauge>.condition`."""

    LEAKING = 1
    LOW_SET = 2
    STUCK = 4
    FLICKERING = 8
    YIELDING = 16
    OVERLOADED = 32


@dataclass(frozen=True, slots=True)
class Condition:
    """`of` is a gas, an index, "temperature" or "explosibility"; `limit` is in that one's unit."""

    of: str
    limit: Limit


@dataclass(frozen=True, slots=True, kw_only=True)
class Stage:
    """A stage is reached when one of `any_of` holds, or every one of `all_of`."""

    name: Words
    level: Level
    action: Words | None
    any_of: Sequence[Condition]
    all_of: Sequence[Condition]
    latch: bool = False


@dataclass(kw_only=True)
class Station:
    """A beam tube's sampling point. Its sensors are `<id>.<gas>` and `<id>.thermocouple`.

    With each sample, in the sample's time:

    - `graham`, `young`, `jones_trickett`, `co_co2`, `c2h4_c2h6`: ratios
    - `o2_deficiency` (%), `co_make` (L/min), `co_air_free` (ppm), `ch4_air_free` (%)
    - `explosibility`: a position in EXPLOSIBILITY. `fuel` (%) and the O2 sensor place the sample
      on Coward's diagram; `lower_limit`, `upper_limit`, `nose_fuel` and `nose_o2` (%) are its
      mixture's triangle
    - `distance` (m behind the face): a sensor, or else derived from the face's advance
    - `temperature` (°C): the model's estimate
    - `disagreement` (°C): the estimate, less the thermocouple when the sample was drawn

    When they change:

    - `stage`: 0 is normal, and n is `stages[n - 1]`. Its alarm is `<id>.stage.high`
    - `zone`: a position in ZONES
    - `nitrogen`: a position in NITROGEN
    - `tube_leak` (%): the share of air that a suspected leak adds, or 0
    - `unusable`: how many samples in a row were impossible, or had their gases stamped apart
    - `stand_in`: 1 while the estimate takes the place of a dead thermocouple
    """

    id: str
    name: str | None
    goaf: str | None
    side: str | None = None
    """Either "intake" or "return": each side of the goaf has its own oxygen profile."""
    gases: Mapping[str, Input]
    """By formula ("o2", "co"…), each converted to %."""
    occasional_gases: Sequence[str] = ()
    """Those of `gases` that only some samples have, as from a chromatograph."""
    thermocouple: Input | None
    sample_every_s: float
    tube_lag_s: float
    sample_window_s: float
    """Gases stamped within this of each other are one sample."""
    argon_free: bool
    distance: Input | float | None
    """A sensor, or the distance at which it stood when the face's advance read zero."""
    airflow: Input | None
    stages: Sequence[Stage]
    estimate: Input | None = None


@dataclass(kw_only=True)
class Goaf:
    """The stations behind one face. Its signals:

    - `oxidation_from`, `oxidation_to` (m behind the face): the edges of the oxidation zone
    - `least_advance` (m/d): the least safe advance rate
    - `advance_rate` (m/d), and `advance_margin` (m/d): that rate less the least safe one
    """

    id: str
    name: str | None
    advance: Input | None
    cooling_above_pct: float
    suffocation_below_pct: float
    incubation_days: float | None
    advance_over_s: float
    stations: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Support:
    """`<id>.resistance` (kN) is journalled whenever a leg moves by half a megapascal.

    Each gauge is a sensor, and gives, stamped with the end of each cycle, `<gauge>.setting`,
    `<gauge>.end` and `<gauge>.mean` (MPa; the mean is time-weighted) and `<gauge>.yields`.
    `<gauge>.condition` is a sum of LegFlag bits. A lone gauge has its support's id.
    """

    number: int
    id: str
    gauges: Sequence[Input]


@dataclass(kw_only=True)
class Face:
    """A line of hydraulic supports, from the lower end of the face to the upper. Its signals:

    - `weighting`: a position in WEIGHTING. Its alarm, `<id>.weighting.high`, names the supports,
      and `weighting_from` and `weighting_to` are the numbers of the first and the last of them
    - `interval` (m): from the start of the weighting before to that of the latest
    - `mean_interval` (m): of recent weightings, or as planned until one has been measured
    - `dynamic_coefficient`: of the weighting under way, or of the last
    - `<line>.load` (kN a support), `<line>.threshold` (kN), `<line>.weighting` (0 or 1),
      `<line>.dynamic_coefficient` and `<line>.interval` (m), for each of `lines`
    - `peak_resistance` (kN) of any support, and that as `of_rating` and `of_predicted` (%)
    - `predicted` (kN): the model's estimate of the greatest resistance
    - `misread` (%, in quarters): the gauges, of the face or of a line, that read tenfold wrong
    - `leaking`, `low_set`, `stuck`, `flickering`, `yielding`, `overloaded`: how many gauges have
      that LegFlag. An overloaded leg carries more than its relief valve should allow
    """

    id: str
    name: str | None
    supports: Sequence[Support]
    lines: Mapping[str, Sequence[str]]
    """The ids of the supports on the "lower", "middle" and "upper" lines."""
    kn_per_mpa: float
    """A support's resistance for each MPa of its mean leg pressure."""
    rated_kn: float
    low_set_mpa: float
    web_m: float
    planned_interval_m: float | None
    leg_rules: LegRules


@dataclass(frozen=True, kw_only=True)
class Emission:
    """The methane that a district gives off. Its signals, in m3/min unless stated:

    - `airflow`, `emission` (absolute, with drainage), `air_required`
    - `air_supplied` (% of what is required), `co_make` (L/min)
    - `baseline`, the sum of `baseline.mined_seam` and `baseline.adjacent`, by AQ 1018
    - `predicted`: the model's estimate, and `predicted.<part>` for each source that it has
    - `of_predicted`, `of_baseline` (%): the emission against each
    """

    id: str
    name: str | None


@dataclass(frozen=True, kw_only=True)
class Shaft:
    """An intake shaft. Its signals, in °C:

    - `baseline` (autocompression), `predicted` (the model) and `foot` (measured): air at the foot
    - `wet_bulb` at the foot, and `coldest`: the air at the collar, before it has warmed
    """

    id: str
    name: str | None
    depth_m: float


@dataclass(frozen=True, kw_only=True)
class Barometer:
    """`fall` (hPa/h; negative while it rises), and `outflow` (m3/min) of goaf gas."""

    id: str
    name: str | None
    pressure: Input
    fall_hpa_h: float
    over_s: float
    void_m3: float | None


@dataclass(frozen=True, kw_only=True)
class Airway:
    """CO sensors in the order of the airflow. `consecutive` counts neighbours both in alert."""

    id: str
    name: str | None
    co_sensors: Sequence[str]
