"""What the Models page shows: the site's running models, and the design calculators."""

import math
from collections import defaultdict
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec

from pitwatch.console.catalogue import Catalogue
from pitwatch.console.latest import Latest
from pitwatch.console.refusal import Refusal
from pitwatch.console.trends import half_width
from pitwatch.mining.subsidence import trough
from pitwatch.models.manifest import (
    SHIPPED_PREFIX,
    BundleError,
    Manifest,
    bundle_folder,
    read_manifest,
)
from pitwatch.site.description import Site
from pitwatch.tasks import ABSENT, PRESENT, TASKS, Variable
from pitwatch.words import Words

CALCULATORS = ("support-resistance", "subsidence", "gas-emission", "shaft-air-temperature")
_PROFILE_POINTS = 61


class Question(msgspec.Struct, forbid_unknown_fields=True):
    bundle: str
    inputs: dict[str, float]
    allow_simulated: bool = False
    tan_beta: Annotated[float, msgspec.Meta(ge=0.5, le=5)] = 2.0
    shift_coefficient: Annotated[float, msgspec.Meta(ge=0.05, le=1)] = 0.3


class _Calculator(NamedTuple):
    folder: Path
    manifest: Manifest


def running_models(catalogue: Catalogue, latest: Latest, states: dict[str, str]) -> object:
    by_bundle = defaultdict(list)
    values = latest.of(catalogue, catalogue.models)
    for id_, model in catalogue.models.items():
        state, interval = states.get(id_) or model.problem, _interval(catalogue, latest, id_)
        by_bundle[model.folder].append({"id": id_, "state": state, "interval": interval})
    bundles = []
    for folder, members in by_bundle.items():
        manifest = catalogue.manifests.get(folder)
        card = _card(manifest) if manifest else None
        bundles.append({"name": folder.name, "card": card, "models": members})
    return {"bundles": bundles, "latest": values}


def _interval(catalogue: Catalogue, latest: Latest, id_: str) -> list[float | None] | None:
    last = latest.of(catalogue, [id_]).get(id_)
    if last is None or last.value is None:
        return None
    if ends := catalogue.ends_of(id_):
        return [end.value for end in latest.of(catalogue, (end.id for end in ends)).values()]
    if interval := catalogue.interval_of(id_):
        half = float(half_width(interval, last.value))
        return [last.value - half, last.value + half]
    return None


def calculator_forms(site: Site) -> object:
    found, problems = _calculators(site)
    forms = [
        {
            "bundle": name,
            "card": _card(manifest),
            "example": manifest.replay.pairs[0].inputs,
            "inputs": [
                {
                    **column.model_dump(),
                    "label": _label(variable),
                    "choices": (ABSENT, PRESENT) if variable.qualitative else None,
                }
                for column, variable in zip(manifest.inputs, _variables(manifest), strict=True)
            ],
        }
        for name, (_, manifest) in sorted(
            found.items(), key=lambda each: CALCULATORS.index(each[1].manifest.task)
        )
    ]
    return {"forms": forms, "problems": problems}


def calculate(site: Site, question: Question) -> object:
    from pitwatch.models.bundle import Bundle  # onnxruntime is slow to load, and seldom needed

    if (calculator := _calculators(site)[0].get(question.bundle)) is None:
        raise Refusal(404, "There is no such calculator", "没有此计算器")
    bundle = Bundle.load(calculator.folder)
    manifest = bundle.manifest
    if manifest.provenance == "simulated" and not question.allow_simulated:
        raise Refusal(
            400,
            "This model was trained on simulated data; tick the box to try it all the same",
            "该模型由模拟数据训练；如仍要试算，请勾选确认",
        )
    row = [_checked(variable, question.inputs) for variable in _variables(manifest)]
    found = bundle.predict([row])
    value, low, high = (float(each[0]) for each in found[:3])
    task = TASKS[manifest.task]
    if not task.target.low <= value <= task.target.high:
        raise Refusal(
            400,
            "The model gives no possible answer for these inputs; check them against its ranges",
            "模型对这组输入给不出合理的结果；请对照训练范围检查输入",
        )
    sources = {source.variable.name: _label(source.variable) for source in task.sources}
    return {
        "label": _label(task.target),
        "value": value,
        "low": max(low, task.target.low),
        "high": high,
        "outside": [
            _label(variable)
            for variable, column, given in zip(
                _variables(manifest), manifest.inputs, row, strict=True
            )
            if not (found.in_range[0] or column.low <= given <= column.high)
        ],
        "parts": [
            (sources.get(name, Words.verbatim(name)), float(part[0]))
            for name, part in found.parts.items()
        ],
        "trough": _trough(question, value) if manifest.task == "subsidence" else None,
    }


def _calculators(site: Site) -> tuple[dict[str, _Calculator], list[str]]:
    """The site's own bundles come before the shipped ones."""
    found: dict[str, _Calculator] = {}
    problems = []
    own = [str(model.folder) for model in site.models if not model.problem]
    shipped = [SHIPPED_PREFIX + task for task in CALCULATORS]
    for reference in dict.fromkeys([*site.console.calculators, *own, *shipped]):
        try:
            folder = (
                bundle_folder(reference, site.path.parent)
                if reference not in own
                else Path(reference)
            )
            manifest = read_manifest(folder)
        except BundleError as error:
            problems.append(str(error))
            continue
        if manifest.task in CALCULATORS:
            name = f"{folder.name} {manifest.sha256[:8]}"
            found.setdefault(name, _Calculator(folder, manifest))
        elif reference in site.console.calculators:
            problems.append(f"{folder}: a calculator's task is one of {', '.join(CALCULATORS)}")
    return found, problems


def _card(manifest: Manifest) -> dict[str, object]:
    interval, forecast = manifest.interval, manifest.forecast
    return {
        "task": manifest.task,
        "recipe": manifest.recipe,
        "provenance": manifest.provenance,
        "hash": manifest.sha256[:12],
        "unit": manifest.target.unit,
        "metrics": manifest.metrics,
        "rows": manifest.training.get("rows"),
        "forecast": forecast
        and {"horizon_ms": forecast.horizon_ms, "recommended": forecast.recommended},
        "interval": interval and {"coverage": interval.coverage},
    }


def _variables(manifest: Manifest) -> list[Variable]:
    known = {variable.name: variable for variable in TASKS[manifest.task].inputs}
    return [known.get(column.name, Variable(column.name)) for column in manifest.inputs]


def _label(variable: Variable) -> Words:
    english = variable.english or variable.name
    return Words(english[0].upper() + english[1:], variable.chinese or english)


def _checked(variable: Variable, inputs: dict[str, float]) -> float:
    value = inputs.get(variable.name, math.nan)
    if not variable.low <= value <= variable.high:
        en, zh = _label(variable)
        bounds = f"{variable.low:g}–{variable.high:g} {variable.unit}".rstrip()
        raise Refusal(400, f"{en}: give a number within {bounds}", f"{zh}：应在 {bounds} 之内")
    return value


def _trough(question: Question, coefficient: float) -> object:
    known = {variable.name: variable for variable in TASKS["subsidence"].inputs}
    panel = [_checked(known[name], question.inputs) for name in ("thickness", "dip", "depth")]
    thickness, dip, depth = panel
    shape = trough(
        coefficient, thickness, dip, depth, question.tan_beta, question.shift_coefficient
    )
    reach = 1.5 * shape.radius_m
    places = [reach * (2 * at / (_PROFILE_POINTS - 1) - 1) for at in range(_PROFILE_POINTS)]
    return {**shape._asdict(), "profile": [(place, shape.profile_mm(place)) for place in places]}
