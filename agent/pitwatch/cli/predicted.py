"""What `pitwatch predict` says alike of tables and of logs."""

import sys

from pitwatch.models.bundle import Floats
from pitwatch.models.manifest import Manifest


def rounded(values: Floats) -> list[float]:
    """To the digits that the model's float32 output holds."""
    return [float(f"{value:.8g}") for value in values.tolist()]


def warn_if_simulated(manifest: Manifest) -> None:
    if manifest.provenance == "simulated":
        warn("This model was trained on simulated data. Its figures say nothing of a real mine.")


def warn(message: str) -> None:
    print(message, file=sys.stderr)
