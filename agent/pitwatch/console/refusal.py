"""A request that the console will not, or cannot, answer."""

import msgspec
from starlette.responses import Response

from pitwatch.words import Words


class Refusal(Exception):
    def __init__(self, status: int, en: str, zh: str) -> None:
        super().__init__(en)
        self.status, self.words = status, Words(en, zh)

    def response(self) -> Response:
        return as_json({"problem": self.words}, self.status)


def as_json(content: object, status: int = 200) -> Response:
    """Words become [en, zh], and NaN becomes null."""
    return Response(msgspec.json.encode(content), status, media_type="application/json")
