"""The native API."""

from collections.abc import AsyncIterator
from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, Query, Request
from starlette.concurrency import run_in_threadpool
from starlette.responses import Response

from teamgraph.runs.pending import Decision
from teamgraph.runs.result import Status
from teamgraph.serve import shapes, views
from teamgraph.serve.following import CURSOR, Cursor, follow
from teamgraph.serve.service import Service, Submission
from teamgraph.serve.wire import KEEP_ALIVE, EventStream, JsonResponse, frame
from teamgraph.teams.drawing import svg


async def _service(request: Request) -> Service:
    service: Service = request.app.service
    return service


Served = Annotated[Service, Depends(_service)]
Key = Annotated[str | None, Header(alias="Idempotency-Key", max_length=200)]

_EVENTS = {"text/event-stream": {"schema": {"type": "object", "required": ["id", "event", "data"]}}}

router = APIRouter(prefix="/api", tags=["runs"])


@router.get("/team", response_model=shapes.Team)
def read_team(service: Served) -> Response:
    """The team, its picture, a run's budget, and the most that a client may raise it to."""
    team = service.member
    about = {"name": team.name, "description": team.description, "kind": team.kind, "svg": svg(team)}
    return JsonResponse(about | {"budget": asdict(service.budget), "ceiling": asdict(service.ceiling)})


@router.post("/runs", status_code=202, response_model=shapes.Run)
async def start_run(service: Served, body: shapes.NewRun, key: Key = None) -> Response:
    """Start a run. It is on disk when this answers. A request with a key that was seen before gives the same run."""
    row = await service.start(Submission(body.task, body.thread, _limits(body.budget), key))
    return await _shown(service, row.id, 202)


@router.get("/runs", response_model=shapes.Runs)
async def list_runs(
    service: Served,
    thread: str | None = None,
    status: Status | None = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 50,
    before: Annotated[str | None, Query(description="The id of the last run of the page before.")] = None,
) -> Response:
    """The latest first."""
    until = (await service.row(before)).created if before else None
    rows = await service.rows(limit, thread=thread or None, status=status, before=until)
    return JsonResponse({"runs": [views.summary(row) for row in rows]})


@router.get("/runs/{id}", response_model=shapes.Run)
async def read_run(
    service: Served,
    id: str,
    wait: Annotated[float, Query(ge=0, le=600, description="Seconds to wait for the run to stop.")] = 0,
) -> Response:
    if wait:
        await service.wait(id, wait)
    return await _shown(service, id)


@router.get("/runs/{id}/events", response_class=Response, responses={200: {"content": _EVENTS}})
async def stream_events(
    service: Served, id: str, last: Annotated[str, Header(alias="Last-Event-ID", pattern=CURSOR)] = ""
) -> Response:
    """Server-sent events: the stored ones, then live ones, until the run stops."""

    async def frames() -> AsyncIterator[bytes]:
        async for batch in follow(service, id, Cursor.parse(last)):
            yield b"".join(frame(event.to_dict(), id=at, event=event.kind) for at, event in batch) or KEEP_ALIVE

    await service.row(id)
    return EventStream(frames())


@router.get("/runs/{id}/trace", response_model=shapes.Trace)
async def read_trace(service: Served, id: str) -> Response:
    """The events, the spans that they make, and the diagnosis."""
    _, result = await service.read(id)
    return await run_in_threadpool(lambda: JsonResponse(views.trace(result.trace)))


@router.get("/runs/{id}/calls/{number}", response_model=shapes.Call)
async def read_call(service: Served, id: str, number: int) -> Response:
    """What one model call was sent, what was withheld from it, and what it replied."""
    _, result = await service.read(id)
    return await run_in_threadpool(lambda: JsonResponse(views.call(result.trace, number)))


@router.post("/runs/{id}/resume", status_code=202, response_model=shapes.Run)
async def resume_run(service: Served, id: str, body: shapes.Resume | None = None) -> Response:
    """Decide requests, raise the budget, or try a failed run again. A decision that was made before is ignored."""
    body = body or shapes.Resume()
    await service.resume(
        id, [Decision(each.id, each.kind, each.value) for each in body.decisions], _limits(body.budget)
    )
    return await _shown(service, id, 202)


@router.post("/runs/{id}/cancel", response_model=shapes.Run)
async def cancel_run(service: Served, id: str) -> Response:
    """End a run for good. One that is over stays as it is."""
    await service.cancel(id)
    return await _shown(service, id)


def _limits(change: shapes.BudgetChange | None) -> dict[str, Any]:
    return change.model_dump(exclude_unset=True) if change else {}


async def _shown(service: Service, run: str, status: int = 200) -> Response:
    row, result = await service.read(run)
    # Rendering a long answer would hold up every run.
    return await run_in_threadpool(lambda: JsonResponse(views.run(row, result), status))
