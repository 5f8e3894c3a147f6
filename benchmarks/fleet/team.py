"""A nested, parallel team on scripted models that only wait. Each call is noted in journal.txt as it starts."""

import asyncio
import os
import re
import time
from pathlib import Path

from teamgraph import Agent, Supervisor, Workflow
from teamgraph.testing import Request, ScriptedModel, call, delegate, step

CALL_SECONDS = float(os.environ.get("CALL_SECONDS", "1"))
# Every call, and those that wait for its result. "left 1" is that agent's first model call.
NEXT = {
    "lead": ["left 1", "right 1", "auditor 1"],
    "left 1": ["left tool"], "left tool": ["left 2"], "left 2": ["merge"],
    "right 1": ["right tool"], "right tool": ["right 2"], "right 2": ["merge"],
    "auditor 1": ["auditor tool"], "auditor tool": ["auditor 2"], "auditor 2": ["writer"],
    "merge": ["writer"], "writer": [],
}  # fmt: skip


def answer_to(job: str) -> str:
    return f"Report: left found {job}, right found {job}, auditor found {job}"


def note(text: str, what: str) -> str:
    job = re.findall(r"job-\w+", text)[0]
    with Path("journal.txt").open("a") as journal:
        journal.write(f"{job},{what},{os.getpid()},{time.time()}\n")
    return str(job)


def lead(request: Request) -> object:
    note(request.text, "lead")
    last = step("report", "writer", "Report.", needs=["lab", "audit"], final=True)
    return delegate(step("lab", "lab", "Look it up."), step("audit", "auditor", "Check it."), last)


def looker(name: str) -> Agent:
    async def look(job: str) -> str:
        note(job, f"{name} tool")
        await asyncio.sleep(CALL_SECONDS / 4)
        return f"{name} found {job}"

    def reply(request: Request) -> object:
        job = note(request.text, f"{name} {2 if request.last.type == 'tool' else 1}")
        return request.last.text if request.last.type == "tool" else call("look", job=job)

    return Agent(name, tools=[look], model=ScriptedModel(reply, delay=CALL_SECONDS))


def merge(task: str) -> str:
    note(task, "merge")
    return task


def write(request: Request) -> str:
    note(request.text, "writer")
    return "Report: " + ", ".join(re.findall(r"\w+ found job-\w+", request.text))


team = Supervisor(
    [
        Workflow([[looker("left"), looker("right")], merge], name="lab"),
        looker("auditor"),
        Agent("writer", model=ScriptedModel(write, delay=CALL_SECONDS)),
    ],
    model=ScriptedModel(lead, delay=CALL_SECONDS),
)
