"""LangChain's subagents as tools. Tuned, the writer's tool is `return_direct`."""

from typing import Any

from langchain.agents import create_agent
from langchain.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.pregel import Pregel

from benchmarks.yardstick import job
from benchmarks.yardstick.peers.desk import LEAD, Desk
from benchmarks.yardstick.peers.subagents import subagent_tools


def members(url: str) -> tuple[ChatOpenAI, Pregel, Pregel]:
    llm = ChatOpenAI(model=job.MODEL, base_url=url, use_responses_api=False)
    researcher = create_agent(llm, [job.search], system_prompt=job.RESEARCHER, name="researcher")
    return llm, researcher, create_agent(llm, [], system_prompt=job.WRITER, name="writer")


def asker(graph: Pregel, remember: bool = False) -> job.Ask:
    history: list[Any] = []

    async def ask(question: str) -> str:
        messages = (await graph.ainvoke({"messages": [*history, ("user", question)]}))["messages"]
        if remember:
            history[:] = messages
        return messages[-1].text

    return ask


def default(url: str, remember: bool = False) -> job.Ask:
    llm, *agents = members(url)
    return asker(create_agent(llm, subagent_tools(*map(asker, agents)), system_prompt=job.LEAD), remember)


def tuned(url: str, remember: bool = False) -> job.Ask:
    llm, *agents = members(url)
    desk = Desk(*map(asker, agents))
    tools = [desk.ask_researcher, tool(return_direct=True)(desk.ask_writer)]
    return desk.led_by(asker(create_agent(llm, tools, system_prompt=LEAD), remember))
