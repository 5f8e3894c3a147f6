"""Runs a recorded run again with one thing changed. What does not depend on the change comes from the record."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypedDict, Unpack

from teamgraph.errors import UsageError
from teamgraph.insight import changes
from teamgraph.insight.comparison import Comparison
from teamgraph.members.member import Decisions, Member
from teamgraph.models.names import chat_model, checked_model
from teamgraph.runs import background
from teamgraph.runs.budget import Budget
from teamgraph.runs.job import Model
from teamgraph.runs.playback import Change, Playback
from teamgraph.runs.recording import Recording
from teamgraph.runs.result import Result
from teamgraph.runs.runner import Runner


class WhatIf(TypedDict, total=False):
    member: str | None
    """Whose `instructions` or `model` change."""
    instructions: str | None
    model: Model | None
    result: Mapping[changes.Target, str] | None
    """One step, and the result that it gives instead."""
    route: Mapping[changes.Target, str] | None
    """One step, and the member that is chosen for it instead."""
    live: Sequence[str]
    """Tools, functions and graphs that run again even where the record has them."""


class ReplayOptions(WhatIf, total=False):
    store: str | os.PathLike[str] | None
    budget: Budget | None
    context: Any


@dataclass(frozen=True, repr=False)
class Replay(Comparison):
    """`result` is a run of its own. Print this to see it beside the `original`."""

    _runner: Runner = field(kw_only=True)

    def resume(self, decisions: Decisions = (), *, budget: Budget | None = None) -> Replay:
        return background.wait_for(self.aresume(decisions, budget=budget))

    async def aresume(self, decisions: Decisions = (), *, budget: Budget | None = None) -> Replay:
        return replace(self, result=await replace(self._runner, budget=budget).resume(self.result.id, decisions))


def replay(team: Member, run: Result, **options: Unpack[ReplayOptions]) -> Replay:
    """A step is named by its id, its member's name or its number in the trace. The team itself may have changed too."""
    return background.wait_for(areplay(team, run, **options))


async def areplay(team: Member, run: Result, **options: Unpack[ReplayOptions]) -> Replay:
    change: dict[str, Any] = dict(options)
    runner = team.runner(**{name: change.pop(name, None) for name in ("store", "budget", "context")})
    runner = replaying(runner, playback_for(team, run, **change))
    return Replay(run, await start(runner), _runner=runner)


def replaying(runner: Runner, playback: Playback) -> Runner:
    budget = runner.budget or Budget(depth=playback.recording.beginning["depth"])
    return replace(runner, playback=playback, budget=budget)


async def start(runner: Runner) -> Result:
    assert runner.playback
    task, attachments = runner.playback.recording.task, runner.playback.recording.beginning["attachments"]
    return await runner.start([{"type": "text", "text": task}, *attachments] if attachments else task)


def playback_for(team: Member, run: Result, **asked: Unpack[WhatIf]) -> Playback:
    if not isinstance(run, Result):
        raise UsageError("A replay takes a run's Result. For a stored run, pass Store(path).result(run_id).")
    if unknown := asked.keys() - WhatIf.__optional_keys__:
        raise UsageError(
            f"A replay has no option {unknown.pop()!r}. It can change: {', '.join(sorted(WhatIf.__optional_keys__))}."
        )
    if not run.trace.spans:
        raise UsageError(f"Run {run.id} never began, so there is nothing to replay.")
    if (name := run.trace.spans[0].name) != team.name:
        raise UsageError(f"Run {run.id} was made by {name}, and this team is {team.name}.")
    team.prepare()
    recording = Recording.of(run)
    change = Change(live=changes.checked_live(team, asked.get("live", ())), same_tools=changes.same_tools(team))
    member, instructions, model = asked.get("member"), asked.get("instructions"), checked_model(asked.get("model"))
    if (member is None) != (instructions is None and model is None):
        raise UsageError("Name a member together with its new instructions or model.")
    if member is not None:
        member = changes.member_to_change(team, member, instructions=instructions is not None)
        if model is not None:
            chat_model(model)
        change = replace(change, member=member, instructions=instructions, model=model)
    if (result := asked.get("result")) is not None:
        target, text = changes.the_one("result", result)
        change = replace(change, result=changes.new_result(run.trace, changes.work_named(run.trace, target), text))
    if (route := asked.get("route")) is not None:
        target, chosen = changes.the_one("route", route)
        recording = changes.rerouted(recording, changes.work_named(run.trace, target), chosen)
    return Playback(recording, change)
