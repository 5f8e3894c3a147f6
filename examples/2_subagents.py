"""A main agent that calls two subagents as tools, printing the trace. Pass a question of your own to try it."""

import math
import sys

from teamgraph import Agent


def square_root(number: float) -> float:
    """Calculate the square root of a number."""
    return math.sqrt(number)


def square(number: float) -> float:
    """Calculate the square of a number."""
    return number**2


roots = Agent("square_root_agent", "Calculates square roots.", tools=[square_root])
squares = Agent("squaring_agent", "Calculates the square of a number.", tools=[square])
team = Agent(
    "main",
    instructions="Never calculate yourself. Pass the question to the right agent, and report its result.",
    tools=[roots.as_tool(), squares.as_tool()],
)

if __name__ == "__main__":
    result = team.run(" ".join(sys.argv[1:]) or "What is the square root of 456?")
    print(f"{result.trace}\n\n{result.answer}")
