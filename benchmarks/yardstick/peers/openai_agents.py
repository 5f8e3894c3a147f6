"""OpenAI Agents' agents as tools, or with a handoff to the writer. Tuned, the lead stops at the writer's tool."""

from agents import Agent, OpenAIChatCompletionsModel, Runner, StopAtTools, function_tool
from openai import AsyncOpenAI

from benchmarks.yardstick import job
from benchmarks.yardstick.peers.desk import LEAD, Desk


def members(url: str) -> tuple[OpenAIChatCompletionsModel, Agent, Agent]:
    llm = OpenAIChatCompletionsModel(job.MODEL, AsyncOpenAI(base_url=url))
    researcher = Agent("researcher", instructions=job.RESEARCHER, model=llm, tools=[function_tool(job.search)])
    return llm, researcher, Agent("writer", instructions=job.WRITER, model=llm)


def asker(agent: Agent) -> job.Ask:
    async def ask(question: str) -> str:
        return (await Runner.run(agent, question)).final_output

    return ask


def default(url: str, handoff: bool = False) -> job.Ask:
    llm, researcher, writer = members(url)
    lead = Agent("lead", instructions=job.LEAD, model=llm, tools=[researcher.as_tool("ask_researcher", "Researches.")])
    if handoff:
        lead.handoffs.append(writer)
    else:
        lead.tools.append(writer.as_tool("ask_writer", "Writes."))
    return asker(lead)


def tuned(url: str) -> job.Ask:
    llm, *agents = members(url)
    desk = Desk(*map(asker, agents))
    tools = [function_tool(desk.ask_researcher), function_tool(desk.ask_writer)]
    stop = StopAtTools(stop_at_tool_names=["ask_writer"])
    return desk.led_by(asker(Agent("lead", instructions=LEAD, model=llm, tools=tools, tool_use_behavior=stop)))
