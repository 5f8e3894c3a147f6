"""The ASGI app: its routes, its errors, and its start and stop."""

import asyncio
import os
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from contextvars import Context
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from fastapi import FastAPI, Request, Security
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from teamgraph.errors import StoreError, UsageError
from teamgraph.members.adopt import adopted
from teamgraph.redaction import keep_secret, redacted
from teamgraph.runs.budget import Budget
from teamgraph.serve import api, pages, shapes
from teamgraph.serve.chat import routes as chat
from teamgraph.serve.guard import Guard, checked_token
from teamgraph.serve.limits import Limits
from teamgraph.serve.mcp import mcp_server
from teamgraph.serve.refusals import Refusal
from teamgraph.serve.request_log import RequestLog
from teamgraph.serve.service import Service
from teamgraph.workers.logs import logger

if TYPE_CHECKING:
    from teamgraph.workers import Temporal


def create_app(
    member: Any,
    *,
    store: str | os.PathLike[str],
    token: str,
    name: str | None = None,
    budget: Budget | None = None,
    ceiling: Budget | None = None,
    limits: Limits | None = None,
    hosts: Sequence[str] = (),
    context: Any = None,
    temporal: Temporal | str | None = None,
    live_chat: bool = False,
) -> TeamApp:
    """A FastAPI app that serves a member. Run it, or mount it in your own.

    `name` marks its runs in the store; by default it comes from the team's members and tools. `budget` is each
    run's, and clients may change it up to `ceiling`, by default the same. `hosts` are the names that it answers to,
    beside loopback. `context` reaches the tools of every run.

    With `temporal`, workers carry the runs out, and chat clients get each answer whole unless `live_chat` is set.
    """
    settings: dict[str, Any] = {"budget": budget, "ceiling": ceiling, "limits": limits, "context": context}
    service = Service(adopted(member), store=store, name=name, temporal=temporal, live_chat=live_chat, **settings)
    return TeamApp(service, token, hosts)


class TeamApp(FastAPI):
    def __init__(self, service: Service, token: str, hosts: Sequence[str] = ()) -> None:
        # FastAPI's own documentation pages load scripts from the network.
        super().__init__(
            title="teamgraph", version=version("teamgraph"), docs_url=None, redoc_url=None, lifespan=self.lifespan
        )
        # A model that came to see the token could approve its own calls.
        keep_secret(checked_token(token))
        self.service = service
        self._life: tuple[asyncio.Task[None], asyncio.Future[None]] | None = None
        # The guard checks the token. This only describes it.
        described: dict[str, Any] = {
            "dependencies": [Security(HTTPBearer(auto_error=False))],
            "responses": {"4XX": {"model": shapes.Error, "description": "Refused"}},
        }
        self.include_router(api.router, **described)
        self.include_router(chat.router, **described)
        self.include_router(pages.router)
        # With no sessions, a client carries on across a restart.
        self._mcp = mcp_server(service).http_app(
            "/mcp", stateless_http=True, host_origin_protection=False, max_request_body_size=service.limits.body
        )
        self.router.routes.append(Route("/mcp", self._mcp))
        for kind in (Refusal, UsageError, StoreError, RequestValidationError, HTTPException, Exception):
            self.add_exception_handler(kind, _explain)
        names = [hosts] if isinstance(hosts, str) else hosts
        self.add_middleware(Guard, token=token, hosts=names, body=service.limits.body)
        self.add_middleware(RequestLog)

    @asynccontextmanager
    async def lifespan(self, _: object = None) -> AsyncIterator[None]:
        """Recovers unfinished runs at the start, and leaves them resumable at the end.

        A mounted app is not told of either, so give this to the app that it is mounted in.
        """
        living = await self.started()
        try:
            yield
        finally:
            living.cancel()
            await asyncio.wait([living])

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            await self.started()
        await super().__call__(scope, receive, send)

    async def started(self) -> asyncio.Task[None]:
        """In a task of its own, so that with no lifespan the first request can start it."""
        if self._life is None or self._life[0].done():
            ready: asyncio.Future[None] = asyncio.get_running_loop().create_future()
            self._life = asyncio.create_task(self._live(ready), context=Context()), ready
        living, ready = self._life
        if not ready.done():
            await asyncio.wait([living, ready], return_when=asyncio.FIRST_COMPLETED)
        if not ready.done():
            living.result()
        return living

    async def _live(self, ready: asyncio.Future[None]) -> None:
        async with self.service.running(), self._mcp.lifespan(self._mcp):
            ready.set_result(None)
            await asyncio.Future()


async def _explain(_: Request, error: Exception) -> Response:
    match error:
        case Refusal():
            return error.response()
        case RequestValidationError():
            fault = error.errors()[0]
            place = ".".join(map(str, fault["loc"][1:])) if fault["type"] != "json_invalid" else ""
            return Refusal(400, f"{place or 'The body'}: {fault['msg']}.", param=place or None).response()
        case HTTPException():
            return Refusal(error.status_code, f"{error.detail}.", headers=error.headers).response()
        case UsageError():
            return Refusal(400, redacted(str(error))).response()
        case StoreError():
            logger.error("store_error", exc_info=error)
            return Refusal(503, "The store cannot be used. The server's log says why.", code="store").response()
    return Refusal(500, "The server met an error. Its log has the cause.").response()
