"""A scripted shop that works in every design: one script plays the supervisor, the peers and the single agent."""

import re

from teamgraph import Agent, Supervisor
from teamgraph.insight.evaluation import Case
from teamgraph.testing import ScriptedModel, call, delegate, handoff, step

DESKS = {"invoice": ("billing", "find_invoice"), "parcel": ("shipping", "track_parcel")}


def find_invoice(number: int) -> str:
    """Look up an invoice."""
    return f"{number * 2} euros due."


def track_parcel(number: int) -> str:
    """Find a parcel."""
    return "It is in Leeds."


def able(request):
    if request.last.type == "tool":
        return request.last.text
    asked = re.search(r"(invoice|parcel) (\d+)", request.text)
    if not asked:
        return "I do not know."
    member, tool = DESKS[asked[1]]
    if "delegate" in request.tools:
        return delegate(step("1", member, asked[0], final=True))
    return call(tool, number=int(asked[2])) if tool in request.tools else handoff(member)


def members():
    return [Agent("billing", "Invoices.", tools=[find_invoice]), Agent("shipping", "Parcels.", tools=[track_parcel])]


def shop(script=able, **settings):
    return Supervisor(members(), name="shop", model=ScriptedModel(script, **settings))


def invoices(count):
    return [Case(f"invoice {number}", answer=number * 2) for number in range(1, count + 1)]


team = shop()
