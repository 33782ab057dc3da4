"""The disk fills, turns read-only, slows or stalls, and the database is damaged."""

import json
import os
import shutil
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from campaign.faults import Disk, Health
from campaign.trial import Trial
from helpers.live import now_ms
from helpers.sites import sensor

_UNSTORED_S = 3  # readings that were on their way to the disk when it failed
_BALLAST = sensor("ballast", "[]", more="stale_after_s = 3600")


def failing_disk(trial: Trial, health: Health) -> None:
    """It fails under a running agent and recovers; then the agent is killed while it fails."""
    disk = Disk(trial.folder)
    trial.set_up(_BALLAST, env=disk.env)
    trial.begin()
    with trial.timed.during():
        with trial.announced("store.failing"):
            disk.become(health)
        trial.await_status(lambda status: status["state"] == "degraded")
        trial.go_on(1 if trial.is_short else 15)
    if not trial.is_short:
        with trial.announced("store.failing", "cleared"):
            disk.become(Health.SOUND)
        time.sleep(_UNSTORED_S)
    with trial.disk_may_lose.during(_UNSTORED_S), trial.announced(None, "seq_skipped"):
        if trial.is_short:
            trial.disk_may_lose.append((trial.timed[0][0] - _UNSTORED_S, time.monotonic()))
        disk.become(health)
        trial.await_status(lambda status: status["state"] == "degraded")
        if health is Health.FULL and not trial.is_short:
            _overflow_memory(trial)
        trial.go_on(3)
        # No program can start from a disk that never answers.
        trial.restart(lambda: disk.become(Health.SOUND if health is Health.STALLED else health))
        trial.go_on(3)
        disk.become(Health.SOUND)
        trial.await_status(lambda status: not status["store"]["problem"])
    trial.go_on(2)
    trial.finish(is_exact=False)


def _overflow_memory(trial: Trial) -> None:
    """More readings than the agent will hold without a disk."""
    start = now_ms() - 3_000_000
    for first in range(start, start + 1_500_000, 1000):
        readings = [{"ts": first + n, "value": 0.1} for n in range(1000)]
        trial.mine.publish("sensors/ballast", json.dumps(readings).encode())
        trial.mine.await_broker()
    trial.await_status(lambda status: status["store"]["dropped_readings"])
    trial.result.notes.append("1,500,000 more readings while full")


def lost_store(trial: Trial) -> None:
    """Between runs the store is overwritten, cut short, deleted, put back in time, unreadable."""
    disk = Disk(trial.folder)
    trial.set_up(env=disk.env)
    trial.begin()
    data, copy = trial.agent.data, trial.folder / "copy"

    def overwrite() -> None:
        for path in data.glob("pitwatch.db*"):
            path.write_bytes(trial.random.randbytes(path.stat().st_size))

    def cut_short() -> None:
        with closing(sqlite3.connect(path := data / "pitwatch.db")) as database:
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        os.truncate(path, path.stat().st_size // 2)

    def put_back() -> None:
        _without_log(data).unlink()
        for path in copy.glob("pitwatch.db*"):
            shutil.copy(path, data)

    harms: list[tuple[Callable[[], object], str | None, str]] = [
        (overwrite, "store.corrupt", "raised"),
        (lambda: disk.become(Health.UNREADABLE), "store.unreadable", "raised"),
    ]
    if not trial.is_short:
        _restart_at_rest(trial, lambda: shutil.copytree(data, copy))
        harms += [
            (cut_short, "store.corrupt", "raised"),
            (put_back, None, "seq_skipped"),
            (lambda: _without_log(data).unlink(), None, "seq_skipped"),
        ]
    parked = iter(trial.mine.parked)
    for harm, alarm, type_ in harms:
        trial.disk_may_lose.append((0, time.monotonic() + _UNSTORED_S))
        with trial.announced(alarm, type_):
            _restart_at_rest(trial, harm)
        trial.go_on(2)
        disk.become(Health.SOUND)
        trial.await_status(lambda status: not status["store"]["problem"])
        _acknowledge(trial, f"{next(parked)}.high")
    time.sleep(_UNSTORED_S)
    trial.result.notes.append(f"{len(harms)} losses")
    trial.finish(is_exact=False)


def _restart_at_rest(trial: Trial, harm: Callable[[], object]) -> None:
    """An event that only the store holds is lost with it, so none is left waiting."""
    trial.catch_up()
    trial.restart(lambda: (harm(), trial.mine.resume()))


def _without_log(data: Path) -> Path:
    for path in data.glob("pitwatch.db-*"):
        path.unlink()
    return data / "pitwatch.db"


def _acknowledge(trial: Trial, alarm: str) -> None:
    """The agent must still know an alarm that the control room shows."""
    command = {
        "id": alarm,
        "action": "acknowledge",
        "alarm": alarm,
        "event": trial.room.alarms[alarm]["seq"],
        "by": "campaign",
        "why": "seen",
        "expires": now_ms() + 60_000,
    }
    with trial.announced(alarm, "acknowledged"):
        trial.room.publish("commands", command)
