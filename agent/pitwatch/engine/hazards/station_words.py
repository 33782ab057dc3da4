"""What a station's alarms say."""

import math
from collections.abc import Sequence

from pitwatch.engine.hazards.desk import Desk
from pitwatch.engine.hazards.samples import Sample
from pitwatch.engine.hazards.triggers import Verdict
from pitwatch.mining.explosibility import Coward, Zone
from pitwatch.site.hazards.parts import Condition, Station
from pitwatch.words import Words, spoken

_EXPLOSIBILITY = {
    Zone.EXPLOSIVE: Words("the sample is explosive", "气样具有爆炸性"),
    Zone.EXPLOSIVE_IF_AIR_ADDED: Words(
        "the sample would be explosive if air were added", "气样掺入空气后具有爆炸性"
    ),
    Zone.LEAN: Words("the sample is too lean to explode", "可燃气体不足，气样无爆炸性"),
    Zone.INERT: Words("the sample is inert", "气样已惰化"),
}
USABLE = Words("its samples can be analysed again", "气样已可正常分析")
GASES_ALONE = Words(
    "the temperature's model has been removed, so the next sample's gases alone will set the stage",
    "温度模型已移除，预警阶段将仅由下一个气样的气体决定",
)
NITROGEN = (
    Words("the sample is not diluted by nitrogen", "气样未被氮气稀释"),
    Words("the sample is rich in nitrogen", "气样富氮"),
    Words("nitrogen is diluting the sample, so the ratios read low", "气样被氮气稀释，各指数偏低"),
)


def explosibility(triangle: Coward, o2_pct: float, is_off_scale: bool) -> Words:
    en, zh = _EXPLOSIBILITY[triangle.zone]
    if is_off_scale:
        return Words(
            f"methane is above the analyser's range in {o2_pct:.3g} % O2; at worst, {en}",
            f"甲烷超量程，氧气 {o2_pct:.3g} %；按最不利情况，{zh}",
        )
    return Words(
        f"{en}: {triangle.fuel:.3g} % fuel in {o2_pct:.3g} % O2",
        f"{zh}：可燃气体 {triangle.fuel:.3g} %，氧气 {o2_pct:.3g} %",
    )


def unusable(sample: Sample, station: Station) -> Words:
    if flaw := sample.gases.flaw():
        return Words(f"its samples cannot be analysed: {flaw}", f"气样数值不可能成立：{flaw}")
    gases, window = ", ".join(sample.strays), f"{station.sample_window_s:g}"
    return Words(
        f"its samples cannot be analysed: {gases} is not stamped within {window} s of the other "
        "gases (sample_window_s)",
        f"气样无法分析：{gases} 与其他气体的时间相差超过 {window} 秒（sample_window_s）",
    )


def leak(percent: float) -> Words:
    if not percent:
        return Words("its samples no longer look diluted by air", "气样不再显示被空气稀释")
    return Words(
        f"suspected tube leak: about {percent:.0f} % of the sample is fresh air",
        f"疑似束管漏气：气样中约 {percent:.0f} % 为新鲜空气",
    )


def disagreement(estimate_c: float, measured_c: float) -> Words:
    return Words(
        f"the gases suggest {estimate_c:.0f} °C, and the thermocouple read {measured_c:.0f} °C",
        f"气体估计温度 {estimate_c:.0f} °C，热电偶读数 {measured_c:.0f} °C",
    )


def stage(
    station: Station, desk: Desk, number: int, reasons: Sequence[tuple[Condition, Verdict]]
) -> Words:
    if not number:
        return Words("no stage of the trigger plan is reached now", "已不满足任何预警阶段的条件")
    name = station.stages[number - 1].name
    told = [_reason(desk, *reason) for reason in reasons]
    en = f"stage {number}, {name.en}: {'; '.join(each.en for each in told)}"
    zh = f"第 {number} 阶段（{name.zh}）：{'；'.join(each.zh for each in told)}"
    if station.tube_lag_s and any(verdict.of != "temperature" for _, verdict in reasons):
        lag = spoken(1000 * station.tube_lag_s)
        return Words(f"{en} (gas drawn {lag.en} earlier)", f"{zh}（气样采于 {lag.zh}前）")
    return Words(en, zh)


def _reason(desk: Desk, condition: Condition, verdict: Verdict) -> Words:
    point, limit = desk.point(condition.of), condition.limit
    (en, zh), unit = Words("temperature", "温度"), "°C"
    if point and condition.of != "temperature":
        (en, zh), unit = point.signal.quantity.label, point.signal.unit
    if verdict.holds == "estimated":
        en, zh = f"estimated {en}", f"{zh}估计值"
        if point and point.signal.simulated:
            en, zh = f"{en} (model trained on simulated data)", f"{zh}（模型由模拟数据训练）"
    if not math.isfinite(verdict.value):
        return Words(f"{en} is above the instrument's range", f"{zh}超量程")
    amount = f"{verdict.value:.4g} {unit}".rstrip()
    if limit.within_s:
        moved, within = f"{verdict.change:.4g} {unit}".rstrip(), spoken(1000 * limit.within_s)
        verb = Words("risen", "上升") if limit.direction == "rise" else Words("fallen", "下降")
        return Words(
            f"{en} has {verb.en} {moved} within {within.en}, to {amount}",
            f"{zh} {within.zh}内{verb.zh} {moved}，现为 {amount}",
        )
    reached = limit.condition(unit)
    return Words(f"{en} {amount} is {reached.en}", f"{zh} {amount}，{reached.zh}")
