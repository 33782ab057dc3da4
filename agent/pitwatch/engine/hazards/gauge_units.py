"""Warn of a face whose pressures are tenfold wrong, since it would then raise no other alarm."""

from collections.abc import Mapping, Sequence

from pitwatch.engine.hazards.desk import Desk
from pitwatch.engine.hazards.gauges import Gauge
from pitwatch.inputs.readings import GOOD, NO_VALUE, OUT_OF_RANGE, OVER_RANGE, UNCERTAIN
from pitwatch.mining.pressure_scale import (
    IMPOSSIBLE_MPA,
    MISREAD_SHARE,
    SLACK_MPA,
    PressureScale,
)
from pitwatch.words import Words

_LEAST_IN_A_LINE = 10  # fewer may all be leaking, or being advanced
_NO_NUMBER = NO_VALUE & ~OUT_OF_RANGE | OVER_RANGE
_PLAUSIBLE = Words("its pressures are plausible again", "压力读数已恢复合理")


def review_unit(
    desk: Desk, gauges: Sequence[Gauge], lines: Mapping[str, Sequence[Gauge]], ts: int
) -> bool:
    """True if the pressures look misread. A line may have gauges of another make than the rest."""
    groups = [gauges, *(line for line in lines.values() if len(line) >= _LEAST_IN_A_LINE)]
    found = [shares for group in groups if (shares := _shares(group))]
    if not found:
        desk.report_change("misread", ts, None, GOOD)
        return False
    too_low, too_high = max(low for low, _ in found), max(high for _, high in found)
    share = max(too_low, too_high)
    is_unproven = desk.is_alarming("misread") and len(found) < len(groups)
    note = _describe(too_low > too_high) if share >= MISREAD_SHARE else _PLAUSIBLE
    percent = 25 * int(4 * share)  # in quarters, so that an advance is no news
    desk.report_change("misread", ts, percent, UNCERTAIN if is_unproven else GOOD, note)
    return share >= MISREAD_SHARE


def _shares(gauges: Sequence[Gauge]) -> tuple[float, float] | None:
    sent = (gauge.sent_mpa for gauge in gauges if not gauge.point.quality & _NO_NUMBER)
    return PressureScale(sent).shares()


def _describe(is_too_low: bool) -> Words:
    if is_too_low:
        return Words(
            f"most legs read under {SLACK_MPA} MPa: they are not set, or MPa are taken for bar",
            f"多数立柱压力低于 {SLACK_MPA} MPa：支架未升紧，或把 MPa 当成了 bar",
        )
    return Words(
        f"most legs read over {IMPOSSIBLE_MPA} MPa, as bar do when taken for MPa",
        f"多数立柱压力高于 {IMPOSSIBLE_MPA} MPa，可能把 bar 当成了 MPa",
    )
