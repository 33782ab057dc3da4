"""Small bundles whose answers are known: a straight line of one input."""

import numpy as np

from helpers.sites import sensor
from pitwatch.models.manifest import OUTPUT_TENSOR, Target
from pitwatch.tasks import Variable
from pitwatch_training.export import export, write_bundle

PATIENT = "stale_after_s = 600"
AIR = sensor("air", "[]", "temperature", "°C", PATIENT)
ROCK = sensor("rock", "[]", "temperature", "°C", PATIENT)
WARM = '[{ level = "warning", at_or_above = 60, clear_below = 55 }]'


def line(folder, slope=1.0, offset=0.0, *, input="air", unit="°C", high=100, **description):
    """Its target is `slope` × its input + `offset`, with a held-out RMSE of 1."""
    facts = {
        "task": "table",
        "recipe": "ridge",
        "provenance": "measured",
        "target": Target(name="rock", unit=unit),
        "metrics": {"rmse": 1.0},
        "interval": None,
    }
    manifest, model = export(
        lambda rows: {OUTPUT_TENSOR: rows * float(slope) + float(offset)},
        [Variable(input, "°C")],
        np.linspace(0, high, 11)[:, None],
        **facts | description,
    )
    write_bundle(folder, manifest, model, "<p>A straight line.</p>")
    return folder


def model(bundle=None, more='label = "rock"', limits=WARM):
    stated = f'bundle = "{bundle}"\n' if bundle else ""
    return (
        f'[[model]]\nid = "heat"\n{stated}inputs = {{ air = "air" }}\nlimits = {limits}\n{more}\n'
    )
