"""The hash chain over stored events, by which an altered or missing one shows."""

import hashlib

FIRST_LINK = bytes(32)


def next_link(previous: bytes, body: bytes) -> bytes:
    return hashlib.sha256(previous + body).digest()
