"""The [delivery] section."""

from typing import Annotated

from pydantic import Field

from pitwatch.site.entries import Entry

KEY_PREFIX = "ed25519:"
_PublicKey = Annotated[str, Field(pattern=rf"^{KEY_PREFIX}[0-9a-f]{{64}}$")]


class DeliveryEntry(Entry):
    trusted_keys: list[_PublicKey] = Field(
        [], description='a list of the keys that `pitwatch models keygen` prints: ["ed25519:…"]'
    )
    largest_mb: float = Field(32, gt=0, le=100, description="megabytes, above 0 and up to 100")
    drift_window_s: float = Field(
        86_400, ge=1, le=366 * 86_400, description="seconds, from 1 to a year"
    )
    drift_ratio: float = Field(2, gt=1, description="a number above 1")
    drift_outside_pct: float = Field(50, gt=0, le=100, description="a percentage, above 0")

    @property
    def largest_bytes(self) -> int:
        return round(self.largest_mb * 1e6)
