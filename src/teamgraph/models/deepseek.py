"""DeepSeek with thinking on."""

from typing import Any

from langchain_core.language_models import LanguageModelInput
from langchain_core.messages import convert_to_messages
from langchain_deepseek import ChatDeepSeek


class DeepSeek(ChatDeepSeek):
    """DeepSeek refuses a request with tools unless each assistant turn carries its reasoning back."""

    # LangChain offers no public hook between messages and the request's body.
    def _get_request_payload(
        self, input_: LanguageModelInput, *, stop: list[str] | None = None, **kwargs: Any
    ) -> dict[str, Any]:
        payload = super()._get_request_payload(input_, stop=stop, **kwargs)
        if isinstance(input_, list):
            replies = (message for message in convert_to_messages(input_) if message.type == "ai")
            sent = (message for message in payload["messages"] if message["role"] == "assistant")
            for reply, turn in zip(replies, sent, strict=False):
                turn["reasoning_content"] = reply.additional_kwargs.get("reasoning_content") or ""
        return payload


def with_reasoning(model: ChatDeepSeek) -> ChatDeepSeek:
    """A user's own ChatDeepSeek, with its settings and its client."""
    if type(model) is not ChatDeepSeek:
        return model
    mended = model.model_copy()
    object.__setattr__(mended, "__class__", DeepSeek)
    return mended
