"""Stages in a fixed order, with no routing calls."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal

from langgraph.graph import END as GRAPH_END
from pydantic import BaseModel, create_model

from teamgraph.errors import UsageError
from teamgraph.members.adopt import MemberLike
from teamgraph.members.agent import Agent, name_of, system_prompt
from teamgraph.members.function import Callback, shared_results
from teamgraph.members.member import Member
from teamgraph.members.moves import roster
from teamgraph.members.tools import listed
from teamgraph.runs.core import pause_for_loop, saved_work
from teamgraph.runs.job import Job, Model, Share
from teamgraph.runs.stops import all_of
from teamgraph.runs.work import Handoff, Work, updates_of
from teamgraph.teams.team import Team, joined, results_so_far, team_work

END = "END"

Branch = Sequence[str] | Callable[..., Any]


class Workflow(Team):
    """Stages run in order, and the members of a nested list run in parallel.

    `branches` gives a member a choice of successors: a list of names for its model to pick from, or a function
    of its result that returns a name. "END" ends the workflow. After the chosen member, the order goes on from
    its stage. A stage that is due more than `max_rounds` times pauses the run. The answer is the result of the
    last stage that ran, or the latest result of the member named in `answer`.
    """

    kind = "workflow"

    def __init__(
        self,
        stages: Sequence[MemberLike | Sequence[MemberLike]],
        *,
        name: str = "workflow",
        description: str = "",
        model: Model | None = None,
        share: Share | None = None,
        branches: Mapping[str, Branch] | None = None,
        max_rounds: int = 5,
        answer: str | None = None,
        state_schema: type | None = None,
        output: type[BaseModel] | None = None,
    ) -> None:
        groups = [each if isinstance(each, list | tuple) else [each] for each in listed(stages, "stages", name)]
        members = [member for group in groups for member in group]
        super().__init__(members, name, description, model=model, share=share, output=output, state_schema=state_schema)
        if not all(groups) or END in self.members:
            raise UsageError(f'Each stage of {self.name} needs a member, and none may be named "{END}".')
        if not isinstance(max_rounds, int) or max_rounds < 1:
            raise UsageError(f"{self.name}'s max_rounds is a whole number, 1 or more, not {max_rounds!r}.")
        names = iter(self.members)
        self.stages = [[next(names) for _ in group] for group in groups]
        self.max_rounds = max_rounds
        self.answer = self.member_named(answer, "The answer is to come from") if answer else None
        self.branches: dict[str, list[str] | Callback] = {}
        for source, branch in (branches or {}).items():
            source = self.member_named(source, "The branches name")
            if callable(branch):
                self.branches[source] = Callback(branch)
            elif targets := listed([branch] if isinstance(branch, str) else branch, "branches", self.name):
                self.branches[source] = [self._target(source, target) for target in targets]
            else:
                raise UsageError(f'"{source}" has no branch to choose. To stop after it, give it ["{END}"].')

    def _target(self, source: str, given: Any) -> str:
        return END if name_of(given) in (END, GRAPH_END) else self.member_named(given, f'"{source}" branches to')

    def outline(self) -> list[str]:
        order = " > ".join("+".join(stage) for stage in self.stages)
        return [*super().outline(), f"the stages {order} in {self.name}"]

    async def lead(self, job: Job) -> Work:
        works: list[Work] = []
        rounds: Counter[int] = Counter()
        place = {name: index for index, stage in enumerate(self.stages) for name in stage}
        due, index = self.stages[0], -1
        while True:
            previous, index = index, place[due[0]]
            if index <= previous and rounds[index] and rounds[index] % self.max_rounds == 0:
                reason = f"A loop: {' and '.join(due)} has run {rounds[index]} times. Resume to allow more rounds."
                pause_for_loop(job, str(len(works)), reason)
            rounds[index] += 1
            done = await self._stage(job, due, works)
            works += done
            handoff = next((work.handoff for work in done if work.handoff), None)
            if handoff and handoff["to"] in place:
                due = [handoff["to"]]
            elif handoff and handoff["to"] != END:
                return team_work(Work(agent=self.name, result=results_so_far(works), handoff=handoff), works)
            elif not handoff and index + 1 < len(self.stages):
                due = self.stages[index + 1]
            else:
                named = [work for work in works if work.agent == self.answer]
                return team_work(joined(named[-1:] or done), works)

    async def _stage(self, job: Job, due: Sequence[str], works: Sequence[Work]) -> list[Work]:
        state = job.state.after(updates_of(works))
        is_answer = len(due) == 1 and due[0] in self.stages[-1] and due[0] not in self.branches
        outlet = job.outlet if is_answer and self.answer in (None, due[0]) else None
        running = []
        for number, name in enumerate(due, len(works) + 1):
            turn = job.within(str(number), number, given=[*job.given, *works], state=state, outlet=outlet)
            running.append(saved_work(name, partial(self._turn, self.members[name], turn)))
        done = await all_of(running)
        state.check_parallel([(work.agent, work.updates) for work in done])
        return done

    async def _turn(self, member: Member, job: Job) -> Work:
        """The choice is saved with the work, so that a resumed run takes the same way."""
        branch = self.branches.get(member.name)
        if branch is None:
            work = await member.perform(job)
        else:
            choices = {} if isinstance(branch, Callback) or len(branch) == 1 else self._choices(branch)
            # A typed result cannot ride in a handoff's brief, so that choice is asked for afterwards.
            peers = {} if member.output else choices
            work = await saved_work(
                member.name, lambda: member.perform(replace(job, peers=peers, choosing=bool(peers)))
            )
            if not work.handoff:
                after = replace(job, given=[*job.given, work], state=job.state.after(work.updates))
                work.handoff = await self._choose(member, branch, after)
        self.announce(job, work)
        return work

    def _choices(self, names: Sequence[str]) -> dict[str, str]:
        return {name: "The work is finished." if name == END else self.members[name].description for name in names}

    async def _choose(self, member: Member, branch: list[str] | Callback, job: Job) -> Handoff | None:
        work = job.given[-1]
        if isinstance(branch, Callback):
            value = member.output.model_validate_json(work.result) if member.output else work.result
            chosen = await branch(value, job, shared_results(job))
            return None if chosen is None else Handoff(to=self._target(member.name, chosen), brief="", by=member.name)
        if len(branch) == 1:
            return Handoff(to=branch[0], brief="", by=member.name)
        rule = system_prompt(getattr(member, "instructions", ""), replace(job, path=(*job.path, member.name)))
        names: Any = Literal[tuple(branch)]
        chooser = Agent(
            "choice",
            instructions=f"{rule}\n\n{member.name} is done. Choose who goes next:\n{roster(self._choices(branch))}",
            model=member.model,
            output=create_model("Choice", reason=(str, ...), next=(names, ...)),
        )
        choice = (await chooser.perform(job.within("choice", path=(*job.path, member.name)))).output
        return Handoff(to=choice["next"], brief=choice["reason"], by=member.name)
