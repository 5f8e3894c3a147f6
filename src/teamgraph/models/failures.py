"""What a client's error means for the run, in words that name the cause."""

import os
import re
import traceback
from typing import Any

from langchain_core import exceptions
from langchain_core.language_models import BaseChatModel
from langgraph.errors import GraphBubbleUp

from teamgraph.errors import ModelError, ProviderError, TeamgraphError
from teamgraph.models.names import NO_KEY, keys_of
from teamgraph.redaction import redacted, without_credentials

# LangChain knows only some of the words for this. These are OpenAI's, DeepSeek's, vLLM's and llama.cpp's.
_OVERFLOW = re.compile(r"context_length_exceeded|maximum (context|model) length|exceeds the available context", re.I)
_NO_CREDIT = re.compile(r"insufficient_quota|credit balance", re.I)
_NO_STREAM = "No generations found in stream."
_INTEGRATION = re.compile(r"langchain_(?!core\b)\w+\.chat_models")


def is_overflow(error: Exception) -> bool:
    refused = getattr(error, "status_code", None) in (400, 413, 422)
    return isinstance(error, exceptions.ContextOverflowError) or (refused and bool(_OVERFLOW.search(_said(error))))


def _said(error: Exception) -> str:
    """A client's message leaves out the code in the body."""
    return f"{error} {getattr(error, 'body', '')}"


def provider_failure(error: Exception, who: str, model: BaseChatModel | None = None) -> ModelError | None:
    """`None` if the error is not a client's. A `ProviderError` ends the run, since no other plan would mend it."""
    status = getattr(error, "status_code", None)
    cause = _cause(error, status)
    if is_overflow(error):
        return ModelError(f"{who}'s task does not fit its model's context window: {cause}")
    if not _is_from_client(error):
        return None
    if status == 401 or isinstance(error, exceptions.ModelAuthenticationError):
        # The provider's own message quotes part of the key.
        return ProviderError(f"{who}'s model refused the API key. {_key_advice(model)}, then resume or run again.")
    if status == 402 or _NO_CREDIT.search(_said(error)):
        return ProviderError(f"{who}'s model has no credit left: {cause}")
    if isinstance(error, exceptions.ModelInvalidRequestError | exceptions.ModelRefusalError):
        return ModelError(f"{who}'s model refused the request: {cause}")
    return ProviderError(f"{who}'s model {_what_happened(error, status, cause)}")


def _what_happened(error: Exception, status: int | None, cause: str) -> str:
    request: Any = getattr(error, "request", None) if isinstance(error, exceptions.ModelError) else None
    at = f" at {without_credentials(str(request.url))}" if request else ""
    kinds = " ".join(type(each).__name__ for each in _chain(error))
    if "Timeout" in kinds and "ConnectTimeout" not in kinds:
        return "stalled. Resume to try again, or allow more seconds with TEAMGRAPH_TIMEOUT."
    if isinstance(error, exceptions.IncompleteStreamError) or "RemoteProtocolError" in kinds or "ReadError" in kinds:
        return "broke off before its reply was whole. Resume to try again."
    if isinstance(error, exceptions.ModelConnectionError | exceptions.ModelTimeoutError):
        return f"could not be reached{at}: {_cause(_chain(error)[-1], None)}"
    if status == 404:
        return f"was not found{at}. Check its name and its address: {cause}"
    if status == 429:
        return f"is over its rate limit: {cause}"
    if status:
        return f"{'is down' if status >= 500 else 'turned the call away'}: {cause}"
    if isinstance(error, AttributeError | KeyError) or str(error) == _NO_STREAM:
        return "gave a reply in an unknown form. Check that its address is the API's, which often ends in /v1."
    return f"failed ({type(error).__name__}): {cause}"


def _is_from_client(error: Exception) -> bool:
    """Integrations also raise plain errors, and a graph's tools may raise the same ones: the way it came tells."""
    if isinstance(error, GraphBubbleUp | TeamgraphError):
        return False
    if isinstance(error, exceptions.ModelError) or type(error).__module__.partition(".")[0] in ("openai", "anthropic"):
        return True
    if str(error) == _NO_STREAM:
        return True
    frames = traceback.walk_tb(error.__traceback__)
    return any(_INTEGRATION.match(frame.f_globals.get("__name__", "")) for frame, _ in frames)


def _chain(error: BaseException) -> list[BaseException]:
    """The error and its causes."""
    chain = [error]
    while (cause := chain[-1].__cause__) and cause not in chain:
        chain.append(cause)
    return chain


def _cause(error: BaseException, status: int | None) -> str:
    said: Any = getattr(error, "body", None)
    for key in ("error", "message"):
        said = said.get(key, said) if isinstance(said, dict) else said
    words = redacted(" ".join(str(said or error).split()))[:400] or type(error).__name__
    return f"{words} (HTTP {status})" if status else words


def _key_advice(model: BaseChatModel | None) -> str:
    if "Authorization" in (getattr(model, "default_headers", None) or {}):
        return "Check the login that it is sent"
    sent = keys_of(model) if model else []
    if NO_KEY in sent:
        return "Set TEAMGRAPH_API_KEY"
    variables = [name for name in os.environ if name.endswith("API_KEY") and os.environ[name].strip() in sent]
    return f"Check {' or '.join(variables) or 'the key'}"
