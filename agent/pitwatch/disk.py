"""Make what has been written outlast a power cut."""

import os
from pathlib import Path


def sync(path: Path) -> None:
    """A file's content, or the names in a folder."""
    handle = os.open(path, os.O_RDONLY)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)
