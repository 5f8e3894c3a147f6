"""Scripted teams for the command line to load."""

from pathlib import Path

from langgraph.types import interrupt

from teamgraph import Agent, Supervisor, Workflow
from teamgraph.testing import ScriptedModel, call, delegate, step


def pay(amount: int) -> str:
    """Pay an invoice."""
    with Path("paid.txt").open("a") as ledger:
        ledger.write(f"{amount}\n")
    return f"Paid {amount}."


def ask_name(task):
    return f"Hello, {interrupt('What is your name?')}."


def needs_file(task):
    return Path("needed.txt").read_text()


def _count_turns(request):
    return f"Turn {sum(message.type == 'human' for message in request.messages)}."


def _led(member):
    plan = delegate(step("1", member.name, "Do it.", final=True), reason="Only one fits.")
    return Supervisor([member], model=ScriptedModel(lambda request: plan))


report = _led(Agent("writer", model=ScriptedModel(lambda request: "The 报告.")))
_clerk = ScriptedModel(lambda request: request.last.text if request.last.type == "tool" else call("pay", amount=20))
paying = _led(Agent("clerk", model=_clerk, tools=[pay], approve=["pay"]))
asking = Workflow([ask_name])
fragile = Workflow([needs_file])
counting = Agent("counter", model=ScriptedModel(_count_turns))
noisy = _led(Agent("writer", model=ScriptedModel(lambda request: "\x1b]0;title\x07[bold]plain[/bold]")))
guessing = Agent("guesser", model=ScriptedModel(lambda request: "It is paid."), tools=[pay])
unnamed = Workflow([Agent("first"), Agent("second")])
local = Workflow([Agent("first", model="local")])
echoing = Agent("echo", model=ScriptedModel(lambda request: f"Heard **{request.last.text}**"))
