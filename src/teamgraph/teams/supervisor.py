"""A model that plans the work, and hands results on without re-typing them."""

from collections.abc import Sequence
from dataclasses import replace

from langchain_core.language_models import BaseChatModel
from pydantic import BaseModel

from teamgraph.members.adopt import MemberLike
from teamgraph.members.agent import Instructions, system_prompt
from teamgraph.members.loop import Loop
from teamgraph.members.moves import HandOver, Move, roster
from teamgraph.members.session import Toolkit
from teamgraph.members.tools import Middleware, listed
from teamgraph.models.names import chat_model, is_embedded
from teamgraph.runs.background import in_thread
from teamgraph.runs.job import Job, Model, Share
from teamgraph.runs.work import Work
from teamgraph.teams.delegation import Delegate, Deliver, GuidedDelegate, GuidedDeliver, works_of
from teamgraph.teams.team import Team, results_so_far, team_working

_PLANNING = (
    "Plan the whole job in one `delegate` call. Steps run in parallel, unless one `needs` others: it then waits "
    "for them and is handed their results, so never copy a result into a task. `for_each` repeats a step, filling "
    "in {item}; in `needs`, its `id` means all its results and `id:{item}` one. Mark as `final` the steps whose "
    "results are the answer; they reach the user unchanged, in order. Answer yourself only if no member is needed."
)
_STEPWISE = (
    "`delegate` one step at a time, and read its result before you decide again. Each step is handed the earlier "
    "results, so never copy one into a task. When a result answers the request, `deliver` it. "
    "Answer yourself only if no member is needed."
)


class Supervisor(Team):
    """Its model plans steps for the members. They run in parallel, each as soon as its needs are met.

    With `stepwise`, it assigns one step at a time and decides again after each. With `approve_plan`, the run
    pauses so that a person can approve, edit or reject each plan.
    """

    kind = "supervisor"
    takes_handoffs = False

    def __init__(
        self,
        members: Sequence[MemberLike],
        *,
        name: str = "supervisor",
        description: str = "",
        instructions: Instructions = "",
        model: Model | None = None,
        share: Share | None = None,
        stepwise: bool = False,
        approve_plan: bool = False,
        state_schema: type | None = None,
        output: type[BaseModel] | None = None,
        middleware: Sequence[Middleware] = (),
    ) -> None:
        super().__init__(members, name, description, model=model, share=share, output=output, state_schema=state_schema)
        self.instructions, self.stepwise, self.approve_plan = instructions, stepwise, approve_plan
        toolkit = Toolkit(approve=frozenset([Delegate.name] if approve_plan else []))
        self._loop = Loop(self.name, toolkit, listed(middleware, "middleware", self.name))

    def check(self, model: Model | None, reach: Sequence[str] | None) -> None:
        chat_model(self.model or model)
        super().check(model, reach)

    def outline(self) -> list[str]:
        ways = {"stepwise": self.stepwise, "approve_plan": self.approve_plan}
        return [*super().outline(), *(f"{way} on {self.name}" for way, on in ways.items() if on)]

    async def lead(self, job: Job) -> Work:
        small = await _is_small(chat_model(job.model))
        delegate, deliver = (GuidedDelegate, GuidedDeliver) if small else (Delegate, Deliver)
        moves: list[Move] = [delegate(self.members, stepwise=self.stepwise), deliver()]
        if job.peers:
            moves.append(HandOver(job.peers, job))
        parts = [
            system_prompt(self.instructions, job),
            f"You lead a team:\n{roster(self.descriptions)}",
            # A small model does worse with the rules than without: what it is offered enforces them.
            "" if small else _STEPWISE if self.stepwise else _PLANNING,
        ]
        work, done = await self._loop.run(job, "\n\n".join(filter(None, parts)), moves)
        steps = works_of(done)
        if work.handoff:
            work.result = "\n\n".join(filter(None, [results_so_far(steps), work.result]))
        return replace(work, working=team_working(steps))


async def _is_small(model: BaseChatModel) -> bool:
    if not is_embedded(model):
        return False
    from teamgraph.models.local import is_small

    return await in_thread(is_small, model)
