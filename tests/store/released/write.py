"""Writes a store for later versions to open: a finished thread, and a run that is paused in the middle of a plan.

python -m tests.store.released.write 0.1.0

Run it for each release that changes the format or LangGraph's version. Never change a file that it has written,
or the members and tools of this team.
"""

import operator
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, TypedDict

from langgraph.types import Command, interrupt

from teamgraph import Agent, Network, Supervisor, Workflow
from teamgraph.testing import ScriptedModel, call, delegate, handoff, step


class Notes(TypedDict):
    notes: Annotated[list[str], operator.add]


def build(done):
    """The team. Its models and tools add what they do to `done`."""

    def agent(name, first, *tools, **settings):
        def script(request):
            done.append(name)
            return f"{name}: {request.last.text}" if request.last.type == "tool" else first

        return Agent(name, model=ScriptedModel(script), tools=tools, **settings)

    def lead(request):
        done.append("lead")
        if "Pay" not in request.last.text:
            return delegate(step("find", "finder", "Find the price.", final=True))
        names = "finder", "billing", "office"
        return delegate(*(step(name, name, "Do your part.", final=True) for name in names))

    def price():
        done.append("price")
        return "5 euros"

    def pay(amount: int):
        done.append("pay")
        return f"paid {amount}"

    def note(task):
        done.append("note")
        return Command(update={"notes": ["noted"]})

    def ask(task):
        return f"due {interrupt('Which day?')}"

    payer = agent("payer", call("pay", amount=5), pay, approve=[pay])
    members = [
        agent("finder", call("price"), price),
        Network([agent("desk", handoff("payer")), payer], name="billing"),
        Workflow([note, ask], name="office"),
    ]
    return Supervisor(members, model=ScriptedModel(lead), state_schema=Notes)


def write(target):
    team = build([])
    with TemporaryDirectory() as folder:
        store = Path(folder) / "runs.db"
        team.run("What does it cost?", thread="finished", state={"notes": ["first"]}, store=store)
        team.run("And now?", thread="finished", store=store)
        team.run("Pay for it.", thread="paused", store=store)
        with closing(sqlite3.connect(store)) as connection:
            connection.execute("VACUUM INTO ?", (str(target),))


if __name__ == "__main__":
    write(Path(__file__).with_name(f"{sys.argv[1]}.db"))
