"""A copy of the data folder as it was at one moment, taken while the agent runs."""

import secrets
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from pitwatch.disk import sync
from pitwatch.errors import UserError
from pitwatch.history.archive import HISTORY_FILE, is_sound, require_store
from pitwatch.history.outcome import MB
from pitwatch.history.writer import LOCK_FILE, locked
from pitwatch.store.database import DATABASE_FILE, connect

# Without the reservation, an agent started on the copy numbers its events from the clock, and so
# cannot repeat a number that the original has used since.
_LEFT_OUT = (f"{DATABASE_FILE}*", f"{HISTORY_FILE}*", LOCK_FILE, "corrupt-*", "event-numbers.*")
_DRAFTS = "*.part"  # of a report, say, and gone a moment later


def back_up(data_dir: Path, out: Path) -> int:
    """`out` appears whole or not at all. Returns its size in bytes."""
    _check(data_dir, require_store(data_dir), out)
    target = out.resolve()
    draft = target.with_name(f".pitwatch-{secrets.token_hex(6)}.part")
    try:
        with locked(data_dir):  # so that no reading moves from one file to the other meanwhile
            shutil.copytree(
                data_dir, draft, symlinks=True, ignore=shutil.ignore_patterns(*_LEFT_OUT, _DRAFTS)
            )
            for path in require_store(data_dir):
                _copy_database(path, draft / path.name)
        files = [path for path in draft.rglob("*") if not path.is_symlink()]
        size = sum(path.stat().st_size for path in files if path.is_file())
        for path in (*files, draft):
            sync(path)
        draft.replace(target)
        sync(target.parent)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return size


def _check(data_dir: Path, databases: list[Path], out: Path) -> None:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise UserError(f"{out}: it exists already; name a new or empty folder for the backup")
    if out.resolve().is_relative_to(data_dir.resolve()):
        raise UserError(f"{out}: it is inside the data folder; put the backup somewhere else")
    out.parent.mkdir(parents=True, exist_ok=True)
    needed = sum(path.stat().st_size for path in databases)
    if (free := shutil.disk_usage(out.parent).free) < needed * 1.1:
        raise UserError(
            f"{out}: the backup needs about {needed / MB:,.0f} MB, and {free / MB:,.0f} MB are "
            "free there; choose another disk"
        )


def _copy_database(path: Path, copy: Path) -> None:
    try:
        with closing(connect(path, "ro")) as source, closing(connect(copy, "rwc")) as target:
            source.backup(target)  # in one step, which is one snapshot and blocks no writer
            target.execute("PRAGMA journal_mode = DELETE")  # readable on a read-only disk too
    except sqlite3.Error as error:
        raise UserError(f"{path}: it could not be copied: {error}") from None
    # Pages are copied unread, and a damaged backup must not take the place of a sound one.
    if not is_sound(copy):
        raise UserError(
            f"{path}: it or its copy is damaged, so no backup was made; keep your earlier "
            "backups, and check both disks"
        )
