"""A line in the log for each request."""

import time

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from teamgraph.workers.logs import note


class RequestLog:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        began, status = time.monotonic(), 500

        async def send_noted(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            return await self._app(scope, receive, send_noted)
        finally:
            seconds = round(time.monotonic() - began, 3)
            note("request", method=scope["method"], path=scope["path"][:200], status=status, seconds=seconds)
