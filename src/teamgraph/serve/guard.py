"""What every request passes first: its host, its origin, its token and its size."""

import secrets
from collections.abc import Sequence
from urllib.parse import quote, urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from teamgraph.errors import UsageError
from teamgraph.serve.refusals import Refusal

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_OPEN = ("", "/", "/health", "/openapi.json")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'; object-src 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def checked_token(token: str) -> str:
    if not isinstance(token, str) or not token or not all("!" <= character <= "~" for character in token):
        raise UsageError("A token is ASCII text without spaces, such as secrets.token_urlsafe() gives.")
    return token


def own_path(scope: Scope) -> str:
    """Below the place where the app is mounted."""
    path: str = scope["path"]
    return path.removeprefix(scope.get("root_path", ""))


def console_address(request: Request) -> str:
    return f"{request.url.scheme}://{request.url.netloc}{quote(request.scope.get('root_path', ''))}/"


class Guard:
    def __init__(self, app: ASGIApp, *, token: str, hosts: Sequence[str], body: int) -> None:
        self._app, self._token, self._body = app, token.encode(), body
        self._hosts = {*_LOOPBACK, *(_name_in(host) or host for host in hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        if scope["type"] != "http":
            return await send({"type": "websocket.close"})

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        headers = Headers(scope=scope)
        try:
            self._check(headers, own_path(scope))
            unread = [await self._whole_body(headers, receive)]
        except Refusal as refusal:
            return await refusal.response()(scope, receive, send_guarded)

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        return await self._app(scope, receive_again, send_guarded)

    def _check(self, headers: Headers, path: str) -> None:
        host = headers.get("host", "").lower()
        # A page elsewhere can point a name of its own at this machine.
        if _name_in(host) not in self._hosts:
            message = "This server does not answer to that host name. Its --allow-host option adds one."
            raise Refusal(403, message, code="foreign_host")
        if "origin" in headers and headers["origin"].lower() not in (f"http://{host}", f"https://{host}"):
            raise Refusal(403, "This server takes no requests from other sites' pages.", code="foreign_origin")
        if path in _OPEN or path.startswith("/console/"):
            return
        scheme, _, token = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not secrets.compare_digest(token.strip().encode(), self._token):
            message = 'The token is missing or wrong. Send the server\'s token as "Authorization: Bearer TOKEN".'
            raise Refusal(401, message, code="invalid_api_key", headers={"WWW-Authenticate": "Bearer"})

    async def _whole_body(self, headers: Headers, receive: Receive) -> Message:
        """A body that is sent in chunks states no length, so it is counted as it comes."""
        stated = headers.get("content-length", "")
        too_large = stated.isdecimal() and int(stated[:20]) > self._body
        body = bytearray()
        while not too_large:
            message = await receive()
            if message["type"] != "http.request":
                return message
            body += message.get("body", b"")
            too_large = len(body) > self._body
            if not too_large and not message.get("more_body"):
                return {"type": "http.request", "body": bytes(body)}
        raise Refusal(413, f"A request may have up to {self._body:,} bytes.", code="too_large")


def _name_in(host: str) -> str | None:
    try:
        return urlsplit(f"//{host}").hostname
    except ValueError:
        return None
