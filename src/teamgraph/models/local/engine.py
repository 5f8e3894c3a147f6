"""A running llama.cpp server for one GGUF file, and the requests to it."""

import atexit
import json
import os
import re
import secrets
import subprocess
import sys
import tempfile
import threading
from collections.abc import AsyncGenerator, Generator, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import httpx2
from langchain_core.exceptions import ContextOverflowError

from teamgraph.errors import ModelError, UsageError

_TOKEN_LIKE = re.compile(r"<[^<>\s\"\\]{1,60}>|\[[/A-Z_]{3,30}\]")


class PromptTooLong(ContextOverflowError, ModelError):
    """LangChain's middleware knows the first base, and teamgraph's callers the second."""


class Engine:
    def __init__(self, path: Path, context_window: int) -> None:
        self.path = path
        key = secrets.token_urlsafe(32)
        settings = {"path": str(path), "context_window": context_window, "threads": _threads(), "key": key}
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            [sys.executable, "-P", str(Path(__file__).with_name("server.py"))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            # OpenMP's threads spin long by default, which ruins a machine that has other work to do.
            env={
                "GOMP_SPINCOUNT": "3000",
                **os.environ,
                "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
            },
        )
        atexit.register(self.close)
        try:
            # No proxy may see the prompts, and a queued call may wait for long. There is no TLS to verify.
            self._connection: dict[str, Any] = {
                "base_url": self._start(settings),
                "headers": {"Authorization": f"Bearer {key}"},
                "trust_env": False,
                "timeout": None,
                "verify": False,
            }
            properties = self._ask("GET", "/props")
            self.parameters: int = self._ask("GET", "/v1/models")["data"][0]["meta"]["n_params"]
        except BaseException:
            self.close()
            raise
        abilities = properties["chat_template_caps"]
        self.native_tools: bool = abilities["supports_tools"] and abilities["supports_tool_calls"]

    def _start(self, settings: dict[str, Any]) -> str:
        assert self._process.stdin
        assert self._process.stdout
        with suppress(BrokenPipeError):
            # Through a pipe, since other users can read a command line.
            self._process.stdin.write(json.dumps(settings).encode() + b"\n")
            self._process.stdin.flush()
        with self._process.stdout as output:
            if address := output.readline().decode().strip():
                return address
        raise ModelError(f"Cannot load {self.path}: {self._last_words()}")

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def close(self) -> None:
        atexit.unregister(self.close)
        self._process.kill()
        self._process.communicate()
        self._log.close()

    def as_text(self, messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """Break up whatever would be read as a special token, so that a document cannot forge a turn."""
        text = json.dumps(messages, ensure_ascii=False)
        if not (candidates := set(_TOKEN_LIKE.findall(text))):
            return messages
        query = {"content": "\n".join(candidates), "parse_special": True, "with_pieces": True}
        special = {str(token["piece"]) for token in self._ask("POST", "/tokenize", query)["tokens"]}
        text = _TOKEN_LIKE.sub(lambda m: f"{m[0][0]}\u200b{m[0][1:]}" if m[0] in special else m[0], text)
        return list(json.loads(text))

    def stream(self, request: dict[str, Any]) -> Generator[dict[str, Any]]:
        """Closing the stream closes its connection, which stops the generation."""
        with (
            self._reporting_a_crash(),
            httpx2.Client(**self._connection) as client,
            client.stream("POST", "/v1/chat/completions", content=_encoded(request)) as response,
        ):
            pending = bytearray()
            for data in response.iter_bytes():
                yield from self._events(pending, data)
            yield from self._events(pending, b"\n")

    async def astream(self, request: dict[str, Any]) -> AsyncGenerator[dict[str, Any]]:
        with self._reporting_a_crash():
            async with (
                httpx2.AsyncClient(**self._connection) as client,
                client.stream("POST", "/v1/chat/completions", content=_encoded(request)) as response,
            ):
                pending = bytearray()
                async for data in response.aiter_bytes():
                    for event in self._events(pending, data):
                        yield event
                for event in self._events(pending, b"\n"):
                    yield event

    def _events(self, pending: bytearray, data: bytes) -> Iterator[dict[str, Any]]:
        """Splits bytes, because httpx's lines also end at Unicode separators inside a reply."""
        *lines, pending[:] = (pending + data).split(b"\n")
        for line in lines:
            if (payload := line.removeprefix(b"data: ")).startswith(b"{"):
                yield self._checked(json.loads(payload))

    def _ask(self, method: str, route: str, body: object = None) -> dict[str, Any]:
        with self._reporting_a_crash(), httpx2.Client(**self._connection) as client:
            return self._checked(client.request(method, route, content=_encoded(body) if body else None).json())

    def _checked(self, reply: dict[str, Any]) -> dict[str, Any]:
        if not (error := reply.get("error")):
            return reply
        if error.get("type") == "exceed_context_size_error":
            raise PromptTooLong(
                f"The prompt has {error['n_prompt_tokens']:,} tokens, and the local model's context window "
                f"holds {error['n_ctx']:,}. Shorten it, or use a model with a larger window."
            )
        raise ModelError(f"The local model refused the request: {error.get('message')}")

    @contextmanager
    def _reporting_a_crash(self) -> Iterator[None]:
        try:
            yield
        except httpx2.TransportError as error:
            raise ModelError(f"The local model stopped: {self._last_words()}") from error

    def _last_words(self) -> str:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(2)
        if self._process.returncode == -9:
            return "it was killed, perhaps for lack of memory."
        self._log.seek(0)
        lines = self._log.read().decode(errors="replace").strip().splitlines() or ["no reason given"]
        # A failed load states its cause first, and then each caller adds a vaguer line.
        cause = next((line for line in lines if "error loading model" in line), lines[-1])
        return re.sub(r"^[\d.]+ E ", "", cause)


def _encoded(body: object) -> bytes:
    """A lone surrogate, as in a badly named file, becomes a question mark instead of an error."""
    return json.dumps(body, ensure_ascii=False).encode(errors="replace")


def _threads() -> int:
    if setting := os.environ.get("TEAMGRAPH_THREADS"):
        if not setting.isdecimal() or not int(setting):
            raise UsageError(f'TEAMGRAPH_THREADS is "{setting}", and should be a number such as 4.')
        return int(setting)
    cores = os.process_cpu_count() or 1
    # Larger machines count hyperthreads and efficiency cores, for which the others would wait.
    return min(cores, max(4, cores // 2), 16)


_engines: dict[tuple[Path, int], Engine] = {}
_starting = threading.Lock()


def engine_for(path: Path, context_window: int) -> Engine:
    """The process's one engine for a file, started anew if it has died."""
    key = path.resolve(), context_window
    if (engine := _engines.get(key)) and engine.running:
        return engine
    with _starting:
        if key not in _engines or not _engines[key].running:
            _engines[key] = Engine(path, context_window)
        return _engines[key]
