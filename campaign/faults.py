"""A disk and a wall clock that go wrong on demand, for one process and its scratch folder only."""

import subprocess
from enum import Enum
from pathlib import Path


class Health(Enum):
    SOUND = b"."
    FULL = b"f"
    READ_ONLY = b"r"
    SLOW = b"s"
    STALLED = b"h"
    UNREADABLE = b"u"


class Disk:
    def __init__(self, folder: Path) -> None:
        library, source = folder / "faulty_disk.so", Path(__file__).with_name("faulty_disk.c")
        subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source, "-ldl"], check=True)
        self._switch = folder / "disk"
        self._switch.write_bytes(Health.SOUND.value)
        self.env = {
            "LD_PRELOAD": str(library),
            "FAULTY_FOLDER": str(folder.resolve() / "data"),
            "FAULTY_SWITCH": str(self._switch),
        }

    def become(self, health: Health) -> None:
        with self._switch.open("r+b") as switch:  # in place, since the agent has it mapped
            switch.write(health.value)


class Clock:
    def __init__(self, folder: Path) -> None:
        library = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)
        if library is None:
            raise FileNotFoundError("libfaketime is needed: apt-get install faketime")
        self._offset = folder / "clock"
        self.set(0)
        self.env = {
            "LD_PRELOAD": str(library),
            "FAKETIME_TIMESTAMP_FILE": str(self._offset),
            "FAKETIME_NO_CACHE": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
            "FAKETIME_FORCE_MONOTONIC_FIX": "0",
            "NO_FAKE_STAT": "1",
        }

    def set(self, offset_s: int) -> None:
        draft = self._offset.with_suffix(".new")
        draft.write_text(f"{offset_s:+}\n")
        draft.replace(self._offset)
