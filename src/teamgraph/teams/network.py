"""Peers that answer, or hand over to one another."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from pydantic import BaseModel

from teamgraph.members.adopt import MemberLike
from teamgraph.members.member import Member
from teamgraph.members.session import NUDGE_AFTER, PAUSE_AFTER, stale_streak
from teamgraph.members.tools import listed
from teamgraph.names import folded
from teamgraph.runs.core import pause_for_loop, saved_work
from teamgraph.runs.job import Job, Model, Share
from teamgraph.runs.run import call_key
from teamgraph.runs.stops import spent_budget
from teamgraph.runs.work import Work, updates_of
from teamgraph.teams.team import Team, joined, results_so_far, team_work

_NUDGE = "[This request is going back and forth with nothing new. Answer it yourself, as well as you can.]"


class Network(Team):
    """`start` gets the first message, and on a thread the next goes to whoever answered last.

    `routes` maps a name to those it may hand over to. A member that it leaves out may hand over to anyone.
    """

    kind = "network"

    def __init__(
        self,
        members: Sequence[MemberLike],
        *,
        name: str = "network",
        description: str = "",
        model: Model | None = None,
        share: Share | None = None,
        start: str | Member | None = None,
        routes: Mapping[str, Sequence[str]] | None = None,
        state_schema: type | None = None,
        output: type[BaseModel] | None = None,
    ) -> None:
        super().__init__(members, name, description, model=model, share=share, output=output, state_schema=state_schema)
        self.start = self.member_named(start, "The start is") if start else next(iter(self.members))
        self.routes = {name: [other for other in self.members if other != name] for name in self.members}
        for source, targets in (routes or {}).items():
            source = self.member_named(source, "The routes name")
            allowed = listed([targets] if isinstance(targets, str) else targets, "routes", self.name)
            self.routes[source] = [self.member_named(target, f'"{source}" hands over to') for target in allowed]

    def outline(self) -> list[str]:
        return [*super().outline(), f"{self.start} as the start of {self.name}"]

    async def lead(self, job: Job) -> Work:
        works: list[Work] = []
        signatures: list[set[str]] = []
        name, task = self._first(job), job.task
        while True:
            turn = job.within(
                str(len(works) + 1),
                task=task,
                given=[*job.given, *works],
                state=job.state.after(updates_of(works)),
                peers={peer: self.members[peer].description for peer in self.routes[name]},
                outlet=job.outlet,
            )
            work = await saved_work(name, partial(self._turn, self.members[name], turn, task.endswith(_NUDGE)))
            works.append(work)
            if not (handoff := work.handoff):
                return team_work(joined([work]), works)
            if handoff["to"] not in self.members:
                return team_work(Work(agent=name, result=results_so_far(works), handoff=handoff), works)
            signatures.append({call_key(name, [handoff["to"], folded(handoff["brief"]), work.result, work.working])})
            name, stale = handoff["to"], stale_streak(signatures)
            self._guard(job, works, stale)
            # The user's own request is always shown, but a task from an enclosing team must be carried along.
            parts = [job.task if job.task != job.request or not handoff["brief"] else "", handoff["brief"]]
            task = "\n\n".join(filter(None, [*parts, _NUDGE if stale >= NUDGE_AFTER else ""]))

    async def _turn(self, member: Member, job: Job, nudged: bool) -> Work:
        if nudged:
            replace(job, path=(*job.path, member.name)).emit("nudge")
        work = await member.perform(job)
        self.announce(job, work)
        return work

    def _first(self, job: Job) -> str:
        answers = (said for said in reversed(job.history.conversation) if "by" in said and "tool_calls" not in said)
        author: list[str] = next((said["by"] for said in answers), [])
        depth = len(job.path)
        ours = author[:depth] == list(job.path) and len(author) > depth and author[depth] in self.members
        return author[depth] if ours else self.start

    def _guard(self, job: Job, works: Sequence[Work], stale: int) -> None:
        if stale >= PAUSE_AFTER:
            names = " and ".join(dict.fromkeys(work.agent for work in works[-PAUSE_AFTER:]))
            pause_for_loop(job, str(len(works)), f"A loop: {names} hand over back and forth with nothing new.")
        # Functions hand over without a model call, which the meter would never stop.
        if (limit := job.run.budget.calls) is not None and len(works) > limit:
            raise spent_budget("calls", limit, " by handoffs")
