"""The one way into a run. It owns the thread's lock, cancelling and recovery."""

import asyncio
import os
import secrets
import time
from collections.abc import AsyncGenerator, Callable, Coroutine, Mapping, Sequence
from contextvars import copy_context
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

from langchain_core.runnables.config import var_child_runnable_config
from pydantic import BaseModel

from teamgraph.errors import RunFailed, StoreError, UsageError
from teamgraph.models.names import name_given
from teamgraph.redaction import redacted
from teamgraph.runs import orders, records
from teamgraph.runs.attempt import Attempt, Listener, Stop
from teamgraph.runs.background import soon_on
from teamgraph.runs.budget import Budget
from teamgraph.runs.conversation import sendable, text_and_attachments
from teamgraph.runs.events import Event
from teamgraph.runs.job import Performer, current_job
from teamgraph.runs.pending import Decision, Pending
from teamgraph.runs.playback import Playback
from teamgraph.runs.result import Result
from teamgraph.runs.state import State, Update
from teamgraph.runs.stops import explain
from teamgraph.runs.store import delete
from teamgraph.runs.turns import halt, turn
from teamgraph.store import queries, served
from teamgraph.store.database import Database, opened
from teamgraph.store.queries import RunRow

LONGEST_TASK = 4_000_000
LONGEST_THREAD_NAME = 200
UNNAMED_THREADS_IN_MEMORY = 1000
_MOST_CRASHES = 5

Task = str | Sequence[Any]


@dataclass(frozen=True, kw_only=True)
class Runner:
    member: Performer
    store: str | os.PathLike[str] | Database
    budget: Budget | None = None
    state: Mapping[str, Any] | BaseModel | None = None
    context: Any = None
    origin: dict[str, Any] | None = None
    listener: Listener | None = None
    playback: Playback | None = None
    """Makes the run a replay."""

    async def start(self, task: Task, thread: str | None = None) -> Result:
        row = self.new_row(task, thread)

        async def start(database: Database, stopped: asyncio.Future[Stop]) -> Result:
            await database.in_order(row.thread).call(queries.add_run, database, row)
            result = await self._take_turn(database, row, (), stopped)
            if database.in_memory:
                _forget_old_threads(database, row.thread, keep=thread is not None or result.status == "paused")
            return result

        return await self._guarded(start, create=True)

    async def resume(self, run_id: str, decisions: Sequence[Decision] | Decision = ()) -> Result:
        decisions = [decisions] if isinstance(decisions, Decision) else list(decisions)
        if not all(isinstance(decision, Decision) for decision in decisions):
            raise UsageError("Decisions are made by a pending request's approve(), edit(), reject() or reply().")
        if not isinstance(run_id, str):
            raise UsageError(f"resume takes a run's id, such as `result.id`, not a {type(run_id).__name__}.")
        self._check()

        async def resume(database: Database, stopped: asyncio.Future[Stop]) -> Result:
            row = await database.call(queries.get_run, database, run_id)
            _check_same_team(row, self.member.outline())
            return await self._take_turn(database, row, decisions, stopped, resuming=True)

        return await self._guarded(resume, create=False)

    async def proceed(self, run_id: str) -> Result:
        """For servers: take a stored run as far as it is due to go, with the orders that wait for it.

        It is safe to repeat, from any process. Cancelling the caller leaves the run for the next call.
        """

        async def proceed(database: Database, stopped: asyncio.Future[Stop]) -> Result:
            row = await database.call(queries.get_run, database, run_id)
            async with turn(database, row, stopped) as held:
                try:
                    if held and (due := await held.call(self._due, held, run_id)):
                        attempt, fresh = due
                        await attempt.make(fresh, self.context, self.listener, stopped, self._playback_for(attempt))
                        return attempt.result()
                except StoreError:
                    raise
                except Exception as error:
                    if held:
                        await held.call(records.fail, held, run_id, explain(error))
            return await database.call(records.load_result, database, run_id)

        return await self._guarded(proceed, create=False, stop="leave")

    async def events(self, begin: Callable[[Runner], Coroutine[Any, Any, Result]]) -> AsyncGenerator[Event]:
        """Stream `start` or `resume`. The last event carries the result. Leaving early cancels the run."""
        loop = asyncio.get_running_loop()
        queue: asyncio.Queue[Event | None] = asyncio.Queue()

        listener = partial(soon_on, loop, queue.put_nowait)
        running = asyncio.ensure_future(begin(replace(self, listener=listener)))
        running.add_done_callback(lambda _: listener(None))
        try:
            while event := await queue.get():
                if event.kind != "run_end":
                    yield event
            failure = running.exception()
            result = failure.result if isinstance(failure, RunFailed) else running.result()
            last = next((event for event in reversed(result.trace.events) if event.kind == "run_end"), None)
            yield replace(last or Event(result.id, 0, time.time(), "run_end"), result=result)
            running.result()
        finally:
            if running.cancel():
                await asyncio.wait([running])

    def new_row(self, task: Task, thread: str | None) -> RunRow:
        """A run that is checked, and not yet stored."""
        listed = isinstance(task, list | tuple) and all(isinstance(b, dict) and "type" in b for b in task)
        if not isinstance(task, str) and not listed:
            raise UsageError(f"A task is text, or a list of content blocks, not a {type(task).__name__}.")
        text, attachments = text_and_attachments(task)
        if not text.strip():
            raise UsageError("The task is empty. Say what the team should do.")
        if len(text) > LONGEST_TASK:
            raise UsageError(f"The task has {len(text):,} characters, and the limit is {LONGEST_TASK:,}.")
        if thread is not None and not (isinstance(thread, str) and thread.strip() and thread.isprintable()):
            raise UsageError(f"A thread is named by one line of text, not {thread!r}.")
        if thread is not None and len(thread) > LONGEST_THREAD_NAME:
            raise UsageError(f"A thread's name has at most {LONGEST_THREAD_NAME} characters, not {len(thread):,}.")
        self._check()
        setup = {
            "outline": self.member.outline(),
            "origin": self.origin,
            "attachments": attachments,
            "budget": asdict(self.budget or Budget()),
            "edits": self._edits(0),
            "epoch": 0,
            "model": name_given(None),
        } | (self.playback.to_setup() if self.playback else {})
        run_id = secrets.token_hex(6)
        text = sendable(redacted(text))
        return RunRow(run_id, thread or run_id, self.member.name, text, time.time(), setup)

    def _check(self) -> None:
        if self.budget is not None and not isinstance(self.budget, Budget):
            raise UsageError(f"`budget` is a Budget, such as Budget(calls=20), not {self.budget!r}.")
        self.member.prepare()

    def _edits(self, epoch: int) -> list[Update]:
        given = self.state or {}
        values = {key: getattr(given, key) for key in given.model_fields_set} if isinstance(given, BaseModel) else given
        state = State(epoch=epoch).entering((self.member.name,), self.member.state_schema)
        return state.changes(values, "`state`", edit=True)

    async def _guarded(
        self,
        work: Callable[[Database, asyncio.Future[Stop]], Coroutine[Any, Any, Result]],
        *,
        create: bool,
        stop: Stop = "cancel",
    ) -> Result:
        """Cancelling the caller stops the members' work, and never the bookkeeping."""
        stopped: asyncio.Future[Stop] = asyncio.get_running_loop().create_future()

        async def with_store() -> Result:
            with opened(self.store, create=create) as database:
                return await work(database, stopped)

        # A run started inside another graph or run is a run of its own.
        context = copy_context()
        context.run(var_child_runnable_config.set, None)
        context.run(current_job.set, None)
        running = asyncio.create_task(with_store(), context=context)
        try:
            return await asyncio.shield(running)
        except asyncio.CancelledError:
            halt(stopped, stop)
            await asyncio.gather(asyncio.shield(running), return_exceptions=True)
            raise

    async def _take_turn(
        self,
        database: Database,
        row: RunRow,
        decisions: Sequence[Decision],
        stopped: asyncio.Future[Stop],
        *,
        resuming: bool = False,
    ) -> Result:
        async with turn(database, row, stopped) as held:
            if not held:
                return await database.call(records.load_result, database, row.id)
            attempt = await held.call(self._next_attempt, held, row.id, resuming)
            fresh = self._amend(attempt, decisions, _pending_in(attempt.row)) if resuming else []
            if fresh is not None and not attempt.row.turn:
                await attempt.make(fresh, self.context, self.listener, stopped, self._playback_for(attempt))
            result = attempt.result()
        if attempt.error:
            raise RunFailed(result) from attempt.error
        return result

    def _due(self, database: Database, run_id: str) -> tuple[Attempt, list[Decision]] | None:
        """With the thread's lock held, a run that is "running" has lost its process."""
        row, given = queries.get_run(database, run_id), orders.waiting(database, run_id)
        if row.turn is None and (row.status in ("queued", "running") or given.names):
            # One that has not begun has no work that could misfit, as while a new version is rolled out.
            if row.position is not None or row.team != self.member.name:
                _check_same_team(row, self.member.outline())
            attempt = self._next_attempt(database, run_id, resuming=False)
            attempt.row.setup["outline"] = self.member.outline()
            attempt.scribe.taken = given.names
            if not given.names:
                _check_not_fatal(attempt.log.events)
            # It may have been working on one decision, and have lost its process, when it was given another.
            pending = _pending_in(row) or (orders.undecided(attempt.log) if given.decisions else {})
            if (fresh := replace(self, budget=given.budget)._amend(attempt, given.decisions, pending)) is not None:
                return attempt, fresh
        served.drop_orders(database, run_id, given.names)
        return None

    def _playback_for(self, attempt: Attempt) -> Playback | None:
        playback = self.playback or Playback.from_setup(attempt.row.setup)
        if playback:
            playback.catch_up(attempt.log.events)
        return playback

    def _next_attempt(self, database: Database, run_id: str, resuming: bool) -> Attempt:
        row = queries.get_run(database, run_id)
        if row.turn is None and queries.asked_to_cancel(database, run_id):
            records.close_unfinished(database, row, records.load_log(database, run_id), "It was cancelled.")
        if resuming and row.status == "cancelled":
            raise UsageError(f"Run {run_id} cannot be resumed. {row.reason} Send a new message on its thread.")
        if row.position is None and row.turn is None:
            last = queries.last_started(database, row.thread)
            if last and last.turn is None:
                records.close_unfinished(database, last, records.load_log(database, last.id), "A new message came.")
            row.position = (last.position or 0) + 1 if last else 1
        return Attempt(self.member, database, row)

    def _amend(
        self, attempt: Attempt, decisions: Sequence[Decision], pending: dict[str, Pending]
    ) -> list[Decision] | None:
        """Apply what `resume` was given. Returns the decisions that count, or `None` if nothing can move."""
        row = attempt.row
        fresh = orders.fresh_among(decisions, pending, attempt.log)
        if row.turn or (pending and not fresh and not self.state and not self.budget):
            return None
        if edits := self._edits(row.setup["epoch"] + 1):
            row.setup |= {"edits": [*row.setup["edits"], *edits], "epoch": row.setup["epoch"] + 1}
        if self.budget:
            row.setup["budget"] = asdict(self.budget)
        return fresh


def _pending_in(row: RunRow) -> dict[str, Pending]:
    return {each["id"]: Pending(**each) for each in (row.outcome or {}).get("pending", [])}


def _check_same_team(row: RunRow, outline: list[str]) -> None:
    before = row.setup["outline"]
    if before != outline:
        gone = [f"It no longer has: {line}." for line in before if line not in outline]
        new = [f"It now has: {line}." for line in outline if line not in before]
        changes = " ".join([*gone[:3], *new[:3]]) or "Its members are in another order."
        raise UsageError(
            f"The team has changed since run {row.id} began, so the run's saved work no longer fits. "
            f"{changes} Resume with the team as it was, or start a new run."
        )


def _check_not_fatal(events: Sequence[Event]) -> None:
    """Or a tool that kills its process would do so again at every restart."""
    marks = [event.kind for event in events if event.kind in ("run_start", "run_end")]
    if marks[-_MOST_CRASHES:] == ["run_start"] * _MOST_CRASHES:
        raise UsageError(f"Its process ended {_MOST_CRASHES} times in a row before it finished. It can be resumed.")


def _forget_old_threads(memory: Database, thread: str, *, keep: bool) -> None:
    """Or a long-lived process would keep every one-off question it was ever asked."""
    if keep:
        memory.unnamed.pop(thread, None)
        return
    memory.unnamed[thread] = None
    if len(memory.unnamed) > UNNAMED_THREADS_IN_MEMORY:
        oldest, _ = memory.unnamed.popitem(last=False)
        delete(memory, oldest, [oldest])
