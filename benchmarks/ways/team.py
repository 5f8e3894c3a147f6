"""One team with a member for each pattern, on scripted models that answer at once. A task is "PATTERN SIZE"."""

import re
from collections.abc import Callable
from typing import Any

from teamgraph import Agent, Network, Supervisor, Workflow
from teamgraph.testing import Request, ScriptedModel, call, delegate, handoff, step

PATTERNS = ("plan", "subagents", "network", "workflow")
ANSWER = "word " * 200 + "end"


class Forgetful(ScriptedModel):
    """Keeps no requests, which would pile up in a server."""

    def _reply(self, *args: Any) -> Any:
        self.requests.clear()
        return super()._reply(*args)


def size(request: Request) -> int:
    return int(re.findall(rf"(?:{'|'.join(PATTERNS)}) (\d+)", request.text)[0])


def agent(name: str, script: Callable[[Request], Any], **settings: Any) -> Agent:
    return Agent(name, model=Forgetful(script), **settings)


def search(query: str) -> str:
    """Search."""
    return f"{query} " * 200


def research(request: Request) -> Any:
    return "fact " * 50 if request.last.type == "tool" else call("search", query=request.last.text[-8:])


def plan(request: Request) -> Any:
    ids = [str(number) for number in range(size(request))]
    last = step("report", "writer", "Write.", needs=ids, final=True)
    return delegate(*(step(id, "researcher", f"Topic {id}") for id in ids), last)


def call_subagents(request: Request) -> Any:
    calls = [call("researcher", task=f"Topic {number}") for number in range(size(request))]
    return ANSWER if request.last.type == "tool" else calls


def pass_on(to: str, finish: Any) -> Callable[[Request], Any]:
    def script(request: Request) -> Any:
        made = max(map(int, re.findall(r"Hop (\d+)", request.text)), default=0)
        return finish if made >= size(request) else handoff(to, f"Hop {made + 1}")

    return script


def draft(results: object = ()) -> str:
    return ANSWER


researcher = agent("researcher", research, tools=[search])
members = [
    Supervisor([researcher, agent("writer", lambda request: ANSWER)], name="plan", model=Forgetful(plan)),
    agent("subagents", call_subagents, tools=[researcher.as_tool()]),
    Network([agent("ping", pass_on("pong", ANSWER)), agent("pong", pass_on("ping", ANSWER))], name="network"),
    Workflow(
        [draft, agent("reviewer", pass_on("draft", handoff("END", "Good.")))],
        name="workflow",
        branches={"reviewer": ["draft", "END"]},
        answer="draft",
        max_rounds=1000,
    ),
]


def choose(task: str) -> str:
    return task.split()[0]


team = Workflow(
    [choose, *members], branches={"choose": lambda name: name} | {name: lambda _: "END" for name in PATTERNS}
)
