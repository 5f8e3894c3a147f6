"""Finds common faults of teams in a trace, by rule and with no model."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from teamgraph.runs.calls import shown_to
from teamgraph.runs.result import Result
from teamgraph.runs.spans import Span
from teamgraph.runs.trace import Trace
from teamgraph.runs.wording import call_text
from teamgraph.terminal import printable

# Copying less than this costs less than the call that would avoid it.
_SHORTEST_COPY = 300
_PIECE = 20
_NOTICEABLE_SECONDS = 2
_LARGE_CONTEXT = 8000
_ADMITS_FAILURE = re.compile(
    r"error|fail|unable|unavailable|invalid|problem|sorry|timed? ?out|\bcannot|\bnot\b|n[’']t\b|\bno\b"
    r"|[无無]法|不能|未能|失[败敗]|[错錯][误誤]|出[错錯]|抱歉|[没沒]有|找不到|不存在|超[时時]",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Finding:
    rule: str
    events: tuple[int, ...]
    """Their `seq`, which the printed trace shows after "#"."""
    problem: str
    advice: str

    def __str__(self) -> str:
        places = ", ".join(f"#{number}" for number in self.events[:8]) + ", …" * (len(self.events) > 8)
        return printable(f"{self.rule} ({places}): {self.problem} {self.advice}")


def diagnose(run: Result | Trace) -> list[Finding]:
    """In the order of their first events. A healthy run gives none."""
    trace = run.trace if isinstance(run, Result) else run
    return sorted((found for rule in _RULES for found in rule(trace)), key=lambda found: found.events)


def _finding(rule: str, spans: Sequence[Span], problem: str, advice: str) -> Finding:
    return Finding(rule, tuple(span.number for span in spans), problem, advice)


def _succeeded(trace: Trace, kind: str) -> list[Span]:
    return [span for span in trace.spans if span.kind == kind and span.end and not span.error]


def _replies(member: Span) -> list[Span]:
    return [call for call in member.of_kind("model") if "reply" in call.outcome]


def _repeated_work(trace: Trace) -> Iterator[Finding]:
    alike: dict[tuple[str, ...], list[Span]] = defaultdict(list)
    for tool in _succeeded(trace, "tool"):
        alike["tool", call_text(tool.name, tool.start.data["args"], 10_000), tool.result].append(tool)
    results = {span.start.span: span.result for span in trace.spans}
    for member in _succeeded(trace, "member"):
        if member.step and member.parent:
            # A step that is redone is often handed its own earlier result, which is nothing new.
            given = {results.get(span, "") for span in member.start.data.get("given", ())} - {member.result}
            alike["step", member.name, member.start.data["task"], member.parent.start.span, *sorted(given)].append(
                member
            )
    repeats = [(key, spans) for key, spans in alike.items() if len(spans) > 1]
    redone = {span for _, spans in repeats for span in spans[1:]}
    for (kind, *_), spans in repeats:
        first = spans[0]
        if all(redone.intersection(span.around()) for span in spans[1:]):
            continue
        if kind == "step":
            problem = f"{first.name} was given the same task {len(spans)} times."
            advice = "Tell the supervisor to reuse a result through `needs`, or to `deliver` it."
        else:
            problem = f"{call_text(first.name, first.start.data['args'])} gave the same result {len(spans)} times."
            advice = "Tell the agent to stop once it has its result."
            if len({span.parent for span in spans}) > 1:
                advice = 'Let one step make the call and the others `need` it, or set share="full".'
        yield _finding("repeated work", spans, problem, advice)


def _unused_results(trace: Trace) -> Iterator[Finding]:
    members = [span for span in trace.spans if span.kind == "member"]
    seen = {span for member in members for span, shown in shown_to(member).items() if shown != "nothing"}
    for team in _succeeded(trace, "member"):
        for member in team.of_kind("member"):
            if member.start.data["member"] == "function" or not member.result or team.start.data["member"] == "agent":
                continue
            acted = any(note.kind in ("state", "consent", "handoff") for each in member.walk() for note in each.notes)
            passed_on = member.start.span in seen or member.result in team.result
            if not (acted or passed_on or member.name in ("output", "choice")):
                advice = (
                    "List it in the `needs` of a later step, mark it `final`, or tell the supervisor to leave it out."
                )
                advice = advice if member.step else "Check the `share` of the members after it, or remove it."
                yield _finding("unused result", [member], f"Nobody read the result of {member.label}.", advice)


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)


def _share_copied(source: str, typed: str) -> float:
    text = " ".join(source.split())
    pieces = [text[start : start + _PIECE] for start in range(0, len(text), max(_PIECE, len(text) // 50))]
    return sum(piece in typed for piece in pieces) / len(pieces)


def _retyped_results(trace: Trace) -> Iterator[Finding]:
    long = {span.start.span: span for span in _succeeded(trace, "member") if len(span.result.strip()) >= _SHORTEST_COPY}
    for member in trace.spans:
        if member.kind != "member" or member.name == "output":
            continue
        # Rewriting what it was handed is a writer's or an editor's job, so only a whole copy counts there.
        sources = {long[span]: 0.98 for span in shown_to(member) if span in long}
        sources |= {worker: 0.7 for worker in member.workers() if worker.start.span in long}
        for call in _replies(member) if sources else ():
            reply = call.outcome["reply"]
            typed = " ".join(" ".join(_strings([reply["content"], reply.get("tool_calls")])).split())
            for source, least in sources.items():
                copied = source.end and source.end.seq < call.number and _share_copied(source.result, typed) >= least
                if copied and (least < 0.9 or len(typed) < 1.05 * len(source.result)):
                    problem = f"{member.label} typed out again the {len(source.result):,} characters of {source.label}."
                    advice = "Tell it to hand results on with `needs`, `final` and `deliver`."
                    if member.start.data["member"] != "supervisor":
                        advice = "Pass the result on by code: use a Supervisor, or a Workflow with `answer`."
                    yield _finding("re-typed result", [source, call], problem, advice)


def _unused_tools(trace: Trace) -> Iterator[Finding]:
    works: dict[tuple[str, ...], list[Span]] = defaultdict(list)
    for span in trace.spans:
        if span.kind == "member" and span.start.data["member"] in ("agent", "graph") and _replies(span):
            works[span.start.path].append(span)
    for spans in works.values():
        calls = [call for span in spans for call in _replies(span)]
        called = {made["name"] for call in calls for made in call.outcome["reply"].get("tool_calls", ())}
        if called - {"answer"} or not all(span.result for span in spans):
            continue
        sent, tools = trace.request(calls[0])
        names = [tool["name"] for tool in tools if tool.get("name") not in (None, "answer", "handoff")]
        # On a follow-up, what its tools gave in an earlier turn may be enough.
        if names and not any(message["role"] == "tool" for message in sent):
            problem = f"{spans[0].name} answered without using {', '.join(names[:5])}."
            advice = "If the answer needed them, say in its instructions when to use them, or give it a larger model."
            yield _finding("tools not used", spans, problem, advice)


def _slow_steps(trace: Trace) -> Iterator[Finding]:
    whole = trace.seconds
    long = [span for span in trace.spans[1:] if span.end and span.seconds >= max(_NOTICEABLE_SECONDS, whole * 2 / 3)]
    # The innermost is the cause.
    for span in reversed(long):
        took = f"{span.label} took {span.seconds:.1f} s of the run's {whole:.1f}."
        peers = [each.seconds for each in span.parent.workers() if each is not span] if span.parent else []
        if span.kind == "tool" and not span.workers():
            yield _finding("slow step", [span], took, "Make the tool faster, or cache what it gives.")
            return
        if span.kind == "member" and len(peers) >= 2 and span.seconds >= 5 * median(peers):
            yield _finding("slow step", [span], took, "Split it into parallel steps, or give it a faster model.")
            return


def _growing_context(trace: Trace) -> Iterator[Finding]:
    for member in trace.spans:
        calls = _replies(member)
        sizes = [call.outcome["input_tokens"] for call in calls]
        if not sizes or sizes[-1] < _LARGE_CONTEXT:
            continue
        earlier = calls[0].start.data.get("earlier", (0, 0))[1]
        if len(sizes) >= 5 and sizes[-1] >= 4 * sizes[0] and all(a < b for a, b in pairwise(sizes)):
            problem = f"{member.label}'s requests grew from {sizes[0]:,} to {sizes[-1]:,} tokens in {len(sizes)} calls."
            advice = "Have its tools return less, or split the task into steps, which each start afresh."
            yield _finding("growing context", [calls[0], calls[-1]], problem, advice)
        elif member.parent is None and earlier >= 40 and sizes[0] >= 3 * _LARGE_CONTEXT:
            problem = f"{member.label} was sent {earlier:,} earlier messages, in a request of {sizes[0]:,} tokens."
            yield _finding("growing context", calls[:1], problem, "Start a new thread for each new topic.")


def _ignored_errors(trace: Trace) -> Iterator[Finding]:
    for member in _succeeded(trace, "member"):
        tools, calls = member.of_kind("tool"), member.of_kind("model")
        if not member.result or _ADMITS_FAILURE.search(member.result):
            continue
        # A tool that worked after the model had read the error counts as a way around it.
        last_success = max((tool.number for tool in tools if not tool.error), default=0)
        last_read = max((call.number for call in calls if call.number < last_success), default=0)
        if failed := [tool for tool in tools if tool.error and tool.number > last_read]:
            problem = f"{failed[0].name} failed, and {member.label} answered without another try or a word about it."
            advice = "Mend the tool, or tell the agent to report failures. Check this answer: it may be invented."
            yield _finding("ignored error", [*failed, member], problem, advice)


_RULES: list[Callable[[Trace], Iterator[Finding]]] = [
    _repeated_work,
    _unused_results,
    _retyped_results,
    _unused_tools,
    _slow_steps,
    _growing_context,
    _ignored_errors,
]
