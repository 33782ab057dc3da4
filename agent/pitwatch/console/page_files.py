"""The page's own files, from memory: no thread is needed, and a stalled disk does not matter."""

import zlib
from mimetypes import guess_type
from pathlib import Path

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

_FOLDER = Path(__file__).with_name("static")


def page_routes() -> list[Route]:
    files = (file for file in _FOLDER.rglob("*") if file.is_file())
    return [
        _route("/", _FOLDER / "index.html"),
        *(_route(f"/{file.relative_to(_FOLDER)}", file) for file in files),
    ]


def _route(path: str, file: Path) -> Route:
    content, kind = file.read_bytes(), guess_type(file.name)[0] or "text/plain"
    headers = {"etag": f'"{zlib.crc32(content):08x}"'}

    async def endpoint(request: Request) -> Response:
        if request.headers.get("if-none-match") == headers["etag"]:
            return Response(None, 304, headers)
        return Response(content, 200, headers, kind)

    return Route(path, endpoint)
