"""What a run may spend, and what it has spent."""

import threading
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from functools import cache, cached_property
from typing import Any

from teamgraph.errors import UsageError
from teamgraph.runs.events import Event


@dataclass(frozen=True, kw_only=True)
class Budget:
    """Limits for a whole run, nested members included. A run that reaches one pauses, with its work kept.

    `cost` is in US dollars. `seconds` leaves pauses out. `depth` counts members inside members.
    `parallel` counts model calls in flight. `None` lifts a limit on calls, tokens, cost or seconds.
    """

    calls: int | None = 100
    tokens: int | None = 1_000_000
    cost: float | None = None
    seconds: float | None = None
    depth: int = 5
    parallel: int = 8

    def __post_init__(self) -> None:
        for name, limit in asdict(self).items():
            if limit is None and name not in ("depth", "parallel"):
                continue
            whole, least = name not in ("cost", "seconds"), int(name == "parallel")
            if type(limit) not in ((int,) if whole else (int, float)) or not limit >= least:
                kind = "whole number" if whole else "number"
                raise UsageError(f"A budget's {name} is a {kind}, {least} or more, not {limit!r}.")


@dataclass(frozen=True)
class Usage:
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    _replies: tuple[Event, ...] = field(default=(), repr=False, compare=False)

    @classmethod
    def of(cls, events: Iterable[Event]) -> Usage:
        events = [event for event in events if "recorded" not in event.data]
        replies = tuple(event for event in events if event.kind == "model_end")
        return cls(
            sum(event.kind == "model_start" for event in events),
            sum(reply.data["input_tokens"] for reply in replies),
            sum(reply.data["output_tokens"] for reply in replies),
            replies,
        )

    # Worked out when asked for, since the price list takes most of a second to load.
    @cached_property
    def cost(self) -> float | None:
        """In US dollars, or `None` when a model has no known price."""
        prices = [price(reply.data, reply.time) for reply in self._replies if "error" not in reply.data]
        return None if None in prices else sum(filter(None, prices), 0.0)

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("calls", "input_tokens", "output_tokens", "cost")}


@cache
def load_prices_meanwhile() -> None:
    """For a caller that will want the cost, and is waiting for a model anyway."""
    threading.Thread(
        target=price, args=({"provider": "openai", "model": "unknown"}, 0), name="teamgraph-prices"
    ).start()


def price(call: dict[str, Any], time: float) -> float | None:
    """What a `model_end` event's call cost."""
    if "cost" in call or call["provider"] == "local":
        known: float | None = call.get("cost", 0.0)
        return known
    import genai_prices

    cached = {name: call.get(name, 0) for name in ("cache_read_tokens", "cache_write_tokens")}
    sent = call.get("input_tokens", 0)
    if sum(cached.values()) > sent:  # Some endpoints leave cached tokens out of their count of the input.
        sent += sum(cached.values())
    when = datetime.fromtimestamp(time, UTC)
    # A compatible endpoint reports the provider "openai" whoever made the model.
    for provider in (call["provider"], None):
        try:
            usage = genai_prices.Usage(**cached, input_tokens=sent, output_tokens=call.get("output_tokens", 0))
            found = genai_prices.calc_price(usage, call["model"], provider_id=provider, genai_request_timestamp=when)
        except LookupError, ValueError:  # No paid reply is lost for want of its price.
            continue
        return float(found.total_price)
    return None
