"""The accounts file: names, roles and salted scrypt hashes."""

import fcntl
import hashlib
import hmac
import os
import secrets
import tempfile
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, Self

import msgspec

from pitwatch.errors import UserError
from pitwatch.site.description import Site

Role = Literal["viewer", "operator"]
SHORTEST_PASSWORD, LONGEST_PASSWORD, LONGEST_NAME = 10, 500, 64


class Account(msgspec.Struct, frozen=True):
    role: Role
    salt: bytes
    scrypt: bytes

    @classmethod
    def with_password(cls, role: Role, password: str) -> Self:
        if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD:
            raise UserError(
                f"A password has {SHORTEST_PASSWORD} to {LONGEST_PASSWORD} characters; "
                "a few words make a good one"
            )
        salt = secrets.token_bytes(16)
        return cls(role, salt, _hash(password, salt))

    def has_password(self, password: str) -> bool:
        return hmac.compare_digest(_hash(password, self.salt), self.scrypt)


NOBODY = Account("viewer", bytes(16), b"")
"""Stands in for an unknown name, so that it takes as long to refuse as a wrong password."""


def accounts_path(site: Site) -> Path:
    return site.path.parent / site.console.accounts_file


def typed(text: str) -> str:
    """A Chinese input method may give full-width letters and digits for the same keys."""
    return unicodedata.normalize("NFKC", text)


def read_accounts(path: Path) -> dict[str, Account]:
    try:
        return msgspec.json.decode(path.read_bytes(), type=dict[str, Account])
    except FileNotFoundError:
        return {}
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise UserError(
            f"{path}: this is no accounts file ({error}); "
            "restore it, or remove it and use pitwatch account"
        ) from None


@contextmanager
def changing_accounts(path: Path) -> Iterator[dict[str, Account]]:
    """One change at a time, and the file is replaced whole or not at all."""
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        accounts = read_accounts(path)
        yield accounts
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            draft = Path(scratch, path.name)
            draft.touch(0o600)
            with draft.open("wb") as file:
                file.write(msgspec.json.format(msgspec.json.encode(accounts)) + b"\n")
                file.flush()
                os.fsync(file.fileno())
            if path.exists():  # a change made with sudo must not lock the console's user out
                before = path.stat()
                os.chown(draft, before.st_uid, before.st_gid)
                draft.chmod(before.st_mode)
            draft.replace(path)
    finally:
        os.close(folder)


def _hash(password: str, salt: bytes) -> bytes:
    secret = typed(password).encode(errors="surrogateescape")
    return hashlib.scrypt(secret, salt=salt, n=2**15, r=8, p=3, maxmem=2**26, dklen=32)
