"""A supervisor written on LangGraph, whose lead picks the next worker by structured output.

The textbook one routes before and after each worker. Tuned, a route carries parallel tasks, and the writer ends it.
"""

from collections.abc import Awaitable, Callable
from typing import Literal

from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.pregel import Pregel
from langgraph.types import Command
from pydantic import BaseModel

from benchmarks.yardstick import job
from benchmarks.yardstick.peers.desk import LEAD, Desk
from benchmarks.yardstick.peers.langchain_subagents import asker, members


class Route(BaseModel):
    next_worker: Literal["researcher", "writer", "FINISH"]
    reasoning: str


class Assignment(BaseModel):
    next_worker: Literal["researcher", "writer"]
    task: str
    for_each: list[str]


class Assigned(MessagesState):
    route: Assignment


def default(url: str) -> job.Ask:
    llm, researcher, writer = members(url)
    choose = llm.with_structured_output(Route)

    async def lead(state: MessagesState) -> Command:
        route = await choose.ainvoke([("system", job.LEAD), *state["messages"]])
        return Command(goto=END if route.next_worker == "FINISH" else route.next_worker)

    def worker(agent: Pregel) -> Callable[[MessagesState], Awaitable[Command]]:
        async def work(state: MessagesState) -> Command:
            return Command(goto="lead", update={"messages": (await agent.ainvoke(state))["messages"][-1:]})

        return work

    graph = StateGraph(MessagesState).add_node(lead).add_edge(START, "lead")
    graph.add_node("researcher", worker(researcher)).add_node("writer", worker(writer))
    return asker(graph.compile())


def tuned(url: str) -> job.Ask:
    llm, *agents = members(url)
    choose, desk = llm.with_structured_output(Assignment), Desk(*map(asker, agents))

    async def lead(state: Assigned) -> Command:
        route = await choose.ainvoke([("system", LEAD), *state["messages"]])
        update = {"messages": [("assistant", route.model_dump_json())], "route": route}
        return Command(goto=route.next_worker, update=update)

    async def researcher(state: Assigned) -> Command:
        told = await desk.ask_researcher(state["route"].task, state["route"].for_each)
        return Command(goto="lead", update={"messages": [("user", told)]})

    async def writer(state: Assigned) -> Command:
        report = await desk.ask_writer(state["route"].task, state["route"].for_each)
        return Command(goto=END, update={"messages": [("assistant", report)]})

    graph = StateGraph(Assigned).add_node(lead).add_node(researcher).add_node(writer).add_edge(START, "lead")
    return desk.led_by(asker(graph.compile()))
