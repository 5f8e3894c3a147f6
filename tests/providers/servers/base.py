"""A loopback provider: it checks each request against the provider's rules, and replies from a script."""

import json
import re
import sys
import threading
import traceback
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

from teamgraph.testing import Request
from tests.scripts import assert_portable

KEY = "sk-loopback-4f9a71c2e83b5d60"
INPUT_TOKENS, CACHED_TOKENS, OUTPUT_TOKENS = 1000, 600, 50


class Refusal(Exception):
    """An HTTP error. A script may return one."""

    def __init__(self, message, status=400, code=None):
        super().__init__(message)
        self.status, self.code = status, code


def require(rule, message):
    if not rule:
        raise Refusal(message)


def arguments(text):
    try:
        return json.loads(text)
    except ValueError:
        raise Refusal("Tool arguments must be valid JSON.") from None


def pieces(text):
    return re.findall(r".{1,12}", text, re.DOTALL)


@dataclass
class Reply:
    text: str = ""
    calls: list = field(default_factory=list)
    """Each is a name and the arguments as text, which need not be JSON. The server puts an id before them."""
    finish: str = "stop"
    """Or "length", or "filter"."""
    fault: str | None = None
    """"stall" before any byte; or, halfway through a stream, "drop", "end", "error", "hang" or "trickle"."""
    thought: str = ""


@dataclass
class Page:
    """What a wrong address, or a gateway in trouble, answers with status 200."""

    content_type: str
    text: str


@dataclass
class Exchange:
    path: str
    headers: dict
    body: dict
    request: Request | None = None
    reply: Reply | None = None
    refusal: Refusal | None = None

    @property
    def sent(self):
        return json.dumps(self.body, ensure_ascii=False)

    @property
    def turns(self):
        return self.body.get("messages") or self.body["input"]


class Server(ThreadingHTTPServer):
    """`protocols` maps a path to the object that reads its requests and writes its replies."""

    def __init__(self, protocols):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.protocols = protocols
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = lambda request: "Hello."
        self.authorization = KEY
        self.window = 10**9
        """In characters of message text."""
        self.exchanges = []
        self.closing = threading.Event()
        self._numbers = count(1)
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def replies(self, *replies):
        """Make these replies in order, and the last from then on."""
        left = list(replies)
        self.script = lambda request: left.pop(0) if len(left) > 1 else left[0]

    @property
    def refusals(self):
        return [str(each.refusal) for each in self.exchanges if each.refusal]

    def answer(self, exchange, protocol):
        given = exchange.headers.get("x-api-key") or exchange.headers.get("authorization", "").removeprefix("Bearer ")
        if given != self.authorization:
            raise Refusal(f"Incorrect API key provided: {given} ({given[:10]}***{given[-6:]}).", 401, "invalid_api_key")
        request = exchange.request = protocol.read(exchange.body)
        _check_shape(request)
        if len(request.text) + len(str([getattr(each, "tool_calls", "") for each in request.messages])) > self.window:
            raise protocol.overflow()
        reply = self.script(request)
        if isinstance(reply, Refusal):
            raise reply
        if isinstance(reply, Page):
            return reply
        exchange.reply = self._numbered(reply)
        return exchange.reply

    def _numbered(self, reply):
        if isinstance(reply, str):
            reply = Reply(str(reply))
        elif not isinstance(reply, Reply):
            made = reply if isinstance(reply, list) else [reply]
            reply = Reply(calls=[(call["name"], json.dumps(call["args"])) for each in made for call in each.tool_calls])
        number = next(self._numbers)
        calls = [(f"call_{number}_{index}", *call) for index, call in enumerate(reply.calls)]
        return Reply(reply.text, calls, reply.finish, reply.fault, f" Thought {number}, 思考 in private. ")

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # Clients hang up on purpose in these tests.
            super().handle_error(request, client_address)


def _check_shape(request):
    called = [call["name"] for message in request.messages for call in getattr(message, "tool_calls", ())]
    for name in [*request.tools, *called]:
        require(re.fullmatch(r"[A-Za-z_][A-Za-z0-9_-]{0,63}", name), f"Invalid tool name {name!r}.")
    try:
        assert_portable(request.messages)
    except AssertionError as error:
        raise Refusal(f"Invalid messages: {traceback.extract_tb(error.__traceback__)[-1].line}") from None


class _Handler(BaseHTTPRequestHandler):
    # Connections stay open, as real ones do, so that a client which reuses a dead one shows.
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        exchange = Exchange(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        self.server.exchanges.append(exchange)
        protocol = self.server.protocols.get(self.path.partition("?")[0])
        if protocol is None:
            return self._send(404, "text/plain", "Not Found")
        try:
            reply = self.server.answer(exchange, protocol)
        except Refusal as refusal:
            exchange.refusal = refusal
            return self._send(refusal.status, "application/json", json.dumps(protocol.error(refusal)))
        if isinstance(reply, Page):
            return self._send(200, reply.content_type, reply.text)
        if reply.fault == "stall":
            return self._hang()
        if body.get("stream"):
            return self._stream(list(protocol.events(body, reply)), reply.fault, protocol)
        return self._send(200, "application/json", json.dumps(protocol.whole(body, reply)))

    def _start(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def _send(self, status, content_type, text):
        data = text.encode()
        self._start(status, {"Content-Type": content_type, "Content-Length": len(data), "Retry-After-Ms": 1})
        self.wfile.write(data)

    def _stream(self, events, fault, protocol):
        self._start(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        if fault:
            events = events[: len(events) * 2 // 3] + [protocol.error_event()] * (fault == "error")
        for event in events:
            name = f"event: {event['type']}\n" if "type" in event and event != "[DONE]" else ""
            self._chunk(f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n")
        while fault == "trickle" and not self.server.closing.wait(0.02):
            self._chunk(": keep-alive\n\n")
        if fault == "hang":
            self._hang()
        elif fault == "drop":
            self.close_connection = True
        else:
            self._chunk("")

    def _chunk(self, text):
        data = text.encode()
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def _hang(self):
        self.server.closing.wait()
        self.close_connection = True

    def log_message(self, *args):
        pass
