"""The signals that a face derives from its gauges, and their default limits."""

from pitwatch.mining.pressure_scale import MISREAD_SHARE
from pitwatch.site.hazards.builder import Builder, ModelledEntry, limit, percent
from pitwatch.site.hazards.parts import Face
from pitwatch.site.quantities import Quantity
from pitwatch.site.slots import Label
from pitwatch.words import Words

OF_GAUGES = {
    "setting": ("MPa", Quantity(Words("setting pressure", "初撑压力"), None)),
    "end": ("MPa", Quantity(Words("end pressure", "循环末压力"), None)),
    "mean": ("MPa", Quantity(Words("time-weighted pressure", "时间加权压力"), None)),
    "yields": ("", Quantity(Words("yields", "安全阀开启次数"), None)),
    "condition": ("", Quantity(Words("condition", "状态"), None)),
}
# The lists of gauges, under the names of their LegFlag.
LISTS = {
    "leaking": Words("leaking legs", "漏液立柱"),
    "low_set": Words("legs set low", "初撑力不足的立柱"),
    "stuck": Words("stuck gauges", "卡滞的压力表"),
    "flickering": Words("flickering gauges", "时断时续的压力表"),
    "yielding": Words("yielding legs", "安全阀开启的立柱"),
    "overloaded": Words("legs above their rating", "超过额定阻力的立柱"),
}
_WEIGHTING = Words("roof weighting", "周期来压")
_INTERVAL = Words("weighting interval", "来压步距")
_COEFFICIENT = Words("dynamic coefficient", "动载系数")
_LIST_ACTIONS = {
    "leaking": ("Repair the legs' seals or valves", "检修立柱密封或阀组"),
    "stuck": (
        "Check the gauges: these legs are not being watched",
        "检查压力表：这些立柱已失去监测",
    ),
    "overloaded": ("Check the relief valves", "检查安全阀"),
}
_WEIGHTING_LIMITS = (
    limit(
        "warning",
        "Set the supports fully, and keep the face moving",
        "保证初撑力，保持工作面推进",
        at_or_above=1,
    ),
    limit(
        "alarm",
        "The supports are near their rating: keep people from under unsupported roof",
        "支架接近额定阻力：严禁人员进入空顶区",
        at_or_above=2,
    ),
)
_CALM_S, _MISREAD_S = 1800, 300
_TO_NEXT_WEIGHTING_S = 3 * 86400


def add_signals(part: Builder, face: Face, entry: ModelledEntry) -> None:
    calm_s = _CALM_S / face.leg_rules.time_scale
    part.signal("weighting", "", _WEIGHTING, _WEIGHTING_LIMITS)
    part.signal("weighting_from", "", Words("first support under weighting", "来压起始支架"))
    part.signal("weighting_to", "", Words("last support under weighting", "来压终止支架"))
    part.signal("interval", "m", _INTERVAL)
    interval = part.signal("mean_interval", "m", Words("mean weighting interval", "平均来压步距"))
    part.signal("dynamic_coefficient", "", _COEFFICIENT)
    for line in face.lines:
        part.signal(f"{line}.load", "kN", Words("mean resistance", "平均工作阻力"))
        part.signal(f"{line}.threshold", "kN", Words("weighting threshold", "来压判据"))
        part.signal(f"{line}.weighting", "", _WEIGHTING)
        part.signal(f"{line}.dynamic_coefficient", "", _COEFFICIENT)
        part.signal(f"{line}.interval", "m", _INTERVAL)
    for name, label in LISTS.items():
        action = _LIST_ACTIONS.get(name)
        listed = [limit("warning", *action, at_or_above=1, off_delay_s=calm_s)] if action else []
        part.signal(name, "", label, listed)
    misread = limit(
        "warning",
        "Check the supports, and the face's unit and scale: until then its load is not watched",
        "检查支架及工作面的 unit、scale 设置：在此之前支架载荷未受监测",
        at_or_above=100 * MISREAD_SHARE,
        clear_below=50,
        on_delay_s=_MISREAD_S / face.leg_rules.time_scale,
    )
    part.signal("misread", "%", Words("implausible pressures", "不合理的压力读数"), [misread])
    peak = part.signal("peak_resistance", "kN", Words("greatest resistance", "最大工作阻力"))
    part.signal("of_rating", "%", Words("resistance against the rating", "工作阻力与额定值之比"))

    too_weak = limit(
        "warning",
        "Review whether these supports suit this roof",
        "复核支架选型",
        above=face.rated_kn,
        clear_below=0.95 * face.rated_kn,
    )
    offered = {"weighting_interval": interval.id}
    truth = Label(peak.id, ahead_s=_TO_NEXT_WEIGHTING_S / face.leg_rules.time_scale)
    if predicted := part.model(
        "predicted", "kN", entry, "support-resistance", truth, offered, [too_weak]
    ):
        beyond = limit(
            "warning",
            "The roof is heavier than predicted: review the ground conditions",
            "顶板压力大于预测值：复核地质条件",
            at_or_above=125,
            clear_below=110,
            off_delay_s=calm_s,
        )
        label = Words("resistance against the prediction", "工作阻力与预测值之比")
        part.formula(
            part.signal("of_predicted", "%", label, [beyond], like=predicted),
            [part.input("id", peak.id, "kN"), part.input("model", predicted.id, "kN")],
            percent,
        )
