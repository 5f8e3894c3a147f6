"""A loopback server that speaks as much of Hugging Face's protocol as a download needs."""

import hashlib
import json
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class Hub(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.repositories: dict[str, dict[str, bytes]] = {}
        self.downloads: list[tuple[str, int]] = []
        """Each file asked for, with the offset."""
        self.damaged = False
        self.break_after: int | None = None
        """No byte past this offset is sent."""
        self.flowing = threading.Event()
        """While this is clear, a download stalls halfway."""
        self.flowing.set()
        self.stalled = threading.Event()


class _Handler(BaseHTTPRequestHandler):
    server: Hub

    def do_GET(self) -> None:
        name, rest = re.match(r"(?:/api/models)?/([^/]+/[^/?]+)([^?]*)", self.path).groups()
        files = self.server.repositories.get(name)
        if files is None:
            self.send_error(404)
        elif rest.startswith("/resolve/"):
            path = rest.split("/", 3)[3]
            with suppress(ConnectionError):
                self._send_file(path, files[path])
        elif rest.startswith("/tree/"):
            self._send_json([_entry(path, content) for path, content in files.items()])
        else:
            self._send_json({"id": name, "sha": "c" * 40})

    def _send_file(self, path: str, content: bytes) -> None:
        hub = self.server
        start = int(self.headers.get("Range", "0").removeprefix("bytes=").removesuffix("-"))
        hub.downloads.append((path, start))
        self._begin(206 if start else 200, len(content) - start)
        body = (content[::-1] if hub.damaged else content)[start : hub.break_after]
        self.wfile.write(body[: len(body) // 2])
        if not hub.flowing.is_set():
            hub.stalled.set()
            hub.flowing.wait()
        self.wfile.write(body[len(body) // 2 :])

    def _send_json(self, value: object) -> None:
        body = json.dumps(value).encode()
        self._begin(200, len(body))
        self.wfile.write(body)

    def _begin(self, status: int, length: int) -> None:
        self.send_response(status)
        self.send_header("Content-Length", str(length))
        self.end_headers()

    def log_message(self, *_: object) -> None:
        pass


def _entry(path: str, content: bytes) -> dict:
    digest, size = hashlib.sha256(content).hexdigest(), len(content)
    large_file = {"oid": digest, "size": size, "pointerSize": 1}
    return {"type": "file", "path": path, "size": size, "oid": digest[:40], "lfs": large_file}


@contextmanager
def serving(monkeypatch: pytest.MonkeyPatch, folder) -> Iterator[Hub]:
    """Run a hub, and point downloads at it, with empty caches in `folder`."""
    with Hub() as hub:
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.server_port}")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setenv("HF_HUB_CACHE", str(folder / "huggingface"))
        monkeypatch.setenv("TEAMGRAPH_CACHE", str(folder / "cache"))
        try:
            yield hub
        finally:
            hub.flowing.set()
            hub.shutdown()
