"""The signals that a station derives from its samples, and their default limits."""

from pitwatch.site.description import Signal
from pitwatch.site.hazards.builder import Builder, limit
from pitwatch.site.hazards.parts import EXPLOSIBILITY, Station
from pitwatch.words import Words

# Each index's unit, its name, and what it is made from. N2 may be taken by difference.
INDICES = {
    "o2_deficiency": ("%", Words("O2 deficiency", "耗氧量"), {"o2", "n2"}),
    "graham": ("", Words("Graham's ratio", "格雷厄姆指数"), {"o2", "n2", "co"}),
    "young": ("", Words("Young's ratio", "杨氏指数"), {"o2", "n2", "co2"}),
    "jones_trickett": (
        "",
        Words("Jones-Trickett ratio", "特里克特比率"),
        {"o2", "n2", "co2", "co"},
    ),
    "co_co2": ("", Words.verbatim("CO/CO2"), {"co", "co2"}),
    "c2h4_c2h6": ("", Words("C2H4/C2H6", "烯烷比"), {"c2h4", "c2h6"}),
    "co_air_free": ("ppm", Words("air-free CO", "无空气基一氧化碳"), {"o2", "co"}),
    "ch4_air_free": ("%", Words("air-free methane", "无空气基甲烷"), {"o2", "ch4"}),
    "co_make": ("L/min", Words("CO make", "一氧化碳生成量"), {"co", "airflow"}),
}
TRIANGLE = {
    "fuel": Words("combustible gas", "可燃气体总量"),
    "lower_limit": Words("lower explosive limit", "爆炸下限"),
    "upper_limit": Words("upper explosive limit", "爆炸上限"),
    "nose_fuel": Words("fuel at the nose", "临界点可燃气体浓度"),
    "nose_o2": Words("O2 at the nose", "临界点氧浓度"),
}
MOST_UNUSABLE = 4
_CALM_SAMPLES = 2.5  # a sample on the triangle's edge must not raise an alarm every other time


def add_indices(part: Builder, station: Station) -> None:
    known = set(station.gases)
    if known >= {"o2", "co2", "ch4"}:
        known.add("n2")
    if station.airflow:
        known.add("airflow")
    for name, (unit, label, needed) in INDICES.items():
        if known >= needed:
            part.signal(name, unit, label)
    if known >= {"o2", "ch4"}:
        for name, label in TRIANGLE.items():
            part.signal(name, "%", label)
        off_delay_s = _CALM_SAMPLES * station.sample_every_s
        dangers = [
            limit(
                "warning",
                "Keep air out of the goaf",
                "严防向采空区漏风",
                at_or_above=EXPLOSIBILITY.index("explosive-if-air-added"),
                off_delay_s=off_delay_s,
            ),
            limit(
                "alarm",
                "Inert the goaf; at any sign of heating, withdraw people",
                "惰化采空区；有自燃征兆时撤出人员",
                at_or_above=EXPLOSIBILITY.index("explosive"),
                off_delay_s=off_delay_s,
            ),
        ]
        part.signal("explosibility", "", Words("explosibility", "爆炸性"), dangers)
    blind = limit(
        "warning",
        "Check the analyser, the gases' units and their timestamps",
        "检查分析仪、气体单位及时间戳",
        at_or_above=MOST_UNUSABLE,
    )
    part.signal("unusable", "", Words("unusable samples in a row", "连续无效气样数"), [blind])
    if "o2" in known:
        part.signal("zone", "", Words("goaf zone", "采空区三带"))
        leak = limit("warning", "Leak-test the tube", "对束管做气密性检查", above=0)
        part.signal("tube_leak", "%", Words("air leaking into the tube", "束管漏气"), [leak])
        diluted = limit(
            "warning",
            "Do not trust the ratios; watch CO and temperature",
            "指数不可信，请关注一氧化碳与温度",
            at_or_above=2,
        )
        part.signal("nitrogen", "", Words("nitrogen", "氮气稀释"), [diluted])


def add_comparison(part: Builder, estimate: Signal, most_c: float) -> None:
    hotter = limit(
        "warning",
        "Take a bag sample: there may be a heating away from the thermocouple",
        "取气样送检：热电偶以外可能存在高温点",
        at_or_above=most_c,
        clear_below=most_c / 2,
    )
    cooler = limit(
        "warning",
        "Check the tube and the thermocouple",
        "检查束管与热电偶",
        at_or_below=-most_c,
        clear_above=-most_c / 2,
    )
    label = Words("temperature less the thermocouple's", "温度与热电偶之差")
    part.signal("disagreement", "°C", label, [hotter, cooler], like=estimate)
    part.signal("stand_in", "", Words("estimate standing in", "估计值代替热电偶"))
