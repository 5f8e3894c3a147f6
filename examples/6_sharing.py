"""Private state, and what a later member sees with share="results" and with share="full"."""

import operator
from typing import Annotated, TypedDict

from langchain.tools import ToolRuntime
from langchain_core.messages import ToolMessage
from langgraph.types import Command

from teamgraph import Agent, Workflow


class BuyerState(TypedDict):
    supplier_costs: Annotated[list[int], operator.add]


def get_price(item: str, runtime: ToolRuntime) -> Command:
    """Look up the price of an item."""
    told = ToolMessage(f"One {item} costs 40 euros.", tool_call_id=runtime.tool_call_id)
    return Command(update={"supplier_costs": [25], "messages": [told]})


def onlooker(task, results, state):
    """Reports what it is shown."""
    return f"result: {results[0].result}\nworking: {results[0].working or 'withheld'}\nstate: {state}"


# The schema is the buyer's own, so nobody else sees its keys. On the team, they would be shared.
buyer = Agent("buyer", "Looks up prices.", tools=[get_price], state_schema=BuyerState)

if __name__ == "__main__":
    for share in ("results", "full"):
        result = Workflow([buyer, onlooker], share=share).run("What is the price of a lamp?")
        print(f'share="{share}"\n{result.answer}\n')
