"""A model that plans the work, and hands results on without re-typing them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from pydantic import BaseModel

from teamgraph.members.adopt import MemberLike
from teamgraph.members.agent import Instructions, system_prompt
from teamgraph.members.loop import Loop
from teamgraph.members.member import Member
from teamgraph.members.moves import Args, HandOver, Move, Record, definition, roster
from teamgraph.members.session import Toolkit
from teamgraph.members.sharing import attributed, seen
from teamgraph.members.tool_calls import bounded
from teamgraph.members.tools import Middleware, listed
from teamgraph.models.names import chat_model, is_embedded
from teamgraph.runs.job import Job, Model, Share
from teamgraph.runs.run import call_key
from teamgraph.runs.work import Work, passages_of, updates_of
from teamgraph.teams.plan import BadPlan, Plan, succeeded
from teamgraph.teams.team import Team, joined, results_so_far, team_working

_PLANNING = (
    "Plan the whole job in one `delegate` call. Steps run in parallel, unless one `needs` others: it then waits "
    "for them and is handed their results, so never copy a result into a task. Mark as `final` the steps whose "
    "results are the answer; they reach the user unchanged. Answer yourself only if no member is needed."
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
        model: "Model | None" = None,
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

    def check(self, model: "Model | None", reach: Sequence[str] | None) -> None:
        chat_model(self.model or model)
        super().check(model, reach)

    def outline(self) -> list[str]:
        ways = {"stepwise": self.stepwise, "approve_plan": self.approve_plan}
        return [*super().outline(), *(f"{way} on {self.name}" for way, on in ways.items() if on)]

    async def lead(self, job: Job) -> Work:
        narrow = is_embedded(chat_model(job.model))
        moves: list[Move] = [
            Delegate(self.members, stepwise=self.stepwise, narrow=narrow),
            Deliver(narrow=narrow),
        ]
        if job.peers:
            moves.append(HandOver(job.peers, job))
        parts = [
            system_prompt(self.instructions, job),
            f"You lead a team:\n{roster(self.descriptions)}",
            _STEPWISE if self.stepwise else _PLANNING,
        ]
        work, done = await self._loop.run(job, "\n\n".join(filter(None, parts)), moves)
        steps = _works(done)
        if work.handoff:
            work.result = "\n\n".join(filter(None, [results_so_far(steps), work.result]))
        return replace(work, working=team_working(steps))


def _works(done: Sequence[Record]) -> list[Work]:
    return [Work(**work) for record in done for work in record.get("works", ())]


def _by_id(done: Sequence[Record]) -> dict[str, Work]:
    return {work.step or "": work for work in _works(done)}


def _delivery(finals: Sequence[Work]) -> Record:
    answer = joined(finals)
    return {"answer": answer.result, "output": answer.output, "author": answer.author}


class Delegate(Move):
    name = "delegate"

    def __init__(self, members: Mapping[str, Member], *, stepwise: bool, narrow: bool) -> None:
        self._members, self._stepwise, self._narrow = members, stepwise, narrow

    def tool(self, done: Sequence[Record]) -> Args:
        text = {"type": "string"}
        step: Args = {"id": text, "agent": text | {"enum": list(self._members)}, "task": text}
        required = list(step)
        if not (self._stepwise and self._narrow):
            step["needs"] = {"type": "array", "items": text}
        if not self._stepwise:
            step["final"] = {"type": "boolean"}
        steps = {"type": "array", "items": {"type": "object", "properties": step, "required": required}}
        properties = {
            "reason": text,
            "steps": steps | ({"minItems": 1, "maxItems": 1} if self._stepwise else {}),
        }
        return definition(self.name, "Give tasks to members.", properties, ["reason", "steps"])

    def _plan(self, args: Args, done: Sequence[Record]) -> Plan:
        plan = Plan(args, self._members, _by_id(done))
        if self._stepwise and len(plan.steps) > 1:
            raise BadPlan("Give one step at a time.")
        return plan

    def fault_in(self, args: Args, done: Sequence[Record]) -> str | None:
        try:
            self._plan(args, done)
        except BadPlan as fault:
            return str(fault)
        return None

    async def make(self, args: Args, job: Job, done: Sequence[Record]) -> tuple[str, Record]:
        plan = self._plan(args, done)
        if self._stepwise:
            (step,) = plan.steps.values()
            step.final = False
            if not step.needs:
                job = replace(job, given=[*job.given, *filter(succeeded, _works(done))])
        job.emit("plan", reason=str(args.get("reason") or ""), steps=[vars(step) for step in plan.steps.values()])
        works = await plan.run(job)
        record: Record = {
            # A step's history ends with it, and what else it brings is recorded once, below.
            "works": [vars(replace(work, rounds=[], updates=[])) for work in works.values()],
            "updates": updates_of(works[id] for id in plan.order),
            "passages": passages_of(works.values()),
            # Whatever ids and reason it comes with, it is the same delegation.
            "signature": call_key(self.name, [[w.agent, w.task, w.result, w.error] for w in works.values()]),
        }
        finals = [works[step.id] for step in plan.steps.values() if step.final]
        if handoff := next((work.handoff for work in works.values() if work.handoff), None):
            return f"{handoff['by']} handed over to {handoff['to']}.", record | {"handoff": handoff}
        if finals and all(map(succeeded, works.values())):
            return "Done. The final results went to the user.", record | _delivery(finals)
        reports = (attributed(w, w.error or bounded(seen(job, w)) or "Done.", with_task=False) for w in works.values())
        return "\n".join(reports), record


class Deliver(Move):
    name = "deliver"
    alone = True

    def __init__(self, *, narrow: bool) -> None:
        self._narrow = narrow

    def tool(self, done: Sequence[Record]) -> Args | None:
        id: dict[str, Any] = {"type": "string"}
        # Others get the same tools in every request, which keeps their prompt caches warm.
        if self._narrow:
            id["enum"] = _ready(done)
            if not id["enum"]:
                return None
        properties = {"ids": {"type": "array", "items": id, "minItems": 1}, "reason": {"type": "string"}}
        return definition(self.name, "Answer with these steps' results, unchanged.", properties, ["ids"])

    def fault_in(self, args: Args, done: Sequence[Record]) -> str | None:
        ids, ready = args.get("ids"), _ready(done)
        if isinstance(ids, list) and ids and all(str(id) in ready for id in ids):
            return None
        return f"`ids` lists finished steps: {', '.join(ready) or 'there are none yet'}."

    async def make(self, args: Args, job: Job, done: Sequence[Record]) -> tuple[str, Record]:
        ids, works = list(dict.fromkeys(map(str, args["ids"]))), _by_id(done)
        job.emit("deliver", ids=ids, reason=str(args.get("reason") or ""))
        return "Delivered.", _delivery([works[id] for id in ids])


def _ready(done: Sequence[Record]) -> list[str]:
    return [id for id, work in _by_id(done).items() if succeeded(work)]
