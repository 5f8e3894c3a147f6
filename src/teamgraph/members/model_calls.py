"""Everything around an agent's model call: what is sent, what comes back, and when no call is needed."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import nullcontext
from typing import Any

from langchain.agents.middleware import ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, AnyMessage, SystemMessage
from langchain_core.tools import BaseTool

from teamgraph.errors import ModelError
from teamgraph.members.condense import condensed, size, tokens_in
from teamgraph.members.moves import Record
from teamgraph.members.replies import judge
from teamgraph.members.session import PAUSE_AFTER, Session, rounds, stale_rounds
from teamgraph.models.clients import adapted
from teamgraph.models.exchange import Exchange, current_exchange, unreadable_reply
from teamgraph.models.failures import is_overflow, provider_failure
from teamgraph.models.names import chat_model, is_embedded, name_given
from teamgraph.models.portable import portable
from teamgraph.models.thinking import Prefix
from teamgraph.runs.core import pause_for_loop

Request = ModelRequest[Any]
Handler = Callable[[Request], Awaitable[ModelResponse[Any]]]

TRIES = 3
_OVERFLOW_TRIES = 8


def ending(done: Sequence[Record]) -> Record | None:
    """The call of the latest round that ends the work. A handoff goes before an answer, and the first wins."""
    latest = rounds(done)[-1] if done else []
    return next((record for key in ("handoff", "answer") for record in latest if key in record), None)


class ModelCalls:
    """The outermost layer, so that users' middleware sees whole requests and the clients' own errors."""

    def __init__(self) -> None:
        self._windows: dict[str, int] = {}
        """The room that a model turned out to have, where it refused a request as too long."""

    async def reply(self, session: Session, request: Request, handler: Handler) -> ModelResponse[Any]:
        job = session.job
        state: Any = request.state
        done: list[Record] = state.get("records", [])
        if done:
            latest = rounds(done)[-1]
            job.state.check_parallel([(record["tool"], record.get("updates", [])) for record in latest])
            if end := ending(done):
                return ModelResponse([AIMessage(end.get("answer") or _said_with(end, request.messages))])
            if stale_rounds(done) >= PAUSE_AFTER:
                reason = f"A loop: {job.path[-1]} keeps calling {latest[0]['tool']} with the same input and result."
                pause_for_loop(job, latest[0]["round"], reason)

        model = chat_model(job.model)
        moves = [tool for move in session.moves.values() if (tool := move.tool(done))]
        must_call = any(move.rules_out_text for move in session.moves.values())
        request = request.override(
            model=model,
            system_message=SystemMessage(session.system),
            tools=[*request.tools, *moves],
            # Only a constrained model is forced: providers refuse a forced choice while thinking.
            tool_choice="any" if must_call and is_embedded(model) else None,
        )
        history = [*(each for turn in session.earlier for each in turn), *request.messages]
        used_ids = {call["id"] for each in history for call in vars(each).get("tool_calls", ())}

        stored: list[AnyMessage] = []
        for attempt in range(1, TRIES + 1):
            *before, reply = (await self._call(session, request, [*request.messages, *stored], handler)).result
            if not isinstance(reply, AIMessage):
                raise ModelError(f"{job.path[-1]}'s middleware gave a {reply.type} message in place of a reply.")
            verdict = judge(reply, session, [*session.offered, *session.moves], done, used_ids)
            stored += [*before, *verdict.messages]  # type: ignore[list-item]
            if not verdict.fault:
                return ModelResponse(list(stored))
            if session.live and job.outlet:
                job.outlet.take_back(f"{job.path[-1]} failed: {verdict.fault.rstrip('.')}.")
            if attempt < TRIES:
                job.emit("retry", reason=verdict.fault)
        raise ModelError(f"{job.path[-1]} gave {TRIES} unusable replies in a row. The last: {verdict.fault}")

    async def _call(
        self, session: Session, request: Request, current: list[AnyMessage], handler: Handler
    ) -> ModelResponse[Any]:
        job, tries = session.job, 0
        model = name_given(request.model)
        while True:
            room = self._windows.get(model) or _stated_room(request)
            messages, how = condensed(session.earlier, current, room)
            if how:
                job.emit("condense", reason=how)
            exchange = Exchange()
            try:
                with job.current() if session.live else nullcontext(), exchange.watching():
                    response = await handler(request.override(messages=messages))
                return ModelResponse([*response.result[:-1], exchange.received(response.result[-1])])
            except Exception as error:
                if reply := unreadable_reply(error):
                    return ModelResponse([reply])
                if is_overflow(error) and (tries := tries + 1) < _OVERFLOW_TRIES:
                    smaller = size(messages) * 3 // 5
                    if size(condensed(session.earlier, current, smaller)[0]) < size(messages):
                        self._windows[model] = smaller
                        continue
                if tries:  # A task that fits at no size teaches nothing about the window.
                    self._windows.pop(model, None)
                if failure := provider_failure(error, job.path[-1], exchange.model):
                    raise failure from None
                raise


def _stated_room(request: Request) -> int | None:
    window = (request.model.profile or {}).get("max_input_tokens")
    if not window:
        return None
    return max(window // 4, window * 9 // 10 - tokens_in(request.system_prompt or "") - 150 * len(request.tools))


def _said_with(record: Record, messages: Sequence[AnyMessage]) -> str:
    return next((str(each.text) for each in reversed(messages) if each.id == record["round"]), "")


def as_providers_need(session: Session, request: Request) -> Request:
    """The innermost layer: users' middleware may have changed the model, the tools or the messages."""
    model, settings = adapted(request.model, with_tools=bool(request.tools))
    session.offered[:] = [tool.name for tool in request.tools if isinstance(tool, BaseTool)]
    prefix = Prefix(name_given(model), request.system_message, request.tools, portable(request.messages))
    if exchange := current_exchange.get():
        exchange.model, exchange.prefix = request.model, prefix
    return request.override(model=model, messages=prefix.messages, model_settings=settings | request.model_settings)
