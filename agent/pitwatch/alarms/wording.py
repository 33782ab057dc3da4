"""The sentences of limit alarms."""

from pitwatch.inputs.readings import CALIBRATION, EXTRAPOLATED, LATE, OVER_RANGE, RETAINED
from pitwatch.site.description import Level, Limit, Signal
from pitwatch.site.forecasts import ForecastModel
from pitwatch.words import Words, spoken

_REMARKS = {
    CALIBRATION: Words("during calibration", "调校期间"),
    EXTRAPOLATED: Words("inputs outside the model's trained range", "输入超出模型训练范围"),
    LATE: Words("a late reading", "迟到的读数"),
    RETAINED: Words("a retained reading", "保留的读数"),
}
_VERBS = {"rise": Words("risen", "上升"), "fall": Words("fallen", "下降")}


def limit_message(
    signal: Signal,
    limit: Limit,
    reached: bool,
    value: float,
    change: float,
    quality: int,
    note: Words | None,
) -> Words:
    """A `note` from whatever computed the value takes the place of the usual sentence."""
    en, zh = note or _sentence(signal, limit, reached, value, change, quality)
    if reached and limit.level is Level.CRITICAL and signal.quantity.is_gas and not limit.within_s:
        en, zh = f"{en}, cut-off level reached", f"{zh}，已达断电值"
    if quality:
        for bit, remark in _REMARKS.items():
            if quality & bit:
                en, zh = f"{en} ({remark.en})", f"{zh}（{remark.zh}）"
    if signal.simulated:
        en, zh = f"{en} (model trained on simulated data)", f"{zh}（模型由模拟数据训练）"
    title = signal.title
    return Words(f"{title}: {en}", f"{title}：{zh}")


def forecast_note(model: ForecastModel, is_likely: bool, present: float, chance: float) -> Words:
    """Such as "T1 likely to reach 1.0 % within 3 min (chance 40 %)"."""
    target, unit, limit = model.inputs[0].signal, model.output.unit, model.output.limits[0].value
    number = f"{limit:.1f}" if unit == "%" and limit == round(limit) else f"{limit:g}"
    amount, within = f"{number} {unit}".rstrip(), spoken(model.spec.horizon_ms)
    if not is_likely:
        en, zh = "no longer likely to reach", "已不大可能达到"
    elif present >= limit:
        en, zh = "likely to be at or above", "可能仍达到"
    else:
        en, zh = "likely to reach", "可能达到"
    percent = f"{min(100 * chance, 99):.0f} %"
    en = f"{target} {en} {amount} within {within.en} (chance {percent})"
    zh = f"{target} 在 {within.zh}内{zh} {amount}（概率 {percent}）"
    if not model.spec.recommended:
        en, zh = f"{en} (not shown to beat a plain threshold)", f"{zh}（未证实优于普通阈值）"
    return Words(en, zh)


def _sentence(
    signal: Signal, limit: Limit, reached: bool, value: float, change: float, quality: int
) -> tuple[str, str]:
    en, zh = signal.quantity.label
    if signal.basis == "estimated":
        en, zh = f"estimated {en}", f"{zh}估计值"
    amount = f"{value:.5g} {signal.unit}".rstrip()
    if limit.within_s:
        verb, moved = _VERBS[limit.direction], f"{change:.4g} {signal.unit}".rstrip()
        return (
            f"{en} has {verb.en} {moved} within {limit.within_s:g} s, to {amount}",
            f"{zh} {limit.within_s:g} 秒内{verb.zh} {moved}，现为 {amount}",
        )
    if quality & OVER_RANGE:
        return f"{en} is above the instrument's range", f"{zh}超量程"
    if reached:
        condition = limit.condition(signal.unit)
        return f"{en} {amount} is {condition.en}", f"{zh} {amount}，{condition.zh}"
    return f"{en} is back to {amount}", f"{zh}恢复至 {amount}"
