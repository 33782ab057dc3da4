"""Event numbers that are never used twice, and that have no gaps unless they must.

When the disk fails, events go out unstored, so the store does not know the last number used.
Numbers are therefore reserved ahead, in a file of their own that outlives a lost database. A
marker in shared memory, which survives kill -9 and cannot stall, vouches that nothing unstored
has gone out. Only without it, as after a power cut, does the next run skip the reserve.
"""

import os
import zlib
from contextlib import suppress
from pathlib import Path

import msgspec

from pitwatch.disk import sync

RESERVE = 1_000_000
_FILE_BYTES = 128
MARKERS = Path("/dev/shm")


class _Reservation(msgspec.Struct):
    next_seq: int
    reserved: int
    run: str | None
    """The marker of the run that wrote this; None once it has ended with everything stored."""


class Numbering:
    def __init__(self, folder: Path, next_stored: int | None, wall: int) -> None:
        """`next_stored` follows the store's last event; None if the store is new or unreadable."""
        self._path = folder / "event-numbers.json"
        self._run = f"pitwatch-{os.urandom(8).hex()}"
        # Runs that could not save their reservation leave word of it here, until the next boot.
        self._unsaved = MARKERS / f"pitwatch-{zlib.crc32(bytes(folder.resolve())):08x}.json"
        old, unsaved = _read(self._path), _read(self._unsaved)
        # Starting at the clock keeps numbers new even if the whole folder has been replaced.
        beyond = max(wall, next_stored or 1, *(each.reserved for each in (old, unsaved) if each))
        self.next_seq = beyond
        if old and next_stored and (old.run is None or _take_marker(old.run)) and not unsaved:
            self.next_seq = max(old.next_seq, next_stored)
        with suppress(OSError):
            (MARKERS / self._run).touch()
        self._reserved = 0
        try:
            self.reserve(self.next_seq)
        except OSError:
            self.next_seq = beyond
            with suppress(OSError):
                self._unsaved.write_bytes(_encode(_Reservation(beyond, beyond + RESERVE, None)))
        self.has_skipped = self.next_seq == beyond and (old is not None or (next_stored or 1) > 1)

    def reserve(self, next_seq: int) -> None:
        if next_seq + RESERVE // 2 > self._reserved:
            self._save(_Reservation(next_seq, next_seq + RESERVE, self._run))
            self._reserved = next_seq + RESERVE

    def stop_vouching(self) -> None:
        """Call before an unstored event goes out."""
        _take_marker(self._run)

    def close(self, next_seq: int) -> None:
        self._save(_Reservation(next_seq, next_seq + RESERVE, None))
        self.stop_vouching()

    def _save(self, reservation: _Reservation) -> None:
        """In place, within one sector: that is atomic, and needs no room on a full disk."""
        is_new = not self._path.exists()
        handle = os.open(self._path, os.O_WRONLY | os.O_CREAT, 0o666)
        try:
            os.write(handle, _encode(reservation))
            os.fsync(handle)
        finally:
            os.close(handle)
        if is_new:
            sync(self._path.parent)
        with suppress(OSError):
            self._unsaved.unlink()


def _encode(reservation: _Reservation) -> bytes:
    return msgspec.json.encode(reservation).ljust(_FILE_BYTES)


def _read(path: Path) -> _Reservation | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=_Reservation)
    except (OSError, ValueError):
        return None


def _take_marker(run: str) -> bool:
    try:
        (MARKERS / Path(run).name).unlink()
    except OSError:
        return False
    return True
