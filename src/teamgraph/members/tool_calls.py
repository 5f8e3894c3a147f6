"""Everything around one tool call: consent, limits, errors, and what it did to the state."""

import asyncio
import hashlib
import json
import traceback
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from langchain_core.messages import AIMessage, ToolMessage
from langgraph.errors import GraphBubbleUp, GraphInterrupt, ParentCommand
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import Command

from teamgraph.members.commands import handoff_in, passages_in, values_in
from teamgraph.members.hosted import MemberTool
from teamgraph.members.moves import Args, Record
from teamgraph.members.session import NUDGE, NUDGE_AFTER, Session, stale_rounds
from teamgraph.redaction import redacted
from teamgraph.runs.approvals import Consent, ask_consent, note_asker
from teamgraph.runs.conversation import sendable
from teamgraph.runs.job import Job
from teamgraph.runs.run import call_key
from teamgraph.runs.stops import ENDS_THE_RUN, explain
from teamgraph.runs.work import Work, passages_of, updates_of

Handler = Callable[[ToolCallRequest], Awaitable[Any]]

LONGEST_RESULT = 40_000
_EFFECTS = ("updates", "passages", "handoff", "answer")


def bounded(text: str) -> str:
    if len(text) <= LONGEST_RESULT:
        return text
    return f"{text[:LONGEST_RESULT]}\n[Cut: these are the first {LONGEST_RESULT:,} of {len(text):,} characters.]"


class ToolCall:
    def __init__(self, session: Session, request: ToolCallRequest) -> None:
        self.session, self.request = session, request
        self.done: list[Record] = request.state.get("records", [])
        self.id, self.wire_name = request.tool_call["id"] or "", request.tool_call["name"]
        self.tool = session.toolkit.tools.get(self.wire_name)
        self.name = self.tool.name if self.tool else self.wire_name
        reply = next(each for each in reversed(request.state["messages"]) if isinstance(each, AIMessage))
        number = [call["id"] for call in reply.tool_calls].index(self.id)
        self.job: Job = session.job.within(self.id, number, state=session.state(self.done), peers=session.job.peers)
        self.is_member = isinstance(request.tool, MemberTool)
        self.leads = self.is_member or self.wire_name in session.moves
        """Whether it only sets members to work, or steers them."""
        self.record: Record = {"round": reply.id or "", "tool": self.name}
        self.graph_update: Args = {}
        """For the keys that middleware keeps in the agent's own graph."""

    async def make(self, handler: Handler) -> Command[Any]:
        asked = args = self.request.tool_call["args"]
        try:
            recorded = self._recorded(args)
            consent = await self._consent(args, recorded)
            args = consent.args
            if consent.refusal:
                message = self._message(consent.refusal, failed=True)
            elif move := self.session.moves.get(self.wire_name):
                text, record = await move.make(args, replace(self.job, outlet=self.session.job.outlet), self.done)
                message = self._message(text)
                self.record.update(record)
            elif recorded and "gave" in recorded:
                message = self._replay(recorded, args)
            else:
                message = await self._run(consent, handler)
        except GraphBubbleUp as stop:
            note_asker(self.job, stop, self.name, args)
            raise
        self._note_repeats(message, args)
        if args != asked:
            _append(message, f"The user changed the arguments to {json.dumps(args, ensure_ascii=False)}.")
        return Command(update={**self.graph_update, "messages": [message], "records": [self.record]})

    def _recorded(self, args: Args) -> Args | None:
        if not (playback := self.job.run.playback):
            return None
        if not self.leads:
            return playback.tool(self.job, self.name, args)
        # A changed subagent may do new things, so only a strict replay keeps the consent to call one.
        keeps = playback.change.strict or not self.is_member
        return playback.consent(self.job, self.name, args) if keeps else None

    async def _consent(self, args: Args, recorded: Args | None) -> Consent:
        if recorded:
            consent = Consent(recorded.get("edited", args), refusal=recorded.get("refusal"))
        elif self.name in self.session.toolkit.approve:
            consent = await ask_consent(self.job, self.name, args, self._fault_in_edit)
        else:
            return Consent(args)
        if self.name in self.session.toolkit.approve or consent.refusal or consent.args != args:
            made: Args = {"edited": consent.args if consent.args != args else None, "refusal": consent.refusal}
            made |= {"leads": self.leads, "recorded": recorded and recorded["n"]}
            self.job.emit("consent", tool=self.name, args=args, **{key: value for key, value in made.items() if value})
        return consent

    def _replay(self, recorded: Args, args: Args) -> ToolMessage:
        gave = recorded["gave"]
        self.job.emit("tool_start", tool=self.name, args=args, recorded=recorded["n"])
        self.record.update({key: gave[key] for key in _EFFECTS if key in gave})  # type: ignore[typeddict-item]
        self.record["updates"] = self.job.again(gave.get("updates", ()))
        self.graph_update = gave.get("graph", {})
        text = gave.get("error", gave.get("result"))
        return self._ended(
            self._message(gave.get("content", text), failed="error" in gave), text, recorded=recorded["n"]
        )

    def _ended(self, message: ToolMessage, text: str, **data: Any) -> ToolMessage:
        if not self.is_member:
            effects = {key: self.record.get(key) for key in _EFFECTS} | {"graph": self.graph_update}
            effects["content"] = message.content if message.content != text else None
            data["effects"] = {key: value for key, value in effects.items() if value}
        self.job.emit("tool_end", tool=self.name, **{"error" if message.status == "error" else "result": text}, **data)
        return message

    def _fault_in_edit(self, args: Args) -> str | None:
        """A misspelt name would be ignored, and the call would run with the value that was to be changed."""
        move = self.session.moves.get(self.wire_name)
        known = self.tool.wired.args if self.tool else {}
        if move and (offered := move.tool(self.done)):
            known = offered["function"]["parameters"]["properties"]
        if unknown := args.keys() - known.keys() - self.request.tool_call["args"].keys():
            return f"there is no argument {min(unknown)!r}. Arguments: {', '.join(known)}."
        return self.session.checker(self.wire_name, self.done)(args)

    def _message(self, content: Any, *, failed: bool = False) -> ToolMessage:
        return ToolMessage(content, tool_call_id=self.id, name=self.wire_name, status="error" if failed else "success")

    def _note_repeats(self, message: ToolMessage, args: Args) -> None:
        made = self.record.get("signature") or call_key(self.name, [args, message.content])
        signature = self.record["signature"] = hashlib.sha256(made.encode(errors="replace")).hexdigest()[:16]
        if any(each["signature"] == signature for each in self.done) and stale_rounds(self.done) + 1 == NUDGE_AFTER:
            self.job.emit("nudge", tool=self.name)
            _append(message, NUDGE)

    async def _run(self, consent: Consent, handler: Handler) -> ToolMessage:
        called: list[Work] = []
        job = replace(self.job, called=called)
        # A member carries on from its checkpoints, under the run's budget: it is neither repeated nor timed.
        is_member = self.is_member
        approval = {"approval": consent.id} if consent.id and not is_member else {}
        job.emit("tool_start", tool=self.name, args=consent.args, **approval, **{"subagent": True} if is_member else {})
        if approval and job.run.flush:
            await job.run.flush()  # Stored as used before it runs, so that no crash lets it run twice.
        visible = {key: value for key, value in self.request.state.items() if key != "records"}
        request = self.request.override(
            tool_call={**self.request.tool_call, "args": consent.args}, state=visible | job.state.values()
        )
        limit = asyncio.timeout(None if is_member else self.session.toolkit.timeout)
        try:
            async with limit:
                with job.current():
                    returned = await handler(request)
        except ParentCommand as bubbled:
            returned = replace(bubbled.args[0], graph=Command.PARENT)
        except GraphInterrupt:
            job.emit("tool_pause", tool=self.name, **approval)  # It asked a question, and its approval stands.
            raise
        except ENDS_THE_RUN:
            raise
        except Exception as error:
            why = explain(error)
            if limit.expired():
                why = f"No result within {self.session.toolkit.timeout:g} seconds. The outcome is unknown."
            failure = self._message(bounded(f"Error: {why}"), failed=True)
            return self._ended(failure, bounded(why), traceback=redacted(traceback.format_exc(limit=-8)))
        message = self._read(returned, called)
        return self._ended(message, str(message.text))

    def _read(self, returned: Any, called: list[Work]) -> ToolMessage:
        values: Args = {}
        messages: list[Any] = []
        handoffs = [work.handoff for work in called]
        for each in returned if isinstance(returned, list) else [returned]:
            if isinstance(each, Command):
                update, said = values_in(each)
                values |= update
                messages += said
                handoffs.append(handoff_in(each, self.job))
            else:
                messages.append(each)
        own = self.session.toolkit.graph_keys - self.job.state.fields.keys()
        self.graph_update = {key: values.pop(key) for key in own & values.keys()}
        updates = updates_of(called)
        changed = replace(self.job, state=self.job.state.after(updates))
        self.record["updates"] = [*updates, *changed.changes(values, f"The tool {self.name}")]
        result = next((each for each in messages if getattr(each, "tool_call_id", None) == self.id), None)
        result = result or self._message("Done.")
        self.record["passages"] = [*passages_of(called), *passages_in([result])]
        if handoff := next(filter(None, handoffs), None):
            self.record["handoff"] = handoff
        keys = self.job.run.keys
        if self.tool and self.tool.returns_directly and result.status != "error":
            self.record["answer"] = redacted(str(result.text), keys)
        return self._message(_cleaned(result.content, keys), failed=result.status == "error")


def _cleaned(content: Any, keys: list[str]) -> Any:
    """Text is bounded and has no API key in it. Images and other blocks pass through."""
    blocks = [content] if isinstance(content, str) else content
    texts = [each if isinstance(each, str) else each["text"] for each in blocks if not _is_media(each)]
    text = sendable(bounded(redacted("\n".join(texts), keys)))
    media = list(filter(_is_media, blocks))
    return [{"type": "text", "text": text or "(no text)"}, *media] if media else text


def _is_media(block: Any) -> bool:
    return not isinstance(block, str) and block.get("type") != "text"


def _append(message: ToolMessage, note: str) -> None:
    """A note of our own goes into the result: some providers refuse a user turn straight after one."""
    content = message.content
    message.content = (
        f"{content}\n\n[{note}]" if isinstance(content, str) else [*content, {"type": "text", "text": note}]
    )
