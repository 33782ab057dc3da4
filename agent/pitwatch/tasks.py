"""The columns of the five mining tasks: their names, units and plausible bounds."""

import math
from typing import NamedTuple

# How the gas-emission method writes a feature that is either there or not.
ABSENT, PRESENT = 0.5, 1.0


class Variable(NamedTuple):
    """`low` and `high` bound what is physically plausible, to catch a wrong unit or a typo."""

    name: str
    unit: str = ""
    low: float = -math.inf
    high: float = math.inf
    chinese: str = ""
    english: str = ""
    also: tuple[str, ...] = ()
    optional: bool = False
    qualitative: bool = False

    @property
    def names(self) -> list[str]:
        return [name for name in (self.name, self.chinese, self.english, *self.also) if name]

    def heading(self, chinese: bool = False) -> str:
        name = self.chinese if chinese else self.name
        return f"{name} ({self.unit})" if self.unit else name


class Source(NamedTuple):
    """A part of the target, and the inputs that the published method explains it by."""

    variable: Variable
    inputs: tuple[str, ...]


class Task(NamedTuple):
    """`group` names where a row was measured; rows from one place are held out together."""

    name: str
    recipes: tuple[str, ...]
    inputs: tuple[Variable, ...]
    target: Variable
    group: Variable
    sources: tuple[Source, ...] = ()


def _trace_gas(name: str, chinese: str, english: str) -> Variable:
    also = (f"{name}浓度", f"{chinese}浓度")
    return Variable(name, "ppm", 0, 200_000, chinese, english, also, optional=True)


def _feature(name: str, chinese: str, english: str) -> Variable:
    return Variable(name, "", ABSENT, PRESENT, chinese, english, qualitative=True)


def _emission(name: str, chinese: str, english: str, *also: str) -> Variable:
    return Variable(name, "m3/min", 0, 1000, chinese, english, also)


_FACE = Variable("face", chinese="工作面", english="working face", optional=True)
_DIP = Variable("dip", "°", 0, 90, "煤层倾角", "seam dip", ("倾角",))
_STRUCTURE = ("wall_rock", "fault", "fold")

_GOAF_TEMPERATURE = Task(
    "goaf-temperature",
    recipes=("ga-bpnn", "ga-svm", "random-forest"),
    inputs=(
        Variable("distance", "m", 0, 5000, "距工作面距离", "distance behind the face", ("距离",)),
        Variable("o2", "%", 0, 25, "氧气", "oxygen", ("O2浓度", "氧气浓度")),
        Variable("co2", "%", 0, 100, "二氧化碳", "carbon dioxide", ("CO2浓度", "二氧化碳浓度")),
        Variable("ch4", "%", 0, 100, "甲烷", "methane", ("CH4浓度", "甲烷浓度", "瓦斯浓度")),
        _trace_gas("co", "一氧化碳", "carbon monoxide"),
        _trace_gas("c2h4", "乙烯", "ethylene"),
        _trace_gas("c2h6", "乙烷", "ethane"),
    ),
    target=Variable("temperature", "°C", 0, 1000, "采空区温度", "goaf temperature", ("温度",)),
    group=Variable("station", chinese="测点", english="measuring station", optional=True),
)

_SHAFT_AIR_TEMPERATURE = Task(
    "shaft-air-temperature",
    recipes=("pso-svr",),
    inputs=(
        Variable("surface_temperature", "°C", -60, 60, "地面气温", "surface air temperature"),
        Variable("humidity", "%", 1, 100, "相对湿度", "relative humidity", ("湿度",)),
        Variable("pressure", "hPa", 500, 1200, "大气压力", "barometric pressure", ("大气压",)),
        Variable("depth", "m", 10, 4000, "井筒深度", "shaft depth", ("井深",)),
    ),
    target=Variable("shaft_temperature", "°C", -50, 70, "井底风温", "shaft foot air temperature"),
    group=Variable("mine", chinese="矿井", english="mine name", optional=True),
)

_SUBSIDENCE = Task(
    "subsidence",
    recipes=("rf-gwo-lssvm",),
    inputs=(
        Variable("firmness", "", 0.1, 25, "覆岩平均坚固性系数", "mean overburden firmness", ("f",)),
        Variable("thickness", "m", 0.2, 40, "采厚", "mining thickness", ("M", "开采厚度")),
        _DIP,
        Variable("depth", "m", 5, 3000, "平均采深", "mean mining depth", ("H0", "采深")),
        Variable("width_ratio", "", 0.01, 50, "倾向宽深比", "panel width over depth", ("D1/H0",)),
        Variable(
            "length_ratio", "", 0.01, 200, "走向长深比", "panel length over depth", ("D3/H0",)
        ),
        Variable("loose_layer", "m", 0, 1500, "松散层厚度", "loose layer thickness", ("h",)),
    ),
    target=Variable("coefficient", "", 0, 2, "下沉系数", "subsidence coefficient", ("q",)),
    group=_FACE,
)

_SUPPORT_RESISTANCE = Task(
    "support-resistance",
    recipes=("lr-gbrt",),
    inputs=(
        Variable("depth", "m", 5, 3000, "埋深", "burial depth"),
        Variable("face_length", "m", 10, 600, "工作面长度", "length of the face"),
        Variable("tensile_strength", "MPa", 0.01, 40, "顶板抗拉强度", "roof tensile strength"),
        Variable(
            "compressive_strength", "MPa", 1, 400, "顶板抗压强度", "roof compressive strength"
        ),
        Variable("roof_thickness", "m", 0, 100, "直接顶厚度", "immediate roof thickness"),
        Variable("weighting_interval", "m", 1, 200, "来压步距", "periodic weighting interval"),
        Variable("mining_height", "m", 0.4, 20, "采高", "height mined"),
    ),
    target=Variable("resistance", "kN", 200, 60_000, "支架工作阻力", "greatest support resistance"),
    group=_FACE,
)

_GAS_EMISSION = Task(
    "gas-emission",
    recipes=("sapso-elm",),
    inputs=(
        Variable("gas_content", "m3/t", 0, 60, "煤层瓦斯含量", "seam gas content", ("瓦斯含量",)),
        Variable("thickness", "m", 0.2, 40, "煤层厚度", "seam thickness"),
        _DIP,
        Variable("recovery", "%", 20, 100, "采出率", "recovery rate", ("回采率",)),
        Variable("advance", "m/d", 0, 50, "日推进度", "daily advance"),
        Variable("air_supply", "m3/min", 50, 20_000, "供风量", "air supplied", ("风量",)),
        _feature("wall_rock", "围岩类型", "wall rock type"),
        _feature("fault", "断层", "faulting"),
        _feature("fold", "褶皱", "folding"),
        Variable(
            "adjacent_gas_content", "m3/t", 0, 60, "邻近层瓦斯含量", "adjacent seam gas content"
        ),
        Variable("adjacent_thickness", "m", 0, 40, "邻近层厚度", "adjacent seam thickness"),
        Variable("spacing", "m", 0, 500, "层间距", "seam spacing"),
    ),
    target=_emission("emission", "瓦斯涌出量", "total gas emission", "绝对瓦斯涌出量"),
    group=_FACE,
    sources=(
        Source(
            _emission("mined_seam_emission", "开采层瓦斯涌出量", "emission of the mined seam"),
            ("gas_content", "thickness", "dip", "recovery", "advance", "air_supply", *_STRUCTURE),
        ),
        Source(
            _emission("adjacent_emission", "邻近层瓦斯涌出量", "emission of adjacent seams"),
            ("adjacent_gas_content", "adjacent_thickness", "spacing", "advance", *_STRUCTURE),
        ),
        Source(
            _emission("goaf_emission", "采空区瓦斯涌出量", "emission of the goaf"),
            ("thickness", "recovery", "gas_content", "advance"),
        ),
    ),
)

TASKS = {
    task.name: task
    for task in (
        _GOAF_TEMPERATURE,
        _SHAFT_AIR_TEMPERATURE,
        _SUBSIDENCE,
        _SUPPORT_RESISTANCE,
        _GAS_EMISSION,
    )
}
ANY_TABLE = "table"
