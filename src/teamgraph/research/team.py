"""A supervisor, a researcher and a writer, made from the same parts as any user's team."""

import os
from collections.abc import Awaitable, Callable, Sequence
from typing import TYPE_CHECKING, Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import BaseTool

from teamgraph import Agent, Documents, Member, ModelError, Passage, Supervisor, Work, Workflow, as_member, cite
from teamgraph.documents import escape_markdown, markers
from teamgraph.errors import ProviderError, TeamgraphError, UsageError
from teamgraph.models.local import is_small
from teamgraph.models.names import chat_model
from teamgraph.research import prompts
from teamgraph.research.prompts import wording
from teamgraph.teams.steps import BadPlan, written_out

if TYPE_CHECKING:
    from teamgraph.research.web import Web

Request = ModelRequest[Any]
Handler = Callable[[Request], Awaitable[ModelResponse[Any]]]

_FINDS = "Finds the answer to one question in the sources."
_WRITES = "Writes a report, or a section of one, from the findings that its step needs."
_ABOUT = "Answers questions from the sources, in a report with citations."


def research_team(
    docs: Documents | str | os.PathLike[str] | None = None,
    model: str | BaseChatModel | None = None,
    *,
    web: bool | Web = False,
) -> Supervisor:
    """With a capable model, agents search and write. With a small local one, code selects and quotes.

    With `web`, the web is searched too, so queries leave the machine.
    """
    documents = docs if isinstance(docs, Documents | None) else Documents(docs)
    if web is True:
        from teamgraph.research.web import Web

        web = Web()
    if documents is None and not web:
        raise UsageError("The research team needs something to read. Give it `docs`, `web=True` or both.")
    if is_small(chat_model(model)):
        members = _quoting(documents, web or None)
        return Supervisor(members, description=_ABOUT, model=model, middleware=[_PlansByCode()])
    return Supervisor(
        _composing([*([documents.as_tool()] if documents else []), *(web.as_tools() if web else [])]),
        description=_ABOUT,
        instructions=prompts.SUPERVISOR,
        model=model,
        middleware=[_InsistsOnResearch()],
    )


def _quoting(documents: Documents | None, web: Web | None) -> list[Member]:
    from teamgraph.research.quoting import quoted, without_repeats
    from teamgraph.research.selection import select

    def researcher(question: str, results: list[Work]) -> str:
        try:
            found = [select(documents, question) if documents else [], web.select(question) if web else []]
        except TeamgraphError as error:
            # A download or a search that failed ends the run, so that resuming tries it again.
            raise ProviderError(str(error)) from error
        if not (excerpts := [excerpt for each in found for excerpt in each]):
            return wording(question).not_found
        cite(*(excerpt.passage for excerpt in excerpts))
        caution = [wording(question).doubtful] * all(excerpt.doubtful for excerpt in excerpts)
        return "\n\n".join([*caution, *map(quoted, filter(None, found))])

    def writer(request: str, results: list[Work]) -> str:
        findings = [work for work in results if work.agent == "researcher"]
        sections = without_repeats([work.result for work in findings])
        # A heading also shows how a follow-up was understood.
        if [work.task for work in findings] != [request.strip()]:
            sections = [_section(work.task, text) for work, text in zip(findings, sections, strict=True)]
        found = any(work.passages for work in findings)
        return "\n\n".join([*sections, wording(request).quoted if found else wording(request).try_again])

    return [as_member(researcher, description=_FINDS), as_member(writer, description=_WRITES)]


def _composing(tools: Sequence[BaseTool]) -> list[Member]:
    def evidence(request: str, results: list[Work]) -> str:
        """With nothing to cite, code says so, and no model gets the chance to invent."""
        findings = [work for work in results if work.agent == "researcher"]
        if any(map(_cites, findings)):
            return ""
        return "\n\n".join(_section(work.task, wording(request).not_found) for work in findings)

    def cited_only(work: Work) -> str | None:
        return work.result if work.agent != "researcher" or _cites(work) else "Nothing was found."

    researcher = Agent("researcher", _FINDS, instructions=prompts.RESEARCHER, tools=tools)
    writer = Workflow(
        [evidence, Agent("author", instructions=prompts.WRITER, share=cited_only)],
        name="writer",
        description=_WRITES,
        branches={"evidence": lambda nothing_found: "END" if nothing_found else None},
    )
    return [researcher, writer]


def _cites(work: Work) -> bool:
    """Whether it points to a passage that it really retrieved."""
    retrieved = {Passage.from_dict(passage).id for passage in work.passages}
    return any(marker.strip("[]").partition(".")[0] in retrieved for marker in markers(work.result))


def _section(question: str, text: str) -> str:
    return f"## {escape_markdown(' '.join(question.split()))}\n\n{text}"


def _plan(questions: Sequence[str], reason: str) -> AIMessage:
    research = [{"id": f"r{n}", "agent": "researcher", "task": task} for n, task in enumerate(questions, 1)]
    needs = [step["id"] for step in research]
    write = {"id": "w", "agent": "writer", "task": prompts.WRITE_IT, "needs": needs, "final": True}
    return AIMessage(
        "", tool_calls=[{"id": None, "name": "delegate", "args": {"reason": reason, "steps": [*research, write]}}]
    )


def _question(request: Request) -> str:
    return str(request.state["messages"][0].text)


def _stop_after_failures(request: Request, plans: int) -> None:
    """Every plan ends in final steps, so the supervisor is asked again only when a step has failed."""
    reports = [each for each in request.state["messages"] if isinstance(each, ToolMessage) and each.status != "error"]
    if len(reports) >= plans:
        failures = [line for line in reports[-1].text.splitlines() if line.startswith("Failed. ")]
        raise ModelError(failures[0].removeprefix("Failed. ") if failures else str(reports[-1].text))


class _PlansByCode(AgentMiddleware[Any, Any, Any]):
    """A small model cannot write a sound plan. It is asked only to split a request, where code cannot."""

    async def awrap_model_call(self, request: Request, handler: Handler) -> AIMessage:
        from teamgraph.research.splitting import split

        _stop_after_failures(request, plans=1)
        earlier = [str(each.text) for each in request.messages if each.type == "human"][:-1]
        parts = await split(_question(request), request.model, earlier)
        reason = f"The question has {len(parts)} parts." if len(parts) > 1 else "The question has one part."
        return _plan(parts, reason)


class _InsistsOnResearch(AgentMiddleware[Any, Any, Any]):
    """Replaces a reply that would let words reach the user without passing through research and the writer."""

    async def awrap_model_call(self, request: Request, handler: Handler) -> ModelResponse[Any] | AIMessage:
        _stop_after_failures(request, plans=2)
        response = await handler(request)
        calls = getattr(response.result[-1], "tool_calls", [])
        try:
            steps, _ = written_out(calls[0]["args"] if [each["name"] for each in calls] == ["delegate"] else {}, {})
        except BadPlan:
            steps = []
        research = [step for step in steps if step.agent == "researcher"]
        finals = [step for step in steps if step.final]
        needs = [set(step.needs) & {each.id for each in research} for step in finals]
        written = all(step.agent == "writer" for step in finals) and len(finals) + len(research) == len(steps)
        if finals and written and all(needs) and len(set().union(*needs)) == len(research):
            return response
        questions = [step.task for step in research]
        return _plan(questions or [_question(request)], "Every answer comes from the sources.")
