"""A run as a chat completion, whole or in chunks."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any

from teamgraph.runs.result import Result
from teamgraph.serve import notices
from teamgraph.serve.chat.threads import GO_ON
from teamgraph.serve.following import Cursor, follow
from teamgraph.serve.refusals import Refusal
from teamgraph.serve.service import Service
from teamgraph.serve.wire import KEEP_ALIVE, frame
from teamgraph.store.queries import RunRow

Json = dict[str, Any]

# OpenAI's clients send a request again after these errors, which would do all of the run's work again.
_FINAL = {"x-should-retry": "false"}


@dataclass(frozen=True)
class Reply:
    service: Service
    row: RunRow
    console: str

    async def whole(self) -> Json:
        await self.service.wait(self.row.id)
        _, result = await self.service.read(self.row.id)
        message = {"role": "assistant", "content": self._content(result), "refusal": None}
        return self._body("chat.completion", _choices("stop", message=message), usage=_usage(result), **_ours(result))

    async def chunks(self, *, with_usage: bool) -> AsyncIterator[bytes]:
        yield self._chunk({"role": "assistant", "content": ""})
        sent = written = ""
        async for batch in follow(self.service, self.row.id, Cursor()):
            for _, event in batch:
                # A run that is resumed writes its answer from the start.
                written = "" if event.kind == "run_start" else written + event.text * (event.kind == "answer")
            # This protocol cannot take text back, and a worker that takes over would word the answer anew.
            if self.service.live_chat and len(written) > len(sent) and written.startswith(sent):
                yield self._chunk({"content": written[len(sent) :]})
                sent = written
            elif not batch or not batch[-1][1].number:
                yield KEEP_ALIVE
        _, result = await self.service.read(self.row.id)
        try:
            rest = self._rest(result, sent)
        except Refusal as refusal:
            yield frame(refusal.to_dict())
            return
        if rest:
            yield self._chunk({"content": rest})
        yield self._chunk({}, "stop", **_ours(result))
        if with_usage:
            yield frame(self._body("chat.completion.chunk", [], usage=_usage(result)))
        yield b"data: [DONE]\n\n"

    def _rest(self, result: Result, sent: str) -> str:
        content = self._content(result)
        if result.status == "paused":
            return "\n\n" * bool(sent) + content
        if not content.startswith(sent):
            raise Refusal(500, f"Run {result.id} was resumed, and wrote its answer anew.", code="answer_changed")
        return content[len(sent) :]

    def _content(self, result: Result) -> str:
        match result.status:
            case "done":
                return result.answer
            case "paused":
                then = f'No message here can do that. Afterwards, send "{GO_ON}" for the answer.'
                return f"{notices.paused(result, notices.at_console(self.console, result.id))} {then}"
            case "failed":
                raise Refusal(500, f"Run {result.id} failed. {result.reason}", code="run_failed", headers=_FINAL)
            case "cancelled":
                raise Refusal(409, f"Run {result.id} is over. {result.reason}", code="run_cancelled", headers=_FINAL)
        message = f"The server is stopping. Run {result.id} is stored, and will be finished."
        raise Refusal(503, message, code="stopping", headers=_FINAL)

    def _chunk(self, delta: Json, finish: str | None = None, **more: Any) -> bytes:
        return frame(self._body("chat.completion.chunk", _choices(finish, delta=delta), **more))

    def _body(self, kind: str, choices: list[Json], **more: Any) -> Json:
        about = {"id": f"chatcmpl-{self.row.id}", "object": kind, "created": int(self.row.created)}
        return about | {"model": self.service.member.name, "choices": choices} | more


def _choices(finish: str | None, **content: Json) -> list[Json]:
    return [{"index": 0, **content, "logprobs": None, "finish_reason": finish}]


def _usage(result: Result) -> Json:
    sent, made = result.usage.input_tokens, result.usage.output_tokens
    return {"prompt_tokens": sent, "completion_tokens": made, "total_tokens": sent + made}


def _ours(result: Result) -> Json:
    return {"teamgraph": {name: value for name, value in result.to_dict().items() if name != "answer"}}
