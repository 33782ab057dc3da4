"""Which bundles are installed in a data folder. They take the place of the site file's."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

import msgspec

MODELS_FOLDER = "models"
LEDGER_FILE = "installed.json"
SIMULATED_MARK = "simulated"
"""An empty file in a data folder that has held simulated readings. Backups carry it along."""

Action = Literal["install", "shadow", "promote", "rollback", "end-shadow"]
Name = Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{12}-[0-9a-f]{8}\Z")]
"""A bundle's folder: the start of its model's hash, then that of all its files."""


class Placing(msgspec.Struct):
    installed: list[Name] = []
    """The last is in use, and a rollback returns to the one before."""
    shadow: Name | None = None
    rolled_back: list[Name] = []


class Change(msgspec.Struct):
    id: str
    ts: int
    action: Action
    models: list[str]
    bundle: Name | None
    by: str
    why: str
    key: str | None = None
    """The one that signed it, if it came over MQTT."""


class Ledger(msgspec.Struct):
    models: dict[str, Placing] = {}
    changes: list[Change] = []
    serial: int = 0
    """Of the last signed order that was carried out."""


def ledger_path(data_dir: Path) -> Path:
    return data_dir / MODELS_FOLDER / LEDGER_FILE


def installed_folder(data_dir: Path, name: str) -> Path:
    return data_dir / MODELS_FOLDER / "bundles" / name


def ledger_state(data_dir: Path) -> tuple[int, int, int] | None:
    """A cheap way to see that it has changed."""
    with suppress(OSError):
        status = ledger_path(data_dir).stat()
        return status.st_ino, status.st_ctime_ns, status.st_size
    return None


def read_ledger(data_dir: Path) -> Ledger | str:
    """Or why it cannot be read, which must not keep the agent from starting."""
    path = ledger_path(data_dir)
    try:
        return msgspec.json.decode(path.read_bytes(), type=Ledger)
    except (FileNotFoundError, NotADirectoryError):
        return Ledger()
    except OSError as error:
        return f"{path}: cannot be read: {error.strerror}. Run this as the agent's user"
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        return (
            f"{path}: it is damaged ({error}). Restore it from a backup, or delete it and "
            "install the models again"
        )
