"""Finds, in a recording, the calls that a replay need not make."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from difflib import unified_diff
from itertools import islice
from typing import Any

from teamgraph.errors import UsageError
from teamgraph.redaction import redacted
from teamgraph.runs.calls import request_text
from teamgraph.runs.conversation import text_and_attachments
from teamgraph.runs.events import Event
from teamgraph.runs.job import Job
from teamgraph.runs.recording import Recording
from teamgraph.runs.requests import Json
from teamgraph.runs.wording import call_text
from teamgraph.terminal import printable

Path = Sequence[str]

_MOST_DIFF_LINES = 80


class Mismatch(UsageError):
    """A strict replay was asked for a call that its recording does not have."""


@dataclass(frozen=True, kw_only=True)
class Change:
    """How a replay differs from its recording. It is stored with the run, as JSON."""

    member: str | None = None
    instructions: str | None = None
    model: Any = None
    """A name. A model object is stored as `True`, and must be given again to resume."""
    result: Json | None = None
    """The `text` for the `nth` piece of work with this `path`, `step` and `task`, and whether that had `failed`."""
    live: Sequence[str] = ()
    """Tools, functions and graphs that run for real."""
    same_tools: dict[str, list[list[str]]] = field(default_factory=dict)
    """For a tool's name, the groups of agents that hold one and the same tool by that name."""
    strict: bool = False
    """Nothing may differ, so no model is ever called."""


class Playback:
    def __init__(self, recording: Recording, change: Change) -> None:
        self.recording, self.change = recording, change
        self._used: set[int] = set()
        self._calls: dict[str, list[Json]] = defaultdict(list)
        for call in recording.calls:
            self._calls["model" if "sent" in call else "tool" if "tool" in call else "work"].append(call)

    def to_setup(self) -> Json:
        """A replay holds its own copy, so that it outlives the original. `recording` is dropped when it is done."""
        model = self.change.model
        change = vars(self.change) | {"model": model if isinstance(model, str | None) else True}
        calls = self.recording.to_dict()["calls"]
        return {"replay": {"beginning": self.recording.beginning, "change": change}, "recording": calls}

    @classmethod
    def from_setup(cls, setup: Json) -> Playback | None:
        if not (replay := setup.get("replay")):
            return None
        if replay["change"]["model"] is True:
            raise UsageError("This replay was given a model object, which is not stored. Go on with its own resume().")
        stored = {"task": "", "answer": None, "calls": setup["recording"], **replay["beginning"]}
        return cls(Recording.from_dict(stored), Change(**replay["change"]))

    def catch_up(self, events: Iterable[Event]) -> None:
        self._used |= {event.data["recorded"] for event in events if "recorded" in event.data}

    def unused(self) -> list[Json]:
        return [call for call in self.recording.calls if call["n"] not in self._used and not call.get("inner")]

    def reply(self, job: Job, model: str, sent: Sequence[Json], tools: Sequence[Json]) -> Json | None:
        path = job.path
        left = [call for call in self._calls["model"] if call["agent"] == list(path) and call["n"] not in self._used]
        for call in _own_first(job, left):
            same_model = self.change.strict or call["model"] == model
            if same_model and len(call["sent"]) == len(sent) and _equal(call["tools"], tools):
                # Requests differ soonest at their end.
                pairs = zip(reversed(call["sent"]), reversed(sent), strict=True)
                if all(_equal(_gist(old), _gist(new)) for old, new in pairs):
                    self._used.add(call["n"])
                    return call
        return self._missing(path, "request", request_text(list(map(_gist, sent)), tools), left, _request_of)

    def tool(self, job: Job, name: str, args: Json) -> Json | None:
        path = job.path
        holders = next((group for group in self.change.same_tools.get(name, ()) if path[-1] in group), [path[-1]])
        calls = [call for call in self._calls["tool"] if call["tool"] == name and call["agent"][-1] in holders]
        found = self._next(job, [call for call in calls if _equal(call["args"], args) and _is_settled(call)])
        if name in self.change.live:
            return None
        return found or self._missing(path, "tool call", _tool_text({"tool": name, "args": args}), calls, _tool_text)

    def consent(self, job: Job, name: str, args: Json) -> Json | None:
        """A person's decision on the very same plan or subagent call."""
        path = job.path
        calls = (call for call in self._calls["tool"] if (call["agent"], call["tool"]) == (list(path), name))
        return self._next(job, [call for call in calls if _equal(call["args"], args)])

    def work(self, job: Job, given: Json) -> Json | None:
        path = job.path
        calls = [call for call in self._calls["work"] if call["agent"] == list(path)]
        found = self._next(job, [call for call in calls if _equal(call["input"], given)])
        if path[-1] in self.change.live:
            return None
        return found or self._missing(path, "input", _input_text({"input": given}), calls, _input_text)

    def _next(self, job: Job, equal: Sequence[Json]) -> Json | None:
        """Equal calls get their outcomes in order. A further one gets the last again, so that it never acts twice."""
        call = next((call for call in _own_first(job, equal) if call["n"] not in self._used), None)
        if call is None and equal and not self.change.strict:
            call = equal[-1]
        if call:
            self._used.add(call["n"])
        return call

    def _missing(
        self, path: Path, what: str, text: str, calls: Sequence[Json], show: Callable[[Json], str]
    ) -> Json | None:
        if not self.change.strict:
            return None
        who, lines = " › ".join(path), text.splitlines()
        left = {call["n"]: show(call).splitlines() for call in calls if call["n"] not in self._used}
        if not left:
            raise Mismatch(printable(f"The recording has no further {what} for {who}. This one is new:\n{text}"))
        nearest = min(left, key=lambda number: len(set(left[number]) ^ set(lines)))
        diff = islice(unified_diff(left[nearest], lines, "recorded", "now", lineterm="", n=2), _MOST_DIFF_LINES)
        raise Mismatch(printable("\n".join([f"The {what} #{nearest} of {who} differs from the recording:", *diff])))


def _own_first(job: Job, calls: Sequence[Json]) -> list[Json]:
    """Parallel steps can make equal calls, and get different outcomes."""
    return sorted(calls, key=lambda call: call["span"] != job.span)


def _is_settled(call: Json) -> bool:
    return "gave" in call or "refusal" in call


def _gist(message: Json) -> Json:
    """Without ids, which are random, and reasoning, which belongs to one provider."""
    text, others = text_and_attachments(message["content"])
    media = others if message["role"] != "assistant" else []
    calls = [{"name": call["name"], "args": call["args"]} for call in message.get("tool_calls", ())]
    return {"role": message["role"], "content": [{"type": "text", "text": text}, *media], "tool_calls": calls}


def _equal(recorded: Any, now: Any) -> bool:
    """What was stored has been through JSON, and has had its API keys masked."""
    return bool(recorded == now) or _as_stored(recorded) == _as_stored(now)


def _as_stored(value: Any) -> str:
    return redacted(json.dumps(value, sort_keys=True, ensure_ascii=False, default=repr))


def _request_of(call: Json) -> str:
    return request_text(list(map(_gist, call["sent"])), call["tools"])


def _tool_text(call: Json) -> str:
    return call_text(call["tool"], call["args"], 2000)


def _input_text(call: Json) -> str:
    return "\n".join(f"{name}: {value}" for name, value in call["input"].items())
