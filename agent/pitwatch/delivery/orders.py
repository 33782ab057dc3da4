"""An order to change a site's models, and the Ed25519 signature that lets it travel over MQTT."""

import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec

from pitwatch.errors import UserError
from pitwatch.site.delivery import KEY_PREFIX
from pitwatch.site.ledger import Action

if TYPE_CHECKING:  # cryptography is loaded with the first delivery
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

ORDER_TOPIC, PARTS_TOPIC = "order", "parts/"
LARGEST_ORDER_BYTES = 1 << 18
SMALLEST_PART_BYTES = 512
LONGEST_TEXT = 500
# Signed along with the order, so that nothing which this key signs elsewhere can pass for one.
_PURPOSE = b"pitwatch model order 1\n"
_Text = Annotated[str, msgspec.Meta(max_length=LONGEST_TEXT)]


class ModelOrder(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    id: Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{16}\Z")]
    site: _Text
    action: Action
    models: Annotated[list[_Text], msgspec.Meta(min_length=1)]
    by: _Text
    why: _Text
    # The rest is for MQTT.
    serial: Annotated[int, msgspec.Meta(ge=0, le=1 << 53)] = 0
    expires: int = 0
    """Epoch ms, by the gateway's clock."""
    sha256: _Text = ""
    size: Annotated[int, msgspec.Meta(ge=0)] = 0
    part_bytes: Annotated[int, msgspec.Meta(ge=SMALLEST_PART_BYTES)] = SMALLEST_PART_BYTES

    @property
    def parts(self) -> int:
        return -(-self.size // self.part_bytes)


class Signed(msgspec.Struct):
    """`order` stays as it was written, since the signature is of its bytes."""

    order: msgspec.Raw
    signature: bytes = b""

    def read(self) -> ModelOrder:
        return msgspec.json.decode(self.order, type=ModelOrder)

    def signer(self, trusted_keys: list[str]) -> str | None:
        from cryptography.exceptions import InvalidSignature
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

        for key in trusted_keys:
            with suppress(InvalidSignature):
                public = Ed25519PublicKey.from_public_bytes(bytes.fromhex(key[len(KEY_PREFIX) :]))
                public.verify(self.signature, _PURPOSE + bytes(self.order))
                return key
        return None


def sign(order: ModelOrder, key: "Ed25519PrivateKey") -> bytes:
    body = msgspec.json.encode(order)
    return msgspec.json.encode(Signed(msgspec.Raw(body), key.sign(_PURPOSE + body)))


def make_key(path: Path) -> str:
    """Write a private key that only its owner can read, and return the public one."""
    from cryptography.hazmat.primitives import serialization as formats
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

    key = Ed25519PrivateKey.generate()
    pem = key.private_bytes(
        formats.Encoding.PEM, formats.PrivateFormat.PKCS8, formats.NoEncryption()
    )
    try:
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(pem)
    except FileExistsError:
        raise UserError(f"{path}: it exists, and may be a key in use; name a new file") from None
    return KEY_PREFIX + key.public_key().public_bytes_raw().hex()


def read_key(path: Path) -> "Ed25519PrivateKey":
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
    from cryptography.hazmat.primitives.serialization import load_pem_private_key

    with suppress(ValueError, TypeError, UnsupportedAlgorithm):
        if isinstance(key := load_pem_private_key(path.read_bytes(), None), Ed25519PrivateKey):
            return key
    raise UserError(
        f"{path}: it is not an Ed25519 private key in PEM without a password; "
        "make one with pitwatch models keygen"
    )
