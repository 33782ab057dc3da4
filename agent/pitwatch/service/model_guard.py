"""Load the agent's models so that none can stop the measured alarms, or hold them up for long.

onnxruntime is native code, and can crash on a processor that it does not know. A marker lies in
the data folder while bundles load. A start that finds it tries each in another process first.
"""

import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from pitwatch.engine.estimates import Bundles
from pitwatch.models.loading import load_bundles
from pitwatch.service.duties import last_words
from pitwatch.site.description import Site

_MARKER = "loading-models"
_PATIENCE_S = 30
_LONGEST_RUN_S = 1.0  # models run on the loop, where readings wait for them
_TRIAL = (
    "import pathlib, sys, pitwatch.models.loading as loading; "
    "loading.load_bundles({pathlib.Path(sys.argv[1])})"
)


def load_guarded(site: Site) -> Bundles:
    folders, marker = site.bundle_folders, site.data_dir / _MARKER
    if not folders:
        return {}
    fatal: dict[Path, str] = {}
    with suppress(OSError):  # a failing disk must not stop the models too
        if marker.exists():
            fatal = {folder: why for folder in folders if (why := _why_fatal(folder))}
        marker.touch()
    try:
        bundles = load_bundles(folders - fatal.keys(), _LONGEST_RUN_S)
    except Exception as error:  # such as a runtime that cannot be imported
        bundles = dict.fromkeys(folders, f"no model can be loaded ({error})")
    if not fatal:
        with suppress(OSError):
            marker.unlink()
    return {**bundles, **fatal}


def _why_fatal(folder: Path) -> str | None:
    command = [sys.executable, "-P", "-c", _TRIAL, str(folder)]
    try:
        trial = subprocess.run(command, capture_output=True, timeout=_PATIENCE_S)
    except subprocess.TimeoutExpired:
        return f"{folder}: loading it does not end"
    if trial.returncode < 0:
        return f"{folder}: loading it crashes onnxruntime ({signal.strsignal(-trial.returncode)})"
    if trial.returncode:  # native code may also give up by ending the process
        return f"{folder}: loading it fails ({last_words(trial.stderr, trial.returncode)})"
    return None
