"""The sentences of limit alarms."""

from pitwatch.inputs.readings import CALIBRATION, EXTRAPOLATED, LATE, OVER_RANGE, RETAINED
from pitwatch.site.description import Level, Limit, Signal

_REMARKS = {
    CALIBRATION: "during calibration",
    EXTRAPOLATED: "inputs outside the model's trained range",
    LATE: "a late reading",
    RETAINED: "a retained reading",
}


def limit_message(
    signal: Signal,
    limit: Limit,
    reached: bool,
    value: float,
    change: float,
    quality: int,
    note: str,
) -> str:
    what = signal.quantity.label
    if signal.basis == "estimated":
        what = f"estimated {what}"
    amount = f"{value:.5g} {signal.unit}".rstrip()
    if limit.within_s:
        verb = "risen" if limit.direction == "rise" else "fallen"
        moved = f"{change:.4g} {signal.unit}".rstrip()
        body = f"{what} has {verb} {moved} within {limit.within_s:g} s, to {amount}"
    elif quality & OVER_RANGE:
        body = f"{what} is above the instrument's range"
    elif reached:
        body = f"{what} {amount} is {limit.condition(signal.unit)}"
    else:
        body = f"{what} is back to {amount}"
    if note:
        body = f"{body}: {note}" if limit.within_s or signal.unit else note
    if reached and limit.level is Level.CRITICAL and signal.quantity.is_gas and not limit.within_s:
        body += ", cut-off level reached"
    if quality:
        body += "".join(f" ({remark})" for bit, remark in _REMARKS.items() if quality & bit)
    if signal.simulated:
        body += " (model trained on simulated data)"
    return f"{signal.title}: {body}"
