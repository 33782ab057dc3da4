"""Put every change of a limit or a model on the record, whether by a reload or a restart."""

import msgspec

from pitwatch.alarms.board import Board
from pitwatch.engine.estimates import Bundles
from pitwatch.site.description import Limit, Signal, Site
from pitwatch.site.forecasts import ForecastModel
from pitwatch.site.hazards.parts import Stage
from pitwatch.words import Words

FACT = "settings"
_IDS_AN_EVENT = 50
_Settings = dict[str, str]


def record_changes(site: Site, bundles: Bundles, before: bytes | None, board: Board) -> bytes:
    """Announce what differs from `before`, and return what to compare with next time."""
    now = {id_: _describe(signal) for id_, signal in site.signals.items()}
    for model in site.models:
        if not isinstance(bundle := model.bundle_or_problem(bundles), str):
            now[model.output.id] += f"; model {bundle.manifest.sha256[:12]}"
        if isinstance(model, ForecastModel) and model.output.limits:
            now[model.output.id] += f"; warn_at_chance {model.warn_at_chance:.4g}"
    # These signals are codes, whose limits stay the same when the thresholds behind them move.
    for station in site.stations:
        for number, stage in enumerate(station.stages, 1):
            now[f"{station.id}.stage"] += f"; {number}: {_describe_stage(stage)}"
    for face in site.faces:
        now[f"{face.id}.weighting"] += f"; rated_kn {face.rated_kn:g}, {face.kn_per_mpa:.4g} kN/MPa"
        now[f"{face.id}.overloaded"] += f"; yield_mpa {face.leg_rules.yield_mpa:.4g}"
    encoded = msgspec.json.encode(now)
    if before is None or before == encoded:
        return encoded
    old = msgspec.json.decode(before, type=_Settings)
    alike: dict[tuple[str | None, str | None], list[str]] = {}
    for id_ in old | now:
        if old.get(id_) != now.get(id_):
            alike.setdefault((old.get(id_), now.get(id_)), []).append(id_)
    for (was, is_now), ids in alike.items():
        if was is None:
            message = Words(f"added ({is_now})", f"新增（{is_now}）")
        elif is_now is None:
            message = Words(f"removed (was {was})", f"已移除（原为 {was}）")
        else:
            message = Words(f"was {was}; is now {is_now}", f"原为 {was}；现为 {is_now}")
        for first in range(0, len(ids), _IDS_AN_EVENT):
            some = ids[first : first + _IDS_AN_EVENT]
            signal = some[0] if len(some) == 1 else None
            board.announce("settings_changed", message.about(", ".join(some)), signal=signal)
    return encoded


def _describe(signal: Signal) -> str:
    """In signs and the site file's own keys, which read the same in either language."""
    limits = (f"{limit.level.word} {_describe_limit(limit)}" for limit in signal.limits)
    return ", ".join([f"unit {signal.unit or '1'}", *limits])


def _describe_stage(stage: Stage) -> str:
    return " ".join(
        f"{key} [{', '.join(f'{each.of} {_describe_limit(each.limit)}' for each in conditions)}]"
        for key, conditions in (("any", stage.any_of), ("all", stage.all_of))
        if conditions
    )


def _describe_limit(limit: Limit) -> str:
    signs = ("<", "≤") if limit.direction == "low" else (">", "≥")
    trend = f"{limit.direction} " if limit.within_s else ""
    text = f"{trend}{signs[limit.inclusive]} {limit.value:.10g}"
    if limit.clear is not None:
        text += f" clear {limit.clear:.10g}"
    for key in ("within_s", "on_delay_s", "off_delay_s"):
        if seconds := getattr(limit, key):
            text += f" {key} {seconds:g}"
    return f"{text} latch" if limit.latch else text
