"""The teams that the servers in these tests run. What they do is added to deeds.txt, in the server's folder."""

import asyncio
import os
import time
from pathlib import Path

from langgraph.types import interrupt

from teamgraph import Agent, Supervisor
from teamgraph.testing import ScriptedModel, call, delegate, step


def did(deed):
    with Path("deeds.txt").open("a", encoding="utf-8") as deeds:
        deeds.write(f"{deed}\n")


def pay(task: str, amount: int) -> str:
    """Pay an invoice."""
    did(f"{task}: paid {amount}")
    return f"Paid {amount}."


def prepare(task: str) -> str:
    """Do the first half."""
    did(f"{task}: prepared")
    return "Prepared."


async def hold(task: str) -> str:
    """Wait until a file has the name that ends the task."""
    did(f"{task}: holding")
    while not os.access(task.split()[-1], os.F_OK):  # noqa: ASYNC110
        await asyncio.sleep(0.05)
    return "Released."


async def block(task: str) -> str:
    """Hold up the event loop for longer than a worker may be silent."""
    did(f"{task}: blocking")
    time.sleep(10)  # noqa: ASYNC251
    return "Unblocked."


def crash(task: str) -> str:
    """End the process."""
    os._exit(1)


def environment(task: str) -> str:
    """Show the token."""
    return os.environ.get("TEAMGRAPH_TOKEN", "No token.")


def lead(request):
    task = request.last.text
    verb, _, rest = task.partition(" ")
    if verb == "Recall":
        return " | ".join(each.text for each in request.messages[1:-1] if each.text and each.type != "tool")
    if verb == "Fail" and not Path(rest).exists():
        return RuntimeError("The model is down.")
    if verb == "Split":
        return delegate(step("a", "clerk", f"Pay {rest}", final=True), step("b", "slow", f"Pay {rest}", final=True))
    if verb == "Hold":
        return delegate(step("a", "clerk", f"Prepare {rest}"), step("b", "clerk", task, needs=["a"], final=True))
    if verb == "Sign":
        return delegate(step("a", "clerk", "Hold Sign"), step("b", "signer", task, needs=["a"], final=True))
    if verb == "Ask":
        return delegate(step("a", "asker", task, final=True))
    if verb in ("Pay", "Block", "Crash", "Environment"):
        return delegate(step("a", "clerk", task, final=True))
    return delegate(step("a", "clerk", f"Prepare {rest}"), step("b", "writer", task, needs=["a"], final=True))


def own_task(request):
    opening = next(message.text for message in reversed(request.messages) if message.type == "human")
    return opening.rpartition("Your task: ")[2].partition("\n\nThe team's work")[0]


def clerk(request):
    if request.last.type == "tool":
        return request.last.text
    verb, _, rest = own_task(request).partition(" ")
    return call(verb.lower(), task=rest, **{"amount": 900} if verb == "Pay" else {})


def slow(request):
    """Pays, and then holds."""
    task = own_task(request).partition(" ")[2]
    if request.last.type != "tool":
        return call("pay", task=task, amount=5)
    return call("hold", task=task) if "Paid" in request.last.text else request.last.text


def asker(task):
    return f"{interrupt('Which day?')} at {interrupt('What time?')}"


def build():
    members = [
        Agent(
            "clerk", tools=[pay, prepare, hold, block, crash, environment], approve=[pay], model=ScriptedModel(clerk)
        ),
        Agent("slow", tools=[pay, hold], approve=[pay], model=ScriptedModel(slow)),
        Agent("writer", model=ScriptedModel(lambda request: own_task(request).partition(" ")[2], delay=0.05)),
        Agent("signer", model=ScriptedModel(lambda request: " ".join([str(os.getpid())] * 20), delay=4)),
        asker,
    ]
    return Supervisor(members, name="office", description="Does office work.", model=ScriptedModel(lead))


office = build()
