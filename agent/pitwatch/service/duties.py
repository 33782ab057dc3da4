"""Slow work that the agent arranges, and leaves to other processes."""

import subprocess
import sys
import threading
from typing import NamedTuple, Protocol

from pitwatch.engine.core import Engine
from pitwatch.priority import ERRAND_NICENESS, give_way
from pitwatch.site.description import Site


class Duty(Protocol):
    name: str
    """Its key in the heartbeat."""

    def attend(self, engine: Engine, now: int) -> None:
        """Called on the loop several times a second; it must not block or touch the disk.

        A reload replaces the engine, so a duty keeps no reference to it.
        """

    def status(self) -> object: ...

    def close(self) -> None: ...


class Outcome(NamedTuple):
    succeeded: bool
    output: str
    last_error_line: str


def last_words(errors: bytes, exit_status: int) -> str:
    """Why a process ended, as far as it said."""
    last_line = errors.decode(errors="replace").strip().rpartition("\n")[2]
    return last_line or f"exit status {exit_status}"


class Errand:
    """One pitwatch command at a time, run at low priority in a process of its own."""

    def __init__(self) -> None:
        self.is_running = False
        self._outcome: Outcome | None = None
        self._process: subprocess.Popen[bytes] | None = None

    def start(self, site: Site, *words: str) -> None:
        """Starting a process can wait on the disk, so even that is done on a thread."""
        self.is_running = True
        # The file may have been edited to name another folder than the one that the agent uses.
        words += (f"--data-dir={site.data_dir.absolute()}", str(site.path.absolute()))
        threading.Thread(target=self._run, args=words, name="errand", daemon=True).start()

    def outcome(self) -> Outcome | None:
        """Given once, when the command has ended."""
        outcome = self._outcome
        if outcome:
            self._outcome, self.is_running = None, False
        return outcome

    def cancel(self) -> None:
        if process := self._process:
            process.terminate()

    def _run(self, *words: str) -> None:
        try:
            self._process = process = subprocess.Popen(
                [sys.executable, "-m", "pitwatch", *words],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
            give_way(ERRAND_NICENESS, process.pid)
            output, errors = process.communicate()
            last_line = last_words(errors, process.returncode)
            self._outcome = Outcome(
                process.returncode == 0, output.decode(errors="replace"), last_line
            )
        except OSError as error:
            self._outcome = Outcome(False, "", str(error))
