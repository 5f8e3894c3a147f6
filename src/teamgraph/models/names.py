"""From a model's name to a chat model."""

import asyncio
import os
import re
from typing import Any
from weakref import WeakKeyDictionary

from langchain_core.language_models import BaseChatModel
from pydantic import SecretStr

from teamgraph.errors import UsageError
from teamgraph.redaction import keep_secret, redacted

_AT_URL = re.compile(r"(?P<name>.+?)@(?P<url>https?://.+)")
_KEYS = {"openai": "OPENAI_API_KEY", "deepseek": "DEEPSEEK_API_KEY", "anthropic": "ANTHROPIC_API_KEY"}
_FORMS = 'A model is "provider:name" (such as "deepseek:deepseek-flash"), "NAME@URL", "local" or "local:SOURCE".'
_SETTINGS = ("_API_KEY", "_BASE_URL", "_API_BASE", "_API_URL", "TEAMGRAPH_TIMEOUT")

# A client's connections belong to the event loop that opened them.
_built: WeakKeyDictionary[asyncio.AbstractEventLoop, dict[object, BaseChatModel]] = WeakKeyDictionary()


def default_model() -> str:
    """A key lying in the environment never selects a provider: only a name does."""
    return os.environ.get("TEAMGRAPH_MODEL", "").strip() or "local"


def chat_model(model: str | BaseChatModel | None = None) -> BaseChatModel:
    if isinstance(model, BaseChatModel):
        for value in vars(model).values():
            if isinstance(value, SecretStr):
                keep_secret(value.get_secret_value())
        return model
    name = checked_model(model) or default_model()
    assert isinstance(name, str)
    try:
        built = _built.setdefault(asyncio.get_running_loop(), {})
    except RuntimeError:
        built = {}
    key = name, *(os.environ[setting] for setting in os.environ if setting.endswith(_SETTINGS))
    if key not in built:
        for closed in [loop for loop in list(_built) if loop.is_closed()]:
            _built.pop(closed, None)
        built[key] = _build(name.strip())
    return built[key]


def checked_model(model: object) -> str | BaseChatModel | None:
    if model is None or isinstance(model, str | BaseChatModel):
        return model
    raise UsageError(
        f"A {type(model).__name__} is not a chat model. {_FORMS} A LangChain chat model works too, "
        "without bind_tools() or other wrappers: use `tools` and `middleware` for those."
    )


def is_embedded(model: BaseChatModel) -> bool:
    """Whether its choice of tool is made under a schema, where fewer choices mean fewer mistakes."""
    return type(model).__module__.startswith(("teamgraph.models.local", "teamgraph.models.schema_tools"))


def _build(name: str) -> BaseChatModel:
    if name.partition(":")[0].lower() == "local":
        from teamgraph.models.local import local_model

        return local_model(name.partition(":")[2] or None)
    settings: dict[str, Any] = {}
    if at := _AT_URL.fullmatch(name):
        # Never a provider's key: it would go to whoever runs that address.
        settings = {"base_url": at["url"], "api_key": os.environ.get("TEAMGRAPH_API_KEY") or "none"}
        provider, model = ("deepseek" if "deepseek" in at["name"].lower() else "openai"), at["name"]
        settings["use_responses_api"] = False
    else:
        provider, _, model = name.partition(":")
        provider = provider.lower()
        if not model or model.startswith("//"):
            raise UsageError(f"{redacted(name)!r} does not name a model. {_FORMS}")
        if provider in _KEYS and not os.environ.get(_KEYS[provider], "").strip():
            raise UsageError(f"{name} needs a key. Set {_KEYS[provider]}.")
    if provider in _KEYS:
        # These clients wait for ever by default, and ask a custom address for no usage when streaming.
        settings |= {"timeout": request_timeout(), "stream_usage": True, "require_finish_signal": True}
    return _provider_model(provider, model, settings)


def request_timeout() -> float:
    try:
        return float(os.environ.get("TEAMGRAPH_TIMEOUT") or 300)
    except ValueError:
        raise UsageError("TEAMGRAPH_TIMEOUT is a number of seconds, such as 300.") from None


def _provider_model(provider: str, model: str, settings: dict[str, Any]) -> BaseChatModel:
    if provider == "deepseek":
        from teamgraph.models.deepseek import DeepSeek

        return DeepSeek(model=model, **settings)
    from langchain.chat_models import init_chat_model

    try:
        built: BaseChatModel = init_chat_model(model, model_provider=provider, **settings)
    except Exception as error:
        why = redacted(str(error).strip().splitlines()[0])
        raise UsageError(f"Cannot use the model {provider}:{model}: {why.rstrip('.')}. {_FORMS}") from None
    return built
