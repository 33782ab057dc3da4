"""Carry out an order in a data folder. The ledger changes last, and whole or not at all."""

import copy
import fcntl
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from pitwatch.delivery.fit import check_fit
from pitwatch.delivery.orders import ModelOrder
from pitwatch.delivery.parcel import Files, name_of
from pitwatch.disk import sync
from pitwatch.errors import UserError, suggest
from pitwatch.site.description import Site
from pitwatch.site.ledger import (
    Change,
    Ledger,
    Placing,
    installed_folder,
    ledger_path,
    read_ledger,
)

_KEPT_BUNDLES = 10
_KEPT_CHANGES = 200


def carry_out(
    site: Site, order: ModelOrder, files: Files | None = None, key: str | None = None
) -> Change:
    """Raises UserError, and changes nothing, unless every model would run afterwards.

    `key` is the one that signed the order.
    """
    with _locked(site.data_dir):
        if isinstance(before := read_ledger(site.data_dir), str):
            raise UserError(before)
        name = name_of(files) if files else None
        ledger = copy.deepcopy(before)
        if key:
            check_serial(order, before)
            ledger.serial = order.serial
        models = list(dict.fromkeys(order.models))
        for id_ in models:
            if id_ not in site.slots:
                raise UserError(
                    f'{site.path}: there is no model "{id_}"; {suggest(id_, site.slots)}'
                )
            _place(ledger.models.setdefault(id_, Placing()), id_, order, name)
        now_ms = time.time_ns() // 1_000_000
        change = Change(order.id, now_ms, order.action, models, name, order.by, order.why, key)
        ledger.changes = [*ledger.changes, change][-_KEPT_CHANGES:]
        try:
            if files and name:
                _write_bundle(installed_folder(site.data_dir, name), files)
            check_fit(site, ledger, change)
        except BaseException as error:
            _prune(site.data_dir, before)
            if isinstance(error, UserError) and name:  # its folder is gone by now
                folder = str(installed_folder(site.data_dir, name).absolute())
                told = str(error).replace(f"{folder}/", "").replace(folder, "the new bundle")
                raise UserError(told) from None
            raise
        _write(ledger_path(site.data_dir), msgspec.json.format(msgspec.json.encode(ledger)))
        _prune(site.data_dir, ledger, before)  # a running agent still has the former in use
    return change


def check_serial(order: ModelOrder, ledger: Ledger) -> None:
    if order.serial <= ledger.serial:
        raise UserError("the order is a repeat, or older than the last one; send it afresh")


def _place(placing: Placing, model_id: str, order: ModelOrder, name: str | None) -> None:
    if order.action in ("promote", "end-shadow"):
        name, placing.shadow = placing.shadow, None
        if name is None:
            raise UserError(f"{model_id} has no bundle in shadow; see pitwatch models list")
    elif order.action == "rollback":
        if not placing.installed:
            raise UserError(f"{model_id} has no installed bundle to roll back")
        placing.rolled_back = [*placing.rolled_back, placing.installed.pop()][-_KEPT_BUNDLES:]
    elif name is None:
        raise UserError("no bundle came with the order")
    if order.action == "shadow":
        placing.shadow = name
    elif order.action in ("install", "promote") and name:
        if placing.installed[-1:] != [name]:  # or one rollback would change nothing
            placing.installed = [*placing.installed, name][-_KEPT_BUNDLES:]
        if placing.shadow == name:
            placing.shadow = None


@contextmanager
def _locked(data_dir: Path) -> Iterator[None]:
    path = ledger_path(data_dir).with_suffix(".lock")
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def _write_bundle(folder: Path, files: Files) -> None:
    """The folder is named for its content, so to write it again can only mend it."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        _write(folder / name, content)
    sync(folder.parent)


def _write(path: Path, content: bytes) -> None:
    draft = path.with_suffix(".part")
    draft.write_bytes(content)
    sync(draft)
    draft.replace(path)
    sync(path.parent)


def _prune(data_dir: Path, *ledgers: Ledger) -> None:
    placings = [placing for ledger in ledgers for placing in ledger.models.values()]
    wanted = {name for p in placings for name in (*p.installed, *p.rolled_back[-1:], p.shadow)}
    for folder in installed_folder(data_dir, "").glob("*"):
        if folder.name not in wanted:
            shutil.rmtree(folder, ignore_errors=True)
