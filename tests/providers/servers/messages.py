"""Anthropic's Messages API, as its newest models serve it: they always think."""

import hashlib
import json

from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage

from teamgraph.testing import Request
from tests.providers.servers.base import CACHED_TOKENS, INPUT_TOKENS, OUTPUT_TOKENS, Refusal, pieces, require

WRITTEN_TOKENS = 300

_STOP = {"length": "max_tokens", "filter": "refusal"}


class Messages:
    def read(self, body):
        require(body.get("tool_choice", {}).get("type", "auto") in ("auto", "none"), "A forced tool_choice is refused.")
        require("temperature" not in body, "temperature is not supported.")
        messages = [SystemMessage(body["system"])] if "system" in body else []
        for index, turn in enumerate(body["messages"]):
            content = turn["content"]
            blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
            require(blocks and all(block.get("text", ".").strip() for block in blocks), "Content must be non-empty.")
            require(turn["role"] in ("user", "assistant") and "name" not in turn, "Unexpected role or field.")
            for block in _of(blocks, "thinking"):
                signed = _signature(body, body["messages"][:index], block["thinking"])
                require(block.get("signature") == signed, "Invalid signature in thinking block: its prefix changed.")
            messages += _messages(turn["role"], blocks)
        return Request(messages, {tool["name"]: tool for tool in body.get("tools", ())})

    def whole(self, body, reply):
        signature = _signature(body, body["messages"], reply.thought)
        content = [{"type": "thinking", "thinking": reply.thought, "signature": signature}]
        content += [{"type": "text", "text": reply.text}] * bool(reply.text)
        content += [
            {"type": "tool_use", "id": id, "name": name, "input": _input(text)} for id, name, text in reply.calls
        ]
        read, written = (CACHED_TOKENS, WRITTEN_TOKENS) if "cache_control" in json.dumps(body) else (0, 0)
        usage = {
            "input_tokens": INPUT_TOKENS - read - written,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": written,
            "cache_creation": {"ephemeral_5m_input_tokens": written, "ephemeral_1h_input_tokens": 0},
            "output_tokens": OUTPUT_TOKENS,
        }
        stop = _STOP.get(reply.finish) or ("tool_use" if reply.calls else "end_turn")
        about = {"id": "msg_1", "type": "message", "role": "assistant", "model": body["model"]}
        return about | {"content": content, "stop_reason": stop, "usage": usage}

    def events(self, body, reply):
        message = self.whole(body, reply)
        yield {"type": "message_start", "message": message | {"content": [], "stop_reason": None}}
        texts = {id: text for id, _, text in reply.calls}
        for index, block in enumerate(message["content"]):
            blank = {key: type(block[key])() for key in ("thinking", "signature", "text", "input") if key in block}
            yield {"type": "content_block_start", "index": index, "content_block": block | blank}
            deltas = [
                {"type": f"{key}_delta", key: piece}
                for key in ("thinking", "text")
                for piece in pieces(block.get(key, ""))
            ]
            deltas += [{"type": "signature_delta", "signature": block.get("signature")}] * ("signature" in block)
            deltas += [{"type": "input_json_delta", "partial_json": p} for p in pieces(texts.get(block.get("id"), ""))]
            yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
            yield {"type": "content_block_stop", "index": index}
        usage = {key: value for key, value in message["usage"].items() if key != "cache_creation"}
        yield {"type": "message_delta", "delta": {"stop_reason": message["stop_reason"]}, "usage": usage}
        yield {"type": "message_stop"}

    def overflow(self):
        return Refusal("prompt is too long: 1100000 tokens > 1000000 maximum")

    def error(self, refusal):
        return {"type": "error", "error": {"type": "invalid_request_error", "message": str(refusal)}}

    def error_event(self):
        return {"type": "error", "error": {"type": "overloaded_error", "message": "The engine is overloaded."}}


def _signature(body, turns, thought):
    prefix = [body.get("system"), body.get("tools"), turns, thought]
    return hashlib.sha256(json.dumps(prefix).encode()).hexdigest()


def _input(text):
    """Only a stream can carry broken arguments."""
    try:
        return dict(json.loads(text))
    except ValueError:
        return {}


def _of(blocks, kind):
    return [block for block in blocks if block["type"] == kind]


def _messages(role, blocks):
    text = "".join(block["text"] for block in _of(blocks, "text"))
    if role == "user":
        results = [
            ToolMessage(each["content"], tool_call_id=each["tool_use_id"]) for each in _of(blocks, "tool_result")
        ]
        return results + [HumanMessage(text)] * bool(text)
    calls = [{"id": each["id"], "name": each["name"], "args": each["input"]} for each in _of(blocks, "tool_use")]
    thought = "".join(block["thinking"] for block in _of(blocks, "thinking"))
    return [AIMessage(text, tool_calls=calls, additional_kwargs={"thought": thought})]
