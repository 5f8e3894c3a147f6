"""An MCP server: on standard input and output, or with "http" on a free loopback port, which it prints."""

import os
import socket
import sys

import uvicorn
from fastmcp import Context, FastMCP
from fastmcp.exceptions import ToolError
from fastmcp.server.dependencies import get_http_headers
from mcp.types import ElicitRequest, ElicitRequestFormParams, InputRequiredResult

server = FastMCP("sums")


@server.tool
def add(a: int, b: int) -> int:
    """Adds two numbers."""
    return a + b


@server.tool
def process_id() -> int:
    return os.getpid()


@server.tool
def token() -> str:
    given = get_http_headers().get("x-token") or os.environ.get("TOKEN", "")
    return f"{given} has {len(given)} characters"


@server.tool
def refuse() -> str:
    raise ToolError("Out of stock.")


@server.tool
def crash() -> str:
    os._exit(1)


@server.tool
def greet(context: Context) -> str | InputRequiredResult:
    if context.input_responses:
        return f"Hello, {context.input_responses['who'].content['name']}."
    form = {"type": "object", "properties": {"name": {"type": "string"}}}
    question = ElicitRequest(params=ElicitRequestFormParams(message="Who are you?", requested_schema=form))
    return InputRequiredResult(input_requests={"who": question})


if __name__ == "__main__":
    if sys.argv[1:] == ["http"]:
        listener = socket.create_server(("127.0.0.1", 0))
        print(listener.getsockname()[1], flush=True)
        uvicorn.Server(uvicorn.Config(server.http_app(), log_level="error")).run([listener])
    else:
        server.run(show_banner=False)
