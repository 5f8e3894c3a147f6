"""What all the members of one live run share."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Iterable
from typing import Any

from teamgraph.documents import Citations, Passage
from teamgraph.redaction import known_keys
from teamgraph.runs.budget import Budget
from teamgraph.runs.events import Log
from teamgraph.runs.job import Job
from teamgraph.runs.meter import Meter
from teamgraph.runs.playback import Change, Mismatch, Playback

_NO_CHANGE = Change()
_OWN_MODEL_CALL = "Middleware, or code that runs live, called a model itself. A recording cannot answer such a call."


def call_key(tool: str, args: Any) -> str:
    return json.dumps([tool, args], sort_keys=True, default=repr)


class Run:
    def __init__(
        self,
        log: Log,
        budget: Budget,
        context: Any,
        flush: Callable[[], Awaitable[None]] | None = None,
        playback: Playback | None = None,
        *,
        stored: bool = False,
    ):
        self.id, self.log, self.budget, self.context = log.run, log, budget, context
        self.flush = flush
        """Returns once the events and finished work so far are stored."""
        self.loop = asyncio.get_running_loop()
        self.playback, self.change = playback, playback.change if playback else _NO_CHANGE
        refusal = Mismatch(_OWN_MODEL_CALL) if self.change.strict else None
        self.meter = Meter(budget, log, stored=stored, refusal=refusal)
        self.keys = known_keys()
        self.citations = Citations()
        self.passages: dict[tuple[str, str, str], Passage] = {}
        self.askers: dict[str, tuple[Job, str | None, dict[str, Any]]] = {}
        """Where each interrupt was raised: the job, the tool and its arguments."""
        self.started: dict[str, int] = {}
        """How often each span has called a member."""

        # What earlier attempts at this run have settled.
        self.forgiven = {(event.span, event.data["at"]) for event in log.of_kind("loop")}
        rejections = (event.data for event in log.of_kind("decision") if event.data["kind"] == "reject")
        self.rejected = {call_key(each["tool"], each["args"]): each["value"] for each in rejections}
        last_use = {event.data["approval"]: event.kind for event in log.events if event.data.get("approval")}
        self.used_approvals = {approval for approval, kind in last_use.items() if kind == "tool_start"}

    def learn(self, passages: Iterable[dict[str, Any]]) -> None:
        """Allow these passages to be cited in the answer."""
        for each in passages:
            if (place := (each["path"], each["location"], each["text"])) not in self.passages:
                self.passages[place] = Passage.from_dict(each)
                self.citations.add([self.passages[place]])

    def cited(self, answer: str, *, typed: bool) -> str:
        """The answer as the user gets it. A typed one stays valid JSON, so it keeps its markers."""
        text = self.citations.feed(answer) + self.citations.close()
        return answer if typed else text
