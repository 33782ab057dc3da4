"""Event numbers that are never used twice, and that have no gaps unless they must.

When the disk fails, events go out unstored, so the store does not know the last number used.
Numbers are therefore reserved ahead, in a file of their own that outlives a lost database. A
marker in shared memory, which survives kill -9 and cannot stall, vouches that nothing unstored
has gone out. Only without it, as after a power cut, does the next run skip the reserve.
"""

import os
from contextlib import suppress
from pathlib import Path

import msgspec

RESERVE = 1_000_000
_MARKERS = Path("/dev/shm")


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
        try:
            old = msgspec.json.decode(self._path.read_bytes(), type=_Reservation)
        except (OSError, ValueError):
            old = None
        # Starting at the clock keeps numbers new even if the whole folder has been replaced.
        beyond = max(wall, old.reserved if old else 1, next_stored or 1)
        self.next_seq = beyond
        if old and next_stored and (old.run is None or _take_marker(old.run)):
            self.next_seq = max(old.next_seq, next_stored)
        with suppress(OSError):
            (_MARKERS / self._run).touch()
        self._reserved = 0
        try:
            self.reserve(self.next_seq)
        except OSError:
            self.next_seq = beyond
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
        draft = self._path.with_suffix(".new")
        with draft.open("wb") as file:
            file.write(msgspec.json.encode(reservation))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self._path)
        folder = os.open(self._path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def _take_marker(run: str) -> bool:
    try:
        (_MARKERS / Path(run).name).unlink()
    except OSError:
        return False
    return True
