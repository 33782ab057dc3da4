"""Put the console together, and serve it."""

import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import uvicorn
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from pitwatch.console.api import LARGEST_BODY, Api
from pitwatch.console.desk import Desk
from pitwatch.console.exposure import Exposure
from pitwatch.console.guard import Guard
from pitwatch.console.page_files import page_routes
from pitwatch.console.refusal import Refusal


def serve(desk: Desk, exposure: Exposure, listener: socket.socket) -> None:
    """Until SIGINT or SIGTERM."""

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        async with desk.running():
            yield

    async def refuse(_: Request, error: Exception) -> Response:
        return error.response() if isinstance(error, Refusal) else Response(status_code=400)

    api = Api(desk, exposure.scheme == "https", listener.getsockname()[1])
    app = Starlette(
        routes=[*api.routes(), *page_routes()],
        exception_handlers={Refusal: refuse, ClientDisconnect: refuse},
        lifespan=lifespan,
    )
    config = uvicorn.Config(
        Guard(app, exposure),
        ws="websockets-sansio",
        ws_max_size=LARGEST_BODY,
        ws_per_message_deflate=False,
        ssl_certfile=exposure.cert_file,
        ssl_keyfile=exposure.key_file,
        proxy_headers=False,  # the guard reads them, from the named proxy alone
        server_header=False,
        log_config=None,
        log_level="warning",
        access_log=False,
        timeout_graceful_shutdown=2,
    )
    uvicorn.Server(config).run([listener])
