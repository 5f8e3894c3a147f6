"""A supervisor's two tools."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from teamgraph.members.member import Member
from teamgraph.members.moves import Args, Move, Record, definition
from teamgraph.members.sharing import attributed, how_much_seen, seen
from teamgraph.members.tool_calls import bounded
from teamgraph.runs.job import Job
from teamgraph.runs.run import call_key
from teamgraph.runs.work import Work, passages_of, updates_of
from teamgraph.teams.plan import Plan, succeeded
from teamgraph.teams.steps import BadPlan, Groups
from teamgraph.teams.team import joined

_TEXT = {"type": "string"}
_TEXTS = {"type": "array", "items": _TEXT}


def works_of(done: Sequence[Record]) -> list[Work]:
    return [Work(**work) for record in done for work in record.get("works", ())]


def _by_id(done: Sequence[Record]) -> dict[str, Work]:
    return {work.step or "": work for work in works_of(done)}


def _groups(done: Sequence[Record]) -> Groups:
    return next((record["groups"] for record in reversed(done) if "groups" in record), {})


def _delivery(finals: Sequence[Work]) -> Record:
    answer = joined(finals)
    return {"answer": answer.result, "output": answer.output, "author": answer.author}


class Delegate(Move):
    name = "delegate"

    def __init__(self, members: Mapping[str, Member], *, stepwise: bool) -> None:
        self._members, self._stepwise = members, stepwise

    def tool(self, done: Sequence[Record]) -> Args | None:
        step: Args = {"id": _TEXT, "agent": _TEXT | {"enum": list(self._members)}, "task": _TEXT}
        optional: Args = {"needs": _TEXTS}
        if not self._stepwise:
            optional |= {"for_each": _TEXTS, "final": {"type": "boolean"}}
        return self._definition(step, optional, only_one=self._stepwise)

    def _definition(self, step: Args, optional: Args, *, only_one: bool) -> Args:
        item = {"type": "object", "properties": step | optional, "required": list(step)}
        steps = {"type": "array", "items": item} | ({"minItems": 1, "maxItems": 1} if only_one else {})
        return definition(self.name, "Give tasks to members.", {"reason": _TEXT, "steps": steps}, ["reason", "steps"])

    def _is_one_of_a_series(self, plan: Plan) -> bool:
        return self._stepwise

    def _plan(self, args: Args, done: Sequence[Record]) -> Plan:
        plan = Plan(args, self._members, _by_id(done), _groups(done))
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
        if self._is_one_of_a_series(plan):
            (step,) = plan.steps.values()
            step.final = False
            if not step.needs:
                job = replace(job, given=[*job.given, *filter(succeeded, works_of(done))])
        job.emit("plan", reason=str(args.get("reason") or ""), steps=[vars(step) for step in plan.steps.values()])
        works = await plan.run(job)
        record: Record = {
            # A step's history ends with it, and what else it brings is recorded once, below.
            "works": [vars(replace(work, rounds=[], updates=[])) for work in works.values()],
            "groups": plan.groups,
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
        job.emit("report", given=how_much_seen(job, works.values()))
        reports = (attributed(w, w.error or bounded(seen(job, w)) or "Done.", with_task=False) for w in works.values())
        return "\n".join(reports), record


class Deliver(Move):
    name = "deliver"
    alone = True

    def tool(self, done: Sequence[Record]) -> Args | None:
        # The same in every request, which keeps prompt caches warm.
        return self._definition(_TEXTS | {"minItems": 1})

    def _definition(self, ids: Args) -> Args:
        properties = {"ids": ids, "reason": _TEXT}
        return definition(self.name, "Answer with these steps' results, unchanged.", properties, ["ids"])

    def fault_in(self, args: Args, done: Sequence[Record]) -> str | None:
        ids, ready = args.get("ids"), _ready(done)
        if isinstance(ids, list) and ids and all(id in ready for id in _steps_named(ids, done)):
            return None
        return f"`ids` lists finished steps: {', '.join(ready) or 'there are none yet'}."

    async def make(self, args: Args, job: Job, done: Sequence[Record]) -> tuple[str, Record]:
        ids, works = _steps_named(args["ids"], done), _by_id(done)
        job.emit("deliver", ids=ids, reason=str(args.get("reason") or ""))
        return "Delivered.", _delivery([works[id] for id in ids])


def _steps_named(names: Sequence[object], done: Sequence[Record]) -> list[str]:
    return list(dict.fromkeys(id for name in map(str, names) for id in _groups(done).get(name, [name])))


def _ready(done: Sequence[Record]) -> list[str]:
    return [id for id, work in _by_id(done).items() if succeeded(work)]


class GuidedDelegate(Delegate):
    """For a small model, which cannot work out a plan: one step, for a member that did not just work.

    Middleware may still put a whole plan in its place.
    """

    rules_out_text = True

    def tool(self, done: Sequence[Record]) -> Args | None:
        works = works_of(done)
        just_worked = [work.agent for work in works[-1:] if succeeded(work)]
        if not (members := [name for name in self._members if name not in just_worked]):
            return None
        step = {"id": {"const": str(len(works) + 1)}, "agent": _TEXT | {"enum": members}, "task": _TEXT}
        return self._definition(step, {}, only_one=True)

    def _is_one_of_a_series(self, plan: Plan) -> bool:
        return self._stepwise or [step.final for step in plan.steps.values()] == [False]


class GuidedDeliver(Deliver):
    """For a small model: the latest result, once there is one."""

    def tool(self, done: Sequence[Record]) -> Args | None:
        if not (ready := _ready(done)):
            return None
        return self._definition({"type": "array", "items": {"const": ready[-1]}, "minItems": 1, "maxItems": 1})
