"""OpenAI's Responses API."""

from uuid import uuid4

from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage

from teamgraph.testing import Request
from tests.providers.servers.base import CACHED_TOKENS, INPUT_TOKENS, OUTPUT_TOKENS, arguments, pieces, require
from tests.providers.servers.chat import OpenAIErrors

_INCOMPLETE = {"length": "max_output_tokens", "filter": "content_filter"}


class Responses(OpenAIErrors):
    def __init__(self):
        self._follower = {}
        """The id of the item that came after each reasoning item."""

    def read(self, body):
        self._check_reasoning(body["input"])
        messages = []
        for item in body["input"]:
            if item.get("type") == "function_call_output":
                messages.append(ToolMessage(item["output"], tool_call_id=item["call_id"]))
            elif item.get("role", "assistant") != "assistant":
                messages.append((HumanMessage if item["role"] == "user" else SystemMessage)(_text(item)))
            else:
                if not messages or messages[-1].type != "ai":
                    messages.append(AIMessage(""))
                _add(messages[-1], item)
        return Request(messages, {tool["name"]: tool for tool in body.get("tools", ())})

    def _check_reasoning(self, items):
        ids = [item.get("id") for item in items]
        for before, id, after in zip([None, *ids], ids, [*ids[1:], None], strict=False):
            if id in self._follower:
                require(after == self._follower[id], f"Item {id} was provided without its required following item.")
            elif id in self._follower.values():
                require(self._follower.get(before) == id, f"Item {id} was provided without its reasoning item.")
        require(not any("index" in item for item in items), "Unknown parameter: index.")

    def whole(self, body, reply):
        key = uuid4().hex
        output = [{"type": "reasoning", "id": f"rs_{key}", "summary": [], "encrypted_content": reply.thought}]
        if reply.text:
            content = [{"type": "output_text", "text": reply.text, "annotations": []}]
            output.append({"type": "message", "id": f"msg_{key}", "role": "assistant", "content": content})
        for id, name, text in reply.calls:
            output.append({"type": "function_call", "id": f"fc_{id}", "call_id": id, "name": name, "arguments": text})
        self._follower[output[0]["id"]] = output[1]["id"] if output[1:] else "nothing"
        reason = _INCOMPLETE.get(reply.finish)
        usage = {
            "input_tokens": INPUT_TOKENS,
            "input_tokens_details": {"cached_tokens": CACHED_TOKENS},
            "output_tokens": OUTPUT_TOKENS,
            "output_tokens_details": {"reasoning_tokens": 10},
            "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
        }
        return {
            "id": f"resp_{key}",
            "object": "response",
            "created_at": 1,
            "model": body["model"],
            "status": "incomplete" if reason else "completed",
            "incomplete_details": {"reason": reason} if reason else None,
            "output": output,
            "usage": usage,
        }

    def events(self, body, reply):
        response = self.whole(body, reply)
        yield {"type": "response.created", "response": response | {"status": "in_progress", "output": []}}
        for index, item in enumerate(response["output"]):
            blank = {key: type(item[key])() for key in ("content", "arguments", "encrypted_content") if key in item}
            at = {"output_index": index, "item_id": item["id"], "content_index": 0}
            yield {"type": "response.output_item.added", "output_index": index, "item": item | blank}
            if item["type"] == "message":
                yield from ({"type": "response.output_text.delta", "delta": p, **at} for p in pieces(reply.text))
                yield {"type": "response.output_text.done", "text": reply.text, **at}
            for piece in pieces(item.get("arguments", "")):
                yield {"type": "response.function_call_arguments.delta", "delta": piece, **at}
            yield {"type": "response.output_item.done", "output_index": index, "item": item}
        yield {"type": f"response.{response['status']}", "response": response}

    def error_event(self):
        error = {"code": "unheard_of", "message": "The engine is overloaded."}
        return {"type": "response.failed", "response": {"id": "resp_0", "status": "failed", "error": error}}


def _text(item):
    content = item["content"]
    return content if isinstance(content, str) else "".join(block.get("text", "") for block in content)


def _add(message, item):
    if item.get("type") == "reasoning":
        message.additional_kwargs["thought"] = item.get("encrypted_content")
    elif item.get("type") == "function_call":
        message.tool_calls.append({"id": item["call_id"], "name": item["name"], "args": arguments(item["arguments"])})
    else:
        message.content += _text(item)
