"""Each model's live error and out-of-range share, and the notice that asks for retraining.

The window is cut into spells, and a model has drifted when most of them are bad. So one incident,
however large its error, does not ask for retraining.
"""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress

import msgspec

from pitwatch.alarms.board import Board
from pitwatch.alarms.events import Cause
from pitwatch.engine.estimates import Bundles
from pitwatch.engine.labels import FutureLabel, PresentLabel, Promise
from pitwatch.engine.point import Point
from pitwatch.inputs.readings import EXTRAPOLATED, LATE, RESTORED
from pitwatch.models.manifest import Manifest
from pitwatch.site.delivery import DeliveryEntry
from pitwatch.site.description import Level, Site
from pitwatch.site.slots import SHADOW_SUFFIX, UNSOUND, Label
from pitwatch.timeline import Timeline, milliseconds
from pitwatch.units import Conversion, UnitError, conversion
from pitwatch.words import Words

ALARM = "models.drift"
_FACT = "accuracy "
_SPELLS, _FEWEST_SPELLS = 12, 6
_FEWEST_A_SPELL, _LOOKS_A_SPELL = 3, 30
_RAISING_SHARE, _CLEARING_SHARE = 2 / 3, 1 / 4
_NAMES_SHOWN = 8
_NOT_COUNTED = UNSOUND | LATE | RESTORED
_ACTION = Words("Run pitwatch retrain", "运行 pitwatch retrain 重新训练")


class _Spell(msgspec.Struct, array_like=True, gc=False):
    inside: int = 0
    outside: int = 0
    pairs: int = 0
    missed: float = 0
    squares: float = 0


class _Record(msgspec.Struct):
    model: str
    """Its hash and label. Another model starts with a clean record."""
    spells: list[_Spell] = msgspec.field(default_factory=lambda: [_Spell()])
    """The last is under way."""
    began: int = 0
    is_wrong: bool = False
    is_outside: bool = False
    promise: Promise | None = None


class Figures(msgspec.Struct, omit_defaults=True):
    """Over the drift window. Errors are in the estimate's unit, and absent without a label."""

    estimates: int
    out_of_range_pct: float
    drifting: bool
    compared: int = 0
    rmse: float | None = None
    bias: float | None = None
    expected_rmse: float | None = None


class _Tracker:
    def __init__(
        self,
        record: _Record,
        expected_rmse: float | None,
        rules: DeliveryEntry,
        timeline: Timeline,
        on_spell: Callable[["_Tracker"], None],
        point: Point,
    ) -> None:
        self.record, self.point, self._expected_rmse = record, point, expected_rmse
        self.label: PresentLabel | FutureLabel | None = None
        self._rules, self._timeline, self._on_spell = rules, timeline, on_spell
        self._spell_ms = milliseconds(rules.drift_window_s / _SPELLS)
        self._spell = record.spells[-1]
        self._earlier = _sum(record.spells[:-1])
        self._ends = 0
        self._listen()

    def take_miss(self, miss: float) -> None:
        if abs(miss) < 1e100:
            self._spell.pairs += 1
            self._spell.missed += miss
            self._spell.squares += miss * miss

    @property
    def has_news(self) -> bool:
        return bool(self.label or self._spell.outside or self._earlier.outside)

    def figures(self) -> Figures:
        earlier, spell, record = self._earlier, self._spell, self.record
        outside, pairs = earlier.outside + spell.outside, earlier.pairs + spell.pairs
        estimates = outside + earlier.inside + spell.inside
        share = round(100 * outside / max(estimates, 1), 1)
        figures = Figures(estimates, share, record.is_wrong or record.is_outside, pairs)
        if pairs:
            figures.rmse = _rounded(math.sqrt((earlier.squares + spell.squares) / pairs))
            figures.bias = _rounded((earlier.missed + spell.missed) / pairs)
            figures.expected_rmse = self._expected_rmse and _rounded(self._expected_rmse)
        return figures

    def _listen(self) -> None:
        self.point.listeners += (self._take,)

    def _take(self, ts: int, value: float, quality: int) -> None:
        if not quality:
            self._spell.inside += 1
        elif quality & _NOT_COUNTED:
            return
        elif quality & EXTRAPOLATED:
            self._spell.outside += 1
        else:
            self._spell.inside += 1
        if self.label:
            self.label.take_estimate(ts, value)
        else:  # a sample tells the share as well, and the other estimates then cost nothing
            self.point.listeners = tuple(x for x in self.point.listeners if x != self._take)
            self._timeline.at(self._timeline.now + self._spell_ms // _LOOKS_A_SPELL, self._listen)
        if self._timeline.now >= self._ends:
            self._end_spell()

    def _end_spell(self) -> None:
        """A slow model's spell runs on until it has a few estimates."""
        record, spell, timeline = self.record, self._spell, self._timeline
        if not 0 < record.began <= timeline.wall:
            record.began = timeline.wall
        is_over = timeline.wall - record.began >= self._spell_ms
        if is_over and spell.inside + spell.outside >= _FEWEST_A_SPELL:
            self._judge(record.spells[-_SPELLS:])
            self._spell, record.began = _Spell(), timeline.wall
            self._earlier = _sum(record.spells[-_SPELLS:])
            record.spells = [*record.spells[-_SPELLS:], self._spell]
        self._ends = timeline.now + record.began + self._spell_ms - timeline.wall
        self._on_spell(self)

    def _judge(self, spells: list[_Spell]) -> None:
        record, rules = self.record, self._rules
        most = rules.drift_outside_pct / 100
        outside = [s.outside > most * (s.inside + s.outside) for s in spells]
        record.is_outside = _lasts(outside, record.is_outside)
        if self._expected_rmse:
            allowed = (rules.drift_ratio * self._expected_rmse) ** 2
            wrong = [s.squares > allowed * s.pairs for s in spells if s.pairs]
            record.is_wrong = _lasts(wrong, record.is_wrong)


class Accuracy:
    def __init__(
        self,
        site: Site,
        bundles: Bundles,
        points: Mapping[str, Point],
        board: Board,
        timeline: Timeline,
        facts: Mapping[str, bytes],
        save: Callable[[str, bytes], None],
    ) -> None:
        self._board, self._save = board, save
        self._trackers: dict[str, _Tracker] = {}
        self._drifting: set[str] = set()
        self._shadows = {model.output.id for model in site.shadows}
        for model in (*site.models, *site.shadows):
            id_, point = model.output.id, points[model.output.id]
            record = None
            with suppress(msgspec.DecodeError, UnicodeDecodeError):
                record = msgspec.json.decode(facts.get(_FACT + id_, b""), type=_Record)
            if not isinstance(bundle := model.bundle_or_problem(bundles), str):
                slot = site.slots[id_.removesuffix(SHADOW_SUFFIX) if id_ in self._shadows else id_]
                name = f"{bundle.manifest.sha256[:12]} {slot.label and slot.label.signal}"
                if not (record and record.spells and record.model == name):
                    record = _Record(name)
                expected = _expected_rmse(bundle.manifest, point.signal.unit)
                tracker = _Tracker(record, expected, site.delivery, timeline, self._review, point)
                if slot.label:
                    _attach(tracker, slot.label, points[slot.label.signal])
                self._trackers[id_] = tracker
            if record and (record.is_wrong or record.is_outside) and id_ not in self._shadows:
                self._drifting.add(id_)  # one that cannot be loaded has not been mended either
        if set(board.alarms[ALARM].members if ALARM in board.alarms else ()) != self._drifting:
            self._tell()
        board.claimed.add(ALARM)

    def figures(self) -> dict[str, Figures]:
        """A model with no label and no estimate out of range has nothing to show."""
        return {id_: each.figures() for id_, each in self._trackers.items() if each.has_news}

    def save(self) -> None:
        for tracker in self._trackers.values():
            self._keep(tracker)

    def _keep(self, tracker: _Tracker) -> None:
        if isinstance(tracker.label, FutureLabel):
            tracker.record.promise = tracker.label.promise
        self._save(_FACT + tracker.point.signal.id, msgspec.json.encode(tracker.record))

    def _review(self, tracker: _Tracker) -> None:
        self._keep(tracker)
        id_, record = tracker.point.signal.id, tracker.record
        drifts = record.is_wrong or record.is_outside
        if id_ not in self._shadows and drifts != (id_ in self._drifting):
            self._drifting ^= {id_}
            self._tell()

    def _tell(self) -> None:
        alarm = self._board.alarm(ALARM, "system")
        was_shown, alarm.members = alarm.members[:_NAMES_SHOWN], tuple(sorted(self._drifting))
        self._board.changed[ALARM] = alarm
        if not alarm.members:
            over = Words(
                "No model is drifting now: each has recovered, or been replaced",
                "现已没有漂移的模型：均已恢复或已更换",
            )
            self._board.set_level(alarm, Level.NONE, Cause(over))
            return
        shown = alarm.members[:_NAMES_SHOWN]
        en, zh = zip(*map(self._evidence, shown), strict=True)
        more = "; …" * (len(alarm.members) > _NAMES_SHOWN)
        message = Words(
            f"Retraining is due, as models no longer fit this mine: {'; '.join(en)}{more}",
            f"模型已不适合本矿，需要重新训练：{'；'.join(zh)}{more}",
        )
        cause = Cause(message, action=_ACTION)
        if not alarm.condition:
            self._board.set_level(alarm, Level.WARNING, cause)
        elif shown != was_shown:
            self._board.update(alarm, cause)

    def _evidence(self, id_: str) -> Words:
        if (tracker := self._trackers.get(id_)) is None:
            return Words.verbatim(id_)
        figures, unit = tracker.figures(), f" {tracker.point.signal.unit}".rstrip()
        if tracker.record.is_wrong and figures.rmse is not None:
            found, expected = f"{figures.rmse:.3g}{unit}", f"{figures.expected_rmse or 0:.3g}{unit}"
            return Words(
                f"{id_} is out by {found}, against {expected} when tested",
                f"{id_} 误差 {found}，测试时为 {expected}",
            )
        share = f"{figures.out_of_range_pct:.0f} %"
        return Words(
            f"{id_} is outside its trained range for {share} of its estimates",
            f"{id_} 有 {share} 的估计超出训练范围",
        )


def _attach(tracker: _Tracker, label: Label, point: Point) -> None:
    with suppress(UnitError):  # the site file's check reports it
        convert = conversion(point.signal.unit, tracker.point.signal.unit)
        if label.ahead_s:
            tracker.label = FutureLabel(label, point, convert, tracker.take_miss)
            tracker.label.promise = tracker.record.promise
        else:
            tracker.label = PresentLabel(label, point, convert, tracker.take_miss)


def _expected_rmse(manifest: Manifest, unit: str) -> float | None:
    """The worse of its held-out error and, for a retrained model, its error on the latest rows."""
    scores = (manifest.metrics.get(name) or 0 for name in ("rmse", "latest_rmse"))
    convert = Conversion()
    with suppress(UnitError):
        convert = conversion(manifest.target.unit, unit)
    return max(scores) * convert.scale or None


def _sum(spells: list[_Spell]) -> _Spell:
    return _Spell(*map(sum, zip(*map(msgspec.structs.astuple, spells), strict=True)))


def _lasts(are_bad: list[bool], stands: bool) -> bool:
    if len(are_bad) < _FEWEST_SPELLS:
        return stands
    share = sum(are_bad) / len(are_bad)
    return share > _CLEARING_SHARE if stands else share >= _RAISING_SHARE


def _rounded(value: float) -> float:
    return float(f"{value:.4g}")
