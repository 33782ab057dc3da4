"""Make a bundle: trace the model, prove that onnxruntime agrees with it, and write it whole."""

import hashlib
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from pitwatch.errors import UserError
from pitwatch.models.bundle import Bundle, Floats
from pitwatch.models.manifest import (
    MANIFEST_FILE,
    MODEL_FILE,
    OUTPUT_TENSOR,
    REPORT_FILE,
    Input,
    Manifest,
    Replay,
    ReplayPair,
)
from pitwatch.tasks import Variable
from pitwatch_training.graph import Values, trace
from pitwatch_training.learners.base import blocks

PARITY = 1e-4  # of the predictions' standard deviation
_FLOAT32_ROUNDING = 2.5e-7
_REPLAY_PAIRS = 5

Outputs = Callable[[Values], Mapping[str, Values]]


def export(
    outputs_of: Outputs, inputs: Sequence[Variable], rows: Floats, **description: Any
) -> tuple[Manifest, bytes]:
    """`rows` are the training rows; `description` is the rest of the manifest's fields."""
    model = trace(outputs_of, len(inputs))
    # Shuffling each column alone gives new rows, which reach leaves that the training rows miss.
    probes = np.vstack([rows, np.random.default_rng(0).permuted(rows, axis=0)[:1000]])
    outputs = [outputs_of(probes[block]) for block in blocks(len(probes))]
    expected = np.vstack([np.hstack(list(block.values())) for block in outputs])
    if not np.isfinite(expected).all():
        raise UserError("The trained model gives no number for some rows; try another --recipe")
    spread = expected[: len(rows)].std(axis=0).max()
    tolerance = PARITY * spread + _FLOAT32_ROUNDING * np.abs(expected).max()
    replayed = np.linspace(0, len(rows) - 1, _REPLAY_PAIRS).astype(int)
    manifest = Manifest(
        format_version=1,
        sha256=hashlib.sha256(model).hexdigest(),
        inputs=tuple(
            Input(name=each.name, unit=each.unit, low=_short(min(values)), high=_short(max(values)))
            for each, values in zip(inputs, rows.T, strict=True)
        ),
        parts=tuple(name for name in outputs[0] if name != OUTPUT_TENSOR),
        replay=Replay(
            tolerance=2 * tolerance,  # leaves room for another processor's rounding
            pairs=tuple(
                ReplayPair(inputs=tuple(map(_short, rows[row])), outputs=expected[row].tolist())
                for row in replayed
            ),
        ),
        **description,
    )
    found = Bundle(manifest, model, Path(MODEL_FILE)).predict(probes)
    difference = np.abs(np.column_stack([found.value, *found.parts.values()]) - expected).max()
    if not difference <= tolerance:
        raise UserError(
            f"Nothing was written: onnxruntime differs from the trained model by {difference:.3g}, "
            f"and {tolerance:.3g} is allowed; try another --recipe"
        )
    return manifest, model


def _short(value: float) -> float:
    """The shortest decimal that is the same float32: 0.1, not 0.10000000149."""
    return float(str(np.float32(value)))


def check_destination(folder: Path) -> None:
    """Refuse before the training, not after it. Only an earlier bundle is ever replaced."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise UserError(f"{nearest}: is not a folder that you can write to; choose another --out")
    manifest = folder / MANIFEST_FILE
    if manifest.is_file() and b'"format_version"' in manifest.read_bytes():
        return
    for name in (MANIFEST_FILE, MODEL_FILE, REPORT_FILE):
        if (folder / name).exists():
            raise UserError(
                f"{folder / name}: is not part of a bundle, and would be lost; choose another --out"
            )


def write_bundle(folder: Path, manifest: Manifest, model: bytes, report: str) -> None:
    """An earlier bundle there stays as it was until the new one is on disk and has loaded."""
    check_destination(folder)
    folder.mkdir(parents=True, exist_ok=True)
    files = {
        REPORT_FILE: report.encode(),
        MODEL_FILE: model,
        MANIFEST_FILE: manifest.model_dump_json(indent=2).encode() + b"\n",
    }
    with TemporaryDirectory(prefix=".draft-", dir=folder) as draft:
        for name, content in files.items():
            with Path(draft, name).open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        Bundle.load(Path(draft))
        for name in files:
            Path(draft, name).replace(folder / name)
