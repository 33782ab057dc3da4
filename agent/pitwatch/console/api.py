"""The requests that a page makes. Every one but signing in needs a user."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Annotated, TypeVar

import msgspec
from starlette.requests import HTTPConnection, Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route, WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from pitwatch.console import models, places
from pitwatch.console.accounts import LONGEST_NAME, LONGEST_PASSWORD
from pitwatch.console.desk import Desk
from pitwatch.console.orders import Orders, carry_out
from pitwatch.console.picture import heartbeat_of
from pitwatch.console.refusal import Refusal, as_json
from pitwatch.console.sessions import User
from pitwatch.console.trends import BUCKETS, SPARKLINE_BUCKETS, sparklines, trend
from pitwatch.errors import UserError
from pitwatch.history.events import LAST_SEQ
from pitwatch.inputs.readings import LATEST_TS

LARGEST_BODY = 256 << 10
LONGEST_PERIOD_MS = 400 * 86_400_000
EVENTS_A_PAGE = 100
MOST_WATCHED = 200
_SPARKLINE_MS, _MOST_SPARKLINES = 600_000, 50
_COOKIE_LIFE_S = 400 * 86400  # the session, not the cookie, decides when it ends
_Moment = Annotated[int, msgspec.Meta(ge=0, le=LATEST_TS)]
_Text = Annotated[str, msgspec.Meta(max_length=200)]
_Watched = Annotated[list[_Text], msgspec.Meta(max_length=MOST_WATCHED)]
Shape = TypeVar("Shape")


class _Credentials(msgspec.Struct):
    name: Annotated[str, msgspec.Meta(max_length=LONGEST_NAME)]
    password: Annotated[str, msgspec.Meta(max_length=LONGEST_PASSWORD)]


class _Period(msgspec.Struct):
    of: _Text
    span: Annotated[int, msgspec.Meta(ge=1000, le=LONGEST_PERIOD_MS)]
    end: Annotated[int, msgspec.Meta(ge=LONGEST_PERIOD_MS, le=LATEST_TS)] | None = None

    def bounds(self, steps: int) -> tuple[int, int]:
        """A period that ends now moves by whole steps, so that its buckets keep their readings."""
        step = self.span // steps
        end = self.end or (_now() // step + 1) * step
        return end - self.span, end


class _Search(msgspec.Struct):
    text: _Text | None = None
    level: _Text | None = None
    type: _Text | None = None
    start: _Moment | None = None
    end: _Moment | None = None
    before: Annotated[int, msgspec.Meta(ge=0, le=LAST_SEQ)] = LAST_SEQ


class Api:
    def __init__(self, desk: Desk, is_encrypted: bool, port: int) -> None:
        self._desk, self._is_encrypted = desk, is_encrypted
        # Cookies know nothing of ports, and two consoles may share a host.
        self._cookie = f"{'__Host-' if is_encrypted else ''}pitwatch-{port}"
        # Slow reads wait here, and so leave threads for commands and for the live values.
        self._reading = asyncio.Semaphore(2)

    def routes(self) -> list[BaseRoute]:
        reads = {
            "site": self._site,
            "doubtful": self._doubtful,
            "events": self._events,
            "trend": self._trend,
            "sparklines": self._sparklines,
            "goaf": self._goaf,
            "faces": self._faces,
            "heat-map": self._heat_map,
            "models": self._models,
            "calculators": self._calculators,
        }
        writes = {
            "commands": self._commands,
            "missed-seen": self._missed_seen,
            "calculate": self._calculate,
        }
        return [
            *(Route(f"/api/{name}", self._for_users(read)) for name, read in reads.items()),
            *(
                Route(f"/api/{name}", self._for_users(write), methods=["POST"])
                for name, write in writes.items()
            ),
            Route("/api/sign-in", self._sign_in, methods=["POST"]),
            Route("/api/sign-out", self._sign_out, methods=["POST"]),
            WebSocketRoute("/api/live", self._live),
        ]

    def _user(self, connection: HTTPConnection) -> User | None:
        return self._desk.sessions.user(connection.cookies.get(self._cookie, ""))

    def _for_users(
        self, answer: Callable[[Request], Awaitable[object]]
    ) -> Callable[[Request], Awaitable[Response]]:
        async def endpoint(request: Request) -> Response:
            if (user := self._user(request)) is None:
                raise Refusal(401, "Sign in first", "请先登录")
            request.state.user = user
            try:
                return as_json(await answer(request))
            except (UserError, OSError) as error:
                raise Refusal(503, str(error), str(error)) from None

        return endpoint

    async def _read(self, work: Callable[[], Shape]) -> Shape:
        async with self._reading:
            return await asyncio.to_thread(work)

    async def _live(self, socket: WebSocket) -> None:
        """A page sends the signals that it has in view, and gets their values with each picture."""
        desk = self._desk
        watched: list[str] = []

        async def push() -> None:
            picture = sent = None
            with suppress(WebSocketDisconnect, RuntimeError):  # the page has gone
                while True:
                    picture = await desk.next_picture(picture)
                    if (user := self._user(socket)) is None:
                        return await socket.close()
                    values = dict.fromkeys(watched) | desk.latest.of(desk.catalogue, watched)
                    await socket.send_text(picture.message(user, sent, values))
                    sent = picture.rows

        if self._user(socket) is None:
            return await socket.close()
        await socket.accept()
        pushing = asyncio.create_task(push())
        try:
            with suppress(msgspec.DecodeError, RecursionError):
                while text := (await socket.receive()).get("text"):
                    watched[:] = msgspec.json.decode(text, type=_Watched)
                    desk.hurry()
        finally:
            pushing.cancel()

    async def _sign_in(self, request: Request) -> Response:
        given = await _body(request, _Credentials)
        address = request.client.host if request.client else ""
        token = await self._desk.sessions.sign_in(given.name, given.password, address)
        response = as_json({})
        response.set_cookie(
            self._cookie,
            token,
            _COOKIE_LIFE_S,
            secure=self._is_encrypted,
            httponly=True,
            samesite="strict",
        )
        return response

    async def _sign_out(self, request: Request) -> Response:
        self._desk.sessions.sign_out(request.cookies.get(self._cookie, ""))
        return as_json({})

    async def _commands(self, request: Request) -> object:
        name = _operator(request).name
        orders, desk = await _body(request, Orders), self._desk
        orders.by = name or orders.by
        site_id = desk.catalogue.site.id
        return {"failures": await asyncio.to_thread(carry_out, orders, desk.overview, site_id)}

    async def _missed_seen(self, request: Request) -> object:
        _operator(request)
        for view in self._desk.overview.sites():
            self._desk.overview.forget_missed(view.id)
        return {}

    async def _site(self, request: Request) -> object:
        catalogue = self._desk.catalogue
        site = catalogue.site
        return {
            "id": site.id,
            "version": catalogue.version,
            "zone": site.zone.key,
            "language": site.language,
            "simulated": site.simulated,
            "user": request.state.user._asdict(),
            "signals": catalogue.signals,
        }

    async def _doubtful(self, _: Request) -> object:
        return await self._read(lambda: self._desk.latest.doubtful(self._desk.catalogue))

    async def _events(self, request: Request) -> object:
        search = _query(request, _Search)
        events = await self._read(
            lambda: self._desk.events.events(
                search.start,
                search.end,
                before_seq=search.before,
                type=search.type,
                level=search.level,
                text=search.text,
                limit=EVENTS_A_PAGE + 1,
            )
        )
        return {"events": events[:EVENTS_A_PAGE], "has_more": len(events) > EVENTS_A_PAGE}

    async def _trend(self, request: Request) -> object:
        period, desk, catalogue = _query(request, _Period), self._desk, self._desk.catalogue
        if (signal := catalogue.site.signals.get(period.of)) is None:
            raise Refusal(404, f"The site file has no {period.of}", f"站点文件中没有 {period.of}")
        start, end = period.bounds(BUCKETS)
        drawn = await self._read(lambda: trend(desk.history, catalogue, signal, start, end))
        return drawn | {"start": start, "end": end}

    async def _sparklines(self, request: Request) -> object:
        desk, ids = self._desk, request.query_params.get("of", "").split(",")[:_MOST_SPARKLINES]
        start, end = _Period("", _SPARKLINE_MS).bounds(SPARKLINE_BUCKETS)
        return await self._read(lambda: sparklines(desk.history, desk.catalogue, ids, start, end))

    async def _goaf(self, _: Request) -> object:
        return places.goafs(self._desk.catalogue, self._desk.latest)

    async def _faces(self, _: Request) -> object:
        return places.faces(self._desk.catalogue, self._desk.latest)

    async def _heat_map(self, request: Request) -> object:
        period, site = _query(request, _Period), self._desk.catalogue.site
        if (face := self._desk.catalogue.faces.get(period.of)) is None:
            raise Refusal(404, "There is no such face", "没有此工作面")
        start, end = period.bounds(places.HEAT_MAP_COLUMNS)
        return await self._read(lambda: places.heat_map(self._desk.history, site, face, start, end))

    async def _models(self, _: Request) -> object:
        desk = self._desk
        return models.running_models(desk.catalogue, desk.latest, heartbeat_of(desk.view).models)

    async def _calculators(self, _: Request) -> object:
        return await self._read(lambda: models.calculator_forms(self._desk.catalogue.site))

    async def _calculate(self, request: Request) -> object:
        question = await _body(request, models.Question)
        return await self._read(lambda: models.calculate(self._desk.catalogue.site, question))


def _now() -> int:
    return time.time_ns() // 1_000_000


def _operator(request: Request) -> User:
    user: User = request.state.user
    if user.role != "operator":
        raise Refusal(403, "Only an operator may do this", "只有操作员可以执行此操作")
    return user


def _malformed(error: Exception) -> Refusal:
    return Refusal(400, f"The request is wrong: {error}", f"请求有误：{error}")


def _query(request: Request, shape: type[Shape]) -> Shape:
    try:
        return msgspec.convert(dict(request.query_params), shape, strict=False)
    except msgspec.ValidationError as error:
        raise _malformed(error) from None


async def _body(request: Request, shape: type[Shape]) -> Shape:
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > LARGEST_BODY:
            raise Refusal(413, "The request is too large", "请求过大")
    try:
        return msgspec.json.decode(body, type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise _malformed(error) from None
