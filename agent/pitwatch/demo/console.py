"""The demo's console: a process of its own, as at a mine, that ends when the demo does."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pitwatch.errors import UserError


@contextmanager
def console_process(site: Path, port: int) -> Iterator[subprocess.Popen[str]]:
    """Its standard input closes however the demo ends, a kill included, and then it stops."""
    words = ["console", str(site), "--port", str(port), "--with-stdin"]
    with subprocess.Popen(
        [sys.executable, "-m", "pitwatch", *words],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        process_group=0,  # Ctrl-C is the demo's to handle
    ) as process:
        yield process


def address_of(process: subprocess.Popen[str]) -> str:
    assert process.stdout
    if address := process.stdout.readline().strip():
        return str(address)
    raise UserError("The demo has stopped, since its console could not start")
