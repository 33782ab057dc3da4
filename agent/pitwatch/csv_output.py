"""Write CSV that a spreadsheet opens safely and that a program reads back exactly."""

import csv
import os
import re
import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import TextIO

from pitwatch.errors import UserError

_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_SIGNED_NUMBER = re.compile(r" *[+-]((\d+([.,]\d+)*[.,]?|[.,]\d+)([eE][+-]?\d+)? ?%?|-*) *")
_NEEDS_QUOTES = re.compile(r'[",\n]')
# A terminal acts on these, and a spreadsheet has no use for them.
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


def write_csv(
    header: Iterable[object], rows: Iterable[Iterable[object]], out: Path | None = None
) -> None:
    """Write to standard output, or to `out`, which appears whole or not at all."""
    with destination(out) as stream:
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerows(map(_cell, row) for row in chain([header], rows))


def csv_cell(value: object) -> str:
    """For a caller that puts lines together itself."""
    text = str(_cell(value))
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _cell(value: object) -> object:
    if isinstance(value, str):
        if not value.isprintable():
            # csv quotes only its own line ending, so a bare CR would start a new row.
            value = _CONTROL.sub("\ufffd", re.sub(r"\r\n?", "\n", value))
        if _FORMULA.match(value) and not _SIGNED_NUMBER.fullmatch(value):
            return "'" + value
        return value
    if value is None or value != value:
        return ""
    if isinstance(value, float):
        return float.__repr__(value)  # numpy's own repr adds its type name
    return _cell(str(value).lower() if isinstance(value, bool) else str(value))


@contextmanager
def destination(out: Path | None) -> Iterator[TextIO]:
    if out is None:
        yield sys.stdout
    elif out.exists() and not out.is_file():
        # A pipe or device must be written to, never replaced.
        with out.open("w", encoding="utf-8", newline="") as stream:
            yield stream
    else:
        with _replacing(out) as stream:
            yield stream


@contextmanager
def _replacing(out: Path) -> Iterator[TextIO]:
    target = out.resolve()
    draft = target.with_name(f".pitwatch-{secrets.token_hex(6)}.part")
    try:
        stream = draft.open("x", encoding="utf-8", newline="")
    except OSError as error:
        raise UserError(
            f"{out}: cannot be written ({error.strerror}); choose a folder that you can write to"
        ) from None
    try:
        with stream:
            if target.exists():
                shutil.copymode(target, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    except OSError as error:
        error.filename = error.filename or out  # a full disk names no file
        raise
    finally:
        draft.unlink(missing_ok=True)
