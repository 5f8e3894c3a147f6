"""Random teams, replies, decisions, budgets and cancels. For more seeds, set TEAMGRAPH_TEST_SEEDS=500."""

import asyncio
import os
from dataclasses import replace

import pytest

from teamgraph import Budget, ModelError, RunFailed
from tests.runs.chaos import Chaos, Injected
from tests.scripts import assert_portable, events


class Turn:
    """One message, and a person who answers whatever its run asks."""

    def __init__(self, chaos, store):
        self.chaos, self.chance, self.store = chaos, chaos.chance, store
        self.budget = Budget(calls=self.chance.choice([2, 6, 25]), parallel=self.chance.choice([1, 2, 8]), depth=9)
        self.run_id, self.approvals, self.decided = None, 0, []

    async def take(self):
        chaos, team = self.chaos, self.chaos.team
        requests, payments = len(chaos.model.requests), len(chaos.payments)
        cancel_at = requests + self.chance.randint(1, 40)
        chaos.on_request = lambda: len(chaos.model.requests) == cancel_at and self._cancel()
        result = await self._attempt(team.arun, team.astream, "Go.", thread="t")
        for _ in range(self.chance.choice([1, 8, 8])):
            assert result.usage.calls <= self.budget.calls
            if result.status in ("done", "cancelled") or len(chaos.model.requests) >= cancel_at:
                break
            if "limit on calls" in result.reason:
                self.budget = replace(self.budget, calls=self.budget.calls + self.chance.randint(0, 8))
            result = await self._attempt(team.aresume, team.astream_resume, result.id, self._decide(result.pending))
        assert len(chaos.model.requests) - requests <= result.usage.calls <= self.budget.calls
        assert len(chaos.payments) - payments <= self.approvals
        assert result.status in ("done", "paused", "failed", "cancelled")
        assert result.status == "done" or result.reason
        assert events(result, "run_end")[-1].data["status"] == result.status

    def _cancel(self):
        if self.run_id:
            self.chaos.team.cancel(self.run_id, store=self.store)

    def _decide(self, pending):
        stale, fresh = self.decided[-1:], []
        for each in self.chance.sample(pending, self.chance.randint(bool(pending), len(pending))):
            if each.kind == "question":
                fresh.append(each.reply("Yes."))
            else:
                fresh.append(self.chance.choice([each.approve(), each.approve(), each.reject(), each.edit({"n": 3})]))
                self.approvals += each.tool == "pay" and fresh[-1].kind != "reject"
        self.decided += fresh
        return stale + fresh

    async def _attempt(self, run, stream, *args, **options):
        options |= {"store": self.store, "budget": self.budget}
        try:
            if self.chance.random() < 0.5:
                result = await run(*args, **options)
            else:
                answer = ""
                async for event in stream(*args, **options):
                    self.run_id, result = event.run, event.result
                    answer += event.text if event.kind == "answer" else ""
                assert result.status != "done" or answer == result.answer
        except RunFailed as failure:
            if not isinstance(failure.__cause__, ModelError | Injected):
                raise
            result = failure.result
        self.run_id = result.id
        return result


@pytest.mark.parametrize("seed", range(int(os.environ.get("TEAMGRAPH_TEST_SEEDS", 30))))
async def test_every_run_ends_within_its_budget_and_every_request_is_portable(seed, tmp_path):
    chaos = Chaos(seed)
    async with asyncio.timeout(120):  # Turns a hang into a failure.
        for _ in range(2):
            await Turn(chaos, tmp_path / "runs.db" if seed % 3 == 0 else None).take()
    assert len(set(chaos.payments)) == len(chaos.payments)
    for request in chaos.model.requests:
        assert_portable(request.messages)
        assert "BROKEN" not in repr(request.messages)
