"""Agents for the loopback servers to play, and checks on what they were sent."""

import json

from teamgraph import Agent
from teamgraph.testing import call


def weather(city: str) -> str:
    """Gives a city's weather."""
    return f"Rain in {city}."


def forecaster(name="forecaster", **settings):
    return Agent(name, "Knows the weather.", **{"tools": [weather], **settings})


def forecast(request):
    """Calls its tool once in each turn, and reports the result."""
    return f"Report: {request.last.text}" if request.last.type == "tool" else call("weather", city="Oslo")


def by_role(**scripts):
    """One script for a whole team. `lead` plays supervisors, and agents with no script forecast."""

    def script(request):
        system = request.messages[0].text
        name = "lead" if "You lead a team" in system else system.removeprefix("You are ").partition(".")[0]
        return scripts.get(name, forecast)(request)

    return script


def assert_history_kept(exchanges, *, thinks):
    """Within one run, each request repeats its agent's earlier ones to the byte, with its own reasoning only."""
    assert [each.refusal for each in exchanges if each.refusal] == []
    makers = {id: each for each in exchanges for id, _, _ in each.reply.calls}
    for exchange in exchanges:
        own = []
        for message in exchange.request.messages:
            if maker := message.type == "ai" and message.tool_calls and makers.get(message.tool_calls[0]["id"]):
                assert _start(exchange, len(maker.turns)) == _start(maker, len(maker.turns))
                assert not thinks or message.additional_kwargs["thought"] == maker.reply.thought
                own.append(maker)
        assert exchange.sent.count("in private") == len(own) * thinks


def _start(exchange, turns):
    return json.dumps([exchange.body.get("system"), exchange.body.get("tools"), exchange.turns[:turns]])


def stored_bytes(store):
    """The store's file and its write-ahead log."""
    return b"".join(path.read_bytes() for path in store.parent.glob(f"{store.name}*") if path.is_file())
