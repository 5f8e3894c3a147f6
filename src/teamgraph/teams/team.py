"""What supervisors, networks and workflows have in common."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from teamgraph.errors import UsageError
from teamgraph.members.adopt import MemberLike, adopted
from teamgraph.members.agent import Agent, name_of
from teamgraph.members.member import Member
from teamgraph.members.moves import typed_from_text
from teamgraph.members.sharing import attributed
from teamgraph.names import folded
from teamgraph.runs.core import saved_work
from teamgraph.runs.job import Job, Model
from teamgraph.runs.work import Work, passages_of, updates_of


class Team(Member):
    takes_handoffs = True

    def __init__(self, members: Sequence[MemberLike], name: str, description: str, **settings: Any) -> None:
        super().__init__(name, description, **settings)
        if not isinstance(members, list | tuple) or not members:
            raise UsageError(f"{self.name} needs a list of members, with at least one in it.")
        self.members: dict[str, Member] = {}
        alike: dict[str, str] = {}
        for member in map(adopted, members):
            if (key := folded(member.name)) in alike:
                raise UsageError(
                    f'The names "{alike[key]}" and "{member.name}" collide in {self.name}. Give one another name.'
                )
            alike[key] = member.name
            self.members[member.name] = member
        self.description = self.description or "A team of " + "; ".join(
            f"{each.name} ({each.description})" if each.description else each.name for each in self.members.values()
        )
        instructions = "Put the team's result into the required form. Add nothing, and leave nothing out."
        self._typist = Agent("output", instructions=instructions, output=self.output, share="results")

    def _repr_svg_(self) -> str:
        """Notebooks show this picture."""
        from teamgraph.teams.drawing import svg

        return svg(self)

    def member_named(self, given: Any, role: str) -> str:
        if (name := name_of(given)) not in self.members:
            raise UsageError(
                f'{role} "{name}", which is not a member of {self.name}. Members: {", ".join(self.members)}.'
            )
        return name

    @property
    def inside(self) -> Sequence[Member]:
        return list(self.members.values())

    @property
    def descriptions(self) -> dict[str, str]:
        return {name: member.description for name, member in self.members.items()}

    def check(self, model: Model | None, reach: Sequence[str] | None) -> None:
        within = [*(self.members if self.takes_handoffs else ()), *(reach or ())]
        for member in self.inside:
            member.check(self.model or model, within)

    def hands_to(self) -> set[str]:
        return super().hands_to() - set(self.members if self.takes_handoffs else ())

    def announce(self, job: Job, work: Work) -> None:
        """Log a handoff once, in the team that takes it."""
        if (handoff := work.handoff) and (handoff["to"] in self.members or handoff["to"] not in job.reach):
            event = replace(job, path=(*job.path, work.agent))
            event.emit("handoff", to=handoff["to"], by=handoff["by"], reason=handoff["brief"])

    @abstractmethod
    async def lead(self, job: Job) -> Work:
        """Put the members to work."""

    async def work(self, job: Job) -> Work:
        if self.takes_handoffs:
            job = replace(job, reach={**job.reach, **self.descriptions})
        if self.output is None:
            # Text that streamed could not be taken back if a member then handed control away.
            return await self.lead(replace(job, outlet=None) if job.peers or self.hands_to() else job)
        work = await saved_work(self.name, lambda: self.lead(replace(job, outlet=None)))
        if work.handoff:
            return work
        if found := typed_from_text(self.output, work.result):
            return replace(work, result=found["answer"], output=found["output"])
        typing = job.within("output", given=[replace(work, working="", author=[])])
        typed = await saved_work("output", lambda: self._typist.perform(typing))
        return replace(work, result=typed.result, output=typed.output)


def joined(finals: Sequence[Work]) -> Work:
    """Results as one answer, unchanged."""
    if len(finals) == 1:
        return Work(agent=finals[0].agent, result=finals[0].result, output=finals[0].output, author=finals[0].author)
    return Work(agent="", result="\n\n".join(work.result for work in finals))


def team_work(ending: Work, works: Sequence[Work]) -> Work:
    """A team's own work: how it ended, and everything that its members did on the way."""
    return replace(
        ending,
        working=team_working(works),
        rounds=[said for work in works for said in work.rounds],
        updates=updates_of(works),
        passages=passages_of(works),
    )


def team_working(works: Sequence[Work]) -> str:
    parts = ((work, "\n".join(filter(None, [work.working, work.result]))) for work in works)
    return "\n".join(attributed(work, text) for work, text in parts if text)


def results_so_far(works: Sequence[Work]) -> str:
    """What a team leaves to the member that takes control from it."""
    return "\n\n".join(f"{work.agent}: {work.result}" for work in works if work.result)
