"""From a model's name to a chat model."""

import asyncio
import base64
import os
import re
from collections.abc import AsyncGenerator
from contextlib import suppress
from contextvars import ContextVar
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit
from weakref import WeakKeyDictionary

from langchain_core.language_models import BaseChatModel
from pydantic import SecretStr, ValidationError

from teamgraph.errors import UsageError
from teamgraph.models.clients import client_settings
from teamgraph.redaction import HIDDEN, keep_login, keep_secret, redacted, without_credentials

NO_KEY = "none"
"""What an address gets when no key is set, since the clients insist on one."""

_AT_URL = re.compile(r"(?P<name>[^@]+|@[^@]+)@(?P<url>https?://.+)")
_KEYS = {"openai": "OPENAI_API_KEY", "deepseek": "DEEPSEEK_API_KEY", "anthropic": "ANTHROPIC_API_KEY"}
_FORMS = 'A model is "provider:name" (such as "deepseek:deepseek-flash"), "NAME@URL", "local" or "local:SOURCE".'
_SETTINGS = ("_API_KEY", "_BASE_URL", "_API_BASE", "_API_URL", "TEAMGRAPH_TIMEOUT")


class _LoopModels(dict[object, BaseChatModel]):
    """A client's connections belong to the event loop that opened them, and must be closed before it is."""

    def __init__(self) -> None:
        # A loop has no hook for its end, but it does finish the async generators that were started on it.
        self._closer = self._closing()
        with suppress(StopIteration):
            self._closer.asend(None).send(None)

    async def _closing(self) -> AsyncGenerator[None]:
        try:
            yield
        finally:
            for client in [value for model in self.values() for value in vars(model).values()]:
                if type(client).__name__ in ("AsyncOpenAI", "AsyncAnthropic"):
                    await client.close()
            self.clear()


_built: WeakKeyDictionary[asyncio.AbstractEventLoop, _LoopModels] = WeakKeyDictionary()
stand_in: ContextVar[BaseChatModel | None] = ContextVar("teamgraph_stand_in", default=None)
"""Takes the place of providers' models where none will be called, so that no key is needed."""


def default_model() -> str:
    """A key lying in the environment never selects a provider: only a name does."""
    return os.environ.get("TEAMGRAPH_MODEL", "").strip() or "local"


def chat_model(model: str | BaseChatModel | None = None) -> BaseChatModel:
    if isinstance(model, BaseChatModel):
        for secret in keys_of(model):
            keep_secret(secret)
        return model
    name = checked_model(model) or default_model()
    assert isinstance(name, str)
    if (unused := stand_in.get()) and not _is_local(name):
        return unused
    built = _built_here()
    key = name, *((setting, os.environ[setting]) for setting in os.environ if setting.endswith(_SETTINGS))
    if key not in built:
        built[key] = _build(name.strip())
    return built[key]


def _built_here() -> dict[object, BaseChatModel]:
    try:
        loop = asyncio.get_running_loop()
    except RuntimeError:
        return {}
    if loop not in _built:
        for closed in [each for each in list(_built) if each.is_closed()]:
            _built.pop(closed, None)
        _built[loop] = _LoopModels()
    return _built[loop]


def name_given(model: str | BaseChatModel | None) -> str:
    if isinstance(model, BaseChatModel):
        return str(getattr(model, "model_name", None) or getattr(model, "model", None) or type(model).__name__)
    return without_credentials((model or default_model()).strip())


def _is_local(name: str) -> bool:
    return name.strip().partition(":")[0].lower() == "local" and not _AT_URL.fullmatch(name)


def keys_of(model: BaseChatModel) -> list[str]:
    return [value.get_secret_value() for value in vars(model).values() if isinstance(value, SecretStr) and value]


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
    provider, _, model = name.partition(":")
    provider = provider.lower()
    if at := _AT_URL.fullmatch(name):
        return _model_at(at["name"], at["url"])
    if provider == "local":
        from teamgraph.models.local import local_model

        return local_model(model or None)
    if not model or "://" in name:
        raise UsageError(f"{redacted(without_credentials(name))!r} does not name a model. {_FORMS}")
    if provider not in _KEYS:
        return _provider_model(provider, model, {})
    if not (key := _key_in(_KEYS[provider])):
        raise UsageError(f"{name} needs a key. Set {_KEYS[provider]}.")
    settings = client_settings() | {"api_key": key}
    # LangChain reads only DEEPSEEK_API_BASE, and would pass over this address for the public one.
    if provider == "deepseek" and (url := os.environ.get("DEEPSEEK_BASE_URL")):
        settings["base_url"] = os.environ.get("DEEPSEEK_API_BASE") or url
    return _provider_model(provider, model, settings)


def _key_in(variable: str) -> str:
    """Clients report a key that no header can hold as a broken connection, and quote it."""
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise UsageError(f"{variable} holds characters that no key has. Set it to the key alone.")
    return key


def _model_at(name: str, url: str) -> BaseChatModel:
    provider, _, model = name.partition(":")
    if (provider := provider.lower()) not in _KEYS or not model:  # Other colons are part of the name: "qwen3:8b".
        provider, model = "openai", name
    # Never a provider's key: it would go to whoever runs that address.
    settings = client_settings() | {"api_key": _key_in("TEAMGRAPH_API_KEY") or NO_KEY} | _address(url)
    if provider != "anthropic":
        settings["use_responses_api"] = False
    elif "default_query" in settings:
        raise UsageError(f"The address of {name} cannot have a query. Put its key in TEAMGRAPH_API_KEY.")
    return _provider_model(provider, model, settings)


def _address(url: str) -> dict[str, Any]:
    """A login and a query travel apart from the URL, which clients quote in errors and logs."""
    if HIDDEN in url:
        raise UsageError("The credentials in a model's URL are never stored. Give the model again, with them in it.")
    settings: dict[str, Any] = {"base_url": without_credentials(url)}
    try:
        parts = urlsplit(url)
        if not parts.hostname or parts.port == 0:
            raise ValueError
    except ValueError:
        raise UsageError(
            "The model's URL is not valid. It reads like http://localhost:8000/v1, "
            "and any / ? # in its password are percent-encoded."
        ) from None
    if "@" in parts.netloc:
        login = unquote(parts.username or ""), unquote(parts.password or "")
        token = base64.b64encode(":".join(login).encode()).decode()
        settings["default_headers"] = {"Authorization": f"Basic {token}"}
        keep_login(parts.netloc[: parts.netloc.rindex("@") + 1])
        keep_secret(token)
        keep_secret(login[1] or login[0])
    if query := dict(parse_qsl(parts.query)):
        settings["default_query"] = query
        for secret in (query[field] for field in query if re.search("key|token|secret|sig|code", field, re.I)):
            keep_secret(secret)
    return settings


def _provider_model(provider: str, model: str, settings: dict[str, Any]) -> BaseChatModel:
    from langchain.chat_models import init_chat_model

    try:
        built: BaseChatModel = init_chat_model(model, model_provider=provider, **settings)
    except Exception as error:
        text = error.errors()[0]["msg"] if isinstance(error, ValidationError) else str(error)
        why = redacted(without_credentials(text.strip().partition("\n")[0]))
        raise UsageError(f"Cannot use the model {provider}:{model}: {why.rstrip('.')}. {_FORMS}") from None
    return built
