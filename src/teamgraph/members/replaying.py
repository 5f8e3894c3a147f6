"""Where members meet the record: what they leave in it, and what a replay takes from it."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from langchain.agents.middleware import ModelRequest, ModelResponse
from langchain_core.messages import AIMessage
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import ValidationError

from teamgraph.errors import TeamgraphError, UsageError
from teamgraph.members.moves import faults, typed
from teamgraph.members.session import Session
from teamgraph.models.exchange import Exchange, current_exchange
from teamgraph.models.names import name_given
from teamgraph.runs.job import Job
from teamgraph.runs.requests import Json, OwnCall, definitions, own_call, plain
from teamgraph.runs.work import Work

if TYPE_CHECKING:
    from teamgraph.members.member import Member

Request = ModelRequest[Any]

_EFFECTS = ("output", "working", "handoff", "author", "rounds", "updates", "passages")


async def reply_to(
    session: Session, request: Request, handler: Callable[[Request], Awaitable[ModelResponse[Any]]]
) -> ModelResponse[Any]:
    job = session.job
    tools = definitions(_definition(tool, session) for tool in request.tools)
    call = OwnCall(name_given(job.model), tools, (current_exchange.get() or Exchange()).received)
    if (playback := job.run.playback) and not _has_new_model(job):
        sent = [plain(message) for message in (request.system_message, *request.messages) if message]
        if recorded := playback.reply(job, call.named, sent, tools):
            job.run.meter.replayed(job, call, sent, recorded)
            if "error" in recorded:
                raise RecordedFailure(recorded["error"], recorded["n"])
            return ModelResponse([_message(recorded["reply"])])
    token = own_call.set(call)
    try:
        return await handler(request)
    finally:
        own_call.reset(token)


def _definition(tool: BaseTool | Json, session: Session) -> Json:
    if isinstance(tool, dict):
        return tool
    known = session.toolkit.tools.get(tool.name)
    return known.definition if known and known.wired is tool else convert_to_openai_tool(tool)


def _has_new_model(job: Job) -> bool:
    """It is called even if it has the old one's name."""
    change = job.run.change
    return change.model is not None and change.member in job.path and job.model is change.model


def _message(reply: Json) -> AIMessage:
    return AIMessage(
        reply["content"],
        tool_calls=reply.get("tool_calls", []),
        invalid_tool_calls=reply.get("invalid_tool_calls", []),
        additional_kwargs={"reasoning_content": reply["reasoning"]} if "reasoning" in reply else {},
        response_metadata=reply.get("metadata", {}),
    )


async def work_of(member: Member, job: Job, given: Json | None) -> tuple[Work, Json]:
    """The work, and what its `end` event says beside the result. `given` is the input of a function or graph."""
    new = job.run.change.result
    if not (new and _is_the_one(new, job)):
        return await _done_or_recorded(member, job, given)
    work, noted = Work(agent=member.name), Json()
    if not new["failed"]:
        work, noted = await _done_or_recorded(member, replace(job, outlet=None), given)
    if work.handoff and work.handoff["brief"] == work.result:
        work.handoff = work.handoff | {"brief": new["text"]}
    work.result, work.output = new["text"], None
    if member.output:
        try:
            record = typed(member.output, work.result)
        except ValidationError as error:
            raise UsageError(
                f"{member.name}'s result is a {member.output.__name__} as JSON: {faults(error)}."
            ) from None
        work.result, work.output = record["answer"], record["output"]
    job.emit("change")
    return work, noted | ({} if given is None else _effects(work))


def _is_the_one(new: Json, job: Job) -> bool:
    wanted = (tuple(new["path"]), new["step"], new["task"])
    if (job.path, job.step, job.task) != wanted:
        return False
    starts = job.run.log.of_kind("start")
    spans = dict.fromkeys(each.span for each in starts if (each.path, each.step, each.data["task"]) == wanted)
    return bool(list(spans).index(job.span) == new["nth"])


async def _done_or_recorded(member: Member, job: Job, given: Json | None) -> tuple[Work, Json]:
    if given is None:
        return await member.work(job), {}
    if not (job.run.playback and (recorded := job.run.playback.work(job, given))):
        work = await member.work(job)
        return work, _effects(work)
    if "error" in recorded:
        raise RecordedFailure(recorded["error"], recorded["n"])
    work = Work(agent=member.name, **recorded["gave"])
    work.updates = job.again(work.updates)
    return work, _effects(work) | {"recorded": recorded["n"]}


def _effects(work: Work) -> Json:
    return {"effects": {name: value for name in _EFFECTS if (value := getattr(work, name)) not in (None, "", [])}}


class RecordedFailure(TeamgraphError):
    def __init__(self, message: str, number: int) -> None:
        super().__init__(message)
        self.number = number
