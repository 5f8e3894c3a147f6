"""A stand-in for the internet: whatever is looked up or dialled, only one server on this machine is reached."""

import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2

from teamgraph.research.web import Web

# Only ever labels: the address check must take them for public, and `_Dialler` never connects to them.
PUBLIC = "93.184.215.14"
PUBLIC_IPV6 = "2606:2800:21f::14"


class Internet:
    def __init__(self):
        self.hosts = {"otters.test": [PUBLIC], "owls.test": [PUBLIC]}
        self.unreachable = set()
        self.looked_up, self.dialled, self.requests = [], [], []
        self.closing = threading.Event()
        self._routes = {}
        self._trusted = True
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.internet = self
        self.address = self._server.server_address
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def serve(self, path, body=b"", kind="text/html", status=200, **headers):
        """`body` is text, bytes, or a function that yields bytes."""
        self._routes[path] = status, {"Content_Type": kind, **headers}, body.encode() if isinstance(body, str) else body
        return f"http://otters.test{path}"

    def use_tls(self, server_context, client_context):
        self._server.socket = server_context.wrap_socket(self._server.socket, server_side=True)
        self._trusted = client_context

    def web(self, search=lambda query: [], **options):
        return Web(search, **{"resolve": self.resolve, "transport": lambda: _Dialler(self), **options})

    def resolve(self, host):
        self.looked_up.append(host)
        if host not in self.hosts:
            raise socket.gaierror("unknown host")
        return self.hosts[host]

    def close(self):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()


class _Dialler(httpx2.AsyncHTTPTransport):
    """The real transport. It notes where it was told to connect, and connects to the loopback server."""

    def __init__(self, internet):
        super().__init__(verify=internet._trusted)
        self._internet = internet

    async def handle_async_request(self, request):
        self._internet.dialled.append(request.url.host)
        if request.url.host in self._internet.unreachable:
            raise httpx2.ConnectError("no route to host")
        host, port = self._internet.address
        request.url = request.url.copy_with(host=host, port=port)
        return await super().handle_async_request(request)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        internet = self.server.internet
        internet.requests.append(self.headers)
        status, headers, body = internet._routes.get(self.path, (404, {}, b""))
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        try:
            for piece in body() if callable(body) else [body]:
                self.wfile.write(piece)
        except OSError:
            pass  # The client hung up, as it should on an endless page.

    def log_message(self, *args):
        pass


def call(web, name, **args):
    """The message that a model would get back."""
    (tool,) = (tool for tool in web.as_tools() if tool.name == name)
    return tool.invoke({"type": "tool_call", "id": "1", "name": name, "args": args})


def failure(web, url):
    message = call(web, "read_page", url=url)
    assert message.status == "error", message.content
    return message.content


def texts(message):
    assert message.status == "success", message.content
    return [passage["text"] for passage in message.artifact["passages"]]
