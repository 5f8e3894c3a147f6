"""The team as an MCP server. Its callers are models, so it has no tool that decides, resumes or cancels."""

import asyncio
import json
import logging
import shlex
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from typing import Annotated

from fastmcp import Context, FastMCP
from fastmcp.exceptions import ToolError
from fastmcp.server.dependencies import get_http_request
from fastmcp.tools import ToolResult
from pydantic import Field

from teamgraph.errors import UsageError
from teamgraph.runs.result import Result
from teamgraph.serve import notices
from teamgraph.serve.following import Cursor, follow
from teamgraph.serve.guard import console_address
from teamgraph.serve.ledger import MOVING, waits_for_a_person
from teamgraph.serve.refusals import Refusal
from teamgraph.serve.service import Service, Submission
from teamgraph.serve.shapes import Thread
from teamgraph.serve.wire import encoded
from teamgraph.store.location import shown
from teamgraph.store.queries import RunRow

Wait = Annotated[float, Field(ge=0, le=3600, description="Seconds to wait before saying that it is still at work.")]
# Many clients give a call up after a minute, and would then never learn the run's id.
_WAIT = 50


def mcp_server(service: Service) -> FastMCP:
    team = service.member
    server = FastMCP(team.name, team.description or None, version=version("teamgraph"), mask_error_details=True)

    @server.tool(description=f"Give a task to {team.name}, and get its answer. {team.description}".strip())
    async def ask(
        context: Context,
        task: Annotated[str, Field(description="The whole task. Nothing else of your conversation is passed on.")],
        thread: Annotated[Thread | None, Field(description="To follow up: the `thread` of an earlier result.")] = None,
        wait: Wait = _WAIT,
    ) -> ToolResult:
        with _explained():
            row = await service.start(Submission(task, thread), _check_idle)
            return await _outcome(service, row.id, wait, context)

    @server.tool(annotations={"readOnlyHint": True})
    async def get_result(context: Context, id: str, wait: Wait = _WAIT) -> ToolResult:
        """Get the answer of a run that was still at work or paused."""
        with _explained():
            row = await service.row(id)
            # It may have been left by a server on standard input, which lives only as long as its client.
            if row.status in MOVING and id not in service.dispatcher.feeds:
                service.dispatcher.send(id, row.thread)
            return await _outcome(service, id, wait, context)

    return server


def _check_idle(latest: RunRow) -> None:
    """A new message would close a run that waits for a person, and so decide for it."""
    if latest.status in MOVING or waits_for_a_person(latest):
        raise Refusal(409, f"Run {latest.id} of this thread is {latest.status}. Call get_result, or name no thread.")


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (Refusal, UsageError) as error:
        raise ToolError(str(error), log_level=logging.INFO) from None


async def _outcome(service: Service, run: str, wait: float, context: Context) -> ToolResult:
    with suppress(TimeoutError):
        async with asyncio.timeout(wait):
            async for batch in follow(service, run, Cursor()):
                for event in (event for _, event in batch if event.kind == "start"):
                    await context.report_progress(event.seq, message=f"{event.agent} is at work")
    _, result = await service.read(run)
    fields = json.loads(encoded(result.to_dict()))
    return ToolResult(_text(service, result), fields, is_error=result.status in ("failed", "cancelled"))


def _text(service: Service, result: Result) -> str:
    again = f'call get_result with id "{result.id}"'
    if result.status == "done":
        return result.answer
    if result.status == "paused":
        notice = notices.paused(result, _how_to_resume(service, result.id))
        return f"{notice} Tell the user, and leave that to them. Afterwards, {again}."
    if result.status in MOVING:
        return f"Run {result.id} is still {result.status}. For its answer, {again}."
    return f"Run {result.id} has no answer: it is {result.status}. {result.reason}"


def _how_to_resume(service: Service, run: str) -> str:
    try:
        return notices.at_console(console_address(get_http_request()), run)
    except RuntimeError:  # On standard input.
        return f"at a terminal, with `{shlex.join(['teamgraph', 'resume', run, '--store', shown(service.store)])}`"
