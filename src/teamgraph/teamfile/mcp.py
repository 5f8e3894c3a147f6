"""MCP servers' tools, usable from any thread and any event loop.

A connection belongs to the loop that opened it, and runs come on many. So each server has a loop of its own,
and calls are sent there.
"""

import asyncio
import atexit
import os
import re
import tempfile
import threading
import warnings
import weakref
from collections.abc import Coroutine
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any, TextIO

from langchain_core.tools import BaseTool, ToolException
from langgraph.errors import GraphBubbleUp

from teamgraph.teamfile.places import Place
from teamgraph.teamfile.schema import Server
from teamgraph.teamfile.secrets import Secrets

_LOG_BYTES_READ = 20_000
_LOG_LINES_SHOWN = 5


def server_label(server: Server) -> str:
    """The host, or the program and what it runs. The rest of an address or a command may hold a secret."""
    if server.url:
        return re.sub(r"^\w+://([^/]*@)?|[/?#].*", "", server.url)
    words = [server.command or "", *server.args]
    operands = (word for before, word in pairwise(words) if not (word.startswith("-") or before.startswith("--")))
    return f"{Path(words[0]).name} {next(operands, '')}".strip()


class Connection:
    """A stdio server runs until nothing refers to its tools, or Python exits. One that dies is started again."""

    def __init__(self, server: Server, place: Place, folder: Path) -> None:
        self._secrets = Secrets()
        settings = Server.model_construct(**self._secrets.filled(server.model_dump(), place))
        if settings.url and not settings.url.startswith(("http://", "https://")):
            raise (place / "url").error('"url" should start with http:// or https://.')
        adapter_class = _adapter_class(place)
        # A server's log may hold its secrets, so it stays off the terminal. The host closes it.
        log = tempfile.TemporaryFile("a+", encoding="utf-8", errors="replace")  # noqa: SIM115
        self._host = _Host(log)
        # Collection can happen on any thread, the host's included, so it must not wait.
        weakref.finalize(self, self._host.stop)
        try:
            self._host.adapter = adapter_class(_client(settings, folder, log))
            self._listed = self._host.submit(asyncio.wait_for(self._host.adapter.list_tools(), server.timeout)).result()
        except BaseException as error:
            said = self._last_words(log)
            self._host.close()
            if not isinstance(error, Exception):
                raise
            why = self._secrets.hidden(_why(error, server))
            raise place.error(f'Cannot use the MCP server "{server_label(server)}": {why}{said}') from None

    def tools(self) -> list[BaseTool]:
        return [self._from_anywhere(tool) for tool in self._listed]

    def _last_words(self, log: TextIO) -> str:
        log.seek(max(0, os.fstat(log.fileno()).st_size - _LOG_BYTES_READ))
        lines = self._secrets.hidden(log.read()).strip().splitlines()[-_LOG_LINES_SHOWN:]
        return "\n  ".join([" Its log ends:", *(line[:300] for line in lines)]) if lines else ""

    def _from_anywhere(self, tool: Any) -> BaseTool:
        secrets = self._secrets

        async def hiding(arguments: dict[str, Any]) -> Any:
            try:
                return secrets.hidden(await tool.coroutine(**arguments))
            except GraphBubbleUp, ToolException:
                raise
            except Exception as error:
                raise RuntimeError(secrets.hidden(f"{type(error).__name__}: {error}")) from None

        async def acall(**arguments: Any) -> Any:
            return await asyncio.wrap_future(self._host.submit(hiding(arguments)))

        changes = {
            "coroutine": acall,
            "func": lambda **arguments: self._host.submit(hiding(arguments)).result(),
            "handle_tool_error": lambda error: secrets.hidden(tool.handle_tool_error(error)),
            "description": secrets.hidden(tool.description),
        }
        copy: BaseTool = tool.model_copy(update=changes)
        return copy


class _Host:
    """The thread and the loop that one connection lives on."""

    def __init__(self, log: TextIO) -> None:
        self.adapter: Any = None
        self._stopped: Future[None] = Future()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._serve, args=(log,), name="teamgraph-mcp", daemon=True)
        self._thread.start()
        atexit.register(self.close)

    def submit(self, coroutine: Coroutine[Any, Any, Any]) -> Future[Any]:
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop)

    def stop(self) -> None:
        with suppress(InvalidStateError):
            self._stopped.set_result(None)

    def close(self) -> None:
        self.stop()
        self._thread.join(timeout=15)

    def _serve(self, log: TextIO) -> None:
        with log, asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._until_stopped())
        atexit.unregister(self.close)

    async def _until_stopped(self) -> None:
        await asyncio.wrap_future(self._stopped)
        # Closing raises again whatever broke the connection, and that has been reported.
        with suppress(Exception):
            await self.adapter.client.close()


def _adapter_class(place: Place) -> Any:
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "`langchain.mcp` is in beta")
            from langchain.mcp import MCPAdapter
    except ImportError:
        raise place.error('MCP servers need the "mcp" extra. In teamgraph\'s folder: pip install ".[mcp]"') from None
    return MCPAdapter


def _client(server: Server, folder: Path, log: TextIO) -> Any:
    """It has no time limit of its own: the agent's `tool_timeout` is the limit."""
    from fastmcp.client import Client
    from fastmcp.client.transports import StdioTransport, StreamableHttpTransport

    if server.url:
        return Client(StreamableHttpTransport(server.url, headers=server.headers))
    return Client(StdioTransport(server.command or "", server.args, server.env, cwd=str(folder), log_file=log))


def _why(error: BaseException, server: Server) -> str:
    if isinstance(error, TimeoutError):
        return f'it did not answer within {server.timeout:g} seconds. If it is slow to start, raise "timeout".'
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    fix = 'Check "url" and "headers".' if server.url else 'Check "command", the program alone, and "args".'
    return f"{(str(error) or type(error).__name__).splitlines()[0].rstrip('.')}. {fix}"
