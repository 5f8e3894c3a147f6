"""Random nested teams, and a model that misbehaves at random. One seed always gives the same team."""

import operator
import random
from collections import Counter
from itertools import count
from typing import Annotated, TypedDict

from langchain.agents import create_agent
from langchain.tools import ToolRuntime
from langchain_core.messages import AIMessage, ToolMessage
from langgraph.types import Command, interrupt
from pydantic import BaseModel

from teamgraph import Agent, Network, Supervisor, Workflow, idempotency_key
from teamgraph.testing import ScriptedModel, call, delegate, deliver, handoff, step


class Verdict(BaseModel):
    score: int


class Shared(TypedDict):
    notes: Annotated[list[str], operator.add]


class Injected(Exception):
    """A failure that the test caused on purpose."""


class Chaos:
    def __init__(self, seed):
        self.seed, self.chance = seed, random.Random(seed)
        self.payments = []
        self.on_request = lambda: None
        self._asked, self._numbers = Counter(), count()
        self._naughtiness = self.chance.choice([0, 0.1, 0.3])
        self.model = ScriptedModel(self._reply)
        self.team = self._team(depth=self.chance.randint(1, 3), reach=[], model=self.model, state_schema=Shared)

    def _name(self):
        return self.chance.choice(["m", "研究員", "Fact Checker "]) + str(next(self._numbers))

    def _member(self, name, depth, reach):
        kind = self.chance.random()
        if depth and kind < 0.4:
            return self._team(depth, reach, name=name)
        if kind > 0.92:
            return create_agent(self.model, system_prompt="Foreign.", name=name)
        return self._function(name) if kind > 0.82 else self._agent(name, depth, reach)

    def _function(self, name):
        kind = self.chance.choice(["answers", "answers", "asks", "fails"])

        def function(task):
            if kind == "fails":
                raise Injected
            return interrupt("Well?") if kind == "asks" else "Computed."

        function.__name__ = name
        return function

    def _agent(self, name, depth, reach):
        def look(n: int):
            if n == 0:
                raise Injected
            return "" if n == 1 else "x" * n

        def note(n: int, runtime: ToolRuntime):
            return Command(
                update={"notes": [str(n)], "messages": [ToolMessage("Ok.", tool_call_id=runtime.tool_call_id)]}
            )

        async def ask(n: int):
            return interrupt(f"Is {n} right?")

        def pay(n: int):
            self.payments.append(idempotency_key())

        chance = self.chance
        tools = chance.sample([look, note, ask, pay], chance.randint(0, 3))
        approve = [tool for tool in tools if tool is pay or chance.random() < 0.1]
        if depth and chance.random() < 0.3:
            tools.append(self._agent(self._name(), depth - 1, []).as_tool())
        others = [each for each in reach if each != name]
        return Agent(
            name,
            tools=tools,
            approve=approve,
            output=Verdict if chance.random() < 0.15 else None,
            handoffs=[chance.choice(others)] if others and chance.random() < 0.25 else [],
        )

    def _team(self, depth, reach, **settings):
        chance = self.chance
        kind = chance.choice([Supervisor, Network, Workflow])
        names = [self._name() for _ in range(chance.randint(1, 3))]
        members = [self._member(name, depth - 1, reach if kind is Supervisor else reach + names) for name in names]
        settings |= {"share": chance.choice(["results", "full"]), "output": Verdict if chance.random() < 0.1 else None}
        if kind is Supervisor:
            settings |= {"stepwise": chance.random() < 0.25, "approve_plan": chance.random() < 0.2}
        elif kind is Workflow:
            members = [members[:2], *members[2:]] if chance.random() < 0.6 else members
            if chance.random() < 0.3:
                settings["branches"] = {chance.choice(names): [chance.choice(names), "END"]}
        return kind(members, **settings)

    def _reply(self, request):
        self.on_request()
        # Seeded by the request, so that the order in which parallel members ask does not matter.
        self._asked[request.text] += 1
        chance = random.Random(f"{self.seed} {self._asked[request.text]} {request.text!a}")
        if chance.random() < self._naughtiness:
            return _bad_reply(chance, request.tools)
        if not request.tools or chance.random() < 0.15 + 0.4 * (request.last.type == "tool"):
            return _good_call(chance, request.tools["answer"]) if "answer" in request.tools else "A few words."
        tools = [tool for name, tool in request.tools.items() if name != "deliver" or request.last.type == "tool"]
        calls = [_good_call(chance, chance.choice(tools)) for _ in range(chance.choice([1, 1, 2, 3]))]
        return ["Let me see. "] * chance.randint(0, 1) + calls


def _good_call(chance, tool):
    name, fields = tool["name"], tool["parameters"]["properties"]
    if name == "delegate":
        agents = fields["steps"]["items"]["properties"]["agent"]["enum"]
        ids = "abc"[: chance.randint(1, fields["steps"].get("maxItems", 3))]
        needs = [chance.sample(ids[:n], chance.randint(0, n)) for n in range(len(ids))]
        steps = [
            step(id, chance.choice(agents), f"Do {id}.", needs=need, final=chance.random() < 0.5)
            for id, need in zip(ids, needs, strict=True)
        ]
        return delegate(*chance.sample(steps, len(steps)))
    if name == "deliver":
        return deliver(chance.choice("ab"))
    if name == "handoff":
        return handoff(chance.choice(fields["to"]["enum"]), chance.choice(["Yours.", ""]))

    def value(field):
        return chance.randint(0, 4) if field.get("type") == "integer" else chance.choice(field.get("enum", ["Go."]))

    return call(name, **{key: value(field) for key, field in fields.items()})


def _bad_reply(chance, tools):
    name = chance.choice([*tools, "no such tool"])
    junk = chance.choice([None, 7, "", "\ud83d", [None], {"a": []}, 10**30])
    fields = tools[name]["parameters"]["properties"] if name in tools else ["x"]
    good = _good_call(chance, tools[name]).tool_calls[0] if name in tools else call(name).tool_calls[0]
    return chance.choice([
        "",
        "Half a pair: \ud83d",
        Injected(),
        call(name),
        call(name, **dict.fromkeys(fields, junk)),
        call(name, **good["args"] | {chance.choice([*fields, "extra"]): junk}),
        AIMessage("", tool_calls=[good | {"id": "same"}] * 2),
        AIMessage("", invalid_tool_calls=[{"id": "same", "name": name, "args": "{BROKEN", "error": None}]),
        AIMessage("Half a sen", response_metadata={"finish_reason": "length"}),
        delegate(step("a", "nobody", "Go.", needs=["a"])),
        handoff("nobody"),
    ])  # fmt: skip
