"""A run, cut down to what it takes to go through it again: its beginning, and each call with its outcome."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from teamgraph.runs.requests import Json
from teamgraph.runs.result import Beginning, Result
from teamgraph.runs.spans import Span
from teamgraph.runs.trace import Trace

FORMAT = 1


@dataclass(frozen=True)
class Recording:
    """Each call has `n`, its number in the trace, `agent`, a path, and `span`. The rest depends on its kind:

    a model call has `model`, `sent`, `tools`, and `reply` or `error`; a tool call has `tool`, `args`, and whichever
    of `edited`, `refusal` and `gave` apply; the work of a function or graph has `input`, and `gave` or `error`.
    """

    task: str
    beginning: Beginning
    calls: list[Json]
    answer: str | None

    @classmethod
    def of(cls, result: Result) -> Recording:
        done = result.status == "done"
        calls = [call for span in result.trace.spans for call in _calls_in(span, result.trace, done)]
        task = next((event.data["task"] for event in result.trace if event.kind == "run_start"), "")
        return cls(task, result.beginning, sorted(calls, key=lambda call: call["n"]), result.answer if done else None)

    def to_dict(self) -> Json:
        """A model call leaves out the messages and tools that it `repeats` from its agent's last."""
        last: dict[tuple[str, ...], Json] = {}
        calls = []
        for call in self.calls:
            if "sent" in call:
                before, last[tuple(call["agent"])] = last.get(tuple(call["agent"])), call
                call = _without_repeats(call, before) if before else call
            calls.append(call)
        return {"format": FORMAT, "task": self.task, "answer": self.answer, "calls": calls, **self.beginning}

    @classmethod
    def from_dict(cls, stored: Json) -> Recording:
        last: dict[tuple[str, ...], Json] = {}
        calls = []
        for call in stored["calls"]:
            if "sent" in call:
                before = last.get(tuple(call["agent"]), {"sent": [], "tools": []})
                sent = [*before["sent"][: call.get("repeats", 0)], *call["sent"]]
                call = last[tuple(call["agent"])] = {"tools": before["tools"], **call, "sent": sent}
                call.pop("repeats", None)
            calls.append(call)
        beginning: Any = {key: stored[key] for key in Beginning.__annotations__}
        return cls(stored["task"], beginning, calls, stored["answer"])


def _without_repeats(call: Json, before: Json) -> Json:
    same = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(call["sent"], before["sent"], strict=False))))
    short = {key: call[key] for key in ("n", "agent", "span", "model")} | {"repeats": same} | call
    short["sent"] = call["sent"][same:]
    if call["tools"] == before["tools"]:
        del short["tools"]
    return short


def is_opaque(span: Span) -> bool:
    """Users' own code, which a replay takes from the record as a whole."""
    return "input" in span.start.data or (span.kind == "tool" and not span.start.data.get("subagent"))


def _calls_in(span: Span, trace: Trace, done: bool) -> Iterator[Json]:
    call: Json = {"n": span.number, "agent": list(span.start.path), "span": span.start.span}
    inner = {"inner": True} if any(map(is_opaque, span.around())) else {}
    data, outcome = span.start.data, span.outcome
    if span.kind == "model" and "named" in data and span.parent:
        sent, tools = trace.request(span)
        call |= inner | {"span": span.parent.start.span, "model": data["named"], "sent": sent, "tools": tools}
        if "reply" in outcome:
            yield call | {"reply": outcome["reply"]}
        elif done and span.parent.error and span is span.parent.children[-1]:
            yield call | {"error": span.parent.error}
    elif span.kind == "tool" and "effects" in outcome:
        consent = _consent_to(span)
        gave = {key: outcome[key] for key in ("result", "error") if key in outcome} | outcome["effects"]
        yield call | inner | {"tool": span.name, "args": data["args"]} | consent | {"gave": gave}
    # A failure that ended the run is worth another try, as on resume.
    elif "input" in data and span.end and (done or not span.error):
        gave = {"error": span.error} if span.error else {"gave": {"result": span.result} | outcome["effects"]}
        yield call | inner | {"input": data["input"]} | gave
    if span.kind == "member":
        ran = {each.start.span for each in span.children if is_opaque(each)}
        for note in span.notes:
            if note.kind == "consent" and note.span not in ran and (note.data.get("refusal") or note.data.get("leads")):
                decided = {key: value for key, value in note.data.items() if key not in ("leads", "recorded")}
                yield call | inner | {"n": note.seq, "span": note.span} | decided


def _consent_to(tool: Span) -> Json:
    """The arguments that the model asked for, where a person edited them."""
    notes = tool.parent.notes if tool.parent else ()
    found = (note.data for note in notes if note.kind == "consent" and note.span == tool.start.span)
    return next(({key: data[key] for key in ("args", "edited") if key in data} for data in found), {})
