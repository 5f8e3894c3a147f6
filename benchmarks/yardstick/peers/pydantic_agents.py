"""Pydantic AI's agent delegation. Tuned, the writer is the lead's output function."""

from pydantic_ai import Agent, ToolOutput
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from benchmarks.yardstick import job
from benchmarks.yardstick.peers.desk import LEAD, Desk
from benchmarks.yardstick.peers.subagents import subagent_tools


def asker(agent: Agent) -> job.Ask:
    async def ask(question: str) -> str:
        return (await agent.run(question)).output

    return ask


def members(url: str) -> tuple[OpenAIChatModel, job.Ask, job.Ask]:
    llm = OpenAIChatModel(job.MODEL, provider=OpenAIProvider(base_url=url))
    researcher = Agent(llm, instructions=job.RESEARCHER, tools=[job.search])
    return llm, asker(researcher), asker(Agent(llm, instructions=job.WRITER))


def default(url: str) -> job.Ask:
    llm, *agents = members(url)
    return asker(Agent(llm, instructions=job.LEAD, tools=subagent_tools(*agents)))


def tuned(url: str) -> job.Ask:
    llm, *agents = members(url)
    desk = Desk(*agents)
    written = ToolOutput(desk.ask_writer, name="ask_writer")
    return desk.led_by(asker(Agent(llm, instructions=LEAD, tools=[desk.ask_researcher], output_type=written)))
