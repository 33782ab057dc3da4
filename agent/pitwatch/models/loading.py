"""Load a site's bundles. One that fails is reported, and never stops the rest."""

from pathlib import Path
from typing import TYPE_CHECKING

from pitwatch.models.manifest import BundleError

if TYPE_CHECKING:
    from pitwatch.models.bundle import Bundle


def load_bundles(folders: set[Path], most_s: float | None = None) -> dict[Path, "Bundle | str"]:
    """Each folder's bundle, or the reason that there is none. `most_s` bounds each run."""
    if not folders:
        return {}
    from pitwatch.models.bundle import Bundle  # numpy and onnxruntime take 30 MiB

    bundles: dict[Path, Bundle | str] = {}
    for folder in folders:
        try:
            bundles[folder] = bundle = Bundle.load(folder)
            if most_s:
                bundle.ration(most_s)
        except BundleError as error:
            bundles[folder] = str(error)
    return bundles
