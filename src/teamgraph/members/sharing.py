"""What a member is told of the request, of earlier turns, and of others' work."""

import json
from collections.abc import Iterable, Sequence
from textwrap import indent

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage

from teamgraph.errors import UsageError
from teamgraph.models.names import chat_model, is_embedded
from teamgraph.runs.conversation import user_turn
from teamgraph.runs.job import Job
from teamgraph.runs.wording import brief
from teamgraph.runs.work import Work


def seen(job: Job, work: Work) -> str:
    """What the sharing policy lets this member read of a piece of work. Its own, it reads in full."""
    own = work.author == list(job.path)
    if callable(job.share) and not own:
        chosen = job.share(work)
        if not isinstance(chosen, str | None):
            raise UsageError(f"A share function returns text, or None to hide the work. It gave {chosen!r}.")
        return chosen or ""
    parts = [work.result]
    if work.working and (own or job.share == "full"):
        parts = [f"Working:\n{work.working}", f"Result:\n{work.result}" if work.result else ""]
    if (handoff := work.handoff) and handoff["brief"] != work.result and handoff["brief"] not in job.task:
        parts.append(f"Handed over to {handoff['to']}: {handoff['brief']}")
    return "\n\n".join(filter(None, parts))


def how_much_seen(job: Job, works: Iterable[Work]) -> dict[str, str]:
    """For the trace, by each work's span."""

    def amount(work: Work) -> str:
        if work.author == list(job.path) or job.share == "full":
            return "all"
        return "result" if not callable(job.share) else "part" if seen(job, work) else "nothing"

    return {work.span: amount(work) for work in works if work.span}


def attributed(work: Work, text: str, *, with_task: bool = True, plain: bool = False) -> str:
    """Marked off as another's words, in a way that those words cannot end early."""
    if plain:
        return f"The {work.agent} said:\n" + indent(text, "  ", lambda line: True)
    labels = {"from": work.agent, "step": work.step, "task": brief(work.task, 200) if with_task else None}
    tag = " ".join(f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in labels.items() if value)
    return f"<result {tag}>\n{text.replace('</result', '&lt;/result')}\n</result>"


def opening(job: Job) -> HumanMessage:
    """The user turn that starts a member's own history."""
    shown = ((work, seen(job, work)) for work in job.given)
    # The embedded model copies tags into its reply.
    plain = bool(job.given) and is_embedded(chat_model(job.model))
    results = [
        attributed(work, text, with_task=work.task not in (job.task, job.request), plain=plain)
        for work, text in shown
        if text
    ]
    if job.task != job.request:
        parts = [f"The user's request: {job.request}", *results, f"Your task: {job.task}"]
    elif results:
        parts = [job.task, "The team's work so far:", *results, *["Now do your part."] * plain]
    else:
        parts = [job.task]
    return HumanMessage(user_turn("\n\n".join(parts), job.attachments)["content"])


def working_of(messages: Sequence[AnyMessage]) -> str:
    """A member's tool calls, their results and its notes, as text that any provider accepts from anyone."""
    results = {each.tool_call_id: each.text for each in messages if isinstance(each, ToolMessage)}
    lines: list[str] = []
    for message in messages:
        if isinstance(message, AIMessage) and message.tool_calls:
            lines += filter(None, [message.text.strip()])
            lines += (
                call_line(each["name"], each["args"], results.get(each["id"] or "", "")) for each in message.tool_calls
            )
    return "\n".join(lines)


def call_line(tool: str, args: object, result: str) -> str:
    return f"Called {tool}({json.dumps(args, ensure_ascii=False, default=repr)}): {result}"
