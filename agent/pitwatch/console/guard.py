"""What every request passes first: the right host, the right origin, and the named proxy."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pitwatch.console.exposure import Exposure

_HOST = re.compile(r"(\[[0-9a-f:]+\]|[a-z0-9._-]+)(:\d{1,5})?")
_SIGNS_OF_A_PROXY = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip", "via")
_HEADERS = {
    # Trusted types with no policy: the browser itself refuses to turn any text into markup.
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
}


class Guard:
    def __init__(self, app: ASGIApp, exposure: Exposure) -> None:
        self._app, self._exposure = app, exposure

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                is_data = scope["path"].startswith("/api/")
                headers["cache-control"] = "no-store" if is_data else "no-cache"
            await send(message)

        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
        elif (objection := self._objection(scope)) is None:
            await self._app(scope, receive, send_guarded)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            await PlainTextResponse(objection, 403)(scope, receive, send_guarded)

    def _objection(self, scope: Scope) -> str | None:
        headers, exposure = Headers(scope=scope), self._exposure
        host = _HOST.fullmatch(headers.get("host", "").lower())
        if not host or host[1] not in exposure.names:
            return "The console does not answer to this name. Add it to names in [console]."
        if exposure.proxy:
            if scope["client"][0] != exposure.proxy:
                return "The console answers only through its proxy."
            if headers.get("x-forwarded-proto") != "https":
                return "The proxy must use TLS, and say so with X-Forwarded-Proto: https."
            # Only the last address is the proxy's word; a browser may have sent the others.
            forwarded = ",".join(headers.getlist("x-forwarded-for")).rpartition(",")[2].strip()
            scope["client"] = (forwarded or exposure.proxy, 0)
        elif any(name in headers for name in _SIGNS_OF_A_PROXY):
            return "The request came through a proxy. Name it as proxy in [console]."
        origin = headers.get("origin")
        if origin is None and scope.get("method") in ("GET", "HEAD"):
            # A link from elsewhere may open the page, but may not ask for data.
            is_ours = not scope["path"].startswith("/api/") or (
                headers.get("sec-fetch-site", "none") in ("none", "same-origin")
            )
        else:
            is_ours = origin == f"{exposure.scheme}://{host[0]}"
        return None if is_ours else "The request did not come from the console's own page."
