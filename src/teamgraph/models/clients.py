"""The settings that providers' clients need and do not come with."""

import math
import os
import re
from typing import Any

from langchain_core.language_models import BaseChatModel

from teamgraph.errors import UsageError

_GPT = re.compile(r"gpt-(\d+)(?:\.(\d+))?(?:-|$)")


def request_timeout() -> float:
    try:
        seconds = float(os.environ.get("TEAMGRAPH_TIMEOUT") or 300)
    except ValueError:
        seconds = 0
    if not 0 < seconds < math.inf:
        raise UsageError("TEAMGRAPH_TIMEOUT is a number of seconds above zero, such as 300.")
    return seconds


def client_settings() -> dict[str, Any]:
    """For a client that teamgraph builds. Retries are left to the client, which honours `Retry-After`."""
    seconds = request_timeout()
    return {
        "timeout": seconds,
        # Ends a stream of nothing but keep-alives. It also spans the client's three tries at opening one.
        "stream_chunk_timeout": seconds * 4,
        # From a custom address, clients ask for no usage, and take a stream that breaks off for a whole reply.
        "stream_usage": True,
        "require_finish_signal": True,
    }


def adapted(model: BaseChatModel, *, with_tools: bool) -> tuple[BaseChatModel, dict[str, Any]]:
    """The model to call, and the settings that its provider needs. What the user has set is kept."""
    kinds = {kind.__name__ for kind in type(model).__mro__}  # By name, so as to import no provider.
    if not kinds & {"BaseChatOpenAI", "ChatAnthropic"}:
        return model, {}
    fields = vars(model)
    changes = {name: True for name in ("stream_usage", "require_finish_signal") if fields[name] is None}
    settings: dict[str, Any] = {}
    if fields.get("request_timeout", fields.get("default_request_timeout")) is None:
        settings["timeout"] = request_timeout()
    if "ChatAnthropic" in kinds:
        settings["cache_control"] = {"type": "ephemeral"}
        if fields["anthropic_api_url"] in (None, "https://api.anthropic.com"):
            changes.clear()  # They are the defaults there, and a copy would open connections of its own.
    elif "ChatDeepSeek" in kinds or "deepseek" in str(fields["model_name"]).lower():
        from teamgraph.models.deepseek import with_reasoning

        model = with_reasoning(model)
    elif "ChatOpenAI" in kinds and with_tools and fields["use_responses_api"] is None and _reasons(fields):
        changes["use_responses_api"] = True
    return model.model_copy(update=changes) if changes else model, settings


def _reasons(fields: dict[str, Any]) -> bool:
    """Whether it reasons, and is so new that it then takes tools only on the Responses API."""
    named, effort = _GPT.match(fields["model_name"]), fields["reasoning_effort"]
    if not named or effort == "none":
        return False
    return (int(named[1]), int(named[2] or 0)) >= ((5, 4) if effort else (5, 5))
