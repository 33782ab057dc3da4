"""A bundle in transit: its files in memory, or as one zip archive."""

import hashlib
import io
import zipfile
from collections.abc import Mapping
from pathlib import Path

from pitwatch.errors import UserError
from pitwatch.models.manifest import MANIFEST_FILE, MODEL_FILE, REPORT_FILE

ROWS_FILE = "rows.csv"
"""What a retrained model learnt from, which the next retraining starts with."""
_FILES = (MANIFEST_FILE, MODEL_FILE, REPORT_FILE, ROWS_FILE)

Files = Mapping[str, bytes]


def read_bundle(path: Path, largest_bytes: int) -> Files:
    """From a bundle's folder, or a zip of it."""
    found = [path / name for name in _FILES if (path / name).is_file()] if path.is_dir() else [path]
    check_size(sum(each.stat().st_size for each in found), largest_bytes, str(path))
    if not path.is_dir():
        return unpack(path.read_bytes(), largest_bytes, str(path))
    return _whole({each.name: each.read_bytes() for each in found}, str(path))


def pack(files: Files) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def unpack(packed: bytes, largest_bytes: int, origin: str) -> Files:
    """Only a bundle's own files are taken, by name. No path in the archive is ever used."""
    files: dict[str, bytes] = {}
    room = largest_bytes
    try:
        with zipfile.ZipFile(io.BytesIO(packed)) as archive:
            for member in archive.infolist():
                if (name := member.filename.replace("\\", "/").rpartition("/")[2]) not in _FILES:
                    continue
                if name in files:
                    raise UserError(f"{origin}: it has {name} twice; zip one bundle alone")
                if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise zipfile.BadZipFile("only deflate can be unpacked within a limit")
                with archive.open(member) as file:
                    files[name] = file.read(room + 1)  # the size that it states may be false
                room -= len(files[name])
                check_size(largest_bytes - room, largest_bytes, origin)
    except UserError:
        raise
    except Exception as error:  # a damaged archive raises errors of half a dozen kinds
        raise UserError(
            f"{origin}: it is not a sound zip file ({error}); copy the bundle again"
        ) from None
    return _whole(files, origin)


def check_size(size: int, largest_bytes: int, origin: str) -> None:
    if size > largest_bytes:
        raise UserError(
            f"{origin}: it is larger than the site's limit of {largest_bytes / 1e6:g} MB; "
            "train a smaller model, or raise largest_mb in [delivery]"
        )


def name_of(files: Files) -> str:
    """It starts as the hash that events and the console show."""
    hashes = {name: hashlib.sha256(files[name]).hexdigest() for name in sorted(files)}
    return f"{hashes[MODEL_FILE][:12]}-{hashlib.sha256(repr(hashes).encode()).hexdigest()[:8]}"


def _whole(files: Files, origin: str) -> Files:
    for name in (MANIFEST_FILE, MODEL_FILE):
        if name not in files:
            raise UserError(
                f"{origin}: there is no {name} in it; name a folder that `pitwatch train` or "
                "`pitwatch retrain` wrote, or a zip of one"
            )
    return files
