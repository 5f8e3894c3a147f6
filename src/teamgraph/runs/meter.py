"""Counts and bounds every model call in a run. As a callback, it also sees calls in users' tools and graphs."""

import asyncio
import logging
import threading
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage
from langchain_core.messages.utils import count_tokens_approximately
from langchain_core.outputs import LLMResult
from langchain_core.runnables import ensure_config

from teamgraph.errors import UsageError
from teamgraph.redaction import redacted
from teamgraph.runs.background import soon_on
from teamgraph.runs.budget import Budget, Usage, load_prices_meanwhile, price
from teamgraph.runs.events import Log
from teamgraph.runs.job import Job, current_job
from teamgraph.runs.outlet import Outlet
from teamgraph.runs.requests import Json, OwnCall, Requests, definitions, own_call, plain, plain_reply
from teamgraph.runs.stops import Paused, explain, spent_budget

# LangChain logs whatever a callback raises, and pausing a run is no fault.
logging.getLogger("langchain_core.callbacks.manager").addFilter(
    lambda record: not (isinstance(record.args, tuple) and record.args[:1] == ("Meter",))
)
# LangChain makes a coroutine for each callback and then awaits them in turn, so it drops the later ones when the
# meter refuses a call, or a call is cancelled as it waits for a slot. They would report a call that is not made.
warnings.filterwarnings("ignore", "coroutine 'ahandle_event' was never awaited", RuntimeWarning)


@dataclass
class _Call:
    job: Job
    model: dict[str, str]
    sent: list[BaseMessage]
    outlet: Outlet | None
    own: OwnCall | None


class Meter(BaseCallbackHandler):
    raise_error = run_inline = True
    ignore_chain = ignore_retriever = ignore_custom_event = True

    def __init__(self, budget: Budget, log: Log, *, stored: bool, refusal: Exception | None = None) -> None:
        """With a `refusal`, every real call raises it."""
        # A stored call keeps the cost that it had when it was made, and its readers need no price list.
        self._priced = stored or budget.cost is not None
        self._budget, self._refusal = budget, refusal
        self._requests = Requests(log.events)
        spent = Usage.of(log.events)
        self._calls, self._tokens = spent.calls, spent.input_tokens + spent.output_tokens
        self._cost = (spent.cost or 0.0) if budget.cost is not None else 0.0
        self._guard = threading.Lock()
        self._open: dict[UUID, _Call] = {}
        self._tools: dict[UUID, tuple[Job, str]] = {}
        self._call_ids: dict[UUID | None, str] = {}
        self.slots = Slots(budget.parallel)
        self.confirm_hold: Callable[[], None] = lambda: None
        """Asked before each call: a process that wakes from a freeze may have lost the run to another."""

    def close(self) -> None:
        """Refuse all further calls: a sync tool's thread cannot be stopped, and may outlive its run."""
        self._refusal = Paused("The run has stopped.")

    def on_chat_model_start(
        self, serialized: dict[str, Any], messages: list[list[BaseMessage]], *, run_id: UUID, **kwargs: Any
    ) -> None:
        if (job := current_job.get()) is None:
            return
        about = kwargs.get("metadata") or {}
        model = {
            "model": about.get("ls_model_name") or (serialized or {}).get("name") or "unknown",
            "provider": about.get("ls_provider") or "unknown",
        }
        try:
            number = self._reserve(model)
        except Exception:
            self.slots.refuse(run_id)
            raise
        self.slots.notice(run_id)
        if self._priced and model["provider"] != "local":
            load_prices_meanwhile()
        own = own_call.get()
        self._open[run_id] = call = _Call(job.within(f"call{number}"), model, messages[0], job.outlet, own)
        tools = own.tools if own else definitions((kwargs.get("invocation_params") or {}).get("tools") or ())
        sent = [job.history.origin_of(message) or plain(message) for message in call.sent]
        self._announce(job, call.job, sent, tools, **model, **{"named": own.named} if own else {})

    def replayed(self, job: Job, own: OwnCall, sent: list[Json], recorded: Json) -> None:
        """Log a call that a recording answers. It costs nothing."""
        about = {"model": recorded["model"], "recorded": recorded["n"]}
        call = job.within(f"recorded{recorded['n']}")
        self._announce(job, call, sent, own.tools, **about, named=recorded["model"])
        outcome = {key: recorded[key] for key in ("reply", "error") if key in recorded}
        call.emit("model_end", **about, input_tokens=0, output_tokens=0, **outcome)

    def _announce(self, owner: Job, call: Job, sent: list[Json], tools: list[Json], **data: Any) -> None:
        with self._guard:
            call.emit("model_start", **data, **self._requests.pack(owner, sent, tools))

    def on_llm_start(self, serialized: dict[str, Any], prompts: list[str], **kwargs: Any) -> None:
        self.on_chat_model_start(serialized, [[HumanMessage(prompts[0])]], **kwargs)

    def _reserve(self, model: dict[str, str]) -> int:
        budget = self._budget
        if self._refusal:
            raise self._refusal
        self.confirm_hold()
        if budget.cost is not None and price(model, time.time()) is None:
            raise UsageError(
                f"The budget limits cost, but {model['model']} has no known price. Limit calls or tokens instead."
            )
        with self._guard:
            for name, spent in (("calls", self._calls), ("tokens", self._tokens), ("cost", self._cost)):
                if (limit := getattr(budget, name)) is not None and spent >= limit:
                    raise spent_budget(name, limit)
            self._calls += 1
            return self._calls

    def on_llm_new_token(self, token: Any, *, run_id: UUID, chunk: Any = None, **kwargs: Any) -> None:
        text = str(chunk.text) if chunk is not None else token
        if (call := self._open.get(run_id)) and text and isinstance(text, str):
            call.job.emit("text", text=text)
            if call.outlet:
                call.outlet.write(text)

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **kwargs: Any) -> None:
        if call := self._open.pop(run_id, None):
            generation = response.generations[0][0]
            reply = getattr(generation, "message", None) or AIMessage(generation.text)
            self._settle(call, _tokens(call.sent, reply), plain_reply(call.own.mend(reply) if call.own else reply))
        self.slots.release(run_id)

    def on_llm_error(self, error: BaseException, *, run_id: UUID, **kwargs: Any) -> None:
        if call := self._open.pop(run_id, None):
            refused = getattr(error, "status_code", None) == 401  # Its text quotes part of the key.
            why = "The API key was refused." if refused else explain(error)
            call.job.emit("model_end", **call.model, input_tokens=0, output_tokens=0, error=why)
        self.slots.release(run_id)

    def _settle(self, call: _Call, tokens: Json, reply: Json) -> None:
        cost = price(call.model | tokens, time.time()) if self._priced else None
        call.job.emit("model_end", **call.model, **tokens, **{"cost": cost} if self._priced else {}, reply=reply)
        with self._guard:
            self._tokens += tokens["input_tokens"] + tokens["output_tokens"]
            self._cost += cost or 0.0

    def on_tool_start(self, serialized: dict[str, Any], input_str: str, *, run_id: UUID, **kwargs: Any) -> None:
        self.confirm_hold()
        if (job := current_job.get()) and job.foreign:
            name = (serialized or {}).get("name", "tool")
            self._tools[run_id] = job, _ = job.within(kwargs.get("tool_call_id") or run_id.hex), name
            self._call_ids[run_id] = kwargs.get("tool_call_id") or ""
            job.emit("tool_start", tool=name, args=kwargs.get("inputs") or input_str)

    def place_in_graph(self) -> str:
        """The node and the tool call that the caller's code runs in. Both are the same on resume."""
        config = ensure_config()
        call = self._call_ids.get(getattr(config.get("callbacks"), "parent_run_id", None), "")
        return f"/{config.get('configurable', {}).get('checkpoint_ns', '')}/{call}"

    def on_tool_end(self, output: Any, *, run_id: UUID, **kwargs: Any) -> None:
        self._end_tool(run_id, result=redacted(str(getattr(output, "content", output))[:2000]))

    def on_tool_error(self, error: BaseException, *, run_id: UUID, **kwargs: Any) -> None:
        self._end_tool(run_id, error=explain(error))

    def _end_tool(self, run_id: UUID, **data: str) -> None:
        if run_id in self._tools:
            job, name = self._tools.pop(run_id)
            del self._call_ids[run_id]
            job.emit("tool_end", tool=name, **data)


def _tokens(sent: list[BaseMessage], message: BaseMessage) -> Json:
    usage = getattr(message, "usage_metadata", None)
    if not usage:
        # Counting nothing would switch the token limit off.
        counts = count_tokens_approximately(sent), count_tokens_approximately([message])
        return {"input_tokens": counts[0], "output_tokens": counts[1], "estimated": True}
    details = usage.get("input_token_details", {})
    cached = {
        "cache_read_tokens": details.get("cache_read"),
        # Anthropic's client gives either the total or its parts.
        "cache_write_tokens": details.get("cache_creation")
        or sum(details.get(f"ephemeral_{age}_input_tokens") or 0 for age in ("5m", "1h")),
    }
    counted = {name: usage[name] for name in ("input_tokens", "output_tokens")}
    return counted | {name: count for name, count in cached.items() if count}


class Slots(BaseCallbackHandler):
    """Limits the calls in flight. Apart from the meter, as LangChain drops an async callback's errors in sync calls.

    An async call waits here before it reaches the meter. A sync call reaches the meter first, and then waits
    on an event loop of its own.
    """

    run_inline = True
    ignore_llm = ignore_chain = ignore_agent = ignore_retriever = ignore_custom_event = True

    def __init__(self, count: int) -> None:
        self._free = asyncio.Semaphore(count)
        self._loop, self._thread = asyncio.get_running_loop(), threading.get_ident()
        self._held: set[UUID] = set()
        self._excused: set[UUID] = set()

    async def on_chat_model_start(self, *args: Any, run_id: UUID, **kwargs: Any) -> None:
        if run_id in self._excused:
            self._excused.remove(run_id)
            return
        if asyncio.get_running_loop() is self._loop:
            await self._free.acquire()
        else:
            await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(self._free.acquire(), self._loop))
        self._held.add(run_id)

    def notice(self, call: UUID) -> None:
        """A sync call made on the run's own loop blocks every call that could free a slot."""
        if call not in self._held and threading.get_ident() == self._thread:
            self._excused.add(call)

    def refuse(self, call: UUID) -> None:
        if call not in self._held:
            self._excused.add(call)
        self.release(call)

    def release(self, call: UUID) -> None:
        if call in self._held:
            self._held.remove(call)
            soon_on(self._loop, self._free.release)
