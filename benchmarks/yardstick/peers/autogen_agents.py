"""AutoGen's agents as tools. Tuned, the lead's turns end at the writer's tool, by `FunctionCallTermination`."""

from collections.abc import Callable
from functools import partial
from typing import Any

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.conditions import FunctionCallTermination
from autogen_agentchat.teams import RoundRobinGroupChat
from autogen_ext.models.openai import OpenAIChatCompletionClient

from benchmarks.yardstick import job
from benchmarks.yardstick.peers.desk import LEAD, Desk
from benchmarks.yardstick.peers.subagents import subagent_tools

INFO = {"vision": False, "function_calling": True, "json_output": True, "structured_output": True, "family": "unknown"}


async def run(llm: Any, name: str, prompt: str, tools: list[Callable[..., Any]], task: str) -> str:
    # An AgentTool cannot run twice at once, so each call builds its agent.
    agent = AssistantAgent(name, llm, system_message=prompt, tools=tools, max_tool_iterations=10)
    return (await agent.run(task=task)).messages[-1].to_text()


def members(url: str) -> tuple[OpenAIChatCompletionClient, job.Ask, job.Ask]:
    llm = OpenAIChatCompletionClient(model=job.MODEL, base_url=url, model_info=INFO)
    researcher = partial(run, llm, "researcher", job.RESEARCHER, [job.search])
    return llm, researcher, partial(run, llm, "writer", job.WRITER, [])


def default(url: str) -> job.Ask:
    llm, researcher, writer = members(url)
    return partial(run, llm, "lead", job.LEAD, subagent_tools(researcher, writer))


def tuned(url: str) -> job.Ask:
    llm, *agents = members(url)
    desk = Desk(*agents)

    async def ask(question: str) -> str:
        lead = AssistantAgent("lead", llm, system_message=LEAD, tools=[desk.ask_researcher, desk.ask_writer])
        team = RoundRobinGroupChat([lead], termination_condition=FunctionCallTermination("ask_writer"))
        return (await team.run(task=question)).messages[-1].to_text()

    return desk.led_by(ask)
