"""A supervisor's plan: checking it, and running each step the moment its needs are met."""

import asyncio
from collections.abc import Mapping, Sequence
from functools import partial
from graphlib import CycleError, TopologicalSorter
from itertools import combinations
from typing import Any

from teamgraph.members.member import Member
from teamgraph.names import matching
from teamgraph.runs.core import saved_work
from teamgraph.runs.job import Job
from teamgraph.runs.outlet import Outlet
from teamgraph.runs.stops import ENDS_THE_RUN, all_of, explain
from teamgraph.runs.work import Work, updates_of
from teamgraph.teams.steps import BadPlan, Groups, Step, written_out


def succeeded(work: Work) -> bool:
    return work.error is None and work.handoff is None


class Plan:
    """`earlier` holds the steps of earlier plans. An id that is used again means the latest."""

    def __init__(
        self, args: Mapping[str, Any], members: Mapping[str, Member], earlier: Mapping[str, Work], groups: Groups
    ) -> None:
        listed, self.groups = written_out(args, groups)
        self._members, self._earlier = members, earlier
        self.steps = {step.id: step for step in listed}
        for step in listed:
            if not (agent := matching(step.agent, members)):
                raise BadPlan(f"There is no member {step.agent!r}. Members: {', '.join(members)}.")
            step.agent = agent
        self._waits = {step.id: [need for need in step.needs if self._is_here(step, need)] for step in listed}
        try:
            order = list(TopologicalSorter(self._waits).static_order())
        except CycleError as error:
            raise BadPlan(f"The steps need each other in a cycle: {' → '.join(error.args[1])}.") from None
        self._before: dict[str, set[str]] = {}
        for id in order:
            self._before[id] = set(self._waits[id]).union(*(self._before[need] for need in self._waits[id]))
        # Plan order, except that a step comes after all that it needs.
        self.order = sorted(self.steps, key=lambda id: len(self._before[id]))

    def _is_here(self, step: Step, need: str) -> bool:
        if need in self.steps and not (need == step.id and need in self._earlier):
            return True
        if need not in self._earlier:
            known = ", ".join({**self._earlier, **self.steps})
            raise BadPlan(f"Step {step.id!r} needs {need!r}, which is not a step. Steps: {known}.")
        if not succeeded(self._earlier[need]):
            raise BadPlan(f"Step {step.id!r} needs {need!r}, which has no result. Plan it again.")
        return False

    async def run(self, job: Job) -> dict[str, Work]:
        """Every step's work, in plan order. A step that fails is a value, so that it is not run again."""
        finals = {step.id: Outlet() for step in self.steps.values() if step.final and job.outlet}
        running: dict[str, asyncio.Future[Work]] = {}
        # A task's identity is its start order, so tasks are created in plan order even when they must wait.
        for step in self.steps.values():
            running[step.id] = saved_work(step.agent, partial(self._step, step, job, running, finals.get(step.id)))
        waits: list[Any] = [*running.values(), _stream(job, running, finals)]
        works: dict[str, Work] = dict(zip(running, await all_of(waits), strict=False))
        for first, second in combinations((id for id in self.order if works[id].updates), 2):
            if first not in self._before[second]:
                job.state.check_parallel([(works[id].agent, works[id].updates) for id in (first, second)])
        return works

    async def _step(
        self, step: Step, job: Job, running: Mapping[str, asyncio.Future[Work]], outlet: Outlet | None
    ) -> Work:
        before = [id for id in self.order if id in self._before[step.id]]
        done = dict(zip(before, await all_of([running[id] for id in before]), strict=True))
        given = [done.get(need) or self._earlier[need] for need in step.needs]
        state = job.state.after(updates_of(done.values()))
        job = job.within(
            step.id,
            list(self.steps).index(step.id),
            step=step.id,
            task=step.task,
            given=[*job.given, *given],
            state=state,
            outlet=outlet,
        )
        if unmet := [id for id in self._waits[step.id] if not succeeded(done[id])]:
            error = f"It needs {', '.join(unmet)}, which gave no result."
            job.emit("skip", id=step.id, reason=error)
            return Work(agent=step.agent, task=step.task, step=step.id, error=f"Skipped. {error}")
        try:
            return await self._members[step.agent].perform(job)
        except ENDS_THE_RUN:
            raise
        except Exception as error:
            return Work(agent=step.agent, task=step.task, step=step.id, error=f"Failed. {explain(error)}")


async def _stream(job: Job, running: Mapping[str, asyncio.Future[Work]], finals: Mapping[str, Outlet]) -> None:
    """Final steps become the answer once all the others have succeeded, one after another."""
    if not job.outlet or not finals:
        return
    others: Sequence[Work] = await all_of([future for id, future in running.items() if id not in finals])
    if not all(map(succeeded, others)):
        return
    job.run.learn(passage for work in others for passage in work.passages)
    for index, (id, outlet) in enumerate(finals.items()):
        job.outlet.write("\n\n" if index else "")
        outlet.open(job.outlet.write)
        work = await running[id]
        if not succeeded(work):
            job.outlet.take_back(f"{work.agent}'s step {id} gave no result. {work.error or ''}".strip())
            return
        job.run.learn(work.passages)
        outlet.finish(work.result)
