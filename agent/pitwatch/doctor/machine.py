"""The gateway's clock and disk."""

import ctypes
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from pitwatch.doctor.findings import Finding
from pitwatch.engine.gateway_clock import EARLIEST_PLAUSIBLE
from pitwatch.history.outcome import MB
from pitwatch.site.description import Site

_TIME_ERROR = 5
_SLOW_WRITE_S = 0.5
_IN_MEMORY = ("tmpfs", "ramfs")
_ON_A_NETWORK = ("nfs", "nfs4", "cifs", "smb3", "fuse.sshfs")


def examine_clock(site: Site) -> Iterator[Finding]:
    now = f"{datetime.now(site.zone):%Y-%m-%d %H:%M:%S} in {site.zone}"
    remedy = "point chrony or systemd-timesyncd at the time server that the sensors use"
    # With a zeroed request, adjtimex changes nothing and returns the clock's state.
    state = ctypes.CDLL(None).adjtimex(ctypes.create_string_buffer(512))
    if time.time() * 1000 < EARLIEST_PLAUSIBLE:
        yield Finding("fail", "clock", f"it has not been set: it says {now}", remedy)
    elif state == _TIME_ERROR:
        yield Finding("warn", "clock", f"it says {now}, and follows no time server", remedy)
    elif state < 0:
        yield Finding("unknown", "clock", f"it says {now}; the kernel will not say if that is true")
    else:
        yield Finding("ok", "clock", f"it says {now}, and follows a time server")


def nearest_existing(path: Path) -> Path:
    path = Path(os.path.realpath(path))
    return next(folder for folder in (path, *path.parents) if os.path.exists(folder))


def examine_disk(site: Site) -> Iterator[Finding]:
    folder = nearest_existing(site.data_dir)
    yield _room(site, folder)
    kind = _file_system(folder)
    if kind in _IN_MEMORY + _ON_A_NETWORK:
        risk = "a power cut empties it" if kind in _IN_MEMORY else "SQLite is not safe there"
        found = f"{folder} is on {kind}, and {risk}"
        yield Finding("fail", "disk", found, "set data_dir to a folder on a local disk")
    if os.statvfs(folder).f_flag & os.ST_RDONLY:
        found = f"{folder} is on a read-only file system"
        yield Finding("fail", "disk", found, "look for disk errors in dmesg, then run fsck")
    elif os.access(folder, os.W_OK) and folder.is_dir():
        yield _trial_write(folder)
    for kept in sorted(site.data_dir.glob("*corrupt*.db")):
        remedy = "the disk may be failing; move the file elsewhere once it has been looked at"
        yield Finding("warn", "disk", f"{kept} was set aside as corrupt", remedy)


def _room(site: Site, folder: Path) -> Finding:
    free, history = shutil.disk_usage(folder).free / MB, site.history
    used = sum(file.stat().st_size for file in site.data_dir.glob("*.db")) / MB
    found = f"{free:,.0f} MB are free; the store uses {used:,.0f} of its {history.budget_mb:,.0f}"
    if free <= history.low_disk_mb:
        return Finding("fail", "disk", found, f"make room on the disk that holds {folder}")
    if (fits := free + used - history.low_disk_mb) < history.budget_mb:
        remedy = f"the disk would fill first; under [history] set budget_mb below {fits:.0f}"
        return Finding("warn", "disk", found, remedy)
    return Finding("ok", "disk", found)


def _file_system(folder: Path) -> str:
    mounts = (line.split() for line in os.fsdecode(Path("/proc/mounts").read_bytes()).splitlines())
    kinds = {Path(place.replace(r"\040", " ")): kind for _, place, kind, *_ in mounts}
    return next((kinds[place] for place in (folder, *folder.parents) if place in kinds), "")


def _trial_write(folder: Path) -> Finding:
    """To a file that has no name, so nothing is left behind."""
    started = time.monotonic()
    try:
        with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
            file.write(bytes(4096))
            os.fsync(file.fileno())
    except OSError as error:
        found = f"a trial write to {folder} failed ({error.strerror})"
        return Finding("fail", "disk", found, "make room, or look for disk errors in dmesg")
    took_s = time.monotonic() - started
    found = f"a trial write took {took_s * 1000:,.0f} ms"
    if took_s > _SLOW_WRITE_S:
        return Finding("warn", "disk", found, "each alarm waits for one; fit a faster disk")
    return Finding("ok", "disk", found)
