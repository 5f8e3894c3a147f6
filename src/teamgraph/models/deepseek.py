"""DeepSeek with thinking on."""

from typing import Any

from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import convert_to_messages
from langchain_deepseek import ChatDeepSeek
from langchain_openai import ChatOpenAI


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


def with_reasoning(model: BaseChatModel) -> BaseChatModel:
    """The same settings and the same client. ChatOpenAI, often pointed at DeepSeek, would lose the reasoning."""
    if type(model) not in (ChatDeepSeek, ChatOpenAI) or vars(model)["use_responses_api"]:
        return model
    fields = {name: value for name, value in vars(model).items() if name in DeepSeek.model_fields}
    if isinstance(model, ChatOpenAI):
        fields["api_base"] = model.openai_api_base or ""
    return DeepSeek.model_construct(model.model_fields_set & fields.keys(), **fields)
