"""Agno's team. Tuned, the lead is an agent whose tool for the writer has `stop_after_tool_call`."""

from agno.agent import Agent
from agno.models.openai import OpenAIChat
from agno.team import Team
from agno.tools import Function

from benchmarks.yardstick import job
from benchmarks.yardstick.peers.desk import LEAD, Desk


def members(url: str) -> tuple[OpenAIChat, Agent, Agent]:
    llm = OpenAIChat(id=job.MODEL, base_url=url)
    researcher = Agent(name="researcher", model=llm, instructions=job.RESEARCHER, tools=[job.search], telemetry=False)
    return llm, researcher, Agent(name="writer", model=llm, instructions=job.WRITER, telemetry=False)


def asker(agent: Agent | Team) -> job.Ask:
    async def ask(question: str) -> str:
        return (await agent.arun(question)).content

    return ask


def default(url: str) -> job.Ask:
    llm, *agents = members(url)
    return asker(Team(members=agents, model=llm, instructions=job.LEAD, telemetry=False))


def tuned(url: str) -> job.Ask:
    llm, *agents = members(url)
    desk = Desk(*map(asker, agents))
    write = Function.from_callable(desk.ask_writer)
    write.stop_after_tool_call = write.show_result = True
    return desk.led_by(asker(Agent(model=llm, instructions=LEAD, tools=[desk.ask_researcher, write], telemetry=False)))
