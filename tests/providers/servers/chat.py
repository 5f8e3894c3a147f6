"""Chat Completions, as OpenAI and DeepSeek serve it."""

from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage

from teamgraph.testing import Request
from tests.providers.servers.base import CACHED_TOKENS, INPUT_TOKENS, OUTPUT_TOKENS, Refusal, arguments, pieces, require

_FINISH = {"length": "length", "filter": "content_filter"}


class OpenAIErrors:
    def overflow(self):
        return Refusal("Your input exceeds the context window of this model.", code="context_length_exceeded")

    def error(self, refusal):
        return {"error": {"message": str(refusal), "type": "invalid_request_error", "code": refusal.code}}


class Chat(OpenAIErrors):
    def check(self, body):
        newest = str(body["model"]).startswith(("gpt-5.6", "gpt-6"))
        require(
            not (newest and body.get("tools")) or body.get("reasoning_effort") == "none",
            "Function tools with reasoning are not supported here. Use /v1/responses.",
        )

    def read(self, body):
        self.check(body)
        tools = {tool["function"]["name"]: tool["function"] for tool in body.get("tools", ())}
        return Request([_message(turn) for turn in body["messages"]], tools)

    def thinking(self, reply):
        return {}

    def usage(self):
        counts = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
        return counts | {"total_tokens": sum(counts.values())} | self.cached()

    def cached(self):
        return {"prompt_tokens_details": {"cached_tokens": CACHED_TOKENS}}

    def whole(self, body, reply):
        message = {"role": "assistant", "content": reply.text or None, **self.thinking(reply)}
        if reply.calls:
            message["tool_calls"] = [_call(*call) for call in reply.calls]
        choice = {"index": 0, "message": message, "finish_reason": _finish(reply)}
        return _envelope(body, "chat.completion", [choice]) | {"usage": self.usage()}

    def events(self, body, reply):
        def chunk(delta, finish=None):
            return _envelope(body, "chat.completion.chunk", [{"index": 0, "delta": delta, "finish_reason": finish}])

        yield chunk({"role": "assistant", "content": ""})
        for key, thought in self.thinking(reply).items():
            yield from (chunk({key: piece, "content": None}) for piece in pieces(thought))
        yield from (chunk({"content": piece}) for piece in pieces(reply.text))
        for index, (id, name, text) in enumerate(reply.calls):
            yield chunk({"tool_calls": [_call(id, name, "") | {"index": index}]})
            yield from (chunk({"tool_calls": [{"index": index, "function": {"arguments": p}}]}) for p in pieces(text))
        yield chunk({}, _finish(reply))
        if body.get("stream_options", {}).get("include_usage"):
            yield _envelope(body, "chat.completion.chunk", []) | {"usage": self.usage()}
        yield "[DONE]"

    def error_event(self):
        return {"error": {"message": "The engine is overloaded.", "type": "server_error"}}


class DeepSeekChat(Chat):
    def check(self, body):
        thinking = body.get("thinking", {}).get("type") != "disabled"
        require(body["model"] in ("deepseek-flash", "deepseek-v4-pro"), "Model Not Exist")
        require(not thinking or body.get("tool_choice") in (None, "auto", "none"), "Thinking rejects this tool_choice.")
        form = body.get("response_format", {}).get("type", "text")
        require(form in ("text", "json_object"), "This response_format type is unavailable.")
        require(form == "text" or "json" in str(body["messages"]).lower(), "The prompt must contain the word json.")
        for turn in body["messages"]:
            require(turn["role"] != "developer", "Unknown role developer.")
            if turn["role"] == "assistant" and thinking and body.get("tools"):
                require(isinstance(turn.get("reasoning_content"), str), "The reasoning_content must be passed back.")

    def thinking(self, reply):
        return {"reasoning_content": reply.thought}

    def cached(self):
        return {"prompt_cache_hit_tokens": CACHED_TOKENS, "prompt_cache_miss_tokens": INPUT_TOKENS - CACHED_TOKENS}

    def overflow(self):
        message = "This model's maximum context length is 1048576 tokens. However, you requested 1100000 tokens."
        return Refusal(message, code="invalid_request_error")


def _message(turn):
    content, name = turn.get("content") or "", turn.get("name")
    if turn["role"] == "tool":
        return ToolMessage(content, tool_call_id=turn["tool_call_id"], name=name)
    if turn["role"] != "assistant":
        return (HumanMessage if turn["role"] == "user" else SystemMessage)(content, name=name)
    calls = [
        {"id": call["id"], "name": call["function"]["name"], "args": arguments(call["function"]["arguments"])}
        for call in turn.get("tool_calls", ())
    ]
    return AIMessage(content, tool_calls=calls, name=name, additional_kwargs={"thought": turn.get("reasoning_content")})


def _call(id, name, text):
    return {"id": id, "type": "function", "function": {"name": name, "arguments": text}}


def _finish(reply):
    return _FINISH.get(reply.finish) or ("tool_calls" if reply.calls else "stop")


def _envelope(body, kind, choices):
    return {"id": "chatcmpl-1", "object": kind, "created": 1, "model": body["model"], "choices": choices}
