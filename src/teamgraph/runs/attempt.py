"""One go at a run, from its start or its last checkpoint until it ends or pauses. The thread's lock is held."""

import asyncio
import io
import json
from collections.abc import Callable, Sequence
from dataclasses import asdict
from itertools import pairwise
from typing import Any, Literal

from langchain_core.runnables import RunnableConfig
from langgraph.types import Command

from teamgraph.errors import StoreLost
from teamgraph.models.names import name_given
from teamgraph.runs import records
from teamgraph.runs.approvals import pending_in
from teamgraph.runs.budget import Budget
from teamgraph.runs.conversation import Said, user_turn
from teamgraph.runs.core import perform_in_graph
from teamgraph.runs.events import Event, Log
from teamgraph.runs.history import History
from teamgraph.runs.job import Job, Performer
from teamgraph.runs.outlet import Outlet
from teamgraph.runs.pending import Decision
from teamgraph.runs.playback import Playback
from teamgraph.runs.result import Result
from teamgraph.runs.run import Run
from teamgraph.runs.scribe import Scribe
from teamgraph.runs.state import State, settled
from teamgraph.runs.stops import Paused, explain, spent_budget
from teamgraph.runs.work import Work
from teamgraph.store import queries
from teamgraph.store.database import Database
from teamgraph.store.queries import RunRow

Listener = Callable[[Event], None]
Stop = Literal["cancel", "leave"]
"""A run that is left keeps its work, and waits for a process to go on with it."""

_LEFT = "Its process stopped. It goes on when a server or worker takes it up."


class Attempt:
    def __init__(self, member: Performer, database: Database, row: RunRow) -> None:
        """Reads the store, so it is built off the event loop."""
        self.member, self.database, self.row = member, database, row
        self.log: Log = records.load_log(database, row.id)
        self.error: BaseException | None = None
        self.scribe = Scribe(database, row, self.log)
        self._said = io.StringIO(newline="")
        self._saver = database.saver
        self._beginning = records.beginning_of(database, row)
        kept: Any = tuple(
            self._beginning["state"] if "replay" in row.setup else queries.thread_state(database, row.thread)
        )
        self._thread_state = State(log=kept).entering((member.name,), member.state_schema)

    def result(self) -> Result:
        result = records.result_of(self.row, self.log, self._beginning)
        if self.member.output and result.output is not None:
            result.output = self.member.output.model_validate_json(json.dumps(result.output))
        unsaved = records.updates_so_far(self.row, self.log) if self.row.turn is None else []
        result.state = self._thread_state.after(unsaved).values()
        return result

    async def make(
        self,
        decisions: Sequence[Decision],
        context: Any,
        listener: Listener | None,
        stopped: asyncio.Future[Stop],
        playback: Playback | None,
    ) -> None:
        row = self.row
        spent = _seconds_spent(self.log.events)
        if listener:
            self.log.listeners.append(listener)
        self._emit("run_start", task=row.task, thread=row.thread, resumed=bool(self.log.events))
        self._record(decisions)
        row.status, row.reason, row.outcome = "running", None, None
        await self.scribe.save()
        self.log.listeners.append(self.scribe.hear)

        budget = Budget(**row.setup["budget"])
        run = Run(self.log, budget, context, self.scribe.flush, playback, stored=not self.database.in_memory)
        run.meter.confirm_hold = self.database.confirm_hold
        run.learn(self._beginning["passages"])
        job = self._root_job(run, streaming=listener is not None)
        working = asyncio.ensure_future(self._work(job, decisions))
        left = None if run.budget.seconds is None else run.budget.seconds - spent
        try:
            await asyncio.wait([working, stopped], timeout=left, return_when=asyncio.FIRST_COMPLETED)
        finally:
            run.meter.close()
            if working.cancel():
                await asyncio.wait([working])
        self.log.listeners.remove(self.scribe.hear)
        await self._conclude(job, working, stopped.result() if stopped.done() else None)

    def _root_job(self, run: Run, *, streaming: bool) -> Job:
        setup, then = self.row.setup, self._beginning["model"]
        state = State(log=(*self._thread_state.log, *setup["edits"]), epoch=setup["epoch"])
        # A typed answer keeps its markers, so it is sent whole at the end.
        cite = (lambda text: "") if self.member.output else run.citations.feed
        return Job(
            run=run,
            task=self.row.task,
            request=self.row.task,
            attachments=setup["attachments"],
            history=History(self._beginning["conversation"]),
            model=then if run.playback and then != name_given(None) else None,
            state=state,
            outlet=Outlet(lambda text: self._say(cite(text))) if streaming else None,
        )

    def _record(self, decisions: Sequence[Decision]) -> None:
        asked = {event.data["id"]: event for event in self.log.of_kind("pending")}
        for decision in decisions:
            about = asked[decision.id]
            data = vars(decision) | {"tool": about.data["tool"], "args": about.data["args"]}
            self.log.add("decision", data, about.path, about.step, about.span)

    async def _work(self, job: Job, decisions: Sequence[Decision]) -> Any:
        meter = job.run.meter
        config: RunnableConfig = {
            "configurable": {"thread_id": self.row.id},
            "callbacks": [meter.slots, meter],
        }
        types = {(each.__module__, each.__name__) for each in self.member.stored_types()}
        options: dict[str, Any] = {
            "checkpointer": self._saver.with_allowlist(types) if types else self._saver,
            # Memory does not outlive a crash, so there it is enough to save when the run stops.
            "durability": "exit" if self.database.in_memory else "sync",
        }
        if self.scribe.stored > 1 and await self._saver.aget_tuple(config):
            answers = self._consents()
            answers |= {each.id: each.value if each.kind == "reply" else vars(each) for each in decisions}
            options["start"] = Command(resume=answers) if answers else None
        return await perform_in_graph(self.member, job, config, **options)

    def _consents(self) -> dict[str, Any]:
        """Every decision on a call so far, since an attempt may have ended before one reached its checkpoint.

        Replies are not sent again: LangGraph would take one for the answer to the same task's next question.
        """
        made = (event.data for event in self.log.of_kind("decision") if event.data["kind"] != "reply")
        return {each["id"]: vars(Decision(each["id"], each["kind"], each["value"])) for each in made}

    async def _conclude(self, job: Job, working: asyncio.Future[Any], stop: Stop | None) -> None:
        row = self.row
        error = None if working.cancelled() else working.exception()
        outcome = None if working.cancelled() or error else working.result()
        if isinstance(error, StoreLost):
            raise error
        if isinstance(outcome, Work):
            try:
                state = self._finish(job, outcome)
            except Exception as fault:
                error = fault
            else:
                await self._end(state)
                await self.database.call(self._saver.delete_thread, row.id)
                return
        # Another process's cancel may have come since the last look.
        flagged = await self.database.call(queries.asked_to_cancel, self.database, row.id)
        if stop == "cancel" or flagged:
            await self.database.call(records.close_unfinished, self.database, row, self.log, "It was cancelled.")
            self._thread_state = self._thread_state.after(records.updates_so_far(row, self.log))
            return
        if stop == "leave" and working.cancelled():
            row.status, row.reason = "queued", _LEFT
            await self._end()
            return
        row.status = "paused"
        if working.cancelled():
            error = spent_budget("seconds", job.run.budget.seconds)
        if isinstance(error, Paused):
            row.reason = str(error)
        elif error:
            row.status, row.reason, self.error = "failed", explain(error), error
        else:
            pending = pending_in(job, outcome or ())
            row.reason = "; ".join(dict.fromkeys(map(str, pending)))
            row.reason += "" if row.reason.endswith(tuple(".?!。？！")) else "."
            row.outcome = {"pending": [vars(each) for each in pending]}
        await self._end(spent=getattr(error, "spent", None))

    def _finish(self, job: Job, work: Work) -> list[Any]:
        """Make the answer and the turn, and give the state that the thread goes on with."""
        run, row = job.run, self.row
        state = job.state.entering((self.member.name,), self.member.state_schema).after(work.updates)
        kept = state.compacted()
        run.learn(work.passages)
        if job.outlet and not self.member.output:
            job.outlet.finish(work.result)
            self._say(run.citations.close())
            answer = self._said.getvalue()
        else:
            answer = run.cited(work.result, typed=work.output is not None)
            self._say(answer)
        reply: Said = {"role": "assistant", "content": answer, "by": work.author}
        if answer != work.result:
            reply["marked"] = work.result
        messages = [user_turn(row.task, job.attachments), *work.rounds, reply]
        # A later turn can cite only what the conversation still shows.
        shown = queries.to_json(messages) if run.passages else ""
        passages = [each.to_dict() for each in run.passages.values() if each.id in shown]
        row.status = "done"
        records.add_turn(row, messages, passages, settled([*row.setup["edits"], *work.updates]))
        row.setup.pop("recording", None)
        row.outcome = {"output": work.output, "sources": [asdict(source) for source in run.citations.sources]}
        self._thread_state = state
        return kept

    async def _end(self, state: list[Any] | None = None, **data: Any) -> None:
        self._emit("run_end", status=self.row.status, reason=self.row.reason, **data)
        await self.scribe.save(state)

    def _emit(self, kind: str, **data: Any) -> None:
        self.log.add(kind, data, (self.member.name,), span="run")

    def _say(self, text: str) -> None:
        if text:
            self._emit("answer", text=text, at=self._said.tell())
            self._said.write(text)


def _seconds_spent(events: Sequence[Event]) -> float:
    return sum(later.time - earlier.time for earlier, later in pairwise(events) if later.kind != "run_start")
